import { diagnose } from '@itemwise/classification';
import { mean } from '@itemwise/numerics';
import { estimateMastery } from '@itemwise/schemas';
import { simulateDiagnosis } from '@itemwise/simulation';
import { createResponses } from '@itemwise/testing';
import { describe, expect, test } from 'vitest';
import { estimateGroupMastery, poolGroups } from '../../reports/src/statistics';
import { prepareReport } from '../src';

describe('mastery rates on a booklet design', async () => {
  const rows = [
    [1, 0],
    [2, 0],
    [0, 1],
    [1, 1],
  ].flatMap((levels, n) => [0, 1, 2, 3, 4, 5].map((j) => ({ item: `i${6 * n + j}`, levels })));
  const qMatrix = { attributes: ['a', 'b'], rows };
  const { responses: full, levels } = simulateDiagnosis({
    qMatrix,
    rule: 'conjunctive',
    population: 'uniform',
    slippage: 0.08,
    examinees: 2400,
  });
  // Blocks of six items. Booklet 1 lacks level 2 of a, booklet 2 lacks level 1, and booklet 3 needs b only with a.
  const booklets = [
    [0, 1, 2, 3],
    [0, 2],
    [1, 2],
    [0, 3],
  ];
  const table = full.ids.map((_, i) =>
    rows.map((_, j) => (booklets[i % 4].includes(Math.floor(j / 6)) ? full.cells[24 * i + j] : undefined)),
  );
  const carried = new Map([
    ['booklet', full.ids.map((_, i) => String(i % 4))],
    ['weight', full.ids.map((_, i) => String(1 + (i % 3)))],
  ]);
  const responses = { ...createResponses(full.items, table), carried };
  const options = { group: 'booklet', weight: 'weight', threads: 1 };
  const diagnosis = await diagnose(responses, { qMatrix }, { ...options, compare: false });
  const data = await prepareReport(responses, { diagnosis }, options);
  const { mastery, groups } = data.diagnosis.summary.classifiers[0];
  const computeTrueShare = (k, level) => mean([...levels[k]].map((trueLevel) => Number(trueLevel === level)));

  test('match the true mean levels and shares', () => {
    mastery.forEach((estimate, k) => {
      expect(Math.abs(estimate.mean - mean([...levels[k]]))).toBeLessThan(0.04);
      estimate.levels.forEach((share, level) =>
        expect(Math.abs(share - computeTrueShare(k, level))).toBeLessThan(0.03),
      );
    });
  });

  test('give only the shares that a booklet assesses', () => {
    const expectShare = (level) => expect.closeTo(computeTrueShare(0, level), 1);
    expect(groups[1].mastery[0]).toMatchObject({ mean: NaN, levels: [expectShare(0), NaN, NaN] });
    expect(groups[2].mastery[0]).toMatchObject({ mean: NaN, levels: [NaN, NaN, expectShare(2)] });
  });

  test("are the same in the report's group figures", () => {
    const pooled = poolGroups('All', data.groupings[0].groups);
    mastery.forEach((expected, k) =>
      expect(estimateGroupMastery(pooled, k)).toEqual({
        mean: expect.closeTo(expected.mean, 9),
        levels: expected.levels.map((share) => expect.closeTo(share, 9)),
      }),
    );
  });
});

test('a rate that exceeds the one below it is pooled with it', () => {
  const thresholds = { assessed: [10, 30, 10], reached: [4, 16, 1] };
  expect(estimateMastery({ levels: [], thresholds })).toEqual({
    mean: 1.1,
    levels: [0.5, 0, 0.4, expect.closeTo(0.1, 12)],
  });
});
