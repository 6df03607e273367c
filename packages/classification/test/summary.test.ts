import { describe, expect, test } from 'vitest';
import { applyDiagnosis, diagnose } from '../src/diagnosis/fit';
import { classify } from '../src/classifiers/classify';
import { diagnosisOutputs } from '../src/diagnosis/outputs';
import { summariseProfiles } from '../src/diagnosis/summary';
import { recodeResponses, selectExaminees } from '@itemwise/responses';
import { dot, mean, sum } from '@itemwise/numerics';
import { simulateDiagnosis } from '@itemwise/simulation';

const { responses, definition, levels } = simulateDiagnosis({
  examinees: 400,
  items: 14,
  topLevels: [1, 2, 2],
  structure: 'divergent',
  slippage: 0.3,
});

describe('the summary', () => {
  const carried = new Map([
    ['school', responses.ids.map((_, i) => (i < 150 ? 'north' : 'south'))],
    ['weight', responses.ids.map((_, i) => String(1 + (i % 7)))],
  ]);
  const grouped = { ...responses, carried };
  const result = diagnose(grouped, definition, { group: 'school', weight: 'weight' });

  test('computes weighted mean levels by group, identically for sharded and unsharded profiles', async () => {
    const { model, profiles, summary } = await result;
    const weights = carried.get('weight')?.slice(0, 150).map(Number) ?? [];
    const [north] = summary.classifiers[0].groups;
    expect(north).toMatchObject({ group: 'north', examinees: 150 });
    expect(north.mastery[1].mean).toBeCloseTo(dot(weights, profiles.lowest[1]) / sum(weights), 12);
    const order = [...responses.ids.keys()];
    const shards = await Promise.all(
      [order.slice(0, 99), order.slice(99)].map((part) => classify(selectExaminees(grouped, part), model)),
    );
    expect(await summariseProfiles(model, shards)).toEqual(summary);
    expect(Object.keys(diagnosisOutputs(await result))).toContain('mastery.csv');
  });

  test('reports a next level only for attributes whose prerequisites are mastered', async () => {
    const { lowest, next } = (await result).profiles;
    responses.ids.forEach((_, i) => {
      const [a, b, c] = lowest.map((values) => values[i]);
      expect(next.map((values) => values[i])).toEqual(
        a === 0 ? [1, NaN, NaN] : [NaN, b < 2 ? b + 1 : NaN, c < 2 ? c + 1 : NaN],
      );
    });
  });

  test('returns level probabilities that sum to 1, and the agreement rate of the classifiers', async () => {
    const { profiles, summary } = await applyDiagnosis(responses, (await result).model);
    for (const byLevel of profiles.levelProbabilities ?? [])
      expect(sum(byLevel.map((values) => values[5]))).toBeCloseTo(1, 12);
    const rows = responses.ids
      .map((_, i) => i)
      .filter((i) => profiles.tied[i] === 1 && profiles.comparison?.tied[i] === 1);
    const same = rows.map((i) =>
      Number(profiles.lowest.every((values, k) => values[i] === profiles.comparison?.lowest[k][i])),
    );
    expect(summary.agreement?.profile).toBeCloseTo(mean(same), 12);
    expect(mean(profiles.lowest[0].map((level, i) => Number(level === levels[0][i])))).toBeGreaterThan(0.95);
  });

  test('estimates the accuracy and consistency observed on two parallel tests with known profiles', async () => {
    const rows = [
      ...definition.qMatrix.rows,
      ...definition.qMatrix.rows.map((row) => ({ ...row, item: `again-${row.item}` })),
    ];
    const doubleLength = simulateDiagnosis({
      qMatrix: { ...definition.qMatrix, rows },
      examinees: 4000,
      slippage: 0.25,
    });
    const [first, second] = [0, 14].map((from) => ({
      ...recodeResponses(doubleLength.responses, doubleLength.responses.items.slice(from, from + 14)),
      items: doubleLength.responses.items.slice(0, 14),
    }));
    const { model, profiles, summary } = await diagnose(first, { qMatrix: definition.qMatrix });
    const retest = await classify(second, model);
    const computeAgreement = (a: ArrayLike<number>[], b: ArrayLike<number>[]) =>
      mean(first.ids.map((_, i) => Number(a.every((values, k) => values[i] === b[k][i]))));
    const results = [
      [profiles, retest],
      [profiles.comparison, retest.comparison],
    ];
    summary.classifiers.forEach(({ accuracy, consistency }, m) => {
      const [initial, repeated] = results[m].map((values) => values?.lowest ?? []);
      expect(Math.abs(Number(accuracy?.profile) - computeAgreement(initial, doubleLength.levels))).toBeLessThan(0.03);
      expect(
        Math.abs(Number(accuracy?.attributes[1]) - computeAgreement([initial[1]], [doubleLength.levels[1]])),
      ).toBeLessThan(0.03);
      expect(Math.abs(Number(consistency?.profile) - computeAgreement(initial, repeated))).toBeLessThan(0.04);
    });
  });
});
