import { readFileSync } from 'node:fs';
import { expect, test } from 'vitest';
import { readResponseContent } from './file-helpers';
import { createRandom, simulateScores } from './random';
import { listAnswers } from './table-helpers';

const SCORES = simulateScores(createRandom(1), 60, [1, 1, 1, 1, 1, 1]);
const ID_STYLES = {
  numbers: (i) => 1000 + i,
  names: (i) => `Ann ${String.fromCharCode(65 + (i % 26), 97 + Math.floor(i / 26))}`,
};
const createLines = (getId, count = 60) => [
  'id,Q1,Q2,Q3,Q4,Q5,Q6',
  ...SCORES.slice(0, count).map((row, i) => [getId(i), ...row].join()),
];
const FOOTERS = ['Exported on 3 May 2027', 'Page 1 of 1', '© Example School', 'Printed:,2027-05-03', '* = late'];

test.each(Object.keys(ID_STYLES).flatMap((style) => [20, 60].map((count) => [style, count])))(
  'a footer or heading among ids that are %s changes nothing, with %i examinees',
  async (style, count) => {
    const lines = createLines(ID_STYLES[style], count);
    const expected = await readResponseContent(lines.join('\n'));
    for (const footer of FOOTERS.flatMap((text) => [text, text + ','.repeat(7 - text.split(',').length)])) {
      const responses = await readResponseContent([...lines.toSpliced(5, 0, 'Class 4B,,,,,,'), footer].join('\n'));
      expect([responses.ids, listAnswers(responses)], footer).toEqual([expected.ids, listAnswers(expected)]);
      expect(responses.notes).toMatchObject([{ code: 'reading-rows-skipped', parameters: { lines: [6, count + 3] } }]);
    }
  },
);

test.each([
  ['numbers', '2001'],
  ['numbers', 'guest'],
  ['names', 'Maria de la Cruz'],
])('among %s, a last row with only the id %s is an absentee', async (style, id) => {
  const { ids } = await readResponseContent([...createLines(ID_STYLES[style]), `${id},,,,,,`].join('\n'));
  expect(ids.at(-1)).toBe(id);
});

test.each([
  'remark/answers.csv',
  'zipgrade/export.csv',
  'moodle-responses/responses.csv',
  'gradescope/bubble-sheet.csv',
])('a footer in %s changes nothing', async (path) => {
  const text = readFileSync(new URL(`fixtures/exports/${path}`, import.meta.url), 'utf8');
  const [expected, responses] = await Promise.all(
    [text, `${text}Downloaded from the school's system on 3 May 2027\n`].map((each) => readResponseContent(each)),
  );
  expect([responses.ids, listAnswers(responses)]).toEqual([expected.ids, listAnswers(expected)]);
});
