import {
  computeKishFactor,
  computeRanks,
  correlation,
  covariance,
  logistic,
  logit,
  mean,
  quantile,
  scaleToEffectiveSampleSize,
  sortIndicesByKey,
  sum,
  variance,
} from '@itemwise/numerics';
import { expect, test } from 'vitest';
import { statistics } from './fixtures/reference-values.json';

const { x, y } = statistics;

test("moments equal NumPy's, also after a large shift", () => {
  expect(mean(y)).toBeCloseTo(statistics.mean, 12);
  expect(variance(y)).toBeCloseTo(statistics.variance, 12);
  expect(variance(y.map((value) => value + 1e8))).toBeCloseTo(statistics.variance, 6);
  expect(covariance(x, y)).toBeCloseTo(statistics.covariance, 12);
  expect(correlation(x, y)).toBeCloseTo(statistics.correlation, 12);
});

test.each(statistics.quantiles)("the %f quantile equals NumPy's", (probability, expected) => {
  expect(quantile(Float64Array.from(y).sort(), probability)).toBeCloseTo(expected, 12);
});

test("ranks with ties equal SciPy's", () => {
  expect([...computeRanks(x)]).toEqual(statistics.ranks);
});

test('logit and logistic are inverses, and logistic saturates without overflow', () => {
  expect(logit(0.75)).toBeCloseTo(Math.log(3), 15);
  expect(logistic(Math.log(3))).toBeCloseTo(0.75, 15);
  expect([logistic(-1000), logistic(1000)]).toEqual([0, 1]);
});

test("Kish's factor is 1 + CV² for weights of mean 1", () => {
  expect(computeKishFactor(Float64Array.of(0.5, 1.5))).toBe(1.25);
  expect(computeKishFactor(undefined)).toBe(1);
});

test("scaled weights sum to Kish's effective sample size, (Σw)² / Σw²", () => {
  expect(sum(scaleToEffectiveSampleSize(Float64Array.of(1, 2, 3)))).toBeCloseTo(36 / 14, 14);
  expect([...scaleToEffectiveSampleSize(Float64Array.of(4, 4, 0))]).toEqual([1, 1, 0]);
  expect([...scaleToEffectiveSampleSize(Float64Array.of(0, 0))]).toEqual([0, 0]);
});

test('sortIndicesByKey equals a stable comparison sort', () => {
  const { order, starts } = sortIndicesByKey(x, 9);
  expect([...order]).toEqual([...x.keys()].sort((i, j) => x[i] - x[j]));
  expect([...starts]).toEqual(Array.from({ length: 10 }, (_, key) => x.filter((value) => value < key).length));
});
