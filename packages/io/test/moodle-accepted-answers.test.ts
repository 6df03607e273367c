import { getRawScores, INVALID } from '@itemwise/responses';
import { expect, test } from 'vitest';
import { getFaults, readResponseContent } from './file-helpers';
import { createRandom } from './random';

const CHOICE = { key: '12', right: ['12'], wrong: ['11', '13'] };
const QUESTIONS = [
  { key: '3.14', right: ['3.14', '3.1416', '3.140', '3.1'], wrong: ['3.2', '6.28', '-'] },
  { key: '340 m/s', right: ['340 m/s', '343 m/s', '340'], wrong: ['300 m/s'] },
  { key: 'Paris', right: ['Paris', 'paris', 'PARIS'], wrong: ['Lyon'] },
  { key: '-', right: ['-'], wrong: ['+', '×', '-'] },
  CHOICE,
];

/** A Responses report, and the number of each examinee's right answers. */
function createReport(questions, weights = questions.map(() => 1), seed = 1) {
  const random = createRandom(seed);
  const pick = (texts) => texts[Math.floor(random() * texts.length)];
  const marks = Array.from({ length: 40 }, () => questions.map(() => Number(random() < 0.6)));
  const add = (values) => values.reduce((total, value) => total + value);
  const rows = marks.map((row, i) => [
    `s${i}`,
    ((10 * add(row.map((mark, j) => mark * weights[j]))) / add(weights)).toFixed(2),
    ...questions.flatMap(({ key, right, wrong }, j) => [pick(row[j] ? right : wrong), key]),
  ]);
  const header = [
    'ID number',
    'Grade/10.00',
    ...questions.flatMap((_, j) => [`Response ${j + 1}`, `Right answer ${j + 1}`]),
  ];
  return { text: [header, ...rows].join('\n'), totals: marks.map(add) };
}

const listRawScores = ({ items, ids, offsets, cells }) =>
  ids.map((_, i) =>
    items.reduce(
      (total, item, j) => total + (cells[offsets[i] + j] < INVALID ? getRawScores(item)[cells[offsets[i] + j]] : 0),
      0,
    ),
  );

test.each([1, 2, 3, 4, 5])('the grades show which answers Moodle accepted, with seed %i', async (seed) => {
  const { text, totals } = createReport(QUESTIONS, undefined, seed);
  const responses = await readResponseContent(text);
  expect(listRawScores(responses)).toEqual(totals);
  expect(listRawScores(await readResponseContent(text, { items: responses.items }))).toEqual(totals);
});

test('under unequal weights, a near answer is a fault until the items list it', async () => {
  const { text, totals } = createReport([{ key: '3.14', right: ['3.14', '3.1416'], wrong: ['6.28'] }, CHOICE], [3, 1]);
  expect((await getFaults(readResponseContent(text)))[0]).toMatchObject({
    code: 'export-undecided-answer',
    parameters: { text: '3.1416', key: '3.14' },
  });
  const items = [
    { name: 'Response 1', format: 'single', options: ['3.14', '3.1416', '6.28'], key: ['3.14', '3.1416'] },
    { name: 'Response 2', format: 'single', options: ['11', '12', '13'], key: ['12'] },
  ];
  expect(listRawScores(await readResponseContent(text, { items }))).toEqual(totals);
});

test('under unequal weights, whole numbers near the key are wrong', async () => {
  const { text, totals } = createReport([{ key: '1945', right: ['1945'], wrong: ['1944', '1946'] }, CHOICE], [3, 1]);
  expect(listRawScores(await readResponseContent(text))).toEqual(totals);
});
