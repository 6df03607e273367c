import { calibrate, score, simulate } from '@itemwise/library';
import { computeCategoryProbabilities } from '@itemwise/model';
import { createRandom, sum } from '@itemwise/numerics';
import { createRandomItems, createResponses } from '@itemwise/testing';
import { expect, test } from 'vitest';

const NODES = Array.from({ length: 21 }, (_, q) => (q - 10) * 0.45);
const DENSITIES = NODES.map((theta) => Math.exp(-(theta ** 2) / 2));
/** Ten examinees' categories on three items. The last correlates negatively with the others, so its slope bound is active. */
const ROWS = ['001', '001', '011', '101', '110', '110', '110', '111', '110', '110'].map((row) => [...row].map(Number));

/** Importance sampling of the posterior, with the independent priors as the proposal. */
function drawImportanceSamples(models, rows, count) {
  const random = createRandom(9);
  const drawFromPrior = ({ priorMean, priorSd, lower, upper }) => {
    const value = priorMean + priorSd * random.normal();
    return value < lower || value > upper ? -value : value;
  };
  return Array.from({ length: count }, () => {
    const common = drawFromPrior(models[0].parameters[0]);
    const items = models.map((model) => ({
      model,
      values: Float64Array.from(model.parameters, (parameter) =>
        parameter.shared ? common : drawFromPrior(parameter),
      ),
    }));
    const tables = items.map((item) => NODES.map((theta) => computeCategoryProbabilities(item, theta)));
    const joints = rows.map((row) => DENSITIES.map((prior, q) => row.reduce((p, c, j) => p * tables[j][q][c], prior)));
    const computeMoment = (power) => sum(joints[0].map((mass, q) => mass * NODES[q] ** power)) / sum(joints[0]);
    const size = sum(items.map(({ values }) => values[0])) / items.length;
    const priorFactor = models[0].name === 'pcm' ? 1 : (Math.exp(size ** 2 / 8) / (0.05 + size)) ** (items.length - 1);
    return {
      weight: joints.reduce((likelihood, joint) => likelihood * sum(joint), priorFactor),
      estimates: items.flatMap(({ model, values }) => model.reportEstimates(values).map(({ estimate }) => estimate)),
      ability: [computeMoment(1), computeMoment(2)],
    };
  });
}

test.each(['graded', 'pcm', '3pl'])(
  '%s: means, SDs and abilities are those of the posterior by brute force',
  async (kind) => {
    const models = createRandomItems(createRandom(1), 3, [kind], 2).map(({ model }) => model);
    const responses = createResponses(
      models.map(({ item }) => item),
      ROWS,
    );
    const { calibration } = await calibrate(responses, {
      method: 'mcmc',
      priors: 'weak',
      chains: 2,
      draws: 1500,
      threads: 1,
    });

    const draws = drawImportanceSamples(models, ROWS, 20_000);
    const total = sum(draws.map(({ weight }) => weight));
    const computeWeightedMean = (quantity) => sum(draws.map((draw) => draw.weight * quantity(draw))) / total;
    const importanceEss = total / computeWeightedMean(({ weight }) => weight);
    calibration.items
      .flatMap(({ parameters }) => parameters)
      .forEach(({ estimate, se, essBulk, held }, p) => {
        if (held) return;
        const mean = computeWeightedMean(({ estimates }) => estimates[p]);
        const sd = Math.sqrt(computeWeightedMean(({ estimates }) => (estimates[p] - mean) ** 2));
        const error = sd * Math.sqrt(1 / essBulk + 1 / importanceEss);
        expect(Math.abs(estimate - mean)).toBeLessThan(4 * error);
        expect(Math.abs(se - sd)).toBeLessThan(4 * error);
      });

    const { theta, se } = await score(responses, calibration);
    const [first, second] = [0, 1].map((k) => computeWeightedMean(({ ability }) => ability[k]));
    // The Monte Carlo error of a moment, from the brute force and from the few draws that scoring keeps.
    const computeMonteCarloError = (k, moment) =>
      Math.sqrt(
        computeWeightedMean(({ ability }) => (ability[k] - moment) ** 2) *
          (1 / importanceEss + 1 / calibration.posterior.populations.length),
      );
    expect(Math.abs(theta[0] - first)).toBeLessThan(3 * computeMonteCarloError(0, first));
    expect(Math.abs(theta[0] ** 2 + se[0] ** 2 - second)).toBeLessThan(3 * computeMonteCarloError(1, second));
  },
);

test('the 3PL does not diverge on a short test with an easy item', async () => {
  const { responses } = simulate({ model: '3pl', items: 10, seed: 1 });
  const { calibration } = await calibrate(responses, { model: '3pl', method: 'mcmc', chains: 2, draws: 400 });
  expect(calibration.posterior?.divergences).toBe(0);
});
