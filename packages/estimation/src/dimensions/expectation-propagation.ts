import { sum } from '@itemwise/numerics';
import type { DomainLikelihood } from './domain-likelihood';

/** A normal approximation to one examinee's posterior over all domains. */
export interface DomainPosterior {
  readonly mean: Float64Array;
  /** Row-major. */
  readonly covariance: Float64Array;
  /** Domain d's likelihood is approximated by exp(shift·θ − precision·θ²/2). Both are 0 if it has no answers. */
  readonly sitePrecisions: Float64Array;
  readonly siteShifts: Float64Array;
  /** 1 for each domain in which the examinee has an answer. */
  readonly isAnswered: Uint8Array;
  /** The approximate log marginal likelihood. */
  readonly logLikelihood: number;
}

/**
 * A site's precision is at least −this / λ, where λ bounds the prior's largest eigenvalue. The posterior and every cavity
 * then stay proper, however many 3PL sites are negative.
 */
const MAX_NEGATIVE_PRECISION = 0.9;
/** Sweeps stop when no mean moves by more than this. */
const MEAN_TOLERANCE = 1e-4;
const MAX_SWEEP_COUNT = 30;

/** Expectation propagation (Minka, 2001) for a normal prior and a likelihood that factorises over dimensions. */
export class ExpectationPropagation implements DomainPosterior {
  readonly mean: Float64Array;
  /** The upper triangle is valid only after `converge`. */
  readonly covariance: Float64Array;
  readonly sitePrecisions: Float64Array;
  readonly siteShifts: Float64Array;
  readonly isAnswered: Uint8Array;
  logLikelihood = NaN;

  private readonly size: number;
  private readonly column: Float64Array;
  private readonly minSitePrecision: number;
  /** The log of the integral of the prior times the sites is `logNormaliser` + ½·log `varianceRatio`. */
  private logNormaliser = NaN;
  private varianceRatio = NaN;

  constructor(
    private readonly likelihoods: readonly DomainLikelihood[],
    private readonly priorCovariance: Float64Array,
    private readonly gridSpacing: number,
  ) {
    const size = likelihoods.length;
    this.size = size;
    this.mean = new Float64Array(size);
    this.covariance = new Float64Array(size * size);
    this.sitePrecisions = new Float64Array(size);
    this.siteShifts = new Float64Array(size);
    this.isAnswered = new Uint8Array(size);
    this.column = new Float64Array(size);
    const rowNorms = likelihoods.map((_, d) => sum(priorCovariance.subarray(d * size, (d + 1) * size).map(Math.abs)));
    this.minSitePrecision = -MAX_NEGATIVE_PRECISION / Math.max(...rowNorms);
  }

  /** Resets the posterior to the prior, for examinee i. Returns false if they have no answers. */
  selectExaminee(i: number, priorMean: ArrayLike<number>): boolean {
    const { size, covariance, priorCovariance } = this;
    let answeredCount = 0;
    for (let d = 0; d < size; d++) {
      this.mean[d] = priorMean[d];
      this.sitePrecisions[d] = 0;
      this.siteShifts[d] = 0;
      answeredCount += this.isAnswered[d] = this.likelihoods[d].selectExaminee(i) ? 1 : 0;
      for (let k = d * size, end = k + d; k <= end; k++) covariance[k] = priorCovariance[k];
    }
    this.logNormaliser = 0;
    this.varianceRatio = 1;
    return answeredCount > 0;
  }

  /** Sets each site from a cavity that an earlier `runSweep` wrote to `cavities` at `offset`. */
  restoreSites(cavities: Float64Array, offset: number): void {
    for (let d = 0; d < this.size; d++) {
      if (this.isAnswered[d] === 1) this.updateSite(d, cavities[offset + 2 * d], cavities[offset + 2 * d + 1]);
    }
  }

  /**
   * Updates each site in turn, and `logLikelihood`. Writes each cavity's precision and shift to `cavities`, if given,
   * from `offset`. Returns the largest change that an update made to its own domain's mean.
   */
  runSweep(cavities?: Float64Array, offset: number = 0): number {
    const { size, mean, covariance, gridSpacing } = this;
    let maxChange = 0;
    let logScale = 0;
    let squaredScale = 1;
    for (let d = 0; d < size; d++) {
      if (this.isAnswered[d] === 0) continue;
      const previousMean = mean[d];
      const marginalPrecision = 1 / covariance[d * (size + 1)];
      const precision = marginalPrecision - this.sitePrecisions[d];
      const shift = previousMean * marginalPrecision - this.siteShifts[d];
      this.updateSite(d, precision, shift);
      if (cavities) {
        cavities[offset + 2 * d] = precision;
        cavities[offset + 2 * d + 1] = shift;
      }
      maxChange = Math.max(maxChange, Math.abs(mean[d] - previousMean));
      // The site's scale is the tilted distribution's integral over that of the normal distribution that matches it.
      const likelihood = this.likelihoods[d];
      const matchedPrecision = precision + this.sitePrecisions[d];
      logScale += likelihood.logScale - (mean[d] * mean[d] * matchedPrecision) / 2;
      const integral = likelihood.total * gridSpacing;
      squaredScale *= (integral * integral * matchedPrecision) / (2 * Math.PI);
    }
    this.logLikelihood = this.logNormaliser + logScale + Math.log(this.varianceRatio * squaredScale) / 2;
    return maxChange;
  }

  /** Sweeps until the means stop changing. */
  converge(): void {
    const { size, covariance } = this;
    this.runSweep();
    for (let count = 1; count < MAX_SWEEP_COUNT; count++) if (this.runSweep() < MEAN_TOLERANCE) break;
    for (let d = 0; d < size; d++) for (let e = 0; e < d; e++) covariance[e * size + d] = covariance[d * size + e];
  }

  /** Matches site d to the moments of the tilted distribution, and updates the posterior by rank one. */
  private updateSite(d: number, cavityPrecision: number, cavityShift: number): void {
    const { size, mean, covariance, column, gridSpacing } = this;
    const likelihood = this.likelihoods[d];
    likelihood.computeTiltedMoments(cavityPrecision, cavityShift);
    // A distribution at the end of the grid can have all its mass on one node.
    const tiltedVariance = Math.max(likelihood.variance, (gridSpacing * gridSpacing) / 12);
    const precision = Math.max(1 / tiltedVariance - cavityPrecision, this.minSitePrecision);
    const shift = likelihood.mean * (precision + cavityPrecision) - cavityShift;
    const precisionChange = precision - this.sitePrecisions[d];
    const shiftChange = shift - this.siteShifts[d];
    this.sitePrecisions[d] = precision;
    this.siteShifts[d] = shift;

    for (let e = 0; e < size; e++) column[e] = covariance[e <= d ? d * size + e : e * size + d];
    const ratio = 1 / (1 + precisionChange * column[d]);
    const residual = shiftChange - precisionChange * mean[d];
    this.varianceRatio *= ratio;
    this.logNormaliser +=
      mean[d] * (shiftChange - (precisionChange * mean[d]) / 2) + (residual * residual * column[d] * ratio) / 2;
    const meanFactor = residual * ratio;
    const covarianceFactor = precisionChange * ratio;
    for (let e = 0; e < size; e++) {
      mean[e] += meanFactor * column[e];
      const scaled = covarianceFactor * column[e];
      for (let f = 0, k = e * size; f <= e; f++, k++) covariance[k] -= scaled * column[f];
    }
  }
}
