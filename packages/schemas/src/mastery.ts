// Mastery rates of a group. Whether an examinee counts in a rate depends on their form, never on their answers.
import * as z from 'zod';

/** One attribute's totals. Entry n of each array is for the threshold "level n + 1 or higher". */
export const thresholdTotalsSchema = z.object({
  /** The examinees whose form distinguishes the level from the one below it. */
  assessed: z.array(z.number()),
  /** Those of `assessed` who are at the level or higher. */
  reached: z.array(z.number()),
});
export type ThresholdTotals = z.output<typeof thresholdTotalsSchema>;

export function createThresholdTotals(topLevel: number): ThresholdTotals {
  return { assessed: new Array<number>(topLevel).fill(0), reached: new Array<number>(topLevel).fill(0) };
}

/** Adds examinee `i`. `columns` is one attribute's entry in `Classification.reached`. */
export function addToThresholdTotals(
  { assessed, reached }: ThresholdTotals,
  columns: readonly Float64Array[],
  i: number,
  weight: number,
): void {
  for (let n = 0; n < columns.length; n++) {
    if (Number.isNaN(columns[n][i])) continue;
    assessed[n] += weight;
    reached[n] += weight * columns[n][i];
  }
}

/**
 * Returns the rate of each threshold, or NaN where nobody was assessed. The rates come from different examinees, so
 * adjacent violators are pooled to make them non-increasing.
 */
function estimateThresholdRates({ assessed, reached }: ThresholdTotals): number[] {
  const blocks: { indices: number[]; assessed: number; reached: number }[] = [];
  for (const n of assessed.keys()) {
    if (assessed[n] === 0) continue;
    const block = { indices: [n], assessed: assessed[n], reached: reached[n] };
    for (let last = blocks.at(-1); last; last = blocks.at(-1)) {
      if (last.reached / last.assessed >= block.reached / block.assessed) break;
      blocks.pop();
      block.indices.push(...last.indices);
      block.assessed += last.assessed;
      block.reached += last.reached;
    }
    blocks.push(block);
  }
  const rates = assessed.map(() => NaN);
  for (const block of blocks) for (const n of block.indices) rates[n] = block.reached / block.assessed;
  return rates;
}

/**
 * Returns the mean level and the proportion at each level from 0, which are NaN if they need a threshold that nobody was
 * assessed on. Without `thresholds`, they describe the examinees whose exact levels `levels` counts.
 */
export function estimateMastery({ levels, thresholds }: { levels: readonly number[]; thresholds?: ThresholdTotals }): {
  mean: number;
  levels: number[];
} {
  const sumFrom = (first: number): number => levels.slice(first).reduce((total, weight) => total + weight, 0);
  const rates = thresholds
    ? estimateThresholdRates(thresholds)
    : levels.slice(1).map((_, n) => sumFrom(n + 1) / sumFrom(0));
  return {
    mean: rates.reduce((total, rate) => total + rate, 0),
    levels: [1, ...rates].map((rate, level) => rate - (rates[level] ?? 0)),
  };
}
