import { INVALID, type Responses } from './responses';

/** The indices of at most `maxSize` evenly spaced examinees. */
export function sampleExaminees({ ids }: Pick<Responses, 'ids'>, maxSize: number): number[] {
  const size = Math.min(ids.length, maxSize);
  return Array.from({ length: size }, (_, n) => Math.floor((n * ids.length) / size));
}

/** Each scored item's scores for the `examinees`, with NaN where there is none. */
export function collectScoreColumns(
  { items, forms, examineeForms, offsets, cells }: Responses,
  examinees: readonly number[],
): Float64Array[] {
  const columns = items.map(() => new Float64Array(examinees.length).fill(NaN));
  examinees.forEach((i, n) =>
    forms[examineeForms[i]].forEach((j, k) => {
      const item = items[j];
      const cell = cells[offsets[i] + k];
      if (cell < INVALID && item.format === 'scored') columns[j][n] = item.scores[cell];
    }),
  );
  return columns;
}
