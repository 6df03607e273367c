import type { CalibratedItem, MarkedItem } from '@itemwise/schemas';
import {
  countCorrectOptions,
  countMarks,
  getRawScores,
  listCorrectResponses,
  listPermittedResponses,
} from '@itemwise/responses';
import { isKeyedItem } from './models/keyed';
import { getExactMatchSlope } from './registry';

/** Applies `rule` to each permitted response and each accepted answer, and reduces over the answers with `selectBest`. */
function scoreAgainstKey(
  item: MarkedItem,
  selectBest: (...scores: number[]) => number,
  rule: (response: number, key: number) => number,
): number[] {
  const keys = listCorrectResponses(item);
  return listPermittedResponses(item).map((response) => selectBest(...keys.map((key) => rule(response, key))));
}

/**
 * Σ_k w_k·|r_k − key_k| for each response, plus the exact-match slope if it is not the key. The weights are ours:
 * w_k = |a_k|, which makes the distance s(key) − s(r). A slope that contradicts the key, and an item without option
 * parameters, has weight 0.
 */
export function computeWeightedHamming(item: CalibratedItem & MarkedItem): number[] {
  const parameters = isKeyedItem(item) ? [] : item.parameters;
  const weights = item.options.map((option, k) =>
    Math.max(0, (item.key.includes(option) ? 1 : -1) * (parameters[k]?.estimate ?? 0)),
  );
  const mismatchWeight = Math.max(0, getExactMatchSlope(item) ?? 0);
  return scoreAgainstKey(item, Math.min, (response, key) =>
    weights.reduce(
      (total, weight, k) => total + weight * (((response ^ key) >> k) & 1),
      response === key ? 0 : mismatchWeight,
    ),
  );
}

/** The rules that need no calibration. Each gives every permitted response's score. */
export const SCORING_RULES = {
  exactMatches: getRawScores,
  optionsRight: countCorrectOptions,
  /** +1 for each keyed option marked, and −1 for each distractor marked. */
  plusMinus: (item) =>
    scoreAgainstKey(item, Math.max, (response, key) => countMarks(response & key) - countMarks(response & ~key)),
  /** 1 for the key. Other responses get the penalty that makes the expected score of random marking 0. */
  formulaScore(item) {
    const correctCount = listCorrectResponses(item).length;
    return getRawScores(item).map((score, _, all) => (score === 1 ? 1 : -correctCount / (all.length - correctCount)));
  },
  /** Coombs's rule: +1 for each distractor eliminated. Eliminating all keyed options costs the number of distractors. */
  eliminationScore: (item) =>
    scoreAgainstKey(item, Math.max, (response, key) => {
      const distractorCount = item.options.length - countMarks(key);
      return (
        distractorCount -
        countMarks(response & ~key) -
        (countMarks(key & ~response) * distractorCount) / Math.max(1, countMarks(key))
      );
    }),
} satisfies Record<string, (item: MarkedItem) => number[]>;
