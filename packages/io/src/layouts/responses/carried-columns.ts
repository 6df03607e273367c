import { createBlankCodePredicate, makeNamesUnique } from '@itemwise/responses';
import { LIMITS } from '@itemwise/schemas';
import { copyString } from '../cells';
import type { TableHeader } from '../table-reader';

const MAX_INTERNED_VALUES = 1024;

/** A non-item column that is copied to the outputs: one string per examinee. */
export class CarriedColumn {
  readonly values: string[] = [];
  /** Interns repeated values, such as group labels. */
  private readonly interned = new Map<string, string>();

  constructor(readonly column: number) {}

  set(examinee: number, text: string): void {
    const shouldIntern = text.length > 1 && this.interned.size < MAX_INTERNED_VALUES;
    const internedValue = shouldIntern ? this.interned.get(text) : undefined;
    const value = internedValue ?? copyString(text);
    this.values[examinee] = value;
    if (shouldIntern && internedValue === undefined) this.interned.set(value, value);
  }
}

/** Stores one row's carried values. Reports a fault if, with the `id`, they exceed `LIMITS.carriedCharacters`. */
export function setCarriedValues(
  header: TableHeader,
  columns: readonly CarriedColumn[],
  { examinee, id, cells, line }: { examinee: number; id: string; cells: string[]; line: number },
): void {
  let length = id.length;
  for (const carried of columns) {
    const text = cells[carried.column].trim();
    length += text.length;
    carried.set(examinee, length > LIMITS.carriedCharacters ? '' : text);
  }
  if (length > LIMITS.carriedCharacters)
    header.faults.add({
      line,
      code: 'row-carried-too-long',
      parameters: { length, maxLength: LIMITS.carriedCharacters },
    });
}

const COMMA_DECIMAL = /^-?(\d+|\d{1,3}([.\s]\d{3})+)(,\d+)?(e[+-]?\d+)?$/i;
const POINT_DECIMAL = /^-?(\d+|\d{1,3}(,\d{3})+)(\.\d+)?$/;

/**
 * Rewrites an all-numeric column, such as weights, with decimal points and no grouping, if its commas are unambiguous.
 * With the separator `;` they are decimal. With tabs or in a workbook, some value must rule out grouping: `1,25` does, `1,250` does not.
 */
function normalizeNumericColumn(values: string[], separator: string | undefined): string[] {
  const isBlankCode = createBlankCodePredicate();
  const isBlank = (text: string): boolean => text === '' || (!/\d/.test(text) && isBlankCode(text));
  const allMatch = (pattern: RegExp): boolean => values.every((text) => pattern.test(text) || isBlank(text));
  const anyMatches = (pattern: RegExp): boolean => values.some((text) => pattern.test(text));
  const removeGrouping = (grouping: RegExp): string[] =>
    values.map((text) => (isBlank(text) ? text : text.replace(grouping, '').replace(',', '.')));
  if (!values.some((text) => text.includes(','))) return values;
  if (allMatch(POINT_DECIMAL) && anyMatches(/,\d+\./)) return removeGrouping(/,/g);
  const isCommaDecimal = separator === ';' || (separator === '\t' && !allMatch(POINT_DECIMAL));
  return isCommaDecimal && allMatch(COMMA_DECIMAL) ? removeGrouping(/[.\s]/g) : values;
}

export function collectCarriedValues(header: TableHeader, columns: readonly CarriedColumn[]): Map<string, string[]> {
  const formColumn = header.findColumn('form');
  const names = makeNamesUnique(columns.map(({ column }) => header.names[column]));
  const separator = header.isWorkbook ? '\t' : header.separator;
  return new Map(
    columns.map(({ column, values }, k) => [
      names[k],
      column === formColumn ? values : normalizeNumericColumn(values, separator),
    ]),
  );
}

/** Creates a `CarriedColumn` for each named column that is not in `excludedColumns`. */
export function createCarriedColumns(header: TableHeader, excludedColumns: readonly number[]): CarriedColumn[] {
  const excluded = new Set(excludedColumns);
  return header.names.flatMap((name, k) => (name === '' || excluded.has(k) ? [] : [new CarriedColumn(k)]));
}
