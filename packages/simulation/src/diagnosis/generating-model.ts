import {
  createBlueprint,
  createDiagnosticTest,
  type DiagnosticItem,
  getDiagnosticItemModel,
  inferPlannedItems,
  type ProfileSpace,
} from '@itemwise/classification';
import { type Random, sum } from '@itemwise/numerics';
import { countMarks } from '@itemwise/responses';
import { type Rule, RULES, type TestDefinition } from '@itemwise/schemas';

export const GENERATING_RULES = [...RULES, 'mixed'] as const;
export type GeneratingRule = (typeof GENERATING_RULES)[number];

/** Under `mixed`, items get these rules in turn. */
const MIXED_RULES: Rule[] = ['conjunctive', 'disjunctive', 'main-effects', 'saturated'];

export interface GeneratingItem extends DiagnosticItem {
  /** Under a rule without ideal scores: for each mask of met requirements, the probability that the ideal score is the top one. */
  successByMask?: number[];
}

export interface GeneratingTest {
  space: ProfileSpace;
  items: GeneratingItem[];
}

/** Each requirement has a weight drawn from U(0.2, 1), and the weights are normalised. */
function drawMainEffects(requirementCount: number, random: Random): number[] {
  const weights = Array.from({ length: requirementCount }, () => 0.2 + 0.8 * random.uniform());
  return Array.from(
    { length: 2 ** requirementCount },
    (_, mask) => sum(weights.filter((_, n) => (mask >> n) & 1)) / sum(weights),
  );
}

/** Sorted U(0, 1) draws go to the masks in order of their number of met requirements, which is monotone. */
function drawSaturatedEffects(requirementCount: number, random: Random): number[] {
  const masks = [...random.permutation(2 ** requirementCount)].sort((a, b) => countMarks(a) - countMarks(b));
  const sortedValues = [0, ...masks.slice(2).map(() => random.uniform()), 1].sort((a, b) => a - b);
  return masks.map((_, mask) => sortedValues[masks.indexOf(mask)]);
}

/** The items that generate responses. An item whose rule has ideal scores has exactly those scores. */
export function createGeneratingTest(design: TestDefinition, rule: GeneratingRule, random: Random): GeneratingTest {
  const statedRule = rule === 'mixed' ? 'conjunctive' : rule;
  const blueprint = createBlueprint(inferPlannedItems(design, statedRule), design, {
    rule: statedRule === 'additive' ? 'by-scores' : statedRule,
  });
  const rules = blueprint.rules.map((itemRule, j) =>
    rule === 'mixed' && itemRule.rule === statedRule
      ? { ...itemRule, rule: MIXED_RULES[j % MIXED_RULES.length] }
      : itemRule,
  );
  const { space, items } = createDiagnosticTest({ ...blueprint, rules });
  return {
    space,
    items: items.map((item): GeneratingItem => {
      const { hasIdealScores, isNominal } = getDiagnosticItemModel(item.rule);
      if (isNominal) return item;
      if (hasIdealScores) return { ...item, scores: item.idealScores };
      const drawEffects = item.rule.rule === 'saturated' ? drawSaturatedEffects : drawMainEffects;
      const successByMask = drawEffects(item.partition.support.length, random);
      return { ...item, successByMask, idealScores: item.partition.keys.map((mask) => successByMask[mask]) };
    }),
  };
}

/**
 * The expected index into `scores` of the ideal score, given whether each requirement is met. It is fractional only on a
 * dichotomous item, where it is the probability of the top score.
 */
export function computeIdealIndex(
  { item, row, rule, scores, successByMask }: GeneratingItem,
  isMet: boolean[],
): number {
  const { condensation, computeIdealScore } = getDiagnosticItemModel(rule);
  if (!condensation) throw new Error(`Expected a rule with a condensation; received "${rule.rule}".`);
  const weights = row.filter(Boolean).map((level, n) => (isMet[n] ? condensation.getWeight(level, n) : 0));
  const key = condensation.toKey(sum(weights), weights.length);
  if (successByMask) return successByMask[key];
  // Under a hierarchy, the sum may not be an ideal score, so the nearest ideal score is used.
  const distances = scores.map((score) => Math.abs(score - computeIdealScore(rule, row, key, item)));
  return distances.indexOf(Math.min(...distances));
}
