// An item bank is a calibration's items together with the earlier ones that it keeps.
import { createItemModel, isKeyedItem } from '@itemwise/model';
import { createNameFinder } from '@itemwise/responses';
import {
  type CalibratedItem,
  type Calibration,
  type CalibrationSettings,
  type Item,
  isDichotomousModel,
} from '@itemwise/schemas';

export function listBankItems({ items, bank = [] }: Calibration): CalibratedItem[] {
  return [...items, ...bank];
}

/** Gives the items of `anchors` their spelling in `items`, where the two differ only as `normalizeName` allows. */
export function adoptItemNames(anchors: Calibration, items: readonly Item[]): Calibration {
  const anchorNames = listBankItems(anchors).map(({ name }) => name);
  const findAnchor = createNameFinder(anchorNames);
  const newNames = new Map(items.map(({ name }) => [anchorNames[findAnchor(name)], name]));
  const rename = <Named extends { name: string }>(item: Named): Named => ({
    ...item,
    name: newNames.get(item.name) ?? item.name,
  });
  const { bank, domainModel } = anchors;
  const domains = domainModel?.domains.map((domain) => ({ ...domain, items: domain.items.map(rename) })) ?? [];
  return {
    ...anchors,
    items: anchors.items.map(rename),
    bank: bank?.map(rename),
    domainModel: domainModel && { ...domainModel, domains },
  };
}

/** The `bank` field that adds to `items` the first of each other name in `earlierItems`, if it has parameters. */
export function createBankField(
  items: readonly Item[],
  earlierItems: readonly CalibratedItem[],
): Pick<Calibration, 'bank'> {
  const names = new Set(items.map(({ name }) => name));
  const itemsByName = new Map<string, CalibratedItem>();
  for (const item of earlierItems) if (!names.has(item.name)) itemsByName.getOrInsert(item.name, item);
  const bank = [...itemsByName.values()].filter(({ parameters }) => parameters.length > 0);
  return { bank: bank.length > 0 ? bank : undefined };
}

/**
 * Other programs' parameter tables do not say which scores the categories stand for, so they are read as 0, 1, 2….
 * Returns `bankItems` with those scores raised by 1 if `observedItems` have no 0, and one has a score above the highest.
 */
export function alignBankScores(
  bankItems: readonly CalibratedItem[],
  observedItems: readonly Item[],
): CalibratedItem[] {
  const scoresByName = new Map(observedItems.map((item) => [item.name, item.format === 'scored' ? item.scores : []]));
  const hasDefaultScores = (item: CalibratedItem): item is CalibratedItem & { format: 'scored' } =>
    item.format === 'scored' &&
    item.answers === 0 &&
    item.parameters.length > 0 &&
    item.scores.every((score, c) => score === c);
  const candidates = bankItems.filter(hasDefaultScores);
  const isOneBased =
    candidates.some(({ name, scores }) => scoresByName.get(name)?.includes(scores.length)) &&
    !candidates.some(({ name }) => scoresByName.get(name)?.includes(0));
  return bankItems.map((item) =>
    isOneBased && hasDefaultScores(item) ? { ...item, scores: item.scores.map((score) => score + 1) } : item,
  );
}

/** The name of the item's model, without regard to aliases: with two scores, `graded` and `gpcm` are `2pl`. */
export function getCanonicalModel(item: Item, settings: CalibrationSettings): string {
  const { name, categories } = createItemModel(item, settings);
  if (name === 'option' || name === '3pl' || (categories > 2 && !isKeyedItem(item))) return name;
  return name === 'pcm' ? 'rasch' : '2pl';
}

/** Whether every item with parameters is in `anchors`, and none of those has `settings.model`. Anchors keep their models. */
export function isModelOverridden(
  items: readonly Item[],
  anchors: readonly (CalibratedItem | undefined)[],
  settings: CalibrationSettings,
): boolean {
  const { model } = settings;
  return items.every((item, j) => {
    const anchor = anchors[j];
    if (!anchor) return item.status === 'dropped' || item.status === 'credited';
    if (anchor.format !== 'scored' && !isDichotomousModel(model)) return true;
    return getCanonicalModel(anchor, settings) !== getCanonicalModel({ ...anchor, model } as Item, settings);
  });
}
