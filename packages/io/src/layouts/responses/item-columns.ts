import { createScoredItem, normalizeName, TOO_MANY_ITEMS } from '@itemwise/responses';
import { type ItemDeclaration, LIMITS, type TestDefinition } from '@itemwise/schemas';
import type { TableHeader } from '../table-reader';
import { isDescriptiveHeader } from './column-vocabulary';
import { mapScrambledForms } from './scrambling';
import type { WideLayout } from './wide';

const ANSWER_STRING_HEADERS = ['responses', 'answers', 'response', 'resp', 'answer'];

type ItemLayout = Pick<WideLayout, 'items' | 'positions' | 'answerString'>;

function getColumnSample(header: TableHeader, column: number): string[] {
  return header.sample.map(({ cells }) => cells[column] ?? '').filter((text) => text.trim() !== '');
}

function createAnswerStringLayout(items: ItemDeclaration[], answerString: number): ItemLayout {
  return { items, positions: [...items.keys()], answerString };
}

/** Each item's column index, or -1. `Item.1` (as R writes it) or `Item_1` matches `Item 1` if the match is unique. */
function findItemColumns(header: TableHeader, items: ItemDeclaration[], candidateColumns: number[]): number[] {
  const exact = items.map((item) => header.findColumn(item.name));
  if (!exact.includes(-1)) return exact;
  const normalizeWordSeparators = (name: string): string => normalizeName(name).replace(/[\s._-]+/g, ' ');
  const indexUniqueNames = (entries: [name: string, position: number][]): Map<string, number> => {
    const positions = new Map<string, number>();
    for (const [name, position] of entries)
      positions.set(normalizeWordSeparators(name), positions.has(normalizeWordSeparators(name)) ? -1 : position);
    return positions;
  };
  const columnByName = indexUniqueNames(candidateColumns.map((k) => [header.names[k], k]));
  const itemByName = indexUniqueNames(items.map((item, j) => [item.name, j]));
  return items.map(({ name }, j) =>
    exact[j] < 0 && itemByName.get(normalizeWordSeparators(name)) === j
      ? (columnByName.get(normalizeWordSeparators(name)) ?? -1)
      : exact[j],
  );
}

/** Locates the declared `items` in a wide table. `candidateColumns` are the columns with no other role. */
export function findDeclaredLayout(
  header: TableHeader,
  definition: TestDefinition,
  items: ItemDeclaration[],
  candidateColumns: number[],
): ItemLayout {
  const positions = findItemColumns(header, items, candidateColumns);
  const layout = { items, positions, answerString: -1 };
  const scramblings = mapScrambledForms(header, definition.forms ?? [], items, layout).values();
  if ([layout, ...scramblings].some((each) => each.positions.some((column) => column >= 0))) return layout;

  const hasItemCountLength = (text: string): boolean =>
    text.length === items.length || text.trim().length === items.length;
  const matchingColumns = candidateColumns.filter(
    (k) => getColumnSample(header, k).filter(hasItemCountLength).length > getColumnSample(header, k).length / 2,
  );
  const namedColumn = header.findColumn(...ANSWER_STRING_HEADERS);
  if (namedColumn >= 0 && (matchingColumns.length === 0 || matchingColumns.includes(namedColumn)))
    return createAnswerStringLayout(items, namedColumn);
  // With a column to spare for each item, or under a header such as "Student number", the length is a coincidence.
  const isCoincidence =
    candidateColumns.length > items.length || isDescriptiveHeader(header.names[matchingColumns[0]] ?? '');
  if (matchingColumns.length === 1 && items.length > 1 && !isCoincidence)
    return createAnswerStringLayout(items, matchingColumns[0]);

  const isQMatrixTransposed = definition.qMatrix?.attributes.every((name) => header.findColumn(name) >= 0) ?? false;
  const parameters = { items: items.map((item) => item.name), isQMatrixTransposed };
  return header.faults.addAndThrow({ line: header.line, code: 'layout-no-item-columns', parameters });
}

/** Locates those of `items` that the table has, which may be none. */
export function findPartialLayout(
  header: TableHeader,
  items: ItemDeclaration[],
  candidateColumns: number[],
): ItemLayout {
  const positions = findItemColumns(header, items, candidateColumns);
  const answerString = header.findColumn(...ANSWER_STRING_HEADERS);
  if (answerString >= 0 && positions.every((column) => column < 0))
    return createAnswerStringLayout(items, answerString);
  return {
    items: items.filter((_, j) => positions[j] >= 0),
    positions: positions.filter((column) => column >= 0),
    answerString: -1,
  };
}

/** Infers scored items: one per candidate column, or one per character of an answer-string column. */
export function inferLayout(header: TableHeader, candidateColumns: number[]): ItemLayout {
  if (candidateColumns.length === 0)
    header.faults.addAndThrow({ line: header.line, code: 'layout-no-response-column' });
  const column = candidateColumns.length === 1 ? candidateColumns[0] : header.findColumn(...ANSWER_STRING_HEADERS);
  const sample = getColumnSample(header, column);
  const length = Math.max(0, ...sample.map((text) => text.trim().length));
  const areFractions = sample.every((text) => /^\d{1,2}[.,]\d{1,2}$/.test(text.trim()));
  const haveEqualLength = sample.filter((text) => text.length >= length).length > sample.length / 2;
  const isAnswerString = length > 2 && haveEqualLength && !areFractions;
  const itemCount = isAnswerString ? length : candidateColumns.length;
  if (itemCount > LIMITS.items) header.faults.addAndThrow({ line: header.line, ...TOO_MANY_ITEMS });
  // `findColumn` reports a repeated header.
  for (const k of isAnswerString ? [column] : candidateColumns) header.findColumn(header.names[k]);
  const items = Array.from({ length: itemCount }, (_, j) =>
    createScoredItem(isAnswerString ? `item${j + 1}` : header.names[candidateColumns[j]]),
  );
  return isAnswerString
    ? createAnswerStringLayout(items, column)
    : { items, positions: candidateColumns, answerString: -1 };
}
