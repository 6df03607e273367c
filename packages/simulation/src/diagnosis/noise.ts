import { getDiagnosticItemModel, getProfile } from '@itemwise/classification';
import type { Random } from '@itemwise/numerics';
import { InputError } from '@itemwise/schemas';
import { computeIdealIndex, type GeneratingTest } from './generating-model';
import { createOptionResponseGenerator } from './option-responses';

export const NOISE_RULES = ['near', 'uniform', 'attribute', 'person'] as const;
export type NoiseRule = (typeof NOISE_RULES)[number];

/** The probability that one requirement flips, such that P(any flip) = `slippage`. */
export function computeFlipRate(slippage: number, requirementCount: number): number {
  return 1 - (1 - slippage) ** (1 / requirementCount);
}

/** Writes to `weights` the relative probability of slipping from `scores[ideal]` to each score. */
export function computeSlipWeights(
  scores: number[],
  ideal: number,
  noise: NoiseRule,
  upwardOdds: number,
  weights: Float64Array,
): Float64Array {
  for (let s = 0; s < scores.length; s++) {
    const proximity = noise === 'uniform' ? 1 : 1 / Math.abs(scores[s] - scores[ideal]);
    weights[s] = s === ideal ? 0 : proximity * (s > ideal ? upwardOdds : 1);
  }
  return weights;
}

/**
 * Returns a function that writes one examinee's outcome on each item or step to `out`, as indices into its `scores`.
 *
 * - `near` reconstructs the rule of Sun et al. (2013): a slip selects another score with weight 1/|difference|.
 * - `uniform`: a slip selects another score uniformly.
 * - `attribute`: each requirement flips independently, at the rate for which P(any flip) = `slippage`.
 * - `person`: as `near`, with a per-examinee rate uniform on [0, 2·`slippage`] and log-normal odds of slipping upward.
 */
export function createResponseGenerator(
  { space, items }: GeneratingTest,
  noise: NoiseRule,
  slippage: number,
  random: Random,
): (profile: number, out: Uint16Array) => void {
  const weights = new Float64Array(Math.max(...items.map(({ scores }) => scores.length)));
  const optionGenerators = items.map((item) =>
    getDiagnosticItemModel(item.rule).isNominal ? createOptionResponseGenerator(item, random) : undefined,
  );
  if (noise === 'attribute' && optionGenerators.some(Boolean))
    throw new InputError({ code: 'attribute-noise-with-option-rows' });
  const drawIndex = (expectedIndex: number): number =>
    Number.isInteger(expectedIndex) ? expectedIndex : Number(random.uniform() < expectedIndex);
  return (t, out) => {
    if (noise === 'attribute') {
      const profile = getProfile(space, t);
      return items.forEach((item, j) => {
        const { support } = item.partition;
        const flipRate = computeFlipRate(slippage, support.length);
        const isMet = support.map((k) => profile[k] >= item.row[k] !== random.uniform() < flipRate);
        out[j] = drawIndex(computeIdealIndex(item, isMet));
      });
    }
    const rate = noise === 'person' ? 2 * slippage * random.uniform() : slippage;
    const upwardOdds = noise === 'person' ? Math.exp(random.normal()) : 1;
    items.forEach(({ scores, partition, idealScores, successByMask }, j) => {
      const itemClass = partition.profileClasses[t];
      const drawOptionResponse = optionGenerators[j];
      if (drawOptionResponse) out[j] = drawOptionResponse(itemClass, rate);
      else {
        const ideal = successByMask ? drawIndex(idealScores[itemClass]) : itemClass;
        out[j] =
          random.uniform() < rate
            ? random.categorical(computeSlipWeights(scores, ideal, noise, upwardOdds, weights), scores.length)
            : ideal;
      }
    });
  };
}
