import { PERSON_ID_HEADER } from '../../layouts/responses/column-vocabulary';
import type { TableRow } from '../../layouts/table-reader';
import type { Answer, ExportContent, ExportTable, TableImporter } from '../importer';
import { createAttemptOrder } from '../local-time';
import { createSeparatorSplitter, LIST_SYNTAX } from '../mark-syntax';
import { EMAIL_PATTERN, findNumberedColumns, parseOptionalNumber, readAttemptRows, readPoints } from '../table-access';
import { resolveAcceptedAnswers } from './moodle-accepted-answers';

// Moodle translates its headers, so columns are found by their shape wherever they have one.
const QUESTION_GRADE = /^\p{L}{1,8}\.? ?(\d+) ?\/ ?[\d.,]+$/u;
const TOTAL_GRADE = /^[^\d/]+\/ ?[\d.,]+$/;
const RESPONSE = /^(?:response|antwort|réponse|respuesta|resposta|risposta|antwoord) (\d+)$/i;
const RIGHT_ANSWER =
  /^(?:right answer|richtige antwort|bonne réponse|réponse (?:juste|correcte)|respuesta correcta|resposta (?:certa|correta)|risposta (?:corretta|esatta)|juiste antwoord) (\d+)$/i;
const QUESTION_TEXT = /^(?:question|frage|pregunta|questão|pergunta|domanda|vraag) (\d+)$/i;
const START_TIME = /^started( on)?$/i;
/** The start, the end and the duration precede the total. */
const START_TO_TOTAL = 3;
const MAX_SYMBOL_LENGTH = 3;

const parseMaximum = (name: string = ''): number | undefined => parseOptionalNumber(name.split('/').at(-1));
const clearDash = (text: string = ''): string => (text === '-' ? '' : text);

/** Whether the right answer is a literal `-`, which Moodle also writes for an essay's. An essay's answers are longer. */
function isKeyedDash({ rows }: ExportTable, responseColumn: number, keyColumn: number): boolean {
  const texts = rows.map(({ cells }) => clearDash(cells[responseColumn])).filter((text) => text !== '');
  return (
    rows.every(({ cells }) => ['-', ''].includes(cells[keyColumn])) &&
    texts.length > 0 &&
    texts.every((text) => text.length <= MAX_SYMBOL_LENGTH)
  );
}

function readMoodleAttempts(
  table: ExportTable,
  questionColumns: number[],
  readAnswers: (row: TableRow) => Answer[],
): Omit<ExportContent, 'questions' | 'syntax'> {
  const names = table.header.cells;
  const totalColumn = names.findIndex((name) => TOTAL_GRADE.test(name));
  const namedStartColumn = names.findIndex((name) => START_TIME.test(name));
  const startColumn = namedStartColumn >= 0 ? namedStartColumn : totalColumn - START_TO_TOTAL;
  // A row of averages has a label and no other detail of an examinee.
  const isAverage = ({ cells }: TableRow): boolean =>
    totalColumn > 3 && cells.slice(1, totalColumn).every((cell) => cell === '');
  const rows = table.rows.filter((row) => !isAverage(row));
  const getSequence = createAttemptOrder(rows, startColumn);
  const attempts = readAttemptRows(
    { ...table, rows },
    {
      questionColumns,
      idPatterns: [PERSON_ID_HEADER, EMAIL_PATTERN],
      readAttempt: (row) => ({
        answers: readAnswers(row),
        sequence: getSequence(row),
        isUnfinished: row.cells[totalColumn] === '-',
        total: parseOptionalNumber(row.cells[totalColumn]),
        maxTotal: parseMaximum(names[totalColumn]),
      }),
    },
  );
  return { ...attempts, skippedLines: table.rows.filter(isAverage).map(({ line }) => line) };
}

export const moodleGradesImporter: TableImporter = {
  format: 'moodle-grades',
  namesQuestionsByColumn: true,
  recognizeHeader: (names) =>
    names.some((name) => TOTAL_GRADE.test(name)) && names.some((name) => QUESTION_GRADE.test(name)),
  readTable(table) {
    const names = table.header.cells;
    const columns = [...findNumberedColumns(names, QUESTION_GRADE).values()];
    const attempts = readMoodleAttempts(table, columns, (row) =>
      columns.map((k) => ({ text: clearDash(row.cells[k]), points: readPoints(table, row, k), type: 'open' })),
    );
    return { ...attempts, questions: columns.map((k) => names[k]), syntax: LIST_SYNTAX };
  },
};

export const moodleResponsesImporter: TableImporter = {
  format: 'moodle-responses',
  namesQuestionsByColumn: true,
  recognizeHeader: (names) =>
    names.some((name) => RESPONSE.test(name)) &&
    names.some((name) => TOTAL_GRADE.test(name) || RIGHT_ANSWER.test(name)),
  readTable(table) {
    const names = table.header.cells;
    const responses = findNumberedColumns(names, RESPONSE);
    const keys = findNumberedColumns(names, RIGHT_ANSWER);
    const prompts = findNumberedColumns(names, QUESTION_TEXT);
    const questionColumns = [responses, keys, prompts].flatMap((columns) => [...columns.values()]);
    const dashNumbers = new Set(
      responses
        .entries()
        .filter(([number, k]) => isKeyedDash(table, k, keys.get(number) ?? -1))
        .map(([number]) => number),
    );
    const attempts = readMoodleAttempts(table, questionColumns, ({ cells }) =>
      Array.from(responses, ([number, k]) => {
        const readCell = (column: number = -1): string =>
          dashNumbers.has(number) ? cells[column] : clearDash(cells[column]);
        // The question's text is followed by a colon and its options, in the order in which they were shown.
        const [prompt, ...rest] = clearDash(cells[prompts.get(number) ?? -1]).split(':');
        const text = readCell(k);
        const isChoice = rest
          .join(':')
          .split(/;\s/)
          .some((option) => option.trim() === text);
        return { text, key: readCell(keys.get(number)) || undefined, prompt: prompt.trim() || undefined, isChoice };
      }),
    );
    resolveAcceptedAnswers(attempts.attempts);
    const syntax = { splitMarks: createSeparatorSplitter(/;\s/), ambiguousSeparator: '; ' };
    return { ...attempts, questions: [...responses.values()].map((k) => names[k]), syntax, drawsQuestions: true };
  },
};
