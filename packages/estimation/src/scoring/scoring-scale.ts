import { applyDesign, findLowestCategory, type FittedItem } from '@itemwise/model';
import { dot } from '@itemwise/numerics';
import type { OmitCredit, Population } from '@itemwise/schemas';
import type { Answers } from '../e-step/answers';
import { computeOmissionWeights } from '../e-step/omission-category';
import { joinResponses, type JointResponses } from '../e-step/joint-responses';

/** The inputs to ability estimation other than the responses. They depend only on the calibration. */
export interface ScoringScale {
  /** The items that contribute to ability, on the reporting scale. */
  items: readonly FittedItem[];
  population: Population;
  omitCredit: OmitCredit;
  /** Whether each examinee may have been administered a different set of items. */
  hasIndividualForms: boolean;
  /** The items of each named form, if there are any. */
  forms?: readonly ArrayLike<number>[];
}

export interface Abilities {
  theta: Float64Array;
  se: Float64Array;
}

/** Above this item count, joint-response tables exceed the CPU cache. */
const MAX_ITEMS_TO_JOIN = 120;
/** Few rows contain an omission category, so it should not shorten blocks: four items of four options still fit in one. */
const OMISSION_LIMIT_FACTOR = 2.5;

/**
 * Returns the weights of the item's omission category, if it has one: see `Answers.omissionWeights`. On a scored item,
 * and under `omitCredit: 'lowest'`, an omission is one of the model's categories instead.
 */
export function getOmissionWeights({ model }: FittedItem, { omitCredit }: ScoringScale): Float64Array | undefined {
  if (omitCredit === 'lowest' || model.item.format === 'scored') return undefined;
  return computeOmissionWeights(model.item, omitCredit);
}

/** Block size limits that depend only on the calibration, so that floating-point rounding is batch-independent. */
export function getScoringBlockLimits({ items, hasIndividualForms }: ScoringScale): number[] {
  return items.map(() => (items.length > MAX_ITEMS_TO_JOIN || hasIndividualForms ? 1 : 256));
}

/** Joins responses for scoring, with each omission recoded to the category that `scale.omitCredit` assigns it. */
export function joinResponsesForScoring(answers: Answers, scale: ScoringScale): JointResponses {
  const { items, omitCredit } = scale;
  const omittedAs = items.map((item) => {
    if (getOmissionWeights(item, scale)) return item.model.categories;
    return omitCredit === 'wrong'
      ? computeOmissionWeights(item.model.item, omitCredit).indexOf(1)
      : findLowestCategory(item);
  });
  return joinResponses(
    answers,
    items.map(({ model }, j) => Math.max(model.categories, omittedAs[j] + 1)),
    {
      limits: getScoringBlockLimits(scale).map((limit, j) =>
        omittedAs[j] === items[j].model.categories ? limit * OMISSION_LIMIT_FACTOR : limit,
      ),
      omittedAs,
    },
  );
}

/** Each category's contribution to the sufficient statistic of a log-linear item, the omission category included. */
export function computeScoringSlopes(item: FittedItem, scale: ScoringScale): Float64Array {
  const { model, values } = item;
  if (!model.logLinear)
    throw new Error(`Expected a log-linear model for item "${model.item.name}"; received ${model.name}.`);
  const slopes = applyDesign(model.logLinear.slopes, values);
  const omissionWeights = getOmissionWeights(item, scale);
  return omissionWeights ? Float64Array.of(...slopes, dot(slopes, omissionWeights)) : slopes;
}

/** The items on the standard scale, where the population is N(0, 1). */
export function standardizeItems({ items, population }: ScoringScale): FittedItem[] {
  return items.map(({ model, values }) => ({ model, values: model.rescale(values, population.mean, population.sd) }));
}
