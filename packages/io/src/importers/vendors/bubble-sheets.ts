// Exports that have the response, the key and the points in numbered columns.
import type { TableRow } from '../../layouts/table-reader';
import type { Answer, ExportContent, ExportTable, TableImporter } from '../importer';
import { clearBlankCode, LETTER_SYNTAX } from '../mark-syntax';
import { EMAIL_PATTERN, findNumberedColumns, readAttemptRows, readPoints } from '../table-access';

/** Each pattern for a question's column captures the question's number. */
interface BubbleSheetLayout {
  response: RegExp;
  key: RegExp;
  points: RegExp;
  /** Matches every column that belongs to a question. */
  questionColumn: RegExp;
  version: RegExp;
  idPatterns: RegExp[];
  questionPrefix: string;
}

/** A question has few distinct answers, so rows with the same cells share one `Answer`. */
function createAnswerReader(
  table: ExportTable,
  responseColumn: number,
  keyColumn: number = -1,
  pointsColumn: number = -1,
): (row: TableRow) => Answer {
  const answersByText = new Map<string, { keyText: string; pointsText: string; answer: Answer }>();
  return (row) => {
    const { [responseColumn]: text, [keyColumn]: keyText = '', [pointsColumn]: pointsText = '' } = row.cells;
    const previous = answersByText.get(text);
    if (previous?.keyText === keyText && previous.pointsText === pointsText) return previous.answer;
    const key = clearBlankCode(keyText) || undefined;
    const answer = { text: clearBlankCode(text), key, points: readPoints(table, row, pointsColumn) };
    answersByText.set(text, { keyText, pointsText, answer });
    return answer;
  };
}

function readBubbleSheet(table: ExportTable, layout: BubbleSheetLayout): ExportContent {
  const names = table.header.cells;
  const responses = findNumberedColumns(names, layout.response);
  const keys = findNumberedColumns(names, layout.key);
  const points = findNumberedColumns(names, layout.points);
  const versionColumn = names.findIndex((name) => layout.version.test(name));
  const answerReaders = Array.from(responses, ([number, column]) =>
    createAnswerReader(table, column, keys.get(number), points.get(number)),
  );
  const attempts = readAttemptRows(table, {
    questionColumns: names.keys().filter((k) => layout.questionColumn.test(names[k])),
    idPatterns: layout.idPatterns,
    readAttempt: (row) => ({
      version: clearBlankCode(row.cells[versionColumn] ?? '') || undefined,
      answers: answerReaders.map((readAnswer) => readAnswer(row)),
    }),
  });
  const questions = [...responses.keys()].map((number) => layout.questionPrefix + number);
  return { ...attempts, questions, syntax: LETTER_SYNTAX };
}

function createBubbleSheetImporter(format: TableImporter['format'], layout: BubbleSheetLayout): TableImporter {
  return {
    format,
    recognizeHeader: (names) =>
      [layout.response, layout.key].every((pattern) => names.some((name) => pattern.test(name))),
    readTable: (table) => readBubbleSheet(table, layout),
  };
}

export const gradescopeImporter: TableImporter = createBubbleSheetImporter('gradescope', {
  response: /^Question (\d+) Student Response/i,
  key: /^Question (\d+) Correct Response/i,
  points: /^Question (\d+) Score$/i,
  questionColumn: /^Question \d+ /i,
  version: /^Version$/i,
  idPatterns: [/^(Student ID|SID)$/i, EMAIL_PATTERN],
  questionPrefix: 'Question ',
});

export const zipGradeImporter: TableImporter = createBubbleSheetImporter('zipgrade', {
  response: /^Stu(\d+)$/i,
  key: /^PriKey(\d+)$/i,
  points: /^Points(\d+)$/i,
  questionColumn: /^(Stu|PriKey|Points|Mark)\d+$/i,
  version: /^Key ?Version$/i,
  idPatterns: [/^(StudentID|ZipGrade ?ID)$/i, /^(Custom|External) ?ID$/i],
  questionPrefix: 'Q',
});
