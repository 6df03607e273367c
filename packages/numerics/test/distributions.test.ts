import { chiSquareSurvival, normalCdf, normalQuantile } from '@itemwise/numerics';
import { expect, test } from 'vitest';
import { chiSquare, normal } from './fixtures/reference-values.json';

test.each(chiSquare)("the upper tail at χ² = %f with %i df equals mpmath's", (statistic, df, expected) => {
  expect(chiSquareSurvival(statistic, df) / expected).toBeCloseTo(1, 10);
});

test('the χ² upper tail is 1 at or below 0, and 0 at infinity', () => {
  expect([-1e-12, 0, Infinity, NaN].map((statistic) => chiSquareSurvival(statistic, 3))).toEqual([1, 1, 0, NaN]);
});

test.each(normal)("the normal CDF at z = %f equals mpmath's", (z, probability) => {
  expect(normalCdf(z) / probability).toBeCloseTo(1, 10);
});

test.each(normal.filter(([, probability]) => probability > 1e-7))(
  "the normal quantile inverts mpmath's CDF at z = %f",
  (z, probability) => {
    expect(normalQuantile(probability)).toBeCloseTo(z, 10);
  },
);
