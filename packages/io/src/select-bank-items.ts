import { alignBankScores } from '@itemwise/estimation';
import { mean } from '@itemwise/numerics';
import { countRespondents, createNameFinder, type ItemTally, type Responses, tallyItems } from '@itemwise/responses';
import {
  type CalibratedItem,
  type Calibration,
  type Control,
  InputError,
  type Item,
  type TestDefinition,
} from '@itemwise/schemas';
import { findUndeclaredForms } from './layouts/responses/guesses';
import { readResponses } from './read';
import type { Source } from './source';

/** With a smaller share of blank cells, an item that many left blank is taken for a hard one. */
const MIN_AMBIGUOUS_BLANK_SHARE = 0.15;

const hasAssumedScores = (item: CalibratedItem): item is CalibratedItem & { format: 'scored' } =>
  item.format === 'scored' && item.answers === 0 && item.parameters.length > 0;

/** Whether rating-scale responses fit scores from 0 as well as from 1. `counts` include one category above the highest. */
function hasAmbiguousScores(items: CalibratedItem[], tallies: ItemTally[]): boolean {
  const answered = [...items.keys()].filter((j) => tallies[j].answers > 0);
  const isAmbiguous = (item: CalibratedItem, { counts }: ItemTally): boolean =>
    hasAssumedScores(item) &&
    item.scores.length > 2 &&
    item.scores[0] === 0 &&
    counts[0] + counts[item.scores.length] === 0;
  return answered.length > 0 && answered.every((j) => isAmbiguous(items[j], tallies[j]));
}

/** Throws if the blanks of the items at `itemIndices` may be those of forms. `probe` has no cell for a blank. */
function checkBlanks(probe: Responses, tallies: ItemTally[], itemIndices: number[]): void {
  const fault = findUndeclaredForms({ ...probe, reading: {} }, { checksBlanks: true, isUnassigned: () => false });
  if (fault) throw new InputError(fault);
  const respondentCount = countRespondents(probe);
  const getBlankShare = (j: number): number => 1 - (tallies[j].answers + tallies[j].invalid) / respondentCount;
  const items = itemIndices.filter((j) => getBlankShare(j) > 1 / 3).map((j) => probe.items[j].name);
  if (respondentCount > 0 && items.length > 0 && mean(itemIndices.map(getBlankShare)) >= MIN_AMBIGUOUS_BLANK_SHARE)
    throw new InputError({ code: 'item-bank-ambiguous-blanks', parameters: { items } });
}

/**
 * Returns the calibration of one test from an item bank, which may hold many. The test has the items of `definition` or
 * of its forms, or else those of the bank that `responses` have a column or an answer for.
 */
export async function selectBankItems(
  bank: Calibration,
  responses: Source,
  definition: TestDefinition = {},
  control: Control = {},
): Promise<Calibration> {
  const findBankItem = createNameFinder(bank.items.map(({ name }) => name));
  const lackingNames = (definition.items ?? []).flatMap(({ name, status }) =>
    status === 'scored' && findBankItem(name) < 0 ? name : [],
  );
  if (lackingNames.length > 0)
    throw new InputError({ code: 'item-bank-lacks-items', parameters: { items: lackingNames } });
  const statedNames = definition.items?.map(({ name }) => name) ?? definition.forms?.flatMap(({ items }) => items);
  const findStated = createNameFinder(statedNames ?? []);
  const candidates = bank.items.filter(({ name }) => !statedNames || findStated(name) >= 0);
  // One further score is permitted, which shows whether the responses count from 1.
  const items = candidates.map((item) =>
    hasAssumedScores(item) ? { ...item, scores: [...item.scores, Math.max(...item.scores) + 1] } : item,
  );
  let findColumn = createNameFinder([]);
  const onHeader = ({ names }: { names: string[] }): void => void (findColumn = createNameFinder(names));
  const probe = await readResponses(
    responses,
    {
      ...definition,
      items,
      missing: [...bank.missing, ...(definition.missing ?? [])],
      blank: 'not-administered',
      batch: { onHeader },
    },
    control,
  );
  const tallies = tallyItems(probe);
  const observedItems = probe.items.flatMap((item, j): Item[] => {
    if (!statedNames && tallies[j].answers === 0 && findColumn(item.name) < 0) return [];
    return [
      item.format === 'scored' ? { ...item, scores: item.scores.filter((_, c) => tallies[j].counts[c] > 0) } : item,
    ];
  });
  const names = new Set(observedItems.map(({ name }) => name));
  const scoredIndices = [...items.keys()].filter((j) => names.has(items[j].name) && items[j].status === 'scored');
  if (!definition.blank && !definition.forms && bank.blank === 'omitted') checkBlanks(probe, tallies, scoredIndices);
  const declaresScores = definition.items?.some((item) => item.format === 'scored' && item.scores);
  if (!declaresScores && hasAmbiguousScores(candidates, tallies))
    throw new InputError({ code: 'item-bank-ambiguous-scores' });
  // Without any of the bank's items, the reader reports them all as missing.
  return {
    ...bank,
    items: alignBankScores(
      candidates.filter(({ name }) => names.size === 0 || names.has(name)),
      observedItems,
    ),
  };
}
