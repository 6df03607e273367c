import { dot, maximizeNewton } from '@itemwise/numerics';
import { expect, test } from 'vitest';
import { poisson } from './fixtures/reference-values.json';

const UNBOUNDED = { lower: Float64Array.of(-Infinity), upper: Float64Array.of(Infinity) };

function computePoissonLogLikelihood(point, { gradient, curvature }) {
  return poisson.design.reduce((total, row, i) => {
    const rate = Math.exp(dot(row, point));
    row.forEach((value, p) => {
      gradient[p] += (poisson.counts[i] - rate) * value;
      row.forEach((otherValue, r) => (curvature[p * 3 + r] += rate * value * otherValue));
    });
    return total + poisson.counts[i] * Math.log(rate) - rate;
  }, 0);
}

test.each(poisson.fits)("a Poisson regression in [$lower] to [$upper] reaches SciPy's optimum", (fit) => {
  const bounds = { lower: Float64Array.from(fit.lower), upper: Float64Array.from(fit.upper) };
  const { point, gain } = maximizeNewton(computePoissonLogLikelihood, new Float64Array(3), bounds);
  // The last step is under 0.02, and convergence is quadratic.
  expect([...point]).toEqual(fit.point.map((value) => expect.closeTo(value, 3)));
  expect(gain).toBeCloseTo(fit.gain, 3);
  expect(point.every((value, p) => value >= fit.lower[p] && value <= fit.upper[p])).toBe(true);
});

test('step halving converges where full Newton steps diverge', () => {
  // A full Newton step on −√(1 + x²) maps x to −x³.
  const objective = ([x], { gradient, curvature }) => {
    gradient[0] = -x / Math.hypot(1, x);
    curvature[0] = Math.hypot(1, x) ** -3;
    return -Math.hypot(1, x);
  };
  expect(maximizeNewton(objective, Float64Array.of(1.2), UNBOUNDED).point[0]).toBeCloseTo(0, 4);
});

test('the start is returned if the objective is NaN at every trial point', () => {
  const objective = ([x], { gradient, curvature }) => {
    gradient[0] = 1;
    curvature[0] = 1;
    return x === 0 ? 0 : NaN;
  };
  expect(maximizeNewton(objective, Float64Array.of(0), UNBOUNDED)).toMatchObject({
    point: Float64Array.of(0),
    gain: 0,
  });
});
