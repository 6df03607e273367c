import {
  computeSamplingWeights,
  getCarriedColumn,
  getCategoryLabels,
  INVALID,
  OMITTED,
  recodeResponses,
  selectExaminees,
  sumCredit,
  tallyItems,
} from '@itemwise/responses';
import { createResponses } from '@itemwise/testing';
import { expect, test } from 'vitest';

const SCORED = { name: 's', status: 'scored', format: 'scored', scores: [0, 2, 5] };
const MARKED = { name: 'm', status: 'scored', format: 'subset', options: ['A', 'B'], key: ['A'] };
const ROWS = [
  [2, 0],
  [undefined, 2],
  [null, INVALID],
  [1, 0],
];
const responses = createResponses([SCORED, MARKED], ROWS);
const setWeights = (weights) => ({ ...responses, carried: new Map([['Weight', weights]]) });
const createFaultMatcher = (fault) => expect.objectContaining({ faults: [expect.objectContaining(fault)] });

test.each([
  ['single', ['A', 'B', 'C']],
  ['choose', ['AB', 'AC', 'BC']],
  ['subset', ['A', 'B', 'AB', 'C', 'AC', 'BC', 'ABC']],
  ['elimination', ['BC', 'AC', 'C', 'AB', 'B', 'A', '']],
  ['true-false', ['', 'A', 'B', 'AB', 'C', 'AC', 'BC', 'ABC']],
])('the categories of a %s item are its permitted responses', (format, labels) => {
  expect(getCategoryLabels({ ...MARKED, format, options: ['A', 'B', 'C'], key: ['A', 'B'] })).toEqual(labels);
});

test('tallies and credit distinguish omitted, invalid and not administered cells', () => {
  expect(tallyItems(responses)).toEqual([
    { counts: Uint32Array.of(0, 1, 1), answers: 2, blanks: 1, invalid: 0 },
    { counts: Uint32Array.of(2, 0, 1), answers: 3, blanks: 0, invalid: 1 },
  ]);
  const credits = [
    { categories: [0, 2, 5], blank: 100, invalid: 200 },
    { categories: [10, 20, 30], blank: 1000, invalid: 2000 },
  ];
  expect([...sumCredit(responses, credits)]).toEqual([15, 30, 2100, 12]);
});

test('selectExaminees returns the rows in the requested order', () => {
  const { ids, cells, carried } = selectExaminees(setWeights(['a', 'b', 'c', 'd']), [3, 1]);
  expect([ids, [...cells], carried.get('Weight')]).toEqual([
    ['4', '2'],
    [1, 0, 2],
    ['d', 'b'],
  ]);
});

test('recoding matches items, scores and options by name', () => {
  const items = [
    { ...MARKED, options: ['B', 'A'] },
    { ...SCORED, scores: [0, 1, 2, 5] },
  ];
  expect([...recodeResponses(responses, items).cells]).toEqual([1, 3, 2, INVALID, OMITTED, 1, 2]);
});

test.each([
  [{ scores: [0, 2] }, 'response-not-in-definition', { examineeId: '1', response: '5' }],
  [{ ...MARKED, name: 's' }, 'item-format-mismatch', { item: 's', readFormat: 'scored', definedFormat: 'subset' }],
])('recoding to an incompatible item %j fails with %s', (override, code, parameters) => {
  expect(() => recodeResponses(responses, [{ ...SCORED, ...override }])).toThrow(
    createFaultMatcher({ code, parameters }),
  );
});

test('sampling weights are normalized to a mean of 1', () => {
  expect([...computeSamplingWeights(setWeights(['1', '3', '0', '4']), 'weight')]).toEqual([0.5, 1.5, 0, 2]);
});

test.each(['', '-1', 'Infinity', 'x'])('the weight "%s" is rejected', (text) => {
  expect(() => computeSamplingWeights(setWeights(['1', text, '1', '1']), 'Weight')).toThrow(
    createFaultMatcher({ code: 'weight-invalid', parameters: { examineeId: '2', text }, column: 'Weight' }),
  );
});

test('weights that are all 0, and a missing column, are rejected', () => {
  const zeroWeighted = setWeights(['0', '0', '0', '0']);
  expect(() => computeSamplingWeights(zeroWeighted, 'Weight')).toThrow(
    createFaultMatcher({ code: 'weights-all-zero' }),
  );
  expect(() => getCarriedColumn(zeroWeighted, 'age')).toThrow(
    createFaultMatcher({ code: 'carried-column-missing', parameters: { name: 'age', availableNames: ['Weight'] } }),
  );
});

test('fractions that cancel sum to exactly 0', () => {
  const items = ['a', 'b', 'c', 'd'].map((name) => ({ ...SCORED, name }));
  const credits = items.map(() => ({ categories: [-1 / 3, 1, 0], blank: 0, invalid: 0 }));
  expect([...sumCredit(createResponses(items, [[1, 0, 0, 0]]), credits)]).toEqual([0]);
});
