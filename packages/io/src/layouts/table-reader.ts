import { FaultList, findDuplicateNames, normalizeName } from '@itemwise/responses';
import type { Message } from '@itemwise/schemas';
import { isEmptyRow } from './cells';
import { createNoteRowPredicate } from './note-rows';

/** The number of rows buffered before the header row is chosen. */
export const SAMPLE_ROW_COUNT = 50;
/** Excel's column limit. */
const MAX_COLUMNS = 16_384;

export interface TableRow {
  cells: string[];
  line: number;
}

/** Where a table comes from. */
export interface TableOrigin {
  file: string;
  /** The field separator, for delimited text. */
  separator?: string;
  isWorkbook?: boolean;
  /** In-memory data has its header in the first row, and empty rows are not skipped. */
  inMemory?: boolean;
}

/** A table's header row, a sample of its data rows, and its fault list. */
export interface TableHeader extends TableOrigin {
  /** The trimmed header cells. An unnamed column must be empty, unless it is `rowNamesColumn`. */
  names: string[];
  line: number;
  /** The first rows below the header. */
  sample: TableRow[];
  /** 0 if the first column has values but no name, as R and pandas write row names; otherwise -1. */
  rowNamesColumn: number;
  faults: FaultList;
  /** What the parser decided on its own, to tell the user. */
  notes: Message[];
  /** The lines below the header that hold no data. */
  skippedLines: number[];
  renameColumn(column: number, name: string): void;
  /** Called with each examinee's id and the line of its first occurrence. */
  onExaminee?(id: string, line: number): void;
  /** The index of the column that matches the earliest of `names`, or -1. Throws if its header is repeated. */
  findColumn(...names: string[]): number;
  /** Like `findColumn`, but throws an `InputError` if there is no match. */
  requireColumn(...names: string[]): number;
}

/** Consumes the data rows. Each has a cell for every named column. The caller may reuse the `cells` array. */
export interface RowConsumer<Result> {
  /** Whether each row is an examinee, so that `LIMITS.examinees` applies to the row count. */
  rowsAreExaminees?: boolean;
  consumeRow(cells: string[], line: number): void;
  finish(): Result;
}

/** Consumes non-empty rows of any width. */
export type RawRowConsumer<Result> = Pick<RowConsumer<Result>, 'consumeRow' | 'finish'>;

/** Parses one type of table, such as responses, items or forms, independently of the file format. */
export interface TableParser<Result> {
  /** Likely column names, which distinguish the header row from titles and notes. */
  expectedHeaders: readonly string[];
  /** Whether a file's footers and section headings are skipped. */
  skipsNoteRows?: boolean;
  /** May take over a table that has a layout of its own. The consumer receives the rows after `firstRows`. */
  openRawTable?(firstRows: readonly TableRow[], origin: TableOrigin): RawRowConsumer<Result> | undefined;
  /** May supply the header of a file whose first row is data. */
  createMissingHeader?(firstRows: readonly TableRow[]): string[] | undefined;
  open(header: TableHeader): RowConsumer<Result>;
}

/** Returns the index of the header among `rows`, and the number of `expectedHeaders` that it matches. */
export function findHeader(
  rows: readonly string[][],
  expectedHeaders: readonly string[],
): { index: number; matchCount: number } {
  const expected = new Set(expectedHeaders.map(normalizeName));
  const filledCounts = rows.map((cells) => cells.filter((cell) => cell.trim() !== '').length);
  const maxFilledCount = Math.max(...filledCounts);
  // A title or note is narrower than the table.
  const firstWideIndex = filledCounts.findIndex((count) => count > maxFilledCount / 2);
  let best = { index: firstWideIndex, matchCount: 0 };
  rows.forEach((cells, index) => {
    const matchCount = new Set([...new Set(cells)].map(normalizeName).filter((name) => expected.has(name))).size;
    const isWider =
      matchCount > 0 && matchCount === best.matchCount && best.index < firstWideIndex && index >= firstWideIndex;
    if (matchCount > best.matchCount || isWider) best = { index, matchCount };
  });
  return best;
}

/** Accepts rows of text, locates the header, validates row widths, and forwards data rows to a `TableParser`. */
export class TableReader<Result> {
  readonly faults: FaultList;
  headerLine = 0;
  private bufferedRows: TableRow[] = [];
  private consumer?: RowConsumer<Result>;
  private headerWidth = 0;
  /** Differs from `headerWidth` only by trailing separators. */
  private rowWidth = 0;
  private unnamedColumns: number[] = [];
  private keepsEmptyRows = false;
  private isRaw = false;
  private isNoteRow?: (cells: readonly string[]) => boolean;
  private readonly skippedLines: number[] = [];

  constructor(
    private readonly parser: TableParser<Result>,
    private readonly origin: TableOrigin,
  ) {
    this.faults = new FaultList(origin.file);
  }

  /** The number of cells per row, once the layout is known to have one row per examinee. */
  get examineeWidth(): number | undefined {
    return this.consumer?.rowsAreExaminees ? Math.min(this.headerWidth, this.rowWidth) : undefined;
  }

  push(cells: string[], line: number): void {
    if (!this.keepsEmptyRows && isEmptyRow(cells) && !(this.origin.inMemory && !this.consumer)) return;
    if (this.consumer) return this.forwardRow(this.consumer, cells, line);
    if (cells.length > MAX_COLUMNS) {
      this.faults.addAndThrow({ line, code: 'column-limit-exceeded', parameters: { maxCount: MAX_COLUMNS } });
    }
    if (this.bufferedRows.push({ cells: [...cells], line }) === SAMPLE_ROW_COUNT) this.open();
  }

  finish(): Result {
    const result = (this.consumer ?? this.open()).finish();
    this.faults.throwIfAny();
    return result;
  }

  private forwardRow(consumer: RowConsumer<Result>, cells: string[], line: number): void {
    if (this.isRaw) return consumer.consumeRow(cells, line);
    if (this.isNoteRow?.(cells)) return void this.skippedLines.push(line);
    if (cells.length !== this.headerWidth && cells.length !== this.rowWidth) {
      const parameters = { cellCount: cells.length, expectedCount: this.headerWidth, firstCell: cells[0] };
      return this.faults.add({ line, code: 'table-row-width', parameters });
    }
    for (const k of this.unnamedColumns) {
      if (!cells[k]?.trim()) continue;
      return this.faults.add({
        line,
        column: String(k + 1),
        code: 'table-unnamed-column',
        parameters: { text: cells[k] },
      });
    }
    consumer.consumeRow(cells, line);
  }

  private open(): RowConsumer<Result> {
    const { bufferedRows, origin } = this;
    if (bufferedRows.every(({ cells }) => isEmptyRow(cells))) this.faults.addAndThrow({ code: 'table-empty' });
    this.consumer = this.parser.openRawTable?.(bufferedRows, origin);
    this.isRaw = this.consumer !== undefined;
    if (this.consumer) return this.consumer;
    const missingHeader = origin.inMemory ? undefined : this.parser.createMissingHeader?.(bufferedRows);
    if (missingHeader) bufferedRows.unshift({ cells: missingHeader, line: bufferedRows[0].line });
    const rows = bufferedRows.map(({ cells }) => cells);
    const index = origin.inMemory || missingHeader ? 0 : findHeader(rows, this.parser.expectedHeaders).index;
    const dataRows = bufferedRows.slice(index + 1);
    if (this.parser.skipsNoteRows && !origin.inMemory) this.isNoteRow = createNoteRowPredicate(dataRows);
    const sample = dataRows.filter(({ cells }) => !this.isNoteRow?.(cells));
    const header = this.readHeader(bufferedRows[index], sample);
    if (missingHeader) header.notes.push({ code: 'reading-missing-header' });

    const namedWidth = header.names.findLastIndex((name) => name !== '') + 1;
    const isPadded = header.sample.every(
      ({ cells }) => cells.length === header.sample[0].cells.length && isEmptyRow(cells.slice(namedWidth)),
    );
    this.headerLine = header.line;
    this.headerWidth = header.names.length;
    this.rowWidth = Math.max(namedWidth, (isPadded && header.sample[0]?.cells.length) || this.headerWidth);
    const columns = Array.from({ length: Math.max(this.headerWidth, this.rowWidth) }, (_, k) => k);
    this.unnamedColumns = columns.filter((k) => !header.names[k] && k !== header.rowNamesColumn);

    const consumer = this.parser.open(header);
    this.consumer = consumer;
    this.keepsEmptyRows = Boolean(origin.inMemory && consumer.rowsAreExaminees);
    this.bufferedRows = [];
    for (const { cells, line } of dataRows) this.push(cells, line);
    return consumer;
  }

  private readHeader({ cells, line }: TableRow, sample: TableRow[]): TableHeader {
    const faults: FaultList = this.faults;
    const names = cells.map((cell) => cell.trim());
    const columns = new Map(names.map((name, k) => [normalizeName(name), k]));
    const firstIndexByRepeat = new Map(findDuplicateNames(names).map(([first, repeat]) => [repeat, first]));
    const findColumn = (...aliases: string[]): number => {
      const column = aliases.map((name) => columns.get(normalizeName(name))).find((k) => k !== undefined) ?? -1;
      const firstIndex = firstIndexByRepeat.get(column);
      if (firstIndex === undefined) return column;
      const parameters = { name: names[column], columns: [firstIndex + 1, column + 1] };
      return faults.addAndThrow({ line, column: names[column], code: 'table-duplicate-header', parameters });
    };
    const renameColumn = (column: number, name: string): void => {
      names[column] = name;
      columns.set(normalizeName(name), column);
    };
    const requireColumn = (...aliases: string[]): number =>
      findColumn(...aliases) >= 0
        ? findColumn(...aliases)
        : faults.addAndThrow({ line, code: 'table-missing-column', parameters: { name: aliases[0] } });
    const rowNamesColumn = names[0] === '' && sample.some((row) => row.cells[0]?.trim()) ? 0 : -1;
    return {
      ...this.origin,
      names,
      line,
      sample,
      rowNamesColumn,
      faults,
      notes: [],
      skippedLines: this.skippedLines,
      findColumn,
      requireColumn,
      renameColumn,
    };
  }
}
