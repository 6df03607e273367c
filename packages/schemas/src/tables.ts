/** NaN and null are written as an empty cell. Strings are text, and numbers are numbers. */
export type OutputCell = string | number | boolean | null;

export interface OutputColumn {
  name: string;
  values: ArrayLike<OutputCell>;
}

/** Columns of equal length. */
export type OutputTable = OutputColumn[];

export type Output = { table: OutputTable } | { json: unknown } | { text: string };

/** The results of a job, by file name. */
export type Outputs = Record<string, Output>;

/** A table with a row for each record, and a column for each field. */
export function createTable<Row>(
  rows: readonly Row[],
  fields: Record<string, (row: Row) => OutputCell | undefined>,
): OutputTable {
  return Object.entries(fields).map(([name, field]) => ({ name, values: rows.map((row) => field(row) ?? null) }));
}
