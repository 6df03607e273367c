import { expect, test } from 'vitest';
import { readResponses } from '../src';

const ITEM_NAMES = Array.from({ length: 8 }, (_, j) => `Q${j + 1}`);
const ROWS = Array.from({ length: 60 }, (_, i) => [`s${i}`, ...ITEM_NAMES.map((_, j) => ((i * 149 + 37) >> j) & 1)]);

const readTable = (rows) => readResponses({ name: 'responses.csv', bytes: Buffer.from(rows.join('\n')) });

test.each(['Passed', 'Note', 'Female'])('a column headed %s beside numbered items is carried', async (name) => {
  const { items, carried } = await readTable([['id', ...ITEM_NAMES, name], ...ROWS.map((row, i) => [...row, i % 2])]);
  expect(items.map((item) => item.name)).toEqual(ITEM_NAMES);
  expect([...carried.keys()]).toEqual([name]);
});

test('a row of item weights is not an examinee', async () => {
  const { ids } = await readTable([['id', ...ITEM_NAMES], ...ROWS, ['Item weight', ...ITEM_NAMES.map(() => 2)]]);
  expect(ids).toEqual(ROWS.map(([id]) => id));
});
