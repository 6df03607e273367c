import { checkResponses, diagnose } from '@itemwise/library';
import { expect, test } from 'vitest';

test('chance credit scores an omitted marked item at its expected score under random marking', async () => {
  // Each item's score is its number of correctly judged options: 2 of 4 on average under random marking.
  const items = ['x', 'y', 'z'].map((name) => ({ name, format: 'true-false', options: [...'ABCD'], key: [...'AB'] }));
  const rows = [
    { item: 'x', levels: [2, 2] },
    { item: 'y', levels: [1, 3] },
    { item: 'z', levels: [3, 1] },
  ];
  const definition = { items, qMatrix: { attributes: ['one', 'two'], rows } };
  const responses = checkResponses(
    [
      ['x', 'y', 'z'],
      ['NA', 'AB', 'AB'],
      ['CD', 'AB', 'AB'],
      ['AC', 'AB', 'AB'],
      ['NA', 'NA', 'NA'],
    ],
    { ...definition, blank: 'omitted' },
  );
  const computeDistances = async (omitCredit) => [
    ...(await diagnose(responses, definition, { classifier: 'hamming', compare: false, omitCredit })).profiles.distance,
  ];
  expect(await computeDistances('lowest')).toEqual([4, 4, 2, NaN]);
  expect(await computeDistances('chance')).toEqual([2, 4, 2, NaN]);
});
