import type { TableRow } from '../layouts/table-reader';

const LOCALES = 'en de fr es pt it nl ca sv da nb fi pl cs sk hu ro ru uk tr el id'.split(' ');

let monthsByName: Map<string, number> | undefined;

/** Each month's index by its name as it stands in a date, in every one of `LOCALES`. */
function listMonthNames(): Map<string, number> {
  const entries = LOCALES.flatMap((locale) => {
    const format = new Intl.DateTimeFormat(locale, { day: 'numeric', month: 'long', timeZone: 'UTC' });
    return Array.from({ length: 12 }, (_, month): [string, number] => {
      const name = format.formatToParts(Date.UTC(2000, month)).find(({ type }) => type === 'month')?.value ?? '';
      return [/\p{L}*$/u.exec(name.toLowerCase())?.[0] ?? '', month];
    });
  });
  return new Map(entries);
}

/** A number that orders times such as `2. März 2027 10:00` or `5 January 2027 1:05 PM`. NaN if `text` is not one. */
export function parseLocalTime(text: string): number {
  const words: string[] = text.toLowerCase().match(/\p{L}+/gu) ?? [];
  monthsByName ??= listMonthNames();
  const month = words.map((word) => monthsByName?.get(word)).find((index) => index !== undefined);
  const time = /(\d+):(\d+)(?::(\d+))?/.exec(text);
  const [day, year] = (text.replace(time?.[0] ?? '', '').match(/\d+/g) ?? []).map(Number).sort((a, b) => a - b);
  // In `3/11/2026`, the day and the month cannot be told apart.
  if (month === undefined || !time) return /^\d{4}\D/.test(text) ? Date.parse(text) : NaN;
  const [hour, minute, second] = time.slice(1).map((part) => Number(part ?? 0));
  const hourOfDay = words.includes('pm') ? (hour % 12) + 12 : words.includes('am') ? hour % 12 : hour;
  return Date.UTC(year, month, day, hourOfDay, minute, second);
}

/** Returns a function that orders `rows` by their time in `column` or, unless each has one, by their line. */
export function createAttemptOrder(rows: readonly TableRow[], column: number): (row: TableRow) => number {
  const times = new Map(rows.map((row) => [row, parseLocalTime(row.cells[column] ?? '')]));
  const hasTimes = times.values().every(Number.isFinite);
  return (row) => (hasTimes ? (times.get(row) ?? NaN) : row.line);
}
