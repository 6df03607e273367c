import { countCorrectOptions, getRawScores, listPermittedResponses } from '@itemwise/responses';
import type { Item, ItemCurve } from '@itemwise/schemas';

/** A binary function of the response: whether it has a given score, selects a given option, or matches the key. */
export interface Indicator extends Pick<ItemCurve, 'kind' | 'label' | 'keyed'> {
  /** 1 or 0 for each category. */
  values: number[];
}

/** An indicator for each score of a scored item, or for each option of a marked one. */
export function getOptionIndicators(item: Item): Indicator[] {
  if (item.format === 'scored') {
    return item.scores.map((score, c) => ({
      kind: 'score',
      label: String(score),
      keyed: c === item.scores.length - 1,
      values: item.scores.map((other) => Number(other === score)),
    }));
  }
  const responses = listPermittedResponses(item);
  return item.options.map((label, k) => ({
    kind: 'option',
    label,
    keyed: item.key.includes(label),
    values: responses.map((response) => (response >> k) & 1),
  }));
}

/**
 * The score of each category in fit statistics: the category index for a scored item, 0 or 1 for a `single` item, and
 * otherwise the number of correctly marked options.
 */
export function getFitScores(item: Item): number[] {
  if (item.format === 'scored') return [...item.scores.keys()];
  return item.format === 'single' ? getRawScores(item) : countCorrectOptions(item);
}

export function getScoreRange(scores: readonly number[]): number {
  return scores.length > 0 ? Math.max(...scores) - Math.min(...scores) : 0;
}
