// Symmetric positive definite matrices, row-major in flat arrays. Only the lower triangle is read.

/** Overwrites the lower triangle with the Cholesky factor L. Returns false if `matrix` is not positive definite. */
export function factorCholeskyInPlace(matrix: Float64Array, size: number): boolean {
  for (let i = 0; i < size; i++) {
    const rowOffset = i * size;
    for (let j = 0; j <= i; j++) {
      const columnOffset = j * size;
      let sum = matrix[rowOffset + j];
      for (let k = 0; k < j; k++) sum -= matrix[rowOffset + k] * matrix[columnOffset + k];
      if (j < i) matrix[rowOffset + j] = sum / matrix[columnOffset + j];
      else if (sum > 0) matrix[rowOffset + i] = Math.sqrt(sum);
      else return false;
    }
  }
  return true;
}

/** Overwrites `vector` with L⁻¹·vector. */
export function solveLower(factor: Float64Array, size: number, vector: Float64Array): void {
  for (let i = 0; i < size; i++) {
    let sum = vector[i];
    for (let k = 0; k < i; k++) sum -= factor[i * size + k] * vector[k];
    vector[i] = sum / factor[i * size + i];
  }
}

/** Overwrites `vector` with L⁻ᵀ·vector. */
export function solveUpper(factor: Float64Array, size: number, vector: Float64Array): void {
  for (let i = size - 1; i >= 0; i--) {
    const solved = (vector[i] /= factor[i * size + i]);
    for (let k = 0; k < i; k++) vector[k] -= factor[i * size + k] * solved;
  }
}

/** Overwrites `vector` with matrix⁻¹·vector, and `matrix` with its factor. False if it is not positive definite. */
export function solveInPlace(matrix: Float64Array, size: number, vector: Float64Array): boolean {
  if (!factorCholeskyInPlace(matrix, size)) return false;
  solveLower(matrix, size, vector);
  solveUpper(matrix, size, vector);
  return true;
}

/** Adds factor·v·vᵀ to the lower triangle, where v is `length` entries of `vector` from `offset` on, and then zeros. */
export function addOuterProduct(
  matrix: Float64Array,
  size: number,
  vector: Float64Array,
  offset: number,
  factor: number,
  length: number = size,
): void {
  for (let p = 0; p < length; p++) {
    const scaled = factor * vector[offset + p];
    for (let r = 0; r <= p; r++) matrix[p * size + r] += scaled * vector[offset + r];
  }
}
