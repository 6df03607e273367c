// The effect of an adjudication on a definition's items and credits.
import { isDeepStrictEqual } from 'node:util';
import {
  type Adjudication,
  type Credit,
  InputError,
  type ItemDeclaration,
  itemDeclarationSchema,
  parseInput,
} from '@itemwise/schemas';

export type ItemChange = Extract<Adjudication, { item: string }>;

export interface ItemRules {
  items: ItemDeclaration[];
  credits: Credit[];
}

/** Returns the item with the key `marks`, in the order of its options. Throws if the item cannot have that key. */
export function replaceItemKey(item: ItemDeclaration, marks: string[]): ItemDeclaration {
  if (item.format === 'scored')
    throw new InputError({ code: 'scored-item-has-no-key', parameters: { item: item.name } });
  const key = [...new Set(marks)].sort((a, b) => item.options.indexOf(a) - item.options.indexOf(b));
  return parseInput(itemDeclarationSchema, { ...item, key }, `Item "${item.name}"`);
}

/** The item's key, with the options that `credits` accept. */
export function listAcceptedOptions(item: ItemDeclaration, credits: Credit[] = []): string[] {
  const accepted = credits.flatMap((credit) => (credit.item === item.name ? (credit.options ?? []) : []));
  return item.format === 'scored' ? [] : [...item.key, ...accepted];
}

function addCredit(item: ItemDeclaration, credits: Credit[], option?: string): Credit[] {
  const { name, format, status } = item;
  if (status === 'pretest') throw new InputError({ code: 'credit-on-pretest-item', parameters: { item: name } });
  if (credits.some((credit) => credit.item === name && !credit.options)) return credits;
  if (option === undefined) return [...credits, { item: name }];
  if (format !== 'single' && format !== 'scored')
    throw new InputError({ code: 'accept-answer-needs-single-choice', parameters: { item: name, format } });
  const accepted = listAcceptedOptions(item, credits);
  replaceItemKey(item, [...accepted, option]);
  return accepted.includes(option) ? credits : [...credits, { item: name, options: [option] }];
}

function changeItem(
  item: ItemDeclaration,
  credits: Credit[],
  change: ItemChange,
  activeStatus: ItemDeclaration['status'],
): [ItemDeclaration, Credit[]] {
  const otherCredits = credits.filter((credit) => credit.item !== item.name);
  switch (change.action) {
    case 'change-key':
      return [
        replaceItemKey(item, change.key),
        credits.filter((credit) => credit.item !== item.name || !credit.options),
      ];
    case 'accept-answer':
      return [item, addCredit(item, credits, change.option)];
    case 'credit-everyone':
      return [{ ...item, status: activeStatus }, addCredit({ ...item, status: activeStatus }, credits)];
    case 'drop-item':
      return [{ ...item, status: 'dropped' }, otherCredits];
    case 'restore-item':
      return [{ ...item, status: activeStatus }, otherCredits];
  }
}

/**
 * Returns undefined if the change has no effect.
 *
 * @param earlierItems The items of earlier versions, latest first. A restored item gets the status that it had there.
 */
export function applyItemChange(
  { items, credits }: ItemRules,
  change: ItemChange,
  earlierItems: ItemDeclaration[],
): ItemRules | undefined {
  const itemIndex = items.findIndex(({ name }) => name === change.item);
  if (itemIndex < 0) throw new InputError({ code: 'adjudicated-item-unknown', parameters: { item: change.item } });
  const item = items[itemIndex];
  const activeItem = [item, ...earlierItems].find(
    ({ name, status }) => name === item.name && (status === 'scored' || status === 'pretest'),
  );
  const [changedItem, changedCredits] = changeItem(item, credits, change, activeItem?.status ?? 'scored');
  const [before, after] = [item, changedItem].map((each) => [each.status, listAcceptedOptions(each).toSorted()]);
  if (isDeepStrictEqual([before, credits], [after, changedCredits])) return undefined;
  return { items: items.with(itemIndex, changedItem), credits: changedCredits };
}
