import { addInto, clamp, dot, solveInPlace, sum } from '@itemwise/numerics';
import type { ModelSettings, Population } from '@itemwise/schemas';
import { CorrelationPrior } from './correlation-prior';
import {
  type CovarianceDerivatives,
  estimateDomainSds,
  estimateDomainShifts,
  type RescalingDerivatives,
  updateCorrelations,
} from './covariance-step';
import type { DomainPrior } from './domain-e-step';
import type { LatentStatistics } from './latent-statistics';
import { computeLogDeterminant, createMatrix, joinVectors } from './matrices';

/** The result of the distribution's M-step. Each domain's items must be rescaled to its entry of `shifts` and `sds`. */
interface DomainDistributionUpdate {
  next: Float64Array;
  scales: Float64Array;
  shifts: Float64Array;
  sds: Float64Array;
}

const INITIAL_CORRELATION = 0.75;
/** The prior SD of a population's domain mean about its overall mean: a constant, and a proportion of that mean. */
const DOMAIN_MEAN_SD = { constant: 0.15, proportion: 0.3 };
/** Under `priors: none`, the log priors keep this weight, so that correlations stay below 1 and means stay finite. */
const ML_PRIOR_WEIGHT = 0.01;
const MAX_EXTRAPOLATION_STEP = 0.5;
/** An extrapolation keeps at least this proportion of the EM update's variance in every direction. */
const MIN_EXTRAPOLATED_VARIANCE = 0.3;

function getSymmetricEntry(lowerTriangle: Float64Array, size: number, d: number, e: number): number {
  return lowerTriangle[Math.max(d, e) * size + Math.min(d, e)];
}

/**
 * The distribution of θ on the standard scale, where each domain has mean 0 overall and variance 1 within populations.
 * Populations have their own means and a common correlation matrix, and their SDs keep the ratios of the overall
 * calibration. The parameters are the correlations, followed by each population's means.
 */
export class DomainDistribution {
  readonly start: Float64Array;
  /** The ratio of the SD within populations to the SD over everyone, in the overall calibration. */
  readonly withinSd: number;
  private readonly correlationPrior: CorrelationPrior;
  /** For each population: its variance, and the mean and precision of the prior on its domain means. */
  private readonly populations: { variance: number; mean: number; precision: number }[];

  /** `overallPopulations` are on the overall standard scale, and `proportions` sum to 1. */
  constructor(
    private readonly size: number,
    overallPopulations: readonly Population[],
    private readonly proportions: Float64Array,
    priors: ModelSettings['priors'],
  ) {
    const weight = priors === 'none' ? ML_PRIOR_WEIGHT : 1;
    this.correlationPrior = new CorrelationPrior(size, weight);
    this.withinSd = Math.sqrt(
      dot(
        proportions,
        overallPopulations.map(({ sd }) => sd ** 2),
      ),
    );
    const centre = dot(
      proportions,
      overallPopulations.map(({ mean }) => mean),
    );
    this.populations = overallPopulations.map((population) => {
      const mean = (population.mean - centre) / this.withinSd;
      const precision = weight / (DOMAIN_MEAN_SD.constant ** 2 + (DOMAIN_MEAN_SD.proportion * mean) ** 2);
      return { variance: (population.sd / this.withinSd) ** 2, mean, precision };
    });
    this.start = Float64Array.from([
      ...this.correlationPrior.pairs.map(() => INITIAL_CORRELATION),
      ...this.populations.flatMap(({ mean }) => new Array<number>(size).fill(mean)),
    ]);
  }

  getPriors(parameters: Float64Array): DomainPrior[] {
    const matrix = this.correlationPrior.createCorrelationMatrix(this.getCorrelations(parameters));
    return this.getMeans(parameters).map((mean, g) => ({
      mean,
      covariance: matrix.map((entry) => entry * this.populations[g].variance),
    }));
  }

  /** The covariance over everyone. */
  computeTotalCovariance(parameters: Float64Array): Float64Array {
    const { size, proportions } = this;
    const priors = this.getPriors(parameters);
    return createMatrix(size, (d, e) =>
      dot(
        proportions,
        priors.map(({ mean, covariance }) => covariance[d * size + e] + mean[d] * mean[e]),
      ),
    );
  }

  computeLogPrior(parameters: Float64Array): number {
    const penalties = this.getMeans(parameters).map((means, g) => {
      const { mean, precision } = this.populations[g];
      return (precision * sum(means.map((value) => (value - mean) ** 2))) / 2;
    });
    return this.correlationPrior.computeLogDensity(this.getCorrelations(parameters)) - sum(penalties);
  }

  /** One M-step. `shiftPrior` and `scalePrior` are the derivatives of the items' log prior. */
  updateParameters(
    parameters: Float64Array,
    statistics: readonly LatentStatistics[],
    shiftPrior: RescalingDerivatives,
    scalePrior: RescalingDerivatives,
  ): DomainDistributionUpdate {
    const { correlationPrior, size } = this;
    const correlations = this.getCorrelations(parameters);
    const means = this.getMeans(parameters);
    const derivatives = this.poolDerivatives(statistics);
    // A change of unit divides the populations' means, so their prior depends on it too.
    const totalScalePrior = { gradient: scalePrior.gradient.slice(), curvature: scalePrior.curvature.slice() };
    const scores = new Float64Array(size);
    this.populations.forEach(({ mean, precision }, g) => {
      addInto(
        totalScalePrior.gradient,
        means[g].map((value) => precision * (value - mean) * value),
      );
      addInto(
        totalScalePrior.curvature,
        means[g].map((value) => precision * value ** 2),
      );
      addInto(scores, statistics[g].scores);
    });
    const meanPrecision = sum(this.populations.map(({ variance }, g) => statistics[g].totalWeight[0] / variance));
    const matrix = correlationPrior.createCorrelationMatrix(correlations);
    const shifts = estimateDomainShifts(matrix, scores, meanPrecision, shiftPrior);
    const sds = estimateDomainSds(correlations, correlationPrior, derivatives, totalScalePrior);
    const updates = [
      updateCorrelations(correlations, correlationPrior, derivatives, totalScalePrior),
      ...this.updateMeans(means, statistics, sds),
    ];
    return {
      next: joinVectors(updates.map(({ next }) => next)),
      scales: joinVectors(updates.map(({ scales }) => scales)),
      shifts,
      sds,
    };
  }

  /** Returns feasible parameters between `extrapolated` and `emUpdate`, the unaccelerated next value. */
  projectParameters(extrapolated: Float64Array, emUpdate: Float64Array): Float64Array {
    const createMatrixAt = (parameters: Float64Array): Float64Array =>
      this.correlationPrior.createCorrelationMatrix(this.getCorrelations(parameters));
    const maxDistance = Math.max(...extrapolated.map((value, p) => Math.abs(value - emUpdate[p])));
    for (let fraction = clamp(MAX_EXTRAPOLATION_STEP / maxDistance, 0, 1); fraction > 1e-3; fraction /= 2) {
      const parameters = emUpdate.map((value, p) => value + fraction * (extrapolated[p] - value));
      const margin = createMatrixAt(parameters);
      addInto(margin, createMatrixAt(emUpdate), -MIN_EXTRAPOLATED_VARIANCE);
      if (computeLogDeterminant(margin, this.size) > -Infinity) return parameters;
    }
    return emUpdate;
  }

  private getCorrelations(parameters: Float64Array): Float64Array {
    return parameters.slice(0, this.correlationPrior.pairs.length);
  }

  private getMeans(parameters: Float64Array): Float64Array[] {
    const { size } = this;
    const offset = this.correlationPrior.pairs.length;
    return this.populations.map((_, g) => parameters.slice(offset + g * size, offset + (g + 1) * size));
  }

  private poolDerivatives(statistics: readonly LatentStatistics[]): CovarianceDerivatives {
    const { size } = this;
    const totalWeight = sum(statistics.map((population) => population.totalWeight[0]));
    const gradient = new Float64Array(size * size);
    const information = new Float64Array(size * size);
    const meanSquares = new Float64Array(size);
    this.populations.forEach(({ variance }, g) => {
      addInto(gradient, statistics[g].scoreProducts, variance / 2);
      addInto(gradient, statistics[g].information, -variance / 2);
      addInto(information, statistics[g].information, variance / totalWeight);
      addInto(meanSquares, statistics[g].squaredInformation, variance ** 2 / totalWeight);
    });
    // Examinees differ in information, most of all if a form lacks a domain. With root mean squares on the diagonal, the
    // curvature is not underestimated, so a step does not overshoot.
    const factors = meanSquares.map(
      (meanSquare, d) => Math.sqrt(Math.sqrt(meanSquare) / information[d * (size + 1)]) || 0,
    );
    return {
      totalWeight,
      gradient: createMatrix(size, (d, e) => getSymmetricEntry(gradient, size, d, e)),
      information: createMatrix(size, (d, e) => factors[d] * factors[e] * getSymmetricEntry(information, size, d, e)),
    };
  }

  /** A Newton step for each population's means that leaves their weighted mean at 0, in the units `sds`. */
  private updateMeans(
    means: readonly Float64Array[],
    statistics: readonly LatentStatistics[],
    sds: Float64Array,
  ): { next: Float64Array; scales: Float64Array }[] {
    const { size, populations, proportions } = this;
    const gradients = populations.map(({ mean, precision }, g) =>
      statistics[g].scores.map((score, d) => score + precision * (mean - means[g][d])),
    );
    const totalGradient = sds.map((_, d) => sum(gradients.map((gradient) => gradient[d])));
    const updates = populations.map(({ precision }, g) => {
      const curvature = statistics[g].information.map((entry, k) => entry + (k % (size + 1) === 0 ? precision : 0));
      const scales = sds.map((_, d) => Math.sqrt(Math.abs(curvature[d * (size + 1)])));
      const step = gradients[g].map((value, d) => value - proportions[g] * totalGradient[d]);
      if (!solveInPlace(curvature, size, step)) step.fill(0);
      return { next: means[g].map((value, d) => (value + clamp(step[d], -1, 1)) / sds[d]), scales };
    });
    const centres = sds.map((_, d) =>
      dot(
        proportions,
        updates.map(({ next }) => next[d]),
      ),
    );
    for (const { next } of updates) addInto(next, centres, -1);
    return updates;
  }
}
