import { contributesToAbility, createScoringScale, getScoringBlockLimits, sliceAnswers } from '@itemwise/estimation';
import { collapseKeyedItem, collapseKeyedResponses } from '@itemwise/model';
import { recodeResponses, type Responses } from '@itemwise/responses';
import { ExamineePosteriors, FittedTest } from '../fitted-test';
import { computeResidualFit } from './residuals';
import {
  type Calibration,
  calibrationSchema,
  type Control,
  parseInput,
  type PersonFit,
  reportProgressAndYield,
} from '@itemwise/schemas';

/** The number of cells per batch. It bounds memory use and the interval between progress and cancellation checks. */
const BATCH_CELLS = 16_000_000;

/** Zh, infit and outfit at each examinee's EAP ability. Each examinee's statistics are independent of the others. */
export async function personFit(
  responses: Responses,
  savedCalibration: Calibration,
  control: Control = {},
): Promise<PersonFit> {
  const calibration = parseInput(calibrationSchema, savedCalibration, 'calibration');
  const scoredItems = calibration.items.filter(contributesToAbility);
  const answers = collapseKeyedResponses(recodeResponses(responses, scoredItems));
  const scale = createScoringScale(calibration, 'lowest', scoredItems.map(collapseKeyedItem));
  const { items, population, forms } = scale;
  const test = new FittedTest(
    items,
    population,
    forms?.map((form) => Uint16Array.from(form)),
  );
  const examineeCount = responses.ids.length;
  const createColumn = (): Float64Array => new Float64Array(examineeCount);
  const columns = { answers: createColumn(), zh: createColumn(), infit: createColumn(), outfit: createColumn() };
  const batchSize = Math.ceil((BATCH_CELLS * examineeCount) / Math.max(BATCH_CELLS, answers.cells.length));
  for (let start = 0; start < examineeCount; start += batchSize) {
    await reportProgressAndYield(control, 'Person fit', start / examineeCount);
    const batch = sliceAnswers(answers, start, Math.min(examineeCount, start + batchSize));
    const { theta } = new ExamineePosteriors(test, batch, getScoringBlockLimits(scale)).estimateAbilities();
    const fit = computeResidualFit(test.items, batch, theta).examinees;
    for (const name of ['answers', 'zh', 'infit', 'outfit'] as const) columns[name].set(fit[name], start);
  }
  return { ids: responses.ids, ...columns };
}
