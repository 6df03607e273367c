import { sum } from '@itemwise/numerics';
import type { DiagnosticItem } from '../diagnostic-test';
import { type AffineForm, maximizeWeightedLogs } from '../interior-point';
import type { DiagnosticItemModel } from '../item-model';
import { SATURATED_MODEL } from './saturated';

/** An intercept, and an effect for each requirement. */
function countEffects({ partition }: DiagnosticItem): number {
  return 1 + partition.support.length;
}

function countParameters(item: DiagnosticItem): number {
  return countEffects(item) * (item.scores.length - 1);
}

/**
 * Each probability, at `class·scoreCount + score`, as a function of the parameters. Parameter `s·effectCount + e` is
 * effect e on P(score index > s).
 */
function createProbabilityForms(item: DiagnosticItem): AffineForm[] {
  const { scores, partition } = item;
  const effectCount = countEffects(item);
  return partition.keys.flatMap((mask) => {
    const effects = [...Array(effectCount).keys()].filter((e) => e === 0 || (mask >> (e - 1)) & 1);
    return scores.map((_, s): AffineForm => {
      const added = s > 0 ? effects.map((e) => (s - 1) * effectCount + e) : [];
      const subtracted = s < scores.length - 1 ? effects.map((e) => s * effectCount + e) : [];
      return {
        constant: Number(s === 0),
        indices: [...added, ...subtracted],
        coefficients: [...added.map(() => 1), ...subtracted.map(() => -1)],
      };
    });
  });
}

/**
 * The additive CDM (de la Torre 2011): each met requirement adds its own amount to the probability of success. With more
 * than two scores, it adds an amount to the probability of reaching each score.
 */
export const MAIN_EFFECTS_MODEL: DiagnosticItemModel = {
  ...SATURATED_MODEL,
  countParameters,
  createMStep(item, isMonotone) {
    const scoreCount = item.scores.length;
    const effectCount = countEffects(item);
    const parameterIndices = [...Array(countParameters(item)).keys()];
    const constraints = parameterIndices
      .filter((p) => isMonotone && p % effectCount > 0)
      .map((p): AffineForm => ({ constant: 0, indices: [p], coefficients: [1] }));
    const forms = [...createProbabilityForms(item), ...constraints];
    const weights = new Float64Array(forms.length);
    // A strictly feasible point: nearly uniform distributions.
    const start = Float64Array.from(parameterIndices, (p) =>
      p % effectCount > 0 ? 0.5 / (effectCount * scoreCount) : 1 - (1.25 + Math.floor(p / effectCount)) / scoreCount,
    );
    return (rows) => {
      rows.forEach((row, c) => weights.set(row, c * scoreCount));
      const probabilities = maximizeWeightedLogs(forms, weights, start);
      rows.forEach((row, c) => {
        const fitted = probabilities.subarray(c * scoreCount, (c + 1) * scoreCount);
        const total = sum(fitted);
        for (let s = 0; s < scoreCount; s++) row[s] = fitted[s] / total;
      });
    };
  },
  computeJacobian(item) {
    const forms = createProbabilityForms(item);
    return Array.from({ length: countParameters(item) }, (_, p) =>
      Float64Array.from(forms, ({ indices, coefficients }) => coefficients[indices.indexOf(p)] ?? 0),
    );
  },
};
