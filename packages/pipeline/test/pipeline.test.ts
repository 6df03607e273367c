import { OMITTED, selectExaminees } from '@itemwise/responses';
import { assessmentDefinitionSchema } from '@itemwise/schemas';
import { simulateDiagnosis } from '@itemwise/simulation';
import { expect, test } from 'vitest';
import {
  createFitPlan,
  createScoringPlan,
  createSummaryPlan,
  fitModels,
  prepareReport,
  scoreBatch,
  summarizeResults,
} from '../src';

const EXAMINEE_COUNT = 200;
const ITEM_COUNT = 10;
const simulation = simulateDiagnosis({ examinees: EXAMINEE_COUNT, items: ITEM_COUNT });
const { responses } = simulation;
// The first examinee answers only the first three items.
responses.cells.fill(OMITTED, 3, ITEM_COUNT);
const cuts = [{ level: 'Pass', score: 480 }];
const definition = assessmentDefinitionSchema.parse({ ...simulation.definition, cuts, personFit: true });
const fractions: number[] = [];
const models = await fitModels(responses, createFitPlan(definition), {
  onProgress: ({ fraction }) => fractions.push(fraction),
});
const basis = { definition, withheld: [], calibration: models.calibration, model: models.diagnosis };
const results = await scoreBatch(responses, createScoringPlan(basis));

test("progress covers the plan's steps, from 0 to 1", () => {
  expect(Math.min(...fractions)).toBeGreaterThanOrEqual(0);
  expect(Math.max(...fractions)).toBeGreaterThan(7 / 9);
  expect(Math.max(...fractions)).toBeLessThanOrEqual(1);
});

test('the summary does not depend on how examinees are split into batches', async () => {
  const indices = [...responses.ids.keys()];
  const batches = [];
  for (const selected of [indices.slice(0, 70), indices.slice(70)]) {
    batches.push(await scoreBatch(selectExaminees(responses, selected), createScoringPlan(basis)));
  }
  const summary = await summarizeResults(batches, createSummaryPlan(basis));
  expect(summary).toEqual(await summarizeResults([results], createSummaryPlan(basis)));
  expect(summary.scaled.statuses.scored).toBe(EXAMINEE_COUNT);
});

test("scale scores use WLE whatever the plan's estimator is", async () => {
  const plan = { scores: { calibration: models.calibration, settings: { estimator: 'wle' } } } as const;
  const { scores } = await scoreBatch(responses, plan);
  expect(results.scores.estimator).toBe('eap');
  expect(results.scaled.scaleScore).toEqual(
    scores.theta.map((theta) => Math.min(800, Math.max(200, Math.round(500 + 100 * theta)))),
  );
});

test("the library's report has the same cut accuracy and standard errors as an assessment's summary", async () => {
  const report = await prepareReport(responses, { calibration: models.calibration }, { cuts, examinees: true });
  const { scaled } = await summarizeResults([results], createSummaryPlan(basis));
  expect(report.scores?.cutAccuracy).toEqual(scaled.scores.cutAccuracy);
  expect(report.examinees?.map(({ scaleSe }) => scaleSe)).toEqual([...results.scaled.scaleSe]);
});

test('items that were not reached count as omitted only under the rule "omitted"', async () => {
  const { scores } = await scoreBatch(responses, {
    ...createScoringPlan(basis),
    notReached: 'not-administered',
    minimumAnswers: 1,
  });
  expect([results.scores.omitted[0], scores.omitted[0]]).toEqual([ITEM_COUNT - 3, 0]);
  expect(scores.theta[0]).toBeGreaterThan(results.scores.theta[0]);
});

test('a suppressed examinee has no numbers but the count of omissions, and the others are unchanged', async () => {
  const plan = createScoringPlan({
    ...basis,
    definition: { ...definition, minimumAnswers: 4 },
    withheld: [responses.ids[1]],
  });
  const { scaled, scores, profiles, fit } = await scoreBatch(responses, plan);
  expect(scaled.status.slice(0, 3)).toEqual(['too-few-answers', 'withheld', 'scored']);
  for (const column of [scaled.scaleScore, scaled.level, scores.theta, scores.rawScore, profiles?.lowest[0], fit?.zh]) {
    expect([column?.[0], column?.[1]]).toEqual([NaN, NaN]);
  }
  expect(profiles?.status[0]).toBe('too-few-answers');
  expect(scores.omitted[0]).toBe(ITEM_COUNT - 3);
  expect(scaled.scaleScore.slice(2)).toEqual(results.scaled.scaleScore.slice(2));
});
