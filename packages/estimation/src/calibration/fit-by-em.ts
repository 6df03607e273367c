import { clamp, runEm } from '@itemwise/numerics';
import { type Control, reportProgressAndYield } from '@itemwise/schemas';
import { type Answers, listPopulations } from '../e-step/answers';
import type { Expectations } from '../e-step/expectations';
import { startParallelEStep } from '../e-step/parallel-e-step';
import {
  adaptGridToPriors,
  createQuadratureGrid,
  DEFAULT_GRID_HALF_WIDTH,
  type QuadratureGrid,
  selectLongestForms,
} from '../e-step/quadrature-grid';
import {
  createFixedDistribution,
  createScaleObjective,
  type LatentDistribution,
} from '../populations/latent-distribution';
import { runMStep } from './m-step';
import type { ParameterSpace } from './parameter-space';
import { AdaptivePrior } from './priors/adaptive-prior';

/** The posterior mode of a calibration, with the E-step there. */
export interface EmFit {
  /** With the estimated populations as its priors. */
  answers: Answers;
  space: ParameterSpace;
  point: Float64Array;
  grid: QuadratureGrid;
  expectations: Expectations;
  /** The marginal log-likelihood, excluding the log prior. */
  logLikelihood: number;
  iterations: number;
  converged: boolean;
}

export interface EmOptions extends Control {
  maxIterations: number;
  /** Raises the tolerance on a step's gain, for a preliminary fit. */
  minTolerance?: number;
  /** By default, the priors of the answers are fixed. */
  distribution?: LatentDistribution;
}

/** EM stops when a step's gain is below the total or the per-examinee tolerance. Estimates then err by about 10⁻⁴. */
const TOLERANCE = { total: 1e-5, perExaminee: 1e-8 };
/** While the gain per examinee exceeds this, EM uses a grid with half the nodes. */
const COARSE_GRID_MIN_GAIN = 2e-3;
/** The maximum distance, in any coordinate, between an extrapolated point and the EM update. */
const MAX_EXTRAPOLATION_STEP = 2;

function concatenate(left: Float64Array, right: Float64Array): Float64Array {
  const vector = new Float64Array(left.length + right.length);
  vector.set(left);
  vector.set(right, left.length);
  return vector;
}

function hasMassAtGridBoundary({ examinees }: Expectations): boolean {
  return examinees[0] + examinees[examinees.length - 1] > 1e-6;
}

/** Finds the mode of the marginal posterior by EM. `answers` must be recoded to the items of `space`. */
export async function fitByEm(
  answers: Answers,
  space: ParameterSpace,
  start: Float64Array,
  options: EmOptions,
): Promise<EmFit> {
  const { minTolerance = 0, distribution = createFixedDistribution(listPopulations(answers)) } = options;
  // EM's vector is the point of `space`, followed by the distribution's parameters.
  const split = (vector: Float64Array): Float64Array[] => [vector.slice(0, space.size), vector.slice(space.size)];
  const models = space.items.map(({ model }) => model);
  const forms = selectLongestForms(answers.forms);
  using eStep = startParallelEStep(answers, models, options.threads);
  const examineeCount = answers.examineeForms.length;
  const tolerance = Math.max(minTolerance, TOLERANCE.total, TOLERANCE.perExaminee * examineeCount);
  let useCoarseGrid = true;
  let useDefaultHalfWidth = true;
  let stepCount = 0;
  let previousGain = Infinity;
  const prior = new AdaptivePrior(space);
  const {
    point: solution,
    step,
    iterations,
    converged,
  } = await runEm(
    {
      start: concatenate(start, distribution.start),
      tolerance,
      maxIterations: options.maxIterations,
      async computeStep(vector) {
        const [currentPoint, parameters] = split(vector);
        const populations = distribution.getPopulations(parameters);
        // The last step, whose likelihood is reported, always uses the full grid.
        stepCount++;
        if (stepCount >= options.maxIterations) {
          useCoarseGrid = false;
          useDefaultHalfWidth = false;
        }
        const values = space.getItemValues(currentPoint);
        const standardGrid = createQuadratureGrid(
          models.map((model, j) => ({ model, values: values[j] })),
          forms,
          useCoarseGrid ? 0.5 : 1,
          useDefaultHalfWidth ? DEFAULT_GRID_HALF_WIDTH : undefined,
        );
        const grid = adaptGridToPriors(standardGrid, populations);
        const expectations = await eStep.run({ values, grid, populations });
        const itemLogPrior = prior.update(currentPoint, expectations, grid);
        const progress = { point: currentPoint, rescalingGradient: prior.rescalingGradient, previousGain };
        const isPriorFinal = distribution.adaptPrior?.(parameters, progress) ?? true;
        const objective = expectations.logLikelihood[0] + itemLogPrior + distribution.computeLogPrior(parameters);
        const latentUpdate = distribution.updateParameters(parameters, expectations.moments);
        const scaleObjective = createScaleObjective(
          distribution.getPopulations(latentUpdate.next),
          expectations.moments,
        );
        const itemUpdate = runMStep(space, currentPoint, expectations, grid, scaleObjective, prior.rescalingGradient);
        const next = concatenate(itemUpdate.next, latentUpdate.next);
        const scales = concatenate(itemUpdate.scales, latentUpdate.scales);
        const gain = itemUpdate.gain + latentUpdate.gain;
        // A fixed prior on the slopes would fix the populations' SDs too, so it adapts for as long as their prior does.
        prior.recordGain(isPriorFinal ? gain : Infinity);
        previousGain = gain;
        const isTruncated = useDefaultHalfWidth && hasMassAtGridBoundary(expectations);
        const isApproximate = useCoarseGrid || isTruncated || !isPriorFinal;
        useCoarseGrid &&= gain > COARSE_GRID_MIN_GAIN * examineeCount;
        useDefaultHalfWidth &&= !isTruncated;
        return { objective, grid, expectations, next, gain, scales, isApproximate };
      },
      projectPoint: (extrapolated, emUpdate) =>
        concatenate(
          extrapolated.slice(0, space.size).map((value, p) => {
            // A coordinate that the M-step puts at a bound is not extrapolated.
            if (space.isAtBound(emUpdate, p)) return emUpdate[p];
            return clamp(
              value,
              Math.max(space.lower[p], emUpdate[p] - MAX_EXTRAPOLATION_STEP),
              Math.min(space.upper[p], emUpdate[p] + MAX_EXTRAPOLATION_STEP),
            );
          }),
          distribution.projectParameters(extrapolated.slice(space.size), emUpdate.slice(space.size)),
        ),
    },
    (fraction) => reportProgressAndYield(options, 'Calibrating', fraction),
  );
  const { grid, expectations } = step;
  const [point, parameters] = split(solution);
  prior.finish(point);
  const priors = answers.priors && { ...answers.priors, populations: distribution.getPopulations(parameters) };
  return {
    answers: { ...answers, priors },
    space,
    point,
    grid,
    expectations,
    logLikelihood: expectations.logLikelihood[0],
    iterations,
    converged,
  };
}
