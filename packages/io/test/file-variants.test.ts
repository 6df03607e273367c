// Files as spreadsheets, Windows and other locales save them.
import { readResponses } from '../src/read';
import { OMITTED } from '@itemwise/responses';
import { strFromU8, strToU8, unzipSync, zipSync } from 'fflate';
import { describe, expect, test } from 'vitest';
import {
  createChunkedSource,
  createWorkbook,
  getFaults,
  readDefinitionContent,
  readResponseContent,
} from './file-helpers';
import { FILE_VARIANTS, joinRows } from './file-variants';

const ITEMS = [
  ['item', 'format', 'options', 'key', 'scores'],
  ['pick', 'single', 'A|B|C', 'B', ''],
  ['many', 'subset', 'A|B|C|D', 'BD', ''],
  ['essay', 'scored', '', '', '0|0.5|1'],
];
const RESPONSES = [
  ['id', 'pick', 'many', 'essay', 'weight'],
  ['007', 'B', 'BD', '0.5', '1.25'],
  ['7', 'C', 'A', '', '2'],
  ['José 李', '', 'ABC', '1', '0.75'],
];

const DEFINITION = {
  items: [
    { name: 'pick', status: 'scored', format: 'single', options: ['A', 'B', 'C'], key: ['B'] },
    { name: 'many', status: 'scored', format: 'subset', options: ['A', 'B', 'C', 'D'], key: ['B', 'D'] },
    { name: 'essay', status: 'scored', format: 'scored', scores: [0, 0.5, 1] },
  ],
};
const EXPECTED = {
  items: DEFINITION.items,
  ids: ['007', '7', 'José 李'],
  forms: [Uint16Array.of(0, 1, 2)],
  examineeForms: Uint32Array.of(0, 0, 0),
  offsets: Uint32Array.of(0, 3, 6, 9),
  // A subset's category is its bit mask less 1.
  cells: Uint16Array.of(1, 0b1010 - 1, 1, 2, 0, OMITTED, OMITTED, 0b0111 - 1, 2),
  carried: new Map([['weight', ['1.25', '2', '0.75']]]),
  reading: {},
};

test.each(Object.entries(FILE_VARIANTS))('%s gives the same as the clean file', async (_, serialize) => {
  const definition = await readDefinitionContent({ items: await serialize(ITEMS) });
  expect(definition).toEqual(DEFINITION);
  expect(await readResponseContent(await serialize(RESPONSES), definition)).toEqual(EXPECTED);
});

test('headers and marks may be in another letter case', async () => {
  const rows = RESPONSES.map((row, r) =>
    row.map((cell, k) => (k === 4 || (r && !k) ? cell : r ? cell.toLowerCase() : cell.toUpperCase())),
  );
  expect(await readResponseContent(joinRows(rows), DEFINITION)).toEqual(EXPECTED);
});

test('other separators inside cells do not affect detection', async () => {
  const definition = { items: [DEFINITION.items[1]] };
  const getCategories = (responses) => [...responses.cells];
  expect(getCategories(await readResponseContent('id,many\n1,a;b;c;d\n2,a;b;c;d\n', definition))).toEqual([14, 14]);
  expect(getCategories(await readResponseContent('id;many\n1;A,B,C,D\n2;A,B,C,D\n', definition))).toEqual([14, 14]);
});

test('the result does not depend on the chunk size', async () => {
  const rows = Array.from({ length: 9000 }, (_, i) => `"é ${i},\r\n""x""",${'ABC'[i % 3]},"B, D",0.5,李`);
  const text = `id,pick,many,essay,name\r\n${rows.join('\r\n')}\r\n`;
  const expected = await readResponseContent(text, DEFINITION);
  expect(expected.ids).toEqual(rows.map((_, i) => `é ${i},\n"x"`));
  for (const size of [61, 1000])
    expect(await readResponses(createChunkedSource(text, size), DEFINITION)).toEqual(expected);
  const faults = await getFaults(readResponses(createChunkedSource(`${text}last,Z,A,1,\r\n`, 61), DEFINITION));
  expect(faults).toMatchObject([{ line: 2 * 9000 + 2, column: 'pick' }]);
});

test.each([
  ['UTF-16 with no mark', Buffer.from('id,a\n1,0\n', 'utf16le')],
  ['Windows-1252', Buffer.from('id,a\nJosé,0\n', 'latin1')],
  ['a truncated character', Buffer.from('id,a,b\n1,0,李').subarray(0, -1)],
])('%s is rejected as not UTF-8', async (_, bytes) => {
  expect(await getFaults(readResponseContent(bytes))).toMatchObject([{ file: 'responses.csv', code: 'csv-not-utf8' }]);
});

test.each([
  ['', undefined, 'table-empty', 'no header'],
  ['id,a\n', 1, 'layout-no-rows', 'no responses below the header'],
  ['id,a\n1,0\n"2,1\n3,0\n', 3, 'csv-malformed-quote', 'quote is never closed'],
  ['id,a\n1,0\n"2"x,1\n', 3, 'csv-malformed-quote', 'has text after it'],
  ['id,a,\n1,0,\n2,1,late\n', 3, 'table-unnamed-column', '"late" is in a column that has no header'],
  ['1,0,1\n0,0,1\n', 1, 'table-duplicate-header', 'the first row must name the columns'],
  ['id;a\n1,23457E+19;0\n1,23457E+19;1\n', 3, 'row-duplicate-id', 'a spreadsheet has rounded the ids'],
])('%j is rejected, with the cause', async (text, line, code, cause) => {
  const faults = await getFaults(readResponseContent(text));
  expect(faults.map((fault) => [fault.line, fault.code])).toEqual([[line, code]]);
  expect(faults[0].message).toContain(cause);
});

test('a carried column keeps its commas unless they are unambiguously numeric', async () => {
  const readCarriedColumn = async (text) => (await readResponseContent(text, { weight: 'w' })).carried.get('w');
  expect(await readCarriedColumn('id;w;a\n1;1,234;0\n2;NA;1\n')).toEqual(['1.234', 'NA']);
  expect(await readCarriedColumn('id;w;a\n1;1.234,5;0\n2;1\u00a0000;1\n3;.;1\n')).toEqual(['1234.5', '1000', '.']);
  expect(await readCarriedColumn('id,w,a\n1,"1,234.5",0\n2,"1,000",1\n')).toEqual(['1234.5', '1000']);
  expect(await readCarriedColumn('id;w;a\n1;1,2;0\n2;Ray, A;1\n')).toEqual(['1,2', 'Ray, A']);
  expect(await readCarriedColumn('id\tw\ta\n1\t1,234\t0\n2\t987\t1\n')).toEqual(['1,234', '987']);
  expect(await readCarriedColumn('id,w,a\n1,"1,234",0\n')).toEqual(['1,234']);
});

describe('workbooks', () => {
  const createEditedWorkbook = async (rows, edit) => {
    const parts = unzipSync(await createWorkbook({ Sheet1: rows }));
    const path = 'xl/worksheets/sheet1.xml';
    return zipSync({ ...parts, [path]: strToU8(edit(strFromU8(parts[path]))) });
  };

  test('one workbook may hold the items and the responses', async () => {
    const bytes = await createWorkbook({ items: ITEMS, responses: RESPONSES });
    expect(await readResponseContent(bytes, await readDefinitionContent({ items: bytes }))).toEqual(EXPECTED);
  });

  test('two sheets of responses are rejected', async () => {
    const bytes = await createWorkbook({ North: RESPONSES, South: RESPONSES });
    expect(await getFaults(readResponseContent(bytes, DEFINITION))).toMatchObject([
      { code: 'xlsx-ambiguous-sheet', parameters: { sheets: ['North', 'South'] } },
    ]);
  });

  test('numbers read as the spreadsheet shows them, and dates as dates', async () => {
    const rows = [
      ['id', 'a', 'day'],
      [123456789012345, 0.1 + 0.2, { value: new Date('2024-03-01'), format: 'dd/mm/yyyy' }],
    ];
    const responses = await readResponseContent(await createWorkbook({ Sheet1: rows }), { group: 'day' });
    expect([responses.ids, responses.items[0].scores]).toEqual([['123456789012345'], [0.3]]);
    expect(responses.carried.get('day')).toEqual(['2024-03-01']);
  });

  test('an error cell is a fault on its row, not a blank', async () => {
    const rows = [['Title'], [], ['id', 'a', 'b'], [1, 55, 0]];
    const bytes = await createEditedWorkbook(rows, (xml) =>
      xml.replace(/<c r="B4"[^>]*><v>55/, '<c r="B4" t="e"><v>#DIV/0!'),
    );
    expect(await getFaults(readResponseContent(bytes))).toMatchObject([
      { line: 4, column: 'a', code: 'cell-not-number', parameters: { text: '#DIV/0!' } },
    ]);
  });

  test.each([
    '<row r="1048576"><c r="XFD1048576"><v>1</v></c></row>',
    '<row><c r="XFD1048576"><v>1</v></c></row>',
    '<row r="999999999"/>',
  ])('an outlying cell is rejected: %s', async (row) => {
    const bytes = await createEditedWorkbook(RESPONSES, (xml) => xml.replace('</sheetData>', `${row}</sheetData>`));
    expect((await getFaults(readResponseContent(bytes)))[0].code).toBe('xlsx-too-many-cells');
  });

  test('a truncated workbook and a non-xlsx archive are rejected', async () => {
    const truncated = (await createWorkbook({ Sheet1: RESPONSES })).subarray(0, 900);
    for (const bytes of [truncated, zipSync({ 'responses.dat': strToU8('id,a\n1,0\n') })]) {
      expect((await getFaults(readResponseContent(bytes)))[0].code).toBe('xlsx-unreadable');
    }
  });
});
