import { sampleChain } from '../src/nuts/chain';
import { summarizeDraws } from '../src/nuts/diagnostics';
import { NutsSampler } from '../src/nuts/nuts';
import { createRandom } from '../src/random';
import { mean } from '../src/statistics';
import { normalCdf } from '../src/distributions';
import { describe, expect, test } from 'vitest';
import { BlockWhitening } from '../src/nuts/block-whitening';
import { createLanczosWhitening } from '../src/nuts/lanczos-whitening';

function collectDraws(target, seed, count) {
  const draws = [];
  const blocks = [{ first: 0, size: target.size }];
  for (const draw of sampleChain({ transforms: [], blocks, ...target }, createRandom(seed))) {
    if (draw && draws.push(draw) === count) break;
  }
  return draws;
}

/** Asserts that the mean of `quantity` is within four Monte Carlo standard errors of `expected`. */
function expectMean(draws, quantity, expected) {
  const { mean, sd, essBulk } = summarizeDraws(
    Float64Array.from(draws, ({ point }) => quantity(point)),
    1,
  );
  expect(essBulk).toBeGreaterThan(draws.length / 10);
  expect(Math.abs(mean - expected)).toBeLessThan((4 * sd) / Math.sqrt(Math.min(essBulk, draws.length)));
}

describe.each([1, 2])('with seed %i', (seed) => {
  test('the metric adapts to a correlated normal with unequal scales', () => {
    // x ~ N(0, 1) and y ~ N(5x, 1).
    const density = ([x, y], gradient) => {
      gradient.set([-x + 5 * (y - 5 * x), 5 * x - y]);
      return -(x ** 2 + (y - 5 * x) ** 2) / 2;
    };
    const draws = collectDraws({ size: 2, density }, seed, 5000);
    expectMean(draws, ([x]) => x, 0);
    expectMean(draws, ([x, y]) => x * y, 5);
    expectMean(draws, ([, y]) => y * y, 26);
    expect(mean(draws.map(({ steps }) => steps))).toBeLessThan(6);
  });

  test('a chain gives the moments of a skewed density', () => {
    // The logs of gamma variables of shapes 1 to 5.
    const density = (logs, gradient) =>
      logs.reduce((total, log, p) => {
        gradient[p] = p + 1 - Math.exp(log);
        return total + (p + 1) * log - Math.exp(log);
      }, 0);
    const draws = collectDraws({ size: 5, density }, seed, 5000);
    for (let p = 0; p < 5; p++) expectMean(draws, (logs) => Math.exp(logs[p]), p + 1);
    expectMean(draws, ([log]) => log, -0.5772157);
  });

  test.each([-4, 0, 1, 6])('softplus transforms sample a normal of mean %i, truncated below or above', (location) => {
    const density = ([x, y], gradient) => {
      gradient.set([location - x, -location - y]);
      return -((x - location) ** 2 + (y + location) ** 2) / 2;
    };
    const mode = Float64Array.of(Math.max(0, location), -Math.max(0, location));
    const gradient = new Float64Array(2);
    density(mode, gradient);
    const bounds = { lower: Float64Array.of(0, -Infinity), upper: Float64Array.of(Infinity, 0) };
    const block = { first: 0, size: 2, curvature: Float64Array.of(1, 0, 0, 1) };
    const transforms = [new BlockWhitening([block], mode, gradient, bounds)];
    const draws = collectDraws({ size: 2, density, transforms }, seed, 3000);
    const expected = location + Math.exp(-(location ** 2) / 2) / Math.sqrt(2 * Math.PI) / normalCdf(location);
    expectMean(draws, ([x]) => x, expected);
    expectMean(draws, ([, y]) => y, -expected);
    expect(draws.every(({ point, divergent }) => point[0] > 0 && point[1] < 0 && !divergent)).toBe(true);
  });

  test('two low-curvature directions among 100 do not lengthen trajectories', () => {
    const size = 100;
    const flat = [() => 1 / Math.sqrt(size), (p) => (-1) ** p / Math.sqrt(size)];
    const project = (vector, k) => vector.reduce((total, value, p) => total + value * flat[k](p), 0);
    const multiplyByCurvature = (vector) => {
      const [first, second] = [project(vector, 0), project(vector, 1)];
      return vector.map((value, p) => value - 0.999 * first * flat[0](p) - 0.99 * second * flat[1](p));
    };
    const density = (position, gradient) => {
      gradient.set(multiplyByCurvature(position).map((value) => -value));
      return position.reduce((total, value, p) => total + (value * gradient[p]) / 2, 0);
    };
    const blocks = Array.from({ length: size }, (_, first) => ({ first, size: 1 }));
    const draws = collectDraws(
      { size, density, blocks, transforms: [createLanczosWhitening(multiplyByCurvature, size)] },
      seed,
      600,
    );
    expectMean(draws, (point) => project(point, 0) ** 2, 1000);
    expectMean(draws, (point) => project(point, 1) ** 2, 100);
    expect(mean(draws.map(({ steps }) => steps))).toBeLessThan(16);
  });

  test('steps conserve energy on a normal density with unit variance and any mean', () => {
    const density = ([x], gradient) => ((gradient[0] = 2 - x), -((x - 2) ** 2) / 2);
    const sampler = new NutsSampler(density, Float64Array.of(0), createRandom(seed));
    for (const stepSize of [0.3, 0.7, 1]) expect(sampler.step(stepSize).acceptance).toBeCloseTo(1, 12);
  });

  test('a nearly normal density takes two steps a draw, and its skew is sampled exactly', () => {
    // Standardised logs of gamma variables of shape 9.
    const density = (position, gradient) =>
      position.reduce((total, x, p) => {
        gradient[p] = 3 - 3 * Math.exp(x / 3);
        return total + 3 * x - 9 * Math.exp(x / 3);
      }, 0);
    const draws = collectDraws({ size: 10, density }, seed, 5000);
    expect(draws.every(({ steps }) => steps === 2)).toBe(true);
    expectMean(draws, (point) => mean(point.map((x) => Math.exp(x / 3))), 1);
    expectMean(draws, (point) => mean(point.map((x) => Math.exp((2 * x) / 3))), 10 / 9);
    // 3·(ψ(9) − log 9).
    expectMean(draws, mean, -0.1697493);
  });

  test('trajectories that reach a region of undefined density are divergent, and yield no draw in it', () => {
    const density = ([x], gradient) => ((gradient[0] = -x), x > 1 ? NaN : -(x ** 2) / 2);
    const draws = collectDraws({ size: 1, density }, seed, 500);
    expect(draws.filter(({ divergent }) => divergent).length).toBeGreaterThan(10);
    expect(draws.every(({ point }) => point[0] <= 1)).toBe(true);
  });
});
