import { sortIndicesByKey } from '@itemwise/numerics';
import type { Covariate } from './covariates';
import type { Factor } from './factor';

/** A column is collinear if the earlier ones explain all but this proportion of its sum of squares. */
const COLLINEARITY_TOLERANCE = 1e-7;

/** Receives the weighted sum of a level's rows. `totals` is 0 outside `columns`, and the next call overwrites it. */
type LevelVisitor = (level: number, columns: readonly number[], totals: Float64Array) => void;

/** The columns from `firstColumn` of the group or of one covariate. See `Covariate`. */
interface ColumnBlock extends Pick<Covariate, 'termIndices' | 'values'> {
  firstColumn: number;
  isSingleColumn: boolean;
}

/** A dot product with four partial sums, which the processor adds in parallel. */
function sumProducts(left: Float64Array, right: Float64Array): number {
  let sum0 = 0;
  let sum1 = 0;
  let sum2 = 0;
  let sum3 = 0;
  let i = 0;
  for (; i + 3 < left.length; i += 4) {
    sum0 += left[i] * right[i];
    sum1 += left[i + 1] * right[i + 1];
    sum2 += left[i + 2] * right[i + 2];
    sum3 += left[i + 3] * right[i + 3];
  }
  for (; i < left.length; i++) sum0 += left[i] * right[i];
  return sum0 + sum1 + sum2 + sum3;
}

/** Adds `weights[i]` times examinee i's entry of `block` to its column of the row of `matrix` at `rowOffsets[i]`. */
function scatterProducts(
  matrix: Float64Array,
  rowOffsets: Uint32Array,
  weights: Float64Array,
  block: ColumnBlock,
): void {
  const { firstColumn, termIndices, values } = block;
  for (let i = 0; i < weights.length; i++)
    matrix[rowOffsets[i] + firstColumn + termIndices[i]] += weights[i] * values[i];
}

/** A sparse matrix with a row per examinee. It has an indicator column for each group, and then the covariates' terms. */
export class DesignMatrix {
  readonly rowCount: number;
  readonly columnCount: number;
  /** The number of columns that `removeCollinearColumns` has set to 0. */
  removedCount = 0;
  private readonly blocks: ColumnBlock[];

  constructor(
    readonly groups: Factor,
    covariates: readonly Covariate[],
  ) {
    this.rowCount = groups.indices.length;
    const ones = new Float64Array(this.rowCount).fill(1);
    this.blocks = [{ termIndices: groups.indices, values: ones, firstColumn: 0, isSingleColumn: groups.count === 1 }];
    this.columnCount = groups.count;
    for (const { terms, termIndices, values } of covariates) {
      this.blocks.push({ termIndices, values, firstColumn: this.columnCount, isSingleColumn: terms.length === 1 });
      this.columnCount += terms.length;
    }
  }

  /** Returns X·`coefficients`. */
  multiply(coefficients: Float64Array): Float64Array {
    const products = new Float64Array(this.rowCount);
    for (const { firstColumn, termIndices, values } of this.blocks)
      for (let i = 0; i < products.length; i++) products[i] += values[i] * coefficients[firstColumn + termIndices[i]];
    return products;
  }

  /** Returns Xᵀ·`weights`. */
  sumRows(weights: Float64Array): Float64Array {
    const totals = new Float64Array(this.columnCount);
    const rowOffsets = new Uint32Array(this.rowCount);
    for (const block of this.blocks) {
      if (block.isSingleColumn) totals[block.firstColumn] = sumProducts(weights, block.values);
      else scatterProducts(totals, rowOffsets, weights, block);
    }
    return totals;
  }

  /** Returns the lower triangle of Xᵀ·diag(`weights`)·X. */
  computeCrossProduct(weights: Float64Array): Float64Array {
    const { blocks, columnCount } = this;
    const matrix = new Float64Array(columnCount * columnCount);
    const scaled = new Float64Array(this.rowCount);
    const rowOffsets = new Uint32Array(this.rowCount);
    blocks.forEach(({ firstColumn, termIndices, values, isSingleColumn }, k) => {
      for (let i = 0; i < scaled.length; i++) {
        scaled[i] = weights[i] * values[i];
        rowOffsets[i] = (firstColumn + termIndices[i]) * columnCount;
      }
      for (const other of blocks.slice(0, k + 1)) {
        if (isSingleColumn && other.isSingleColumn)
          matrix[firstColumn * columnCount + other.firstColumn] = sumProducts(scaled, other.values);
        else scatterProducts(matrix, rowOffsets, scaled, other);
      }
    });
    return matrix;
  }

  /** Calls `visit` with Σ `weights[i]`·(row i) over the examinees at each level of `factor`. */
  forEachLevelTotal(factor: Factor, weights: Float64Array, visit: LevelVisitor): void {
    const { order, starts } = sortIndicesByKey(factor.indices, factor.count);
    const totals = new Float64Array(this.columnCount);
    const lastLevels = new Int32Array(this.columnCount).fill(-1);
    for (let level = 0; level < factor.count; level++) {
      const usedColumns: number[] = [];
      for (const { firstColumn, termIndices, values } of this.blocks) {
        for (let n = starts[level]; n < starts[level + 1]; n++) {
          const column = firstColumn + termIndices[order[n]];
          if (lastLevels[column] !== level) usedColumns.push(column);
          lastLevels[column] = level;
          totals[column] += weights[order[n]] * values[order[n]];
        }
      }
      visit(level, usedColumns, totals);
      for (const column of usedColumns) totals[column] = 0;
    }
  }

  /**
   * Sets to 0 each covariate's column that is a linear function of earlier columns, on the rows with weight. Returns
   * the indices of those columns. With `constantOnly`, only the groups' columns count as earlier ones.
   */
  removeCollinearColumns(weights: Float64Array, constantOnly: boolean): number[] {
    const size = this.columnCount;
    const factor = this.computeCrossProduct(weights);
    const isRemoved = new Uint8Array(size);
    // A Cholesky factorisation in which a removed column is 0.
    for (let p = 0; p < size; p++) {
      const sumOfSquares = factor[p * size + p];
      for (let r = 0; r <= p; r++) {
        let residual = factor[p * size + r];
        for (let k = 0; k < r; k++) residual -= factor[p * size + k] * factor[r * size + k];
        if (r === p) {
          isRemoved[p] = Number(residual <= COLLINEARITY_TOLERANCE * sumOfSquares);
          factor[p * size + p] = Math.sqrt(Math.max(0, residual));
        } else {
          const isSkipped = isRemoved[r] || (constantOnly && r >= this.groups.count);
          factor[p * size + r] = isSkipped ? 0 : residual / factor[r * size + r];
        }
      }
    }
    isRemoved.fill(0, 0, this.groups.count);
    const removedColumns = [...isRemoved.keys()].filter((column) => isRemoved[column]);
    for (const block of removedColumns.length > 0 ? this.blocks : []) {
      const isEntryRemoved = (i: number): boolean => isRemoved[block.firstColumn + block.termIndices[i]] === 1;
      if (block.termIndices.some((_, i) => isEntryRemoved(i)))
        block.values = block.values.map((value, i) => (isEntryRemoved(i) ? 0 : value));
    }
    this.removedCount = removedColumns.length;
    return removedColumns;
  }
}

/** Adds `factor`·v·vᵀ to the lower triangle of `matrix`, where v is `totals`, and 0 outside `columns`. */
export function addSparseOuterProduct(
  matrix: Float64Array,
  columns: readonly number[],
  totals: Float64Array,
  factor: number,
): void {
  for (const p of columns) {
    const scaled = factor * totals[p];
    for (const r of columns) if (r <= p) matrix[p * totals.length + r] += scaled * totals[r];
  }
}
