// The prior mean of a class's distribution is log-linear in features of its outcomes.
import { dot, sum } from '@itemwise/numerics';
import type { DiagnosticItem } from '../models/diagnostic-test';
import { getDiagnosticItemModel } from '../models/registry';

/** The hyperparameters of the items' prior. */
export interface PriorShape {
  /** One for each feature of `computePriorFeatures`. */
  coefficients: Float64Array;
  /** The multiplier of the pseudo-counts. */
  strength: number;
}

/** The prior means are proportional to the rule's prior weights. */
export const WEAK_PRIOR_SHAPE: PriorShape = { coefficients: Float64Array.of(1, 0, 1, 0, 0, 0), strength: 1 };

/**
 * Returns `features[class][outcome]`. For a dichotomous or nominal item, they are the log of the rule's prior weight, and
 * the score on [0, 1]. An item with more scores has that score, a weight feature of its own, and three that let the slip
 * rate be the same whatever the number of scores, and let slips fall off with distance at any rate.
 */
export function computePriorFeatures(item: DiagnosticItem): Float64Array[][] {
  const { scores, idealScores, rule } = item;
  const model = getDiagnosticItemModel(rule);
  const lowest = Math.min(...scores);
  const range = Math.max(...scores) - lowest;
  const isOrdinal = scores.length > 2 && !model.isNominal;
  return model.computePriorWeights(item).map((weights, c) => {
    const distances = scores.map((score) => (Math.abs(score - idealScores[c]) * (scores.length - 1)) / range);
    const logProximity = Math.log(sum(distances.map((distance) => Math.min(distance, 1 / distance))));
    return scores.map((score, s) => {
      const scaledScore = (score - lowest) / range;
      const logWeight = Math.log(weights[s]);
      if (!isOrdinal) return Float64Array.of(logWeight, scaledScore, 0, 0, 0, 0);
      const idealness = Math.max(0, 1 - distances[s]);
      const logDistance = Math.log(Math.max(1, distances[s]));
      return Float64Array.of(0, scaledScore, logWeight, idealness, logDistance, idealness * logProximity);
    });
  });
}

/** Writes one class's prior means to `means`. */
export function computePriorMeans(
  features: Float64Array[],
  coefficients: Float64Array,
  means: Float64Array,
): Float64Array {
  for (let s = 0; s < means.length; s++) means[s] = Math.exp(dot(features[s], coefficients));
  for (let s = 0, total = sum(means); s < means.length; s++) means[s] /= total;
  return means;
}
