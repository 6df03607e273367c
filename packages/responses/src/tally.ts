import { countCategories } from './marks';
import { INVALID, OMITTED, type Responses } from './responses';

/**
 * Each item has a slot for invalid marks, one for blanks, and then one per category. `(cell − INVALID) & OMITTED` is a
 * cell's slot index, computed without a branch.
 */
function computeSlotOffsets(items: Responses['items']): Uint32Array {
  const starts = new Uint32Array(items.length + 1);
  for (const [j, item] of items.entries()) starts[j + 1] = starts[j] + 2 + countCategories(item);
  return starts;
}

export interface ItemTally {
  /** The frequency of each category. */
  counts: Uint32Array;
  answers: number;
  blanks: number;
  invalid: number;
}

/** A separate function, so that V8 optimizes it after a few examinees. */
function tallyExaminee(
  slots: Uint32Array,
  formStarts: Int32Array,
  cells: Uint16Array,
  start: number,
  end: number,
): void {
  for (let k = 0; k < end - start; k++) slots[(formStarts[k] + ((cells[(start + k) | 0] - INVALID) & OMITTED)) | 0]++;
}

export function tallyItems({ items, forms, examineeForms, offsets, cells }: Responses): ItemTally[] {
  const starts = computeSlotOffsets(items);
  const slots = new Uint32Array(starts[items.length]);
  // The slot offsets of the current form's items. One lookup fewer for each cell halves the time.
  const formStarts = new Int32Array(items.length);
  for (let i = 0; i < examineeForms.length; i++) {
    if (i === 0 || examineeForms[i] !== examineeForms[i - 1]) {
      const form = forms[examineeForms[i]];
      for (let k = 0; k < form.length; k++) formStarts[k] = starts[form[k]];
    }
    tallyExaminee(slots, formStarts, cells, offsets[i] | 0, offsets[i + 1] | 0);
  }
  return items.map((_, j) => {
    const counts = slots.subarray(starts[j] + 2, starts[j + 1]);
    const answers = counts.reduce((total, count) => total + count, 0);
    return { counts, answers, invalid: slots[starts[j]], blanks: slots[starts[j] + 1] };
  });
}

/** An item's score for each category, for a blank, and for invalid marks. */
export interface ItemCredit {
  categories: ArrayLike<number>;
  blank: number;
  invalid: number;
}

/** A separate function, so that V8 optimizes it after a few examinees. */
function sumExamineeCredit(
  slots: Float64Array,
  starts: Uint32Array,
  form: Uint16Array,
  cells: Uint16Array,
  offset: number,
): number {
  // Starting from −0 stops V8 from speculating on integers, which would cost a checked conversion for each cell.
  let total = -0;
  for (let k = 0; k < form.length; k++)
    total += slots[(starts[form[k]] + ((cells[(offset + k) | 0] - INVALID) & OMITTED)) | 0];
  return total;
}

/** Sums each examinee's credit over the administered items. An item whose credit is undefined adds 0. */
export function sumCredit(
  { items, forms, examineeForms, offsets, cells }: Responses,
  credits: readonly (ItemCredit | undefined)[],
): Float64Array {
  const starts = computeSlotOffsets(items);
  const slots = new Float64Array(starts[items.length]);
  credits.forEach(
    (credit, j) => credit && slots.set([credit.invalid, credit.blank, ...Array.from(credit.categories)], starts[j]),
  );
  const sums = new Float64Array(examineeForms.length);
  for (let i = 0; i < examineeForms.length; i++) {
    const total = sumExamineeCredit(slots, starts, forms[examineeForms[i]], cells, offsets[i]);
    // Thirds that cancel leave a rounding error, such as 3e-16 for 0.
    sums[i] = Math.abs(total - Math.round(total)) < 1e-12 ? Math.round(total) + 0 : total;
  }
  return sums;
}

/** Whether examinee i gave a permitted response to any item. */
export function hasAnyAnswer({ offsets, cells }: Pick<Responses, 'offsets' | 'cells'>, i: number): boolean {
  for (let cellIndex = offsets[i]; cellIndex < offsets[i + 1]; cellIndex++) if (cells[cellIndex] < INVALID) return true;
  return false;
}

export function countRespondents(responses: Pick<Responses, 'offsets' | 'cells'>): number {
  let count = 0;
  for (let i = 0; i < responses.offsets.length - 1; i++) if (hasAnyAnswer(responses, i)) count++;
  return count;
}
