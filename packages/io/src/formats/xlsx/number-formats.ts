import { selectElements, type XmlElement } from '../xml';

/** Converts a cell's stored number to text. */
export type NumberFormatter = (stored: string) => string;

const DAY_MS = 86_400_000;
/** The serial number of 1970-01-01 in each date system. */
const UNIX_EPOCH_SERIAL = { 1900: 25_569, 1904: 24_107 };

const isBuiltInDateFormat = (id: number): boolean =>
  (id >= 14 && id <= 22) || (id >= 27 && id <= 36) || (id >= 45 && id <= 47) || (id >= 50 && id <= 58);

/** Rounds to the 15 significant digits that spreadsheets display. An integer keeps every digit, since it may be an id. */
export function formatGeneralNumber(stored: string): string {
  if (stored.length < 3 || /^\d+$/.test(stored) || Number.isNaN(Number(stored))) return stored;
  return String(Number(Number(stored).toPrecision(15)));
}

function createNumberFormatter(id: number, code: string, epochSerial: number): NumberFormatter {
  if (/^0{2,30}$/.test(code))
    return (stored) => (/^\d+$/.test(stored) ? stored.padStart(code.length, '0') : formatGeneralNumber(stored));
  const placeholders = code.slice(0, 255).replace(/"[^"]*"|\[[^\]]*\]|[\\_*].|general/gi, '');
  if (!(code === '' ? isBuiltInDateFormat(id) : /[dmyhs]/i.test(placeholders))) return formatGeneralNumber;
  return (stored) => {
    const date = new Date(Math.round((Number(stored) - epochSerial) * DAY_MS));
    return (date.toJSON() ?? 'invalid date').replace(/T00:00:00\.000Z$|\.000Z$|Z$/, '');
  };
}

/** A formatter for each cell style. Dates become ISO 8601, and a format such as `00000` keeps its leading zeros. */
export function createNumberFormatters(styles: XmlElement, uses1904: boolean): NumberFormatter[] {
  const formats = selectElements(styles, 'styleSheet', 'numFmts', 'numFmt');
  const codes = new Map(formats.map(({ attributes }) => [attributes.numFmtId, attributes.formatCode]));
  return selectElements(styles, 'styleSheet', 'cellXfs', 'xf').map(({ attributes: { numFmtId } }) =>
    createNumberFormatter(Number(numFmtId), codes.get(numFmtId) ?? '', UNIX_EPOCH_SERIAL[uses1904 ? 1904 : 1900]),
  );
}
