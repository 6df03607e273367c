import type { Responses } from './responses';
import { collectScoreColumns, sampleExaminees } from './score-sample';

const MAX_SAMPLE_SIZE = 400;
const MAX_ITEM_COUNT = 400;
/** With fewer examinees, an item may equal a sum of others by chance. */
const MIN_SAMPLE_SIZE = 12;
const MIN_DISTINCT_SCORES = 4;
const MIN_PART_COUNT = 3;
const MIN_RESIDUAL_DEGREES_OF_FREEDOM = 15;
/** The unexplained proportion of variance that rounding a mean or a percentage may cause. */
const MAX_UNEXPLAINED_VARIANCE = 0.002;

/** Each item's centred scores for evenly spaced examinees, with 0 for a blank. Also counts each item's answers. */
function sampleColumns(responses: Responses): { columns: Float64Array[]; answerCounts: number[] } {
  const scoreColumns = collectScoreColumns(responses, sampleExaminees(responses, MAX_SAMPLE_SIZE));
  const columns = scoreColumns.map((scores) => {
    const mean = scores.reduce((sum, score) => sum + (score || 0), 0) / scores.length;
    return scores.map((score) => (score || 0) - mean);
  });
  return { columns, answerCounts: scoreColumns.map((scores) => scores.filter((score) => !Number.isNaN(score)).length) };
}

function computeDotProduct(x: Float64Array, y: Float64Array): number {
  let sum = 0;
  for (let n = 0; n < x.length; n++) sum += x[n] * y[n];
  return sum;
}

/** Whether `column` is proportional to the sum of the first or the last few of `parts`. */
function isSumOfRun(column: Float64Array, parts: Float64Array[]): boolean {
  const sumOfSquares = computeDotProduct(column, column);
  return [parts, parts.toReversed()].some((ordered) => {
    const sum = new Float64Array(column.length);
    return ordered.some((part, k) => {
      for (let n = 0; n < sum.length; n++) sum[n] += part[n];
      const explained = computeDotProduct(sum, column) ** 2 / (computeDotProduct(sum, sum) * sumOfSquares);
      return k + 1 >= MIN_PART_COUNT && explained > 1 - MAX_UNEXPLAINED_VARIANCE;
    });
  });
}

/**
 * Returns the indices of the items that are totals, subtotals, means or percentages: those that have more distinct
 * scores than most items, and are a linear function of items with fewer. The items are orthogonalised in order of their
 * number of scores (Gram–Schmidt). Where there are too few examinees for that, sums of neighbouring items are tried.
 */
export function findDerivedItems(responses: Responses): number[] {
  const { items, ids } = responses;
  const scoreCounts = items.map((item) => (item.format === 'scored' ? item.scores.length : 0));
  const order = [...items.keys()].sort((j, k) => scoreCounts[j] - scoreCounts[k]);
  const typicalCount = scoreCounts[order[Math.floor((order.length - 1) / 2)]];
  const isSuspect = (j: number): boolean => scoreCounts[j] > typicalCount && scoreCounts[j] >= MIN_DISTINCT_SCORES;
  if (ids.length < MIN_SAMPLE_SIZE || items.length > MAX_ITEM_COUNT || !order.some(isSuspect)) return [];

  const { columns, answerCounts } = sampleColumns(responses);
  const size = columns[0].length;
  const basis: Float64Array[] = [];
  const derived: number[] = [];
  for (const j of order) {
    const residual = columns[j].slice();
    for (const unit of basis) {
      const projection = computeDotProduct(residual, unit);
      for (let n = 0; n < size; n++) residual[n] -= projection * unit[n];
    }
    const residualSquares = computeDotProduct(residual, residual);
    const unexplained = residualSquares / computeDotProduct(columns[j], columns[j]);
    const degreesOfFreedom = size - 1 - basis.length;
    const isLinear =
      degreesOfFreedom >= MIN_RESIDUAL_DEGREES_OF_FREEDOM &&
      (unexplained * size) / degreesOfFreedom < MAX_UNEXPLAINED_VARIANCE;
    const listParts = (isListed: (k: number) => boolean): Float64Array[] =>
      columns.filter((_, k) => isListed(k) && k !== j && scoreCounts[k] <= scoreCounts[j] && !derived.includes(k));
    const isSum = (): boolean =>
      [(k: number) => k < j, (k: number) => k > j, () => true].some((side) => isSumOfRun(columns[j], listParts(side)));
    if (isSuspect(j) && answerCounts[j] > 0.8 * size && (isLinear || isSum())) derived.push(j);
    else if (unexplained > 1e-9) basis.push(residual.map((value) => value / Math.sqrt(residualSquares)));
  }
  return derived.sort((j, k) => j - k);
}
