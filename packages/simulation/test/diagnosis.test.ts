import { expect, test } from 'vitest';
import { createRandom, mean, normalCdf } from '@itemwise/numerics';
import { describeClassifierStudy, studyDina, studyGddP } from '../src/diagnosis/classifier-study';
import { NOISE_RULES } from '../src/diagnosis/noise';
import { simulateDiagnosis } from '../src/diagnosis/simulate';
import { studyHalves } from '../src/diagnosis/split-half-study';
import { createPaperConditions } from '../src/diagnosis/conditions';
import { perturbQMatrix } from '../src/diagnosis/replication';

const createOneItemQMatrix = (levels: number[]) => ({
  attributes: levels.map((_, k) => `A${k + 1}`),
  rows: [{ item: 'i', levels }],
});
const computeProportion = (values: ArrayLike<number>, value: number) =>
  mean(Array.from(values, (entry) => Number(entry === value)));

test("the conditions have the paper's sizes and hierarchies", () => {
  const conditions = createPaperConditions();
  const formatEdges = (study: string, structure: string) => {
    const { data } = conditions.filter((entry) => entry.study === study && entry.structure === structure)[0];
    const { hierarchy = [] } = simulateDiagnosis({ ...data, examinees: 1 }).definition;
    return hierarchy
      .map(({ prerequisite, attribute }) => prerequisite[1] + attribute[1])
      .sort()
      .join(' ');
  };
  expect(conditions).toHaveLength(36);
  expect(['linear', 'convergent', 'divergent'].map((structure) => formatEdges('1', structure))).toEqual([
    '12 23 34 45 56 67',
    '13 23 37 46 56 67',
    '12 13 24 25 36 37',
  ]);
  expect(['linear', 'convergent', 'divergent'].map((structure) => formatEdges('2', structure))).toEqual([
    '12 23',
    '13 23',
    '12 13',
  ]);
  expect(simulateDiagnosis(conditions[35].data).responses).toMatchObject({
    ids: { length: 5000 },
    items: { length: 31 },
  });
});

test('profiles follow the normal mass of their totals, and slips go to near scores', () => {
  const { responses, levels } = simulateDiagnosis({
    qMatrix: createOneItemQMatrix([1, 1]),
    examinees: 40_000,
    slippage: 0.3,
  });
  const totals = levels[0].map((level, i) => level + levels[1][i]);
  expect(computeProportion(totals, 0)).toBeCloseTo(normalCdf(-1.5), 2);
  expect(mean(levels[0])).toBeCloseTo(0.5, 1);
  const lowest = responses.cells.filter((_, i) => totals[i] === 0);
  [0.7, 0.2, 0.1].forEach((proportion, score) =>
    expect(Math.abs(computeProportion(lowest, score) - proportion)).toBeLessThan(0.025),
  );
});

test.each(NOISE_RULES)('under the %s rule, slippage equals the proportion of non-ideal responses', (noise) => {
  const { responses, levels } = simulateDiagnosis({
    qMatrix: createOneItemQMatrix([1, 2]),
    examinees: 10_000,
    slippage: 0.25,
    noise,
  });
  const ideal = responses.cells.map((cell, i) => Number(cell === levels[0][i] + (levels[1][i] === 2 ? 2 : 0)));
  expect(Math.abs(mean(ideal) - 0.75)).toBeLessThan(0.015);
});

test('the higher-order model generates positively correlated attributes', () => {
  const { levels } = simulateDiagnosis({
    qMatrix: createOneItemQMatrix([1, 1]),
    examinees: 20_000,
    population: 'higher-order',
  });
  expect(mean(levels[0].map((level, i) => level * levels[1][i]))).toBeGreaterThan(
    mean(levels[0]) * mean(levels[1]) + 0.005,
  );
});

test('perturbQMatrix changes the requested proportion of entries', () => {
  const { qMatrix } = simulateDiagnosis({ items: 40, examinees: 1 }).definition;
  const entries = [qMatrix, perturbQMatrix(qMatrix, 0.05, createRandom(1))].map(({ rows }) =>
    rows.flatMap((row) => row.levels),
  );
  expect(entries[0].filter((level, e) => level !== entries[1][e])).toHaveLength(6);
});

test('a small study approximates the published CPCR, and the likelihood classifier has the lowest error rate', async () => {
  // Above 400 examinees, each data set is fitted once, without a bootstrap.
  const options = { replications: 2, examinees: 410, classifiers: ['likelihood' as const, 'gdd' as const] };
  const study = await studyGddP({ ...options, threads: 1 });
  expect(study.publishedGap?.mean).toBeLessThan(0.05);
  expect(study.classifiers[0].errors).toBeLessThan(study.classifiers[1].errors);
  expect(describeClassifierStudy(study)).toMatch(/1 +linear +10% +0\.9986/);
}, 120_000);

test("a study's result does not depend on the threads", async () => {
  const options = { replications: 2, examinees: 410, classifiers: ['likelihood' as const] };
  expect(await studyDina({ ...options, threads: 2 })).toEqual(await studyDina({ ...options, threads: 1 }));
}, 120_000);

test('split-half agreement is 1 if slippage is 0', async () => {
  const rows = Array.from({ length: 12 }, (_, j) => ({ item: `i${j}`, levels: [j % 2, 1 - (j % 2)] }));
  const { responses, definition } = simulateDiagnosis({
    qMatrix: { attributes: ['a', 'b'], rows },
    slippage: 0,
    examinees: 100,
    population: 'uniform',
  });
  const { classifiers } = await studyHalves(responses, definition, { splits: 2 });
  expect(classifiers[0]).toMatchObject({ profileAgreement: 1, attributes: [{ kappa: 1 }, { kappa: 1 }] });
});
