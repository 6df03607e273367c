import { createNameFinder, type ItemTally } from '@itemwise/responses';
import { mean } from '@itemwise/numerics';
import {
  type CalibratedItem,
  type Calibration,
  InputError,
  type Item,
  type Link,
  type Population,
} from '@itemwise/schemas';
import { alignBankScores, listBankItems } from './item-bank';

const isSubset = <Value>(subset: readonly Value[], superset: readonly Value[]): boolean =>
  subset.every((value) => superset.includes(value));
const areEqualSets = (left: readonly string[], right: readonly string[]): boolean =>
  isSubset(left, right) && isSubset(right, left);

/** Whether the anchor's parameters apply to `item`. The item's observed scores may be a subset of the anchor's. */
export function isCompatibleWithAnchor(item: Item, anchor: CalibratedItem): boolean {
  if (item.format === 'scored') return anchor.format === 'scored' && isSubset(item.scores, anchor.scores);
  return (
    anchor.format === item.format && areEqualSets(item.options, anchor.options) && areEqualSets(item.key, anchor.key)
  );
}

export interface AnchorMatch {
  /** For each item that is an anchor, its previous calibration with all parameters fixed. */
  anchors: (CalibratedItem | undefined)[];
  /** Names of items in the previous calibration whose key, format, options or scores differ. */
  changed: string[];
}

/** Matches `items` by name. With `anchorItems`, only those are matched, and an `InputError` names any that cannot be. */
export function matchAnchors(
  items: readonly Item[],
  previousCalibration: Calibration | undefined,
  anchorItems?: readonly string[],
): AnchorMatch {
  const findListed = createNameFinder(anchorItems ?? []);
  const byName = new Map(
    alignBankScores(previousCalibration ? listBankItems(previousCalibration) : [], items)
      .filter(({ name, parameters }) => parameters.length > 0 && (!anchorItems || findListed(name) >= 0))
      .map((item) => [item.name, item]),
  );
  const changed: string[] = [];
  const anchors = items.map((item): CalibratedItem | undefined => {
    const anchor = byName.get(item.name);
    if (!anchor || item.status !== 'scored') return undefined;
    if (!isCompatibleWithAnchor(item, anchor)) return void changed.push(item.name);
    const parameters = anchor.parameters.map(({ name, estimate }) => ({ name, estimate, held: 'anchor' as const }));
    const { difficultySe, ...fields } = anchor;
    return { ...fields, status: 'scored', parameters };
  });
  const findAnchor = createNameFinder(anchors.flatMap((anchor) => anchor?.name ?? []));
  const unusableItems = anchorItems?.filter((name) => findAnchor(name) < 0) ?? [];
  if (unusableItems.length > 0)
    throw new InputError({ code: 'anchor-items-unusable', parameters: { items: unusableItems } });
  return { anchors, changed };
}

export function isAnchor({ parameters }: CalibratedItem): boolean {
  return parameters.length > 0 && parameters.every(({ held }) => held === 'anchor');
}

/** The factor by which sampling error in the anchor's parameters inflates the variance of a comparison with them. */
export function computeAnchorInflation(anchor: CalibratedItem, { answers }: Pick<ItemTally, 'answers'>): number {
  // An item bank's parameters have no sample size, and count as known.
  return anchor.answers === 0 ? 1 : 1 + answers / anchor.answers;
}

/** Inflates `conditionalErrors`, which treat the anchors as exact, to the link's errors. `tallies` are the new group's. */
export function computeLinkErrors(
  items: readonly CalibratedItem[],
  tallies: readonly ItemTally[],
  conditionalErrors: Population,
): Pick<Link, 'meanSe' | 'sdSe'> {
  const inflations = items.flatMap((item, j) =>
    isAnchor(item) && tallies[j].answers > 0 ? computeAnchorInflation(item, tallies[j]) : [],
  );
  const factor = Math.sqrt(mean(inflations));
  return { meanSe: factor * conditionalErrors.mean, sdSe: factor * conditionalErrors.sd };
}
