import { EStep } from '../src/e-step/e-step';
import { fitByEm } from '../src/calibration/fit-by-em';
import { computeObservedInformation } from '../src/standard-errors/information';
import { ParameterSpace } from '../src/calibration/parameter-space';
import { computeStandardErrors } from '../src/standard-errors/standard-errors';
import { createRandom } from '@itemwise/numerics';
import { createRandomItems, createRandomResponses, ITEM_KINDS } from '@itemwise/testing';
import { expect, test } from 'vitest';

async function fitRandomTest(seed, itemCount, kinds, examineeCount, anchors = 0) {
  const random = createRandom(seed);
  const items = createRandomItems(random, itemCount, kinds, 3);
  const space = new ParameterSpace(
    items.map(({ model, values }, j) => ({ model, fixed: j < anchors ? values : undefined })),
    'weak',
  );
  const answers = createRandomResponses(random, items, examineeCount, { omitted: 0.05, mean: anchors ? 0.4 : 0 });
  return fitByEm(answers, space, space.createPoint(items.map(({ values }) => values)), { maxIterations: 200 });
}

test.each([0, 2])(
  'with %i anchors, the gradient at the EM solution is zero, and the information equals the numerical curvature',
  async (anchors) => {
    const fit = await fitRandomTest(1, 9, ITEM_KINDS, 500, anchors);
    const { space, point, grid, answers } = fit;
    const eStep = new EStep(
      [answers],
      space.items.map(({ model }) => model),
    );
    const information = await computeObservedInformation(fit);
    const random = createRandom(2);
    for (let trial = 0; trial < 5; trial++) {
      const direction = point.map((value, p) =>
        value === space.lower[p] || value === space.upper[p] ? 0 : random.normal(),
      );
      const [below, centre, above] = [-0.002, 0, 0.002].map((step) => {
        const perturbedPoint = point.map((value, p) => value + step * direction[p]);
        return (
          eStep.run(space.getItemValues(perturbedPoint), grid).logLikelihood[0] +
          space.prior.computeLogDensity(perturbedPoint)
        );
      });
      const curvature = information.reduce(
        (total, entry, k) => total + entry * direction[k % space.size] * direction[Math.floor(k / space.size)],
        0,
      );
      expect((2 * centre - above - below) / 0.002 ** 2 / curvature).toBeCloseTo(1, 3);
      expect(Math.abs(above - below) / 0.004 / Math.sqrt(curvature)).toBeLessThan(0.005);
    }
  },
);

test.each([
  [['graded'], 0],
  [['pcm'], 0],
  [['graded', 'subset', 'choose'], 8],
  [['graded', 'subset'], 40],
])(
  'on 40 %s items with %i anchors, structured errors differ from dense ones by a median under 0.2% and at most 2%',
  async (kinds, anchors) => {
    const fit = await fitRandomTest(3, 40, kinds, 1000, anchors);
    const [dense, structured] = [
      await computeStandardErrors(fit, {}, true),
      await computeStandardErrors(fit, {}, false),
    ].map(({ items, population }) => [...items.flat(), ...Object.values(population ?? {})]);
    const relativeErrors = dense
      .map((error, k) => Math.abs(structured[k] / error - 1))
      .sort((left, right) => left - right);
    expect(relativeErrors[relativeErrors.length >> 1]).toBeLessThan(0.002);
    expect(relativeErrors.at(-1)).toBeLessThan(0.02);
  },
);
