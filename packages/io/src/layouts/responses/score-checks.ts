// Checks the guess that a column's values are scores, for items that declare none.
import {
  findOutlierScores,
  findSharedMissingCodes,
  findUnexplainedNegatives,
  INVALID,
  isAllOrNothing,
  OMITTED,
  type Responses,
} from '@itemwise/responses';
import type { Item } from '@itemwise/schemas';
import type { ItemEncoder } from './item-encoder';

/** With this many examinees, a column of scores has repeated values. */
const MIN_DISTINCT_ID_COUNT = 25;
const MAX_PLAUSIBLE_MINIMUM = 100;
const MAX_SUMMARY_ROW_COUNT = 3;

/** Whether `category` occurs on item `j` at most once, or in at most the proportion `maxShare` of its answers. */
function isRareCategory(responses: Responses, j: number, category: number, maxShare: number = 0.01): boolean {
  const { forms, examineeForms, offsets, cells } = responses;
  const positions = forms.map((form) => form.indexOf(j));
  let answerCount = 0;
  let count = 0;
  examineeForms.forEach((f, i) => {
    const cell = positions[f] < 0 ? OMITTED : cells[offsets[i] + positions[f]];
    if (cell < INVALID) answerCount++;
    if (cell === category) count++;
  });
  return count <= Math.max(1, answerCount * maxShare);
}

const getScores = (item: Item | undefined): number[] => (item?.format === 'scored' ? item.scores : []);

/** Reports a row whose cells are mostly fractions that nobody else has, on items that are otherwise scored in whole points. */
function checkSummaryRows(responses: Responses, encoders: readonly ItemEncoder[], itemIndices: number[]): void {
  const fractions = itemIndices.flatMap((j) => {
    const scores = getScores(responses.items[j]);
    const observed = encoders[j].observedScores.filter(({ score }) => !Number.isInteger(score));
    if (observed.length > MAX_SUMMARY_ROW_COUNT || scores.length < observed.length + 2) return [];
    return observed.map((each) => ({ ...each, j, category: scores.indexOf(each.score) }));
  });
  for (const [line, cells] of Map.groupBy(fractions, (cell) => cell.line)) {
    const isMost = ({ length }: unknown[]): boolean => length > Math.max(2, itemIndices.length / 2);
    if (isMost(cells) && isMost(cells.filter(({ j, category }) => isRareCategory(responses, j, category, 0))))
      encoders[cells[0].j].addFault({ code: 'cell-summary-row', parameters: { text: String(cells[0].score) } }, line);
  }
}

/**
 * Reports values that are unlikely to be scores, on the items at `itemIndices`. The scores in `earlierItems` were
 * accepted before: they are never reported, and a small batch is judged together with them.
 */
export function checkObservedScores(
  responses: Responses,
  encoders: readonly ItemEncoder[],
  itemIndices: number[],
  earlierItems: readonly Item[] = [],
): void {
  checkSummaryRows(responses, encoders, itemIndices);
  const earlierByName = new Map(earlierItems.map((item) => [item.name, getScores(item)]));
  const scoreSets = itemIndices.map((j) => {
    const earlier = earlierByName.get(responses.items[j].name) ?? [];
    return [...new Set([...earlier, ...getScores(responses.items[j])])].sort((a, b) => a - b);
  });
  const earlierScores = new Set(earlierItems.flatMap(getScores));
  const sharedCodes = findSharedMissingCodes(scoreSets).filter((score) => !earlierScores.has(score));
  const negatives = earlierScores.values().some((score) => score < 0) ? [] : findUnexplainedNegatives(scoreSets);
  const outlierSets = itemIndices.map((j, n) =>
    findOutlierScores(scoreSets[n], (score) =>
      isRareCategory(responses, j, getScores(responses.items[j]).indexOf(score)),
    ),
  );
  // In a small class, an item that is scored from 0 to 10 may have a gap below a 7, 8 or 9 by chance.
  const hasLongScale = scoreSets.some((scores) => scores.includes(6) || scores.includes(10));
  const isChanceGap = (score: number, scores: number[]): boolean =>
    hasLongScale &&
    score > 0 &&
    score < 10 &&
    scores.length > 3 &&
    outlierSets.filter((outliers) => outliers.includes(score)).length <= Math.max(1, scoreSets.length / 4);
  const reported = new Set<number>();
  itemIndices.forEach((j, n) => {
    const item = responses.items[j];
    const scores = scoreSets[n];
    const earlier = earlierByName.get(item.name);
    const isTopScoreRare = (maxShare: number): boolean =>
      isRareCategory(responses, j, getScores(item).indexOf(scores[1]), maxShare);
    const outliers = outlierSets[n].filter(
      (score) => !isChanceGap(score, scores) && !isAllOrNothing(scores, scoreSets, isTopScoreRare),
    );
    const otherScores = scores.filter((score) => !outliers.includes(score) && !sharedCodes.includes(score));
    for (const { score, line } of encoders[j].observedScores) {
      const text = String(score);
      if (earlier?.includes(score)) continue;
      // A code that many items share is reported once, so that the list of faults shows every code.
      if (sharedCodes.includes(score) ? !reported.has(score) : outliers.includes(score))
        encoders[j].addFault({ code: 'cell-outlier-score', parameters: { text, otherScores } }, line);
      else if (negatives.includes(score) && !reported.has(score))
        encoders[j].addFault({ code: 'cell-negative-score', parameters: { text } }, line);
      reported.add(score);
    }
    const areAllDistinct = scores.length >= MIN_DISTINCT_ID_COUNT && scores.length === responses.ids.length;
    const isExceptional = scoreSets.filter((other) => 2 * other.length <= scores.length).length > scoreSets.length / 2;
    const isLarge = scores[0] > MAX_PLAUSIBLE_MINIMUM && scoreSets.some((other) => other[0] <= 1);
    if (!earlier && ((areAllDistinct && isExceptional) || isLarge)) {
      const { score, line } = encoders[j].observedScores[0];
      encoders[j].addFault({ code: 'cell-implausible-item', parameters: { text: String(score) } }, line);
    }
  });
}
