import type { JointResponses } from './joint-responses';

/** For each row, the sum of `values[item][category]` over its answers. */
function sumValuesByRow(
  { parents, items, categories }: JointResponses,
  values: readonly ArrayLike<number>[],
): Float64Array {
  const sums = new Float64Array(parents.length);
  for (let r = 1; r < sums.length; r++) sums[r] = sums[parents[r]] + values[items[r]][categories[r]];
  return sums;
}

/** Sums `values[rows[e]]` for e in [`start`, `end`). Unrolled by two, which halves V8's loop checks. */
export function sumAtRows(values: Float64Array, rows: Uint32Array, start: number, end: number): number {
  let total = 0;
  let e = start | 0;
  for (; e + 1 < end; e += 2) total += values[rows[e]] + values[rows[e + 1]];
  return e < end ? total + values[rows[e]] : total;
}

function addAtRows(values: Float64Array, rows: Uint32Array, start: number, end: number, amount: number): void {
  let e = start | 0;
  for (; e + 1 < end; e += 2) {
    values[rows[e]] += amount;
    values[rows[e + 1]] += amount;
  }
  if (e < end) values[rows[e]] += amount;
}

/** For each examinee, the sum of `values[item][category]` over their answers. */
export function sumOverAnswers(
  joint: JointResponses,
  values: readonly ArrayLike<number>[],
  output: Float64Array = new Float64Array(joint.starts.length - 1),
): Float64Array {
  const { starts, rows } = joint;
  const sums = sumValuesByRow(joint, values);
  for (let i = 0; i < output.length; i++) output[i] = sumAtRows(sums, rows, starts[i], starts[i + 1]);
  return output;
}

function scatterToRows({ starts, rows, parents }: JointResponses, amounts: Float64Array): Float64Array {
  const sums = new Float64Array(parents.length);
  for (let i = 0; i < amounts.length; i++) addAtRows(sums, rows, starts[i], starts[i + 1], amounts[i]);
  return sums;
}

/** The transpose of `sumOverAnswers`: adds `amounts[i]` to `totals[item][category]` for each answer of examinee i. */
export function scatterToCategories(
  joint: JointResponses,
  amounts: Float64Array,
  totals: readonly Float64Array[],
): void {
  const { parents, items, categories } = joint;
  const sums = scatterToRows(joint, amounts);
  for (let r = sums.length - 1; r > 0; r--) {
    sums[parents[r]] += sums[r];
    totals[items[r]][categories[r]] += sums[r];
  }
}
