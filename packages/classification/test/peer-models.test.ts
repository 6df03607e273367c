import { classify, diagnose, fitDiagnosis } from '@itemwise/classification';
import { logit, mean, sum, variance } from '@itemwise/numerics';
import { listPermittedResponses } from '@itemwise/responses';
import { simulateDiagnosis } from '@itemwise/simulation';
import { createResponses } from '@itemwise/testing';
import { expect, test } from 'vitest';
import cdm from './fixtures/cdm-models.json';

const ML = { priors: 'none', slopes: 'free', compare: false };
const attributes = ['a', 'b', 'c'];

function decodeResponses(answers, itemFields) {
  const items = [...answers[0]].map((_, j) => ({ name: `i${j + 1}`, status: 'scored', ...itemFields }));
  return createResponses(
    items,
    answers.map((row) => [...row].map((cell) => (cell === '.' ? undefined : Number(cell)))),
  );
}

test('main effects match the ACDM of CDM::gdina, and the fit statistics match CDM::modelfit.cor', async () => {
  const { q, answers, logLikelihood, aic, bic, srmsr, madCor, pairs } = cdm.additive;
  const qMatrix = { attributes, rows: q.map((levels, j) => ({ item: `i${j + 1}`, levels })) };
  const responses = decodeResponses(answers, { format: 'scored', scores: [0, 1] });
  // With omissions in place of items that were not administered, the residuals take another path.
  const withOmissions = createResponses(
    responses.items,
    answers.map((row) => [...row].map((cell) => (cell === '.' ? null : Number(cell)))),
  );
  for (const data of [responses, { ...withOmissions, reading: { blank: 'omitted' } }]) {
    const { fit, ...model } = await fitDiagnosis(data, { qMatrix }, { ...ML, rule: 'main-effects' });
    expect(model.logLikelihood).toBeCloseTo(logLikelihood, 2);
    expect([fit.aic, fit.bic]).toEqual([expect.closeTo(aic, 2), expect.closeTo(bic, 2)]);
    expect([fit.srmsr, fit.madCor]).toEqual([expect.closeTo(srmsr, 4), expect.closeTo(madCor, 4)]);
    for (const [firstItem, secondItem, observed, expected, z] of pairs) {
      expect(
        fit.pairs.find(({ first, second }) => first.item === firstItem && second.item === secondItem),
      ).toMatchObject({
        observed: expect.closeTo(observed, 5),
        expected: expect.closeTo(expected, 3),
        z: expect.closeTo(z, 1),
      });
    }
  }
});

test('a sequential model matches CDM::gdina on the expanded steps', async () => {
  const { q, answers, logLikelihood } = cdm.sequential;
  const rows = q.map((levels, n) => ({ item: `i${(n >> 1) + 1}`, step: (n % 2) + 1, levels }));
  const responses = decodeResponses(answers, { format: 'scored', scores: [0, 1, 2] });
  const model = await fitDiagnosis(responses, { qMatrix: { attributes, rows } }, { ...ML, rule: 'saturated' });
  expect(model.logLikelihood).toBeCloseTo(logLikelihood, 2);
});

test('option rows on single-choice items match CDM::mcdina', async () => {
  const { q, answers, logLikelihood } = cdm.choice;
  const rows = q.map((levels, n) => ({ item: `i${(n >> 2) + 1}`, option: 'ABCD'[n % 4], levels }));
  const responses = decodeResponses(answers, { format: 'single', options: [...'ABCD'], key: ['A'] });
  const model = await fitDiagnosis(responses, { qMatrix: { attributes, rows } }, ML);
  expect(model.logLikelihood).toBeCloseTo(logLikelihood, 2);
});

test.each(['subset', 'true-false', 'choose'])(
  'the multi-mark model on %s items agrees with enumeration',
  async (format) => {
    const optionRows = [
      [1, 0],
      [0, 1],
      [1, 1],
      [0, 0],
    ];
    const items = ['x', 'y', 'z', 'w'].map((name) => ({
      name,
      format,
      status: 'scored',
      options: [...'ABCD'],
      key: ['A', 'C'],
    }));
    const rows = items.flatMap(({ name }, j) =>
      optionRows.map((_, n) => ({ item: name, option: 'ABCD'[n], levels: optionRows[(n + j) % 4] })),
    );
    const qMatrix = { attributes: ['a', 'b'], rows };
    const { responses } = simulateDiagnosis({
      qMatrix,
      itemDefinitions: items,
      examinees: 800,
      slippage: 0.4,
      population: 'uniform',
    });
    const model = await fitDiagnosis(responses, { qMatrix }, ML);
    const { shares, items: fitted } = model.latentClasses;
    const permitted = listPermittedResponses(items[0]);
    const profiles = [
      [0, 0],
      [0, 1],
      [1, 0],
      [1, 1],
    ];
    const isMet = (j, n, t) =>
      sum(rows[4 * j + n].levels) > 0 && rows[4 * j + n].levels.every((level, k) => profiles[t][k] >= level);
    const getRow = (j, t) =>
      fitted[j].probabilities[fitted[j].classes.indexOf(sum([0, 1, 2, 3].map((n) => isMet(j, n, t) << n)))];
    const joints = responses.ids.map((_, i) =>
      shares.map((share, t) =>
        items.reduce((product, _, j) => product * getRow(j, t)[responses.cells[4 * i + j]], share),
      ),
    );
    expect(sum(joints.map((joint) => Math.log(sum(joint))))).toBeCloseTo(model.logLikelihood, 6);
    const { levelProbabilities } = await classify(responses, model);
    expect(levelProbabilities[0][1][7]).toBeCloseTo((joints[7][2] + joints[7][3]) / sum(joints[7]), 9);

    // At the maximum, each sufficient statistic equals its expectation.
    const isMarked = (r, n) => (permitted[r] >> n) & 1;
    const computeResidual = (j, statistic) =>
      sum(
        joints.flatMap((joint, i) =>
          joint.map(
            (mass, t) =>
              (mass / sum(joint)) *
              (statistic(responses.cells[4 * i + j], t) - sum(getRow(j, t).map((p, r) => p * statistic(r, t)))),
          ),
        ),
      );
    for (let n = 0; n < 4; n++) {
      expect(computeResidual(1, (r, t) => isMarked(r, n) * isMet(1, n, t))).toBeCloseTo(0, 1);
      for (let m = n; m < 4; m++) expect(computeResidual(1, (r) => isMarked(r, n) * isMarked(r, m))).toBeCloseTo(0, 1);
    }
    if (format === 'choose') return;
    // Given the other marks, an option's log odds depend on the profile only through whether its own row is met.
    const computeLogOdds = (t, others) => {
      const [marked, unmarked] = [others | 1, others].map((marks) => getRow(0, t)[permitted.indexOf(marks)]);
      return logit(marked / (marked + unmarked));
    };
    expect(computeLogOdds(1, 0b0010)).toBeCloseTo(computeLogOdds(0, 0b0010), 8);
    expect(computeLogOdds(2, 0b0110) - computeLogOdds(0, 0b0110)).toBeCloseTo(
      computeLogOdds(3, 0b1000) - computeLogOdds(1, 0b1000),
      8,
    );
  },
);

test('standard errors match the spread of the estimates over replications', async () => {
  const { qMatrix } = simulateDiagnosis({ topLevels: [1, 1, 1], items: 15, examinees: 1 }).definition;
  const fits = [];
  for (let seed = 1; seed <= 40; seed++) {
    const { responses } = simulateDiagnosis({
      qMatrix,
      rule: 'conjunctive',
      population: 'uniform',
      slippage: 0.15,
      examinees: 500,
      seed,
    });
    fits.push((await diagnose(responses, { qMatrix }, { ...ML, rule: 'conjunctive' })).model.latentClasses.items);
  }
  const ratios = qMatrix.rows.flatMap((_, j) =>
    [0, 1].map(
      (c) =>
        mean(fits.map((items) => items[j].standardErrors[c][1])) /
        Math.sqrt(variance(fits.map((items) => items[j].probabilities[c][1]))),
    ),
  );
  expect(mean(ratios)).toBeGreaterThan(0.85);
  expect(mean(ratios)).toBeLessThan(1.15);
  expect(mean(fits.map((items) => items[0].discrimination))).toBeCloseTo(0.7, 1);
});
