import { getCarriedColumn, OMITTED, type Responses } from './responses';
import type { BlankRule } from '@itemwise/schemas';

/** Returns a function that gives the indices of an examinee's cells, in the order in which the items were presented. */
export function createPresentationOrderLookup(responses: Responses): (examinee: number) => number[] {
  const { items, forms, examineeForms, reading } = responses;
  const names =
    reading.forms && [...responses.carried.keys()].some((name) => name.toLowerCase() === 'form')
      ? getCarriedColumn(responses, 'form')
      : undefined;
  const orderCache = new Map<string, number[]>();
  return (examinee) => {
    const name = names?.[examinee].toLowerCase();
    return orderCache.getOrInsertComputed(`${examineeForms[examinee]} ${name}`, () => {
      const form = forms[examineeForms[examinee]];
      const declaredForm = reading.forms?.find((other) => other.name.toLowerCase() === name) ?? reading.forms?.at(0);
      const ranks = Array.from(form, (j) => declaredForm?.items.indexOf(items[j].name) ?? j);
      return [...form.keys()].sort((k, l) => ranks[k] - ranks[l]);
    });
  };
}

/** If `notReached` is `not-administered`, removes the blanks after each examinee's last answer from their form. */
export function applyNotReached(
  responses: Responses,
  { notReached = 'omitted' }: { notReached?: BlankRule },
): Responses {
  if (notReached === 'omitted') return responses;
  const getPresentationOrder = createPresentationOrderLookup(responses);
  const examineeCount = responses.ids.length;
  const examineeForms = new Uint32Array(examineeCount);
  const offsets = new Uint32Array(examineeCount + 1);
  const cells = new Uint16Array(responses.cells.length);
  const forms: Uint16Array[] = [];
  const formIndex = new Map<string, number>();
  /** By presentation order and number of items reached: the retained cell indices, and the index of the truncated form. */
  const truncationsByOrder = new Map<number[], { cellIndices: number[]; form: number }[]>();

  for (let i = 0; i < examineeCount; i++) {
    const order = getPresentationOrder(i);
    const start = responses.offsets[i];
    const reachedCount = order.findLastIndex((k) => responses.cells[start + k] !== OMITTED) + 1 || order.length;
    const truncations = truncationsByOrder.getOrInsert(order, []);
    if (!truncations[reachedCount]) {
      const cellIndices = order.slice(0, reachedCount).sort((k, l) => k - l);
      const items = Uint16Array.from(cellIndices, (k) => responses.forms[responses.examineeForms[i]][k]);
      const form = formIndex.get(items.join()) ?? forms.push(items) - 1;
      formIndex.set(items.join(), form);
      truncations[reachedCount] = { cellIndices, form };
    }
    examineeForms[i] = truncations[reachedCount].form;
    offsets[i + 1] = offsets[i] + reachedCount;
    truncations[reachedCount].cellIndices.forEach((k, n) => (cells[offsets[i] + n] = responses.cells[start + k]));
  }
  return { ...responses, forms, examineeForms, offsets, cells: cells.subarray(0, offsets[examineeCount]) };
}
