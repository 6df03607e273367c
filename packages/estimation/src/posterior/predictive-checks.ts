import { createNormalPrior, createUniformGrid } from '../e-step/quadrature-grid';
import { tabulateItem } from '../e-step/item-table';
import { type Answers, listPopulations } from '../e-step/answers';
import { countCorrectOptions } from '@itemwise/responses';
import type { FittedItem } from '@itemwise/model';
import { quantile, type Random } from '@itemwise/numerics';
import { type Control, type Item, type PredictiveCheck, reportProgressAndYield } from '@itemwise/schemas';

/** Larger data are checked on evenly spaced examinees, with about this many answers in all. */
const MAX_ANSWERS = 300_000;
/** The proportion of examinees in each of the low and high groups. */
const GROUP_PROPORTION = 0.2;
/** Replicated abilities are drawn from these nodes. */
const ABILITY_GRID = createUniformGrid(0.1, 5);

const TEST_STATISTICS = ['score-sd', 'score-skewness'] as const;
const ITEM_STATISTICS = ['rest-correlation', 'low-group-mean', 'high-group-mean'] as const;

/** The answered items: those of examinee i are `items.subarray(starts[i], starts[i + 1])`. */
interface Design {
  starts: number[];
  items: Uint16Array;
  weights: number[];
  /** Each examinee's prior on `ABILITY_GRID`. */
  priors: Float64Array[];
  /** For each item, each category's score minus the item's observed mean. */
  scores: Float64Array[];
  means: number[];
}

function extractObservedData(answers: Answers, items: readonly Item[]): { design: Design; categories: Uint16Array } {
  const { forms, examineeForms, offsets, cells } = answers;
  const stride = Math.max(1, (offsets[examineeForms.length] - offsets[0]) / MAX_ANSWERS);
  const scores = items.map((item) => (item.format === 'scored' ? item.scores : countCorrectOptions(item)));
  const totals = new Float64Array(items.length);
  const counts = new Float64Array(items.length);
  const starts = [0];
  const answered: number[] = [];
  const categories: number[] = [];
  const weights: number[] = [];
  const priors: Float64Array[] = [];
  const gridPriors = listPopulations(answers).map((population) => createNormalPrior(ABILITY_GRID, population).weights);
  for (let position = 0; position < examineeForms.length; position += stride) {
    const i = Math.floor(position);
    const weight = answers.weights?.[i] ?? 1;
    forms[examineeForms[i]].forEach((j, k) => {
      const category = cells[offsets[i] + k];
      // Omissions are left out, whether calibration ignores them or gives them a category of their own.
      if (category >= scores[j].length) return;
      answered.push(j);
      categories.push(category);
      totals[j] += weight * scores[j][category];
      counts[j] += weight;
    });
    if (answered.length === starts[weights.length]) continue;
    starts.push(answered.length);
    weights.push(weight);
    priors.push(gridPriors[answers.priors?.examineePriors[i] ?? 0]);
  }
  const means = items.map((_, j) => totals[j] / counts[j]);
  const centeredScores = scores.map((itemScores, j) => Float64Array.from(itemScores, (score) => score - means[j]));
  return {
    design: { starts, items: Uint16Array.from(answered), weights, priors, scores: centeredScores, means },
    categories: Uint16Array.from(categories),
  };
}

/** Simulates the answers of new examinees on the observed design. */
function replicateAnswers(
  { starts, items, priors }: Design,
  fitted: readonly FittedItem[],
  random: Random,
): Uint16Array {
  const tables = fitted.map((item) => tabulateItem(item, ABILITY_GRID).probabilities);
  const sizes = fitted.map(({ model }) => model.categories);
  const categories = new Uint16Array(items.length);
  for (let i = 0; i < starts.length - 1; i++) {
    const node = random.categorical(priors[i]);
    for (let e = starts[i]; e < starts[i + 1]; e++) {
      const table = tables[items[e]];
      const size = sizes[items[e]];
      let category = 0;
      for (let remainder = random.uniform(); category < size - 1 && (remainder -= table[node * size + category]) >= 0;)
        category++;
      categories[e] = category;
    }
  }
  return categories;
}

/** Each examinee's total. Scores are centred, so totals on different forms are comparable. */
function computeTotalScores({ starts, items, scores, weights }: Design, categories: Uint16Array): Float64Array {
  const totals = new Float64Array(weights.length);
  for (let i = 0; i < totals.length; i++) {
    for (let e = starts[i]; e < starts[i + 1]; e++) totals[i] += scores[items[e]][categories[e]];
  }
  return totals;
}

function computeTestStatistics(totals: Float64Array, weights: readonly number[]): number[] {
  const computeWeightedMean = (term: (total: number) => number): number =>
    totals.reduce((sum, total, i) => sum + weights[i] * term(total), 0) / weights.reduce((sum, weight) => sum + weight);
  const meanTotal = computeWeightedMean((total) => total);
  const sd = Math.sqrt(computeWeightedMean((total) => (total - meanTotal) ** 2));
  return [sd, computeWeightedMean((total) => (total - meanTotal) ** 3) / sd ** 3];
}

/** Returns the `TEST_STATISTICS`, then each item's `ITEM_STATISTICS`. `low` and `high` are the groups' rest-score cutoffs. */
function computeStatistics(design: Design, categories: Uint16Array, [low, high]: number[]): number[] {
  const { starts, items, scores, weights, means } = design;
  const totals = computeTotalScores(design, categories);
  const sums = scores.map(() => new Float64Array(10));
  for (let i = 0; i < totals.length; i++) {
    const weight = weights[i];
    for (let e = starts[i]; e < starts[i + 1]; e++) {
      const itemSums = sums[items[e]];
      const score = scores[items[e]][categories[e]];
      const restScore = totals[i] - score;
      itemSums[0] += weight;
      itemSums[1] += weight * score;
      itemSums[2] += weight * restScore;
      itemSums[3] += weight * score * score;
      itemSums[4] += weight * restScore * restScore;
      itemSums[5] += weight * score * restScore;
      if (restScore > low && restScore < high) continue;
      const group = restScore <= low ? 6 : 8;
      itemSums[group] += weight;
      itemSums[group + 1] += weight * score;
    }
  }
  const itemStatistics = sums.flatMap(([count, x, y, xx, yy, xy, lowCount, lowSum, highCount, highSum], j) => [
    (count * xy - x * y) / Math.sqrt((count * xx - x * x) * (count * yy - y * y)),
    means[j] + lowSum / lowCount,
    means[j] + highSum / highCount,
  ]);
  return [...computeTestStatistics(totals, weights), ...itemStatistics];
}

/**
 * Compares statistics of the answers with those of answers replicated from each draw. The draws' items are on the
 * standard scale. A statistic is left out if the data, or most replications, do not define it.
 */
export async function runPredictiveChecks(
  answers: Answers,
  draws: readonly (readonly FittedItem[])[],
  random: Random,
  control: Control,
): Promise<PredictiveCheck[]> {
  const items = draws[0].map(({ model }) => model.item);
  const { design, categories } = extractObservedData(answers, items);
  const sorted = computeTotalScores(design, categories).sort();
  const cutoffs = [quantile(sorted, GROUP_PROPORTION), quantile(sorted, 1 - GROUP_PROPORTION)];
  const replicated: number[][] = [];
  for (const draw of draws) {
    await reportProgressAndYield(control, 'Predictive checks', replicated.length / draws.length);
    replicated.push(computeStatistics(design, replicateAnswers(design, draw, random), cutoffs));
  }
  const labels = [
    ...TEST_STATISTICS.map((statistic) => ({ statistic })),
    ...items.flatMap(({ name }) => ITEM_STATISTICS.map((statistic) => ({ statistic, item: name }))),
  ];
  return computeStatistics(design, categories, cutoffs).flatMap((observed, k) => {
    const values = Float64Array.from(replicated, (row) => row[k])
      .filter(Number.isFinite)
      .sort();
    if (!Number.isFinite(observed) || values.length < draws.length / 2) return [];
    const exceedanceCount = values.reduce(
      (count, value) => count + (Math.abs(value - observed) < 1e-9 ? 0.5 : Number(value > observed)),
      0,
    );
    return {
      ...labels[k],
      observed,
      lower: quantile(values, 0.025),
      upper: quantile(values, 0.975),
      p: exceedanceCount / values.length,
    };
  });
}
