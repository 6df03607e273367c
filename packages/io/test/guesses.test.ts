import { strFromU8, strToU8, unzipSync, zipSync } from 'fflate';
import { parquetWriteBuffer } from 'hyparquet-writer';
import { describe, expect, test } from 'vitest';
import { checkResponses, readCalibration } from '../src';
import { createSource, createWorkbook, getFaults, readResponseContent } from './file-helpers';
import { createRandom, simulateScores } from './random';
import { createMarkedItem, createScoredDeclaration, getRowFaults, listAnswers, splitRows } from './table-helpers';

const NAMES = Array.from({ length: 8 }, (_, j) => `q${j + 1}`);
const SCORES = simulateScores(
  createRandom(1),
  60,
  NAMES.map(() => 1),
);
const sum = (values) => values.reduce((total, value) => total + value, 0);
const createRows = (name, getValue, scores = SCORES) => [
  ['id', ...NAMES, name],
  ...scores.map((row, i) => [`s${i}`, ...row, getValue(row, i)]),
];
const listItemNames = ({ items }) => items.map(({ name }) => name);

test.each([
  ['Total', sum, SCORES],
  ['Ergebnis', sum, SCORES],
  ['Ergebnis', sum, SCORES.slice(0, 14)],
  ['Prozent', (row) => Math.round((100 * sum(row)) / 8), SCORES],
  ['odd', (row) => row[0] + row[2] + row[4] + row[6], SCORES],
  ['weighted', (row) => sum(row) + 2 * row[3], SCORES],
  ['Age', (_, i) => 11 + (i % 3), SCORES],
  ['Student number', (_, i) => 1000 + i, SCORES],
])('the column %s is carried, not scored', (name, getValue, scores) => {
  const responses = checkResponses(createRows(name, getValue, scores));
  expect(listItemNames(responses)).toEqual(NAMES);
  expect(responses.carried.get(name)).toEqual(scores.map((row, i) => String(getValue(row, i))));
});

test.each(['Student ID', 'Kennung'])('the column %s holds the ids', (name) => {
  const responses = checkResponses([[name, ...NAMES], ...SCORES.map((row, i) => [i + 1001, ...row])]);
  expect([listItemNames(responses), responses.ids[0]]).toEqual([NAMES, '1001']);
});

test.each([
  [[6, 9, 96, 99], 'cell-outlier-score'],
  [[7], 'cell-outlier-score'],
  [[-1], 'cell-negative-score'],
])('the codes %j are rejected until they are listed', (codes, code) => {
  const coded = SCORES.map((row, i) => row.map((score, j) => ((i + j) % 7 === 0 ? codes[i % codes.length] : score)));
  const rows = createRows('q9', (row) => row[0], coded);
  expect(new Set(getRowFaults(rows).map((fault) => fault.code))).toEqual(new Set([code]));
  expect(checkResponses(rows, { missing: codes.map(String) }).items[0].scores).toEqual([0, 1]);
});

test('under 1% of sound tests are rejected or lose an item', () => {
  const designs = [
    (count) => ({ maxScores: Array(count).fill(1) }),
    (count) => ({ maxScores: Array.from({ length: count }, (_, j) => [1, 1, 2, 1, 4][j % 5]) }),
    (count) => ({ maxScores: [...Array(count).fill(1), 10, 20] }),
    (count) => ({ maxScores: Array(count).fill(4), toScore: (score) => score + 1 }),
    (count) => ({ maxScores: Array(count).fill(6), toScore: (score) => score - 3 }),
    (count) => ({ maxScores: Array(count).fill(10) }),
    (count) => ({ maxScores: Array(count).fill(1), toScore: (score, j) => score * [1, 2, 5][j % 3] }),
    (count) => ({ maxScores: Array(count).fill(1), toScore: (score) => 5 * score - 1, scores: [-1, 4] }),
  ];
  const failures = Array.from({ length: 800 }, (_, seed) => seed).filter((seed) => {
    const random = createRandom(seed + 5000);
    const { maxScores, toScore = (score) => score, scores } = designs[seed % 8](4 + Math.floor(26 * random()));
    const names = maxScores.map((_, j) => `q${j}`);
    const rows = simulateScores(random, [12, 20, 30, 60, 150][seed % 5], maxScores).map((row) => row.map(toScore));
    try {
      return (
        checkResponses([names, ...rows], {
          items: scores && names.map((name) => createScoredDeclaration(name, scores)),
        }).items.length < names.length
      );
    } catch {
      return true;
    }
  });
  expect(failures.length).toBeLessThan(8);
});

test('a later batch keeps the columns and scores of the earlier ones', () => {
  const earlierItems = [
    { ...createScoredDeclaration('q1', [-1, 0, 1]), status: 'scored' },
    { ...createScoredDeclaration('total', [0, 1]), status: 'scored' },
  ];
  const responses = checkResponses(splitRows('id,q1,total,Ergebnis', 'a,-1,1,0'), {
    carried: ['Ergebnis'],
    batch: { earlierItems },
  });
  expect(listAnswers(responses)).toEqual([{ q1: '-1', total: '1' }]);
});

describe('rows that are not examinees', () => {
  const items = [createMarkedItem('a', 'single', 'ABC', 'B'), createMarkedItem('b', 'single', 'ABC', 'C')];

  test('are left out, with a note', () => {
    const responses = checkResponses(splitRows('name,id,a,b', ',KEY,B,C', 'Ann,1,A,C', 'Class average,,0.5,1'), {
      items,
    });
    expect(responses).toMatchObject({
      ids: ['1'],
      notes: [{ code: 'reading-rows-skipped', parameters: { lines: [2, 4] } }],
    });
  });

  test('a key row must agree with the items', () => {
    expect(getRowFaults(splitRows('id,a,b', '1,A,C', 'Answer key,B,A'), { items })).toMatchObject([
      { code: 'row-key-conflict', line: 3, parameters: { items: ['b'] } },
    ]);
  });

  test('a file without a header takes the order of the items', async () => {
    const numbered = items.map((item, j) => ({ ...item, name: `q${j}` }));
    expect(listAnswers(await readResponseContent('s1,A,C\ns2,B,', { items: numbered }))).toEqual([
      { q0: 'A', q1: 'C' },
      { q0: 'B', q1: 'omitted' },
    ]);
  });

  test('headers may repeat on columns that are not used', async () => {
    const { carried } = await readResponseContent('id,a,note,b,note\n1,A,x,B,y', { items });
    expect([...carried]).toEqual([
      ['note', ['x']],
      ['note (2)', ['y']],
    ]);
  });
});

test('a number is not taken for an answer string', () => {
  const items = ['Q1', 'Q2', 'Q3'].map((name) => createScoredDeclaration(name));
  expect(getRowFaults(splitRows('id,Student number', 'a,855', 'b,324'), { items })).toMatchObject([
    { code: 'layout-no-item-columns' },
  ]);
});

test('frequencies repeat rows', () => {
  const rows = splitRows('id,freq,q1,q2', 'a,2,0,1', 'b,0,1,1', 'c,1,1,0');
  expect(getRowFaults(rows)).toMatchObject([{ code: 'layout-frequency-column' }]);
  const responses = checkResponses(rows, { frequency: 'freq' });
  expect([responses.ids, listAnswers(responses).map(({ q1 }) => q1)]).toEqual([
    ['a#1', 'a#2', 'c#1'],
    ['0', '0', '1'],
  ]);
});

test('long files may have other headers, and options may contain separators', () => {
  const items = [{ name: 'q', format: 'subset', options: ['Red, dark', 'Blue', 'Green'], key: ['Blue'] }];
  const rows = [
    ['person_id', 'item_id', 'response', 'item_score'],
    ['0', 'q', 'Red, dark; Blue', '0'],
  ];
  expect(listAnswers(checkResponses(rows, { items }))).toEqual([{ q: 'Red, dark|Blue' }]);
  expect(listAnswers(checkResponses(rows))).toEqual([{ q: '0' }]);
});

test('carried text has a limit', () => {
  expect(
    getRowFaults(
      [
        ['id', 'q', 'essay'],
        ['a', 1, 'x'.repeat(40_000)],
      ],
      { carried: ['essay'] },
    ),
  ).toMatchObject([{ code: 'row-carried-too-long' }]);
});

test('a code page is read when it is named', async () => {
  const bytes = Buffer.from('id,q\nRenée,1', 'latin1');
  expect((await getFaults(readResponseContent(bytes)))[0].message).toContain('encoding');
  expect((await readResponseContent(bytes, { encoding: 'windows-1252' })).ids).toEqual(['Renée']);
});

test('Parquet gives the same as CSV', async () => {
  const columnData = [
    { name: 'id', data: [1n, 2n] },
    { name: 'a', data: [0.1, null], type: 'FLOAT' },
    { name: 'b', data: [true, false] },
  ];
  expect(await readResponseContent(new Uint8Array(parquetWriteBuffer({ columnData })))).toEqual(
    await readResponseContent('id,a,b\n1,0.1,1\n2,,0'),
  );
});

describe('workbooks', () => {
  const editWorkbook = async (sheets, path, edit) => {
    const parts = unzipSync(await createWorkbook(sheets));
    return zipSync({ ...parts, [path]: strToU8(edit(strFromU8(parts[path]))) });
  };
  const SHEET_PATH = 'xl/worksheets/sheet1.xml';
  const rows = [
    ['id', 'a', 'weight'],
    [{ value: 7, format: '00000' }, 55, '1,87'],
  ];

  test('ids keep their zeros, weights their decimal commas, and cells need no reference', async () => {
    const bytes = await editWorkbook({ Sheet1: rows }, SHEET_PATH, (xml) => xml.replaceAll(/ r="\w+"/g, ''));
    const { ids, carried } = await readResponseContent(bytes, { weight: 'weight' });
    expect([ids, carried.get('weight')]).toEqual([['00007'], ['1.87']]);
  });

  test('a formula without a stored value is a fault', async () => {
    const bytes = await editWorkbook({ Sheet1: rows }, SHEET_PATH, (xml) =>
      xml.replace('<v>55</v>', '<f>1+1</f><v></v>'),
    );
    expect(await getFaults(readResponseContent(bytes, { items: [createScoredDeclaration('a')] }))).toMatchObject([
      { line: 2, column: 'a' },
    ]);
  });

  test('a hidden sheet is not read', async () => {
    const sheets = {
      Old: [
        ['id', 'a'],
        ['old', 1],
      ],
      New: [
        ['id', 'a'],
        ['new', 1],
      ],
    };
    const bytes = await editWorkbook(sheets, 'xl/workbook.xml', (xml) =>
      xml.replace('name="Old"', 'name="Old" state="hidden"'),
    );
    expect((await readResponseContent(bytes)).ids).toEqual(['new']);
  });
});

describe('item banks', () => {
  test('difficulties become intercepts', async () => {
    const bank = 'item,model,a,b,b1,b2,c\nx,3pl,2,0.5,,,0.2\ny,graded,1,,-1,1,\nz,gpcm,1,,1,2,';
    const { items } = await readCalibration(createSource(bank), { logisticConstant: 1.7 });
    const expected = [
      [3.4, -1.7, 0.2],
      [1.7, 1.7, -1.7],
      [1.7, -1.7, -5.1],
    ];
    expect(items.map(({ parameters }) => parameters.map(({ estimate }) => estimate))).toEqual(
      expected.map((row) => row.map((value) => expect.closeTo(value))),
    );
  });

  test.each([
    ['item,a,d\nx,1,0', 'foreign-column'],
    ['item,a,b1,b2\nx,1,0,1', 'polytomous-model'],
    ['item,model,a,b,b1,b2\nx,gpcm,1,0,-1,1', 'location-and-steps'],
    ['item,model,a,b1,b2\nx,graded,1,1,-1', 'unordered'],
  ])('an ambiguous table is rejected: %j', async (bank, problem) => {
    expect(await getFaults(readCalibration(createSource(bank)))).toMatchObject([{ parameters: { problem } }]);
  });
});
