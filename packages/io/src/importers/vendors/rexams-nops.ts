import { InputError } from '@itemwise/schemas';
import type { ExportTable, TableImporter } from '../importer';
import { joinMarks, LIST_SYNTAX } from '../mark-syntax';
import { findColumn, findNumberedColumns, parseOptionalNumber, readAttemptRows, readPoints } from '../table-access';

/** An answer has a bit for each of the sheet's five boxes, and a solution has one for each option. */
const BOXES = ['A', 'B', 'C', 'D', 'E'];
const ANSWER = /^answer\.(\d+)$/i;
const SOLUTION = /^solution\.(\d+)$/i;

interface QuestionColumns {
  answer: number;
  solution: number;
  check: number;
  points: number;
}

function decodeBits(bits: string, width: number): string {
  const padded = bits.padStart(width, '0');
  return joinMarks(BOXES.filter((_, k) => padded[k] === '1'));
}

/**
 * A spreadsheet drops leading zeros, and with them the number of options. Returns the numbers under which exactly the
 * answers that the export checked as right equal their solutions.
 */
function findPossibleOptionCounts({ rows }: ExportTable, { answer, solution, check }: QuestionColumns): number[] {
  return [2, 3, 4, 5].filter((count) =>
    rows.every(({ cells }) => {
      const isMatch = decodeBits(cells[answer], BOXES.length) === decodeBits(cells[solution], count);
      return cells[solution].length <= count && isMatch === (parseOptionalNumber(cells[check]) === 1);
    }),
  );
}

export const rexamsNopsImporter: TableImporter = {
  format: 'rexams-nops',
  recognizeHeader: (names) => [ANSWER, SOLUTION].every((pattern) => names.some((name) => pattern.test(name))),
  readTable(table) {
    const names = table.header.cells;
    const numbers = [...findNumberedColumns(names, ANSWER).keys()];
    const [solutions, checks, points] = [SOLUTION, /^check\.(\d+)$/i, /^points\.(\d+)$/i].map((pattern) =>
      findNumberedColumns(names, pattern),
    );
    const questions = Array.from(findNumberedColumns(names, ANSWER), ([number, answer]): QuestionColumns => {
      const solution = solutions.get(number) ?? answer;
      return { answer, solution, check: checks.get(number) ?? -1, points: points.get(number) ?? -1 };
    });
    const isBits = (text: string): boolean => /^[01]{1,5}$/.test(text);
    const isChoice = questions.map(({ answer, solution }) => {
      // An open exercise has all-zero bits for every answer and solution, and only its points.
      const hasMarks = table.rows.some(({ cells }) => `${cells[answer]}${cells[solution]}`.includes('1'));
      return (
        hasMarks &&
        answer !== solution &&
        table.rows.every(({ cells }) => isBits(cells[answer]) && isBits(cells[solution]))
      );
    });
    const lacksZeros = questions.some(
      ({ answer }, q) => isChoice[q] && table.rows.some(({ cells }) => cells[answer].length < BOXES.length),
    );
    const optionCounts = questions.map((columns, q) => {
      if (!lacksZeros || !isChoice[q]) return undefined;
      const counts = findPossibleOptionCounts(table, columns);
      if (counts.length === 1) return counts[0];
      throw new InputError({ file: table.file, column: names[columns.solution], code: 'export-lost-zeros' });
    });
    const examColumn = findColumn(names, 'exam');
    const attempts = readAttemptRows(table, {
      questionColumns: names.keys().filter((k) => /^(answer|solution|check|points)\.\d+$/i.test(names[k])),
      idPatterns: [/^id$/i, /^registration$/i],
      readAttempt: (row) => ({
        version: row.cells[examColumn],
        answers: questions.map(({ answer, solution, points: pointsColumn }, q) => {
          const earned = readPoints(table, row, pointsColumn);
          if (!isChoice[q]) return { text: row.cells[pointsColumn] ?? '', points: earned, type: 'open' };
          const count = optionCounts[q] ?? row.cells[solution].length;
          const key = decodeBits(row.cells[solution], count);
          const text = decodeBits(row.cells[answer], BOXES.length);
          return { text, key, points: earned, options: BOXES.slice(0, count) };
        }),
      }),
    });
    const questionNames = numbers.map((number) => `Q${number}`);
    return { ...attempts, questions: questionNames, syntax: LIST_SYNTAX, generatesVersions: true };
  },
};
