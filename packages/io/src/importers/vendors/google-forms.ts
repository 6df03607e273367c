import { PERSON_ID_HEADER } from '../../layouts/responses/column-vocabulary';
import type { TableImporter } from '../importer';
import { createAttemptOrder } from '../local-time';
import { createSeparatorSplitter } from '../mark-syntax';
import { EMAIL_PATTERN, parseOptionalNumber, readAttemptRows } from '../table-access';

/** A question's column is followed by `question [Score]` and `question [Feedback]`, whose suffixes are translated. */
function findQuestionColumns(names: string[]): number[] {
  const hasSuffix = (k: number, offset: number): boolean => names[k + offset]?.startsWith(`${names[k]} [`) ?? false;
  return [...names.keys()].filter((k) => names[k] !== '' && hasSuffix(k, 1) && hasSuffix(k, 2));
}

/** Parses `1.00 / 2`. An ungraded answer has `--` for its points. */
function parseScore(text: string): { points?: number; maxPoints?: number } {
  const [points, maxPoints] = text.split('/').map(parseOptionalNumber);
  return { points, maxPoints };
}

export const googleFormsImporter: TableImporter = {
  format: 'google-forms',
  namesQuestionsByColumn: true,
  recognizeHeader: (names, rows) =>
    findQuestionColumns(names).some((k) => rows.some(({ cells }) => /\/ ?\d/.test(cells[k + 1] ?? ''))),
  readTable(table) {
    const names = table.header.cells;
    const columns = findQuestionColumns(names);
    // A question that is worth no points asks for a detail, such as the id or the class.
    const graded = columns.filter((k) => table.rows.some(({ cells }) => parseScore(cells[k + 1]).maxPoints));
    const getSequence = createAttemptOrder(table.rows, 0);
    const attempts = readAttemptRows(table, {
      questionColumns: [...graded, ...columns.flatMap((k) => [k + 1, k + 2])],
      idPatterns: [PERSON_ID_HEADER, /\bid\b|\b(student|candidate) number\b/i, EMAIL_PATTERN],
      readAttempt: (row) => ({
        sequence: getSequence(row),
        answers: graded.map((k) => ({ text: row.cells[k], ...parseScore(row.cells[k + 1]) })),
      }),
    });
    const syntax = { splitMarks: createSeparatorSplitter(/;(?! )/), ambiguousSeparator: ';' };
    return { ...attempts, questions: graded.map((k) => names[k]), syntax };
  },
};
