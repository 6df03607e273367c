import { normalizeName } from './names';

/** The built-in missing-response codes, normalized by `normalizeName`. */
export const BLANK_CODES = ['na', '.', '-', '--', 'blank', 'n/a', '#n/a', 'nan', 'null'];

/** Parses a number with a decimal point or a decimal comma. Returns NaN for other text. */
export function parseNumber(text: string): number {
  if (/^\d{1,9}$/.test(text)) return Number(text);
  const normalized = normalizeName(text).replace('\u2212', '-').replace(',', '.');
  // Adding 0 turns -0 into 0.
  const value = /^[+-]?(\d+(\.\d*)?|\.\d+)(e[+-]?\d+)?$/.test(normalized) ? Number(normalized) + 0 : NaN;
  return Number.isFinite(value) ? value : NaN;
}

/** Returns a predicate for `BLANK_CODES` and the codes in `missing`. Numeric codes match by value: `99.0` is `99`. */
export function createBlankCodePredicate(missing: readonly string[] = []): (text: string) => boolean {
  const codes = new Set([...BLANK_CODES, ...missing.map(normalizeName)]);
  const numericCodes = missing.map(parseNumber);
  return (text) =>
    codes.has(normalizeName(text)) ||
    (numericCodes.length > 0 && /[.,]/.test(text) && numericCodes.some((code) => code === parseNumber(text)));
}
