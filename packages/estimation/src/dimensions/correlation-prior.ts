import { mean } from '@itemwise/numerics';
import { computeLogDeterminant, createMatrix, invertMatrix } from './matrices';

/** The exponents of 1 − r and 1 + r in the prior on the mean correlation r. Its mode is 0.82, and it vanishes at 1. */
const MEAN_CORRELATION_EXPONENTS = [0.3, 3];
/** The prior's weight is that of this many observations of θ, plus one for each domain. */
const BASE_SAMPLE_SIZE = 2;

/**
 * A prior on the correlation matrix R that draws it towards R₀, the matrix whose correlations all equal R's mean. Its
 * log density is κ/2·(log |R| − log |R₀|), a Wishart density at its best-fitting R₀, plus a term in that mean. It keeps
 * R positive definite. The parameters are the entries below the diagonal, by rows.
 */
export class CorrelationPrior {
  /** The row and column of each parameter. */
  readonly pairs: [number, number][];
  private readonly sampleSize: number;

  /** `weight` multiplies the log density. */
  constructor(
    private readonly size: number,
    private readonly weight: number,
  ) {
    this.pairs = Array.from({ length: size }, (_, d) =>
      Array.from({ length: d }, (_, e): [number, number] => [d, e]),
    ).flat();
    this.sampleSize = weight * (BASE_SAMPLE_SIZE + size);
  }

  createCorrelationMatrix(correlations: Float64Array): Float64Array {
    const getEntry = (d: number, e: number): number => correlations[(d * (d - 1)) / 2 + e];
    return createMatrix(this.size, (d, e) => (d === e ? 1 : getEntry(Math.max(d, e), Math.min(d, e))));
  }

  /** −Infinity unless the matrix is positive definite. */
  computeLogDensity(correlations: Float64Array): number {
    const logDeterminant = computeLogDeterminant(this.createCorrelationMatrix(correlations), this.size);
    if (logDeterminant === -Infinity) return -Infinity;
    const average = mean(correlations);
    return this.listMeanTerms().reduce(
      (total, [exponent, slope]) => total + exponent * Math.log(1 + slope * average),
      (this.sampleSize / 2) * logDeterminant,
    );
  }

  /**
   * Returns the gradient, and minus the Hessian as the positive definite `getCurvature(k, l)` plus `commonCurvature` in
   * every entry. That term is usually negative.
   */
  computeDerivatives(correlations: Float64Array): {
    gradient: Float64Array;
    getCurvature: (k: number, l: number) => number;
    commonCurvature: number;
  } {
    const { size, pairs, sampleSize } = this;
    const inverse = invertMatrix(this.createCorrelationMatrix(correlations), size);
    const average = mean(correlations);
    let commonGradient = 0;
    let commonCurvature = 0;
    for (const [exponent, slope] of this.listMeanTerms()) {
      const derivative = slope / (1 + slope * average) / pairs.length;
      commonGradient += exponent * derivative;
      commonCurvature += exponent * derivative ** 2;
    }
    return {
      gradient: Float64Array.from(pairs, ([d, e]) => sampleSize * inverse[d * size + e] + commonGradient),
      getCurvature: (k, l) => sampleSize * computePairProduct(inverse, size, pairs[k], pairs[l]),
      commonCurvature,
    };
  }

  /** The terms exponent·log(1 + slope·r) in the mean correlation r. */
  private listMeanTerms(): [exponent: number, slope: number][] {
    const { size, sampleSize, weight } = this;
    return [
      [weight * MEAN_CORRELATION_EXPONENTS[0] - (sampleSize / 2) * (size - 1), -1],
      [-sampleSize / 2, size - 1],
      [weight * MEAN_CORRELATION_EXPONENTS[1], 1],
    ];
  }
}

/** ½·tr(M·A·M·B) for the symmetric `matrix` M, where A and B have ones at a pair of indices and at its transpose. */
export function computePairProduct(
  matrix: Float64Array,
  size: number,
  left: readonly [number, number],
  right: readonly [number, number],
): number {
  const firstRow = left[0] * size;
  const secondRow = left[1] * size;
  return (
    matrix[firstRow + right[0]] * matrix[secondRow + right[1]] +
    matrix[firstRow + right[1]] * matrix[secondRow + right[0]]
  );
}
