/** A number that may be absent or not finite. */
type OptionalNumber = number | null | undefined;

/** The text for a number that is absent or not finite. */
export const MISSING_VALUE_TEXT = '–';

const LOCALE = 'en-GB';

// Created on first use: loading ICU data would slow every command's start.
let integerFormat: Intl.NumberFormat | undefined;

function isFiniteNumber(value: OptionalNumber): value is number {
  return Number.isFinite(value);
}

/** "−1.25": a fixed number of decimals, with U+2212 as the sign, and no sign on a value that rounds to 0. */
export function formatDecimal(value: OptionalNumber, decimals: number = 2): string {
  if (!isFiniteNumber(value)) return MISSING_VALUE_TEXT;
  // `toFixed` rounds the exact binary value; `Intl.NumberFormat` rounds its shortest decimal form, so rounds twice.
  const digits = Math.abs(value).toFixed(decimals);
  return value < 0 && Number(digits) > 0 ? `−${digits}` : digits;
}

/** "2,392": rounded to an integer, with thousands separators. */
export function formatInteger(value: OptionalNumber): string {
  if (!isFiniteNumber(value)) return MISSING_VALUE_TEXT;
  if (Math.abs(value) < 999) return formatDecimal(value, 0);
  integerFormat ??= new Intl.NumberFormat(LOCALE, { maximumFractionDigits: 0 });
  return integerFormat.format(value).replace('-', '−');
}

/** "1 item", "2,392 examinees". */
export function formatCount(count: number, noun: string): string {
  return `${formatInteger(count)} ${noun}${count === 1 ? '' : 's'}`;
}

/** "42%" for 0.42. Only 0 and 1 give "0%" and "100%"; other values that round to them give "<1%" and ">99%". */
export function formatPercent(proportion: OptionalNumber): string {
  if (!isFiniteNumber(proportion)) return MISSING_VALUE_TEXT;
  if (proportion > 1e-9 && proportion < 0.005) return '<1%';
  return proportion >= 0.995 && proportion < 1 - 1e-9 ? '>99%' : `${formatDecimal(100 * proportion, 0)}%`;
}

/** "0.032", or "<0.001". */
export function formatPValue(p: OptionalNumber): string {
  return isFiniteNumber(p) && p < 0.001 ? '<0.001' : formatDecimal(p, 3);
}

/** "a, b, c", or "a, b and 3 more" if there are more than `maxCount` names. */
export function formatList(names: readonly string[], maxCount: number = 8): string {
  const remainingCount = names.length - maxCount;
  return names.slice(0, maxCount).join(', ') + (remainingCount > 0 ? ` and ${remainingCount} more` : '');
}

/** "a, b and c", or "a, b or c". Every name is included. */
export function formatSeries(names: readonly string[], conjunction: 'and' | 'or' = 'and'): string {
  return new Intl.ListFormat(LOCALE, { type: conjunction === 'and' ? 'conjunction' : 'disjunction' }).format(names);
}

export function capitalize(text: string): string {
  return text.charAt(0).toUpperCase() + text.slice(1);
}

/** Shortens `text` to at most `maxLength` code points, ending in "…" if it was longer. */
export function truncateText(text: string, maxLength: number): string {
  const codePoints = [...text];
  return codePoints.length > maxLength ? `${codePoints.slice(0, maxLength - 1).join('')}…` : text;
}

/** The label of a group, given its value in the grouping column. */
export function formatGroupName(value: string): string {
  return value === '' ? '(not stated)' : value;
}

/** Such as "15 Jan 2027, 08:00 (Europe/Prague)". */
export function formatZonedTime(instant: Date, timeZone: string): string {
  return `${instant.toLocaleString('en-GB', { dateStyle: 'medium', timeStyle: 'short', timeZone })} (${timeZone})`;
}
