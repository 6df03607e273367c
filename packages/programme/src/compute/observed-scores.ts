// Checks of the scores on items that declare none. Batches can each be plausible, and yet disagree.
import { findOutlierScores, isAllOrNothing, recodeResponses, type Responses, tallyItems } from '@itemwise/responses';
import { type FaultInput, InputError, type Item, type TestDefinition } from '@itemwise/schemas';

export function declaresScores({ items }: TestDefinition, name: string): boolean {
  return items?.some((item) => item.name === name && (item.format !== 'scored' || item.scores)) ?? false;
}

/** Removes the undeclared scores that no examinee has, and throws if one of the others looks like a code for a blank. */
export function resolveObservedScores(responses: Responses, definition: TestDefinition): Responses {
  const tallies = tallyItems(responses);
  const faults: FaultInput[] = [];
  const scoreSets = responses.items.map((item, j) =>
    item.format === 'scored' ? item.scores.filter((_, category) => tallies[j].counts[category] > 0) : [],
  );
  const items = responses.items.map((item, j): Item => {
    if (item.format !== 'scored' || declaresScores(definition, item.name)) return item;
    const scores = scoreSets[j];
    const { counts, answers } = tallies[j];
    const isTopScoreRare = (maxShare: number): boolean =>
      counts[item.scores.indexOf(scores[1])] <= Math.max(1, maxShare * answers);
    const outliers = findOutlierScores(scores, () => false).filter(
      () => item.status !== 'dropped' && !isAllOrNothing(scores, scoreSets, isTopScoreRare),
    );
    const otherScores = scores.filter((score) => !outliers.includes(score));
    for (const score of outliers) {
      faults.push({ code: 'cell-outlier-score', parameters: { text: String(score), otherScores }, column: item.name });
    }
    return { ...item, scores };
  });
  if (faults.length > 0) throw new InputError(faults);
  return recodeResponses(responses, items);
}

export function getItemScores(items: readonly Item[] | undefined, name: string): number[] | undefined {
  const item = items?.find((other) => other.name === name);
  return item?.format === 'scored' ? item.scores : undefined;
}
