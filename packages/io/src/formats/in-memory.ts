import { type Responses } from '@itemwise/responses';
import { InputError, LIMITS } from '@itemwise/schemas';
import { type Cell, NO_VALUE, toCellText } from '../layouts/cells';
import { TOO_MANY_EXAMINEES } from '../layouts/responses/examinee-index';
import { createResponsesParser } from '../importers/export-parser';
import type { ResponsesDefinition } from '../layouts/responses/responses-parser';
import { TableReader } from '../layouts/table-reader';

/** Records by column name, or arrays with the header first. */
export type Rows = Iterable<Readonly<Record<string, Cell>>> | Iterable<readonly Cell[]>;

const SOURCE_NAME = 'responses';

/** Checks responses in memory, wide or long. A fault's `line` counts the entries of `rows` from 1. */
export function checkResponses(rows: Rows, definition?: ResponsesDefinition): Responses {
  // `format` describes files, so it does not apply here.
  const parser = createResponsesParser({ ...definition, format: undefined });
  const reader = new TableReader(parser, { file: SOURCE_NAME, inMemory: true });
  const rowList: unknown[] = Array.isArray(rows)
    ? rows
    : typeof rows === 'object' && rows
      ? Array.from<unknown>(rows)
      : [];
  const areArrays = Array.isArray(rowList[0]);
  const invalidIndex = rowList.findIndex(
    (row) => typeof row !== 'object' || row === null || Array.isArray(row) !== areArrays,
  );
  if (invalidIndex >= 0 || rowList.length === 0) {
    throw new InputError({ file: SOURCE_NAME, line: invalidIndex + 1 || undefined, code: 'rows-not-table' });
  }
  const cells: string[] = [];
  const checkRowLength = (row: string[], line: number): void => {
    let length = 0;
    for (const cell of row) length += cell.length;
    if (length > LIMITS.rowCharacters)
      reader.faults.addAndThrow({
        line,
        code: 'record-too-long',
        parameters: { length, maxLength: LIMITS.rowCharacters },
      });
  };
  const pushRow = (line: number): void => {
    checkRowLength(cells, line);
    reader.push(cells, line);
    if (rowList.length > LIMITS.examinees + Number(areArrays) && reader.examineeWidth) {
      reader.faults.addAndThrow(TOO_MANY_EXAMINEES);
    }
  };
  if (areArrays) {
    (rowList as Cell[][]).forEach((row, r) => {
      cells.length = row.length;
      for (let k = 0; k < row.length; k++) cells[k] = toCellText(row[k]);
      pushRow(r + 1);
    });
  } else {
    const records = rowList as Record<string, Cell>[];
    const columns = indexRecordKeys(records);
    const names = [...columns.keys()];
    checkRowLength(names, 1);
    reader.push(names, 1);
    cells.length = names.length;
    records.forEach((record, r) => {
      cells.fill(NO_VALUE);
      let k = 0;
      for (const name in record) {
        if (name !== names[k]) k = columns.get(name) ?? k;
        cells[k++] = toCellText(record[name]);
      }
      pushRow(r + 1);
    });
  }
  return reader.finish();
}

/** Maps the union of the records' keys to column indices. A record may omit unanswered items. */
function indexRecordKeys(records: Record<string, Cell>[]): Map<string, number> {
  const names: string[] = [];
  const columns = new Map<string, number>();
  for (const record of records) {
    let k = 0;
    for (const name in record) if (name !== names[k++] && !columns.has(name)) columns.set(name, names.push(name) - 1);
  }
  return columns;
}
