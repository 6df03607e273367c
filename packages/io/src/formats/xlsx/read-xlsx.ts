import { posix } from 'node:path';
import { type Control, InputError } from '@itemwise/schemas';
import { isEmptyRow } from '../../layouts/cells';
import { findHeader, SAMPLE_ROW_COUNT, type TableParser, TableReader } from '../../layouts/table-reader';
import { type Archive, createArchiveError } from '../archive';
import { decodeText } from '../text-decoder';
import { parseXml, selectElements, type XmlElement } from '../xml';
import { createNumberFormatters } from './number-formats';
import { SharedStringsHandler, SheetHandler, type WorkbookContext } from './sheet-handlers';
import { scanXmlPart } from './xml-scanner';

interface Sheet {
  name: string;
  path: string;
}

interface Workbook extends WorkbookContext {
  archive: Archive;
  /** The visible worksheets. */
  sheets: Sheet[];
}

async function openWorkbook(file: string, archive: Archive, control: Control): Promise<Workbook> {
  const parsePart = async (path: string | undefined): Promise<XmlElement> =>
    parseXml(file, path === undefined ? '' : decodeText(file, await archive.readBytes(path)));
  const workbook = await parsePart('xl/workbook.xml');
  const relationships = selectElements(await parsePart('xl/_rels/workbook.xml.rels'), 'Relationships', 'Relationship')
    .map(({ attributes: { Id, Type = '', Target = '' } }) => {
      return { id: Id, type: posix.basename(Type), path: posix.resolve('/xl', Target).slice(1) };
    })
    .filter(({ type, path }) => type === 'worksheet' || archive.paths.includes(path));
  const findPart = (partType: string): string | undefined => relationships.find(({ type }) => type === partType)?.path;
  const sheetPaths = new Map(
    relationships.filter(({ type }) => type === 'worksheet').map(({ id, path }) => [id, path]),
  );
  const sheets = selectElements(workbook, 'workbook', 'sheets', 'sheet').flatMap(({ attributes }) => {
    const path = sheetPaths.get(attributes.id);
    return path && (attributes.state ?? 'visible') === 'visible' ? [{ name: attributes.name ?? '', path }] : [];
  });
  if (sheets.length === 0 || new Set(sheets.map(({ path }) => path)).size < sheets.length)
    throw createArchiveError(file);

  const handler = new SharedStringsHandler();
  const stringsPath = findPart('sharedStrings');
  const scan = stringsPath === undefined ? undefined : scanXmlPart(file, archive, stringsPath, handler);
  while (scan && !(await scan.next()).done) control.signal?.throwIfAborted();
  const dateSystem = selectElements(workbook, 'workbook', 'workbookPr').at(0)?.attributes.date1904;
  const formatters = createNumberFormatters(await parsePart(findPart('styles')), /^(1|true)$/.test(dateSystem ?? ''));
  return { file, archive, sheets, strings: handler.strings, formatters };
}

/** Passes each row that has a value to `onRow`, until the sheet ends or `isDone` returns true. */
async function scanSheet(
  workbook: Workbook,
  { path }: Sheet,
  onRow: (cells: string[], line: number) => void,
  isDone: () => boolean,
): Promise<void> {
  const scan = scanXmlPart(workbook.file, workbook.archive, path, new SheetHandler(workbook, onRow));
  try {
    while (!isDone() && !(await scan.next()).done);
  } finally {
    await scan.return();
  }
}

/** The first non-empty rows of `sheet`, padded to one width. */
async function sampleSheet(workbook: Workbook, sheet: Sheet): Promise<string[][]> {
  const rows: string[][] = [];
  const isFull = (): boolean => rows.length === SAMPLE_ROW_COUNT;
  await scanSheet(workbook, sheet, (cells) => isFull() || isEmptyRow(cells) || rows.push([...cells]), isFull);
  return rows.map((cells) => rows[rows.length - 1].map((_, k) => cells[k] ?? ''));
}

/** Selects the sheet whose header matches the most `expectedHeaders`, or else the only sheet with a table. */
async function selectSheet(
  workbook: Workbook,
  expectedHeaders: readonly string[],
): Promise<{ sheet: Sheet; width: number } | undefined> {
  const ranked = [];
  for (const sheet of workbook.sheets) {
    const rows = await sampleSheet(workbook, sheet);
    const width = rows[0]?.length ?? 0;
    const size = Math.min(rows.length, 2) * Math.min(width, 2);
    ranked.push({ sheet, width, rank: size === 0 ? 0 : 5 * findHeader(rows, expectedHeaders).matchCount + size });
  }
  const maxRank = ranked.reduce((max, { rank }) => Math.max(max, rank), 1);
  const candidates = ranked.filter(({ rank }) => rank === maxRank);
  if (candidates.length <= 1) return candidates[0];
  const parameters = { sheets: candidates.map(({ sheet }) => sheet.name) };
  throw new InputError({ file: workbook.file, code: 'xlsx-ambiguous-sheet', parameters });
}

/** Streams one visible sheet through `parser`. Only the shared strings and the compressed bytes stay in memory. */
export async function readXlsx<Result>(
  file: string,
  archive: Archive,
  parser: TableParser<Result>,
  control: Control,
): Promise<Result> {
  const workbook = await openWorkbook(file, archive, control);
  const selected = await selectSheet(workbook, parser.expectedHeaders);
  const reader = new TableReader(parser, { file, isWorkbook: true });
  if (selected) {
    const { sheet, width } = selected;
    const pushRow = (cells: string[], line: number): void => {
      while (cells.length < width) cells.push('');
      const isPadded = cells.length > width && isEmptyRow(cells.slice(width));
      reader.push(isPadded ? cells.slice(0, width) : cells, line);
    };
    await scanSheet(workbook, sheet, pushRow, () => control.signal?.aborted ?? false);
  }
  control.signal?.throwIfAborted();
  return reader.finish();
}
