// Scanner files in which one row holds the key.
import { InputError } from '@itemwise/schemas';
import {
  isDescriptiveHeader,
  KEY_ROW_LABEL,
  normalizeKeyCell,
  PERSON_ID_HEADER,
  TASK_HEADER,
  VERSION_HEADER,
} from '../../layouts/responses/column-vocabulary';
import { UNIDENTIFIED_MARKS } from '../../layouts/cells';
import type { TableRow } from '../../layouts/table-reader';
import type { Answer, TableImporter } from '../importer';
import { clearBlankCode, LETTER_SYNTAX } from '../mark-syntax';
import { parseOptionalNumber, readAttemptRows } from '../table-access';

const MIN_ROWS_TO_MATCH_KEY = 5;
const MIN_NUMBERED_QUESTIONS = 4;

const readAnswers = (cells: string[], keys: string[] | undefined, columns: number[]): Answer[] =>
  columns.map((k) => ({ text: clearBlankCode(cells[k]), key: normalizeKeyCell(keys?.[k] ?? '') || undefined }));

/** The name, the id and the score precede the answers. */
const SCANTRON_COLUMNS = ['name', 'student id', 'score'];

export const scantronImporter: TableImporter = {
  format: 'scantron',
  recognizeHeader([label, ...cells]) {
    const keys = cells.slice(2).filter((cell) => cell !== '');
    const isNumbering = keys.every((key, k) => k === 0 || Number(key) === Number(keys[k - 1]) + 1);
    return (
      KEY_ROW_LABEL.test(label) &&
      cells.slice(0, 2).every((cell) => /^[\d.,]*$/.test(cell)) &&
      keys.every((key) => /^([A-J]+|\d)$/i.test(key)) &&
      !isNumbering
    );
  },
  readTable({ file, header: keyRow, rows }) {
    const keys = keyRow.cells;
    const repeated = rows.find(({ cells }) => KEY_ROW_LABEL.test(cells[0]));
    if (repeated) throw new InputError({ file, line: repeated.line, code: 'export-repeated-key-row' });
    const columns = [...keys.keys()].filter((k) => k >= SCANTRON_COLUMNS.length && keys[k] !== '');
    const attempts = readAttemptRows(
      { header: { ...keyRow, cells: SCANTRON_COLUMNS }, rows },
      {
        questionColumns: [],
        idPatterns: [/id/, /name/],
        readAttempt: ({ cells }) => ({
          answers: readAnswers(cells, keys, columns),
          total: parseOptionalNumber(cells[2]),
          maxTotal: parseOptionalNumber(keys[2]) || undefined,
        }),
      },
    );
    const questions = columns.map((k) => `Q${k - SCANTRON_COLUMNS.length + 1}`);
    return { ...attempts, questions, syntax: LETTER_SYNTAX, keyLine: keyRow.line };
  },
};

/** The index of the cell that labels a key row, or -1. `Key` beside an ordinary id is a surname. */
function findKeyLabel({ cells }: TableRow, names: string[]): number {
  const label = cells.slice(0, 4).findIndex((cell) => KEY_ROW_LABEL.test(cell));
  const hasOrdinaryId = names.some(
    (name, k) => k !== label && PERSON_ID_HEADER.test(name) && !/^(0*|9+)$/.test(cells[k]),
  );
  return cells[label] === 'Key' && hasOrdinaryId ? -1 : label;
}

/** Whether the row gives each question's points or topic: where the keys are letters, every cell has a digit or a word. */
function isAnnotationRow({ cells }: TableRow, letterColumns: number[]): boolean {
  const isAnnotation = (text: string): boolean =>
    /\d|\p{L}{3}/u.test(text) && LETTER_SYNTAX.splitMarks(text)[0] === text && clearBlankCode(text) !== '';
  return (
    letterColumns.length >= MIN_NUMBERED_QUESTIONS &&
    letterColumns.every((k) => isAnnotation(cells[k]) && !UNIDENTIFIED_MARKS.test(cells[k]))
  );
}

/** A sheet's formulas, such as a count or a grade, may also have been filled into the key row, after the numbered questions. */
function excludeTrailingTotals(names: string[], columns: number[]): number[] {
  const numbered = columns.filter((k) => /\d/.test(names[k]));
  if (numbered.length < Math.max(MIN_NUMBERED_QUESTIONS, columns.length / 2)) return columns;
  return columns.filter(
    (k) => k <= numbered[numbered.length - 1] || (TASK_HEADER.test(names[k]) && !/correct/i.test(names[k])),
  );
}

/** Any table with a header and a row labelled `KEY`, or one such row for each version. */
export const remarkImporter: TableImporter = {
  format: 'remark',
  recognizeHeader(names, rows) {
    const keyRow = rows.find((row) => findKeyLabel(row, names) >= 0);
    if (!keyRow || names.some((name) => /^(item|question)$/i.test(name))) return false;
    const label = findKeyLabel(keyRow, names);
    const isLabelColumn = label === 0 || isDescriptiveHeader(names[label] ?? '');
    const filledCells = [...keyRow.cells.keys()].filter((k) => k !== label && keyRow.cells[k] !== '');
    // A row that counts the right answers has numbers that no examinee gave.
    const isUnmatchedNumber = (k: number): boolean =>
      parseOptionalNumber(keyRow.cells[k]) !== undefined &&
      !rows.some((row) => row !== keyRow && row.cells[k] === keyRow.cells[k]);
    const isCountRow =
      rows.length > MIN_ROWS_TO_MATCH_KEY && filledCells.filter(isUnmatchedNumber).length > filledCells.length / 2;
    return isLabelColumn && !isCountRow && filledCells.length > 1 && filledCells.every((k) => names[k]);
  },
  readTable(table) {
    const names = table.header.cells;
    const labelColumn = table.rows.map((row) => findKeyLabel(row, names)).find((k) => k >= 0) ?? 0;
    const isKeyRow = (row: TableRow): boolean => findKeyLabel(row, names) === labelColumn;
    const keyRows = table.rows.filter(isKeyRow);
    const versionColumn = names.findIndex((name) => VERSION_HEADER.test(name));
    const getVersion = (cells: string[]): string => cells[versionColumn]?.toUpperCase() ?? '';
    const keysByVersion = new Map<string, string[]>();
    for (const { cells, line } of keyRows) {
      if (keysByVersion.getOrInsert(getVersion(cells), cells) !== cells)
        throw new InputError({ file: table.file, line, code: 'export-repeated-key-row' });
    }
    // A column of numbers without a key holds the scores of an essay.
    const hasKey = (k: number): boolean => keyRows.some(({ cells }) => clearBlankCode(cells[k]) !== '');
    const letterColumns = excludeTrailingTotals(
      names,
      [...names.keys()].filter((k) => k !== versionColumn && keyRows.some(({ cells }) => /^[A-J]$/i.test(cells[k]))),
    );
    const skippedRows = table.rows.filter((row) => isAnnotationRow(row, letterColumns));
    const rows = table.rows.filter((row) => !isKeyRow(row) && !skippedRows.includes(row));
    const isEssay = (k: number): boolean =>
      /^(q|question|item|essay)[\s._]*\d*$/i.test(names[k]) &&
      rows.some(({ cells }) => parseOptionalNumber(cells[k]) !== undefined);
    const columns = excludeTrailingTotals(
      names,
      [...names.keys()].filter(
        (k) => k > labelColumn && names[k] !== '' && !isDescriptiveHeader(names[k]) && (hasKey(k) || isEssay(k)),
      ),
    );
    // Among keys that are letters, a number that bounds every answer from above is an essay's maximum.
    const hasMaximum = (k: number): boolean => {
      const maximum = parseOptionalNumber(keyRows[0].cells[k]) ?? NaN;
      const points = rows.flatMap(({ cells }) =>
        clearBlankCode(cells[k]) ? (parseOptionalNumber(cells[k]) ?? NaN) : [],
      );
      const isTask =
        points.includes(0) || (TASK_HEADER.test(names[k]) && !/\d/.test(names[k])) || /essay/i.test(names[k]);
      return (
        letterColumns.length > 0 && isTask && maximum > 0 && points.every((value) => value >= 0 && value <= maximum)
      );
    };
    const essayColumns = new Set(columns.filter((k) => !hasKey(k) || hasMaximum(k)));
    const attempts = readAttemptRows(
      { ...table, rows },
      {
        questionColumns: columns,
        idPatterns: [PERSON_ID_HEADER, { test: (name) => name === names[labelColumn] }],
        readAttempt({ cells, line }) {
          const version = getVersion(cells);
          const keys =
            keysByVersion.get(version) ??
            (version === '' && keyRows.length === 1 ? keyRows[0].cells : undefined) ??
            keysByVersion.get('');
          const answers = readAnswers(cells, keys, columns).map((answer, q): Answer => {
            const isOpen = essayColumns.has(columns[q]);
            return isOpen ? { text: answer.text, points: parseOptionalNumber(answer.text), type: 'open' } : answer;
          });
          if (!keys && answers.some(({ text }) => text !== '')) {
            const parameters = { form: version, forms: [...keysByVersion.keys()] };
            throw new InputError({ file: table.file, line, code: 'row-unknown-form', parameters });
          }
          return { answers, version: version || undefined };
        },
      },
    );
    const questions = columns.map((k) => names[k]);
    return {
      ...attempts,
      questions,
      syntax: LETTER_SYNTAX,
      keyLine: keyRows[0]?.line,
      skippedLines: skippedRows.map(({ line }) => line),
    };
  },
};
