import { checkResponses } from '../src/formats/in-memory';
import { getCategoryLabels, INVALID, OMITTED } from '@itemwise/responses';
import { InputError } from '@itemwise/schemas';

/** Rows from lines such as `id,a,b`. */
export const splitRows = (...lines) => lines.map((line) => line.split(','));

export const createMarkedItem = (name, format, options, key) => ({
  name,
  format,
  options: [...options],
  key: [...key],
});
export const createScoredDeclaration = (name, scores?) => ({ name, format: 'scored', scores });

/** Each examinee's response labels, keyed by administered item. */
export function listAnswers({ items, ids, forms, examineeForms, offsets, cells }) {
  const getLabel = (item, cell) =>
    ({ [OMITTED]: 'omitted', [INVALID]: 'invalid' })[cell] ?? getCategoryLabels(item)[cell];
  return ids.map((_, i) =>
    Object.fromEntries(
      Array.from(forms[examineeForms[i]], (j, k) => [items[j].name, getLabel(items[j], cells[offsets[i] + k])]),
    ),
  );
}

export function catchInputError(action) {
  try {
    action();
  } catch (error) {
    if (error instanceof InputError) return error;
    throw error;
  }
  throw new Error('The input was accepted.');
}

export const getRowFaults = (rows, definition?) => catchInputError(() => checkResponses(rows, definition)).faults;
