import { createCalibrationProblem } from '../src/calibration/problem';
import { findPosteriorMode } from '../src/calibration/calibrate';
import { createUniformGrid } from '../src/e-step/quadrature-grid';
import { createMarginalPosterior } from '../src/posterior/marginal-posterior';
import { createPosteriorTarget } from '../src/posterior/posterior-target';
import { applyTransforms, createRandom, pullBackDensity } from '@itemwise/numerics';
import { createRandomItems, createRandomResponses, ITEM_KINDS } from '@itemwise/testing';
import { expect, test } from 'vitest';

async function createProblem(kinds, anchored = false, examinees = 150, count = 5) {
  const random = createRandom(3);
  const items = createRandomItems(random, count, kinds, 4);
  const anchors = anchored ? await findPosteriorMode(createRandomResponses(random, items.slice(0, 3), 300)) : undefined;
  const responses = createRandomResponses(random, items, examinees, { omitted: 0.05 });
  return createCalibrationProblem(responses, await findPosteriorMode(responses, { anchors }), 'scored');
}

const drawNormals = (size, random = createRandom(4)) => new Float64Array(size).map(() => random.normal());

test.each([...ITEM_KINDS.map((kind) => [[kind], false]), [['pcm', 'subset', '3pl'], true], [['pcm'], true]])(
  'the gradient that chains follow matches finite differences: %s, anchored %s',
  async (kinds, anchored) => {
    const target = createPosteriorTarget(await createProblem(kinds, anchored));
    const density = pullBackDensity(target.density, target.transforms, target.size);
    const position = drawNormals(target.size);
    const gradient = new Float64Array(target.size);
    density(position, gradient);
    const evaluatePerturbed = (p, step) => density(position.with(p, position[p] + step), new Float64Array(target.size));
    gradient.forEach((value, p) =>
      expect(value).toBeCloseTo((evaluatePerturbed(p, 1e-3) - evaluatePerturbed(p, -1e-3)) / 2e-3, 2),
    );
  },
);

test.each([
  [['graded'], 1000, 40],
  [['subset'], 1000, 40],
  [['3pl'], 1000, 20],
  [['gpcm'], 30, 20],
])('the sampling grid gives the density of a much finer one: %s, %i × %i', async (kinds, examinees, count) => {
  const problem = await createProblem(kinds, false, examinees, count);
  const { density, transforms, size } = createPosteriorTarget(problem);
  const fine = createMarginalPosterior(problem.answers, problem.space, createUniformGrid(0.03, 9));
  const random = createRandom(5);
  for (let n = 0; n < 5; n++) {
    const point = applyTransforms(drawNormals(size, random), transforms);
    expect(Math.abs(density(point, new Float64Array(size)) - fine(point, new Float64Array(size)))).toBeLessThan(0.02);
  }
});
