// Marked items that are scored right or wrong by their key, under the Rasch, 2PL or 3PL model.
import { sum } from '@itemwise/numerics';
import { getRawScores, INVALID, type Responses } from '@itemwise/responses';
import { type Item, isDichotomousModel, type MarkedItem } from '@itemwise/schemas';
import type { ItemModel } from '../item-model';

/** Whether `item` is a marked item with a model of right and wrong answers. */
export function isKeyedItem(item: Item): boolean {
  return item.format !== 'scored' && isDichotomousModel(item.model);
}

/** Converts a keyed item to a scored item with the scores 0 and 1. Any other item is returned unchanged. */
export function collapseKeyedItem<AnyItem extends Item>(item: AnyItem): AnyItem {
  if (!isKeyedItem(item)) return item;
  const { options, key, ...fields } = item as MarkedItem;
  return { ...fields, format: 'scored', scores: [0, 1] } as AnyItem;
}

/** Applies `collapseKeyedItem` to each item, and recodes its responses to 0 and 1. */
export function collapseKeyedResponses(responses: Responses): Responses {
  const { items, forms, examineeForms, offsets } = responses;
  if (!items.some(isKeyedItem)) return responses;
  const scoresByItem = items.map((item) => (isKeyedItem(item) ? Uint16Array.from(getRawScores(item)) : undefined));
  const cells = responses.cells.slice();
  for (let i = 0; i < examineeForms.length; i++) {
    const form = forms[examineeForms[i]];
    for (let k = 0, cellIndex = offsets[i]; k < form.length; k++, cellIndex++) {
      const scores = scoresByItem[form[k]];
      if (scores && cells[cellIndex] < INVALID) cells[cellIndex] = scores[cells[cellIndex]];
    }
  }
  return { ...responses, items: items.map(collapseKeyedItem), cells };
}

/**
 * Extends `dichotomous`, the model of the collapsed item, to every permitted response of `item`: responses with the same
 * score are equally probable. The likelihood of θ and of the parameters differs only by a constant factor, so fits and
 * fit statistics use the collapsed item.
 */
export function createKeyedModel(item: MarkedItem, dichotomous: ItemModel): ItemModel {
  const scores = getRawScores(item);
  const responseCounts = [scores.length - sum(scores), sum(scores)];
  const parameterCount = dichotomous.parameters.length;
  const first = new Float64Array(2);
  const second = new Float64Array(2);
  const gradients = new Float64Array(2 * parameterCount);
  return {
    ...dichotomous,
    item,
    categories: scores.length,
    logLinear: undefined,
    computeStartingValues(counts) {
      const correctCount = sum(counts.filter((_, c) => scores[c] === 1));
      return dichotomous.computeStartingValues(Float64Array.of(sum(counts) - correctCount, correctCount));
    },
    computeProbabilities(values, theta, out) {
      dichotomous.computeProbabilities(values, theta, first);
      scores.forEach((score, c) => (out[c] = first[score] / responseCounts[score]));
    },
    computeGradients(values, theta, out) {
      dichotomous.computeGradients(values, theta, gradients);
      scores.forEach((score, c) =>
        out.set(gradients.subarray(score * parameterCount, (score + 1) * parameterCount), c * parameterCount),
      );
    },
    computeThetaDerivatives(values, theta, firstOut, secondOut) {
      dichotomous.computeThetaDerivatives(values, theta, first, second);
      scores.forEach((score, c) => {
        firstOut[c] = first[score];
        secondOut[c] = second[score];
      });
    },
  };
}
