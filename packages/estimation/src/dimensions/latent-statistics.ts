import type { DomainPosterior } from './expectation-propagation';

/**
 * Weighted sums over one population's examinees of the log-likelihood's derivatives in the prior's mean. With site
 * precisions T, site shifts ν and posterior N(m, V), the score is ν − T·m and the information is T − T·V·T.
 */
export class LatentStatistics {
  readonly flat: Float64Array;
  /** An array of length 1. */
  readonly totalWeight: Float64Array;
  readonly scores: Float64Array;
  /** The lower triangles of row-major matrices. */
  readonly scoreProducts: Float64Array;
  readonly information: Float64Array;
  /** The squares of the information's diagonal. */
  readonly squaredInformation: Float64Array;
  private readonly examineeScores: Float64Array;

  constructor(private readonly size: number) {
    this.flat = new Float64Array(1 + 2 * size + 2 * size * size);
    this.totalWeight = this.flat.subarray(0, 1);
    this.scores = this.flat.subarray(1, 1 + size);
    this.squaredInformation = this.flat.subarray(1 + size, 1 + 2 * size);
    this.scoreProducts = this.flat.subarray(1 + 2 * size, -size * size);
    this.information = this.flat.subarray(-size * size);
    this.examineeScores = new Float64Array(size);
  }

  addPosterior({ mean, covariance, sitePrecisions, siteShifts }: DomainPosterior, weight: number): void {
    const { size, examineeScores, scoreProducts, information } = this;
    this.totalWeight[0] += weight;
    for (let d = 0; d < size; d++) {
      const precision = sitePrecisions[d];
      examineeScores[d] = siteShifts[d] - precision * mean[d];
      const weightedScore = weight * examineeScores[d];
      const weightedPrecision = weight * precision;
      for (let e = 0, k = d * size; e <= d; e++, k++) {
        scoreProducts[k] += weightedScore * examineeScores[e];
        information[k] -= weightedPrecision * covariance[k] * sitePrecisions[e];
      }
      const diagonal = precision * (1 - precision * covariance[d * (size + 1)]);
      information[d * (size + 1)] += weightedPrecision;
      this.scores[d] += weightedScore;
      this.squaredInformation[d] += weight * diagonal * diagonal;
    }
  }
}
