// Small square matrices, row-major in flat arrays, with both triangles.
import { dot, factorCholeskyInPlace, solveLower, solveUpper, sum } from '@itemwise/numerics';

export function createMatrix(size: number, getEntry: (row: number, column: number) => number): Float64Array {
  return new Float64Array(size * size).map((_, k) => getEntry(Math.floor(k / size), k % size));
}

export function multiplyVector(matrix: Float64Array, vector: Float64Array): Float64Array {
  return vector.map((_, row) => dot(vector, matrix.subarray(row * vector.length)));
}

/** Returns `left`·`right`ᵀ, which is the plain product if `right` is symmetric. */
export function multiplyMatrices(left: Float64Array, right: Float64Array, size: number): Float64Array {
  return createMatrix(size, (row, column) =>
    dot(left.subarray(row * size, (row + 1) * size), right.subarray(column * size)),
  );
}

/** The log determinant of a symmetric `matrix`, or −Infinity unless it is positive definite. */
export function computeLogDeterminant(matrix: Float64Array, size: number): number {
  const factor = matrix.slice();
  if (!factorCholeskyInPlace(factor, size)) return -Infinity;
  let total = 0;
  for (let d = 0; d < size; d++) total += 2 * Math.log(factor[d * (size + 1)]);
  return total;
}

/** Throws unless the symmetric `matrix` is positive definite. */
export function invertMatrix(matrix: Float64Array, size: number): Float64Array {
  const factor = matrix.slice();
  if (!factorCholeskyInPlace(factor, size))
    throw new Error(`Expected a positive definite ${size} × ${size} matrix; received [${matrix.join(', ')}].`);
  const inverse = createMatrix(size, (row, column) => Number(row === column));
  for (let d = 0; d < size; d++) {
    const row = inverse.subarray(d * size, (d + 1) * size);
    solveLower(factor, size, row);
    solveUpper(factor, size, row);
  }
  return inverse;
}

export function joinVectors(vectors: readonly Float64Array[]): Float64Array {
  const joined = new Float64Array(sum(vectors.map(({ length }) => length)));
  let offset = 0;
  for (const vector of vectors) {
    joined.set(vector, offset);
    offset += vector.length;
  }
  return joined;
}
