import { type Answers, recodeOmissions } from '@itemwise/estimation';
import { collapseKeyedItem, collapseKeyedResponses, type FittedItem, restoreFittedItem } from '@itemwise/model';
import { markSkippedItems, recodeResponses, type Responses, selectExaminees } from '@itemwise/responses';
import { clamp, createRandom } from '@itemwise/numerics';
import type { CalibratedItem, Calibration } from '@itemwise/schemas';

/** The default sample for model-based statistics has this many cells, with its examinee count clamped to these bounds. */
const DEFAULT_SAMPLE_CELLS = 5_000_000;
const MIN_SAMPLE_SIZE = 5_000;
const MAX_SAMPLE_SIZE = 100_000;

export function getDefaultSampleSize({ cells, examineeForms }: Responses): number {
  return clamp(
    Math.round((DEFAULT_SAMPLE_CELLS * examineeForms.length) / (cells.length || 1)),
    MIN_SAMPLE_SIZE,
    MAX_SAMPLE_SIZE,
  );
}

/** A random sample of at most `sampleSize` of `examinees`, without replacement and in their original order. */
export function sampleExamineeIndices(examinees: Uint32Array, sampleSize: number, seed: number): Uint32Array {
  if (examinees.length <= sampleSize) return examinees;
  const indices = createRandom(seed).permutation(examinees.length).subarray(0, sampleSize).sort();
  return indices.map((index) => examinees[index]);
}

/** The responses of `examinees` to `items`, with their weights. Keyed items are collapsed. */
export function selectSampleAnswers(
  responses: Responses,
  examinees: Uint32Array,
  items: CalibratedItem[],
  weights?: Float64Array,
): Answers {
  const selected =
    examinees.length < responses.ids.length
      ? selectExaminees({ ...responses, carried: new Map() }, examinees)
      : responses;
  const { forms, examineeForms, offsets, cells } = collapseKeyedResponses(recodeResponses(selected, items));
  return { forms, examineeForms, offsets, cells, weights: weights && Float64Array.from(examinees, (i) => weights[i]) };
}

/**
 * Like `selectSampleAnswers`, with omissions counted as the calibration counted them. An omission that it split between
 * several categories becomes a seeded draw from those, so that the expected counts are the ones that it fitted.
 */
export function selectCalibratedAnswers(
  responses: Responses,
  examinees: Uint32Array,
  items: CalibratedItem[],
  { omitCalibration, omitCredit, seed }: Calibration['settings'],
  weights?: Float64Array,
): Answers {
  if (omitCalibration === 'ignore') return selectSampleAnswers(responses, examinees, items, weights);
  const sample = selectSampleAnswers(markSkippedItems(responses), examinees, items, weights);
  const { omissionWeights, ...answers } = recodeOmissions(sample, items, omitCredit);
  if (!omissionWeights) return answers;
  const { forms, examineeForms, offsets, cells } = answers;
  const random = createRandom(seed);
  examineeForms.forEach((f, i) =>
    forms[f].forEach((j, k) => {
      const categoryWeights = omissionWeights[j];
      if (cells[offsets[i] + k] === categoryWeights?.length)
        cells[offsets[i] + k] = random.categorical(categoryWeights);
    }),
  );
  return answers;
}

/** The scored and pretest items that have parameters. */
export function getModelledItems({ items }: Calibration): CalibratedItem[] {
  return items.filter(
    ({ status, parameters }) => parameters.length > 0 && (status === 'scored' || status === 'pretest'),
  );
}

/** Every entry of `items` must have parameters. Keyed items are collapsed. */
export function restoreModelledItems(items: readonly CalibratedItem[], { settings }: Calibration): FittedItem[] {
  return items.flatMap((item) => restoreFittedItem(collapseKeyedItem(item), settings) ?? []);
}
