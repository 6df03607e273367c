/** A column is linearly dependent if less than this proportion of its sum of squares remains. */
const RANK_TOLERANCE = 1e-10;
/** The inner loop is unrolled over this many rows. */
const BLOCK_ROWS = 4;

/** Row-major and symmetric. Only the lower triangle is used. */
export interface SymmetricMatrix {
  size: number;
  entries: Float64Array;
}

/**
 * Cholesky elimination of the first `count` columns, in place, which leaves their Schur complement in the trailing
 * block. Skips linearly dependent columns, and returns the number of the others.
 */
export function eliminateColumns({ size, entries }: SymmetricMatrix, count: number): number {
  const inversePivots = new Float64Array(count);
  function updateEntry(i: number, j: number, product: number): void {
    const remainder = entries[i * size + j] - product;
    if (j >= count) entries[i * size + j] = remainder;
    else if (j < i) entries[i * size + j] = remainder * inversePivots[j];
    else if (remainder > RANK_TOLERANCE * entries[i * size + j]) inversePivots[j] = 1 / Math.sqrt(remainder);
  }
  for (let first = 0; first < size; first += BLOCK_ROWS) {
    const end = Math.min(size, first + BLOCK_ROWS);
    const blockColumnCount = end - first === BLOCK_ROWS ? first : 0;
    for (let j = 0; j < blockColumnCount; j++) {
      let product0 = 0;
      let product1 = 0;
      let product2 = 0;
      let product3 = 0;
      for (let k = j * size, stop = k + Math.min(j, count), index = first * size; k < stop; k++, index++) {
        const value = entries[k];
        product0 += value * entries[index];
        product1 += value * entries[index + size];
        product2 += value * entries[index + 2 * size];
        product3 += value * entries[index + 3 * size];
      }
      updateEntry(first, j, product0);
      updateEntry(first + 1, j, product1);
      updateEntry(first + 2, j, product2);
      updateEntry(first + 3, j, product3);
    }
    for (let i = first; i < end; i++) {
      for (let j = blockColumnCount; j <= i; j++) {
        let product = 0;
        for (let k = 0; k < j && k < count; k++) product += entries[i * size + k] * entries[j * size + k];
        updateEntry(i, j, product);
      }
    }
  }
  return inversePivots.filter((value) => value > 0).length;
}
