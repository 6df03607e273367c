import { addInto, dot } from '@itemwise/numerics';
import { countRespondents, type Responses } from '@itemwise/responses';
import type { Calibration } from '@itemwise/schemas';
import { createCalibrationProblem } from '../calibration/problem';
import { LinkingModel } from '../populations/linking-model';
import { NEGLIGIBLE_PRECISION } from '../populations/normal-populations';
import { type Factor, sumByLevel } from './factor';

/** The variance, on the θ scale, that the link between populations adds to a group's mean or to its difference from `reference`. */
export type LinkVariance = (group: number, reference?: number) => number;

/**
 * Groups that took different forms differ by an estimate that rests on the common items. Its variance is that of the
 * populations' means with the items estimated, less that with the items known.
 *
 * @param populations Each examinee's population in `calibration`.
 */
export function createLinkVariance(
  responses: Responses,
  calibration: Calibration,
  { groups, populations, weights }: { groups: Factor; populations: Factor; weights: Float64Array },
): LinkVariance {
  const totalWeights = sumByLevel(groups, weights);
  const coefficients = Array.from(totalWeights, () => new Float64Array(2 * populations.count));
  groups.indices.forEach((g, i) => (coefficients[g][2 * populations.indices[i]] += weights[i] / totalWeights[g]));
  const [estimated, known] = [undefined, () => true].map((isFixed) => {
    const { answers, space, point } = createCalibrationProblem(responses, calibration, 'scored', isFixed);
    const model = new LinkingModel(answers, space, point);
    return coefficients.map(model.createWhitening(new Float64Array(model.size).fill(NEGLIGIBLE_PRECISION)));
  });
  // The link is as precise as the calibration's sample made it.
  const sampleRatio = countRespondents(responses) / (calibration.examinees || Infinity);
  const multiplier = calibration.population.sd ** 2 * sampleRatio;
  return (group, reference) => {
    const [estimatedVariance, knownVariance] = [estimated, known].map((whitened) => {
      const contrast = whitened[group].slice();
      if (reference !== undefined) addInto(contrast, whitened[reference], -1);
      return dot(contrast, contrast);
    });
    return multiplier * Math.max(0, estimatedVariance - knownVariance);
  };
}
