import type { OutputCell, OutputTable } from '@itemwise/schemas';
import { escapeFormula } from '../formats/csv/formula-escaping';
import { serializeNonFinite, serializeNumber } from './number-format';

const CHUNK_CHARACTERS = 64 * 1024;
/** Semicolons and tabs are quoted too, since some spreadsheets would start a new cell at them. */
const NEEDS_QUOTES = /[",;\t\r\n]/;
const NEEDS_ESCAPING = /^['=+\-@]|[",;\t\r\n]/;

function formatCsvCell(cell: OutputCell | undefined): string {
  if (typeof cell === 'number') return Number.isFinite(cell) ? serializeNumber(cell) : serializeNonFinite(cell);
  if (typeof cell !== 'string') return String(cell ?? '');
  if (!NEEDS_ESCAPING.test(cell)) return cell;
  const text = escapeFormula(cell);
  return NEEDS_QUOTES.test(text) ? `"${text.replaceAll('"', '""')}"` : text;
}

/** The header line, including its line terminator. */
export function csvHeader(table: OutputTable): string {
  return `${table.map((column) => formatCsvCell(column.name)).join(',')}\n`;
}

/** The lines below the header, in chunks of whole lines. */
export function* csvRows(table: OutputTable): Iterable<string> {
  const columns = table.map((column) => column.values);
  const rowCount = columns[0]?.length ?? 0;
  for (let row = 0; row < rowCount;) {
    let chunk = '';
    for (; row < rowCount && chunk.length < CHUNK_CHARACTERS; row++) {
      chunk += formatCsvCell(columns[0][row]);
      for (let k = 1; k < columns.length; k++) chunk += `,${formatCsvCell(columns[k][row])}`;
      chunk += '\n';
    }
    yield chunk;
  }
}
