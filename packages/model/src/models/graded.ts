import { clamp, logit, sum } from '@itemwise/numerics';
import type { ModelSettings, ScoredItem } from '@itemwise/schemas';
import type { ItemModel } from '../item-model';
import {
  createFreeParameter,
  createInterceptParameter,
  createSlopeParameter,
  listScoredKinds,
  MARGINAL_TO_INTERCEPT,
  reportScoredEstimates,
  SCORED_SLOPE_UNIT,
} from './parameters';
import { createPartialCreditModel } from './partial-credit';

/** The index of the first log gap among the parameters. */
const FIRST_GAP_INDEX = 2;
/** Log odds are clamped to this magnitude, so that the product of two odds is finite. */
const MAX_LOG_ODDS = 350;

/**
 * Samejima's model: P(Y ≥ c | θ) = logistic(a·θ + d_c). The parameters are a, the middle threshold, and the logs of
 * the gaps between neighbouring thresholds, which keep them in order. Threshold t lies between categories t and t + 1.
 */
export function createGradedModel(item: ScoredItem, settings: ModelSettings): ItemModel {
  const categories = item.scores.length;
  if (categories === 2) return createPartialCreditModel(item, settings, 'graded');
  const thresholdCount = categories - 1;
  const middleThreshold = (thresholdCount - 1) >> 1;
  const slope = createSlopeParameter(settings, 'scored', SCORED_SLOPE_UNIT);
  const intercept = createInterceptParameter('scored', 1);
  const logGap = createFreeParameter('threshold-gap', Math.log(4 / categories), 1.5);

  // Quantities that do not depend on θ are cached, since callers evaluate many θ with the same values.
  const cachedValues = new Float64Array(categories).fill(NaN);
  const thresholds = new Float64Array(thresholdCount);
  const odds = new Float64Array(thresholdCount);
  const gaps = new Float64Array(thresholdCount);
  const widths = new Float64Array(thresholdCount);
  const above = new Float64Array(thresholdCount);
  const below = new Float64Array(thresholdCount);

  function updateThresholds(values: Float64Array): void {
    let p = 1;
    while (p < categories && values[p] === cachedValues[p]) p++;
    if (p === categories) return;
    cachedValues.set(values);
    for (let t = 0; t < thresholdCount - 1; t++) {
      gaps[t] = Math.exp(values[FIRST_GAP_INDEX + t]);
      widths[t] = -Math.expm1(-gaps[t]);
    }
    thresholds[middleThreshold] = values[1];
    for (let t = middleThreshold + 1; t < thresholdCount; t++) thresholds[t] = thresholds[t - 1] - gaps[t - 1];
    for (let t = middleThreshold - 1; t >= 0; t--) thresholds[t] = thresholds[t + 1] + gaps[t];
    for (let t = 0; t < thresholdCount; t++) odds[t] = Math.exp(clamp(-thresholds[t], -MAX_LOG_ODDS, MAX_LOG_ODDS));
  }

  /** Sets `above[t]` = P(Y > t | θ) and `below[t]` = P(Y ≤ t | θ), each without cancellation in its tail. */
  function updateCumulativeProbabilities(values: Float64Array, theta: number): void {
    updateThresholds(values);
    const factor = Math.exp(clamp(-values[0] * theta, -MAX_LOG_ODDS, MAX_LOG_ODDS));
    for (let t = 0; t < thresholdCount; t++) {
      const oddsBelow = factor * odds[t];
      above[t] = 1 / (1 + oddsBelow);
      below[t] = oddsBelow * above[t];
    }
  }

  /** ∂ threshold t / ∂ gap g, in a row for each t from −1 on. */
  const gapJacobian = Int8Array.from({ length: (categories + 1) * (thresholdCount - 1) }, (_, index) => {
    const t = Math.floor(index / (thresholdCount - 1)) - 1;
    const g = index % (thresholdCount - 1);
    return Number(g >= t && g < middleThreshold) - Number(g < t && g >= middleThreshold);
  });

  function restoreValues([a, ...d]: readonly number[]): Float64Array {
    return Float64Array.of(a, d[middleThreshold], ...d.slice(1).map((threshold, t) => Math.log(d[t] - threshold)));
  }

  return {
    name: 'graded',
    item,
    settings,
    categories,
    parameters: [slope, intercept, ...item.scores.slice(FIRST_GAP_INDEX).map(() => logGap)],
    reportedKinds: listScoredKinds(thresholdCount),
    logConcave: true,
    computeStartingValues(counts) {
      const smoothed = counts.map((count) => count + 0.5);
      const computeProportionAbove = (t: number): number => sum(smoothed.subarray(t + 1)) / sum(smoothed);
      return restoreValues([
        1,
        ...Array.from({ length: thresholdCount }, (_, t) => MARGINAL_TO_INTERCEPT * logit(computeProportionAbove(t))),
      ]);
    },
    // logistic(x) − logistic(y) = logistic(x)·logistic(−y)·(1 − exp(y − x)), which loses nothing to cancellation.
    computeProbabilities(values, theta, out) {
      updateCumulativeProbabilities(values, theta);
      out[0] = below[0];
      for (let c = 1; c < thresholdCount; c++) out[c] = above[c - 1] * below[c] * widths[c - 1];
      out[thresholdCount] = above[thresholdCount - 1];
    },
    computeGradients(values, theta, out) {
      updateCumulativeProbabilities(values, theta);
      for (let c = 0; c <= thresholdCount; c++) {
        const up = c > 0 ? below[c - 1] : 0;
        const down = c < thresholdCount ? above[c] : 0;
        const row = c * categories;
        out[row] = theta * (up - down);
        out[row + 1] = up - down;
        for (let g = 0, index = c * (thresholdCount - 1); g < thresholdCount - 1; g++, index++)
          out[row + FIRST_GAP_INDEX + g] =
            gaps[g] * (up * gapJacobian[index] - down * gapJacobian[index + thresholdCount - 1]);
        if (c > 0 && c < thresholdCount) out[row + FIRST_GAP_INDEX + c - 1] += gaps[c - 1] * (1 / widths[c - 1] - 1);
      }
    },
    // Differentiates by each threshold first, so that the chain rule for the gaps applies once and not at every node.
    sumGradients(values, nodes, counts, probabilities) {
      updateThresholds(values);
      const gradient = new Float64Array(categories);
      const cumulativeProbabilities = new Float64Array(nodes.length);
      for (let t = 0; t < thresholdCount; t++) {
        let thresholdGradient = 0;
        let upperCount = 0;
        for (let q = 0, offset = t; q < nodes.length; q++, offset += categories) {
          cumulativeProbabilities[q] += probabilities[offset];
          const term = (counts[offset] + counts[offset + 1]) * cumulativeProbabilities[q] - counts[offset];
          gradient[0] += nodes[q] * term;
          thresholdGradient += term;
          upperCount += counts[offset + 1];
        }
        gradient[1] += thresholdGradient;
        for (let g = 0, index = (t + 1) * (thresholdCount - 1); g < thresholdCount - 1; g++, index++)
          gradient[FIRST_GAP_INDEX + g] += gaps[g] * gapJacobian[index] * thresholdGradient;
        if (t < thresholdCount - 1) gradient[FIRST_GAP_INDEX + t] += upperCount * gaps[t] * (1 / widths[t] - 1);
      }
      return gradient;
    },
    computeThetaDerivatives(values, theta, first, second) {
      updateCumulativeProbabilities(values, theta);
      for (let c = 0; c <= thresholdCount; c++) {
        const up = c > 0 ? below[c - 1] : 0;
        const down = c < thresholdCount ? above[c] : 0;
        first[c] = values[0] * (up - down);
        second[c] = -(values[0] ** 2) * (up * (1 - up) + down * (1 - down));
      }
    },
    rescale: (values, mean, sd) =>
      Float64Array.of(values[0] * sd, values[1] + values[0] * mean, ...values.subarray(FIRST_GAP_INDEX)),
    reportEstimates(values) {
      updateThresholds(values);
      return reportScoredEstimates(values[0], slope, thresholds);
    },
    restoreValues,
  };
}
