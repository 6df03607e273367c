import { computeCategoryProbabilities, restoreFittedItems } from '@itemwise/model';
import { INVALID, OMITTED, selectExaminees } from '@itemwise/responses';
import { createRandom, mean, sum } from '@itemwise/numerics';
import type { TestReview } from '@itemwise/schemas';
import { simulate } from '@itemwise/simulation';
import { describe, expect, it } from 'vitest';
import { calibrate } from '@itemwise/estimation';
import { compareModels } from '../src/fit/compare-models';
import { personFit } from '../src/fit/person-fit';
import { reviewTest } from '../src/review-test';

const getFlaggedItems = ({ items }: TestReview, code: string) =>
  items.filter(({ flags }) => flags.some((flag) => flag.code === code)).map(({ item }) => item);

describe('reviewTest', () => {
  it('has a type I error rate near 5%, with marked items, forms, blanks and unequal groups', async () => {
    const groups = [
      { name: 'a', mean: 0.25 },
      { name: 'b', mean: -0.25 },
    ];
    const model = ['graded', 'single', 'subset', 'gpcm', 'choose'] as const;
    const { responses } = simulate({
      examinees: 6000,
      items: 200,
      forms: 10,
      commonItems: 10,
      blanks: 0.03,
      model: [...model],
      groups,
    });
    const { calibration } = await calibrate(responses, { standardErrors: false, group: 'group' });
    const review = await reviewTest(responses, calibration);
    for (const tests of [review.items.map(({ fit }) => fit?.shape), review.items.map(({ dif }) => dif?.[0].model)]) {
      const values = tests.flatMap((test) => test?.p ?? []);
      expect(values.length).toBeGreaterThan(190);
      // Uniform p-values have a mean of 0.5, with an error of 0.02 here.
      expect(Math.abs(mean(values) - 0.5)).toBeLessThan(0.06);
      expect(values.filter((p) => p < 0.05).length).toBeLessThan(20);
    }
    expect(getFlaggedItems(review, 'local-dependence')).toEqual([]);
    expect(review.information.forms).toHaveLength(10);
    expect(review.items.every(({ fit }) => !fit?.sX2)).toBe(true);
    expect(JSON.parse(JSON.stringify(review))).toStrictEqual(review);
  });

  it.each(['graded', 'subset'] as const)('flags a non-monotone %s item and a locally dependent pair', async (model) => {
    const { responses, abilities } = simulate({ examinees: 3000, items: 20, model, seed: 4 });
    const weakest = abilities.indexOf(Math.min(...abilities));
    const { cells } = responses;
    const items = responses.items.with(5, { ...responses.items[4], name: 'item06' });
    const original = cells.slice();
    abilities.forEach((theta, i) => {
      if (theta > 1.2) cells[20 * i] = original[20 * weakest];
      cells[20 * i + 5] = i % 3 === 0 ? original[20 * ((i + 1) % 3000) + 4] : original[20 * i + 4];
    });
    const { calibration } = await calibrate({ ...responses, items }, { standardErrors: false });
    const review = await reviewTest({ ...responses, items }, calibration);
    expect(getFlaggedItems(review, 'misfit')).toContain('item01');
    expect(getFlaggedItems(review, 'misfit').length).toBeLessThanOrEqual(3);
    expect(getFlaggedItems(review, 'local-dependence')).toEqual(['item05', 'item06']);
  });

  it('flags an item whose parameters drifted, but not a shift in the population mean', async () => {
    const groups = [{ name: 'later', mean: 0.8, dif: [{ item: 'item03', shift: 0.9 }] }];
    const { responses, calibration } = simulate({ examinees: 2000, groups });
    const review = await reviewTest(responses, {
      ...calibration,
      settings: { ...calibration.settings, group: 'gone' },
    });
    expect(getFlaggedItems(review, 'misfit')).toEqual(['item03']);
    expect(review.codedNotes).toEqual([
      { code: 'review-column-missing', parameters: { role: 'group', column: 'gone' } },
    ]);
  });

  it('computes curves on the reporting scale that match the observed proportions', async () => {
    const { responses, calibration } = simulate({
      examinees: 10_000,
      items: 30,
      model: ['subset', 'graded'],
      mean: 1,
      sd: 2,
    });
    const review = await reviewTest(responses, calibration);
    expect([review.theta[0], review.theta[20], review.theta[40]]).toEqual([-7, 1, 9]);
    const [marked, scored] = review.items.map(({ curves }) => curves);
    const fitted = restoreFittedItems(calibration)[1];
    if (!marked || !scored || !fitted) throw new Error('The items should have curves.');
    expect(marked.lines.map(({ label }) => label)).toEqual(['A', 'B', 'C', 'D', 'Key']);
    expect(sum(marked.bins.examinees)).toBe(10_000);
    scored.lines.forEach(({ probability, observed, expected }, c) => {
      expect(probability[25]).toBeCloseTo(computeCategoryProbabilities(fitted, 3)[c], 3);
      scored.bins.theta.forEach((theta, b) => {
        expect(Math.abs(observed[b] - expected[b])).toBeLessThan(2 / Math.sqrt(scored.bins.examinees[b]));
        expect(Math.abs(expected[b] - computeCategoryProbabilities(fitted, theta)[c])).toBeLessThan(0.04);
      });
    });

    const sampled = await reviewTest(responses, calibration, { sample: 2000 });
    expect(sampled).toMatchObject({ examinees: 10_000, sampled: 2000 });
    expect(sampled.reliability.empirical).toBeCloseTo(review.reliability.empirical ?? NaN, 2);
    expect(sampled.items[0].difficulty).toBe(review.items[0].difficulty);
  });

  it('keeps 100 select-all items under a megabyte', async () => {
    const { responses, calibration } = simulate({
      examinees: 400,
      items: 100,
      options: 5,
      model: 'subset',
      groups: [{ name: 'a' }, { name: 'b' }],
    });
    expect(JSON.stringify(await reviewTest(responses, calibration, { group: 'group' })).length).toBeLessThan(1e6);
  });

  it('handles one examinee, rejects empty responses, and can be cancelled', async () => {
    const { responses, calibration } = simulate({ examinees: 1, model: ['graded', 'subset'] });
    const review = await reviewTest(responses, calibration);
    expect(JSON.parse(JSON.stringify(review))).toStrictEqual(review);
    await expect(reviewTest(responses, calibration, { signal: AbortSignal.abort() })).rejects.toThrow(/abort/);
    responses.cells.fill(OMITTED);
    await expect(reviewTest(responses, calibration)).rejects.toMatchObject({ faults: [{ code: 'review-no-answers' }] });
  });
});

describe('personFit', () => {
  const { responses, calibration } = simulate({
    examinees: 500,
    items: 40,
    model: ['graded', 'subset', 'single'],
    blanks: 0.05,
  });
  const random = createRandom(1);
  responses.cells.fill(OMITTED, 0, 40).fill(INVALID, 0, 1);
  responses.cells.set(
    Array.from({ length: 40 }, () => 3 * random.integer(2)),
    40,
  );

  it('detects random responding, and returns NaN for an examinee with no responses', async () => {
    const { zh, answers, outfit } = await personFit(responses, calibration);
    expect([answers[0], zh[0], outfit[0]]).toEqual([0, NaN, NaN]);
    expect(zh[1]).toBeLessThan(Math.min(...zh.subarray(2)));
    expect(Math.abs(mean(zh.subarray(2)))).toBeLessThan(0.25);
  });

  it('is independent of the other examinees', async () => {
    const selectedIndices = Array.from({ length: 78 }, (_, n) => 77 - n);
    const [all, selected] = await Promise.all(
      [responses, selectExaminees(responses, selectedIndices)].map((subset) => personFit(subset, calibration)),
    );
    for (const name of ['zh', 'infit', 'outfit'] as const)
      expect([...selected[name]]).toEqual(selectedIndices.map((i) => all[name][i]));
  });
});

describe('compareModels', () => {
  const simulateUndeclared = (model: 'graded' | 'gpcm' | 'pcm', examinees: number) => {
    const { responses } = simulate({ examinees, items: 12, model });
    return { ...responses, items: responses.items.map((item) => ({ ...item, model: undefined })) };
  };

  it.each(['graded', 'gpcm', 'pcm'] as const)('selects the generating model %s', async (model) => {
    const { models, best } = await compareModels(simulateUndeclared(model, 3000), { folds: 3 });
    expect(models.map(({ name }) => name).sort()).toEqual(['gpcm', 'graded', 'pcm']);
    expect(best).toEqual({ aic: model, bic: model, heldOut: model });
    expect(models[0].heldOut).toMatchObject({ gap: 0, gapSe: 0 });
    // With a third held out, the expected loss against the fit is (1 + 3/2) / 2 for each parameter.
    const { logLikelihood, heldOut, freeParameters } = models[0];
    const optimism = (logLikelihood - (heldOut?.logLikelihood ?? NaN)) / freeParameters;
    expect(Math.abs(optimism - 1.25)).toBeLessThan(0.6);
  });

  it("tries marked items with and without pair terms, and gives calibrate's likelihood", async () => {
    const { responses } = simulate({ items: 8, model: 'subset' });
    const comparison = await compareModels(responses, { folds: 0 });
    const { calibration } = await calibrate(responses, { standardErrors: false });
    const { logLikelihood, freeParameters } = calibration;
    expect(comparison.models.map(({ name }) => name).sort()).toEqual(['option', 'option, no pair terms']);
    expect(comparison.models.find(({ name }) => name === 'option')).toMatchObject({
      aic: 2 * freeParameters - 2 * logLikelihood,
      bic: freeParameters * Math.log(1000) - 2 * logLikelihood,
    });
    expect(JSON.parse(JSON.stringify(comparison))).toStrictEqual(comparison);
  });

  it('accepts explicit candidates, excludes unconverged models from best, and rejects folds = 1', async () => {
    const responses = simulateUndeclared('graded', 300);
    const candidates = [{ model: 'gpcm', slopes: 'free' } as const];
    const { models, best } = await compareModels(responses, { candidates, folds: 2, maxIterations: 1 });
    expect(models).toMatchObject([{ name: 'gpcm, free slopes', converged: false }]);
    expect(best).toEqual({});
    await expect(compareModels(responses, { folds: 1 })).rejects.toMatchObject({ faults: [{ code: 'invalid-value' }] });
  });
});
