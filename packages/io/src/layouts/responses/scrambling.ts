import { createNameFinder, decodeMarks, encodeMarks, listPermittedResponses } from '@itemwise/responses';
import type { FormDeclaration, ItemDeclaration } from '@itemwise/schemas';
import type { TableHeader } from '../table-reader';

/** How one form's cells map to the test's items. Both arrays are indexed by item. */
export interface FormScrambling {
  /** The item's column, or its position in the answer string. -1 if it has none. */
  positions: number[];
  /** From the category that was marked on the form to the test's category. */
  categoryMaps: (number[] | undefined)[];
}

const NUMBERED_HEADER = /^(?:q|question|item|response)?[\s._]*(\d+)$/i;

/** The form's k-th label stands for the test's option `printedOptions[k]`. */
function createCategoryMap(item: ItemDeclaration, printedOptions: string[] | undefined): number[] | undefined {
  if (item.format === 'scored' || !printedOptions) return undefined;
  const responses = listPermittedResponses(item);
  const categories = new Map(responses.map((response, c) => [response, c]));
  return responses.map((marks, c) => {
    const options = decodeMarks(item, marks).map((label) => printedOptions[item.options.indexOf(label)]);
    return categories.get(encodeMarks(item, options)) ?? c;
  });
}

/** The scrambling of each form that has one, by name. `itemPositions` locates the items by their own names. */
export function mapScrambledForms(
  header: TableHeader,
  forms: readonly FormDeclaration[],
  items: readonly ItemDeclaration[],
  { positions: itemPositions, answerString }: { positions: number[]; answerString: number },
): Map<string, FormScrambling> {
  const findItem = createNameFinder(items.map(({ name }) => name));
  const numberedColumns = new Map(header.names.map((name, k) => [Number(NUMBERED_HEADER.exec(name)?.[1]), k]));
  const scramblings = new Map<string, FormScrambling>();
  for (const { name, items: itemNames, printed, unmapped } of forms) {
    if (!printed) continue;
    const scrambling: FormScrambling = { positions: items.map(() => -1), categoryMaps: [] };
    printed.forEach(({ position, column, options }, k) => {
      const j = findItem(itemNames[k]);
      const item: ItemDeclaration | undefined = items[j];
      if (!item) return;
      const labels = item.format === 'scored' ? [] : item.options;
      if (options && options.toSorted().join('|') !== labels.toSorted().join('|'))
        header.faults.addAndThrow({
          code: 'forms-invalid-options',
          parameters: { text: options.join('|'), options: labels },
        });
      scrambling.categoryMaps[j] = createCategoryMap(item, options);
      if (answerString >= 0) scrambling.positions[j] = position === undefined ? j : position - 1;
      else if (itemPositions[j] >= 0 && (unmapped || position === undefined))
        scrambling.positions[j] = itemPositions[j];
      else scrambling.positions[j] = numberedColumns.get(position ?? -1) ?? header.findColumn(column ?? itemNames[k]);
    });
    scramblings.set(name, scrambling);
  }
  return scramblings;
}
