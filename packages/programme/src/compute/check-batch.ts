// Checks a batch against the window's other batches and its calibration.
import { findOutlierScores, type Responses, tallyItems } from '@itemwise/responses';
import { type FaultInput, InputError, type Item, MAX_FAULTS, type TestDefinition } from '@itemwise/schemas';
import { declaresScores, getItemScores } from './observed-scores';

/** With fewer examinees, a window's scores so far say little about which scores an item has. */
const MIN_EXAMINEES_FOR_SCORE_CHECK = 10;

/** What a window holds when a batch arrives. */
export interface WindowContents {
  examinees: number;
  items: Item[];
  carried: string[];
  /** For a late batch, the items of the calibration that will score it. */
  calibratedItems?: Item[];
}

/** For each category of item `j`, the fault that a response in it causes, if any. */
function listCategoryFaults(
  item: Item,
  counts: Uint32Array,
  { examinees, items, calibratedItems }: WindowContents,
): (FaultInput | undefined)[] {
  if (item.format !== 'scored' || item.status === 'dropped') return [];
  const calibratedScores = getItemScores(calibratedItems, item.name);
  if (calibratedScores) {
    return item.scores.map((score) =>
      calibratedScores.includes(score)
        ? undefined
        : { code: 'score-not-calibrated', parameters: { item: item.name, score, scores: calibratedScores } },
    );
  }
  const otherScores = getItemScores(items, item.name);
  if (!otherScores || examinees < MIN_EXAMINEES_FOR_SCORE_CHECK) return [];
  const isRare = (score: number): boolean => counts[item.scores.indexOf(score)] <= Math.max(1, examinees / 100);
  const outliers = findOutlierScores(
    [...new Set([...otherScores, ...item.scores])].sort((a, b) => a - b),
    isRare,
  );
  return item.scores.map((score) =>
    outliers.includes(score) && !otherScores.includes(score)
      ? { code: 'cell-outlier-score', parameters: { text: String(score), otherScores } }
      : undefined,
  );
}

/** Lists the responses whose scores the window cannot use. `lines` has each examinee's line. */
export function listScoreFaults(
  responses: Responses,
  lines: number[],
  definition: TestDefinition,
  contents: WindowContents,
): FaultInput[] {
  const { items, ids, forms, examineeForms, offsets, cells } = responses;
  const tallies = tallyItems(responses);
  const categoryFaults = items.map((item, j) =>
    declaresScores(definition, item.name) ? [] : listCategoryFaults(item, tallies[j].counts, contents),
  );
  const faults: FaultInput[] = [];
  if (!categoryFaults.flat().some(Boolean)) return faults;
  for (let i = 0; i < ids.length && faults.length < MAX_FAULTS; i++) {
    forms[examineeForms[i]].forEach((j, k) => {
      const fault = categoryFaults[j][cells[offsets[i] + k]];
      if (fault) faults.push({ ...fault, line: lines[i], column: items[j].name });
    });
  }
  return faults;
}

/**
 * Lists the differences between inferred items and the window's.
 *
 * @param mayLackItems Whether an absent item is an omission.
 */
export function listItemFaults(
  { items, reading }: Responses,
  { items: windowItems, calibratedItems }: WindowContents,
  mayLackItems: boolean,
): FaultInput[] {
  const lacksItem = (list: Item[], name: string): boolean => !list.some((item) => item.name === name);
  const absent = windowItems.filter(({ name, status }) => status !== 'dropped' && lacksItem(items, name));
  const faults = items
    .filter(({ name }) => calibratedItems && lacksItem(calibratedItems, name))
    .map(({ name }): FaultInput => ({ code: 'item-not-in-window', parameters: { item: name }, column: name }));
  if (absent.length === 0 || mayLackItems || reading.blank || reading.forms) return faults;
  return [{ code: 'layout-missing-item-columns', parameters: { items: absent.map(({ name }) => name) } }, ...faults];
}

/** Creates the error for the faults of the file `name`, in the order of their lines. */
export function createBatchError(name: string, faults: FaultInput[]): InputError {
  return new InputError(
    faults.toSorted((a, b) => (a.line ?? 0) - (b.line ?? 0)).map((fault) => ({ ...fault, file: name })),
  );
}
