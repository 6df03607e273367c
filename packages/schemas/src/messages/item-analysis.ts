import { formatCount, formatList, formatPercent } from '../format';
import type { MessageCatalogue, RenderedMessage } from './types';

type ItemRest = { itemRest: number };
type Proportion = { proportion: number };
type Difficulty = { difficulty: number; isPolytomous: boolean };

const describeItemRest = (itemRest: number): string => `item-rest correlation ${itemRest.toFixed(2)}`;

function describeDifficulty({ difficulty, isPolytomous }: Difficulty): string {
  return isPolytomous
    ? `the mean score is ${formatPercent(difficulty)} of the way from the lowest to the highest`
    : `${formatPercent(Math.min(0.99, Math.max(0.01, difficulty)))} got it right`;
}

/** The text of each `FlagCode`. It omits the item's name, which the front end displays beside it. */
const ITEM_FLAG_MESSAGES = {
  /** Both keys are in the notation of the items file, where a key that marks no option is empty. */
  'likely-miskey': ({ key, suggestedKey }: { key: string; suggestedKey: string }) =>
    `The key may be wrong: answering ${suggestedKey || 'all false'} goes with a high score on the other items more than the key, ${key || 'all false'}, does.`,
  'likely-reversed': ({ itemRest, categoryCount }: ItemRest & { categoryCount: number }) =>
    `${categoryCount === 2 ? 'The key may be wrong, or the scores reversed' : 'The scores may be reversed'}: those who do well on the other items score lower here (${describeItemRest(itemRest)}).`,
  'negative-discrimination': ({ itemRest }: ItemRest) =>
    `Those who do well on the other items do worse here (${describeItemRest(itemRest)}).`,
  'low-discrimination': ({ itemRest }: ItemRest) =>
    `It hardly tells abler examinees from weaker ones (${describeItemRest(itemRest)}).`,
  /** `mantelHaenszel` is absent if only the model-based test detected DIF. */
  dif: ({
    focalGroup,
    referenceGroup,
    mantelHaenszel,
  }: {
    focalGroup: string;
    referenceGroup: string;
    mantelHaenszel?: { etsClass: 'B' | 'C'; favoursFocalGroup: boolean };
  }) => {
    if (!mantelHaenszel)
      return `Group "${focalGroup}" answers it differently from group "${referenceGroup}" at the same ability.`;
    const { etsClass, favoursFocalGroup } = mantelHaenszel;
    return `It is ${favoursFocalGroup ? 'easier' : 'harder'} for group "${focalGroup}" than for group "${referenceGroup}" at the same raw score (${etsClass === 'C' ? 'large' : 'moderate'} DIF, ETS class ${etsClass}).`;
  },
  'nobody-answered': ({ administeredCount }: { administeredCount: number }) =>
    administeredCount === 0 ? 'Nobody was given it.' : 'Nobody answered it.',
  'few-answers': ({ answerCount }: { answerCount: number }) =>
    `Its statistics rest on only ${formatCount(answerCount, 'answer')}.`,
  'everyone-right': () => 'Everyone who answered got it right, so it tells nobody apart.',
  'nobody-right': () => 'Nobody got it right. Check the key.',
  'same-answer': () => 'Everyone who answered gave the same answer, so it tells nobody apart.',
  'doubtful-option': ({ option, keyed, itemRest }: ItemRest & { option: string; keyed: boolean }) =>
    `Option ${option} is ${keyed ? 'in' : 'not in'} the key, but abler examinees choose it ${keyed ? 'less' : 'more'} often (correlation ${itemRest.toFixed(2)}).`,
  misfit: ({ rmsd }: { rmsd: number }) =>
    `The answers depart from the model's curves, by about ${formatPercent(rmsd)} of the item's range.`,
  'local-dependence': ({ pairs }: { pairs: { otherItem: string; q3: number }[] }) => {
    const descriptions = pairs.map(({ otherItem, q3 }) => `${otherItem} (Q3 ${q3.toFixed(2)})`);
    return `Its answers go with those to ${formatList(descriptions, 3)} more than ability explains.`;
  },
  'often-omitted': ({ proportion }: Proportion) =>
    `${formatPercent(proportion)} of those who were given it left it blank.`,
  'invalid-marks': ({ proportion }: Proportion) =>
    `${formatPercent(proportion)} marked it in a way that its format does not permit. Check the format and the key.`,
  'very-easy': (parameters: Difficulty) => `It is very easy: ${describeDifficulty(parameters)}.`,
  'very-hard': (parameters: Difficulty) => `It is very hard: ${describeDifficulty(parameters)}.`,
  'unused-option': ({ labels, kind }: { labels: string[]; kind: 'score' | 'option' }) =>
    `Nobody ${kind === 'score' ? 'got the score' : 'chose option'} ${formatList(labels)}.`,
} satisfies MessageCatalogue;

/** The text of each `TestFlagCode`. */
const TEST_FLAG_MESSAGES = {
  'all-zero-examinees': ({ proportion, expectedProportion }: Proportion & { expectedProportion: number }) =>
    `${formatPercent(proportion)} of examinees have zero on every item, where the other scores predict ${formatPercent(expectedProportion)}. ` +
    'If they were absent, remove their rows or leave their cells blank: as zeros they distort the slopes and every score.',
  'speeded-blanks': ({ proportion }: Proportion, { formatSetting }) =>
    `${formatPercent(proportion)} of examinees left the last items blank, as if they ran out of time. Items not reached count against them. ` +
    `If speed is no part of what the test measures, use ${formatSetting('notReached', 'not-administered')}.`,
  'speeded-zeros': ({ proportion }: Proportion, { formatSetting }) =>
    `${formatPercent(proportion)} of examinees end in a run of zeros, more than their other answers explain, as if they ran out of time. ` +
    `If items not reached were coded as 0, they distort the last items' slopes: export them as blanks, and choose a rule with ${formatSetting('notReached')}.`,
} satisfies MessageCatalogue;

/** Flags, and errors and notes from item analysis and model comparison. */
export const ITEM_ANALYSIS_MESSAGES = {
  ...ITEM_FLAG_MESSAGES,
  ...TEST_FLAG_MESSAGES,
  'dif-reference-needs-group': (_, { formatSetting }) =>
    `${formatSetting('referenceGroup')} is a value of the group column. Name that column with ${formatSetting('group')}.`,
  'dif-reference-not-eligible': (group: {
    referenceGroup: string;
    examineeCount: number;
    eligibleGroups: string[];
    minGroupSize: number;
  }) =>
    `The reference group "${group.referenceGroup}" has ${formatCount(group.examineeCount, 'examinee')}, and needs at least ${group.minGroupSize}. ` +
    `These groups have enough: ${formatList(group.eligibleGroups)}.`,
  'dif-too-few-groups': ({ column, minGroupSize }: { column: string; minGroupSize: number }) =>
    `No DIF was looked for: column "${column}" lacks two groups of at least ${formatCount(minGroupSize, 'examinee')}.`,
  'dif-too-many-groups': ({ groups, maxGroupCount }: { groups: string[]; maxGroupCount: number }) =>
    `Groups left out of DIF, which compares only the largest ${maxGroupCount}: ${formatList(groups)}.`,
  'dif-small-groups': ({ groups, minGroupSize }: { groups: string[]; minGroupSize: number }) =>
    `Groups left out of DIF, having fewer than ${formatCount(minGroupSize, 'examinee')}: ${formatList(groups)}.`,
  'review-column-missing': ({ role, column }: { role: 'group' | 'weight'; column: string }) =>
    `The calibration's ${role} column "${column}" is not in these responses, and was not used.`,
  'review-no-parameters': () => 'The calibration has no item with parameters.',
  'review-no-answers': () => "Nobody answered any of the calibration's items.",
  'fold-not-calibrated': ({ causes }: { causes: RenderedMessage[] }, { formatNested }) =>
    `With a fold held out, the rest cannot be calibrated. Use more folds, or 0. ${causes.map(formatNested).join('\n')}`,
} satisfies MessageCatalogue;
