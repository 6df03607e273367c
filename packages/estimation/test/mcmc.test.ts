import { deserialize, serialize } from 'node:v8';
import { calibrationOutputs } from '../src/calibration/outputs';
import { calibrate as estimateItems, findPosteriorMode } from '../src/calibration/calibrate';
import { summarizeChains } from '../src/posterior/summarize-chains';
import { planChains } from '../src/posterior/plan';
import { runChain } from '../src/posterior/run-chain';
import { calibrate, score } from '@itemwise/library';
import { selectExaminees } from '@itemwise/responses';
import { createRandom, dot, mean } from '@itemwise/numerics';
import { calibrationSchema } from '@itemwise/schemas';
import { createRandomItems, createRandomResponses, ITEM_KINDS } from '@itemwise/testing';
import { describe, expect, test } from 'vitest';
import { assessConvergence } from '../src/posterior/convergence';

const MCMC = { method: 'mcmc', chains: 1, draws: 500, threads: 1 };
const listParameters = ({ items }) => items.flatMap(({ parameters }) => parameters);

function simulateTest(kinds, count, examinees, size = 3, sampling = {}) {
  const random = createRandom(2);
  const items = createRandomItems(random, count, kinds, size);
  return { random, items, responses: createRandomResponses(random, items, examinees, sampling) };
}

test('a test with every item kind converges, and its intervals cover the true parameters', async () => {
  const { items, responses } = simulateTest(ITEM_KINDS, 9, 300, 3, { omitted: 0.05, given: (i, j) => i % 9 !== j });
  const { calibration } = await calibrate(responses, { ...MCMC, priors: 'weak', draws: 1000 });
  expect(calibration.converged).toBe(true);
  expect(calibrationSchema.parse(JSON.parse(JSON.stringify(calibration)))).toEqual(calibration);
  const truth = items.flatMap(({ model, values }) => model.reportEstimates(values));
  const covered = listParameters(calibration).flatMap(({ lower, upper, held }, p) =>
    held ? [] : Number(lower < truth[p].estimate && truth[p].estimate < upper),
  );
  expect(covered.length).toBeGreaterThan(45);
  expect(mean(covered)).toBeGreaterThan(0.85);
});

describe('draws', () => {
  const { responses } = simulateTest(['graded', 'single'], 4, 100);
  const options = { ...MCMC, chains: 3, draws: 20, seed: 7 };

  test('depend on the seed, and not on threads or on where chains run', async () => {
    const expected = await estimateItems(responses, options);
    expect(await estimateItems(responses, { ...options, threads: 2 })).toEqual(expected);
    const plan = JSON.parse(JSON.stringify(planChains(await findPosteriorMode(responses, options))));
    const chains = [];
    for (const chain of [2, 0, 1]) chains.push(deserialize(serialize(await runChain(responses, plan, chain))));
    expect(await summarizeChains(responses, plan, chains)).toEqual(expected);
    await expect(summarizeChains(responses, plan, [chains[0], chains[0], chains[1]])).rejects.toThrow(
      'indices 0 to 2 once each; received [0, 2, 2]',
    );
    expect(chains[0].stages[0].points[0]).not.toBe(chains[1].stages[0].points[0]);
    expect((await calibrate(responses, { ...options, seed: 8 })).draws[3].values[0]).not.toBe(
      expected.draws[3].values[0],
    );
  });

  test("are laid out as R's posterior package expects, and average to the estimates", async () => {
    const result = await calibrate(responses, options);
    const { table } = calibrationOutputs(result)['draws.csv'];
    expect(table.slice(0, 6).map(({ name }) => name)).toEqual([
      '.chain',
      '.iteration',
      '.draw',
      'a[i1]',
      'd1[i1]',
      'd2[i1]',
    ]);
    expect(table.slice(0, 3).map(({ values }) => [values[20], values[59]])).toEqual([
      [2, 3],
      [1, 20],
      [21, 60],
    ]);
    const free = listParameters(result.calibration).filter(({ held }) => !held);
    expect(table.slice(3).map(({ values }) => mean(values))).toEqual(free.map(({ estimate }) => estimate));
  });

  test('that are too few make the run not converged', async () => {
    const { calibration } = await calibrate(responses, { ...options, draws: 10 });
    expect(calibration.converged).toBe(false);
    expect(calibration.codedWarnings.at(-1)).toMatchObject({
      code: 'chains-not-mixed',
      parameters: { parameterNames: expect.arrayContaining(['a[i1]']) },
    });
    expect(calibration.warnings).toHaveLength(calibration.codedWarnings.length);
  });

  test.each([1, 2])('can be cancelled, on %i threads', async (threads) => {
    const controller = new AbortController();
    const onProgress = ({ stage, fraction }) =>
      stage === 'Sampling' && fraction > 0 && controller.abort(new Error('Cancelled'));
    const run = calibrate(responses, { ...options, draws: 10_000, threads, signal: controller.signal, onProgress });
    await expect(run).rejects.toThrow('Cancelled');
  });

  test('are refused without priors, or past the limit', async () => {
    await expect(calibrate(responses, { ...options, priors: 'none' })).rejects.toMatchObject({
      faults: [{ code: 'mcmc-needs-priors' }],
    });
    const large = simulateTest(['graded'], 10, 100).responses;
    await expect(calibrate(large, { ...options, chains: 64, draws: 100_000 })).rejects.toMatchObject({
      faults: [{ code: 'mcmc-too-many-values', parameters: { chainCount: 64, parameterCount: 30 } }],
    });
  });
});

test.each([
  [{}, 0, true, []],
  [
    { essTail: 300 },
    0,
    true,
    [{ code: 'chains-low-ess', parameters: { parameterNames: ['x'], diagnostics: { minEss: 300 } } }],
  ],
  [{}, 3, true, [{ code: 'chains-few-divergences', parameters: { divergenceCount: 3, transitionCount: 4000 } }]],
  [{}, 41, false, [{ code: 'chains-many-divergences' }]],
  [{ rhat: 1.06 }, 0, false, [{ code: 'chains-not-mixed', parameters: { diagnostics: { maxRhat: 1.06 } } }]],
  [{ essBulk: 99 }, 0, false, [{ code: 'chains-not-mixed' }]],
  [
    { rhat: Infinity, essTail: NaN },
    0,
    false,
    [{ code: 'chains-not-mixed', parameters: expect.not.objectContaining({ diagnostics: expect.anything() }) }],
  ],
])('chains with %o and %i divergences have mixed: %s', (figures, divergences, mixed, expectedWarnings) => {
  const convergence = assessConvergence(
    [{ name: 'x', rhat: 1, essBulk: 2000, essTail: 2000, ...figures }],
    divergences,
    4000,
  );
  expect(convergence.mixed).toBe(mixed);
  expect(convergence.warnings).toMatchObject(expectedWarnings);
});

test('constant chains have not mixed', () => expect(assessConvergence([], 0, 4000).mixed).toBe(false));

test.each(['gpcm', 'pcm'])('%s anchors stay fixed, and the link agrees with that of EM', async (kind) => {
  const { random, items } = simulateTest([kind], 8, 0);
  const { calibration: anchors } = await calibrate(createRandomResponses(random, items.slice(0, 5), 500));
  const responses = createRandomResponses(random, items, 500, { mean: 0.5, sd: 1.2 });
  const { calibration: em } = await calibrate(responses, { anchors });
  const { calibration, draws } = await calibrate(responses, { ...MCMC, anchors });
  expect(calibration.converged).toBe(true);
  expect(calibration.items.slice(0, 5)).toEqual(em.items.slice(0, 5));
  expect(draws.slice(3, 6).map(({ name }) => name)).toEqual(['population_mean', 'population_sd', 'a[i6]']);
  expect(Math.abs(calibration.population.mean - em.population.mean)).toBeLessThan(0.3 * em.link.meanSe);
  expect(Math.abs(calibration.population.sd - em.population.sd)).toBeLessThan(0.3 * em.link.sdSe);
  expect(Math.abs(calibration.link.meanSe / em.link.meanSe - 1)).toBeLessThan(0.15);
  expect(mean((await score(responses, calibration)).theta)).toBeCloseTo(calibration.population.mean, 1);
});

test('pretest items are sampled, and affect no score', async () => {
  const { responses } = simulateTest(['gpcm'], 6, 150, 2);
  const setLastItemStatus = (status) => ({
    ...responses,
    items: responses.items.map((item, j) => (j < 5 ? item : { ...item, status })),
  });
  const [pretested, dropped, scored] = await Promise.all(
    ['pretest', 'dropped', 'scored'].map(
      async (status) => (await calibrate(setLastItemStatus(status), MCMC)).calibration,
    ),
  );
  expect(pretested.items.slice(0, 5)).toEqual(dropped.items.slice(0, 5));
  expect((await score(responses, pretested)).theta).toEqual((await score(responses, dropped)).theta);
  expect(pretested.posterior.checks.filter(({ item }) => item === 'i6')).toHaveLength(3);
  pretested.items[5].parameters.forEach(({ estimate, se }, p) => {
    expect(Math.abs(estimate - scored.items[5].parameters[p].estimate)).toBeLessThan(0.3 * se);
  });
});

test('many keyed slopes on few examinees do not inflate the scale', async () => {
  // Independent priors would inflate it by about 60 / (2 · 100), and shrink the abilities' mean square to 0.73.
  const { responses } = simulateTest(['gpcm'], 60, 100, 2);
  const { calibration } = await calibrate(responses, { ...MCMC, priors: 'weak', draws: 100 });
  const { theta, se } = await score(responses, calibration);
  expect(Math.abs(mean(theta.map((value, i) => value ** 2 + se[i] ** 2)) - 1)).toBeLessThan(0.1);
});

test('free slopes on few data keep the direction of the scale', async () => {
  const { responses } = simulateTest(['gpcm'], 5, 20, 2);
  const options = { ...MCMC, chains: 4, priors: 'weak', slopes: 'free' };
  const slopes = (await findPosteriorMode(responses, options)).items.map(({ parameters }) => parameters[0].estimate);
  const { draws } = await calibrate(responses, options);
  const columns = draws.filter(({ name }) => name.startsWith('a['));
  const agreements = Array.from(columns[0].values, (_, n) =>
    dot(
      slopes,
      columns.map(({ values }) => values[n]),
    ),
  );
  // Some draws are near the hyperplane between the two reflected modes, and none is beyond it.
  expect(Math.min(...agreements)).toBeGreaterThanOrEqual(0);
  expect(Math.min(...agreements)).toBeLessThan(mean(agreements) / 20);
});

test('unequal weights widen the posterior as they do the standard errors', async () => {
  const { responses } = simulateTest(['gpcm'], 6, 1000, 2);
  responses.carried.set(
    'w',
    responses.ids.map((_, i) => (i % 4 === 0 ? '9' : '1')),
  );
  const [em, sampled] = await Promise.all(
    [{}, MCMC].map(async (options) =>
      listParameters((await calibrate(responses, { ...options, weight: 'w' })).calibration),
    ),
  );
  expect(Math.abs(mean(sampled.map(({ se }, p) => se / em[p].se)) - 1)).toBeLessThan(0.15);
});

describe('abilities', async () => {
  const { responses } = simulateTest(['gpcm', 'single'], 10, 40, 3, { omitted: 0.05 });
  const { calibration } = await calibrate(responses, { ...MCMC, priors: 'weak' });

  test('include item parameter uncertainty', async () => {
    const [mixed, pluggedIn] = await Promise.all(
      [calibration, { ...calibration, posterior: undefined }].map((used) => score(responses, used)),
    );
    expect(mean(mixed.se)).toBeGreaterThan(1.1 * mean(pluggedIn.se));
  });

  test('use a subset of draws whose mean equals the estimates', () => {
    const { draws } = calibration.posterior.items[0];
    expect(draws).toHaveLength(50);
    expect(mean(draws.map(([, d1]) => d1))).toBeCloseTo(calibration.items[0].parameters[1].estimate, 5);
  });

  test('do not depend on who else is scored', async () => {
    const [all, subset] = await Promise.all(
      [responses, selectExaminees(responses, [31, 4])].map((selected) => score(selected, calibration)),
    );
    expect([...subset.theta, ...subset.se]).toEqual([all.theta[31], all.theta[4], all.se[31], all.se[4]]);
  });

  test('are refused on draws that do not fit the items', async () => {
    const corrupted = structuredClone(calibration);
    corrupted.posterior.items[2].draws[5].pop();
    await expect(score(responses, corrupted)).rejects.toMatchObject({
      faults: [{ code: 'posterior-draws-mismatch', parameters: { item: 'i3' } }],
    });
  });
});

test('predictive checks pass the true model, and detect a misspecified slope', async () => {
  const { random, items } = simulateTest(['gpcm'], 8, 0);
  for (const [j, { values }] of items.entries()) values[0] = j === 3 ? 0.2 : 1;
  const responses = createRandomResponses(random, items, 600);
  const listFailingChecks = async (model) => {
    const modelled = { ...responses, items: responses.items.map((item) => ({ ...item, model })) };
    const { checks } = (await calibrate(modelled, MCMC)).calibration.posterior;
    expect(checks).toHaveLength(2 + 3 * 8);
    return checks.filter(({ p }) => p < 0.005 || p > 0.995);
  };
  expect(await listFailingChecks('gpcm')).toEqual([]);
  const itemChecks = (await listFailingChecks('pcm')).filter(({ item }) => item === 'i4');
  expect(itemChecks.map(({ statistic, p }) => [statistic, p])).toEqual([
    ['rest-correlation', 1],
    ['low-group-mean', 0],
    ['high-group-mean', 1],
  ]);
  expect(itemChecks[0].observed).toBeLessThan(itemChecks[0].lower);
});
