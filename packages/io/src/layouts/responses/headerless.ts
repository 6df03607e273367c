import { createBlankCodePredicate, FaultList, normalizeName } from '@itemwise/responses';
import type { ItemDeclaration, TestDefinition } from '@itemwise/schemas';
import type { TableRow } from '../table-reader';
import { ItemEncoder } from './item-encoder';

/**
 * Returns a header for a table that starts with an examinee: a response to each of `items` in order, optionally after
 * an id. Returns undefined if the first row could be a header.
 */
export function createMissingHeader(
  rows: readonly TableRow[],
  items: readonly ItemDeclaration[],
  { id = 'id', missing }: TestDefinition,
): string[] | undefined {
  const [{ cells: firstRow }] = rows;
  const idWidth = firstRow.length - items.length;
  if (idWidth !== 0 && idWidth !== 1) return undefined;
  const answers = firstRow.slice(idWidth).map((cell) => cell.trim());
  const names = new Set([id, ...items.map(({ name }) => name)].map(normalizeName));
  const getCodePoint = (text: string): number => (/^\d+$/.test(text) ? Number(text) : text.charCodeAt(0));
  const isNumbering = answers.every((text, j) => j === 0 || getCodePoint(text) === getCodePoint(answers[j - 1]) + 1);
  if (
    isNumbering ||
    answers.every((text) => text === '') ||
    rows.some(({ cells }) => cells.some((cell) => names.has(normalizeName(cell))))
  )
    return undefined;
  const context = { faults: new FaultList(), isBlankCode: createBlankCodePredicate(missing) };
  if (!items.every((item, j) => typeof new ItemEncoder(item, context).parseCell(answers[j], 0) === 'number'))
    return undefined;
  // The first column must be all distinct exactly if it is the id. A few rows may be distinct by chance.
  const areDistinct = new Set(rows.map(({ cells }) => cells[0])).size === rows.length;
  if (idWidth === 1 ? !areDistinct : areDistinct && rows.length > 10) return undefined;
  return [...(idWidth === 1 ? [id] : []), ...items.map(({ name }) => name)];
}
