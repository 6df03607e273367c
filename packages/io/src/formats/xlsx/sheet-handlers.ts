import { InputError } from '@itemwise/schemas';
import { copyString } from '../../layouts/cells';
import { createArchiveError } from '../archive';
import { formatGeneralNumber, type NumberFormatter } from './number-formats';
import { packName, type XmlHandler } from './xml-scanner';

const MAX_SPANNED_CELLS = 20_000_000;
const MAX_SHEET_ROWS = 1_048_576;
const MAX_SHEET_COLUMNS = 16_384;
/** The text of a formula cell that has no stored value. It is a fault wherever a score or a mark is expected. */
const UNCALCULATED_FORMULA = '#FORMULA (no stored value)';

const ROW = packName('row');
const CELL = packName('c');
const VALUE = packName('v');
const FORMULA = packName('f');
const TEXT = packName('t');
const STRING_ITEM = packName('si');
const PHONETIC_RUN = packName('rPh');
const REFERENCE_ATTRIBUTE = packName('r');
const STYLE_ATTRIBUTE = packName('s');
const TYPE_ATTRIBUTE = packName('t');

const CELL_START = '<c r="';
const CELL_END = '</c>';
const MAX_CACHED_CELLS = 10_000;
const MAX_CACHED_LENGTH = 200;

type CellType = 'number' | 'shared' | 'boolean' | 'text';

function parseCellType(source: string, start: number, end: number): CellType {
  if (end - start > 1) return 'text';
  const letter = source[start];
  return letter === 's' ? 'shared' : letter === 'n' ? 'number' : letter === 'b' ? 'boolean' : 'text';
}

/** The index of the column whose letters start at `start`. */
function parseColumnIndex(source: string, start: number, end: number): number {
  let column = 0;
  for (let offset = start; offset < end && source.charCodeAt(offset) > 64; offset++)
    column = 26 * column + (source.charCodeAt(offset) & 31);
  return column - 1;
}

function unescapeText(text: string): string {
  if (text.length < 7) return text;
  return text.replace(/_x([\da-f]{4})_/gi, (_, code: string) => String.fromCharCode(parseInt(code, 16)));
}

export class SharedStringsHandler implements XmlHandler {
  readonly strings: string[] = [];
  isCollecting = false;
  text = '';
  private isPhonetic = false;

  openElement(name: number): void {
    if (name === PHONETIC_RUN) this.isPhonetic = true;
    this.isCollecting = name === TEXT && !this.isPhonetic;
  }

  setAttribute(): void {}

  feed(xml: string, tokenize: (xml: string) => void): void {
    tokenize(xml);
  }

  closeElement(name: number): void {
    this.isCollecting = false;
    if (name === PHONETIC_RUN) this.isPhonetic = false;
    if (name !== STRING_ITEM) return;
    this.strings.push(copyString(unescapeText(this.text)));
    this.text = '';
  }
}

export interface WorkbookContext {
  file: string;
  strings: string[];
  formatters: NumberFormatter[];
}

/** Assembles a sheet's rows. `onRow` receives a reused array, which is as wide as the widest row so far. */
export class SheetHandler implements XmlHandler {
  isCollecting = false;
  text = '';
  private readonly cells: string[] = [];
  private element = 0;
  private row = 0;
  private column = -1;
  private type: CellType = 'number';
  private style = 0;
  private hasFormula = false;
  private hasValue = false;
  private isPhonetic = false;
  private isRowEmpty = true;
  private cellCount = 0;
  /** From a cell's XML after its reference to its text. */
  private readonly textCache = new Map<string, string>();
  /** Whether the tokenizer's last input ended with a complete cell that has a value. */
  private isAfterCell = false;
  private openedCellCount = 0;

  constructor(
    private readonly workbook: WorkbookContext,
    private readonly onRow: (cells: string[], line: number) => void,
  ) {}

  /** Most cells repeat an earlier one apart from their reference, so each distinct cell is tokenized only once. */
  feed(xml: string, tokenize: (xml: string) => void): void {
    let start = 0;
    for (let end = xml.indexOf(CELL_END); end >= 0; end = xml.indexOf(CELL_END, start)) {
      const isPlain = this.isAfterCell && xml.startsWith(CELL_START, start);
      const content = isPlain ? xml.slice(xml.indexOf('"', start + CELL_START.length), end) : '';
      const cached = this.textCache.get(content);
      if (cached === undefined) {
        this.isAfterCell = false;
        this.openedCellCount = 0;
        tokenize(xml.slice(start, end + CELL_END.length));
        const isCacheable = content !== '' && content.length < MAX_CACHED_LENGTH && this.openedCellCount === 1;
        if (isCacheable && this.isAfterCell && this.textCache.size < MAX_CACHED_CELLS)
          this.textCache.set(copyString(content), copyString(this.formatCell()));
      } else {
        this.column = parseColumnIndex(xml, start + CELL_START.length, end);
        this.storeCell(cached);
      }
      start = end + CELL_END.length;
    }
    if (start === xml.length) return;
    tokenize(xml.slice(start));
    this.isAfterCell = false;
  }

  openElement(name: number): void {
    this.element = name;
    if (name === CELL) {
      this.openedCellCount++;
      this.column++;
      this.type = 'number';
      this.style = 0;
      this.hasFormula = false;
      this.hasValue = false;
      this.text = '';
    } else if (name === VALUE || name === TEXT) {
      this.isCollecting = !this.isPhonetic;
      this.hasValue = true;
    } else if (name === ROW) {
      this.row++;
      this.column = -1;
    } else if (name === FORMULA) this.hasFormula = true;
    else if (name === PHONETIC_RUN) this.isPhonetic = true;
  }

  setAttribute(name: number, source: string, start: number, end: number): void {
    if (this.element === ROW && name === REFERENCE_ATTRIBUTE) this.row = Number(source.slice(start, end));
    if (this.element !== CELL) return;
    if (name === REFERENCE_ATTRIBUTE) {
      this.column = parseColumnIndex(source, start, end);
      if (this.isRowEmpty) this.row = Number(/\d+/.exec(source.slice(start, end))?.[0] ?? this.row);
    } else if (name === TYPE_ATTRIBUTE) this.type = parseCellType(source, start, end);
    else if (name === STYLE_ATTRIBUTE) this.style = Number(source.slice(start, end));
  }

  closeElement(name: number): void {
    this.isCollecting = false;
    this.isAfterCell = name === CELL && this.hasValue;
    if (name === CELL) this.storeCell(this.formatCell());
    else if (name === ROW) this.finishRow();
    else if (name === PHONETIC_RUN) this.isPhonetic = false;
  }

  private formatCell(): string {
    const { text, type, workbook } = this;
    if (text === '') return this.hasFormula && !(this.hasValue && type === 'text') ? UNCALCULATED_FORMULA : '';
    if (type === 'number') return (workbook.formatters[this.style] ?? formatGeneralNumber)(text);
    if (type === 'text') return unescapeText(text);
    if (type === 'boolean') return text === '0' ? 'FALSE' : 'TRUE';
    const shared = workbook.strings[Number(text)];
    if (shared === undefined) throw createArchiveError(workbook.file);
    return shared;
  }

  private storeCell(text: string): void {
    const { cells, column } = this;
    if (text === '') return;
    if (!(column >= 0 && column < MAX_SHEET_COLUMNS)) throw createArchiveError(this.workbook.file);
    while (cells.length < column) cells.push('');
    cells[column] = text;
    this.isRowEmpty = false;
  }

  private finishRow(): void {
    const { cells, row } = this;
    if (!this.isRowEmpty) this.cellCount = Math.max(this.cellCount + cells.length, row * cells.length);
    if (!(row <= MAX_SHEET_ROWS) || this.cellCount > MAX_SPANNED_CELLS) {
      const { file } = this.workbook;
      throw new InputError({ file, code: 'xlsx-too-many-cells', parameters: { maxCount: MAX_SPANNED_CELLS } });
    }
    if (this.isRowEmpty) return;
    this.onRow(cells, row);
    cells.fill('');
    this.isRowEmpty = true;
  }
}
