import { existsSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { strToU8, zipSync } from 'fflate';
import Papa from 'papaparse';
import { describe, expect, test } from 'vitest';
import { generateOutputChunks, importResponses, readDefinition, readResponses } from '../src';
import {
  EXPORT_NAMES,
  EXPORTS_DIRECTORY,
  getExportPath,
  listExpectedResponseRows,
  listResponseRows,
  normalizeMarks,
  QUALTRICS_ITEMS,
  readExpectedRows,
  readRows,
} from './export-helpers';
import { createSource, createWorkbook, getFaults, readResponseContent } from './file-helpers';
import { createMarkedItem, listAnswers } from './table-helpers';

const getDefinition = (name) => (name === 'qualtrics' ? { items: QUALTRICS_ITEMS } : {});
const listCodes = ({ notes }) => notes.map(({ code }) => code);
const joinLines = (...lines) => lines.flat().join('\n');

function expectSample(name, responses, rename = (text) => text) {
  const renameMarks = (text) => normalizeMarks(text.split('|').map(rename).join('|'));
  expect(listResponseRows(responses)).toEqual(
    listExpectedResponseRows(name).map(([id, ...cells]) => [id, ...cells.map(renameMarks)]),
  );
  if (!existsSync(join(EXPORTS_DIRECTORY, name, 'expected-items.csv'))) return;
  const items = responses.items.map(({ name, format, options, key }) => [
    name,
    format,
    options.toSorted().join('|'),
    key.toSorted().join('|'),
  ]);
  const [, ...expected] = readExpectedRows(name, 'items');
  expect(items).toEqual(
    expected.map(([item, format, options, key]) => [rename(item), format, renameMarks(options), renameMarks(key)]),
  );
}

describe.each(EXPORT_NAMES)('%s', (name) => {
  const path = getExportPath(name);

  test('gives the expected responses and key', async () => {
    expectSample(name, await readResponses(path, getDefinition(name)));
  });

  test('imports to tables that read the same', async () => {
    const { outputs } = await importResponses(path);
    const [responses, items, forms] = ['responses.csv', 'items.csv', 'forms.csv'].map(
      (file) => outputs[file] && createSource([...generateOutputChunks(outputs[file])].join('')),
    );
    expectSample(name, await readResponses(responses, await readDefinition({ items, forms }, getDefinition(name))));
  });

  if (!path.endsWith('.csv')) return;
  const rows = readRows(path);
  const isNumber = (cell) => /^\d+(\.\d+)?$/.test(cell);

  test('reads the same after a spreadsheet has saved it', async () => {
    const typed = rows.map((cells) => cells.map((cell) => (isNumber(cell) ? Number(cell) : cell || null)));
    const resaved = `\ufeff${Papa.unparse(typed, { delimiter: ';' })}`;
    const unicodeText = Buffer.from(`\ufeff${Papa.unparse(typed, { delimiter: '\t' })}`, 'utf16le');
    for (const content of [await createWorkbook({ Sheet1: typed }), resaved, unicodeText])
      expectSample(name, await readResponseContent(content, getDefinition(name)));
  });

  test('reads decimal commas, and texts with quotes, commas, semicolons and accents', async () => {
    const rename = (text) =>
      text
        .replace('Which shape', 'Quelle "forme", déjà; vue')
        .replace('A hexagon', 'Un "hexagone"; régulier, non')
        .replace('A square', 'Carré, "ß"');
    const localized = rows.map((cells) =>
      cells.map((cell) =>
        rename(cell).replace(/^(\d+)\.(0|00|5)\b/, (all, whole, fraction) =>
          cell === '0.5' && name.startsWith('canvas') ? all : `${whole},${fraction}`,
        ),
      ),
    );
    expectSample(
      name,
      await readResponseContent(Papa.unparse(localized, { delimiter: ';' }), getDefinition(name)),
      rename,
    );
  });

  test('reads one later examinee under the definition that the whole file gave', async () => {
    const whole = await readResponses(path, getDefinition(name));
    const examineeRows = rows.filter((cells) => !cells.some((cell) => /^s0/.test(cell) && !cell.startsWith('s002')));
    const later = await readResponseContent(
      Papa.unparse(examineeRows),
      whole.exported?.definition ?? getDefinition(name),
    );
    expect(listResponseRows(later)).toEqual([listResponseRows(whole)[1]]);
  });
});

const CANVAS_HEADER = 'name,id,sis_id,attempt,1: Sum?,1.0,2: Colour?,1.0,3: Explain,5.0,score';
const CANVAS_ROWS = Array.from({ length: 12 }, (_, i) =>
  [
    `N${i}`,
    i,
    `s${i}`,
    1,
    i % 2 ? '4,1' : '5,0',
    i % 4 === 0 ? ',' : i % 3 ? 'Red,1' : 'Blue,0',
    `"Because, ${i}",${i % 6}`,
    0,
  ].join(),
);

test('the first finished attempt counts, undrawn questions are not administered, and an essay keeps its points', async () => {
  const responses = await readResponseContent(joinLines(CANVAS_HEADER, 'N0,0,s0,2,4,1,Red,1,Text,5,7', CANVAS_ROWS));
  expect(listAnswers(responses).slice(0, 2)).toEqual([
    { '1: Sum?': '5', '3: Explain': '0' },
    { '1: Sum?': '4', '2: Colour?': 'Red', '3: Explain': '1' },
  ]);
  expect(listCodes(responses)).toEqual(
    expect.arrayContaining(['export-several-attempts', 'export-random-draws', 'export-points-agree']),
  );
});

test('a later wrong answer that nobody gave before is not refused, but an unknown right one is', async () => {
  const { definition } = (await readResponseContent(joinLines(CANVAS_HEADER, CANVAS_ROWS))).exported;
  const later = await readResponseContent(joinLines(CANVAS_HEADER, 'N,99,s99,1,6,0,Red,1,Text,4.5,5.5'), definition);
  expect(listAnswers(later)).toEqual([{ '1: Sum?': 'invalid', '2: Colour?': 'Red', '3: Explain': '4.5' }]);
  const faults = await getFaults(
    readResponseContent(joinLines(CANVAS_HEADER, 'N,99,s99,1,four,1,Red,1,Text,4,6'), definition),
  );
  expect(faults).toMatchObject([{ code: 'cell-unknown-option', line: 2 }]);
});

test('Moodle questions that are drawn at random are told apart by their right answers', async () => {
  const rows = Array.from(
    { length: 12 },
    (_, i) => `s${i},1,${i % 2 ? `${i % 3 ? 'Rome' : 'Bern'},Rome` : `${i % 3 ? 'Oslo' : 'Rome'},Oslo`}`,
  );
  const responses = await readResponseContent(joinLines('ID number,Grade/1.00,Response 1,Right answer 1', rows));
  expect(listAnswers(responses).slice(0, 2)).toEqual([{ 'Response 1: Oslo': 'Rome' }, { 'Response 1: Rome': 'Rome' }]);
});

test("differences from the vendor's points are reported", async () => {
  const { notes } = await readResponses(getExportPath('rexams-nops'));
  expect(notes.at(-1)).toMatchObject({
    code: 'export-points-differ',
    parameters: { id: 's002', rawScore: 3, points: 3.5, items: ['Q5', 'Q4'] },
  });
});

test('a key that a spreadsheet has written as 9.0 is the response 9', async () => {
  const content = joinLines('ID number,Response 1,Right answer 1', 'a,9,9.0', 'b,12,9.0');
  expect((await readResponseContent(content)).items).toMatchObject([{ options: ['9', '12'], key: ['9'] }]);
});

test('an export may be in a zip archive', async () => {
  const bytes = zipSync({ 'Quiz.csv': readFileSync(getExportPath('google-forms')) });
  expectSample('google-forms', await readResponseContent(bytes));
});

test.each([
  [readFileSync(getExportPath('qualtrics')), {}, { code: 'export-no-key' }],
  [readFileSync(getExportPath('zipgrade')), { format: 'gradescope' }, { code: 'export-format-mismatch' }],
  ['%PDF-1.7\n', {}, { parameters: { kind: 'pdf' } }],
  ['{"id": 1}\n{"id": 2}\n', {}, { parameters: { kind: 'json-lines' } }],
  ['<!DOCTYPE html><p>Sign in', {}, { parameters: { kind: 'html' } }],
  [zipSync({ mimetype: strToU8('spreadsheet') }), {}, { parameters: { kind: 'office' } }],
  [
    'Username,Question ID 1,Answer 1,Possible Points 1\nu1,Question ID 1,Paris,1',
    {},
    { parameters: { kind: 'blackboard' } },
  ],
  ['<!DOCTYPE a [<!ENTITY x "y">]><assessmentResult>&x;</assessmentResult>', {}, { code: 'xml-doctype' }],
  ['<assessmentResult><context sourcedId="a"/><itemResult>', {}, { code: 'xml-malformed' }],
])('a file that cannot be read is named for what it is: %#', async (content, definition, fault) => {
  expect(await getFaults(readResponseContent(content, definition))).toMatchObject([fault]);
});

describe('scrambled versions', () => {
  const items = [createMarkedItem('Q1', 'single', 'ABC', 'A'), createMarkedItem('Q2', 'subset', 'ABC', 'AB')];
  const readForms = (...lines) => readDefinition({ forms: createSource(joinLines(...lines)) }, { items });
  const mappedForms = ['form,item,position,options,key', 'X,Q1,1,,', 'X,Q2,2,,', 'Y,Q1,2,B|C|A,C', 'Y,Q2,1,C|A|B,BC'];
  const expected = [
    { Q1: 'A', Q2: 'AB' },
    { Q1: 'A', Q2: 'AB' },
    { Q1: 'B', Q2: 'C' },
  ];

  test.each([
    ['a table', 'id,Version,Q1,Q2\nKEY,Y,BC,C\na,X,A,AB\nb,Y,BC,C\nc,Y,A,A'],
    ['an export', 'StudentID,Key Version,Stu1,PriKey1,Stu2,PriKey2\na,X,A,A,AB,AB\nb,Y,BC,BC,C,C\nc,Y,A,BC,A,C'],
  ])("%s is read in the test's own order", async (_, content) => {
    expect(listAnswers(await readResponseContent(content, await readForms(mappedForms)))).toEqual(expected);
  });

  test('a key that contradicts the option order is rejected', async () => {
    expect(await getFaults(readForms(mappedForms.with(3, 'Y,Q1,2,B|C|A,B')))).toMatchObject([
      { code: 'forms-key-conflict', line: 4 },
    ]);
  });

  test('versions that have only keys get items of their own', async () => {
    const definition = await readForms('form,item,key', 'X,Q1,A', 'X,Q2,AB', 'Y,Q1,C', 'Y,Q2,AB');
    const responses = await readResponseContent('id,form,Q1,Q2\na,X,A,B\nb,Y,C,AB', definition);
    expect(responses.items.map(({ key }) => key.join(''))).toEqual(['A', 'AB', 'C', 'AB']);
    expect(listAnswers(responses)).toEqual([
      { 'VX Q1': 'A', 'VX Q2': 'B' },
      { 'VY Q1': 'C', 'VY Q2': 'AB' },
    ]);
    expect(definition.forms.every(({ unmapped }) => unmapped)).toBe(true);
  });
});

test('an open exercise of R/exams is scored by its points', async () => {
  const [header, ...rows] = readRows(getExportPath('rexams-nops'));
  const getPoints = (i) => [0, 0.5, 1][i % 3];
  const lines = [
    [...header, 'answer.6', 'solution.6', 'check.6', 'points.6'],
    ...rows.map((row, i) => [...row, '00000', '00000', getPoints(i), getPoints(i)]),
  ];
  const bytes = Buffer.from(lines.map((cells) => cells.join(';')).join('\n'));
  const responses = await readResponses({ name: 'nops_eval.csv', bytes });
  expect(listResponseRows(responses).map((row) => row[6])).toEqual(rows.map((_, i) => String(getPoints(i))));
});
