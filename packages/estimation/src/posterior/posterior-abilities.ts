import { AbilityPosteriors } from '../scoring/eap';
import type { Answers } from '../e-step/answers';
import { forEachScoringBatch } from '../scoring/abilities';
import type { Abilities } from '../scoring/scoring-scale';
import {
  type Calibration,
  type Control,
  InputError,
  type Posterior,
  reportProgressAndYield,
  type OmitCredit,
} from '@itemwise/schemas';
import { createScoringScale } from '../scoring/calibration-scale';

/** The calibration with draw n in place of its estimates. Items without draws, such as anchors, stay as they are. */
function getCalibrationAtDraw(calibration: Calibration, posterior: Posterior, n: number): Calibration {
  const drawsByItem = new Map(posterior.items.map(({ name, draws }) => [name, draws]));
  const items = calibration.items.map((item) => {
    const draws = drawsByItem.get(item.name);
    if (!draws || item.parameters.length === 0) return item;
    if (draws[n]?.length !== item.parameters.length) {
      throw new InputError({ code: 'posterior-draws-mismatch', parameters: { item: item.name } });
    }
    return { ...item, parameters: item.parameters.map(({ name }, p) => ({ name, estimate: draws[n][p] })) };
  });
  return { ...calibration, items, population: posterior.populations[n] };
}

/**
 * The mean and SD of each ability's posterior, as a mixture over the calibration's stored draws, so that they include
 * item parameter uncertainty. `answers` must cover exactly the calibration's items that contribute to ability.
 */
export async function estimatePosteriorAbilities(
  answers: Answers,
  calibration: Calibration,
  { omitCredit }: { omitCredit: OmitCredit },
  control: Control = {},
): Promise<Abilities> {
  const { posterior } = calibration;
  if (!posterior) throw new InputError({ code: 'posterior-draws-missing' });
  const examineeCount = answers.examineeForms.length;
  const drawCount = posterior.populations.length;
  const means = new Float64Array(examineeCount);
  const squares = new Float64Array(examineeCount);
  for (let n = 0; n < drawCount; n++) {
    const posteriors = new AbilityPosteriors(
      createScoringScale(getCalibrationAtDraw(calibration, posterior, n), omitCredit),
    );
    await forEachScoringBatch(
      answers,
      (fraction) => reportProgressAndYield(control, 'Scoring', (n + fraction) / drawCount),
      (batch, start) => {
        const { theta, se } = posteriors.estimateEap(batch);
        for (let i = 0; i < theta.length; i++) {
          means[start + i] += theta[i] / drawCount;
          squares[start + i] += (theta[i] ** 2 + se[i] ** 2) / drawCount;
        }
      },
    );
  }
  return { theta: means, se: squares.map((square, i) => Math.sqrt(square - means[i] ** 2)) };
}
