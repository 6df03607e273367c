import { InputError, LIMITS } from '@itemwise/schemas';
import type { TableRow } from '../../layouts/table-reader';
import type { Answer, TableImporter } from '../importer';
import { joinMarks, LIST_SYNTAX } from '../mark-syntax';
import { findColumn, hasColumns, parseOptionalNumber, readAttemptRows, readPoints } from '../table-access';

const QUESTION_TYPES = new Map<string, Answer['type']>([
  ['MC', 'single'],
  ['T/F', 'single'],
  ['M-S', 'multiple'],
]);

/** The table has a row for each attempt, question and option. The columns before `Section #` describe the attempt. */
export const brightspaceImporter: TableImporter = {
  format: 'brightspace',
  recognizeHeader: (names) => hasColumns(names, 'Attempt #', 'Q #', 'Q Type', 'Answer', 'Answer Match', 'Score'),
  readTable(table) {
    const names = table.header.cells;
    const [attempt, section, number, type, text, answer, match, score, outOf] = [
      'Attempt #',
      'Section #',
      'Q #',
      'Q Type',
      'Q Text',
      'Answer',
      'Answer Match',
      'Score',
      'Out Of',
    ].map((name) => findColumn(names, name));
    const firstQuestionColumn = section >= 0 ? section : number;
    const questionRows = table.rows.filter(({ cells }) => cells[number] !== '');
    const rowsByAttempt = Map.groupBy(questionRows, ({ cells }) => joinMarks(cells.slice(0, firstQuestionColumn)));
    const attemptRows = new Map(rowsByAttempt.values().map((rows) => [rows[0], rows]));
    const numbers = [...new Set(questionRows.map(({ cells }) => cells[number]))];
    if (numbers.length > LIMITS.items)
      throw new InputError({ file: table.file, code: 'item-limit-exceeded', parameters: { maxCount: LIMITS.items } });

    /** Questions that share a text are told apart by their options. */
    const optionSetsByText = new Map<string, Map<string, number>>();
    const readAnswer = (rows: TableRow[]): Answer => {
      const { cells } = rows[0];
      const questionType = QUESTION_TYPES.get(cells[type]) ?? 'open';
      const options = questionType === 'open' ? [] : rows.map((row) => row.cells[answer]);
      const marked = questionType === 'open' ? rows : rows.filter((row) => /^checked$/i.test(row.cells[match]));
      const optionSets = optionSetsByText.getOrInsert(cells[text], new Map());
      const ordinal = optionSets.getOrInsert(joinMarks(options.toSorted()), optionSets.size + 1);
      // An option that is only an image has no text.
      const isOpen = questionType === 'open' || options.includes('') || new Set(options).size < options.length;
      return {
        text: isOpen ? (marked[0] ?? rows[0]).cells[score] : joinMarks(marked.map((row) => row.cells[answer])),
        type: isOpen ? 'open' : questionType,
        options,
        prompt: cells[text] && (ordinal > 1 ? `${cells[text]} (${ordinal})` : cells[text]),
        points: readPoints(table, rows[0], score),
        maxPoints: parseOptionalNumber(cells[outOf]),
      };
    };
    const attempts = readAttemptRows(
      { ...table, rows: [...attemptRows.keys()] },
      {
        questionColumns: names.keys().filter((k) => k >= firstQuestionColumn),
        idPatterns: [/^Org Defined ID$/i, /^Username$/i],
        readAttempt(row) {
          const rowsByNumber = Map.groupBy(attemptRows.get(row) ?? [], ({ cells }) => cells[number]);
          const answers = numbers.map((key) => rowsByNumber.get(key)).map((rows) => rows && readAnswer(rows));
          return { answers, sequence: parseOptionalNumber(row.cells[attempt]) ?? 0 };
        },
      },
    );
    return { ...attempts, questions: numbers.map((key) => `Q${key}`), syntax: LIST_SYNTAX, drawsQuestions: true };
  },
};
