// Serializations of one table, shared by the tests of every interface that reads files.
import { createWorkbook } from './file-helpers';

export const joinRows = (rows, separator = ',', end = '\n') => rows.map((row) => row.join(separator) + end).join('');
const mapCells = (rows, transform) => rows.map((row) => row.map(transform));
const quoteCells = (rows) => mapCells(rows, (cell) => `"${cell}"`);
const useDecimalCommas = (rows) => mapCells(rows, (cell) => cell.replace('.', ','));
const createPaddedRow = (rows, ...cells) => rows[0].map((_, k) => cells[k] ?? '');
const convertNumericCells = (rows) =>
  mapCells(rows, (cell) => (cell === '' ? null : String(Number(cell)) === cell ? Number(cell) : cell));

export const FILE_VARIANTS = {
  clean: joinRows,
  semicolons: (rows) => joinRows(rows, ';'),
  tabs: (rows) => joinRows(rows, '\t'),
  'Excel, CSV UTF-8': (rows) => `\ufeff${joinRows(rows, ',', '\r\n')}`,
  'Excel in German': (rows) => `\ufeff${joinRows(useDecimalCommas(rows), ';', '\r\n')}`,
  'tabs and decimal commas': (rows) => joinRows(useDecimalCommas(rows), '\t'),
  'old Mac line ends': (rows) => joinRows(rows, ',', '\r'),
  'mixed line ends': (rows) => joinRows(rows.slice(0, 2), ',', '\r\n') + joinRows(rows.slice(2)),
  'no last line end': (rows) => joinRows(rows).trimEnd(),
  quotes: (rows) => joinRows(quoteCells(rows)),
  'a byte-order mark before a quote': (rows) => `\ufeff${joinRows(quoteCells(rows), ';').trimEnd()}`,
  'spaces around cells': (rows) => joinRows(rows, ' , ', ' \n'),
  'spaces around quotes': (rows) => joinRows(quoteCells(rows), ' , ', ' \n'),
  'no-break spaces': (rows) => joinRows(rows, ',\u00a0'),
  'empty rows': (rows) =>
    joinRows([[], rows[0], ['  '], rows[1], createPaddedRow(rows), ...rows.slice(2), createPaddedRow(rows), []]),
  'a title': (rows) => `Biology, spring\n\n${joinRows(rows)}`,
  'a title with a comma above semicolons': (rows) => `Biology, spring\n${joinRows(useDecimalCommas(rows), ';')}`,
  'a title with a quote': (rows) => `The 5" ruler test\n${joinRows(rows)}`,
  'a padded title and notes': (rows) =>
    joinRows([createPaddedRow(rows, 'Biology'), createPaddedRow(rows, 'Form', 'A'), ...rows]),
  'a row of group names': (rows) => joinRows([createPaddedRow(rows, 'Who', 'Part 1', '', 'Part 2'), ...rows]),
  'a separator line': (rows) => `sep=;\r\n${joinRows(rows, ';')}`,
  'a separator ending each line': (rows) => joinRows(rows, ',', ',\n'),
  'a separator ending all but the header': (rows) => joinRows([rows[0]]) + joinRows(rows.slice(1), ',', ',\n'),
  'an empty first column': (rows) => joinRows(rows.map((row) => ['', ...row])),
  "R's row names": (rows) => joinRows(quoteCells(rows.map((row, r) => [r || '', ...row]))),
  'columns in another order': (rows) => joinRows(rows.map((row) => row.toReversed())),
  'a workbook': (rows) => createWorkbook({ Sheet1: convertNumericCells(rows) }),
  'a workbook of text': (rows) => createWorkbook({ Sheet1: rows }),
  'a workbook with notes and a title': (rows) =>
    createWorkbook({
      Notes: [
        ['Exported', 'today'],
        ['By', 'hand'],
      ],
      Data: [['Biology'], [], ...convertNumericCells(rows).map((row) => [null, ...row])],
    }),
};
