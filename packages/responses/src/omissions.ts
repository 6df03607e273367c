import { createPresentationOrderLookup } from './not-reached';
import { INVALID, OMITTED, type Responses } from './responses';
import { hasAnyAnswer } from './tally';

/**
 * Separates skipped items from those that were not reached. In the result, a blank before the examinee's last answer
 * is `INVALID`, like marks that are not permitted. Later blanks are `OMITTED`, and so is every cell of an examinee
 * without a permitted response.
 */
export function markSkippedItems(responses: Responses): Responses {
  const { offsets } = responses;
  if (!responses.cells.includes(OMITTED) && !responses.cells.includes(INVALID)) return responses;
  const getPresentationOrder = createPresentationOrderLookup(responses);
  const cells = responses.cells.slice();
  for (let i = 0; i < offsets.length - 1; i++) {
    const row = cells.subarray(offsets[i], offsets[i + 1]);
    if (!hasAnyAnswer(responses, i)) row.fill(OMITTED);
    else if (row.includes(OMITTED)) {
      const order = getPresentationOrder(i);
      const lastReached = order.findLastIndex((k) => row[k] !== OMITTED);
      for (let n = 0; n < lastReached; n++) if (row[order[n]] === OMITTED) row[order[n]] = INVALID;
    }
  }
  return { ...responses, cells };
}

/** Removes every omitted or invalid cell, as if its item had not been administered. */
export function removeOmissions(responses: Responses): Responses {
  if (!responses.cells.includes(OMITTED) && !responses.cells.includes(INVALID)) return responses;
  const forms: Uint16Array[] = [];
  const formIndices = new Map<string, number>();
  const offsets = new Uint32Array(responses.offsets.length);
  const examineeForms = responses.examineeForms.map((form, i) => {
    const answered = responses.forms[form].filter((_, k) => responses.cells[responses.offsets[i] + k] < INVALID);
    offsets[i + 1] = offsets[i] + answered.length;
    return formIndices.getOrInsertComputed(answered.join(), () => forms.push(answered) - 1);
  });
  return { ...responses, forms, examineeForms, offsets, cells: responses.cells.filter((cell) => cell < INVALID) };
}
