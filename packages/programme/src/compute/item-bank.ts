// An assessment's item bank is derived from its uploaded bank and its released calibrations, and is never stored.
import {
  checkSameScale,
  createItemBankTable,
  getCanonicalModel,
  isAnchor,
  isCompatibleWithAnchor,
  listBankItems,
  toTraditionalParameters,
} from '@itemwise/estimation';
import { csvHeader, csvRows, type ItemBankOptions, readCalibration } from '@itemwise/io';
import {
  type AssessmentBank,
  type CalibratedItem,
  type Calibration,
  InputError,
  type ItemHistoryEntry,
  LIMITS,
} from '@itemwise/schemas';

export interface BankSources {
  uploaded?: Calibration;
  /** Calibrations on the assessment's scale. The first that has an item decides whether it is an anchor. */
  earlier: Calibration[];
  /** The items of `earlier` that are no anchors. */
  unlinkedItems: string[];
}

/** A released window. */
export interface BankWindow {
  id: string;
  name: string;
  calibration: Calibration;
  /** The calibration before any adjudication, whose link is to the other windows. */
  original: Calibration;
  creditedItems: string[];
}

export function buildItemBank({ uploaded, earlier, unlinkedItems }: BankSources): Calibration | undefined {
  if (earlier.length === 0) return uploaded;
  const itemsByName = new Map<string, CalibratedItem>();
  const earlierItems = earlier.flatMap(({ items }) => items).filter(({ name }) => !unlinkedItems.includes(name));
  for (const item of [...earlierItems, ...(uploaded ? listBankItems(uploaded) : [])])
    itemsByName.getOrInsert(item.name, item);
  const items = [...itemsByName.values()];
  return { ...earlier[0], items: items.slice(0, LIMITS.items), bank: items.slice(LIMITS.items) };
}

/** The text of `item-bank.csv`, or null if the assessment has no bank. */
export async function writeItemBank(input: BankSources & { logisticConstant: number }): Promise<string | null> {
  const bank = buildItemBank(input);
  if (!bank) return null;
  const table = createItemBankTable(bank, input.logisticConstant);
  return [csvHeader(table), ...csvRows(table)].join('');
}

/** Reads an uploaded bank. Throws an `InputError` unless it is on the scale of the calibrations in `earlier`. */
export async function readItemBank(input: {
  name: string;
  bytes: Uint8Array;
  options: ItemBankOptions;
  earlier: Calibration[];
}): Promise<Calibration> {
  const uploaded = await readCalibration({ name: input.name, bytes: input.bytes }, input.options);
  const released = buildItemBank({ earlier: input.earlier, unlinkedItems: [] });
  if (!released) return uploaded;
  const names = new Set(listBankItems(released).map(({ name }) => name));
  if (!listBankItems(uploaded).some(({ name }) => names.has(name)))
    throw new InputError({ code: 'item-bank-unconnected' });
  checkSameScale(released, uploaded);
  return uploaded;
}

function describeParameters(item: CalibratedItem, { settings }: Calibration): Pick<ItemHistoryEntry, 'a' | 'b' | 'c'> {
  const { a, b, c } = toTraditionalParameters(item, settings) ?? {};
  return { a, b, c };
}

function describeItemUse(
  item: CalibratedItem,
  previous: CalibratedItem | undefined,
  { original, creditedItems }: BankWindow,
): Pick<ItemHistoryEntry, 'role' | 'shift' | 'p'> {
  if (item.parameters.length === 0 || creditedItems.includes(item.name)) return { role: 'unused' };
  if (item.status === 'pretest') return { role: 'pretest' };
  const { released = [], drifted = [], shifts = [], anchors = [] } = original.link ?? {};
  const isItem = (entry: { item: string }): boolean => entry.item === item.name;
  const originalItem = original.items.find(({ name }) => name === item.name);
  // An adjudication that changed the item has replaced what the original link found.
  if (originalItem && isCompatibleWithAnchor(item, originalItem)) {
    const test = released.find(isItem) ?? drifted.find(isItem);
    if (test) return { role: released.some(isItem) ? 'released' : 'drifted', shift: test.shift, p: test.p };
    if (isAnchor(originalItem))
      return anchors.includes(item.name) ? { role: 'anchor', shift: shifts.find(isItem)?.shift } : { role: 'unused' };
  }
  return { role: previous && !isCompatibleWithAnchor(item, previous) ? 'changed' : 'estimated' };
}

/** `windows` are earliest first. */
export async function describeItemBank({
  windows,
  ...sources
}: Omit<BankSources, 'earlier'> & { windows: BankWindow[] }): Promise<AssessmentBank> {
  const { uploaded } = sources;
  const histories = new Map<string, { latest: CalibratedItem; entries: ItemHistoryEntry[] }>();
  function addEntry(item: CalibratedItem, calibration: Calibration, window?: BankWindow): void {
    const use = window
      ? describeItemUse(item, histories.get(item.name)?.latest, window)
      : { role: 'uploaded' as const };
    const history = histories.getOrInsert(item.name, { latest: item, entries: [] });
    history.latest = item;
    history.entries.push({
      windowId: window?.id ?? null,
      windowName: window?.name ?? null,
      ...use,
      key: item.format === 'scored' ? undefined : item.key,
      ...describeParameters(item, calibration),
    });
  }
  if (uploaded) for (const item of listBankItems(uploaded)) addEntry(item, uploaded);
  for (const window of windows) for (const item of window.calibration.items) addEntry(item, window.calibration, window);
  const bank = buildItemBank({ ...sources, earlier: windows.map(({ calibration }) => calibration).reverse() });
  const itemsByName = new Map((bank ? listBankItems(bank) : []).map((item) => [item.name, item]));
  return {
    hasUpload: uploaded !== undefined,
    items: Array.from(histories, ([name, { entries: history }]) => {
      const item = itemsByName.get(name);
      if (!bank || !item?.parameters.length) return { item: name, model: null, history };
      return { item: name, model: getCanonicalModel(item, bank.settings), ...describeParameters(item, bank), history };
    }),
  };
}
