import type { Answer, TableImporter } from '../importer';
import { createSeparatorSplitter, type MarkSyntax } from '../mark-syntax';
import { findColumn, hasColumns, parseOptionalNumber, readAttemptRows, readPoints } from '../table-access';

const ID_PATTERNS = [/^sis_?id$/i, /^id$/i];

/** Canvas joins marks with a bare comma. It escapes commas only in questions that take several marks. */
const splitAtCommas = createSeparatorSplitter(/(?<!\\),(?! )/);
const SYNTAX: MarkSyntax = {
  splitMarks: (text) => splitAtCommas(text).map((mark) => mark.replaceAll('\\,', ',')),
  listEvidence: /\\,/,
};

/** A question's column is headed `id: text`, and is followed by one that is headed with its points. */
function findClassicQuestions(names: string[]): number[] {
  return [...names.keys()].filter((k) => /^\d+:/.test(names[k]) && parseOptionalNumber(names[k + 1]) !== undefined);
}

export const canvasClassicImporter: TableImporter = {
  format: 'canvas-classic',
  namesQuestionsByColumn: true,
  recognizeHeader: (names) => findClassicQuestions(names).some((k) => k > 0),
  readTable(table) {
    const names = table.header.cells;
    const columns = findClassicQuestions(names);
    const maxPoints = columns.map((k) => parseOptionalNumber(names[k + 1]));
    const attemptColumn = findColumn(names, 'attempt');
    const attempts = readAttemptRows(table, {
      questionColumns: columns.flatMap((k) => [k, k + 1]),
      idPatterns: ID_PATTERNS,
      readAttempt: (row) => ({
        sequence: parseOptionalNumber(row.cells[attemptColumn]) ?? 0,
        // A question that was not drawn has no points, whereas an omitted one has 0.
        answers: columns.map((k, q) =>
          row.cells[k] === '' && row.cells[k + 1] === ''
            ? undefined
            : { text: row.cells[k], points: readPoints(table, row, k + 1), maxPoints: maxPoints[q] },
        ),
      }),
    });
    return { ...attempts, questions: columns.map((k) => names[k]), syntax: SYNTAX, drawsQuestions: true };
  },
};

const NEW_QUIZ_TYPES = new Map<string, Answer['type']>([
  ['choice', 'single'],
  ['true-false', 'single'],
  ['multi-answer', 'multiple'],
]);

/** Each question has the columns `ItemID`, `ItemType`, its text, `EarnedPoints` and `Status`. */
export const canvasNewQuizzesImporter: TableImporter = {
  format: 'canvas-new-quizzes',
  namesQuestionsByColumn: true,
  recognizeHeader: (names) => hasColumns(names, 'ItemID', 'ItemType', 'EarnedPoints'),
  readTable(table) {
    const names = table.header.cells;
    const starts = [...names.keys()].filter((k) => /^ItemID$/i.test(names[k]) && /^EarnedPoints$/i.test(names[k + 3]));
    const attemptColumn = findColumn(names, 'Attempt');
    const maxTotalColumn = findColumn(names, 'PointsPossible');
    const attempts = readAttemptRows(table, {
      questionColumns: starts.flatMap((k) => [k, k + 1, k + 2, k + 3, k + 4]),
      idPatterns: ID_PATTERNS,
      readAttempt: (row) => ({
        sequence: parseOptionalNumber(row.cells[attemptColumn]) ?? 0,
        maxTotal: parseOptionalNumber(row.cells[maxTotalColumn]),
        answers: starts.map((k) => {
          if (row.cells[k + 2] === '' && row.cells[k + 3] === '' && row.cells[k] === '') return undefined;
          const type = NEW_QUIZ_TYPES.get(row.cells[k + 1].toLowerCase()) ?? 'open';
          return { text: row.cells[k + 2], points: readPoints(table, row, k + 3), type };
        }),
      }),
    });
    return { ...attempts, questions: starts.map((k) => names[k + 2]), syntax: SYNTAX, drawsQuestions: true };
  },
};
