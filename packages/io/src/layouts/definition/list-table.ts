import type { SourceLocation } from '@itemwise/responses';
import type { Message } from '@itemwise/schemas';
import type { TableHeader, TableParser } from '../table-reader';

/** A parsed value with its source location. */
export interface Located<Value> extends SourceLocation {
  value: Value;
}

/** The fault for a table with more than `parameters.maxCount` entries. */
export type RowLimit = Extract<Message, { code: `${string}-limit-exceeded`; parameters: { maxCount: number } }>;

type CellReader = (cells: string[], line: number) => string;

/**
 * Creates a parser for a table with one entry per row. `createRowReader` returns the function that parses a row, or
 * gives undefined after a fault. Its `requireColumn` argument returns a reader for a column of non-empty cells.
 */
export function createListParser<Entry>(
  expectedHeaders: readonly string[],
  limit: RowLimit,
  createRowReader: (
    header: TableHeader,
    requireColumn: (name: string) => CellReader,
  ) => (cells: string[], line: number) => Entry | undefined,
): TableParser<Located<Entry[]>> {
  return {
    expectedHeaders,
    open(header) {
      const readRow = createRowReader(header, (name) => {
        const column = header.requireColumn(name);
        return (cells, line) => {
          const text = cells[column].trim();
          if (text === '')
            header.faults.add({
              line,
              column: header.names[column],
              code: 'table-empty-cell',
              parameters: { field: name },
            });
          return text;
        };
      });
      const list: Located<Entry[]> = { file: header.file, value: [], lines: [] };
      return {
        consumeRow(cells, line) {
          if (list.value.length === limit.parameters.maxCount) header.faults.addAndThrow({ line, ...limit });
          const entry = readRow(cells, line);
          if (entry === undefined) return;
          list.value.push(entry);
          list.lines.push(line);
        },
        finish: () => list,
      };
    },
  };
}
