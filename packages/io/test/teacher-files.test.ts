// Tables as teachers and scanners make them, each with a raw score that is known from how it was made.
import { getRawScores, INVALID } from '@itemwise/responses';
import { expect, test } from 'vitest';
import { checkResponses } from '../src';
import { parseLocalTime } from '../src/importers/local-time';
import { getFaults, readResponseContent } from './file-helpers';
import { createRandom, simulateScores } from './random';
import { getRowFaults } from './table-helpers';

const NAMES = Array.from({ length: 10 }, (_, j) => `Q${j + 1}`);
const SCORES = simulateScores(
  createRandom(3),
  40,
  NAMES.map(() => 1),
);
const TOTALS = SCORES.map((row) => row.filter(Boolean).length);
const LETTERS = SCORES.map((row, i) => row.map((isRight, j) => (isRight ? 'A' : 'BCD'[(i + j) % 3])));
const toCsv = (rows) =>
  rows.map((row) => row.map((cell) => (String(cell).includes(',') ? `"${cell}"` : cell))).join('\n');
const addIds = (rows) => rows.map((row, i) => [1000 + i, ...row]);

function listRawScores({ items, forms, examineeForms, offsets, cells }) {
  const getScore = (j, cell) => (cell < INVALID ? getRawScores(items[j])[cell] : 0);
  return Array.from(examineeForms, (form, i) =>
    forms[form].reduce((total, j, k) => total + getScore(j, cells[offsets[i] + k]), 0),
  );
}

test.each([
  ['B/D', (i) => 'BDAC'[i % 4], (i) => Number(i % 4 < 2)],
  ['B or D', (i) => 'BDAC'[i % 4], (i) => Number(i % 4 < 2)],
  ['B,D', (i) => 'BDAC'[i % 4], (i) => Number(i % 4 < 2)],
  ['BD', (i) => ['BD', 'B', 'AD', 'C'][i % 4], (i) => Number(i % 4 === 0)],
  ['0.5', (i) => ['.5', '0.50', '2', '0.5'][i % 4], (i) => Number(i % 4 !== 2)],
  ['TRUE', (i) => ['True', 'False'][i % 2], (i) => 1 - (i % 2)],
  ['A', (i) => ['A', 'B', '*'][i % 3], (i) => Number(i % 3 === 0)],
  ['4', (i) => i % 5, (i) => i % 5],
])(
  'the key %s scores its question, also when the file is read again with its items',
  async (key, getAnswer, getScore) => {
    const text = toCsv([
      ['id', ...NAMES, 'Q11'],
      ['KEY', ...NAMES.map(() => 'A'), key],
      ...addIds(LETTERS.map((row, i) => [...row, getAnswer(i)])),
    ]);
    const responses = await readResponseContent(text);
    const expected = TOTALS.map((total, i) => total + getScore(i));
    expect(listRawScores(responses)).toEqual(expected);
    expect(listRawScores(await readResponseContent(text, { items: responses.items }))).toEqual(expected);
  },
);

test('a pupil named Key is an examinee', async () => {
  const rows = addIds(SCORES.map((row, i) => [i === 9 ? 'Key' : `Name ${i}`, ...row]));
  expect(listRawScores(await readResponseContent(toCsv([['id', 'Last name', ...NAMES], ...rows])))).toEqual(TOTALS);
});

test('one key row does not serve two scrambled versions', async () => {
  const rows = addIds(
    LETTERS.map((row, i) => ['AB'[i % 2], ...row.map((letter) => (i % 2 ? 'BCDA'['ABCD'.indexOf(letter)] : letter))]),
  );
  const text = toCsv([['id', 'Version', ...NAMES], ['KEY', '', ...NAMES.map(() => 'A')], ...rows]);
  expect(await getFaults(readResponseContent(text))).toMatchObject([{ code: 'layout-undeclared-versions' }]);
});

test("Moodle's first attempt is found from dates in any language", async () => {
  const header = ['Nachname', 'ID-Nummer', 'Status', 'Begonnen am', 'Beendet', 'Zeit', 'Bewertung/1,00', 'F 1 /1,00'];
  const createAttempt = (date, points) => ['X', 7, 'Beendet', date, date, '9 Minuten', points, points];
  const text = toCsv([
    header,
    createAttempt('2. März 2027 09:00', '1,00'),
    createAttempt('25. Februar 2027 10:00', '0,00'),
  ]);
  expect(listRawScores(await readResponseContent(text))).toEqual([0]);
  const times = ['5 mai 2027 13:05', '5 de mayo de 2027 13:05', '5 May 2027 1:05 PM', '5 maja 2027 13:05'];
  expect(times.map(parseLocalTime)).toEqual(times.map(() => Date.UTC(2027, 4, 5, 13, 5)));
});

test('in a long file, scores take precedence over option numbers, but a total does not', () => {
  const createRows = (getCells) => [
    ['id', 'item', 'answer', 'score'],
    ...SCORES.flatMap((row, i) => row.map((score, j) => [i, NAMES[j], ...getCells(score, i, j)])),
  ];
  expect(listRawScores(checkResponses(createRows((score, i, j) => [1 + ((i + j) % 4), score])))).toEqual(TOTALS);
  expect(listRawScores(checkResponses(createRows((score, i) => [score, TOTALS[i]])))).toEqual(TOTALS);
});

test("an item's time is carried, and another second column is in doubt", () => {
  const createRows = (getName) => [
    ['id', ...NAMES, ...NAMES.map(getName)],
    ...addIds(SCORES.map((row, i) => [...row, ...row.map((_, j) => 3 + ((i + j) % 9))])),
  ];
  expect(listRawScores(checkResponses(createRows((name) => `${name}_time`)))).toEqual(TOTALS);
  expect(listRawScores(checkResponses(createRows((name) => `RT ${name}`)))).toEqual(TOTALS);
  expect(getRowFaults(createRows((name) => `${name} choice`))).toMatchObject([{ code: 'layout-paired-columns' }]);
});

test('a row of means is rejected whatever its label', () => {
  const means = NAMES.map((_, j) => SCORES.filter((row) => row[j]).length / SCORES.length);
  expect(getRowFaults([['id', ...NAMES], ...addIds(SCORES), ['Keskiarvo', ...means]])).toMatchObject([
    { code: 'cell-summary-row', line: 42 },
  ]);
});

test('a transposed table is rejected', () => {
  const rows = [
    ['item', ...SCORES.map((_, i) => `Student${i}`)],
    ...NAMES.map((name, j) => [name, ...SCORES.map((row) => row[j])]),
  ];
  expect(getRowFaults(rows)).toMatchObject([{ code: 'layout-transposed' }]);
});

test('9 on a scale of 1 to 7 is a code', () => {
  const ratings = simulateScores(
    createRandom(4),
    60,
    NAMES.map(() => 6),
  );
  const rows = addIds(ratings.map((row, i) => row.map((score, j) => ((i + 3 * j) % 17 ? score + 1 : 9))));
  expect(getRowFaults([['id', ...NAMES], ...rows])).toMatchObject([
    { code: 'cell-outlier-score', parameters: { text: '9' } },
  ]);
});

test('totals in the key row, and rows of points or topics, are no questions and no examinees', async () => {
  const text = toCsv([
    ['id', ...NAMES, 'Correct', 'Letter'],
    ['KEY', ...NAMES.map(() => 'A'), 10, 'A'],
    ['Worth', ...NAMES.map(() => 1), '', ''],
    ['Standard', ...NAMES.map((_, j) => `7.NS.${j % 3}`), '', ''],
    ...addIds(LETTERS.map((row, i) => [...row, TOTALS[i], 'FDCBA'[Math.floor(TOTALS[i] / 2.1)]])),
  ]);
  expect(listRawScores(await readResponseContent(text))).toEqual(TOTALS);
});

test('a row labelled Correct is a key, unless it counts the right answers', async () => {
  const numbers = LETTERS.map((row) => row.map((letter) => 1 + 'BACD'.indexOf(letter)));
  const keyed = toCsv([['id', ...NAMES], ['Correct', ...NAMES.map(() => 2)], ...addIds(numbers)]);
  expect(listRawScores(await readResponseContent(keyed))).toEqual(TOTALS);
  const counts = NAMES.map((_, j) => SCORES.filter((row) => row[j]).length);
  expect(
    await getFaults(readResponseContent(toCsv([['id', ...NAMES], ...addIds(SCORES), ['Correct', ...counts]]))),
  ).toMatchObject([{ line: 42 }]);
});

test('names and comments under any header are carried, and a pupil may be called Max', () => {
  const rows = SCORES.map((row, i) => [i ? `Name ${i}` : 'Max', `Etu${'abc'[i % 3]}`, ...row, i % 7 ? '' : 'late']);
  expect(listRawScores(checkResponses([['id', 'Etunimi', ...NAMES, 'Huomautus'], ...rows]))).toEqual(TOTALS);
});

test("Google's first attempt is found by its time, and its linked sheet is rejected", async () => {
  const header = ['Timestamp', 'Username', 'Total score', 'Sum?', 'Sum? [Score]', 'Sum? [Feedback]'];
  const createAttempt = (day, answer, points) => [
    `2026/11/0${day} 10:10:00 AM GMT+0`,
    'a@example.org',
    `${points} / 1`,
    answer,
    `${points} / 1`,
    '',
  ];
  const rows = [header, createAttempt(4, 5, 1), createAttempt(3, 6, 0)];
  expect(listRawScores(await readResponseContent(toCsv(rows)))).toEqual([0]);
  const sheet = [
    ['Timestamp', 'Score', ...NAMES],
    ...SCORES.map((row, i) => [`11/3/2026 10:10:${10 + i}`, `${TOTALS[i]} / 10`, ...row.map((score) => 4 + score)]),
  ];
  expect(await getFaults(readResponseContent(toCsv(sheet)))).toMatchObject([{ code: 'layout-unknown-table' }]);
});

test('booklets are rejected until the blanks have a meaning', () => {
  const rows = [
    ['id', 'Booklet', ...NAMES],
    ...addIds(SCORES.map((row, i) => [i % 2, ...row.map((score, j) => (i % 2 && j > 7 ? '' : score))])),
  ];
  expect(getRowFaults(rows)).toMatchObject([
    { code: 'layout-undeclared-forms', parameters: { form: '1', item: 'Q9' } },
  ]);
  expect(checkResponses(rows, { blank: 'not-administered' }).forms).toHaveLength(2);
});
