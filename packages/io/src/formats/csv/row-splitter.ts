import Papa from 'papaparse';
import { LIMITS } from '@itemwise/schemas';
import type { TableReader } from '../../layouts/table-reader';
import { unescapeFormula } from './formula-escaping';

const LINE_FEED = 10;
const QUOTE = 34;
const APOSTROPHE = 39;

export function normalizeLineEndings(text: string): string {
  return text.includes('\r') ? text.replace(/\r\n?/g, '\n') : text;
}

/** Splits streamed text into rows and pushes them to a `TableReader`. */
export class RowSplitter<Result> {
  private line = 1;
  /** The incomplete row at the end of the previous chunk. */
  private pendingText = '';
  private readonly cells: string[] = [];
  private readonly quotedCell: RegExp;

  constructor(
    private readonly reader: TableReader<Result>,
    private readonly separator: string,
  ) {
    this.quotedCell = new RegExp(`(^|[\n${separator}]) *((?:"[^"]*"?)+)`, 'g');
  }

  push(chunk: string, isLastChunk: boolean): void {
    // A trailing CR may be the first half of CRLF. `join` produces a flat string, which V8 scans faster.
    const trailingReturn = !isLastChunk && chunk.endsWith('\r') ? '\r' : '';
    const text = normalizeLineEndings(
      [this.pendingText, chunk.slice(0, chunk.length - trailingReturn.length), isLastChunk ? '\n' : ''].join(''),
    );
    const end = text.lastIndexOf('\n') + 1;
    const complexLines = text.slice(this.splitSimpleLines(text, end), end);
    this.pendingText =
      (complexLines && this.parseComplexLines(complexLines, isLastChunk)) + text.slice(end) + trailingReturn;
    if (this.pendingText.length > LIMITS.rowCharacters) {
      this.reader.faults.addAndThrow({
        line: this.line,
        code: 'csv-row-too-long',
        parameters: { maxLength: LIMITS.rowCharacters },
      });
    }
  }

  /**
   * Fast path for cells that are unquoted, or quoted without escapes. Returns the offset of the first line that it
   * cannot parse. Most response cells have at most one character, which needs no string allocation.
   */
  private splitSimpleLines(text: string, end: number): number {
    const { cells, reader } = this;
    const separator = this.separator.charCodeAt(0);
    let lineStart = 0;
    for (let offset = 0, cellStart = 0, cellCount = 0, quoteCount = 0; offset < end; offset++) {
      const character = text.charCodeAt(offset);
      if (character !== separator && character !== LINE_FEED) {
        if (character === QUOTE) quoteCount++;
        continue;
      }
      let cellEnd = offset;
      if (quoteCount > 0) {
        if (quoteCount !== 2 || text.charCodeAt(cellStart++) !== QUOTE || text.charCodeAt(--cellEnd) !== QUOTE) break;
        quoteCount = 0;
      }
      if (cellEnd - cellStart < 2) cells[cellCount++] = cellEnd === cellStart ? '' : text[cellStart];
      else if (text.charCodeAt(cellStart) === APOSTROPHE)
        cells[cellCount++] = unescapeFormula(text.slice(cellStart, cellEnd));
      else cells[cellCount++] = text.slice(cellStart, cellEnd);
      cellStart = offset + 1;
      if (character === separator) continue;
      if (cells.length !== cellCount) cells.length = cellCount;
      reader.push(cells, this.line++);
      cellCount = 0;
      lineStart = cellStart;
    }
    return lineStart;
  }

  /** Parses complete `lines` with Papa Parse. Returns the text of a final row whose quote is still open. */
  private parseComplexLines(lines: string, isLastChunk: boolean): string {
    // Papa Parse allows spaces after a quoted cell, but not before one.
    const text = lines.includes(' "') ? lines.replace(this.quotedCell, '$1$2') : lines;
    const parser = new Papa.Parser({ delimiter: this.separator, newline: '\n' });
    const { data, errors, meta } = parser.parse(text, 0, !isLastChunk) as Papa.ParseResult<string[]>;
    for (const cells of data.slice(0, errors[0]?.row)) {
      this.reader.push(cells.map(unescapeFormula), this.line++);
      for (const cell of cells) if (cell.includes('\n')) this.line += cell.split('\n').length - 1;
    }
    if (errors.length > 0) this.reader.faults.addAndThrow({ line: this.line, code: 'csv-malformed-quote' });
    return text.slice(meta.cursor);
  }
}
