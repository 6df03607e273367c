import { AbilityPosteriors } from './eap';
import {
  countCategories,
  getRawScores,
  type ItemCredit,
  recodeResponses,
  type Responses,
  sumCredit,
} from '@itemwise/responses';
import { computeWeightedHamming, getExactMatchSlope, isKeyedItem, SCORING_RULES } from '@itemwise/model';
import { mean } from '@itemwise/numerics';
import type { CalibratedItem, Calibration, MarkedItem, MarkScores, OmitCredit, Scores } from '@itemwise/schemas';
import { computeOmissionWeights } from '../e-step/omission-category';
import { contributesToAbility, createScoringScale } from './calibration-scale';

type ScoreDirection = 'highest' | 'lowest';
type MarkRule = (item: CalibratedItem & MarkedItem) => number[];

/** An omission gets the mean score of the responses that `omitCredit` names, or the worst score under `lowest`. */
function computeItemCredit(
  item: CalibratedItem,
  scores: number[],
  omitCredit: OmitCredit,
  direction: ScoreDirection = 'highest',
): ItemCredit | undefined {
  if (scores.length === 0 || item.status === 'pretest' || item.status === 'dropped') return undefined;
  const worstScore = direction === 'highest' ? Math.min(...scores) : Math.max(...scores);
  const bestScore = direction === 'highest' ? Math.max(...scores) : Math.min(...scores);
  if (item.status === 'credited')
    return { categories: scores.map(() => bestScore), blank: bestScore, invalid: bestScore };
  const weights = omitCredit === 'lowest' ? undefined : computeOmissionWeights(item, omitCredit);
  const omitted = weights ? mean(scores.filter((_, c) => weights[c] > 0)) : worstScore;
  return { categories: scores, blank: omitted, invalid: omitted };
}

/** The responses must be on the calibration's items. */
export function computeRawScores(
  responses: Responses,
  { items }: Calibration,
  omitCredit: OmitCredit,
): Pick<Scores, 'rawScore' | 'omitted' | 'invalid'> {
  const countMissing = (blank: number): Float64Array =>
    sumCredit(
      responses,
      items.map((item) =>
        item.status === 'scored'
          ? { categories: new Float64Array(countCategories(item)), blank, invalid: 1 }
          : undefined,
      ),
    );
  const omitted = countMissing(1);
  return {
    rawScore: sumCredit(
      responses,
      items.map((item) => computeItemCredit(item, getRawScores(item), omitCredit)),
    ),
    omitted,
    invalid: omitted.some((blanks) => blanks > 0) ? countMissing(0) : omitted.slice(),
  };
}

/** The EAP of a response at each distance, which has the statistic s = s(key) − distance on the marked items. */
function computeHammingAbilities(
  responses: Responses,
  calibration: Calibration,
  distances: Float64Array,
): Float64Array {
  const items = calibration.items
    .filter((item) => item.format !== 'scored')
    .filter((item) => contributesToAbility(item) && !isKeyedItem(item));
  const marked = recodeResponses(responses, items);
  const keySlopes = items.map((item) =>
    item.options.reduce(
      (total, option, k) => total + (item.key.includes(option) ? item.parameters[k].estimate : 0),
      getExactMatchSlope(item) ?? 0,
    ),
  );
  const keyStatistics = marked.forms.map((form) => form.reduce((total, j) => total + keySlopes[j], 0));
  const statistics = distances.map((distance, i) => keyStatistics[marked.examineeForms[i]] - distance);
  return new AbilityPosteriors(createScoringScale(calibration, 'lowest', items)).estimateEap(marked, statistics).theta;
}

/** The scores on marked items, if there are any. The responses must be on the calibration's items. */
export function computeMarkScores(
  responses: Responses,
  calibration: Calibration,
  omitCredit: OmitCredit,
): MarkScores | undefined {
  const { items } = calibration;
  if (items.every(({ format }) => format === 'scored')) return undefined;
  const sumRuleScores = (rule: MarkRule, direction?: ScoreDirection): Float64Array =>
    sumCredit(
      responses,
      items.map((item) =>
        item.format === 'scored' ? undefined : computeItemCredit(item, rule(item), omitCredit, direction),
      ),
    );
  const distances = sumRuleScores(computeWeightedHamming, 'lowest');
  // Only the option model gives each option a weight.
  const hasWeights = items.some((item) => item.format !== 'scored' && !isKeyedItem(item));
  return {
    weightedHamming: hasWeights ? distances : distances.fill(NaN),
    hammingTheta: hasWeights ? computeHammingAbilities(responses, calibration, distances) : distances.slice(),
    exactMatches: sumRuleScores(SCORING_RULES.exactMatches),
    optionsRight: sumRuleScores(SCORING_RULES.optionsRight),
    plusMinus: sumRuleScores(SCORING_RULES.plusMinus),
    formulaScore: sumRuleScores(SCORING_RULES.formulaScore),
    eliminationScore: sumRuleScores(SCORING_RULES.eliminationScore),
  };
}
