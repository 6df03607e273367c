import { dot, sum } from '@itemwise/numerics';
import { getRawScores, type ItemTally, type Responses, tallyItems } from '@itemwise/responses';
import type { Item, ItemDifference, ItemStatistics } from '@itemwise/schemas';
import { getOptionIndicators, getScoreRange } from './indicators';

const MIN_ANSWERS = 5;
/** A wrong option is reported if the group's proportion exceeds everyone's by at least this. */
const MIN_OPTION_EXCESS = 0.1;

/** Everyone's mean score as a proportion of the range, under the item's current key, which may differ from the review's. */
function getReferenceProportion(item: Item, reference: ItemStatistics): number | undefined {
  if (item.format === 'scored') return reference.difficulty;
  if (item.format !== 'single') return String(item.key) === String(reference.key) ? reference.difficulty : undefined;
  return sum(reference.options.filter(({ label }) => item.key.includes(label)).map(({ share }) => share ?? NaN));
}

function findWrongOption(
  item: Item,
  { counts, answers }: ItemTally,
  reference: ItemStatistics,
): ItemDifference['wrongOption'] {
  const candidates = getOptionIndicators(item)
    .filter(({ kind, keyed }) => kind === 'option' && !keyed)
    .map(({ label, values }) => ({
      label,
      proportion: dot(values, counts) / answers,
      overallProportion: reference.options.find((option) => option.label === label)?.share ?? NaN,
    }))
    .filter(({ proportion, overallProportion }) => proportion - overallProportion >= MIN_OPTION_EXCESS);
  return (
    candidates.sort((a, b) => b.proportion - b.overallProportion - (a.proportion - a.overallProportion)).at(0) ?? null
  );
}

/**
 * Compares a group's `responses` with everyone's statistics in `reference`, among those who answered each scored item.
 * The largest difference in mean score comes first.
 */
export function compareItemResponses(responses: Responses, reference: readonly ItemStatistics[]): ItemDifference[] {
  const referenceByName = new Map(reference.map((statistics) => [statistics.item, statistics]));
  return tallyItems(responses)
    .flatMap((tally, j): ItemDifference[] => {
      const item = responses.items[j];
      const statistics = referenceByName.get(item.name);
      if (!statistics || item.status !== 'scored' || tally.answers < MIN_ANSWERS) return [];
      const scores = getRawScores(item);
      const proportion = (dot(scores, tally.counts) / tally.answers - Math.min(...scores)) / getScoreRange(scores);
      const overallProportion = getReferenceProportion(item, statistics) ?? NaN;
      if (!Number.isFinite(proportion - overallProportion)) return [];
      const wrongOption = findWrongOption(item, tally, statistics);
      return [{ item: item.name, answers: tally.answers, proportion, overallProportion, wrongOption }];
    })
    .sort((a, b) => Math.abs(b.proportion - b.overallProportion) - Math.abs(a.proportion - a.overallProportion));
}
