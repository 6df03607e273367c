import { hasPairTerms } from '@itemwise/model';
import { computeCategoryProbabilities, computeItemInformation } from '../src/curves';
import { createItemModel } from '../src/registry';
import { listPermittedResponses } from '@itemwise/responses';
import { createRandom, logistic, sum } from '@itemwise/numerics';
import { createRandomItem, DEFAULT_MODEL_SETTINGS, ITEM_KINDS } from '@itemwise/testing';
import { describe, expect, test } from 'vitest';

const closeTo = (values, digits = 9) => Array.from(values, (value) => expect.closeTo(value, digits));
const computeLogProbabilities = (model, values, theta) =>
  computeCategoryProbabilities({ model, values }, theta).map(Math.log);
const computeCentralDifference = (above, below, step) => above.map((value, c) => (value - below[c]) / (2 * step));
const getEstimatesByName = ({ model, values }) =>
  Object.fromEntries(model.reportEstimates(values).map(({ name, estimate }) => [name, estimate]));
const normalizeWeights = (weights) => weights.map((weight) => weight / sum(weights));

/** Category probabilities from the documented formulas and the reported parameters. */
function computeReferenceProbabilities(fitted, theta) {
  const { item, name } = fitted.model;
  const p = getEstimatesByName(fitted);
  if (name === 'option') {
    return normalizeWeights(
      listPermittedResponses(item).map((response) => {
        const marked = item.options.filter((_, k) => (response >> k) & 1);
        return Math.exp(
          sum(marked.map((k) => p[`a_${k}`] * theta + p[`d_${k}`] + sum(marked.map((l) => p[`g_${k}_${l}`] ?? 0)))),
        );
      }),
    );
  }
  if (name === 'gpcm' || name === 'pcm') {
    return normalizeWeights(
      item.scores.map((score, c) => Math.exp((name === 'pcm' ? score : c) * p.a * theta + (p[`d${c}`] ?? 0))),
    );
  }
  const computeCumulativeProbability = (c) =>
    c === 0
      ? 1
      : c === item.scores.length
        ? 0
        : (p.guess ?? 0) + (1 - (p.guess ?? 0)) * logistic(p.a * theta + p[`d${c}`]);
  return item.scores.map((_, c) => computeCumulativeProbability(c) - computeCumulativeProbability(c + 1));
}

describe.each(ITEM_KINDS)('%s', (kind) => {
  const random = createRandom(1);
  const cases = [2, 3, 4, 5, 6].map((size) => ({
    ...createRandomItem(random, 'x', kind, size),
    theta: 2 * random.normal(),
  }));

  test('probabilities follow the definition', () => {
    for (const fitted of cases)
      expect([...computeCategoryProbabilities(fitted, fitted.theta)]).toEqual(
        closeTo(computeReferenceProbabilities(fitted, fitted.theta)),
      );
  });

  test('reportedKinds agree with the reported names, and the key bounds slopes only', () => {
    const namePatterns = { slope: /^a(_.)?$/, intercept: /^d(\d|_.)$/, pair: /^g_._.$/, guess: /^guess$/ };
    for (const { model, values } of cases) {
      const parameters = model.reportEstimates(values);
      expect(parameters.map(({ name }) => name)).toEqual(
        model.reportedKinds.map((reportedKind) => expect.stringMatching(namePatterns[reportedKind])),
      );
      expect(hasPairTerms({ ...model.item, parameters })).toBe(model.parameters.some(({ kind }) => kind === 'pair'));
      for (const { kind, lower, upper } of model.parameters) expect(lower === 0 || upper === 0).toBe(kind === 'slope');
    }
  });

  test('gradients match finite differences', () => {
    for (const { model, values, theta } of cases) {
      const gradients = new Float64Array(model.categories * values.length);
      model.computeGradients(values, theta, gradients);
      values.forEach((value, p) => {
        const evaluateAtStep = (step) => computeLogProbabilities(model, values.with(p, value + step), theta);
        expect([...gradients.filter((_, k) => k % values.length === p)]).toEqual(
          closeTo(computeCentralDifference(evaluateAtStep(1e-5), evaluateAtStep(-1e-5), 1e-5), 6),
        );
      });
    }
  });

  test('derivatives in θ match finite differences', () => {
    for (const { model, values, theta } of cases) {
      const [first, second] = [0, 1].map(() => new Float64Array(model.categories));
      model.computeThetaDerivatives(values, theta, first, second);
      const [below, center, above] = [-1e-4, 0, 1e-4].map((step) =>
        computeLogProbabilities(model, values, theta + step),
      );
      expect([...first]).toEqual(closeTo(computeCentralDifference(above, below, 1e-4), 6));
      expect([...second]).toEqual(
        closeTo(
          center.map((value, c) => (above[c] - 2 * value + below[c]) / 1e-8),
          4,
        ),
      );
    }
  });

  test('rescaling and restoring keep the probabilities', () => {
    for (const { model, values, theta } of cases) {
      const expected = closeTo(computeLogProbabilities(model, values, 0.4 + 1.3 * theta));
      expect([...computeLogProbabilities(model, model.rescale(values, 0.4, 1.3), theta)]).toEqual(expected);
      const restored = model.restoreValues(model.reportEstimates(values).map(({ estimate }) => estimate));
      expect([...computeLogProbabilities(model, restored, 0.4 + 1.3 * theta)]).toEqual(expected);
    }
  });
});

describe('the option model', () => {
  const createMarkedItem = (format, options, key) => ({
    name: 'x',
    status: 'scored',
    format,
    options: [...options],
    key: [...key],
  });

  test('is the 2PL with two options', () => {
    const model = createItemModel(createMarkedItem('single', 'AB', 'B'), DEFAULT_MODEL_SETTINGS);
    const fitted = { model, values: model.restoreValues([-1.3, 0, -0.4, 0]) };
    expect(computeCategoryProbabilities(fitted, 0.7)[1]).toBeCloseTo(logistic(1.3 * 0.7 + 0.4), 12);
  });

  test("is Bock's nominal model with one mark", () => {
    const model = createItemModel(createMarkedItem('single', 'ABC', 'A'), DEFAULT_MODEL_SETTINGS);
    const fitted = { model, values: model.restoreValues([0, -1, -2, 0, 0.5, -0.5]) };
    expect([...computeCategoryProbabilities(fitted, 0.5)]).toEqual(closeTo(normalizeWeights([1, 1, Math.exp(-1.5)])));
  });

  test('is a product of 2PL items in true-false without pair terms', () => {
    const model = createItemModel(createMarkedItem('true-false', 'AB', 'A'), {
      ...DEFAULT_MODEL_SETTINGS,
      optionPairs: false,
    });
    const [a, b] = [logistic(1.1 * 0.3 + 0.2), logistic(-0.8 * 0.3 - 0.6)];
    const probabilities = computeCategoryProbabilities(
      { model, values: model.restoreValues([1.1, -0.8, 0.2, -0.6]) },
      0.3,
    );
    expect([...probabilities]).toEqual(closeTo([(1 - a) * (1 - b), a * (1 - b), (1 - a) * b, a * b]));
  });

  test.each(['single', 'subset', 'elimination', 'choose', 'true-false'])(
    'has s(r) sufficient, and Var[s] as information, in %s',
    (format) => {
      const fitted = createRandomItem(createRandom(2), 'x', format, 5);
      const { item } = fitted.model;
      const p = getEstimatesByName(fitted);
      const s = listPermittedResponses(item).map((response) =>
        sum(item.options.map((option, k) => ((response >> k) & 1) * p[`a_${option}`])),
      );
      // The likelihood ratio of two abilities depends on the response through s alone.
      const [low, high] = [-0.5, 1.5].map((theta) => computeCategoryProbabilities(fitted, theta));
      const residuals = s.map((statistic, c) => Math.log(high[c] / low[c]) - 2 * statistic);
      expect(residuals).toEqual(closeTo(residuals.map(() => residuals[0])));
      const computeMoment = (power) => sum(high.map((probability, c) => probability * s[c] ** power));
      expect(computeItemInformation(fitted, 1.5)).toBeCloseTo(computeMoment(2) - computeMoment(1) ** 2, 9);
    },
  );

  test.each([
    ['single', 'ABCD', 'A', 6],
    ['single', 'ABCD', 'AB', 5],
    ['subset', 'AB', 'A', 4],
    ['subset', 'ABCD', 'A', 14],
    ['choose', 'ABCD', 'ABC', 6],
    ['choose', 'ABCD', 'AB', 8],
    ['true-false', 'AB', 'A', 5],
  ])('%s on %s with key %s has %i free parameters', (format, options, key, free) => {
    const model = createItemModel(createMarkedItem(format, options, key), DEFAULT_MODEL_SETTINGS);
    expect(model.parameters.length - model.redundant).toBe(free);
  });
});
