// Finds multiple-choice answers that are coded as option numbers, and so would be summed as if they were scores.
import { dot, mean, sum, variance } from '@itemwise/numerics';
import { collectScoreColumns, type Responses, sampleExaminees } from '@itemwise/responses';

const MAX_SAMPLE_SIZE = 400;
const MAX_ITEM_COUNT = 60;
const MIN_ITEM_COUNT = 5;
const MAX_OPTION_NUMBER = 10;
/** A key spreads over the options, while the modes of a rating scale or of partial credit cluster. */
const MIN_DISTINCT_MODES = 3;
const MAX_COMMON_MODE_SHARE = 0.7;
/** The z of the mean correlation between items that are scored by their modes. */
const MIN_KEYED_Z = 1.5;

/** Each value as a z-score, with 0 for NaN and throughout a constant column. */
function standardize(column: Float64Array): Float64Array {
  const values = column.filter((value) => !Number.isNaN(value));
  const [center, sd] = [mean(values), Math.sqrt(variance(values))];
  return column.map((value) => (value - center) / sd || 0);
}

/** The mean correlation of `columns` with its z, and the root mean square correlation less its sampling error. */
function summarizeCorrelations(columns: Float64Array[]): { average: number; z: number; magnitude: number } {
  const zScores = columns.map(standardize);
  const masks = zScores.map((column) => column.map((value) => Number(value !== 0)));
  const totals = { products: 0, counts: 0, squaredProducts: 0, squaredCounts: 0 };
  for (let j = 0; j < columns.length; j++) {
    for (let k = 0; k < j; k++) {
      const [product, count] = [dot(zScores[j], zScores[k]), dot(masks[j], masks[k])];
      totals.products += product;
      totals.counts += count;
      totals.squaredProducts += product ** 2 - count;
      totals.squaredCounts += count ** 2;
    }
  }
  return {
    average: totals.products / totals.counts,
    z: totals.products / Math.sqrt(totals.counts),
    magnitude: Math.sqrt(Math.max(0, totals.squaredProducts / totals.squaredCounts)),
  };
}

function countValues(column: Float64Array): number[] {
  const counts = new Array<number>(MAX_OPTION_NUMBER + 1).fill(0);
  for (const value of column) if (!Number.isNaN(value)) counts[value]++;
  return counts;
}

const findMode = (counts: number[]): number => counts.indexOf(Math.max(...counts));

/** The share of the answers at the items' modes, and the frequency of values far from a mode relative to its neighbours'. */
function summarizeShapes(countsByItem: number[][]): { modalShare: number; distantRatio: number } {
  const values = [...countsByItem[0].keys()].filter(
    (value) => countsByItem.filter((counts) => counts[value] > 0).length > countsByItem.length / 2,
  );
  const [modal, adjacent, distant] = [0, 1, 2].map((distance) =>
    countsByItem.flatMap((counts) =>
      values
        .filter((value) => Math.min(2, Math.abs(value - findMode(counts))) === distance)
        .map((value) => counts[value]),
    ),
  );
  return {
    modalShare: sum(modal) / sum([...modal, ...adjacent, ...distant]),
    distantRatio: Math.min(1, mean(distant) / mean(adjacent)),
  };
}

/**
 * Whether the items at `itemIndices` hold option numbers. Their modes then vary as a key does, they correlate when scored
 * by those modes and hardly by their values, and a distractor far from the mode is as frequent as one next to it.
 */
export function holdsOptionNumbers(responses: Responses, itemIndices: number[]): boolean {
  const isOptionNumber = (score: number): boolean =>
    Number.isInteger(score) && score >= 0 && score <= MAX_OPTION_NUMBER;
  const candidates = itemIndices.filter((j) => {
    const item = responses.items[j];
    return item.format === 'scored' && item.scores.length > 2 && item.scores.every(isOptionNumber);
  });
  if (candidates.length < Math.max(MIN_ITEM_COUNT, itemIndices.length / 3)) return false;
  const allColumns = collectScoreColumns(responses, sampleExaminees(responses, MAX_SAMPLE_SIZE));
  const columns = candidates.slice(0, MAX_ITEM_COUNT).map((j) => allColumns[j]);
  const countsByItem = columns.map(countValues);
  const modes = countsByItem.map(findMode);
  const modeCounts = countValues(Float64Array.from(modes));
  if (new Set(modes).size < MIN_DISTINCT_MODES || Math.max(...modeCounts) > MAX_COMMON_MODE_SHARE * modes.length)
    return false;
  const ordered = summarizeCorrelations(columns);
  const keyed = summarizeCorrelations(
    columns.map((column, n) => column.map((value) => (Number.isNaN(value) ? NaN : Number(value === modes[n])))),
  );
  const { modalShare, distantRatio } = summarizeShapes(countsByItem);
  // The weights separate samples of real multiple-choice tests from those of rating scales and partial-credit tests.
  const correlationEvidence = keyed.average - 0.2 * ordered.magnitude - 0.3 * Math.max(0, ordered.average);
  const shapeEvidence = 0.15 * (distantRatio - 0.7) + 0.3 * (modalShare - 0.55);
  const areKeyed = keyed.z >= MIN_KEYED_Z && ordered.average < 1.5 * keyed.average;
  return areKeyed && correlationEvidence + shapeEvidence > 0.03 + 0.3 / columns[0].length;
}
