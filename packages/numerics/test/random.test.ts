import { chiSquareSurvival, correlation, countKeys, createRandom, normalCdf, sum } from '@itemwise/numerics';
import { expect, test } from 'vitest';

const SAMPLE_SIZE = 20_000;
const drawSample = (draw) => Array.from({ length: SAMPLE_SIZE }, () => draw());

/** Asserts that Pearson's goodness-of-fit test does not reject `weights` as the distribution of `keys`. */
function expectFrequencies(keys, weights) {
  const counts = countKeys(keys, weights.length);
  expect(sum(counts)).toBe(keys.length);
  const expected = weights.map((weight) => (keys.length * weight) / sum(weights));
  const statistic = sum(expected.map((count, k) => (counts[k] - count) ** 2 / count));
  expect(chiSquareSurvival(statistic, weights.length - 1)).toBeGreaterThan(1e-4);
}

test('a seed and a stream index determine the sequence', () => {
  expect(drawSample(createRandom(7, 2).uniform)).toEqual(drawSample(createRandom(7, 2).uniform));
});

test.each([
  [1, 1],
  [2, 0],
])('seed %i, stream %i is disjoint from and uncorrelated with seed 1, stream 0', (seed, stream) => {
  const first = drawSample(createRandom(1, 0).uniform);
  const second = drawSample(createRandom(seed, stream).uniform);
  expect(new Set(first).isDisjointFrom(new Set(second))).toBe(true);
  expect(Math.abs(correlation(first, second))).toBeLessThan(4 / Math.sqrt(SAMPLE_SIZE));
});

test('the first draws of consecutive seeds are uniform', () => {
  const keys = Array.from({ length: 2000 }, (_, seed) => createRandom(seed).integer(10));
  expectFrequencies(keys, Array(10).fill(1));
});

test('normal draws follow the normal CDF', () => {
  const keys = drawSample(createRandom(3).normal).map((z) => Math.floor(50 * normalCdf(z)));
  expectFrequencies(keys, Array(50).fill(1));
});

test('categorical draws are proportional to the first `count` weights', () => {
  const random = createRandom(4);
  const keys = drawSample(() => random.categorical([1, 6, 3, 100], 3));
  expectFrequencies(keys, [1, 6, 3]);
  expect(new Set(drawSample(() => random.categorical([0, 2, 0])))).toEqual(new Set([1]));
});

test('all permutations are equally likely', () => {
  const random = createRandom(5);
  const permutations = ['012', '021', '102', '120', '201', '210'];
  const keys = drawSample(() => permutations.indexOf(random.permutation(3).join('')));
  expectFrequencies(keys, Array(6).fill(1));
});
