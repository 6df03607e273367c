import { dot, sum } from '@itemwise/numerics';
import { expect, test } from 'vitest';
import { calibrate, DomainPosteriors, fitDomainModel, scoreDomains } from '../src';
import { simulateDomains } from './domain-designs';
import {
  compareExactModels,
  convertToExactModel,
  createProductGrid,
  listExactPosteriors,
  maximizeExactLikelihood,
} from './domain-quadrature';

async function fitDomains({ responses, domainByItem }, settings) {
  const { calibration } = await calibrate(responses, { standardErrors: false, ...settings });
  return { ...calibration, domainModel: await fitDomainModel(responses, calibration, domainByItem) };
}

test.each([
  ['2PL in three dimensions', 'graded', 800, { itemCount: 15 }, 17],
  ['2PL at a correlation of 0.9', 'graded', 1000, { domainCount: 2, itemCount: 16, correlation: 0.9 }, 41],
  ['graded with blanks', 'graded', 600, { domainCount: 2, itemCount: 8, categoryCount: 4, blankRate: 0.1 }, 31],
  ['GPCM with blanks', 'gpcm', 600, { domainCount: 2, itemCount: 8, categoryCount: 3, blankRate: 0.1 }, 31],
  ['3PL', '3pl', 3000, { domainCount: 2, itemCount: 30, guess: 0.2 }, 25],
])('%s agrees with maximum likelihood by quadrature', async (_, model, examineeCount, design, nodeCount) => {
  const data = simulateDomains(2, examineeCount, design);
  const { domainModel } = await fitDomains(data, { model, priors: 'none', omitCalibration: 'ignore' });
  const approximate = convertToExactModel(domainModel, data.responses, model);
  const exact = await maximizeExactLikelihood(data.responses, approximate, nodeCount);
  const { correlation, slope } = compareExactModels(approximate, exact);
  expect([domainModel.converged, exact.converged]).toEqual([true, true]);
  expect(correlation).toBeLessThan(0.01);
  expect(slope).toBeLessThan(0.03);
  expect(Math.abs(domainModel.logLikelihood - exact.logLikelihood) / examineeCount).toBeLessThan(0.001);
});

test.each([
  ['graded', {}, 0.01],
  ['3pl', { guess: 0.25 }, 0.05],
])('%s scores, and their differences, agree with the exact posteriors', async (model, design, tolerance) => {
  const data = simulateDomains(3, 300, { domainCount: 2, itemCount: 20, ...design });
  const calibration = await fitDomains(data, { model });
  const abilities = await scoreDomains(data.responses, calibration);
  const exact = convertToExactModel(calibration.domainModel, data.responses, model);
  const grid = createProductGrid(exact, 31);
  const quantities = [
    [abilities[0].theta, abilities[0].se, grid.points.map(([first]) => first)],
    [abilities[1].theta, abilities[1].se, grid.points.map(([, second]) => second)],
    [abilities[1].difference, abilities[1].differenceSe, grid.points.map(([first, second]) => second - first)],
  ];
  const errors = listExactPosteriors(data.responses, exact, grid).flatMap(({ weights }, i) =>
    quantities.flatMap(([means, sds, values]) => {
      const mean = dot(weights, values) / sum(weights);
      const variance =
        dot(
          weights,
          values.map((value) => (value - mean) ** 2),
        ) / sum(weights);
      return [Math.abs(means[i] - mean), Math.abs(sds[i] - Math.sqrt(variance))];
    }),
  );
  expect(Math.max(...errors)).toBeLessThan(tolerance);
});

test('a shifted prior gives the posterior of shifted items', async () => {
  const data = simulateDomains(4, 200);
  const calibration = await fitDomains(data);
  const priorMean = [0.8, -0.5, 1.5];
  // a·θ + d with θ ~ N(μ, Σ) is a·z + (d + a·μ) with z ~ N(0, Σ).
  const shifted = structuredClone(calibration);
  for (const [d, { items }] of shifted.domainModel.domains.entries())
    for (const { parameters } of items) parameters[1].estimate += parameters[0].estimate * priorMean[d];
  const [posteriors, shiftedPosteriors] = [calibration, shifted].map(
    (entry) => new DomainPosteriors(data.responses, entry),
  );
  const covariance = Float64Array.from(calibration.domainModel.covariance.flat(), (entry) => 0.3 * entry);
  posteriors.setCovariance(covariance);
  shiftedPosteriors.setCovariance(covariance);
  for (let i = 0; i < 20; i++) {
    const actual = posteriors.computePosterior(i, priorMean);
    const expected = shiftedPosteriors.computePosterior(i, [0, 0, 0]);
    expect([...actual.mean]).toEqual(priorMean.map((shift, d) => expect.closeTo(expected.mean[d] + shift, 3)));
    expect([...actual.covariance]).toEqual(Array.from(expected.covariance, (entry) => expect.closeTo(entry, 3)));
    expect(actual.logLikelihood).toBeCloseTo(expected.logLikelihood, 3);
  }
});
