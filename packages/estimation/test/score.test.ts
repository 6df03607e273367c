import { calibrate, checkResponses, score, selectExaminees } from '@itemwise/library';
import { computeCategoryProbabilities, computeItemInformation, restoreFittedItems } from '@itemwise/model';
import { OMITTED } from '@itemwise/responses';
import { createRandom, dot, sum } from '@itemwise/numerics';
import { createRandomItems, createRandomResponses, createResponses, ITEM_KINDS } from '@itemwise/testing';
import { describe, expect, test } from 'vitest';

const ESTIMATORS = ['eap', 'map', 'wle', 'ml'];
const FINE_GRID = Array.from({ length: 4001 }, (_, q) => (q - 2000) / 200);

/** A calibration that holds these items' true parameters. */
async function createTrueCalibration(items) {
  const random = createRandom(1);
  const { calibration } = await calibrate(createRandomResponses(random, createRandomItems(random, 4, ['graded']), 50));
  return {
    ...calibration,
    items: items.map(({ model, values }) => ({ ...model.item, answers: 0, parameters: model.reportEstimates(values) })),
  };
}

/** The estimate by brute force, on a grid of step 0.005. */
function estimateByBruteForce(items, row, estimator) {
  const logLikelihood = FINE_GRID.map((theta) =>
    sum(items.map((item, j) => Math.log(computeCategoryProbabilities(item, theta)[row[j]]))),
  );
  const logPosterior = logLikelihood.map((value, q) => value - FINE_GRID[q] ** 2 / 2);
  const findArgmax = (values) => FINE_GRID[values.indexOf(Math.max(...values))];
  if (estimator === 'map') return findArgmax(logPosterior);
  if (estimator === 'ml') return findArgmax(logLikelihood);
  // For log-linear items, Warm's weight is the root of the information.
  if (estimator === 'wle')
    return findArgmax(
      logLikelihood.map(
        (value, q) => value + Math.log(sum(items.map((item) => computeItemInformation(item, FINE_GRID[q])))) / 2,
      ),
    );
  const weights = logPosterior.map(Math.exp);
  return dot(weights, FINE_GRID) / sum(weights);
}

describe.each([
  ['log-linear', ['gpcm', 'single', 'subset', 'choose'], ESTIMATORS],
  ['mixed', ITEM_KINDS, ['eap', 'map', 'ml']],
])('on %s items', (_, kinds, estimators) => {
  const random = createRandom(2);
  const items = createRandomItems(random, 12, kinds);
  const responses = createRandomResponses(random, items, 300);

  test.each(estimators)('%s agrees with brute force', async (estimator) => {
    const { theta } = await score(responses, await createTrueCalibration(items), { estimator });
    for (let i = 0; i < 3; i++) {
      const expected = estimateByBruteForce(items, responses.cells.subarray(12 * i), estimator);
      expect(Math.abs(theta[i] - expected)).toBeLessThan(estimator === 'eap' ? 1e-8 : 0.003);
    }
  });

  test.each(ESTIMATORS)('%s gives one examinee the same score as in any batch', async (estimator) => {
    const calibration = await createTrueCalibration(items);
    const all = await score(responses, calibration, { estimator });
    for (const batch of [[5], [299, 0, 150]]) {
      const subset = await score(selectExaminees(responses, batch), calibration, { estimator });
      expect([[...subset.theta], [...subset.se]]).toEqual([
        batch.map((i) => all.theta[i]),
        batch.map((i) => all.se[i]),
      ]);
    }
  });

  test.each(['eap', 'map', 'wle'])(
    'by %s, an omission never scores above a response, and chance credit is at least the lowest credit',
    async (estimator) => {
      const calibration = await createTrueCalibration(items);
      const answered = await score(responses, calibration, { estimator });
      for (const j of items.keys()) {
        const withOmissions = {
          ...responses,
          cells: responses.cells.map((cell, index) => (index % 12 === j ? OMITTED : cell)),
        };
        const lowest = await score(withOmissions, calibration, { estimator, omitCredit: 'lowest' });
        const chance = await score(withOmissions, calibration, { estimator, omitCredit: 'chance' });
        expect(lowest.theta.filter((theta, i) => theta > answered.theta[i] + 1e-9)).toHaveLength(0);
        expect(
          chance.theta.every((theta, i) =>
            items[j].model.name === 'option' ? theta > lowest.theta[i] : theta === lowest.theta[i],
          ),
        ).toBe(true);
      }
    },
  );
});

test('extreme scores are finite, ml reports them as at-bound, and an empty response gets no score', async () => {
  const items = createRandomItems(createRandom(3), 10, ['graded'], 3);
  const calibration = await createTrueCalibration(items);
  const responses = createResponses(
    calibration.items,
    [0, 2, null].map((cell) => items.map(() => cell)),
  );
  for (const estimator of ESTIMATORS) {
    const { theta, status, rawScore, omitted } = await score(responses, calibration, { estimator });
    const extreme = estimator === 'ml' ? 'at-bound' : 'scored';
    expect(status).toEqual([extreme, extreme, 'no-answers']);
    expect([theta[0] < -1.5 && theta[0] >= -7, theta[1] > 1.5 && theta[1] <= 7, theta[2]]).toEqual([true, true, NaN]);
    expect([[...rawScore], [...omitted]]).toEqual([
      [0, 20, NaN],
      [0, 0, 10],
    ]);
  }
});

test.each(['graded', 'gpcm'])('on 1,500 %s items, the standard error matches the test information', async (kind) => {
  const random = createRandom(4);
  const items = createRandomItems(random, 1500, [kind], 3);
  const calibration = await createTrueCalibration(items);
  const { theta, se } = await score(createRandomResponses(random, items, 8), calibration);
  const fitted = restoreFittedItems(calibration);
  theta.forEach((ability, i) =>
    expect(se[i] * Math.sqrt(1 + sum(fitted.map((item) => computeItemInformation(item, ability))))).toBeCloseTo(1, 1),
  );
});

test('the scoring rules match their definitions', async () => {
  const items = createRandomItems(createRandom(5), 1, ['subset'], 4);
  const calibration = await createTrueCalibration(items);
  const slopes = [1.5, 0.5, -0.25, 0.75];
  const [item] = calibration.items;
  calibration.items = [
    {
      ...item,
      key: ['A', 'B'],
      parameters: item.parameters.map((parameter, p) => ({ ...parameter, estimate: slopes[p] ?? 0 })),
    },
  ];
  const { marks } = await score(checkResponses([['i1'], ['AB'], ['AC'], ['ABD']], calibration), calibration);
  // D's slope contradicts the key, so it has no weight.
  expect([...marks.weightedHamming]).toEqual([0, 0.75, 0]);
  expect([...marks.exactMatches]).toEqual([1, 0, 0]);
  expect([...marks.optionsRight]).toEqual([4, 2, 3]);
  expect([...marks.plusMinus]).toEqual([2, 0, 1]);
  expect([...marks.formulaScore]).toEqual([1, -1 / 14, -1 / 14]);
  expect([...marks.eliminationScore]).toEqual([2, 0, 1]);
});

test('rejects responses read without the forms or the items of the calibration', async () => {
  const calibration = await createTrueCalibration(createRandomItems(createRandom(6), 3, ['graded'], 2));
  await expect(score(checkResponses([{ i1: 1, i2: 0 }]), calibration)).rejects.toMatchObject({
    faults: [{ code: 'responses-lack-items', parameters: { items: ['i3'] } }],
  });
  await expect(
    score(checkResponses([{ i1: 1, i2: 0, i3: '' }]), { ...calibration, blank: 'not-administered' }),
  ).rejects.toMatchObject({ faults: [{ code: 'responses-lack-forms' }] });
});
