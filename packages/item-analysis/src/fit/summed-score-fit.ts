import type { Answers } from '@itemwise/estimation';
import { INVALID } from '@itemwise/responses';
import { chiSquareSurvival, sum } from '@itemwise/numerics';
import type { ItemFit } from '@itemwise/schemas';
import type { FittedTest } from '../fitted-test';
import { collapseSparseCells, type ScoreRow } from './collapse-cells';

/** Above this maximum summed score, the table is too sparse and too expensive to compute. */
const MAX_SUMMED_SCORE = 500;

/** One step of Lord and Wingersky's recursion. `masses[s·Q + q]` is the mass at node q of summed score s. */
function convolveItem(masses: Float64Array, probabilities: Float64Array, nodeCount: number): Float64Array {
  const categories = probabilities.length / nodeCount;
  const next = new Float64Array(masses.length + (categories - 1) * nodeCount);
  const categoryColumn = new Float64Array(nodeCount);
  for (let c = 0; c < categories; c++) {
    for (let q = 0; q < nodeCount; q++) categoryColumn[q] = probabilities[q * categories + c];
    for (let row = 0; row < masses.length; row += nodeCount) {
      const target = row + c * nodeCount;
      for (let q = 0; q < nodeCount; q++) next[target + q] += masses[row + q] * categoryColumn[q];
    }
  }
  return next;
}

/** Yields each of `items` with `masses` convolved with all the other items. Divide and conquer takes O(J log J) convolutions. */
function* iterateLeaveOneOutMasses(
  test: FittedTest,
  items: number[],
  masses: Float64Array,
): Generator<[number, Float64Array]> {
  if (items.length === 1) return yield [items[0], masses];
  const halves = [items.slice(0, items.length >> 1), items.slice(items.length >> 1)];
  for (const [half, other] of [halves, halves.toReversed()]) {
    const added = other.reduce(
      (partialMasses, j) => convolveItem(partialMasses, test.probabilities[j], test.grid.nodes.length),
      masses,
    );
    yield* iterateLeaveOneOutMasses(test, half, added);
  }
}

/** For each item, `[s·C + c]` counts those with summed score s and category c, among those who answered all `items`. */
function countCompleteResponses(test: FittedTest, answers: Answers, items: number[], maxScore: number): Uint32Array[] {
  const { forms, examineeForms, offsets, cells } = answers;
  const categoryCounts = test.items.map(({ model }) => model.categories);
  const isScored = test.items.map((_, j) => test.isScoredItem(j));
  const tables = categoryCounts.map(
    (categoryCount, j) => new Uint32Array(isScored[j] ? (maxScore + 1) * categoryCount : 0),
  );
  for (let i = 0; i < examineeForms.length; i++) {
    const form = forms[examineeForms[i]];
    const offset = offsets[i];
    let answered = 0;
    let score = 0;
    for (let k = 0; k < form.length; k++) {
      if (!isScored[form[k]] || cells[offset + k] >= INVALID) continue;
      answered++;
      score += cells[offset + k];
    }
    if (answered < items.length) continue;
    for (let k = 0; k < form.length; k++)
      if (isScored[form[k]]) tables[form[k]][score * categoryCounts[form[k]] + cells[offset + k]]++;
  }
  return tables;
}

function createScoreRows(
  counts: Uint32Array,
  restMasses: Float64Array,
  probabilities: Float64Array,
  nodeCount: number,
): ScoreRow[] {
  const categories = probabilities.length / nodeCount;
  return Array.from({ length: counts.length / categories }, (_, score) => {
    const observed = [...counts.subarray(score * categories, (score + 1) * categories)];
    const joint = observed.map((__, c) => {
      const row = (score - c) * nodeCount;
      let mass = 0;
      if (row >= 0 && row < restMasses.length)
        for (let q = 0; q < nodeCount; q++) mass += restMasses[row + q] * probabilities[q * categories + c];
      return mass;
    });
    const scale = sum(observed) / sum(joint) || 0;
    return { observed, expected: joint.map((mass) => mass * scale) };
  });
}

/**
 * Orlando and Thissen's S-X², with Kang and Chen's polytomous extension, on complete response patterns. It requires
 * every operational item to have the format `scored`, and at least half of the patterns to be complete.
 */
export function computeSummedScoreFit(test: FittedTest, answers: Answers): ItemFit['sX2'][] {
  const results: ItemFit['sX2'][] = test.items.map(() => undefined);
  const items = [...test.items.keys()].filter((j) => test.isScoredItem(j));
  const maxScore = sum(items.map((j) => test.items[j].model.categories - 1));
  if (
    items.length < 3 ||
    maxScore > MAX_SUMMED_SCORE ||
    items.some((j) => test.items[j].model.item.format !== 'scored')
  )
    return results;
  const counts = countCompleteResponses(test, answers, items, maxScore);
  const examinees = sum(counts[items[0]]);
  if (2 * examinees < answers.examineeForms.length) return results;

  for (const [j, restMasses] of iterateLeaveOneOutMasses(test, items, test.grid.weights)) {
    const rows = collapseSparseCells(
      createScoreRows(counts[j], restMasses, test.probabilities[j], test.grid.nodes.length),
    );
    const terms = rows.flatMap(({ observed, expected }) =>
      expected.flatMap((count, c) => (count > 0 ? [(observed[c] - count) ** 2 / count] : [])),
    );
    const df = terms.length - rows.length - test.items[j].model.parameters.length;
    if (df <= 0) continue;
    const chiSquare = sum(terms);
    const rmsea = Math.sqrt(Math.max(0, chiSquare / df - 1) / (examinees - 1));
    results[j] = { chiSquare, df, p: chiSquareSurvival(chiSquare, df), rmsea };
  }
  return results;
}
