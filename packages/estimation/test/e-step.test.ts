import { addExpectedCounts, createExpectations } from '../src/e-step/expectations';
import { EStep } from '../src/e-step/e-step';
import { createQuadratureGrid, createUniformGrid } from '../src/e-step/quadrature-grid';
import { sliceAnswers } from '../src/e-step/answers';
import { createRandom } from '@itemwise/numerics';
import { createRandomItems, createRandomResponses, ITEM_KINDS } from '@itemwise/testing';
import { describe, expect, test } from 'vitest';
import { runReferenceEStep } from './reference-e-step';

const LOG_LINEAR = ['gpcm', 'single', 'subset', 'pcm', 'choose', 'true-false', 'elimination'];
const designs = {
  complete: () => ({}),
  'scattered omissions': () => ({ omitted: 0.05 }),
  'three forms with omissions': () => ({ omitted: 0.02, given: (i, j) => j % 3 !== i % 3 }),
  'different items for everyone': (random) => ({ omitted: 0.1, given: () => random.uniform() < 0.3 }),
};

function expectAgreement(answers, items, chunks = [answers], grid = createQuadratureGrid(items)) {
  const models = items.map(({ model }) => model);
  const reference = runReferenceEStep(answers, items, grid);
  const expected = createExpectations(models, grid);
  reference.counts.forEach((table, j) => addExpectedCounts(expected.items[j], table, grid));
  const eStep = new EStep(chunks, models);
  // The first run reorders the examinees, so the second covers the sorted path.
  for (let run = 0; run < 2; run++) {
    const actual = eStep.run(
      items.map(({ values }) => values),
      grid,
    );
    expect(actual.logLikelihood[0]).toBeCloseTo(reference.logLikelihood, 3);
    const differences = actual.flat
      .map((value, k) => Math.abs(value - expected.flat[k]))
      .subarray(1 + grid.nodes.length + actual.moments.length);
    expect(differences.reduce((maximum, difference) => Math.max(maximum, difference))).toBeLessThan(2e-3);
  }
}

describe.each([
  ['log-linear', LOG_LINEAR],
  ['graded', ['graded']],
  ['log-concave', ['graded', ...LOG_LINEAR]],
  ['all', ITEM_KINDS],
])('the E-step matches the reference implementation on %s models', (_, kinds) => {
  test.each(Object.keys(designs))('%s', (design) => {
    const random = createRandom(kinds.length + design.length);
    const items = createRandomItems(random, 9 + random.integer(8), kinds);
    expectAgreement(createRandomResponses(random, items, 2000, designs[design](random)), items);
  });

  test('weighted, and in chunks', () => {
    const random = createRandom(3);
    const items = createRandomItems(random, 12, kinds);
    const answers = {
      ...createRandomResponses(random, items, 1500, { omitted: 0.01 }),
      weights: Float64Array.from({ length: 1500 }, () => random.integer(3)),
    };
    expectAgreement(answers, items, [sliceAnswers(answers, 0, 900), sliceAnswers(answers, 900, 1500)]);
  });
});

test.each([
  ['graded', 1500],
  ['gpcm', 1500],
  ['graded', 4000],
])('%s does not underflow on %i items', (kind, count) => {
  const random = createRandom(4);
  const items = createRandomItems(random, count, [kind], 3);
  const answers = createRandomResponses(random, items, 20, { sd: 2 });
  expectAgreement(answers, items, [answers], createUniformGrid(0.2, 6));
});

test('a 3PL posterior keeps a second mode beyond a range of negligible weights', () => {
  const random = createRandom(5);
  const items = createRandomItems(random, 25, ['3pl']).map(({ model }, j) => ({
    model,
    values: j < 3 ? Float64Array.of(4, 4, -1.4) : Float64Array.of(10, -22, -2),
  }));
  const answers = createRandomResponses(random, items, 3000, { sd: 2 });
  // Failing the easy items and passing the hard ones fits both guessing at a low θ and slipping at a high one.
  for (let i = 0; i < 3000; i += 100) {
    for (let j = 0; j < items.length; j++) answers.cells[answers.offsets[i] + j] = Number(j >= 3);
  }
  const grid = createUniformGrid(0.1, 7);
  const [posterior] = runReferenceEStep(sliceAnswers(answers, 0, 1), items, grid).posteriors;
  const findMaxWeight = (lower, upper) =>
    Math.max(...posterior.filter((_, q) => grid.nodes[q] > lower && grid.nodes[q] < upper));
  expect(Math.min(findMaxWeight(-7, -1), findMaxWeight(2, 7))).toBeGreaterThan(1e-3);
  expect(findMaxWeight(1, 1.6)).toBeLessThan(1e-11);
  expectAgreement(answers, items, [answers], grid);
});
