import { createNameFinder, findDuplicateNames, normalizeName, parseNumber, TOO_MANY_ITEMS } from '@itemwise/responses';
import { InputError, LIMITS, MAX_Q_ROWS, type QMatrix } from '@itemwise/schemas';
import type { TableHeader, TableParser } from '../table-reader';
import { createListParser, type Located } from './list-table';

const ATTRIBUTE_HEADERS = ['attribute', 'attributes', 'skill', 'skills'];

/** Parses an attribute level. An empty cell is 0. */
export function readLevel(header: TableHeader, cells: string[], column: number, line: number): number {
  const text = cells[column].trim();
  const level = text === '' ? 0 : parseNumber(text);
  if (Number.isInteger(level) && level >= 0 && level < LIMITS.profiles) return level;
  header.faults.add({
    line,
    column: header.names[column],
    code: 'q-matrix-invalid-level',
    parameters: { text },
  });
  return 0;
}

/** Whether `column` holds free-text notes rather than an attribute's levels. */
function isNoteColumn(header: TableHeader, column: number): boolean {
  const hasNoLevels = header.sample.every(({ cells }) => Number.isNaN(parseNumber(cells[column] ?? '')));
  return (
    hasNoLevels && /^(remark|note|comment|description|text|title|label)s?$/.test(normalizeName(header.names[column]))
  );
}

/** Names from the definition's other parts. */
export interface KnownNames {
  items: readonly string[];
  attributes: readonly string[];
}

/** Detects the orientation by `known` names, then by `cornerHeader`, then by shape (more items than attributes). */
function hasAttributesAsRows(cornerHeader: string, rows: string[], columns: string[], known: KnownNames): boolean {
  const findItem = createNameFinder(known.items);
  const findAttribute = createNameFinder(known.attributes);
  const countKnownNames = (items: string[], attributes: string[]): number =>
    items.filter((name) => findItem(name) >= 0).length + attributes.filter((name) => findAttribute(name) >= 0).length;
  if (countKnownNames(rows, columns) !== countKnownNames(columns, rows))
    return countKnownNames(columns, rows) > countKnownNames(rows, columns);
  if (ATTRIBUTE_HEADERS.includes(normalizeName(cornerHeader))) return true;
  // Transposing in a spreadsheet leaves "item" in the corner, so overriding that header requires a margin of 2.
  return columns.length > rows.length + (normalizeName(cornerHeader) === 'item' ? 2 : 0);
}

/**
 * The column named `name`, which gives a row's option, step or misconception, or −1. If it holds levels and no item has
 * several rows, it is an attribute or item of that name instead.
 */
function findDetailColumn(header: TableHeader, name: string, labels: string[]): number {
  const column = header.findColumn(name);
  if (column < 0 || findDuplicateNames(labels).length > 0) return column;
  const texts = header.sample.map(({ cells }) => cells[column]?.trim() ?? '');
  const holdsLevels =
    texts.every((text) => /^\d*$/.test(text)) && texts.some(Boolean) && texts.some((text) => text !== '1');
  return holdsLevels ? -1 : column;
}

/** Parses a step number. An empty cell means that the row is not a step's. */
function readStep(header: TableHeader, text: string, column: number, line: number): number | undefined {
  if (text === '') return undefined;
  const step = parseNumber(text);
  if (Number.isInteger(step) && step >= 1) return step;
  header.faults.add({ line, column: header.names[column], code: 'q-matrix-invalid-step', parameters: { text } });
  return undefined;
}

/** Creates a parser for a Q-matrix with items as rows or as columns, or with a row for each option or step. */
export function createQMatrixParser(known: KnownNames): TableParser<Located<QMatrix>> {
  const headers = ['item', ...ATTRIBUTE_HEADERS];
  return {
    expectedHeaders: headers,
    open(header) {
      const namedColumn = header.findColumn(...headers);
      const labelColumn =
        namedColumn >= 0
          ? namedColumn
          : header.rowNamesColumn >= 0
            ? header.rowNamesColumn
            : header.names.findIndex(Boolean);
      const labels = header.sample.map(({ cells }) => cells[labelColumn]?.trim() ?? '');
      const areLevels = labels.every((text) => /^\d$/.test(text)) && findDuplicateNames(labels).length > 0;
      if (areLevels) header.requireColumn('item');
      const detailColumns = ['option', 'step', 'misconception'].map((name) => findDetailColumn(header, name, labels));
      const hasDetails = detailColumns.some((column) => column >= 0);
      const columns = [...header.names.keys()].filter(
        (k) => k !== labelColumn && !detailColumns.includes(k) && header.names[k] !== '' && !isNoteColumn(header, k),
      );
      const names = columns.map((k) => header.names[k]);
      if (names.length === 0) header.faults.addAndThrow({ line: header.line, code: 'q-matrix-no-level-column' });
      if (names.length > LIMITS.items) header.faults.addAndThrow({ line: header.line, ...TOO_MANY_ITEMS });
      const rowLimit = { code: 'q-matrix-row-limit-exceeded', parameters: { maxCount: MAX_Q_ROWS } } as const;
      const consumer = createListParser(headers, hasDetails ? rowLimit : TOO_MANY_ITEMS, () => (cells, line) => {
        const item = cells[labelColumn].trim();
        if (item === '')
          header.faults.add({
            line,
            column: header.names[labelColumn] || '1',
            code: 'table-empty-cell',
            parameters: { field: 'name' },
          });
        const [option, stepText, misconception] = detailColumns.map((column) => cells[column]?.trim() ?? '');
        const step = readStep(header, stepText, detailColumns[1], line);
        const levels = columns.map((k) => readLevel(header, cells, k, line));
        return {
          item,
          ...(option && { option }),
          ...(step && { step }),
          levels,
          ...(misconception && { misconception }),
        };
      }).open(header);
      return {
        consumeRow: consumer.consumeRow,
        finish() {
          const { file, lines, value: rows } = consumer.finish();
          if (rows.length === 0) throw new InputError({ file, code: 'table-no-rows' });
          const rowNames = rows.map((row) => row.item);
          if (hasDetails || !hasAttributesAsRows(header.names[labelColumn], rowNames, names, known)) {
            return { file, lines, value: { attributes: names, rows } };
          }
          const transposed = names.map((item, j) => ({ item, levels: rows.map((row) => row.levels[j]) }));
          return { file, lines: names.map(() => header.line), value: { attributes: rowNames, rows: transposed } };
        },
      };
    },
  };
}
