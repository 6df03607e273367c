import { calibrate, readDefinition, readResponses, score, selectExaminees } from '@itemwise/library';
import { getRawScores, OMITTED } from '@itemwise/responses';
import { readRecords, resolveSharedPath } from '@itemwise/testing';
import { beforeAll, describe, expect, test } from 'vitest';

describe.each(['medical100', 'hci'])('under the defaults, on %s', (name) => {
  let responses, calibration, scores;
  beforeAll(async () => {
    responses = await readResponses(
      resolveSharedPath(`data/${name}/responses.csv`),
      await readDefinition({ items: resolveSharedPath(`data/${name}/items.csv`) }),
    );
    ({ calibration } = await calibrate(responses, { standardErrors: false }));
    scores = await score(responses, calibration);
  });

  /** For each item in turn, the change in every examinee's θ when that cell is replaced. */
  async function computeThetaChanges(getCell, options = {}) {
    const { theta: original } = await score(responses, calibration, options);
    const thetaChanges = [];
    for (const [j, item] of responses.items.entries()) {
      const cells = responses.cells.slice();
      for (let i = 0; i < responses.ids.length; i++) cells[responses.offsets[i] + j] = getCell(item);
      const { theta } = await score({ ...responses, cells }, calibration, options);
      thetaChanges.push(...theta.map((changed, i) => changed - original[i]));
    }
    expect(thetaChanges.length).toBe(responses.cells.length);
    return thetaChanges;
  }

  test('changing any answer to the key never lowers θ', async () => {
    expect((await computeThetaChanges((item) => getRawScores(item).indexOf(1))).filter((change) => change < 0)).toEqual(
      [],
    );
  });

  test('with the lowest credit, skipping an item never raises θ', async () => {
    expect((await computeThetaChanges(() => OMITTED, { omitCredit: 'lowest' })).filter((change) => change > 0)).toEqual(
      [],
    );
  });

  test('the weighted Hamming distance ranks examinees as θ does', () => {
    const { weightedHamming, hammingTheta } = scores.marks;
    const order = [...scores.theta.keys()]
      .filter((i) => scores.status[i] === 'scored')
      .sort((i, k) => scores.theta[i] - scores.theta[k]);
    const steps = order
      .slice(1)
      .map((i, n) => [scores.theta[i] - scores.theta[order[n]], weightedHamming[order[n]] - weightedHamming[i]]);
    expect(
      steps.filter(([thetaIncrease, distanceDecrease]) => thetaIncrease > 1e-12 !== distanceDecrease > 1e-11),
    ).toEqual([]);
    for (const i of order) expect(hammingTheta[i]).toBeCloseTo(scores.theta[i], 9);
  });

  test('one examinee gets the same score alone', async () => {
    expect((await score(selectExaminees(responses, [17]), calibration)).theta[0]).toBe(scores.theta[17]);
  });

  test.runIf(name === 'medical100')('options_right equals the published scores of those who left no blank', () => {
    const published = readRecords(resolveSharedPath('data/medical100/published-option-scores.csv'));
    const complete = [...published.keys()].filter((i) => scores.omitted[i] === 0);
    expect(complete.length).toBeGreaterThan(1500);
    const sumRow = (row) => responses.items.reduce((sum, item) => sum + Number(row[item.name]), 0);
    expect(complete.map((i) => scores.marks.optionsRight[i])).toEqual(complete.map((i) => sumRow(published[i])));
  });
});
