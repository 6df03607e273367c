import { calibrate, checkResponses, score, scoreTable } from '@itemwise/library';
import { expect, test } from 'vitest';
import mirt from './fixtures/mirt-models.json';

const ML = { priors: 'none', slopes: 'free', omitCalibration: 'ignore' };
const createItemNames = (rows) => [...rows[0]].map((_, j) => `i${j}`);
const createWeightedResponses = (rows, weights = []) =>
  checkResponses([[...createItemNames(rows), 'w'], ...rows.map((row, i) => [...row, weights[i] ?? 1])], {
    items: createItemNames(rows).map((name) => ({ name, format: 'scored' })),
  });

function expectWithin(actual, expected, tolerance) {
  const differences = expected.flat().map((value, k) => Math.abs(actual.flat()[k] - value));
  expect(differences.length).toBeGreaterThan(0);
  expect(Math.max(...differences)).toBeLessThan(tolerance);
}

function expectFit({ items, logLikelihood, converged }, expected, tolerance) {
  expect(converged).toBe(true);
  expect(Math.abs(logLikelihood - expected.logLikelihood)).toBeLessThan(0.01);
  expectWithin(
    items.map(({ parameters }) => parameters.map(({ estimate }) => estimate)),
    expected.items,
    tolerance,
  );
  if (!expected.errors) return;
  const ratios = expected.errors.map((errors, j) => errors.map((error, p) => items[j].parameters[p].se / error));
  expectWithin(
    ratios,
    ratios.map((row) => row.map(() => 1)),
    0.01,
  );
}

test('the PCM agrees with mirt, with its errors, ML abilities and summed scores', async () => {
  const responses = createWeightedResponses(mirt.pcm.responses);
  const { calibration } = await calibrate(responses, { model: 'pcm', ...ML });
  expectFit(calibration, mirt.pcm, 0.002);

  const { theta, se, status } = await score(responses, calibration, { estimator: 'ml' });
  const finite = [...mirt.pcm.ml.keys()].filter((i) => mirt.pcm.ml[i].every(Number.isFinite));
  expect(finite).toEqual([...mirt.pcm.ml.keys()].filter((i) => status[i] === 'scored'));
  expectWithin(
    finite.map((i) => [theta[i], se[i]]),
    finite.map((i) => mirt.pcm.ml[i]),
    0.002,
  );
  expectWithin(
    scoreTable(calibration).map((row) => [row.rawScore, row.theta, row.se]),
    mirt.pcm.summed,
    0.002,
  );
});

test('sampling weights agree with mirt', async () => {
  const { calibration } = await calibrate(createWeightedResponses(mirt.pcm.responses, mirt.pcm.weights), {
    model: 'pcm',
    weight: 'w',
    ...ML,
  });
  expectFit(calibration, mirt.pcm.weighted, 0.002);
});

test('the 3PL agrees with mirt, with its errors and abilities, and WLE solves the equation of Warm', async () => {
  const responses = createWeightedResponses(mirt.threeParameter.responses);
  const { calibration } = await calibrate(responses, { model: '3pl', ...ML });
  expectFit(calibration, mirt.threeParameter, 0.01);
  for (const estimator of ['eap', 'map']) {
    const { theta, se } = await score(responses, calibration, { estimator });
    expectWithin(
      Array.from(theta, (value, i) => [value, se[i]]),
      mirt.threeParameter[estimator],
      0.005,
    );
  }
  const { theta } = await score(responses, calibration, { estimator: 'wle' });
  expectWithin([...theta], mirt.threeParameter.warm, 0.005);
});
