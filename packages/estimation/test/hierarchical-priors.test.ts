import { calibrate, reviewTest, score, simulate } from '@itemwise/library';
import { computeCategoryProbabilities, createItemModel, restoreFittedItem } from '@itemwise/model';
import { correlation, createRandom, dot, logistic, mean, solveInPlace, sum, variance } from '@itemwise/numerics';
import { countCategories, getRawScores } from '@itemwise/responses';
import { createRandomItems, createRandomResponses, createResponses, DEFAULT_MODEL_SETTINGS } from '@itemwise/testing';
import { describe, expect, test } from 'vitest';
import { BlockDiagonalMatrix } from '../src/calibration/priors/block-diagonal';
import { computeEvidenceDerivatives } from '../src/calibration/priors/laplace';
import { NormalPrior } from '../src/calibration/priors/normal-prior';

const OPTIONS = { threads: 1, standardErrors: false };
const listWarningCodes = ({ codedWarnings = [] }) => codedWarnings.map(({ code }) => code);
const listEstimates = ({ items }) => items.flatMap(({ parameters }) => parameters.map(({ estimate }) => estimate));

async function averageOverSeeds(seedCount, computeFigures) {
  const rows = [];
  for (let seed = 1; seed <= seedCount; seed++) rows.push(await computeFigures(seed));
  return Object.fromEntries(Object.keys(rows[0]).map((name) => [name, mean(rows.map((row) => Number(row[name])))]));
}

test('the evidence of a normal likelihood has the derivatives of N(mean, H⁻¹ + Σ)', () => {
  // H⁻¹ + Σ = [[1, −0.5], [−0.5, 0.5]] + [[2, 1], [1, 1]].
  const createMatrix = (...entries) =>
    new BlockDiagonalMatrix([{ first: 0, size: 2, entries: Float64Array.from(entries) }]);
  const curvature = createMatrix(2, 2, 2, 4);
  const prior = new NormalPrior(Float64Array.of(0.5, -1), createMatrix(1, -1, -1, 2));
  const point = Float64Array.of(0.3, 0.7);
  const maximum = Float64Array.of(2, 1);
  const gradient = curvature.multiply(maximum.map((value, p) => value - point[p]));
  const evidence = computeEvidenceDerivatives({ point, gradient, curvature, isConstrained: [false, false] }, prior);
  const distance = maximum.map((value, p) => value - prior.means[p]);
  const expected = distance.slice();
  solveInPlace(Float64Array.of(3, 0.5, 0.5, 1.5), 2, expected);
  for (const actual of [evidence.gradient, evidence.curvature.multiply(distance)])
    expect([...actual]).toEqual([...expected].map((value) => expect.closeTo(value, 12)));
});

test.each(['single', 'subset', 'graded'])(
  'in classes of 25, %s items rank as well as the raw score, on a scale with mean 0 and SD about 1',
  async (model) => {
    const figures = await averageOverSeeds(10, async (seed) => {
      const { responses, abilities } = simulate({ model, items: 20, examinees: 25, seed });
      const { calibration } = await calibrate(responses, { threads: 1 });
      const { theta, se, rawScore } = await score(responses, calibration);
      return {
        converged: calibration.converged,
        gain: correlation(theta, abilities) - correlation(rawScore, abilities),
        mean: Math.abs(mean(theta)),
        sd: Math.sqrt((dot(theta, theta) + dot(se, se)) / theta.length),
      };
    });
    expect(figures.converged).toBe(1);
    expect(figures.gain).toBeGreaterThan(-0.005);
    expect(figures.mean).toBeLessThan(0.03);
    expect(Math.abs(figures.sd - 1)).toBeLessThan(0.08);
  },
);

test('with much data, the estimates are those of maximum likelihood', async () => {
  const { responses } = simulate({ model: ['single', 'gpcm'], items: 10, examinees: 50_000 });
  const [actual, expected] = await Promise.all(
    ['hierarchical', 'none'].map(async (priors) =>
      listEstimates((await calibrate(responses, { ...OPTIONS, priors })).calibration),
    ),
  );
  expect(Math.max(...actual.map((value, p) => Math.abs(value - expected[p])))).toBeLessThan(0.02);
});

describe('claimed reliability', () => {
  test.each([
    ['single', 8],
    ['single', 30],
    ['subset', 10],
  ])('of %s × %i is within 0.05 of the actual at N = 50', async (model, items) => {
    const { claimed, actual } = await averageOverSeeds(12, async (seed) => {
      const { responses, abilities } = simulate({ model, items, examinees: 50, seed });
      const { calibration } = await calibrate(responses, OPTIONS);
      const { reliability } = await reviewTest(responses, calibration);
      return {
        claimed: reliability.marginal,
        actual: correlation((await score(responses, calibration)).theta, abilities) ** 2,
      };
    });
    expect(Math.abs(claimed - actual)).toBeLessThan(0.05);
  });

  test.each([
    ['single', 25],
    ['graded', 100],
  ])('of random %s answers from %i examinees is under 0.2, with a warning', async (model, examinees) => {
    const figures = await averageOverSeeds(8, async (seed) => {
      const random = createRandom(seed, 9);
      const { responses } = simulate({ model, items: 30, examinees, seed });
      responses.cells = responses.cells.map(() => random.integer(countCategories(responses.items[0])));
      const { calibration } = await calibrate(responses, OPTIONS);
      const { reliability } = await reviewTest(responses, calibration);
      return { ...reliability, hasWarning: listWarningCodes(calibration).includes('low-reliability') };
    });
    expect(Math.max(figures.marginal, figures.empirical)).toBeLessThan(0.2);
    expect(figures.hasWarning).toBe(1);
  });
});

test.each([40, 5000])(
  'with %i examinees, a miskey is flagged, and every wrong answer earns less than the key',
  async (examinees) => {
    const { responses } = simulate({ model: 'single', items: 20, examinees, seed: 2 });
    const [item] = responses.items;
    responses.items[0] = { ...item, key: [item.options.find((option) => option !== item.key[0])] };
    const { calibration } = await calibrate(responses, { threads: 1 });
    expect(calibration.converged).toBe(true);
    expect(listWarningCodes(calibration)).not.toContain('low-reliability');
    for (const { options, key, parameters } of calibration.items) {
      const distractorSlopes = options.flatMap((option, k) => (key.includes(option) ? [] : parameters[k].estimate));
      expect(Math.max(...distractorSlopes)).toBeLessThanOrEqual(-0.05);
    }
    const { items } = await reviewTest(responses, calibration);
    expect(items[0].flags.map(({ code }) => code)).toContainEqual(
      examinees > 100 ? 'likely-miskey' : expect.stringMatching(/miskey|discrimination/),
    );
  },
);

test.each([
  [6, [1, 3, 5]],
  [10, [0, 1, 2, 3]],
])(
  'among %i items, the reversed ones %j are flagged and held, and the others define the scale',
  async (items, reversed) => {
    const { responses } = simulate({ model: 'graded', categories: 5, items, examinees: 400 });
    responses.cells = responses.cells.map((cell, k) => (reversed.includes(k % items) ? 4 - cell : cell));
    const { calibration } = await calibrate(responses, OPTIONS);
    const review = await reviewTest(responses, calibration);
    const findIndices = (predicate) => [...responses.items.keys()].filter(predicate);
    expect(findIndices((j) => review.items[j].flags.some(({ code }) => code === 'likely-reversed'))).toEqual(reversed);
    const held = findIndices((j) => calibration.items[j].parameters[0].held === 'key');
    // In a tie, either half may define the scale.
    expect([reversed, 2 * reversed.length === items && findIndices((j) => !reversed.includes(j))]).toContainEqual(held);
  },
);

describe('exact-match terms', () => {
  const createItem = (name, format = 'subset') => ({
    name,
    status: 'scored',
    format,
    options: [...'ABCD'],
    key: ['A', 'C'],
  });

  test.each(['subset', 'choose', 'true-false'])(
    'multiply only the odds of the key in %s, and survive reporting',
    (format) => {
      const item = createItem('q', format);
      const [plain, extended] = ['weak', 'hierarchical'].map((priors) =>
        createItemModel(item, { ...DEFAULT_MODEL_SETTINGS, priors }),
      );
      const random = createRandom(1);
      const estimates = plain.parameters.map(() => random.normal());
      const parameters = extended.reportEstimates(extended.restoreValues([...estimates, 0.7, -0.4]));
      const { model, values } = restoreFittedItem({ ...item, answers: 0, parameters }, DEFAULT_MODEL_SETTINGS);
      const scores = getRawScores(item);
      const odds = computeCategoryProbabilities({ model: plain, values: plain.restoreValues(estimates) }, 1.5).map(
        (probability, c) => probability * Math.exp(scores[c] * (0.7 * 1.5 - 0.4)),
      );
      expect([...computeCategoryProbabilities({ model, values: model.rescale(values, 0.5, 2) }, 0.5)]).toEqual(
        [...odds].map((value) => expect.closeTo(value / sum(odds), 12)),
      );
    },
  );

  test('recover all-or-nothing items, whose wrong answers say nothing more', async () => {
    const random = createRandom(3);
    const items = Array.from({ length: 12 }, (_, j) => createItem(`q${j}`));
    const keyCategory = getRawScores(items[0]).indexOf(1);
    const rows = Array.from({ length: 2000 }, () => {
      const theta = random.normal();
      return items.map(() =>
        random.uniform() < logistic(1.5 * theta) ? keyCategory : (keyCategory + 1 + random.integer(14)) % 15,
      );
    });
    const responses = createResponses(items, rows);
    const { calibration } = await calibrate(responses, OPTIONS);
    const { theta, rawScore, marks } = await score(responses, calibration);
    expect(mean(calibration.items.map(({ parameters }) => parameters.at(-2).estimate))).toBeCloseTo(1.5, 0.5);
    expect(correlation(theta, rawScore)).toBeGreaterThan(0.99);
    expect(Math.max(...theta.map((value, i) => Math.abs(value - marks.hammingTheta[i])))).toBeLessThan(1e-9);
  });

  test.each([
    ['weak', 'hierarchical', [14, 16]],
    ['hierarchical', 'weak', [16, 14]],
  ])('stay as they were on %s anchors of a %s fit', async (anchorPriors, priors, parameterCounts) => {
    const random = createRandom(4);
    const items = createRandomItems(random, 10, ['subset'], 4);
    const anchorResponses = createRandomResponses(random, items.slice(0, 6), 1500);
    const { calibration: anchors } = await calibrate(anchorResponses, { ...OPTIONS, priors: anchorPriors });
    const responses = createRandomResponses(random, items, 1500, { mean: 0.5 });
    const { calibration } = await calibrate(responses, { ...OPTIONS, priors, anchors });
    expect([0, 9].map((j) => calibration.items[j].parameters.length)).toEqual(parameterCounts);
    expect(calibration.population).toEqual({ mean: expect.closeTo(0.5, 0.7), sd: expect.closeTo(1, 0.7) });
  });
});

test('a pretest item with few answers takes a slope near those of the scored items', async () => {
  const slopesByPriors = { hierarchical: [], weak: [] };
  for (let seed = 1; seed <= 12; seed++) {
    const { responses } = simulate({ model: 'graded', categories: 2, items: 20, examinees: 30, seed });
    responses.items[0] = { ...responses.items[0], status: 'pretest' };
    for (const [priors, slopes] of Object.entries(slopesByPriors))
      slopes.push((await calibrate(responses, { ...OPTIONS, priors })).calibration.items[0].parameters[0].estimate);
  }
  expect(variance(slopesByPriors.hierarchical)).toBeLessThan(variance(slopesByPriors.weak) / 2);
  expect(mean(slopesByPriors.hierarchical)).toBeCloseTo(1.4, 0.2);
});

test('MCMC agrees with EM in its estimates and standard errors', async () => {
  const { responses } = simulate({ model: ['single', 'subset', 'graded'], options: 3, items: 9, examinees: 200 });
  const [em, mcmc] = await Promise.all(
    ['em', 'mcmc'].map(async (method) => {
      const { calibration } = await calibrate(responses, { method, chains: 1, draws: 400, threads: 1 });
      return calibration.items.flatMap(({ parameters }) => parameters);
    }),
  );
  const free = [...em.keys()].filter((p) => !em[p].held);
  expect(mean(free.map((p) => Math.abs(em[p].estimate - mcmc[p].estimate) / mcmc[p].se))).toBeLessThan(0.3);
  expect(mean(free.map((p) => em[p].se / mcmc[p].se))).toBeCloseTo(1, 0.6);
});
