import { createItemModel } from '@itemwise/model';
import {
  type CalibratedItem,
  type Calibration,
  calibrationSettingsSchema,
  type Item,
  type ScoredModel,
} from '@itemwise/schemas';
import { createResponses } from '@itemwise/testing';
import { describe, expect, it } from 'vitest';
import { analyseItems } from '../src/analyse-items';
import { personFit } from '../src/fit/person-fit';
import { reviewTest } from '../src/review-test';
import peers from './fixtures/peers.json';

const settings = calibrationSettingsSchema.parse({ slopes: 'free', omitCalibration: 'ignore' });

function createPeerTest(text: string, model: string, parameters: number[][] = []) {
  const rows = text.split(' ').map((row) => [...row].map((cell) => (cell === '.' ? null : Number(cell))));
  const items = rows[0].map((_, j): CalibratedItem => {
    const scores = [...Array(Math.max(...rows.map((row) => row[j] ?? 0)) + 1).keys()];
    const options = scores.map(String);
    const common = { name: `i${j + 1}`, status: 'scored' } as const;
    const item: Item =
      model === 'single'
        ? { ...common, format: 'single', options, key: options.slice(-1) }
        : { ...common, format: 'scored', scores, model: model as ScoredModel };
    const itemModel = createItemModel(item, settings);
    return {
      ...item,
      answers: rows.length,
      parameters: parameters[j] ? itemModel.reportEstimates(itemModel.restoreValues(parameters[j])) : [],
    };
  });
  const calibration: Calibration = {
    formatVersion: 1,
    converged: true,
    logLikelihood: 0,
    iterations: 0,
    examinees: rows.length,
    freeParameters: 0,
    settings,
    population: { mean: 0, sd: 1 },
    blank: 'omitted',
    missing: [],
    items,
    warnings: [],
  };
  return { responses: createResponses(items, rows), calibration };
}

function expectNear(actual: ArrayLike<number | undefined>, expected: (number | null)[], tolerance: number) {
  expect(actual.length).toBe(expected.length);
  expected.forEach((value, k) => {
    if (value === null) expect(actual[k]).toBeUndefined();
    else
      expect(Math.abs((actual[k] ?? NaN) - value), `entry ${k}`).toBeLessThan(tolerance * Math.max(1, Math.abs(value)));
  });
}

describe.each(peers.fits)("on mirt's parameters for $name", (peer) => {
  const { responses, calibration } = createPeerTest(peer.rows, peer.model, peer.parameters);
  // mirt scores a nominal item by its option index, whereas Itemwise scores it 0 or 1.
  const sameScores = peer.model !== 'single';

  it('matches its item statistics', async () => {
    const { items, reliability, information, theta, localDependence } = await reviewTest(responses, calibration);
    const nulls = items.map(() => null);
    expectNear(
      items.map(({ fit }) => fit?.sX2?.df),
      peer.df ?? nulls,
      1e-9,
    );
    expectNear(
      items.map(({ fit }) => fit?.sX2?.chiSquare),
      peer.sX2 ?? nulls,
      1e-4,
    );
    expectNear(
      items.map(({ fit }) => fit?.sX2?.rmsea),
      peer.rmsea ?? nulls,
      1e-4,
    );
    expectNear([reliability.empirical], [peer.empirical], 1e-4);
    if (peer.marginal && peer.information) {
      expectNear([reliability.marginal], [peer.marginal], 1e-4);
      expectNear(
        [-2, -1, 0, 1, 2].map((ability) => information.information[theta.indexOf(ability)]),
        peer.information,
        1e-4,
      );
    }
    if (peer.alpha && peer.itemRest)
      expectNear([reliability.alpha, ...items.map(({ itemRest }) => itemRest)], [peer.alpha, ...peer.itemRest], 1e-6);
    if (!sameScores) return;
    expectNear(
      items.map(({ fit }) => fit?.infit),
      peer.infit,
      1e-4,
    );
    expectNear(
      items.map(({ fit }) => fit?.outfit),
      peer.outfit,
      1e-4,
    );
    const pairIndices = localDependence.highest.map(({ first, second }) => {
      const [k, j] = [first, second].map((name) => Number(name.slice(1)) - 1);
      return (j * (j - 1)) / 2 + k;
    });
    expect(localDependence.pairs).toBe(peer.q3.length);
    expectNear(
      localDependence.highest.map(({ q3 }) => q3),
      pairIndices.map((index) => peer.q3[index]),
      1e-4,
    );
    expectNear([localDependence.mean], [peer.q3.reduce((total, q3) => total + q3) / peer.q3.length], 1e-4);
  });

  it('matches its person statistics', async () => {
    const { zh, infit, outfit } = await personFit(responses, calibration);
    expectNear(zh.subarray(0, peer.zh.length), peer.zh, 2e-4);
    if (!sameScores) return;
    expectNear(infit.subarray(0, peer.zh.length), peer.personInfit, 2e-4);
    expectNear(outfit.subarray(0, peer.zh.length), peer.personOutfit, 2e-4);
  });
});

it("matches R's Mantel-Haenszel tests", () => {
  const { rows, focal, chiSquare, p, oddsRatio, logOddsSe } = peers.dif;
  const { responses, calibration } = createPeerTest(rows, 'graded');
  responses.carried.set('focal', [...focal]);
  const { items } = analyseItems(responses, calibration, { group: 'focal', seed: 1, purify: false });
  const tests = items.map(({ dif }) => dif?.[0].mantelHaenszel);
  const dichotomousTests = tests.slice(0, p.length);
  expectNear(
    tests.map((test) => test?.chiSquare),
    chiSquare,
    1e-6,
  );
  expectNear(
    dichotomousTests.map((test) => test?.p),
    p,
    1e-6,
  );
  expectNear(
    dichotomousTests.map((test) => test?.oddsRatio),
    oddsRatio,
    1e-6,
  );
  expectNear(
    dichotomousTests.map((test) => test?.deltaSe),
    logOddsSe.map((se) => 2.35 * se),
    1e-6,
  );
  // The first item was made harder for the focal group, and the ninth easier. By R's figures the first has a delta of
  // -1.503 with an error of 0.49, which is past 1.5 but not significantly past 1.
  expect(tests[0]?.delta).toBeLessThan(-1.5);
  expect(tests[8]?.effectSize).toBeGreaterThan(0.25);
  expect([tests[0]?.etsClass, tests[8]?.etsClass]).toEqual(['B', 'C']);
});
