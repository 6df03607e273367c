// The unit of a first calibration is the SD of its own examinees. Its slopes are shrunk to predict other examinees, so a
// latent regression on its own spreads them too widely, by the order of 1 / N. Their estimates are scaled back.
import { dot, sum } from '@itemwise/numerics';
import { countRespondents, recodeResponses, type Responses } from '@itemwise/responses';
import { type Calibration, getPopulationColumn, isSameColumn } from '@itemwise/schemas';
import { computeLogLikelihood } from '../calibration/log-likelihood';
import { contributesToAbility } from '../scoring/calibration-scale';
import type { LatentRegression } from './latent-regression';

/** With more examinees, the excess spread is about 0.1% or less. */
const MAX_EXAMINEES = 20_000;
const LOG_LIKELIHOOD_TOLERANCE = 0.05;

/** Whether `responses` have the column, if any, that assigns examinees to the calibration's populations. */
export function hasPopulationColumn({ carried }: Responses, { settings }: Calibration): boolean {
  const column = getPopulationColumn(settings);
  return column === undefined || carried.keys().some((name) => isSameColumn(name, column));
}

/** Whether `calibration` takes its unit from these `responses`, which its size and log-likelihood identify. */
export function definesScale(responses: Responses, calibration: Calibration): boolean {
  const { link, examinees, items, logLikelihood } = calibration;
  return (
    !link &&
    examinees <= MAX_EXAMINEES &&
    hasPopulationColumn(responses, calibration) &&
    countRespondents(recodeResponses(responses, items.filter(contributesToAbility))) === examinees &&
    Math.abs(computeLogLikelihood(responses, calibration) - logLikelihood) < LOG_LIKELIHOOD_TOLERANCE
  );
}

/** The weighted SD of the examinees' abilities on the standard scale, from their posteriors under `regression`. */
export function computeSampleSd(regression: LatentRegression, weights: Float64Array): number {
  const { likelihoods, design } = regression.problem;
  const { means, sds } = regression.getDistributions();
  const firstMoments = new Float64Array(means.length);
  const secondMoments = means.map((priorMean, i) => {
    likelihoods.computePosterior(i, priorMean, sds[design.groups.indices[i]]);
    firstMoments[i] = likelihoods.mean;
    return likelihoods.mean ** 2 + likelihoods.variance;
  });
  const totalWeight = sum(weights);
  return Math.sqrt(dot(secondMoments, weights) / totalWeight - (dot(firstMoments, weights) / totalWeight) ** 2);
}
