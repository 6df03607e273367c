import { type BatchLayout, getBatchLayout, packResponses, type ResponsePart } from '@itemwise/database';
import { getCategoryLabels, INVALID, recodeResponses, type Responses, tallyItems } from '@itemwise/responses';
import type { BatchPreview, Item } from '@itemwise/schemas';
import { getItemScores } from './observed-scores';
import { NOT_ADMINISTERED } from './conform-responses';

const PREVIEW_ROW_COUNT = 10;

/** Checked responses, ready to store. */
export interface PackedBatch {
  examinees: number;
  /** Null for a batch that is not recognised by its content. */
  digest: string | null;
  layout: BatchLayout;
  parts: ResponsePart[];
  preview: Omit<BatchPreview, 'duplicate' | 'late'>;
}

/** A cell's text: '' if omitted, and null if not administered. */
export function formatCell(cell: number, labels: string[]): string | null {
  if (cell === NOT_ADMINISTERED) return null;
  return cell === INVALID ? '(not permitted)' : (labels[cell] ?? '');
}

function createBatchPreview(responses: Responses): PackedBatch['preview'] {
  const { items, ids, forms, examineeForms, offsets, cells, carried } = responses;
  const labels = items.map(getCategoryLabels);
  const sample = ids.slice(0, PREVIEW_ROW_COUNT).map((id, i) => {
    const answers = items.map((): string | null => null);
    forms[examineeForms[i]].forEach((j, k) => (answers[j] = formatCell(cells[offsets[i] + k], labels[j])));
    return { id, carried: [...carried.values()].map((values) => values[i]), answers };
  });
  return {
    examinees: ids.length,
    forms: forms.length,
    items: tallyItems(responses).map(({ answers, blanks: omitted, invalid }, j) => {
      return { name: items[j].name, format: items[j].format, answered: answers, omitted, invalid };
    }),
    carried: [...carried.keys()],
    notes: responses.notes,
    sample,
  };
}

/** Adds the scores of `otherItems` to the scored `items` of the same name. */
export function addItemScores(items: Item[], otherItems: Item[]): Item[] {
  return items.map((item) =>
    item.format === 'scored'
      ? {
          ...item,
          scores: [...new Set([...item.scores, ...(getItemScores(otherItems, item.name) ?? [])])].sort((a, b) => a - b),
        }
      : item,
  );
}

/** Packs the responses on the scores of `windowItems` too, so that a window's small batches share one layout. */
export function packBatch(input: Responses, windowItems: Item[]): PackedBatch {
  const responses = recodeResponses(input, addItemScores(input.items, windowItems));
  return {
    examinees: responses.ids.length,
    digest: null,
    layout: getBatchLayout(responses),
    parts: packResponses(responses),
    preview: createBatchPreview(responses),
  };
}
