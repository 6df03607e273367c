// Checks the guess that a column is an item against the data: a pass flag, a grade, a rank or a covariate is not one.
import { correlation, variance } from '@itemwise/numerics';
import { collectScoreColumns, type Responses, sampleExaminees } from '@itemwise/responses';
import { isDescriptiveHeader, TASK_HEADER } from './column-vocabulary';

const MAX_SAMPLE_SIZE = 400;
const MIN_ITEM_COUNT = 4;
/** Columns that are computed from the items stand before or after them, and are at most this many on each side. */
const MAX_MARGIN = 4;
/** The log odds per SD of the total, of an item that discriminates as well as real ones ever do. */
const STRONG_SLOPE = 2.5;
/** How probable a column's order must be for such an item, or else the column is certainly or possibly computed. */
const CERTAIN_PROBABILITY = 1e-4;
const DOUBTFUL_PROBABILITY = 0.05;
const MAX_SWAP_COUNT = 12;
/** Fisher's z above which a column goes with the items. */
const MIN_ASSOCIATION_Z = 2.33;

interface NonItemColumns {
  /** The indices of the columns that are a monotone function of the total. */
  derived: number[];
  /** The indices of the columns that may not be items. */
  doubtful: number[];
}

/** The elementary symmetric functions of `values`, of the orders 0 to `MAX_SWAP_COUNT`. */
function computeSymmetricFunctions(values: number[]): number[] {
  const sums = [1, ...Array<number>(MAX_SWAP_COUNT).fill(0)];
  for (const value of values)
    for (let order = MAX_SWAP_COUNT; order > 0; order--) sums[order] += value * sums[order - 1];
  return sums;
}

/**
 * The probability that an item of `STRONG_SLOPE` puts examinees in exactly the order of their `totals`, as `values`
 * does, given how many it puts above each of its thresholds. It is 1 if `values` does not.
 */
function computeOrderProbability(values: Float64Array, totals: Float64Array): number {
  const rows = [...values.keys()].filter((n) => !Number.isNaN(values[n]));
  const slope = STRONG_SLOPE / Math.sqrt(variance(rows.map((n) => totals[n])));
  const thresholds = [...new Set(rows.map((n) => values[n]))].sort((a, b) => a - b).slice(1);
  let probability = 1;
  for (const threshold of thresholds) {
    const lower = rows.filter((n) => values[n] < threshold).map((n) => totals[n]);
    const upper = rows.filter((n) => values[n] >= threshold).map((n) => totals[n]);
    const [lowerMax, upperMin] = [Math.max(...lower), Math.min(...upper)];
    if (lowerMax > upperMin) return 1;
    // Equal totals on both sides are no evidence. Every other pattern swaps some examinees of each side.
    const sumOdds = (gaps: number[]): number[] => computeSymmetricFunctions(gaps.map((gap) => Math.exp(-slope * gap)));
    const lowerSums = sumOdds(lower.filter((total) => total < upperMin).map((total) => lowerMax - total));
    const upperSums = sumOdds(upper.filter((total) => total > lowerMax).map((total) => total - lowerMax));
    probability /= lowerSums.reduce((sum, value, order) => sum + value * upperSums[order], 0);
  }
  return probability;
}

/** A blank counts as 0. Sums are rounded, so that equal totals of fractions are equal. */
function sumColumns(columns: Float64Array[]): Float64Array {
  const totals = new Float64Array(columns[0].length);
  for (const column of columns) for (let n = 0; n < totals.length; n++) totals[n] += column[n] || 0;
  return totals.map(Math.fround);
}

/** The totals that leave out up to `MAX_MARGIN` of the `indices` at each end, with the indices that each includes. */
function listTotals(columns: Float64Array[], indices: number[]): { parts: Set<number>; totals: Float64Array }[] {
  const margins = [...Array(MAX_MARGIN + 1).keys()];
  return margins
    .flatMap((start) => margins.map((end) => indices.slice(start, Math.max(0, indices.length - end))))
    .filter((parts) => parts.length >= Math.max(MIN_ITEM_COUNT, indices.length / 2))
    .map((parts) => ({ parts: new Set(parts), totals: sumColumns(parts.map((j) => columns[j])) }));
}

/** The `indices` of the `names` that break the numbering of the others, or undefined if the names are not numbered. */
function findUnnumbered(names: string[], indices: number[]): number[] | undefined {
  const getStem = (j: number): string | undefined => /^\D*(?=\d)/.exec(names[j])?.[0].toLowerCase();
  const numbered = indices.filter((j) => getStem(j) !== undefined);
  if (numbered.length < Math.max(MIN_ITEM_COUNT, indices.length / 2)) return undefined;
  const series = Map.groupBy(numbered, getStem);
  const longestLength = Math.max(...series.values().map(({ length }) => length));
  const isOneSeries = longestLength >= 2 * MIN_ITEM_COUNT && longestLength + series.size - 1 === numbered.length;
  return indices.filter((j) => getStem(j) === undefined || (isOneSeries && series.get(getStem(j))?.length === 1));
}

/**
 * Examines the items at `inferred`, which the reader took for items on its own, among those at `indices`. A column is unusual if it
 * is unnumbered among numbered ones or, where none are numbered, if it is headed like a detail of the examinee or
 * all its values exceed a typical item's. It is in doubt
 * unless its header names a task, or it has the other items' scores and correlates with them.
 */
export function findNonItems(responses: Responses, indices: number[], inferred: number[]): NonItemColumns {
  if (inferred.length === 0 || indices.length <= MIN_ITEM_COUNT) return { derived: [], doubtful: [] };
  const names = responses.items.map(({ name }) => name);
  const scoreSets = responses.items.map((item) => (item.format === 'scored' ? item.scores : []));
  const maxScores = indices.map((j) => scoreSets[j].at(-1) ?? 0).sort((a, b) => a - b);
  const typicalMax = Math.max(1, maxScores[Math.floor(0.75 * (indices.length - 1))]);
  const isUnusualUnnumbered = (j: number): boolean => scoreSets[j][0] > typicalMax || isDescriptiveHeader(names[j]);
  const unusual = (findUnnumbered(names, indices) ?? indices.filter(isUnusualUnnumbered)).filter(
    (j) => !TASK_HEADER.test(names[j]) && scoreSets[j].length > 0 && inferred.includes(j),
  );
  const usual = indices.filter((j) => !unusual.includes(j));
  const columns = collectScoreColumns(responses, sampleExaminees(responses, MAX_SAMPLE_SIZE));
  const sums = listTotals(columns, usual);
  if (sums.length === 0) return { derived: [], doubtful: [] };

  const findOrderProbability = (j: number): number =>
    Math.min(
      ...sums
        .filter(({ parts }) => !parts.has(j))
        .flatMap(({ totals }) =>
          [columns[j], columns[j].map((value) => -value)].map((values) => computeOrderProbability(values, totals)),
        ),
    );
  const candidates = inferred.filter((j) => sums.some(({ parts }) => !parts.has(j)));
  const probabilities = new Map(candidates.map((j) => [j, findOrderProbability(j)]));
  const isBelow = (j: number, limit: number): boolean => (probabilities.get(j) ?? 1) < limit;

  // In a perfect cumulative scale, every item is a function of the total.
  const middle = usual[usual.length >> 1];
  const middleRest = sumColumns(usual.filter((j) => j !== middle).map((j) => columns[j]));
  const isCumulative = computeOrderProbability(columns[middle], middleRest) < 1;
  const isOrdered = (j: number, limit: number): boolean => isBelow(j, limit) && (unusual.includes(j) || !isCumulative);

  const usualScores = new Set(usual.flatMap((j) => scoreSets[j]));
  const resemblesItem = (j: number): boolean => {
    const rows = [...columns[j].keys()].filter((n) => !Number.isNaN(columns[j][n]));
    const [values, totals] = [columns[j], sums[0].totals].map((column) => rows.map((n) => column[n]));
    const z = Math.atanh(correlation(values, totals)) * Math.sqrt(rows.length - 3);
    return z > MIN_ASSOCIATION_Z && scoreSets[j].every((score) => usualScores.has(score)) && !isBelow(j, 1);
  };
  const derived = candidates.filter((j) => isOrdered(j, CERTAIN_PROBABILITY));
  const isDoubtful = (j: number): boolean =>
    unusual.includes(j) ? !resemblesItem(j) : isOrdered(j, DOUBTFUL_PROBABILITY);
  return { derived, doubtful: candidates.filter((j) => !derived.includes(j) && isDoubtful(j)) };
}
