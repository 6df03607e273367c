import { normalizeName, parseNumber } from '@itemwise/responses';
import { InputError } from '@itemwise/schemas';
import type { TableRow } from '../layouts/table-reader';
import type { Attempt, ExportContent, ExportTable } from './importer';
import { clearBlankCode } from './mark-syntax';

/** The index of the column named `name`, or -1. */
export function findColumn(names: readonly string[], name: string): number {
  const normalized = normalizeName(name);
  return names.findIndex((other) => normalizeName(other) === normalized);
}

export const hasColumns = (names: readonly string[], ...required: string[]): boolean =>
  required.every((name) => findColumn(names, name) >= 0);

/** The columns whose header matches `pattern`, by the question number that it captures, in ascending order. */
export function findNumberedColumns(names: readonly string[], pattern: RegExp): Map<string, number> {
  const columns = new Map<string, number>();
  names.forEach((name, k) => {
    const match = pattern.exec(name);
    if (match) columns.set(match[1], k);
  });
  return new Map([...columns].sort(([a], [b]) => Number(a) - Number(b)));
}

/** Parses a number, or returns undefined for any other text. */
export function parseOptionalNumber(text: string | undefined): number | undefined {
  const value = text ? parseNumber(text) : NaN;
  return Number.isNaN(value) ? undefined : value;
}

/** The points in `column`, or undefined if the cell is blank or the column is absent. Throws for other text. */
export function readPoints(table: ExportTable, { cells, line }: TableRow, column: number = -1): number | undefined {
  const text = cells[column] ?? '';
  const points = parseOptionalNumber(text);
  if (points !== undefined || clearBlankCode(text) === '') return points;
  const location = { file: table.file, line, column: table.header.cells[column] };
  throw new InputError({ ...location, code: 'export-invalid-points', parameters: { text: text.slice(0, 200) } });
}

interface WideExportLayout {
  /** The columns that belong to questions. Every other named column describes the examinee. */
  questionColumns: Iterable<number>;
  /** Patterns for the header of the id column, in order of preference. */
  idPatterns: readonly Pick<RegExp, 'test'>[];
  readAttempt(row: TableRow): Omit<Attempt, 'line' | 'fields'>;
}

/** Reads a table that has a row for each attempt. */
export function readAttemptRows(
  { header: { cells: names }, rows }: Pick<ExportTable, 'header' | 'rows'>,
  layout: WideExportLayout,
): Pick<ExportContent, 'personColumns' | 'idColumns' | 'attempts'> {
  const excluded = new Set(layout.questionColumns);
  const columns = [...names.keys()].filter((k) => names[k] !== '' && !excluded.has(k));
  const personColumns = columns.map((k) => names[k]);
  return {
    personColumns,
    idColumns: layout.idPatterns.flatMap((pattern) => personColumns.filter((name) => pattern.test(name))),
    attempts: rows.map((row) => ({
      line: row.line,
      fields: columns.map((k) => row.cells[k]),
      ...layout.readAttempt(row),
    })),
  };
}

export const EMAIL_PATTERN = /e-?mail|courriel|correo/i;
