import { AbilityPosteriors } from './eap';
import { ModalAbilityEstimator } from './modal';
import { type Answers, sliceAnswers } from '../e-step/answers';
import { ABILITY_COLUMNS, allocateAbilities } from './root-finder';
import {
  type Calibration,
  type Control,
  type Estimator,
  type IntervalAbilities,
  type OmitCredit,
  reportProgressAndYield,
} from '@itemwise/schemas';
import { createScoringScale } from './calibration-scale';

interface AbilitySettings {
  estimator: Estimator;
  omitCredit: OmitCredit;
  /** Whether to add likelihood intervals. It does not apply to `eap`. */
  includeIntervals?: boolean;
}

/** Examinees per batch. Batching bounds memory, and progress and cancellation are handled between batches. */
const SCORING_BATCH_SIZE = 100_000;

function createAbilityEstimator(
  calibration: Calibration,
  { estimator, omitCredit, includeIntervals }: AbilitySettings,
): (answers: Answers) => IntervalAbilities {
  const scale = createScoringScale(calibration, omitCredit);
  if (estimator !== 'eap') {
    const modal = new ModalAbilityEstimator(scale, estimator);
    return (answers) => modal.estimateAbilities(answers, includeIntervals);
  }
  const posteriors = new AbilityPosteriors(scale);
  return (answers) => posteriors.estimateEap(answers);
}

/** Calls `visit` with each batch of `answers` and the index of its first examinee, after `reportProgress(fraction)`. */
export async function forEachScoringBatch(
  answers: Answers,
  reportProgress: (fraction: number) => Promise<void>,
  visit: (batch: Answers, start: number) => void,
): Promise<void> {
  const examineeCount = answers.examineeForms.length;
  for (let start = 0; start < examineeCount; start += SCORING_BATCH_SIZE) {
    await reportProgress(start / examineeCount);
    visit(sliceAnswers(answers, start, Math.min(examineeCount, start + SCORING_BATCH_SIZE)), start);
  }
}

/** `answers` must be recoded to the calibration's items that satisfy `contributesToAbility`. */
export async function estimateAbilities(
  answers: Answers,
  calibration: Calibration,
  settings: AbilitySettings,
  control: Control,
): Promise<IntervalAbilities> {
  const estimateBatch = createAbilityEstimator(calibration, settings);
  const abilities = allocateAbilities(answers.examineeForms.length, settings.includeIntervals ?? false);
  await forEachScoringBatch(
    answers,
    (fraction) => reportProgressAndYield(control, 'Scoring', fraction),
    (batch, start) => {
      const batchAbilities = estimateBatch(batch);
      for (const name of ABILITY_COLUMNS) abilities[name]?.set(batchAbilities[name] ?? [], start);
    },
  );
  return abilities;
}
