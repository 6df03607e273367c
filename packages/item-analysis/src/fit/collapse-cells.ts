import { sum } from '@itemwise/numerics';

// S-X² depends on how sparse cells are merged. These are the rules that mirt applies, so that the two can be compared.

/** The counts of each item category among examinees with one summed score. */
export interface ScoreRow {
  observed: number[];
  expected: number[];
}

const MIN_EXPECTED_COUNT = 1;

function mergeRow(rows: ScoreRow[], sourceIndex: number, targetIndex: number): void {
  for (const field of ['observed', 'expected'] as const)
    rows[targetIndex][field] = rows[targetIndex][field].map((count, c) => count + rows[sourceIndex][field][c]);
  rows.splice(sourceIndex, 1);
}

/** Adds the cell at `sourceIndex` to the cell at `targetIndex`, and removes it. */
function mergeCell(row: ScoreRow, sourceIndex: number, targetIndex: number): void {
  for (const counts of [row.observed, row.expected]) {
    counts[targetIndex] += counts[sourceIndex];
    counts.splice(sourceIndex, 1);
  }
}

/** Merges the smallest cell into its smaller neighbour, at least once. Empty cells then pad the row's end. */
function mergeWithinRow(row: ScoreRow): void {
  const { expected } = row;
  const categories = expected.length;
  do {
    const c = expected.lastIndexOf(Math.min(...expected));
    mergeCell(row, c, (expected[c - 1] ?? Infinity) <= (expected[c + 1] ?? Infinity) ? c - 1 : c + 1);
  } while (expected.length > 2 && expected.some((count) => count < MIN_EXPECTED_COUNT));
  for (const counts of [row.observed, expected]) while (counts.length < categories) counts.push(0);
}

function mergeSparseColumns(rows: ScoreRow[]): void {
  const getColumn = (c: number): number[] => rows.map(({ expected }) => expected[c]);
  const mergeLeft = (c: number): void => rows.forEach((row) => mergeCell(row, c, c - 1));
  let last = rows[0].expected.length - 1;
  while (last > 1 && sum(getColumn(last)) < MIN_EXPECTED_COUNT * Math.ceil(rows.length * 0.1)) mergeLeft(last--);
  for (let c = last; c > 0; c--)
    if (getColumn(c).filter((count) => count > 0).length < 0.05 * rows.length) mergeLeft(c);
}

/** Merges sparse cells. `table` has one row per summed score, ascending, and is mutated. Cells with expected count 0 are absent. */
export function collapseSparseCells(table: ScoreRow[]): ScoreRow[] {
  const categories = table[0].expected.length;
  const countExaminees = ({ observed }: ScoreRow): number => sum(observed);
  const isSparse = ({ expected }: ScoreRow): boolean =>
    expected.some((count) => count > 0 && count < MIN_EXPECTED_COUNT);

  // The extreme scores determine the response and are dropped. Rows with structural zeros merge into the nearest full row.
  const inner = table.slice(1, -1);
  if (inner.length < 2 * categories - 2) return [];
  for (let c = 2; c < categories; c++) {
    mergeRow(inner, 0, 1);
    mergeRow(inner, inner.length - 1, inner.length - 2);
  }
  const rows = inner.filter((row) => countExaminees(row) > 0);
  if (rows.length < 2) return [];

  // mirt records the indices of sparse rows before it merges single-examinee rows, and reuses those indices afterwards.
  const wasSparse = rows.map(isSparse);
  for (let r = 0; r < rows.length - 1; r++) if (countExaminees(rows[r]) === 1) mergeRow(rows, r, r + 1);
  if (rows.length > 1 && countExaminees(rows[rows.length - 1]) === 1) mergeRow(rows, rows.length - 1, rows.length - 2);
  if (categories > 2) rows.forEach((row, r) => wasSparse[r] && mergeWithinRow(row));
  mergeSparseColumns(rows);

  for (let r = rows.findIndex(isSparse); r >= 0 && rows.length > 1; r = rows.findIndex(isSparse)) {
    const previousCount = r > 0 ? countExaminees(rows[r - 1]) : Infinity;
    const nextCount = r + 1 < rows.length ? countExaminees(rows[r + 1]) : Infinity;
    mergeRow(rows, r, previousCount <= nextCount ? r - 1 : r + 1);
  }
  return rows;
}
