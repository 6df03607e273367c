import { createRandom } from '@itemwise/numerics';
import { createRandomItems, createRandomResponses } from '@itemwise/testing';
import { expect, test } from 'vitest';
import { fitByEm } from '../src/calibration/fit-by-em';
import { ParameterSpace } from '../src/calibration/parameter-space';
import { invertInformation } from '../src/standard-errors/covariance';
import { computeObservedInformation } from '../src/standard-errors/information';
import { subtractMissingInformation } from '../src/standard-errors/missing-information';

test.each([
  ['complete 3PL responses', ['3pl'], {}, false],
  ['mixed models with omissions and weights', ['3pl', 'gpcm', 'graded'], { omitted: 0.05 }, true],
  ['two forms', ['3pl'], { given: (i, j) => j % 6 !== i % 2 }, false],
])('on %s, clusters change no standard error by 0.5%%', async (_, kinds, design, isWeighted) => {
  const random = createRandom(11);
  const items = createRandomItems(random, 24, kinds, 3);
  const space = new ParameterSpace(
    items.map(({ model }) => ({ model })),
    'weak',
  );
  const answers = {
    ...createRandomResponses(random, items, 5000, design),
    weights: isWeighted ? Float64Array.from({ length: 5000 }, () => 0.5 + random.uniform()) : undefined,
  };
  const fit = await fitByEm(answers, space, space.createPoint(items.map(({ values }) => values)), {
    maxIterations: 200,
  });
  const clustered = await computeObservedInformation(fit);
  // No coordinate is shared, so the items' values are the coordinates, and the two terms can be exchanged.
  const [clusteredTerm, exactTerm] = [new Float64Array(clustered.length), new Float64Array(clustered.length)];
  await subtractMissingInformation(clusteredTerm, fit, {}, true);
  await subtractMissingInformation(exactTerm, fit, {}, false);
  const exact = clustered.map((entry, k) => entry - clusteredTerm[k] + exactTerm[k]);
  const isAtBound = Array.from(fit.point, (_, p) => space.isAtBound(fit.point, p));
  const [actual, expected] = [clustered, exact].map((matrix) => invertInformation(matrix, isAtBound));
  const maxError = Math.max(
    ...fit.point.map((_, p) => (isAtBound[p] ? 0 : Math.abs(Math.sqrt(actual(p, p) / expected(p, p)) - 1))),
  );
  expect(maxError).toBeGreaterThan(1e-6);
  expect(maxError).toBeLessThan(0.005);
});
