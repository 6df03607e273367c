import { describe, expect, test } from 'vitest';
import { calibrate, score } from '@itemwise/estimation';
import { classify } from '../src/classifiers/classify';
import { diagnose, fitDiagnosis } from '../src/diagnosis/fit';
import { profilesTable } from '../src/diagnosis/outputs';
import { validateQMatrix } from '../src/validation/validate-q-matrix';
import { checkResponses } from '@itemwise/io';
import { restoreFittedItems } from '@itemwise/model';
import { OMITTED, recodeResponses, type Responses, selectExaminees } from '@itemwise/responses';
import { createRandom, dot, sum } from '@itemwise/numerics';
import { CLASSIFIERS, diagnosisModelSchema, type Item, type Profiles, type QMatrix } from '@itemwise/schemas';
import { simulateDiagnosis } from '@itemwise/simulation';
import { createResponses } from '@itemwise/testing';
import cdm from './fixtures/cdm.json';

const createQMatrix = (rows: number[][]): QMatrix => ({
  attributes: rows[0].map((_, k) => 'abc'[k]),
  rows: rows.map((levels, j) => ({ item: `i${j + 1}`, levels })),
});
const createDichotomousItems = (count: number) =>
  Array.from({ length: count }, (_, j): Item => ({
    name: `i${j + 1}`,
    format: 'scored',
    status: 'scored',
    scores: [0, 1],
  }));
const getProfileRow = (profiles: Profiles, i: number) =>
  Object.fromEntries(profilesTable(profiles).map(({ name, values }) => [name, values[i]]));
const mapCells = (responses: Responses, transform: (cell: number, offset: number) => number) => ({
  ...responses,
  cells: responses.cells.map(transform),
});

const { responses, definition } = simulateDiagnosis({
  examinees: 400,
  items: 14,
  topLevels: [1, 2, 2],
  structure: 'divergent',
  slippage: 0.3,
});

test.each(['conjunctive', 'disjunctive'] as const)(
  'with the %s rule, the likelihood classifier matches the R package CDM',
  async (rule) => {
    const rows = cdm.answers.map((answers) =>
      [...answers].map((answer) => (answer === '.' ? undefined : Number(answer))),
    );
    const { model, profiles } = await diagnose(
      createResponses(createDichotomousItems(14), rows),
      { qMatrix: createQMatrix(cdm.q) },
      { rule, priors: 'none', slopes: 'free', compare: false },
    );
    expect(model.logLikelihood).toBeCloseTo(cdm[rule].logLikelihood, 3);
    model.latentClasses?.items.forEach(({ probabilities: [nonMasters, masters] }, j) => {
      expect(nonMasters[1]).toBeCloseTo(cdm[rule].guess[j], 3);
      expect(masters[0]).toBeCloseTo(cdm[rule].slip[j], 3);
    });
    cdm[rule].mastery.forEach((row, i) =>
      row.forEach((p, k) => expect(profiles.levelProbabilities?.[k][1][i]).toBeCloseTo(p, 2)),
    );
  },
);

test.each(['graded', 'gpcm', 'pcm'] as const)(
  'GDD-P on %s items matches a direct evaluation of Equations 2 to 4',
  async (model) => {
    const withOmissions = mapCells(responses, (cell, offset) => (offset % 23 === 0 ? OMITTED : cell));
    const { calibration } = await calibrate(withOmissions, { model, standardErrors: false });
    const { theta } = await score(withOmissions, calibration);
    const { profiles } = await diagnose(
      withOmissions,
      { qMatrix: definition.qMatrix },
      { classifier: 'gdd', calibration, compare: false },
    );
    const allProfiles = [0, 1].flatMap((a) => [0, 1, 2].flatMap((b) => [0, 1, 2].map((c) => [a, b, c])));
    for (let i = 0; i < 60; i++) {
      const distances = allProfiles.map((profile) =>
        sum(
          restoreFittedItems(calibration).map((fitted, j) => {
            const { scores } = responses.items[j] as { scores: number[] };
            const probabilities = new Float64Array(scores.length);
            fitted?.model.computeProbabilities(fitted.values, theta[i], probabilities);
            const ideal = sum(
              definition.qMatrix.rows[j].levels.filter((requiredLevel, k) => profile[k] >= requiredLevel),
            );
            const observed = scores[withOmissions.cells[i * 14 + j]] ?? 0;
            return Math.abs(observed - ideal) * (1 - (probabilities[scores.indexOf(ideal)] ?? 0));
          }),
        ),
      );
      const nearest = allProfiles.filter((_, t) => distances[t] < Math.min(...distances) + 1e-9);
      expect(profiles.distance?.[i]).toBeCloseTo(Math.min(...distances), 5);
      expect(profiles.tied[i]).toBe(nearest.length);
      expect(profiles.lowest.map((values) => values[i])).toEqual(
        [0, 1, 2].map((k) => Math.min(...nearest.map((profile) => profile[k]))),
      );
    }
  },
);

describe.each(CLASSIFIERS)('the %s classifier', (classifier) => {
  const fitted = fitDiagnosis(responses, definition, { classifier, compare: false });

  test('classifies each ideal response pattern as its generating profile', async () => {
    const ideal = simulateDiagnosis({ ...definition, items: 14, examinees: 80, slippage: 0, population: 'uniform' });
    const { lowest, tied } = await classify(ideal.responses, await fitted);
    expect(lowest.map((values) => [...values])).toEqual(ideal.levels.map((values) => [...values]));
    expect(Math.max(...tied)).toBe(1);
  });

  test('classifies an examinee identically alone on a saved model and in a batch', async () => {
    const saved = diagnosisModelSchema.parse(JSON.parse(JSON.stringify(await fitted)));
    const alone = await classify(selectExaminees(responses, [37]), saved);
    expect(getProfileRow(alone, 0)).toEqual(getProfileRow(await classify(responses, await fitted), 37));
  });

  test('scores an omission as the lowest score, and returns a row for an examinee without responses', async () => {
    const replaceCells = (value: number) =>
      mapCells(responses, (cell, offset) => (offset < 14 ? OMITTED : offset % 5 === 0 ? value : cell));
    const withOmissions = await classify(replaceCells(OMITTED), await fitted);
    expect(withOmissions).toEqual(await classify(replaceCells(0), await fitted));
    expect(getProfileRow(withOmissions, 0)).toMatchObject({
      id: '1',
      status: 'no-answers',
      A1: NaN,
      tied: NaN,
      A1_next: NaN,
    });
  });

  test.each(['pretest', 'dropped', 'credited'] as const)('ignores a %s item', async (status) => {
    const items = responses.items.with(13, { ...responses.items[13], status });
    const options = { classifier, compare: false };
    const { profiles } = await diagnose({ ...responses, items }, definition, options);
    const qMatrix = { ...definition.qMatrix, rows: definition.qMatrix.rows.slice(0, 13) };
    const without = await diagnose(recodeResponses(responses, items.slice(0, 13)), { ...definition, qMatrix }, options);
    expect([profiles.lowest, profiles.highest]).toEqual([without.profiles.lowest, without.profiles.highest]);
  });

  test('reports ties and a warning if profiles are not identifiable', async () => {
    const qMatrix = createQMatrix([...Array(5).fill([1, 0]), ...Array(5).fill([1, 1])]);
    const data = simulateDiagnosis({
      qMatrix,
      rule: 'conjunctive',
      population: 'uniform',
      slippage: 0.1,
      examinees: 200,
    });
    const wrong = mapCells(data.responses, (cell, offset) => (offset < 10 ? 0 : cell));
    const { profiles, summary } = await diagnose(wrong, { qMatrix }, { classifier, compare: false });
    expect(getProfileRow(profiles, 0)).toMatchObject({ a: 0, b: NaN, b_lowest: 0, b_highest: 1, tied: 2 });
    expect(summary.codedWarnings).toEqual(
      expect.arrayContaining([
        { code: 'profiles-not-identifiable', parameters: { profileCount: 4, patternCount: 3 } },
        { code: 'frequent-profile-ties', parameters: { classifier, proportion: summary.classifiers[0].tied } },
      ]),
    );
  });
});

describe('fitting', () => {
  test('treats omissions as missing, like items that were not administered', async () => {
    const rows = Array.from({ length: 400 }, (_, i) => [...responses.cells.subarray(i * 14, (i + 1) * 14)]);
    const fitWithBlank = (blank: null | undefined) =>
      fitDiagnosis(
        createResponses(
          responses.items,
          rows.map((row, i) => (row as unknown[]).with(i % 14, blank) as number[]),
        ),
        definition,
        { compare: false },
      );
    expect((await fitWithBlank(null)).logLikelihood).toBeCloseTo(
      Number((await fitWithBlank(undefined)).logLikelihood),
      8,
    );
  });

  test('constrains expected scores to be monotone in the ideal score, unless slopes are free', async () => {
    const top = (responses.items[13] as { scores: number[] }).scores.length - 1;
    const reversed = mapCells(responses, (cell, offset) => (offset % 14 === 13 ? top - cell : cell));
    const computeMinMeanIncrease = async (slopes: 'keyed' | 'free') => {
      const item = (await fitDiagnosis(reversed, definition, { slopes, compare: false })).latentClasses?.items[13];
      const means = item?.probabilities.map((row) => dot(row, item.scores)) ?? [];
      return Math.min(...means.slice(1).map((value, c) => value - means[c]));
    };
    expect(await computeMinMeanIncrease('keyed')).toBeGreaterThan(-1e-7);
    expect(await computeMinMeanIncrease('free')).toBeLessThan(-0.2);
  });

  test('is invariant to adding 1 to all scores', async () => {
    const items = responses.items.map((item) => ({
      ...item,
      scores: (item as { scores: number[] }).scores.map((value) => value + 1),
    }));
    const [shifted, unshifted] = await Promise.all(
      [{ ...responses, items }, responses].map((data) => diagnose(data, definition)),
    );
    expect(shifted.profiles).toEqual(unshifted.profiles);
  });

  test('scores a marked item dichotomously, unless its row sum equals its option count', async () => {
    const random = createRandom(1);
    const marked = { format: 'subset' as const, options: ['A', 'B', 'C'], key: ['A', 'B'] };
    const test = {
      items: ['i1', 'i2', 'i3'].map((name) => ({ name, ...marked })),
      qMatrix: createQMatrix([
        [1, 0],
        [1, 1],
        [1, 2],
      ]),
    };
    const drawResponse = () => ['A', 'AB', 'AB', 'ABC', 'C', 'B'][random.integer(6)];
    const data = checkResponses(
      [
        { i1: 'AB', i2: 'A', i3: 'C' },
        ...Array.from({ length: 60 }, () => ({ i1: drawResponse(), i2: drawResponse(), i3: drawResponse() })),
      ],
      test,
    );
    const { model, profiles } = await diagnose(data, test, { classifier: 'hamming' });
    expect(model.rules).toMatchObject([
      { countsOptions: false, top: 1 },
      { rule: 'conjunctive', countsOptions: false, top: 1 },
      { rule: 'additive', countsOptions: true, top: 3 },
    ]);
    // Scores 1, 0, 0 are one step from the ideal 0, 0, 0 of those who lack a, and from the 1, 0, 1 of profile (1, 0).
    expect(getProfileRow(profiles, 0)).toMatchObject({ distance: 1, tied: 3 });
    expect((await diagnose(data, test)).model.comparison).toBe('gdd');
  });

  test('selects the item model with the minimum BIC', async () => {
    const { calibration, modelChoice = [] } = await fitDiagnosis(responses, definition, {
      classifier: 'gdd',
      chooseModel: true,
      compare: false,
    });
    expect(modelChoice.map(({ model }) => model).sort()).toEqual(['3pl', 'gpcm', 'graded', 'pcm']);
    expect(modelChoice[0]).toMatchObject({
      model: calibration?.settings.model,
      bic: Math.min(...modelChoice.map(({ bic }) => bic)),
    });
  });

  test('converges to the same mode from a pilot sample of replicated examinees', async () => {
    const options = { priors: 'none', rule: 'additive', compare: false } as const;
    const copies = selectExaminees(
      responses,
      Array.from({ length: 12_000 }, (_, i) => i % 400),
    );
    const original = await fitDiagnosis(responses, definition, options);
    const replicated = await fitDiagnosis(copies, definition, options);
    expect(Number(replicated.logLikelihood) / 30).toBeCloseTo(Number(original.logLikelihood), 1);
  });

  test('can be cancelled', async () => {
    const cancellation = new AbortController();
    const options = { signal: cancellation.signal, onProgress: () => cancellation.abort(), compare: false };
    await expect(diagnose(responses, definition, options)).rejects.toMatchObject({ name: 'AbortError' });
  });

  test.each([
    [selectExaminees(responses, [0, 1, 2]), definition, {}, 'too-few-examinees-for-latent-classes'],
    [
      mapCells(responses, (cell, offset) => (offset % 28 === 0 ? OMITTED : cell)),
      definition,
      {},
      'calibration-ambiguous-blanks',
    ],
    [responses, {}, {}, 'q-matrix-required'],
    [responses, definition, { classifier: 'gdd', rule: 'saturated' }, 'rule-requires-likelihood-classifier'],
    [responses, definition, { group: 'school' }, 'carried-column-missing'],
    [responses, { qMatrix: { ...definition.qMatrix, attributes: ['a', 'tied', 'c'] } }, {}, 'attribute-name-reserved'],
    [responses, { ...definition, hierarchy: [{ prerequisite: 'A1', attribute: 'A1' }] }, {}, 'hierarchy-cycle'],
  ] as const)('rejects invalid input (%#)', async (data, test, options, code) => {
    await expect(diagnose(data, test, options)).rejects.toMatchObject({ faults: [{ code }] });
  });
});

test('Q-matrix validation corrects exactly the misspecified entries, including polytomous ones', async () => {
  const truth = [
    [1, 0, 0],
    [0, 1, 0],
    [0, 2, 0],
    [0, 0, 1],
    [0, 0, 2],
    [1, 2, 0],
    [1, 0, 1],
    [0, 1, 2],
    [1, 1, 1],
    [0, 2, 1],
    [1, 0, 2],
    [1, 1, 0],
  ];
  const data = simulateDiagnosis({
    qMatrix: createQMatrix([...truth, ...truth]),
    examinees: 1000,
    population: 'uniform',
  });
  const stated = createQMatrix([...truth, ...truth].with(5, [1, 1, 0]).with(20, [1, 0, 1]).with(6, [1, 2, 1]));
  await expect(diagnose(data.responses, { qMatrix: stated }, { rule: 'by-scores' })).rejects.toMatchObject({
    faults: expect.arrayContaining([
      expect.objectContaining({ code: 'q-row-sum-mismatch', parameters: { item: 'i6', rowSum: 2, topScore: 3 } }),
    ]),
  });
  const { findings, suggested } = await validateQMatrix(data.responses, { qMatrix: stated });
  expect(suggested).toEqual(data.definition.qMatrix);
  expect(findings).toHaveLength(3);
  expect(findings.find(({ item }) => item === 'i6')).toMatchObject({ attribute: 'b', stated: 1, suggested: 2 });
  expect(Math.min(...findings.map(({ evidence }) => evidence))).toBeGreaterThan(20);
});

test('the latent class fit is independent of the thread count', async () => {
  const settings = { topLevels: [1, 1, 1, 1, 1, 1, 1], items: 14, mostNeeds: 2, examinees: 50_000 };
  const { responses, definition } = simulateDiagnosis(settings);
  const one = await fitDiagnosis(responses, definition, { compare: false, threads: 1 });
  const two = await fitDiagnosis(responses, definition, { compare: false, threads: 2 });
  expect(two).toEqual(one);
});
