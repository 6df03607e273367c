/** An in-memory cell value. `null`, `undefined` and NaN are blanks, and an array is a list of marks. */
export type Cell = string | number | bigint | boolean | readonly string[] | null | undefined;

/**
 * Sentinel for an in-memory blank. It trims to the empty string but differs from the empty cell, which is a response
 * on `elimination` and `true-false` items.
 */
export const NO_VALUE = '\ufeff';

/** An importer's sentinel for a question that the examinee was not given. It trims to the empty string. */
export const NOT_ADMINISTERED = '\ufeff\ufeff';
/** An importer's sentinel for a wrong answer that is none of the item's options. */
export const UNLISTED_OPTION = '\ufffe';

export function toCellText(cell: Cell): string {
  if (typeof cell === 'string') return cell;
  if (Array.isArray(cell)) return cell.join('|');
  return cell === null || cell === undefined || Number.isNaN(cell) ? NO_VALUE : String(cell);
}

export function isEmptyRow(cells: readonly string[]): boolean {
  for (const cell of cells) if (cell !== '' && cell.trim() !== '') return false;
  return true;
}

/** Copies `text`. V8 stores a substring of 13 or more characters as a slice, which would retain the whole file chunk. */
export function copyString(text: string): string {
  return text.length < 13 ? text : ` ${text}`.slice(1);
}

/** What scanners write for several marks that they do not identify. */
export const UNIDENTIFIED_MARKS = /^(mult(i|iple)?|\*|\?|err(or)?)$/i;
