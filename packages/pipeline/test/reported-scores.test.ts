import * as itemwise from '@itemwise/library';
import { mean } from '@itemwise/numerics';
import { describe, expect, test } from 'vitest';

const ITEM_COUNT = 12;
const itemNames = Array.from({ length: ITEM_COUNT }, (_, j) => `q${j}`);
const slopes = itemNames.map((_, j) => 0.7 + 0.1 * j);
const intercepts = itemNames.map((_, j) => Math.sin(3 * j));
/** Row r has the first r items right. */
const patterns = Array.from({ length: ITEM_COUNT + 1 }, (_, r) => itemNames.map((_, j) => Number(j < r)));
const patternResponses = itemwise.checkResponses([itemNames, ...patterns]);
const FINE_SCALE = { mean: 0, sd: 1, decimals: 5, bounded: false };

function createCalibration(model, itemSlopes) {
  const { calibration } = itemwise.simulate({ items: ITEM_COUNT, examinees: 10, model: 'gpcm', categories: 2 });
  const items = calibration.items.map((item, j) => ({
    ...item,
    name: itemNames[j],
    model,
    parameters: [
      { name: 'a', estimate: itemSlopes[j] },
      { name: 'd1', estimate: intercepts[j] },
    ],
  }));
  return { ...calibration, items };
}

function computeProbabilities(theta) {
  return slopes.map((slope, j) => 1 / (1 + Math.exp(-slope * theta - intercepts[j])));
}

const twoParameterCalibration = createCalibration('2pl', slopes);

describe('pattern scoring', () => {
  test('an interval ends where the weighted log-likelihood is 1.92 below its maximum', async () => {
    const scores = await itemwise.score(patternResponses, twoParameterCalibration, { scale: FINE_SCALE });
    patterns.forEach((pattern, i) => {
      const computeLogLikelihood = (theta) => {
        const probabilities = computeProbabilities(theta);
        const information = probabilities.reduce((total, p, j) => total + slopes[j] ** 2 * p * (1 - p), 0);
        return probabilities.reduce(
          (total, p, j) => total + Math.log(pattern[j] ? p : 1 - p),
          Math.log(information) / 2,
        );
      };
      for (const end of [scores.scaleLower[i], scores.scaleUpper[i]]) {
        expect(computeLogLikelihood(scores.scaleScore[i]) - computeLogLikelihood(end)).toBeCloseTo(1.9207, 2);
      }
    });
  });

  test('the default bounds clamp a score and the ends of its interval, but do not move the interval', async () => {
    const calibration = createCalibration(
      '2pl',
      slopes.map((slope) => slope / 2),
    );
    const bounded = await itemwise.score(patternResponses, calibration);
    const unbounded = await itemwise.score(patternResponses, calibration, { scale: { bounded: false } });
    expect(unbounded.scaleScore[ITEM_COUNT]).toBeGreaterThan(900);
    expect([bounded.scaleScore[0], bounded.scaleScore[ITEM_COUNT], bounded.scaleUpper[ITEM_COUNT]]).toEqual([
      200, 800, 800,
    ]);
    expect(bounded.scaleLower[ITEM_COUNT]).toBe(unbounded.scaleLower[ITEM_COUNT]);
  });

  test('scale scores do not depend on the estimator', async () => {
    const [eap, ml] = await Promise.all(
      ['eap', 'ml'].map((estimator) => itemwise.score(patternResponses, twoParameterCalibration, { estimator })),
    );
    expect(ml.scaleScore).toEqual(eap.scaleScore);
  });
});

describe('summed scoring', () => {
  const settings = { scoring: 'summed', scale: FINE_SCALE };

  test('inverts the test characteristic curve, half a point inside its ends', () => {
    for (const { rawScore, scaleScore } of itemwise.scoreTable(twoParameterCalibration, settings)) {
      const expectedScore = computeProbabilities(scaleScore).reduce((total, p) => total + p);
      expect(expectedScore).toBeCloseTo(Math.min(ITEM_COUNT - 0.5, Math.max(0.5, rawScore)), 2);
    }
  });

  test('equals pattern scoring under the Rasch model', async () => {
    const calibration = createCalibration(
      'rasch',
      slopes.map(() => 1.2),
    );
    const pattern = await itemwise.score(patternResponses, calibration, { scale: FINE_SCALE });
    const summed = await itemwise.score(patternResponses, calibration, settings);
    for (const column of ['theta', 'scaleScore', 'scaleSe', 'scaleLower', 'scaleUpper']) {
      pattern[column].forEach((value, i) => expect(summed[column][i]).toBeCloseTo(value, 4));
    }
  });

  test.each([
    { model: 'single' },
    { model: ['subset', 'graded', '3pl'], forms: 2 },
    // A class of 15 leaves some items without parameters.
    { model: '3pl', examinees: 15, mean: 2.5 },
  ])('gives every examinee their row of the score table: %j', async (design) => {
    const { responses } = itemwise.simulate({ items: 24, examinees: 300, blanks: 0.05, seed: 3, ...design });
    const cuts = [{ level: 'Pass', score: 480 }];
    const { calibration } = await itemwise.calibrate(responses, { scoring: 'summed', cuts, standardErrors: false });
    const scores = await itemwise.score(responses, calibration);
    const rows = new Map(itemwise.scoreTable(calibration).map((row) => [`${row.form} ${row.rawScore}`, row]));
    scores.ids.forEach((_, i) => {
      const columns = ['theta', 'se', 'scaleScore', 'scaleSe', 'scaleLower', 'scaleUpper'];
      expect(rows.get(`${scores.carried.get('form')?.[i] ?? ''} ${scores.rawScore[i]}`)).toMatchObject({
        ...Object.fromEntries(columns.map((column) => [column, scores[column][i]])),
        level: scores.levels[scores.level[i]],
      });
    });
  });

  test('refuses an estimator that needs the pattern', async () => {
    await expect(
      itemwise.score(patternResponses, twoParameterCalibration, { ...settings, estimator: 'ml' }),
    ).rejects.toMatchObject({ faults: [{ code: 'summed-scoring-estimator' }] });
  });
});

describe('a raw cut', () => {
  const rawCuts = [{ level: 'Pass', score: 7 }];

  test('passes exactly those who reach it on the base form, and keeps its scale score on a linked form', async () => {
    const { responses } = itemwise.simulate({ items: 24, examinees: 600, model: 'single', seed: 8 });
    const selectForm = (isIncluded) =>
      itemwise.checkResponses(toRows(responses), { items: responses.items.filter((_, j) => isIncluded(j)) });
    const [base, later] = [selectForm((j) => j < 12), selectForm((j) => j >= 6)];
    const { calibration: anchors } = await itemwise.calibrate(base, { scoring: 'summed', rawCuts });
    const scores = await itemwise.score(base, anchors);
    expect([...scores.level]).toEqual([...scores.rawScore].map((rawScore) => Number(rawScore >= 7)));

    const { calibration } = await itemwise.calibrate(later, { anchors });
    expect(calibration.reporting).toEqual(anchors.reporting);
    const cutScore = itemwise.scoreTable(anchors)[7].scaleScore;
    const table = itemwise.scoreTable(calibration);
    expect(table.map(({ level }) => level)).toEqual(
      table.map((row) => (row.scaleScore >= cutScore ? 'Pass' : 'Below')),
    );
    expect(table[7].level).toBe('Below');
  });

  test.each([
    [{ rawCuts: [{ level: 'Pass', score: 13 }] }, 'raw-cut-out-of-range'],
    [{ rawCuts: [{ level: 'Pass', score: 7, form: 'Z' }] }, 'raw-cut-unknown-form'],
    [{ rawCuts, scale: { mean: 5, sd: 0.1 } }, 'raw-cut-not-separable'],
    [{ rawCuts, cuts: [{ level: 'Pass', score: 600 }] }, 'invalid-value'],
  ])('is refused with %j', (settings, code) => {
    expect(() => itemwise.scoreTable(twoParameterCalibration, settings)).toThrow(
      expect.objectContaining({ faults: [expect.objectContaining({ code })] }),
    );
  });
});

function toRows(responses) {
  const table = itemwise.responsesTable(responses);
  return [table.map(({ name }) => name), ...responses.ids.map((_, i) => table.map(({ values }) => values[i]))];
}

test('one right answer earns no score if the items not reached do not count', async () => {
  const rows = [[1], [1, 1, 1, 1, 1], [1, 1, 1, 1, 1, 1]].map((row) => itemNames.map((_, j) => row[j] ?? ''));
  const responses = itemwise.checkResponses([itemNames, ...rows], twoParameterCalibration);
  const getStatuses = async (settings) =>
    (await itemwise.score(responses, twoParameterCalibration, { notReached: 'not-administered', ...settings })).status;
  expect(await getStatuses({})).toEqual(['too-few-answers', 'too-few-answers', 'scored']);
  expect(await getStatuses({ minimumAnswers: 2 })).toEqual(['too-few-answers', 'scored', 'scored']);
});

test.each(['pattern', 'summed'])(
  '%s scoring claims the coverage, accuracy and consistency that it has',
  async (scoring) => {
    const { calibration, responses, abilities } = itemwise.simulate({
      items: 24,
      examinees: 10_000,
      model: 'single',
      seed: 2,
    });
    const cuts = [{ level: 'Pass', score: 530 }];
    const scores = await itemwise.score(responses, calibration, { scoring, cuts });
    const trueScores = [...abilities].map((ability) => Math.min(800, Math.max(200, 500 + 100 * ability)));
    const computeProportion = (predicate) => mean(trueScores.map((trueScore, i) => Number(predicate(trueScore, i))));
    const coverage = computeProportion((score, i) => scores.scaleLower[i] <= score && score <= scores.scaleUpper[i]);
    expect(Math.abs(coverage - 0.95)).toBeLessThan(0.015);

    const [{ accuracy, consistency }] = itemwise.reportData({ calibration, scores }).scores.cutAccuracy;
    expect(
      Math.abs(accuracy - computeProportion((score, i) => score >= 529.5 === (scores.level[i] === 1))),
    ).toBeLessThan(0.01);
    // Examinees who are adjacent in true ability stand for two administrations to one examinee.
    const order = [...abilities.keys()].sort((a, b) => abilities[a] - abilities[b]);
    const agreement = mean(order.slice(1).map((i, n) => Number(scores.level[i] === scores.level[order[n]])));
    expect(Math.abs(consistency - agreement)).toBeLessThan(0.015);
  },
);
