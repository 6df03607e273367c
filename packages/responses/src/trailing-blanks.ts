import { createPresentationOrderLookup } from './not-reached';
import { OMITTED, type Responses } from './responses';

/** A trailing run is at least this long, and at least this proportion of the form. */
export const MIN_RUN_LENGTH = 2;
const MIN_RUN_PROPORTION = 0.1;

export function getMinRunLength(itemCount: number): number {
  return Math.max(MIN_RUN_LENGTH, Math.round(MIN_RUN_PROPORTION * itemCount));
}

/** The indices of the examinees who responded to an item, and whose form ends in a run of blanks. */
export function listSpeededExaminees(responses: Responses): number[] {
  const { cells, offsets, examineeForms } = responses;
  const indices: number[] = [];
  if (!cells.includes(OMITTED)) return indices;
  const getPresentationOrder = createPresentationOrderLookup(responses);
  for (let i = 0; i < examineeForms.length; i++) {
    const itemCount = offsets[i + 1] - offsets[i];
    const runLength = getMinRunLength(itemCount);
    let blankCount = 0;
    for (let offset = offsets[i]; offset < offsets[i + 1]; offset++) blankCount += Number(cells[offset] === OMITTED);
    if (blankCount < runLength || blankCount === itemCount) continue;
    const lastReached = getPresentationOrder(i).findLastIndex((k) => cells[offsets[i] + k] !== OMITTED);
    if (lastReached < itemCount - runLength) indices.push(i);
  }
  return indices;
}
