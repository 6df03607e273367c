import { createRandom, dot, sum } from '@itemwise/numerics';
import { assessmentDefinitionSchema, computeMeanError, getLevelProportion } from '@itemwise/schemas';
import { createRandomItems, createRandomResponses } from '@itemwise/testing';
import { expect, test } from 'vitest';
import { poolGroups } from '../../reports/src/statistics';
import {
  createFitPlan,
  createScoringPlan,
  createSummaryPlan,
  fitModels,
  prepareReport,
  scoreBatch,
  summarizeResults,
} from '../src';

const random = createRandom(1);
const responses = createRandomResponses(random, createRandomItems(random, 12, ['graded'], 3), 300);
const countries = responses.ids.map((_, i) => (i % 3 === 0 ? 'A' : 'B'));
// Weights grow with the first item's score, so weighted and unweighted figures differ.
const weights = responses.ids.map((_, i) => 0.5 + 4 * responses.cells[12 * i]);
responses.carried.set('country', countries).set('w', weights.map(String));
const cuts = [{ level: 'Pass', score: 500 }];

function computeExpectedFigures(scaleScores, isMember) {
  const memberWeights = weights.map((weight, i) => (isMember(i) ? weight : 0));
  const total = sum(memberWeights);
  const mean = dot(memberWeights, scaleScores) / total;
  const effectiveCount = total ** 2 / dot(memberWeights, memberWeights);
  const variance =
    dot(
      memberWeights,
      scaleScores.map((score) => (score - mean) ** 2),
    ) / total;
  const passProportion =
    dot(
      memberWeights,
      scaleScores.map((score) => Number(score >= 500)),
    ) / total;
  return [mean, Math.sqrt(variance / (effectiveCount - 1)), passProportion].map((value) => expect.closeTo(value, 8));
}

const listFigures = (group) => [group.figures.meanScaleScore, computeMeanError(group), getLevelProportion(group, 1)];

test("a report's groups, and their pooled total, use the weights", async () => {
  const data = await prepareReport(responses, {}, { group: 'country', weight: 'w', cuts, examinees: true });
  const scaleScores = data.examinees.map(({ scaleScore }) => scaleScore);
  const { groups } = data.groupings[0];
  expect(listFigures(groups[0])).toEqual(computeExpectedFigures(scaleScores, (i) => countries[i] === 'A'));
  expect(listFigures(poolGroups('All', groups))).toEqual(computeExpectedFigures(scaleScores, () => true));
  expect(sum(groups[0].figures.levels)).toBe(100);
  const inherited = await prepareReport(responses, { calibration: data.calibration }, { group: 'country', cuts });
  expect(inherited.groupings).toEqual(data.groupings);
});

test("an assessment's summary uses its weights, without those of withheld examinees", async () => {
  const definition = assessmentDefinitionSchema.parse({
    items: responses.items,
    cuts,
    groups: ['country'],
    calibration: { weight: 'w' },
  });
  const { calibration } = await fitModels(responses, createFitPlan(definition));
  const basis = { definition, withheld: [responses.ids[0]], calibration };
  const results = await scoreBatch(responses, createScoringPlan(basis));
  const { scaled } = await summarizeResults([results], createSummaryPlan(basis));
  const scaleScores = [...results.scaled.scaleScore].with(0, 0);
  expect(listFigures(scaled.scores)).toEqual(computeExpectedFigures(scaleScores, (i) => i > 0));
});
