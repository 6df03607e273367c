// Inner loops of the latent class E-step, unrolled over four rows to share class look-ups and expose instruction-level
// parallelism. `| 0` eliminates V8's integer overflow checks.

export const LANE_COUNT = 4;
/** Posterior counts below this are not propagated. With many profiles, that skips most classes. */
const NEGLIGIBLE_COUNT = 1e-13;

/** The likelihood of a subset of items, and its posterior counts, both indexed by `row·size + class`. */
export interface LikelihoodBlock {
  size: number;
  table: Float64Array;
  counts: Float64Array;
}

export interface BlockJoin {
  block: LikelihoodBlock;
  left: LikelihoodBlock;
  right: LikelihoodBlock;
  leftClass: Uint16Array;
  rightClass: Uint16Array;
  /** Row index in each child block: indexed by the block's row if it is tabulated, and by examinee otherwise. */
  leftRow: Uint16Array;
  rightRow: Uint16Array;
}

export function createLikelihoodBlock(rowCount: number, size: number): LikelihoodBlock {
  return { size, table: new Float64Array(rowCount * size), counts: new Float64Array(rowCount * size) };
}

/**
 * Sets four rows of the block, from `row`, to the products of the child rows at `leftRow[index…]` and
 * `rightRow[index…]`.
 */
export function multiplyLikelihoods(
  { block, left, right, leftClass, rightClass, leftRow, rightRow }: BlockJoin,
  index: number,
  row: number,
): void {
  const { size, table } = block;
  const leftValues = left.table;
  const rightValues = right.table;
  const l0 = Math.imul(leftRow[index], left.size);
  const l1 = Math.imul(leftRow[index + 1], left.size);
  const l2 = Math.imul(leftRow[index + 2], left.size);
  const l3 = Math.imul(leftRow[index + 3], left.size);
  const r0 = Math.imul(rightRow[index], right.size);
  const r1 = Math.imul(rightRow[index + 1], right.size);
  const r2 = Math.imul(rightRow[index + 2], right.size);
  const r3 = Math.imul(rightRow[index + 3], right.size);
  for (let c = 0; c < size; c++) {
    const l = leftClass[c];
    const r = rightClass[c];
    let offset = (Math.imul(row, size) + c) | 0;
    table[offset] = leftValues[(l0 + l) | 0] * rightValues[(r0 + r) | 0];
    table[(offset = (offset + size) | 0)] = leftValues[(l1 + l) | 0] * rightValues[(r1 + r) | 0];
    table[(offset = (offset + size) | 0)] = leftValues[(l2 + l) | 0] * rightValues[(r2 + r) | 0];
    table[(offset + size) | 0] = leftValues[(l3 + l) | 0] * rightValues[(r3 + r) | 0];
  }
}

/** Writes Σ_c proportions[c]·likelihood[row][c] to `out`, for the block's first four rows. */
export function computeMarginalLikelihoods(
  { size, table }: LikelihoodBlock,
  proportions: Float64Array,
  out: Float64Array,
): void {
  let sum0 = 0;
  let sum1 = 0;
  let sum2 = 0;
  let sum3 = 0;
  for (let c = 0; c < size; c++) {
    const proportion = proportions[c];
    sum0 += proportion * table[c];
    sum1 += proportion * table[(c + size) | 0];
    sum2 += proportion * table[(c + 2 * size) | 0];
    sum3 += proportion * table[(c + 3 * size) | 0];
  }
  out[0] = sum0;
  out[1] = sum1;
  out[2] = sum2;
  out[3] = sum3;
}

/** Sets the counts of the block's first four rows to likelihood × proportion × scale, and adds them to `totals`. */
export function computePosteriorCounts(
  { size, table, counts }: LikelihoodBlock,
  proportions: Float64Array,
  scales: Float64Array,
  totals: Float64Array,
): void {
  const scale0 = scales[0];
  const scale1 = scales[1];
  const scale2 = scales[2];
  const scale3 = scales[3];
  for (let c = 0; c < size; c++) {
    const proportion = proportions[c];
    let offset = c;
    let total = (counts[offset] = table[offset] * proportion * scale0);
    total += counts[(offset = (offset + size) | 0)] = table[offset] * proportion * scale1;
    total += counts[(offset = (offset + size) | 0)] = table[offset] * proportion * scale2;
    total += counts[(offset = (offset + size) | 0)] = table[offset] * proportion * scale3;
    totals[c] += total;
  }
}

/** The backward pass of `multiplyLikelihoods`: adds the counts of four rows to both child blocks. */
export function propagateCounts(
  { block, left, right, leftClass, rightClass, leftRow, rightRow }: BlockJoin,
  index: number,
  row: number,
): void {
  const { size, counts } = block;
  const leftValues = left.counts;
  const rightValues = right.counts;
  const l0 = Math.imul(leftRow[index], left.size);
  const l1 = Math.imul(leftRow[index + 1], left.size);
  const l2 = Math.imul(leftRow[index + 2], left.size);
  const l3 = Math.imul(leftRow[index + 3], left.size);
  const r0 = Math.imul(rightRow[index], right.size);
  const r1 = Math.imul(rightRow[index + 1], right.size);
  const r2 = Math.imul(rightRow[index + 2], right.size);
  const r3 = Math.imul(rightRow[index + 3], right.size);
  for (let c = 0; c < size; c++) {
    const l = leftClass[c];
    const r = rightClass[c];
    const offset = (Math.imul(row, size) + c) | 0;
    const count0 = counts[offset];
    const count1 = counts[(offset + size) | 0];
    const count2 = counts[(offset + 2 * size) | 0];
    const count3 = counts[(offset + 3 * size) | 0];
    if (count0 + count1 + count2 + count3 < NEGLIGIBLE_COUNT) continue;
    leftValues[(l0 + l) | 0] += count0;
    leftValues[(l1 + l) | 0] += count1;
    leftValues[(l2 + l) | 0] += count2;
    leftValues[(l3 + l) | 0] += count3;
    rightValues[(r0 + r) | 0] += count0;
    rightValues[(r1 + r) | 0] += count1;
    rightValues[(r2 + r) | 0] += count2;
    rightValues[(r3 + r) | 0] += count3;
  }
}
