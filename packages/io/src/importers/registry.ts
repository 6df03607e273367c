import { makeNamesUnique, normalizeName } from '@itemwise/responses';
import { type ExportFormat, InputError, LIMITS, type TestDefinition } from '@itemwise/schemas';
import { copyString } from '../layouts/cells';
import { createNoteRowPredicate } from '../layouts/note-rows';
import type { RawRowConsumer, TableRow } from '../layouts/table-reader';
import type { ExportContent, Importer, TableImporter, TextImporter } from './importer';
import { brightspaceImporter } from './vendors/brightspace';
import { gradescopeImporter, zipGradeImporter } from './vendors/bubble-sheets';
import { canvasClassicImporter, canvasNewQuizzesImporter } from './vendors/canvas';
import { googleFormsImporter } from './vendors/google-forms';
import { remarkImporter, scantronImporter } from './vendors/key-rows';
import { moodleGradesImporter, moodleResponsesImporter } from './vendors/moodle';
import { qtiResultsImporter } from './vendors/qti-results';
import { qualtricsImporter } from './vendors/qualtrics';
import { rexamsNopsImporter } from './vendors/rexams-nops';
import { winstepsImporter } from './vendors/winsteps';

/** In the order in which they are tried. The least specific layouts come last. */
const IMPORTERS: readonly Importer[] = [
  canvasClassicImporter,
  canvasNewQuizzesImporter,
  moodleGradesImporter,
  moodleResponsesImporter,
  brightspaceImporter,
  googleFormsImporter,
  gradescopeImporter,
  zipGradeImporter,
  rexamsNopsImporter,
  qualtricsImporter,
  winstepsImporter,
  qtiResultsImporter,
  scantronImporter,
  remarkImporter,
];

/** An export's header may be below this many titles or notes. */
const MAX_TITLE_ROWS = 8;

export interface RecognizedExport {
  file: string;
  format: ExportFormat;
  content: ExportContent;
}

const listImporters = (format: TestDefinition['format']): Importer[] =>
  IMPORTERS.filter((importer) => format === undefined || importer.format === format);

export function findTextImporter(prefix: string, { format }: TestDefinition): TextImporter | undefined {
  return listImporters(format).find(
    (importer): importer is TextImporter => 'recognizeText' in importer && importer.recognizeText(prefix),
  );
}

const trimRow = (cells: string[], line: number): TableRow => ({
  cells: cells.map((cell) => copyString(cell.trim())),
  line,
});

function createRowCollector(
  file: string,
  importer: TableImporter,
  [header, ...sample]: TableRow[],
): RawRowConsumer<RecognizedExport> {
  const rows: TableRow[] = [];
  const width = header.cells.findLastIndex((name) => name !== '') + 1;
  const isNoteRow = createNoteRowPredicate(sample);
  const noteLines: number[] = [];
  let cellCount = 0;
  const consumeRow = (cells: string[], line: number): void => {
    cellCount += cells.length;
    if (cellCount > LIMITS.exportCells)
      throw new InputError({ file, code: 'export-too-large', parameters: { maxCount: LIMITS.exportCells } });
    if (isNoteRow(cells)) return void noteLines.push(line);
    const row = trimRow(cells, line);
    // A scanner's key row may stop before the sheet's last, unused answers.
    const hasExtraCells = importer.format !== 'scantron' && row.cells.some((cell, k) => k >= width && cell !== '');
    if (cells.length < width || hasExtraCells) {
      const parameters = { cellCount: cells.length, expectedCount: width, firstCell: cells[0].slice(0, 200) };
      throw new InputError({ file, line, code: 'table-row-width', parameters });
    }
    if (row.cells.some((cell) => cell !== '')) rows.push(row);
  };
  for (const { cells, line } of sample) consumeRow(cells, line);
  const table = { file, header: { ...header, cells: header.cells.slice(0, width) }, rows };
  const finish = (): RecognizedExport => {
    const content = importer.readTable(table);
    const skippedLines = [...(content.skippedLines ?? []), ...noteLines];
    return { file, format: importer.format, content: { ...content, skippedLines } };
  };
  return { consumeRow, finish };
}

/** Returns a consumer for the remaining rows, if an importer recognises the table that starts with `firstRows`. */
export function openTableExport(
  file: string,
  firstRows: readonly TableRow[],
  { format, items = [] }: TestDefinition,
): RawRowConsumer<RecognizedExport> | undefined {
  const rows = firstRows.map(({ cells, line }) => trimRow(cells, line));
  const namesItems = (names: string[]): boolean => {
    const normalized = new Set(names.map(normalizeName));
    return items.filter(({ name }) => normalized.has(normalizeName(name))).length > items.length / 2;
  };
  const countFilled = ({ cells }: TableRow): number => cells.filter((cell) => cell !== '').length;
  const maxFilledCount = Math.max(...rows.map(countFilled));
  const index = rows.findIndex((row) => countFilled(row) > maxFilledCount / 2);
  if (index >= 0 && index <= MAX_TITLE_ROWS) {
    const names = rows[index].cells;
    const importer = listImporters(format).find(
      (candidate): candidate is TableImporter =>
        'recognizeHeader' in candidate && candidate.recognizeHeader(names, rows.slice(index + 1)),
    );
    if (importer && !importer.namesQuestionsByColumn && namesItems(names)) return undefined;
    if (importer) return createRowCollector(file, importer, rows.slice(index));
  }
  if (format === undefined || format === 'table') return undefined;
  throw new InputError({ file, code: 'export-format-mismatch', parameters: { format } });
}

/** Joins exports of one format, such as a file for each examinee or version. Questions and columns match by name. */
export function mergeExports(file: string, exports: RecognizedExport[]): RecognizedExport {
  const [{ format, content }] = exports;
  if (exports.length === 1) return { file, format, content };
  const other = exports.find((each) => each.format !== format);
  if (other) throw new InputError({ file: other.file, code: 'export-format-mismatch', parameters: { format } });
  const contents = exports.map((each) => each.content);
  const questions = [...new Set(contents.flatMap((each) => makeNamesUnique(each.questions)))];
  const personColumns = [...new Set(contents.flatMap((each) => each.personColumns))];
  const attemptCount = contents.reduce((sum, { attempts }) => sum + attempts.length, 0);
  if (attemptCount * questions.length > LIMITS.exportCells)
    throw new InputError({ file, code: 'export-too-large', parameters: { maxCount: LIMITS.exportCells } });
  const attempts = contents.flatMap((each, fileIndex) => {
    const questionIndices = new Map(makeNamesUnique(each.questions).map((name, q) => [name, q]));
    const fieldIndices = personColumns.map((name) => each.personColumns.indexOf(name));
    return each.attempts.map((attempt) => ({
      ...attempt,
      // Each file with a key row of its own may be a version.
      version: attempt.version ?? (each.keyLine === undefined ? undefined : String(fileIndex + 1)),
      fields: fieldIndices.map((k) => attempt.fields[k] ?? ''),
      answers: questions.map((name) => attempt.answers[questionIndices.get(name) ?? -1]),
    }));
  });
  const skippedLines = contents.flatMap((each) => each.skippedLines ?? []);
  return { file, format, content: { ...content, questions, personColumns, attempts, skippedLines } };
}
