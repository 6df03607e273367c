import { INVALID, OMITTED, type Responses } from '@itemwise/responses';
import type { Calibration } from '@itemwise/schemas';
import { ExamineePosteriors, FittedTest, STANDARD_NORMAL_POPULATION } from '../fitted-test';
import { getModelledItems, restoreModelledItems, selectSampleAnswers } from '../sample';
import { hasSparseForms, MISSING_SLOT_COUNT, type RawScoreLayout } from './raw-score-layout';
import { addRestScore, createRestScoreFields, type RestScores, splitRestScores } from './rest-scores';

/** In an item pool, an examinee is given at most this proportion of the items on average. */
const MAX_POOL_EXPOSURE = 0.7;

/** Whether examinees were given individual selections from a pool of items, as on an adaptive test. */
export function isItemPool(responses: Responses): boolean {
  const { items, examineeForms, cells } = responses;
  return hasSparseForms(responses) && cells.length <= MAX_POOL_EXPOSURE * examineeForms.length * items.length;
}

/**
 * Each item's rest-score statistics, with the EAP ability on the other items as the rest score. On an adaptive test a
 * right answer leads to harder items, so the raw rest score would make sound items look miskeyed. `responses` must be
 * recoded to `calibration.items`.
 */
export function sumRestAbilities(
  responses: Responses,
  calibration: Calibration,
  layout: RawScoreLayout,
  weights?: Float64Array,
): RestScores[] {
  const { forms, examineeForms, offsets, cells } = responses;
  const modelledItems = getModelledItems(calibration);
  const modelledIndices = calibration.items.map((item) => modelledItems.indexOf(item));
  const answers = selectSampleAnswers(
    responses,
    examineeForms.map((_, i) => i),
    modelledItems,
  );
  const test = new FittedTest(restoreModelledItems(modelledItems, calibration), calibration.population, answers.forms);
  const { nodes } = test.grid;
  const fields = createRestScoreFields(layout);
  new ExamineePosteriors(test, answers).forEach(STANDARD_NORMAL_POPULATION, (i, posterior) => {
    let modelledOffset = answers.offsets[i];
    forms[examineeForms[i]].forEach((j, k) => {
      const modelledIndex = modelledIndices[j];
      const category = modelledIndex < 0 ? OMITTED : answers.cells[modelledOffset++];
      const cell = cells[offsets[i] + k];
      if (cell >= INVALID) return;
      const likelihoods = category < INVALID ? test.likelihoods[modelledIndex] : undefined;
      const categoryCount = likelihoods ? likelihoods.length / nodes.length : 0;
      let total = 0;
      let moment = 0;
      for (let q = posterior.first; q < posterior.end; q++) {
        const mass = posterior.weights[q] / (likelihoods ? likelihoods[q * categoryCount + category] || 1 : 1);
        total += mass;
        moment += mass * nodes[q];
      }
      addRestScore(fields, layout.starts[j] + MISSING_SLOT_COUNT + cell, moment / total, weights ? weights[i] : 1);
    });
  });
  return splitRestScores(fields, layout);
}
