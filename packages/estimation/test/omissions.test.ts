import { calibrate, reviewTest, score } from '@itemwise/library';
import { computeCategoryProbabilities, restoreFittedItem } from '@itemwise/model';
import { createRandom, mean, sum } from '@itemwise/numerics';
import { getRawScores, OMITTED } from '@itemwise/responses';
import { MARKED_FORMATS } from '@itemwise/schemas';
import { createRandomItems, createRandomResponses, ITEM_KINDS } from '@itemwise/testing';
import { expect, test } from 'vitest';
import { fitPopulations } from '../src/populations/fit-populations';
import { EStep, splitIntoChunks } from '../src/e-step/e-step';
import { computeObservedInformation } from '../src/standard-errors/information';

const NODES = Array.from({ length: 141 }, (_, q) => (q - 70) / 10);

/** The marginal log-likelihood by its definition: a skipped item has the mean log probability of the wrong answers. */
function computeReferenceLogLikelihood({ cells, offsets, carried }, calibration) {
  const tables = calibration.items.map((item) => {
    const scores = getRawScores(item);
    const fitted = restoreFittedItem(item, calibration.settings);
    return NODES.map((theta) => {
      const logs = computeCategoryProbabilities(fitted, theta).map(Math.log);
      return { logs, omitted: mean(logs.filter((_, c) => scores[c] === Math.min(...scores))) };
    });
  });
  return sum(
    carried.get('half').map((half, i) => {
      const { mean: centre, sd } = calibration.populations.find(({ name }) => name === half);
      const row = [...cells.subarray(offsets[i], offsets[i + 1])];
      const reached = row.slice(0, row.findLastIndex((cell) => cell !== OMITTED) + 1);
      const densities = NODES.map((theta, q) =>
        Math.exp(
          sum(reached.map((cell, j) => (cell === OMITTED ? tables[j][q].omitted : tables[j][q].logs[cell]))) -
            ((theta - centre) / sd) ** 2 / 2,
        ),
      );
      return Math.log((0.1 * sum(densities)) / (sd * Math.sqrt(2 * Math.PI)));
    }),
  );
}

test.each([
  ['log-linear', ['single', 'subset', 'gpcm', 'choose']],
  ['all', ITEM_KINDS],
])('on %s items with omissions and two populations, the likelihood and its derivatives are exact', async (_, kinds) => {
  const random = createRandom(1);
  const items = createRandomItems(random, 10, kinds, 3);
  const responses = createRandomResponses(random, items, 400, { omitted: 0.1 });
  responses.carried.set(
    'half',
    responses.ids.map((_, i) => String(responses.cells[10 * i] % 2)),
  );
  const { calibration } = await calibrate(responses, { population: 'half', priors: 'weak' });
  expect(calibration.logLikelihood).toBeCloseTo(computeReferenceLogLikelihood(responses, calibration), 3);

  const { fit } = await fitPopulations(responses, calibration, {});
  const { answers, space, point, grid } = fit;
  const eStep = new EStep(
    splitIntoChunks(answers),
    space.items.map(({ model }) => model),
  );
  const information = await computeObservedInformation(fit);
  const direction = point.map((value, p) =>
    value === space.lower[p] || value === space.upper[p] ? 0 : random.normal(),
  );
  const step = 0.002;
  const [below, centre, above] = [-step, 0, step].map((distance) => {
    const perturbed = point.map((value, p) => value + distance * direction[p]);
    return eStep.run(space.getItemValues(perturbed), grid).logLikelihood[0] + space.prior.computeLogDensity(perturbed);
  });
  const curvature = sum(
    information.map((entry, k) => entry * direction[k % space.size] * direction[Math.floor(k / space.size)]),
  );
  expect(Math.abs(above - below) / (2 * step * Math.sqrt(curvature))).toBeLessThan(0.01);
  expect((2 * centre - above - below) / step ** 2 / curvature).toBeCloseTo(1, 2);
});

test('blanking five wrong answers of 30 moves the mean score by under 0.1 SD', async () => {
  const random = createRandom(2);
  const items = createRandomItems(random, 30, ['single'], 4);
  const responses = createRandomResponses(random, items, 1000);
  const { calibration } = await calibrate(responses);
  const rawScores = responses.items.map(getRawScores);
  const cells = responses.cells.slice();
  for (const i of responses.ids.keys()) {
    const wrongItems = [...items.keys()].filter((j) => rawScores[j][cells[30 * i + j]] === 0);
    for (const j of wrongItems.slice(0, 5)) cells[30 * i + j] = OMITTED;
  }
  const before = await score(responses, calibration, { estimator: 'wle' });
  const after = await score({ ...responses, cells }, calibration, { estimator: 'wle' });
  expect(after.rawScore).toEqual(before.rawScore);
  expect(Math.abs(mean(after.theta) - mean(before.theta))).toBeLessThan(0.1);
});

test.each(MARKED_FORMATS)('on %s items, blind marking beats a blank, and the group averages 0', async (format) => {
  const random = createRandom(3);
  const items = createRandomItems(random, 20, [format], 4);
  const responses = createRandomResponses(random, items, 1000, { omitted: 0.05 });
  const { calibration } = await calibrate(responses);
  const computeMeanAbility = async (cells) =>
    mean((await score({ ...responses, cells }, calibration, { estimator: 'wle' })).theta);
  expect(Math.abs(await computeMeanAbility(responses.cells))).toBeLessThan(0.05);

  const replaceItem = (category) => responses.cells.map((cell, index) => (index % 20 === 7 ? category : cell));
  const blindMeans = [];
  for (let c = 0; c < items[7].model.categories; c++) blindMeans.push(await computeMeanAbility(replaceItem(c)));
  expect(mean(blindMeans)).toBeGreaterThan(await computeMeanAbility(replaceItem(OMITTED)));
});

test('items that are often skipped in place of a wrong answer draw no misfit flag', async () => {
  const random = createRandom(4);
  const responses = createRandomResponses(random, createRandomItems(random, 15, ['single'], 4), 2000);
  const rawScores = responses.items.map(getRawScores);
  responses.cells = responses.cells.map((cell, index) =>
    index % 5 === 0 && rawScores[index % 15][cell] === 0 && random.uniform() < 0.5 ? OMITTED : cell,
  );
  const { items } = await reviewTest(responses, (await calibrate(responses)).calibration);
  const codes = items.flatMap(({ flags }) => flags.map(({ code }) => code));
  expect(codes).toContain('often-omitted');
  expect(codes).not.toContain('misfit');
});
