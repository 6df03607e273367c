// Applies a definition's `blank`, `forms` and `missing` to responses that were stored under other settings.
import { isDeepStrictEqual } from 'node:util';
import {
  createBlankCodePredicate,
  createNameFinder,
  getCarriedColumn,
  INVALID,
  OMITTED,
  type Responses,
} from '@itemwise/responses';
import { InputError, type Item, type TestDefinition } from '@itemwise/schemas';

/** In a row with a cell for every item, the cell of an item that was not administered. */
export const NOT_ADMINISTERED = 0xfffd;

type Reading = Responses['reading'];

export function getReadingSettings({ forms, blank, missing, id }: TestDefinition): Reading {
  return Object.fromEntries(Object.entries({ forms, blank, missing, id }).filter(([, value]) => value));
}

/** Writes examinee `i`'s cells to their items' indices in `row`. */
export function copyExamineeCells(
  { forms, examineeForms, offsets, cells }: Responses,
  i: number,
  row: Uint16Array,
): void {
  forms[examineeForms[i]].forEach((j, k) => (row[j] = cells[offsets[i] + k]));
}

/** Rebuilds the matrix of `responses`, after `editRow` has changed each examinee's row of all the items. */
export function editResponseRows(responses: Responses, editRow: (row: Uint16Array, i: number) => void): Responses {
  const { ids, items } = responses;
  const row = new Uint16Array(items.length);
  const formItems = new Uint16Array(items.length);
  const forms: Uint16Array[] = [];
  const formIndexByKey = new Map<string, number>();
  const examineeForms = new Uint32Array(ids.length);
  const offsets = new Uint32Array(ids.length + 1);
  let cells = new Uint16Array(responses.cells.length + items.length);
  for (let i = 0; i < ids.length; i++) {
    copyExamineeCells(responses, i, row.fill(NOT_ADMINISTERED));
    editRow(row, i);
    if (offsets[i] + row.length > cells.length) cells = new Uint16Array(cells.buffer.transfer(2 * cells.byteLength));
    let count = 0;
    for (let j = 0; j < row.length; j++) {
      if (row[j] === NOT_ADMINISTERED) continue;
      cells[offsets[i] + count] = row[j];
      formItems[count++] = j;
    }
    const form = formItems.subarray(0, count);
    examineeForms[i] = formIndexByKey.getOrInsertComputed(form.join(), () => forms.push(form.slice()) - 1);
    offsets[i + 1] = offsets[i] + count;
  }
  return { ...responses, forms, examineeForms, offsets, cells: cells.slice(0, offsets[ids.length]) };
}

/** Returns a function that gives an examinee's declared form, or undefined if no forms apply. */
function createFormLookup(
  responses: Responses,
  { forms, blank }: Reading,
): ((i: number) => { name: string; hasItem: boolean[] }) | undefined {
  const hasFormColumn = responses.carried.keys().some((name) => name.toLowerCase() === 'form');
  if (!forms?.length || (!hasFormColumn && forms.length > 1 && blank === 'not-administered')) return undefined;
  if (!hasFormColumn && forms.length > 1) throw new InputError({ code: 'layout-no-form-column' });
  const entries = forms.map(({ name, items }) => ({
    name,
    hasItem: responses.items.map((item) => items.includes(item.name)),
  }));
  if (!hasFormColumn) return () => entries[0];
  const values = getCarriedColumn(responses, 'form');
  const names = forms.map(({ name }) => name);
  const findFormIndex = createNameFinder(names);
  return (i) => {
    const entry = entries[findFormIndex(values[i])] ?? entries[findFormIndex(values[i].replace(/\.0+$/, ''))];
    if (entry) return entry;
    throw new InputError({ code: 'row-unknown-form', parameters: { form: values[i], forms: names } });
  };
}

/**
 * Gives each examinee the form that `reading` implies. Throws if an answer lies outside a declared form.
 *
 * @param isExpected Without declared forms, whether every examinee was given the item.
 */
export function applyFormRules(responses: Responses, reading: Reading, isExpected: (item: Item) => boolean): Responses {
  const findForm = createFormLookup(responses, reading);
  const expectedItems = responses.items.map(isExpected);
  const edited = editResponseRows(responses, (row, i) => {
    const form = findForm?.(i);
    for (let j = 0; j < row.length; j++) {
      const isBlank = row[j] === OMITTED || row[j] === NOT_ADMINISTERED;
      if (form && !form.hasItem[j] && !isBlank) {
        const parameters = { examinee: responses.ids[i], item: responses.items[j].name, form: form.name };
        throw new InputError({ code: 'answer-outside-form', parameters });
      }
      const isGiven = form ? form.hasItem[j] : expectedItems[j] || row[j] === OMITTED;
      if (isBlank) row[j] = isGiven && reading.blank !== 'not-administered' ? OMITTED : NOT_ADMINISTERED;
    }
  });
  return { ...edited, reading };
}

export function haveSameFormRules(left: Reading, right: Reading): boolean {
  const isSparse = ({ blank }: Reading): boolean => blank === 'not-administered';
  return isSparse(left) === isSparse(right) && isDeepStrictEqual(left.forms, right.forms);
}

/** Turns into omissions the scores that are among the `missing` codes, unless `items` have them as scores. */
export function omitMissingCodes(responses: Responses, missing: string[] | undefined, items: Item[]): Responses {
  const isBlankCode = createBlankCodePredicate(missing);
  const targets = new Map(items.map((item) => [item.name, item]));
  const isMissingByCategory = responses.items.map((item) => {
    const target = targets.get(item.name);
    if (item.format !== 'scored' || target?.format !== 'scored') return [];
    return item.scores.map((score) => isBlankCode(String(score)) && !target.scores.includes(score));
  });
  return editResponseRows(responses, (row) =>
    row.forEach((cell, j) => {
      if (cell < INVALID && isMissingByCategory[j][cell]) row[j] = OMITTED;
    }),
  );
}
