import { addInto, clamp, dot, solveInPlace, sum } from '@itemwise/numerics';
import type { Population } from '@itemwise/schemas';
import { MOMENT_COUNT } from '../e-step/grid-posterior';
import type { DistributionUpdate, LatentDistribution } from './latent-distribution';

/** The prior on the parameters of `NormalPopulations`. It draws the means towards 0, and the log SDs towards each other. */
export interface Shrinkage {
  precisions: Float64Array;
  /** The coefficients of a linear term in the log density. */
  linearTerms: Float64Array;
}

/** A penalty of (`MIN_SD` / sd)⁴ keeps a homogeneous population wider than the grid's spacing. */
const MIN_SD = 0.15;
const MAX_EXTRAPOLATION_STEP = 0.5;
/** Maximum likelihood uses this precision. It keeps the mean of a population with only perfect scores finite. */
export const NEGLIGIBLE_PRECISION = 0.01;

/** Returns priors with the same `precision` on every parameter. */
export function createUniformShrinkage(populationCount: number, precision: number): Shrinkage {
  return {
    linearTerms: new Float64Array(2 * populationCount),
    precisions: new Float64Array(2 * populationCount).fill(precision),
  };
}

/** Returns v such that the prior's precision matrix is diag(`precisions`) − v·vᵀ, which leaves the common log SD free. */
export function computeCentringVector(precisions: Float64Array): Float64Array {
  const logSdPrecisions = precisions.map((precision, p) => (p % 2 === 1 ? precision : 0));
  const norm = Math.sqrt(sum(logSdPrecisions));
  return logSdPrecisions.map((precision) => precision / norm);
}

/** The gradients of the mixture's mean and of half its second moment, in the parameters of `NormalPopulations`. */
export function computeConstraintGradients(
  populations: readonly Population[],
  proportions: Float64Array,
): Float64Array[] {
  return [
    Float64Array.from(populations.flatMap((_, g) => [proportions[g], 0])),
    Float64Array.from(populations.flatMap(({ mean, sd }, g) => [proportions[g] * mean, proportions[g] * sd ** 2])),
  ];
}

/** A normal distribution for each population. The parameters are each population's mean and log SD, interleaved. */
export class NormalPopulations implements LatentDistribution {
  readonly start: Float64Array;
  private readonly centring: Float64Array;

  /** With `proportions`, the mixture of the populations in those proportions is constrained to mean 0 and SD 1. */
  constructor(
    populations: readonly Population[],
    readonly shrinkage: Shrinkage,
    private readonly proportions?: Float64Array,
  ) {
    this.centring = computeCentringVector(shrinkage.precisions);
    this.start = this.standardize(Float64Array.from(populations.flatMap(({ mean, sd }) => [mean, Math.log(sd)])));
  }

  getPopulations(parameters: Float64Array): Population[] {
    return Array.from({ length: parameters.length / 2 }, (_, g) => ({
      mean: parameters[2 * g],
      sd: Math.exp(parameters[2 * g + 1]),
    }));
  }

  computeLogPrior(parameters: Float64Array): number {
    const { precisions, linearTerms } = this.shrinkage;
    const quadraticForm =
      dot(
        precisions,
        parameters.map((value) => value ** 2),
      ) -
      dot(this.centring, parameters) ** 2;
    const penalty = sum(this.getPopulations(parameters).map(({ sd }) => (MIN_SD / sd) ** 4));
    return dot(linearTerms, parameters) - quadraticForm / 2 - penalty;
  }

  /** A Newton step, restricted to the tangent space of the constraints. */
  updateParameters(parameters: Float64Array, moments: Float64Array): DistributionUpdate {
    const { centring } = this;
    const { precisions, linearTerms } = this.shrinkage;
    const populations = this.getPopulations(parameters);
    const gradient = parameters.map((value, p) => linearTerms[p] - precisions[p] * value);
    addInto(gradient, centring, dot(centring, parameters));
    const curvature = precisions.slice();
    populations.forEach(({ mean, sd }, g) => {
      const [count, total, sumOfSquares] = moments.subarray(MOMENT_COUNT * g);
      const standardizedSquares = (sumOfSquares - 2 * mean * total + count * mean ** 2) / sd ** 2;
      const penalty = (MIN_SD / sd) ** 4;
      gradient[2 * g] += (total - count * mean) / sd ** 2;
      curvature[2 * g] += count / sd ** 2;
      gradient[2 * g + 1] += standardizedSquares - count + 4 * penalty;
      // The mean of the observed and the expected information, with which a step never overshoots.
      curvature[2 * g + 1] += standardizedSquares + count + 16 * penalty;
    });
    // The curvature matrix is diag(curvature) − centring·centringᵀ, which the Sherman–Morrison formula inverts.
    const scaledCentring = centring.map((value, p) => value / curvature[p]);
    const divideByCurvature = (vector: Float64Array): Float64Array => {
      const quotient = vector.map((value, p) => value / curvature[p]);
      addInto(quotient, scaledCentring, dot(scaledCentring, vector) / (1 - dot(scaledCentring, centring)));
      return quotient;
    };
    if (this.proportions) {
      const constraints = computeConstraintGradients(populations, this.proportions);
      const scaled = constraints.map(divideByCurvature);
      const gram = Float64Array.from(scaled.flatMap((left) => constraints.map((right) => dot(left, right))));
      const multipliers = Float64Array.from(scaled, (left) => dot(left, gradient));
      solveInPlace(gram, 2, multipliers);
      constraints.forEach((constraint, k) => addInto(gradient, constraint, -multipliers[k]));
    }
    const step = divideByCurvature(gradient);
    return {
      next: this.standardize(parameters.map((value, p) => value + step[p])),
      gain: dot(step, gradient) / 2,
      scales: curvature.map(Math.sqrt),
    };
  }

  projectParameters(extrapolated: Float64Array, emUpdate: Float64Array): Float64Array {
    return this.standardize(
      extrapolated.map((value, p) =>
        clamp(value, emUpdate[p] - MAX_EXTRAPOLATION_STEP, emUpdate[p] + MAX_EXTRAPOLATION_STEP),
      ),
    );
  }

  private standardize(parameters: Float64Array): Float64Array {
    const { proportions } = this;
    if (!proportions) return parameters;
    const populations = this.getPopulations(parameters);
    const overallMean = sum(populations.map(({ mean }, g) => proportions[g] * mean));
    const overallSd = Math.sqrt(
      sum(populations.map(({ mean, sd }, g) => proportions[g] * ((mean - overallMean) ** 2 + sd ** 2))),
    );
    return parameters.map((value, p) =>
      p % 2 === 0 ? (value - overallMean) / overallSd : value - Math.log(overallSd),
    );
  }
}
