import { getCarriedColumn, parseNumber, type Responses, selectExaminees } from '@itemwise/responses';
import { InputError, LIMITS } from '@itemwise/schemas';
import { TOO_MANY_EXAMINEES } from './examinee-index';

const MAX_CELLS = LIMITS.fileBytes / 2;

/** Repeats each row as often as `column` says. The copies of the row `a` have the ids `a#1`, `a#2` and so on. */
export function expandFrequencies(
  file: string,
  responses: Responses,
  column: string,
  onExaminee: (id: string, row: number) => void,
): Responses {
  const { ids, offsets } = responses;
  const counts = getCarriedColumn(responses, column).map((text, i) => {
    const count = parseNumber(text);
    if (Number.isInteger(count) && count >= 0) return count;
    throw new InputError({ file, column, code: 'row-invalid-frequency', parameters: { id: ids[i], text } });
  });
  const examineeCount = counts.reduce((sum, count) => sum + count, 0);
  const cellCount = counts.reduce((sum, count, i) => sum + count * (offsets[i + 1] - offsets[i]), 0);
  if (examineeCount > LIMITS.examinees || cellCount > MAX_CELLS) throw new InputError({ file, ...TOO_MANY_EXAMINEES });
  if (examineeCount === 0) throw new InputError({ file, code: 'layout-no-rows' });
  const rows = counts.flatMap((count, i) => new Array<number>(count).fill(i));
  const expandedIds = counts.flatMap((count, i) => Array.from({ length: count }, (_, k) => `${ids[i]}#${k + 1}`));
  expandedIds.forEach((id, n) => onExaminee(id, rows[n]));
  return { ...selectExaminees(responses, rows), ids: expandedIds };
}
