/** A square, row-major matrix on the coordinates [`first`, `first` + `size`). */
export interface MatrixBlock {
  first: number;
  size: number;
  entries: Float64Array;
}

export class BlockDiagonalMatrix {
  private readonly blockByCoordinate: MatrixBlock[] = [];

  /** `blocks` partition the coordinates, in order. */
  constructor(readonly blocks: readonly MatrixBlock[]) {
    for (const block of blocks) for (let p = 0; p < block.size; p++) this.blockByCoordinate.push(block);
  }

  /** Returns the product with `vector`, which spans whole blocks from coordinate `first` on. */
  multiply(vector: Float64Array, first: number = 0): Float64Array {
    const product = new Float64Array(vector.length);
    for (let p = 0; p < vector.length; p++) {
      const { first: blockFirst, size, entries } = this.blockByCoordinate[first + p];
      const offset = blockFirst - first;
      const row = (p - offset) * size;
      let total = 0;
      for (let r = 0; r < size; r++) total += entries[row + r] * vector[offset + r];
      product[p] = total;
    }
    return product;
  }

  /** Adds the whole blocks that span `matrixSize` coordinates from `first` on to the square `matrix`. */
  addTo(matrix: Float64Array, first: number, matrixSize: number): void {
    for (let p = 0; p < matrixSize; p++) {
      const { first: blockFirst, size, entries } = this.blockByCoordinate[first + p];
      const offset = blockFirst - first;
      const row = (p - offset) * size;
      for (let r = 0; r < size; r++) matrix[p * matrixSize + offset + r] += entries[row + r];
    }
  }
}
