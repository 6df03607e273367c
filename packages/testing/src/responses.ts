import { OMITTED, type Responses } from '@itemwise/responses';
import type { Item } from '@itemwise/schemas';

/** Responses from rows of categories, with null for an omission and undefined for an item not administered. */
export function createResponses(items: Item[], rows: (number | null | undefined)[][]): Responses {
  const formIndex = new Map<string, number>();
  const forms: Uint16Array[] = [];
  const offsets = new Uint32Array(rows.length + 1);
  const examineeForms = Uint32Array.from(rows, (row, i) => {
    const administered = [...items.keys()].filter((j) => row[j] !== undefined);
    offsets[i + 1] = offsets[i] + administered.length;
    const existingIndex = formIndex.get(administered.join());
    if (existingIndex !== undefined) return existingIndex;
    formIndex.set(administered.join(), forms.length);
    return forms.push(Uint16Array.from(administered)) - 1;
  });
  const cells = Uint16Array.from(
    rows.flat().filter((cell) => cell !== undefined),
    (cell) => cell ?? OMITTED,
  );
  const ids = rows.map((_, i) => String(i + 1));
  return { items, ids, forms, examineeForms, offsets, cells, carried: new Map(), reading: { blank: 'omitted' } };
}
