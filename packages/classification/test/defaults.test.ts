import { classify, diagnose, diagnosisOutputs, fitDiagnosis, profilesTable } from '@itemwise/classification';
import { mean } from '@itemwise/numerics';
import { selectExaminees } from '@itemwise/responses';
import { diagnosisModelSchema } from '@itemwise/schemas';
import { simulateDiagnosis } from '@itemwise/simulation';
import { createResponses } from '@itemwise/testing';
import { describe, expect, test } from 'vitest';

const FAST = { compare: false, threads: 1 };
const DESIGN = { topLevels: [1, 1, 1, 1], items: 24, mostNeeds: 2, population: 'higher-order', slippage: 0.15 };
const computeProfileRate = ({ ids, lowest }, levels) =>
  mean(ids.map((_, i) => Number(levels.every((values, k) => values[i] === lowest[k][i]))));

test.each(['conjunctive', 'disjunctive', 'main-effects'])('the default finds the %s rule', async (rule) => {
  const { responses, definition, levels } = simulateDiagnosis({ ...DESIGN, rule });
  const { model, profiles } = await diagnose(responses, definition, FAST);
  const rules = model.rules.filter((_, j) => definition.qMatrix.rows[j].levels.filter(Boolean).length > 1);
  expect(mean(rules.map((itemRule) => Number(itemRule.rule === rule)))).toBeGreaterThan(0.8);
  expect(model.latentClasses.carelessness).toBeUndefined();
  const stated = await diagnose(responses, definition, { ...FAST, rule });
  expect(computeProfileRate(profiles, levels)).toBeGreaterThan(computeProfileRate(stated.profiles, levels) - 0.015);
});

test('the claimed accuracy holds if examinees differ in carelessness', async () => {
  const { responses, definition, levels } = simulateDiagnosis({
    noise: 'person',
    slippage: 0.35,
    seed: 5,
    items: 24,
    topLevels: [1, 2, 2],
    examinees: 800,
  });
  const computeOverclaim = ({ profiles, summary }) =>
    summary.classifiers[0].accuracy.profile - computeProfileRate(profiles, levels);
  const result = await diagnose(responses, definition, FAST);
  expect(Math.abs(computeOverclaim(result))).toBeLessThan(0.05);
  expect(computeOverclaim(await diagnose(responses, definition, { ...FAST, carelessness: false }))).toBeGreaterThan(
    0.1,
  );
  const saved = diagnosisModelSchema.parse(JSON.parse(JSON.stringify(result.model)));
  expect(await classify(responses, saved)).toEqual(result.profiles);
});

test("the claimed accuracy and examinees' probabilities hold for 30 examinees on noisy items", async () => {
  const errors = [];
  const probabilityErrors = [];
  for (let seed = 1; seed <= 12; seed++) {
    const { responses, definition, levels } = simulateDiagnosis({
      topLevels: [1, 1, 1, 1],
      items: 20,
      mostNeeds: 3,
      population: 'higher-order',
      rule: 'saturated',
      slippage: 0.3,
      examinees: 30,
      seed,
    });
    const { profiles, summary } = await diagnose(responses, definition, FAST);
    errors.push(summary.classifiers[0].accuracy.profile - computeProfileRate(profiles, levels));
    probabilityErrors.push(mean(profiles.probability) - computeProfileRate(profiles, levels));
  }
  expect(Math.abs(mean(errors))).toBeLessThan(0.05);
  expect(Math.abs(mean(probabilityErrors))).toBeLessThan(0.05);
});

test("a small class's probabilities are the same from its saved diagnosis, and in a linked window", async () => {
  const { responses, definition } = simulateDiagnosis({ ...DESIGN, rule: 'conjunctive', examinees: 30 });
  const { model, profiles } = await diagnose(responses, definition, FAST);
  expect(model.temperature).toBeGreaterThan(1.1);
  const saved = diagnosisModelSchema.parse(JSON.parse(JSON.stringify(model)));
  expect(await classify(responses, saved)).toEqual(profiles);
  const later = await diagnose(responses, definition, { ...FAST, anchorDiagnoses: [saved] });
  expect(later.profiles.probability).toEqual(profiles.probability);
});

describe('a form that does not ask about every level', async () => {
  const rows = [
    [1, 0],
    [2, 0],
    [0, 1],
  ].flatMap((levels, n) => [0, 1, 2, 3].map((j) => ({ item: `i${4 * n + j}`, levels })));
  const qMatrix = { attributes: ['a', 'b'], rows };
  const full = simulateDiagnosis({
    qMatrix,
    rule: 'conjunctive',
    population: 'higher-order',
    slippage: 0.2,
    examinees: 600,
  }).responses;
  // The first 200 examinees get the level-1 items of attribute a only.
  const table = full.ids.map((_, i) => rows.map((_, j) => (i < 200 && j >= 4 ? undefined : full.cells[12 * i + j])));
  const carried = new Map([['form', full.ids.map((_, i) => (i < 200 ? 'short' : 'long'))]]);
  const responses = { ...createResponses(full.items, table), carried };
  const result = await diagnose(responses, { qMatrix }, { ...FAST, group: 'form' });
  const { lowest, highest, next, levelProbabilities } = result.profiles;

  test('gives a range or no level, and nothing to learn on that ground', () => {
    const verdicts = new Set(
      table.slice(0, 200).map((_, i) => [0, 1].map((k) => `${lowest[k][i]}-${highest[k][i]}:${next[k][i]}`).join(' ')),
    );
    expect(verdicts).toEqual(new Set(['0-0:1 0-1:NaN', '1-2:NaN 0-1:NaN']));
    expect(profilesTable(result.profiles).find(({ name }) => name === 'b').values[0]).toBeNaN();
  });

  test('counts those examinees in no mastery rate', () => {
    const { mastery, groups } = result.summary.classifiers[0];
    expect(mastery[1].levels[1]).toBeCloseTo(mean(lowest[1].slice(200)), 12);
    expect(groups[1].mastery[1]).toMatchObject({ mean: NaN, undecided: 1 });
    expect(Object.keys(diagnosisOutputs(result))).toEqual(
      expect.arrayContaining(['diagnosis-items.csv', 'item-pairs.csv']),
    );
  });

  test('reports the most probable level of each attribute', () => {
    for (let i = 200; i < 600; i++) {
      levelProbabilities.forEach((byLevel, k) =>
        expect(byLevel[lowest[k][i]][i]).toBe(Math.max(...byLevel.map((values) => values[i]))),
      );
    }
  });
});

describe('a linked window', async () => {
  const { responses, definition, levels } = simulateDiagnosis({ ...DESIGN, rule: 'mixed', slippage: 0.25 });
  const { model, profiles } = await diagnose(responses, definition, FAST);
  const linked = { ...FAST, anchorDiagnoses: [model] };

  test.each([30, 4])('gives %i repeated answer sheets the same profiles', async (count) => {
    const later = await diagnose(selectExaminees(responses, [...Array(count).keys()]), definition, linked);
    expect(later.profiles.lowest).toEqual(profiles.lowest.map((values) => values.slice(0, count)));
    expect(later.model).toMatchObject({ rules: model.rules, link: { keptShares: true }, warnings: [] });
  });

  test('estimates the proportions again for a stronger cohort, on the same items', async () => {
    const masters = [...responses.ids.keys()].filter((i) => levels[0][i] + levels[1][i] === 2);
    const later = await fitDiagnosis(selectExaminees(responses, masters), definition, linked);
    expect(later.link.keptShares).toBe(false);
    expect(later.latentClasses.items).toEqual(model.latentClasses.items);
    expect(later.latentClasses.shares.slice(12).reduce((total, share) => total + share)).toBeGreaterThan(0.85);
  });

  test('links an undeclared item on which the window shows one score only', async () => {
    const itemCount = responses.items.length;
    const indices = [...responses.ids.keys()].filter((i) => responses.cells[itemCount * i] === 1).slice(0, 30);
    const selected = selectExaminees(responses, indices);
    const observed = {
      ...selected,
      items: selected.items.with(0, { ...selected.items[0], scores: [1] }),
      cells: selected.cells.map((cell, offset) => (offset % itemCount === 0 ? 0 : cell)),
    };
    const later = await diagnose(observed, { qMatrix: definition.qMatrix }, linked);
    expect(later.model.link.items).toHaveLength(itemCount);
    expect(later.profiles).toEqual((await diagnose(selected, definition, linked)).profiles);
  });

  test('inherits the optimism of the earlier fit', async () => {
    const later = await fitDiagnosis(selectExaminees(responses, [...Array(30).keys()]), definition, linked);
    expect(later.optimism.profile).toBeCloseTo(model.optimism.profile, 12);
  });

  test('estimates the unlinked items again', async () => {
    const [unlinkedItem, ...otherItems] = definition.qMatrix.rows.map(({ item }) => item);
    const later = await fitDiagnosis(selectExaminees(responses, [...Array(100).keys()]), definition, {
      ...linked,
      unlinkedItems: [unlinkedItem],
    });
    expect(later.link.items).toEqual(otherItems);
    expect(later.latentClasses.items[0]).not.toEqual(model.latentClasses.items[0]);
  });

  test('estimates an item whose Q row changed, and warns if no item is common', async () => {
    const { attributes, rows } = definition.qMatrix;
    const changed = { attributes, rows: rows.with(10, { ...rows[10], levels: [1, 1, 1, 0] }) };
    expect((await fitDiagnosis(responses, { qMatrix: changed }, linked)).link.items).toEqual(
      rows.toSpliced(10, 1).map(({ item }) => item),
    );
    const renamed = await fitDiagnosis(responses, { qMatrix: { attributes: [...'wxyz'], rows } }, linked);
    expect(renamed.codedWarnings).toContainEqual(expect.objectContaining({ code: 'diagnosis-not-linked' }));
  });
});

test.each(['likelihood', 'hamming'])('half points give the same result as whole points (%s)', async (classifier) => {
  const { responses, definition } = simulateDiagnosis({ topLevels: [1, 1, 1], items: 12, examinees: 200 });
  const items = responses.items.map((item) => ({ ...item, scores: item.scores.map((score) => score / 2) }));
  const [halves, wholes] = await Promise.all(
    [{ ...responses, items }, responses].map((data) => diagnose(data, { qMatrix: definition.qMatrix }, { classifier })),
  );
  expect(halves.profiles).toEqual(wholes.profiles);
});
