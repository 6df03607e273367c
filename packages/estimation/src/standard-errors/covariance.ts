import { factorCholeskyInPlace } from '@itemwise/numerics';
import type { Control } from '@itemwise/schemas';
import type { EmFit } from '../calibration/fit-by-em';
import { computeObservedInformation } from './information';

/** The covariance of two coordinates of the point. */
export type CovarianceFunction = (first: number, second: number) => number;

/** Returns whether each coordinate is at a bound. Such coordinates are treated as fixed. */
export function findActiveBounds({ space, point }: EmFit): boolean[] {
  return Array.from(point, (_, p) => space.isAtBound(point, p));
}

/** Inverts an information matrix without the coordinates at a bound. Overwrites `matrix`; undefined unless it is positive definite. */
export function invertInformation(matrix: Float64Array, isAtBound: readonly boolean[]): CovarianceFunction | undefined {
  const size = isAtBound.length;
  for (let p = 0; p < size; p++) {
    for (let r = 0; r < p; r++) if (isAtBound[p] || isAtBound[r]) matrix[p * size + r] = 0;
    // The ridge keeps rounding from making eigenvalues negative in directions that only the prior identifies.
    matrix[p * size + p] = isAtBound[p] ? 1 : matrix[p * size + p] * (1 + 1e-8);
  }
  if (!factorCholeskyInPlace(matrix, size)) return undefined;
  // Row p becomes column p of L⁻¹, which is 0 before the diagonal. The inverse's entries are their dot products.
  const inverse = new Float64Array(size * size);
  for (let p = 0; p < size; p++) {
    const column = p * size;
    for (let r = p; r < size; r++) {
      let total = r === p ? 1 : 0;
      for (let k = p; k < r; k++) total -= matrix[r * size + k] * inverse[column + k];
      inverse[column + r] = total / matrix[r * size + r];
    }
  }
  return (first, second) => {
    if (isAtBound[first] || isAtBound[second]) return 0;
    let total = 0;
    for (let k = Math.max(first, second); k < size; k++)
      total += inverse[first * size + k] * inverse[second * size + k];
    return total;
  };
}

/** Inverts the full observed information matrix. */
export async function computeDenseCovariance(fit: EmFit, control: Control): Promise<CovarianceFunction | undefined> {
  return invertInformation(await computeObservedInformation(fit, control), findActiveBounds(fit));
}
