import { clamp, runEm, sum } from '@itemwise/numerics';
import { expect, test } from 'vitest';

/** The genetic linkage example of Dempster, Laird & Rubin (1977), whose MLE is (15 + √53809) / 394. */
const LINKAGE = {
  start: Float64Array.of(0.5),
  computeStep([theta]) {
    const latentCount = (125 * theta) / (2 + theta);
    return {
      objective: 125 * Math.log(2 + theta) + 38 * Math.log(1 - theta) + 34 * Math.log(theta),
      next: Float64Array.of((latentCount + 34) / (latentCount + 72)),
    };
  },
  projectPoint: (point) => point.map((value) => clamp(value, 1e-6, 1 - 1e-6)),
  tolerance: 1e-10,
  maxIterations: 100,
};
const LINKAGE_MLE = (15 + Math.sqrt(53809)) / 394;

test('EM converges to the closed-form MLE, and progress rises to 1', async () => {
  const fractions = [];
  const { point, converged } = await runEm(LINKAGE, (fraction) => void fractions.push(fraction));
  expect(converged).toBe(true);
  expect(point[0]).toBeCloseTo(LINKAGE_MLE, 8);
  expect(fractions).toEqual(fractions.toSorted((left, right) => left - right));
  expect(fractions.at(-1)).toBe(1);
});

test('Anderson acceleration solves a slow linear contraction in a few iterations', async () => {
  // Unaccelerated, the rate 0.999 needs over 10,000 iterations to reach an error of 10⁻⁵.
  const rates = [0.999, 0.99, 0.5];
  const computeStep = (point) => ({
    objective: -1 - sum(point.map((value) => (value - 2) ** 2)),
    next: point.map((value, p) => 2 + rates[p] * (value - 2)),
  });
  const problem = { ...LINKAGE, start: new Float64Array(3), computeStep, projectPoint: (point) => point };
  const { point, converged } = await runEm(problem);
  expect(converged).toBe(true);
  expect([...point]).toEqual(rates.map(() => expect.closeTo(2, 5)));
});

test('an extrapolation that lowers the objective is replaced by the EM update', async () => {
  const { point, converged } = await runEm({ ...LINKAGE, projectPoint: () => Float64Array.of(0.01) });
  expect(converged).toBe(true);
  expect(point[0]).toBeCloseTo(LINKAGE_MLE, 6);
});

test.each([
  ['an approximate step', { isApproximate: true }],
  ['a non-finite objective', { objective: NaN, gain: 0 }],
])('EM does not converge on %s, and stops at maxIterations', async (_, override) => {
  const computeStep = (point) => ({ ...LINKAGE.computeStep(point), ...override });
  const result = await runEm({ ...LINKAGE, computeStep, maxIterations: 20 });
  expect(result).toMatchObject({ converged: false, iterations: 20 });
});

test('an error from the progress callback cancels EM', async () => {
  await expect(runEm(LINKAGE, () => Promise.reject(new Error('Cancelled')))).rejects.toThrow('Cancelled');
});
