import { expect, test } from 'vitest';
import { listDifferences } from './released-fields';

test('the comparison accepts added fields, and reports changed or missing values and added elements', () => {
  const expected = { rows: [{ score: 1, level: null }] };
  expect(listDifferences({ rows: [{ score: 1, level: null, added: 2 }], added: [] }, expected)).toEqual([]);
  expect(listDifferences({ rows: [{ score: 1.05, level: null }] }, expected, 0.1)).toEqual([]);
  for (const rows of [[{ score: 1.05, level: null }], [{ score: 1 }], [...expected.rows, {}], { ...expected.rows }]) {
    expect(listDifferences({ rows }, expected)).toHaveLength(1);
  }
});
