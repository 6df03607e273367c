import { expect, test } from 'vitest';
import { createDiagnosticTest, getClassLabels, getDiagnosticItemModel } from '@itemwise/classification';

const item = { name: 'i', format: 'scored', status: 'scored', scores: [0, 1, 2, 3] };
const qMatrix = { attributes: ['a', 'b'], rows: [{ item: 'i', levels: [1, 2] }] };

function createItem(rule, idealResponses?) {
  const rules = [{ item: 'i', rule, countsOptions: false, bottom: 0, top: 3 }];
  const { space, items } = createDiagnosticTest({ items: [item], qMatrix, idealResponses, rules });
  return { space, item: items[0], model: getDiagnosticItemModel({ rule }) };
}

function listProfileLabels(item) {
  return Array.from(item.partition.profileClasses, (classIndex) => getClassLabels(item)[classIndex]);
}

// The profiles are 00, 01, 02, 10, 11 and 12. Each class has 3 free probabilities.
test.each([
  ['additive', [0, 0, 2, 1, 1, 3], 12],
  ['conjunctive', [0, 0, 0, 0, 0, 3], 6],
  ['disjunctive', [0, 0, 3, 3, 3, 3], 6],
  ['saturated', [0b00, 0b00, 0b10, 0b01, 0b01, 0b11], 12],
])('the %s rule partitions the profiles and counts its parameters', (rule, labels, parameterCount) => {
  const { item, model } = createItem(rule);
  expect(listProfileLabels(item)).toEqual(labels);
  expect(model.countParameters(item)).toBe(parameterCount);
});

test('a table of ideal responses partitions its profiles by score', () => {
  const rows = [3, 0, 3].map((score, level) => ({ levels: [1, level], scores: [score] }));
  const { item } = createItem('table', { attributes: ['a', 'b'], items: ['i'], rows });
  expect(listProfileLabels(item)).toEqual([3, 0, 3]);
});

test.each([
  ['additive', true, [1.5, 1.5]],
  ['additive', false, [1.8, 1.2]],
  ['saturated', true, [1.8, 1.2]],
])('the %s M-step (monotone: %s) pools only classes that are ordered', (rule, isMonotone, expectedMeans) => {
  const { item, model } = createItem(rule);
  // Classes 1 and 2 meet one requirement each: they are ordered under the additive rule only.
  const rows = [
    [7, 1, 1, 1],
    [2, 2, 2, 4],
    [4, 2, 2, 2],
    [1, 1, 1, 7],
  ].map((counts) => Float64Array.from(counts));
  model.createMStep(item, isMonotone)(rows);
  const means = rows
    .slice(1, 3)
    .map((row) => row.reduce((total, probability, score) => total + probability * score, 0));
  expect(means).toEqual(expectedMeans.map((mean) => expect.closeTo(mean, 8)));
});
