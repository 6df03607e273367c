import type { Objective } from '@itemwise/numerics';
import type { Population } from '@itemwise/schemas';
import type { RescalingGradient } from '../calibration/priors/prior-hierarchy';
import { MOMENT_COUNT } from '../e-step/grid-posterior';

/** The result of a distribution's M-step. The fields mean what they do in `EmStep`. */
export interface DistributionUpdate {
  next: Float64Array;
  gain: number;
  scales: Float64Array;
}

/** The state of the items' estimation at one step of EM. */
export interface ItemProgress {
  point: Float64Array;
  /** Replaces the gradient of the items' prior in a change of scale, while that prior adapts. */
  rescalingGradient?: RescalingGradient;
  /** The gain of the previous step; infinite at the first. */
  previousGain: number;
}

/**
 * The distribution of θ on the standard scale, as normal priors that `ExamineePriors.examineePriors` assigns to examinees.
 * Its parameters are a vector, so that EM extrapolates them together with the items'.
 */
export interface LatentDistribution {
  readonly start: Float64Array;
  getPopulations(parameters: Float64Array): readonly Population[];
  /** If the prior on the parameters depends on the fit, updates it once a step. Returns whether it is final. */
  adaptPrior?(parameters: Float64Array, progress: ItemProgress): boolean;
  /** The log prior density of the parameters, up to a constant. */
  computeLogPrior(parameters: Float64Array): number;
  /** One M-step from the posterior `moments` under `getPopulations(parameters)`. See `addPosteriorMoments`. */
  updateParameters(parameters: Float64Array, moments: Float64Array): DistributionUpdate;
  /** Returns feasible parameters near `extrapolated`. `emUpdate` is the unaccelerated next value. */
  projectParameters(extrapolated: Float64Array, emUpdate: Float64Array): Float64Array;
}

/** A distribution without free parameters. */
export function createFixedDistribution(populations: readonly Population[]): LatentDistribution {
  const empty = new Float64Array(0);
  return {
    start: empty,
    getPopulations: () => populations,
    computeLogPrior: () => 0,
    updateParameters: () => ({ next: empty, gain: 0, scales: empty }),
    projectParameters: () => empty,
  };
}

/**
 * Returns the expected log density of θ, up to a constant, as a function of the mean and SD over everyone: (θ − mean) /
 * sd has the prior in `populations`. Parameter expansion maximises it, which also estimates an anchored group's scale.
 */
export function createScaleObjective(populations: readonly Population[], moments: Float64Array): Objective {
  return ([mean, sd], derivatives) => {
    let value = 0;
    populations.forEach((population, g) => {
      const [count, sum, sumOfSquares] = moments.subarray(MOMENT_COUNT * g);
      const precision = 1 / population.sd ** 2;
      // The sums of z = (θ − mean) / sd and of z².
      const zSum = (sum - count * mean) / sd;
      const zSumOfSquares = (sumOfSquares - 2 * mean * sum + count * mean ** 2) / sd ** 2;
      value -= count * Math.log(sd) + precision * (zSumOfSquares / 2 - population.mean * zSum);
      if (!derivatives) return;
      const { gradient, curvature } = derivatives;
      gradient[0] += (precision * (zSum - count * population.mean)) / sd;
      gradient[1] += (precision * (zSumOfSquares - population.mean * zSum) - count) / sd;
      if (!curvature) return;
      const information = (count * precision) / sd ** 2;
      curvature[0] += information;
      curvature[1] += information * population.mean;
      curvature[2] += information * population.mean;
      curvature[3] += information * (population.mean ** 2 + 2 * population.sd ** 2);
    });
    return value;
  };
}
