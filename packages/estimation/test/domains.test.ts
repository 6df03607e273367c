import { correlation, covariance, mean, variance } from '@itemwise/numerics';
import { OMITTED, selectExaminees } from '@itemwise/responses';
import { calibrationSchema, computeDomainCorrelations } from '@itemwise/schemas';
import { describe, expect, test } from 'vitest';
import { calibrate, fitDomainModel, scoreDomains } from '../src';
import { createRange } from './designs';
import { simulateDomains } from './domain-designs';

async function fitDomains({ responses, domainByItem }, options = {}) {
  const items = responses.items.map((item) => ({ ...item, domain: domainByItem.get(item.name) }));
  const { calibration } = await calibrate({ ...responses, items }, { standardErrors: false, ...options });
  const domainModel = await fitDomainModel(responses, calibration, domainByItem, options);
  expect(domainModel.converged).toBe(true);
  return calibrationSchema.parse({ ...calibration, domainModel });
}

const listCorrelations = (domainModel) => computeDomainCorrelations(domainModel).flatMap((row, d) => row.slice(0, d));
const expectNear = (actual, expected, tolerance) => expect(Math.abs(actual - expected)).toBeLessThan(tolerance);

function computeCoverage(abilities, thetas) {
  const hits = abilities.flatMap(({ theta, se }, d) =>
    Array.from(theta, (value, i) => Number(Math.abs(value - thetas[d][i]) < 1.96 * se[i])),
  );
  return mean(hits);
}

describe('added value', () => {
  test('reliability and the PRMSEs equal the squared correlations with the true abilities', async () => {
    const data = simulateDomains(1, 4000, { itemCount: 45, loadings: [0.95, 0.95, 0.5] });
    const calibration = await fitDomains(data);
    const abilities = await scoreDomains(data.responses, calibration);
    const { domains } = calibration.domainModel;
    for (const [d, { reliability, prmseTotal, prmseAugmented }] of domains.entries()) {
      const computeWeightedSum = (items) =>
        Array.from(data.thetas[d], (_, i) =>
          mean(
            items.map(
              ({ name, parameters }) => parameters[0].estimate * data.responses.cells[45 * i + Number(name.slice(1))],
            ),
          ),
        );
      expectNear(reliability, correlation(computeWeightedSum(domains[d].items), data.thetas[d]) ** 2, 0.02);
      expectNear(prmseTotal, correlation(computeWeightedSum(calibration.items), data.thetas[d]) ** 2, 0.04);
      expectNear(prmseAugmented, correlation(abilities[d].theta, data.thetas[d]) ** 2, 0.02);
    }
    expect(domains.map(({ addsValue }) => addsValue)).toEqual([false, false, true]);
  });

  test.each([
    [3, 'hierarchical'],
    [10, 'hierarchical'],
    [3, 'none'],
  ])(
    '%i domains that are one dimension add no value, and converge quickly under %s priors',
    async (domainCount, priors) => {
      const data = simulateDomains(2, 1500, { domainCount, itemCount: 40, correlation: 1 });
      const { domainModel } = await fitDomains(data, { priors });
      expect(domainModel.iterations).toBeLessThan(20);
      expect(Math.min(...listCorrelations(domainModel))).toBeGreaterThan(0.93);
      expect(domainModel.domains.filter(({ addsValue }) => addsValue)).toEqual([]);
    },
  );

  test('20 domains on a class of 25 add no value, and have honest errors', async () => {
    const data = simulateDomains(3, 25, { domainCount: 20, itemCount: 50, correlation: 0.8 });
    const calibration = await fitDomains(data);
    expect(calibration.domainModel.domains.filter(({ addsValue }) => addsValue)).toEqual([]);
    expect(Math.min(...listCorrelations(calibration.domainModel))).toBeGreaterThan(0.3);
    expect(computeCoverage(await scoreDomains(data.responses, calibration), data.thetas)).toBeGreaterThan(0.9);
  });
});

describe('designs', () => {
  test('domains of one and two items have honest errors', async () => {
    const data = simulateDomains(4, 1000, { domainCount: 8, itemCount: 12 });
    const calibration = await fitDomains(data);
    expect(calibration.domainModel.domains.filter(({ addsValue }) => addsValue)).toEqual([]);
    expectNear(computeCoverage(await scoreDomains(data.responses, calibration), data.thetas), 0.95, 0.02);
  });

  test('a domain that is unrelated to the others keeps its direction', async () => {
    const data = simulateDomains(5, 1500, { loadings: [0.9, 0.9, -0.2] });
    const { domainModel } = await fitDomains(data);
    expect(domainModel.iterations).toBeLessThan(25);
    expectNear(domainModel.covariance[2][0], -0.18, 0.08);
  });

  test('Rasch domains have their own slopes', async () => {
    const data = simulateDomains(6, 1000, { domainCount: 2 });
    // Arbitrary answers to half of its items weaken the second domain.
    const { cells } = data.responses;
    for (let k = 1; k < cells.length; k += 4) cells[k] = (k * k) % 7 < 2 ? 1 : 0;
    const { domains } = (await fitDomains(data, { model: 'rasch' })).domainModel;
    const [first, second] = domains.map(({ items }) => [
      ...new Set(items.map(({ parameters }) => parameters[0].estimate)),
    ]);
    expect([first.length, second.length]).toEqual([1, 1]);
    expect(second[0]).toBeLessThan(0.8 * first[0]);
  });

  test('populations have their own domain means, and a form may lack a domain', async () => {
    const groups = [
      { means: [-0.5, -0.9, -0.5], includes: (j) => j < 42 && j % 3 !== 2 },
      { means: [0, 0, 0], includes: (j) => j >= 12 && j < 54 },
      { means: [0.5, 0.9, 0.5], includes: (j) => j >= 24 },
    ];
    const data = simulateDomains(7, 4500, { itemCount: 66, groups });
    const calibration = await fitDomains(data);
    const { populations, domains, means, covariance: matrix } = calibration.domainModel;
    expect(means).toEqual([0, 0, 0]);
    for (const d of [0, 1, 2]) {
      expect(matrix[d][d]).toBeCloseTo(1, 9);
      const trueSd = Math.sqrt(variance(data.thetas[d]));
      for (const g of d === 2 ? [2] : [0, 2])
        expectNear(populations[g].means[d] - populations[1].means[d], groups[g].means[d] / trueSd, 0.1);
    }
    // Where a population has no answers, its mean follows its overall mean.
    expectNear(populations[0].means[2], calibration.populations[0].mean, 0.1);
    expectNear(matrix[0][1], correlation(data.thetas[0], data.thetas[1]), 0.03);
    expect(domains.map(({ examinees }) => examinees)).toEqual([4500, 4500, 3000]);
    const abilities = await scoreDomains(data.responses, calibration);
    expect([abilities[2].theta[0], abilities[2].difference[0]]).toEqual([NaN, NaN]);
    expect(abilities[0].difference[0]).toBeCloseTo(abilities[0].theta[0] - abilities[1].theta[0], 12);
  });

  test('a weight of 2 counts as two examinees', async () => {
    const { responses, domainByItem } = simulateDomains(8, 600, { categoryCount: 3, itemCount: 15 });
    const weights = createRange(0, 600).map((i) => (responses.cells[15 * i] === responses.cells[15 * i + 1] ? 2 : 1));
    const weighted = { ...responses, carried: new Map([['w', weights.map(String)]]) };
    const repeated = selectExaminees(
      responses,
      weights.flatMap((weight, i) => new Array(weight).fill(i)),
    );
    const [actual, expected] = [
      (await fitDomains({ responses: weighted, domainByItem }, { priors: 'none', weight: 'w' })).domainModel,
      (await fitDomains({ responses: repeated, domainByItem }, { priors: 'none' })).domainModel,
    ];
    expect(listCorrelations(actual)).toEqual(listCorrelations(expected).map((value) => expect.closeTo(value, 2)));
    expect(actual.domains[0].reliability).toBeCloseTo(expected.domains[0].reliability, 2);
  });

  test('there is no model without two domains', async () => {
    const { responses } = simulateDomains(9, 100);
    const { calibration } = await calibrate(responses, { standardErrors: false });
    const domainByItem = new Map([
      ['q0', 'A'],
      ['q1', 'A'],
      ['absent', 'B'],
    ]);
    expect(await fitDomainModel(responses, calibration, domainByItem)).toBeUndefined();
  });

  test('threads change no result', async () => {
    const data = simulateDomains(10, 12_000, {
      domainCount: 10,
      itemCount: 40,
      groups: [{}, { includes: (j) => j > 3 }],
    });
    const { calibration } = await calibrate(data.responses, { standardErrors: false });
    const fit = (threads) => fitDomainModel(data.responses, calibration, data.domainByItem, { threads });
    expect(await fit(2)).toEqual(await fit(1));
  });
});

describe('linked windows', () => {
  const simulateWindow = (seed, means, includes) => {
    const data = simulateDomains(seed, 3000, { itemCount: 60, itemSeed: 1, groups: [{ means, includes }] });
    const { items, forms } = data.responses;
    const responses = {
      ...data.responses,
      items: items.filter((_, j) => includes(j)),
      forms: [forms[0].map((_, k) => k)],
    };
    return { ...data, responses };
  };

  test("anchors carry each domain's scale to a later window", async () => {
    const anchors = await fitDomains(simulateWindow(1, [0, 0, 0], (j) => j < 39));
    const trueMeans = [0.7, 0, -0.3];
    const later = simulateWindow(2, trueMeans, (j) => j >= 21);
    const calibration = await fitDomains(later, { anchors });
    const { means, domains } = calibration.domainModel;
    const abilities = await scoreDomains(later.responses, calibration);
    for (const d of [0, 1, 2]) {
      expect(domains[d].anchorCount).toBe(6);
      expect(domains[d].items[0]).toEqual(anchors.domainModel.domains[d].items[7]);
      expectNear(means[d], trueMeans[d], 0.1);
      expectNear(covariance(abilities[d].theta, later.thetas[d]) / variance(abilities[d].theta), 1, 0.08);
    }
  });

  test("an anchor that drifts within its domain does not move the domain's scale", async () => {
    const anchors = await fitDomains(simulateWindow(1, [0, 0, 0], (j) => j < 39));
    const later = simulateWindow(2, [0, 0, 0], (j) => j >= 21);
    // Half of the examinees know the answer to the first anchor.
    for (let i = 0; i < 3000; i += 2) later.responses.cells[39 * i] = 1;
    const { means, domains } = (await fitDomains(later, { anchors })).domainModel;
    expect(domains.map(({ anchorCount }) => anchorCount)).toEqual([5, 6, 6]);
    expectNear(means[0], 0, 0.08);
  });

  test('without an earlier domain model, the overall anchors give each domain its mean', async () => {
    const { calibration: anchors } = await calibrate(simulateWindow(1, [0, 0, 0], (j) => j < 39).responses);
    const { population, domainModel } = await fitDomains(
      simulateWindow(2, [0.8, 0.5, 0.2], (j) => j >= 21),
      { anchors },
    );
    expectNear(population.mean, 0.55, 0.1);
    // A unit of the overall θ is about 0.9 of a domain's, because the domains differ.
    [0.3, 0, -0.3].forEach((gain, d) => expectNear(domainModel.means[d] - population.mean, gain / 0.9, 0.1));
    expect(domainModel.covariance[1][1]).toBeCloseTo(population.sd ** 2, 9);
  });
});

describe.each(['gpcm', 'graded'])('scoring under %s', (model) => {
  const data = simulateDomains(11, 400, { categoryCount: 3, itemCount: 15, blankRate: 0.05 });

  test('a result does not depend on the batch', async () => {
    const calibration = await fitDomains(data, { model });
    const [all, selected] = await Promise.all(
      [data.responses, selectExaminees(data.responses, [399, 7])].map((responses) =>
        scoreDomains(responses, calibration),
      ),
    );
    for (const field of ['theta', 'se', 'difference', 'differenceSe'])
      expect([...selected[1][field]]).toEqual([all[1][field][399], all[1][field][7]]);
  });

  test('a blank is the lowest score, and an empty row has no result', async () => {
    const calibration = await fitDomains(data, { model });
    const responses = selectExaminees(data.responses, [0, 0, 0]);
    responses.cells.fill(OMITTED, 0, 4).fill(0, 15, 19).fill(OMITTED, 30);
    const [{ theta }] = await scoreDomains(responses, calibration);
    expect(theta[0]).toBe(theta[1]);
    expect([theta[1], theta[2]].map(Number.isNaN)).toEqual([false, true]);
  });
});
