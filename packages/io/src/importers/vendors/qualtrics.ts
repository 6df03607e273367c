import { PERSON_ID_HEADER } from '../../layouts/responses/column-vocabulary';
import type { TableImporter } from '../importer';
import { createSeparatorSplitter } from '../mark-syntax';
import { findColumn, hasColumns, readAttemptRows } from '../table-access';

const IMPORT_ID = /"ImportId":\s*"([^"]*)"/;
/** The import id of a choice or a scale, unlike those of text entries, timers and display orders. */
const CHOICE_IMPORT_ID = /^(\d+_)?QID\d+(#\d+)?(_\d+)*$/;
/** The `Status` of a preview, a test response or spam. */
const NON_RESPONSE_STATUS = /^(1|2|8|9|12|17|survey preview|survey test|.*spam.*)$/i;

/** Below the header are a row of question texts and, in a CSV file, a row of import ids. The export has no key. */
export const qualtricsImporter: TableImporter = {
  format: 'qualtrics',
  namesQuestionsByColumn: true,
  recognizeHeader: (names, [texts, importIds]) =>
    importIds?.cells.some((cell) => IMPORT_ID.test(cell)) ||
    (hasColumns(names, 'StartDate', 'ResponseId') && /^\D+$/.test(texts?.cells[findColumn(names, 'StartDate')] ?? '')),
  readTable({ header, rows: [texts, ...remainingRows] }) {
    const importIds = remainingRows[0]?.cells.map((cell) => IMPORT_ID.exec(cell)?.[1]);
    const hasImportIds = importIds?.some((id) => id !== undefined) ?? false;
    // A question that asks for the id is named after its text.
    const isIdQuestion = (k: number): boolean => /^Q\d/.test(header.cells[k]) && PERSON_ID_HEADER.test(texts.cells[k]);
    const names = header.cells.map((name, k) => (isIdQuestion(k) ? texts.cells[k] : name));
    const columns = [...names.keys()].filter(
      (k) =>
        !isIdQuestion(k) && (hasImportIds ? CHOICE_IMPORT_ID.test(importIds[k] ?? '') : /^Q[\d._]+$/.test(names[k])),
    );
    const [status, finished] = ['Status', 'Finished'].map((name) => findColumn(names, name));
    const { rows = [], skipped = [] } = Object.groupBy(remainingRows.slice(Number(hasImportIds)), ({ cells }) =>
      NON_RESPONSE_STATUS.test(cells[status] ?? '') ? 'skipped' : 'rows',
    );
    const attempts = readAttemptRows(
      { header: { ...header, cells: names }, rows },
      {
        questionColumns: columns,
        idPatterns: [PERSON_ID_HEADER, /^ExternalReference$/i, /^RecipientEmail$/i, /^ResponseId$/i],
        readAttempt: ({ cells, line }) => ({
          sequence: line,
          isUnfinished: /^(0|false)$/i.test(cells[finished] ?? ''),
          // Qualtrics writes -99 for a question that was seen and not answered.
          answers: columns.map((k) => ({ text: cells[k] === '-99' ? '' : cells[k] })),
        }),
      },
    );
    return {
      ...attempts,
      questions: columns.map((k) => names[k]),
      syntax: { splitMarks: createSeparatorSplitter(/,(?! |\d{3}\b)/) },
      skippedLines: skipped.map(({ line }) => line),
    };
  },
};
