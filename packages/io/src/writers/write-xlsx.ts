import { constants, deflateRawSync } from 'node:zlib';
import { LIMITS, type OutputCell, type OutputTable, truncateText } from '@itemwise/schemas';
import { Zip, ZipPassThrough } from 'fflate';
import { serializeNonFinite, serializeNumber } from './number-format';

const MAX_SHEET_ROWS = 1_048_576;
/** Keeps a sheet below the 4 GB limit of a zip entry without ZIP64. */
const MAX_SHEET_CHARACTERS = 1024 ** 3;
const CHUNK_CHARACTERS = 256 * 1024;

const XML_DECLARATION = '<?xml version="1.0" encoding="UTF-8" standalone="yes"?>\n';
const SCHEMA_BASE_URL = 'http://schemas.openxmlformats.org';
const MAIN_NAMESPACE = `${SCHEMA_BASE_URL}/spreadsheetml/2006/main`;
const RELATIONSHIPS_NAMESPACE = `${SCHEMA_BASE_URL}/officeDocument/2006/relationships`;
const CONTENT_TYPE_PREFIX = 'application/vnd.openxmlformats';

/** A zip entry compressed by Node's zlib. Z_SYNC_FLUSH byte-aligns each chunk, so they form one DEFLATE stream. */
class DeflatedEntry extends ZipPassThrough {
  override compression = 8;

  protected override process(chunk: Uint8Array, final: boolean): void {
    const finishFlush = final ? constants.Z_FINISH : constants.Z_SYNC_FLUSH;
    this.ondata(null, deflateRawSync(chunk, { level: 1, finishFlush }), final);
  }
}

function formatColumnLetters(k: number): string {
  return (k >= 26 ? formatColumnLetters(Math.floor(k / 26) - 1) : '') + String.fromCharCode(65 + (k % 26));
}

const ENTITIES: Record<string, string> = { '&': '&amp;', '<': '&lt;', '>': '&gt;' };
/** Markup characters, characters that XML 1.0 forbids, and literal text that resembles an `_xHHHH_` escape. */
const NEEDS_ESCAPING = /[&<>]|[^\t\n\x20-\ufffd]|_(?=x[\da-f]{4}_)/gi;

function escapeXmlText(text: string): string {
  return text.replace(
    NEEDS_ESCAPING,
    (character) => ENTITIES[character] ?? `_x${character.charCodeAt(0).toString(16).toUpperCase().padStart(4, '0')}_`,
  );
}

function formatCellXml(cell: OutputCell | undefined, reference: string): string {
  if (typeof cell === 'number') {
    if (Number.isFinite(cell)) return `<c r="${reference}"><v>${serializeNumber(cell)}</v></c>`;
    return formatCellXml(serializeNonFinite(cell), reference);
  }
  if (typeof cell === 'boolean') return `<c r="${reference}" t="b"><v>${Number(cell)}</v></c>`;
  if (!cell) return '';
  const space = cell === cell.trim() ? '' : ' xml:space="preserve"';
  return `<c r="${reference}" t="inlineStr"><is><t${space}>${escapeXmlText(truncateText(cell, LIMITS.carriedCharacters))}</t></is></c>`;
}

/** The package parts that reference the sheets, by path. */
function createWorkbookParts(sheetCount: number): Record<string, string> {
  const formatPerSheet = (formatEntry: (n: number) => string): string =>
    Array.from({ length: sheetCount }, (_, s) => formatEntry(s + 1)).join('');
  const formatRelationships = (entries: string): string =>
    `<Relationships xmlns="${SCHEMA_BASE_URL}/package/2006/relationships">${entries}</Relationships>`;
  const formatOverride = (part: string, type: string): string =>
    `<Override PartName="/xl/${part}.xml" ContentType="${CONTENT_TYPE_PREFIX}-officedocument.spreadsheetml.${type}+xml"/>`;
  return {
    '[Content_Types].xml':
      `<Types xmlns="${SCHEMA_BASE_URL}/package/2006/content-types">` +
      `<Default Extension="rels" ContentType="${CONTENT_TYPE_PREFIX}-package.relationships+xml"/>` +
      '<Default Extension="xml" ContentType="application/xml"/>' +
      `${formatOverride('workbook', 'sheet.main')}${formatPerSheet((n) => formatOverride(`worksheets/sheet${n}`, 'worksheet'))}</Types>`,
    '_rels/.rels': formatRelationships(
      `<Relationship Id="rId1" Type="${RELATIONSHIPS_NAMESPACE}/officeDocument" Target="xl/workbook.xml"/>`,
    ),
    'xl/workbook.xml':
      `<workbook xmlns="${MAIN_NAMESPACE}" xmlns:r="${RELATIONSHIPS_NAMESPACE}"><sheets>` +
      `${formatPerSheet((n) => `<sheet name="Sheet${n}" sheetId="${n}" r:id="rId${n}"/>`)}</sheets></workbook>`,
    'xl/_rels/workbook.xml.rels': formatRelationships(
      formatPerSheet(
        (n) =>
          `<Relationship Id="rId${n}" Type="${RELATIONSHIPS_NAMESPACE}/worksheet" Target="worksheets/sheet${n}.xml"/>`,
      ),
    ),
  };
}

/** Streams one worksheet into the archive. */
class SheetWriter {
  private readonly entry: DeflatedEntry;
  private readonly letters: string[];
  private xml = `${XML_DECLARATION}<worksheet xmlns="${MAIN_NAMESPACE}"><sheetData>`;
  private characterCount = 0;
  rowCount = 0;

  constructor(zip: Zip, sheetNumber: number, header: string[]) {
    this.entry = new DeflatedEntry(`xl/worksheets/sheet${sheetNumber}.xml`);
    zip.add(this.entry);
    this.letters = header.map((_, k) => formatColumnLetters(k));
    this.addRow((k) => header[k]);
  }

  get isTooLarge(): boolean {
    return this.characterCount > MAX_SHEET_CHARACTERS;
  }

  addRow(getCell: (column: number) => OutputCell): void {
    const row = String(++this.rowCount);
    let xml = `<row r="${row}">`;
    for (let k = 0; k < this.letters.length; k++) xml += formatCellXml(getCell(k), this.letters[k] + row);
    this.xml += `${xml}</row>`;
    if (this.xml.length < CHUNK_CHARACTERS) return;
    this.entry.push(Buffer.from(this.xml));
    this.characterCount += this.xml.length;
    this.xml = '';
  }

  end(): void {
    this.entry.push(Buffer.from(`${this.xml}</sheetData></worksheet>`), true);
  }
}

/** Yields a workbook's bytes. `tables` are successive pages of one table. Each sheet repeats the header. */
export async function* generateXlsxBytes(
  tables: AsyncIterable<OutputTable> | Iterable<OutputTable>,
  maxSheetRows = MAX_SHEET_ROWS,
): AsyncGenerator<Uint8Array> {
  const pendingChunks: Uint8Array[] = [];
  const zip = new Zip((error, bytes) => {
    if (error) throw error;
    pendingChunks.push(bytes);
  });
  let sheetCount = 0;
  let sheet: SheetWriter | undefined;
  for await (const table of tables) {
    const header = table.map((column) => column.name);
    sheet ??= new SheetWriter(zip, ++sheetCount, header);
    for (let row = 0; row < (table[0]?.values.length ?? 0); row++) {
      if (sheet.rowCount === maxSheetRows || sheet.isTooLarge) {
        sheet.end();
        sheet = new SheetWriter(zip, ++sheetCount, header);
      }
      sheet.addRow((k) => table[k].values[row]);
      if (pendingChunks.length > 0) yield Buffer.concat(pendingChunks.splice(0));
    }
  }
  (sheet ?? new SheetWriter(zip, ++sheetCount, [])).end();
  for (const [path, xml] of Object.entries(createWorkbookParts(sheetCount))) {
    const entry = new DeflatedEntry(path);
    zip.add(entry);
    entry.push(Buffer.from(XML_DECLARATION + xml), true);
  }
  zip.end();
  yield Buffer.concat(pendingChunks);
}
