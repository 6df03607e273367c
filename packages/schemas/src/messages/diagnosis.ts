import { type Classifier, CLASSIFIER_NAMES } from '../diagnosis';
import { formatCount, formatInteger, formatList, formatPercent } from '../format';
import type { MessageCatalogue, RenderedMessage } from './types';

const DEFINITION_ERRORS = {
  'q-matrix-required': () => 'A diagnosis needs a Q-matrix.',
  'no-diagnostic-items': () => 'No item of the Q-matrix counts: each is unscored or has one score only.',
  'too-many-profiles': ({ limit }: { limit: number }) =>
    `The Q-matrix allows more than ${formatInteger(limit)} profiles, which is the limit. ` +
    'Use fewer attributes or levels, or give a hierarchy.',
  'attribute-level-too-high': ({ attribute, level, limit }: { attribute: string; level: number; limit: number }) =>
    `Attribute "${attribute}" has the level ${level}; the limit is ${limit}.`,
  'attribute-name-reserved': ({ attribute }: { attribute: string }) =>
    `profiles.csv already has a column "${attribute}"; rename that attribute`,
  'too-many-item-classes': ({ item, classCount, limit }: { item: string; classCount: number; limit: number }) =>
    `Item "${item}" would have ${classCount} classes of profiles; the limit is ${limit}.`,
  'q-row-sum-mismatch': ({ item, rowSum, topScore }: { item: string; rowSum: number; topScore: number }) =>
    `the row of item "${item}" sums to ${rowSum}, but its top score is ${topScore}`,
  'additive-rule-inapplicable': (_, { formatSetting }) =>
    'The additive rule needs the two to be equal. Correct the row (`itemwise validate-q-matrix` can suggest how), ' +
    `declare the item's scores in the items file, or choose another ${formatSetting('rule')}.`,
  'ideal-responses-missing-attribute': ({ attribute }: { attribute: string }) =>
    `there is no column for attribute "${attribute}"`,
  'ideal-responses-missing-item': ({ item }: { item: string }) => `there is no column for item "${item}"`,
  'rule-with-ideal-responses': () => 'Give either a rule or a table of ideal responses, not both.',
  'ideal-responses-with-option-or-step-rows': () =>
    'a table of ideal responses cannot be used with a Q row for each option or step',
  'rule-with-option-rows': ({ rule }: { rule: string }, { formatSetting }) =>
    `Every item has a Q row for each option, so ${formatSetting('rule', rule)} applies to none.`,
  'q-matrix-options-of-scored-item': ({ item }: { item: string }) =>
    `item "${item}" has a row for each option, so the items file must give its format, options and key`,
  'q-matrix-steps-of-marked-item': ({ item }: { item: string }) =>
    `item "${item}" has a row for each step, but it has options and no scores`,
  'q-matrix-row-limit-exceeded': ({ maxCount }: { maxCount: number }) =>
    `a Q-matrix may have at most ${formatInteger(maxCount)} rows`,
  'q-matrix-mixed-rows': ({ item }: { item: string }) =>
    `item "${item}" must have one row, or a row for each option, or a row for each step, and not a mixture`,
  'q-matrix-unknown-option': ({ item, option }: { item: string; option: string }) =>
    `item "${item}" has no option "${option}"`,
  'q-matrix-invalid-step': ({ text }: { text: string }) => `"${text}" is not a step: 1, 2, 3 and so on`,
  'q-matrix-missing-step': ({ item, step }: { item: string; step: number }) =>
    `item "${item}" has no row for step ${step}`,
  'q-matrix-step-count-mismatch': (counts: { item: string; stepCount: number; scoreCount: number }) =>
    `item "${counts.item}" has rows for ${formatCount(counts.stepCount, 'step')}, so it must have ` +
    `${counts.stepCount + 1} scores, but it has ${counts.scoreCount}`,
  'q-matrix-misconception-without-option': ({ item }: { item: string }) =>
    `a misconception belongs to an option, and this row of item "${item}" names none`,
  'q-rows-already-split': (_, { formatSetting }) =>
    `${formatSetting('qRows')} applies only to a Q-matrix with one row per item, and without item definitions.`,
  'attribute-noise-with-option-rows': (_, { formatSetting }) =>
    `${formatSetting('noise', 'attribute')} does not apply to items with a Q row for each option.`,
  'validation-with-ideal-responses': () =>
    'The Q-matrix cannot be validated with a table of ideal responses, which overrides its rows.',
  'design-too-large': ({
    profileCount,
    itemCount,
    limit,
  }: {
    profileCount: number;
    itemCount: number;
    limit: number;
  }) =>
    `A design lists at most ${formatInteger(limit)} ideal scores, ` +
    `and this one has ${profileCount} profiles × ${itemCount} items.`,
} satisfies MessageCatalogue;

const FIT_ERRORS = {
  'no-diagnostic-responses': () => 'Nobody answered an item of the Q-matrix.',
  'rule-requires-likelihood-classifier': ({ rule }: { rule: string }) =>
    `The ${rule} rule has no ideal responses to measure from, so it needs the likelihood classifier.`,
  'too-few-examinees-for-latent-classes': (
    { examineeCount, minimum }: { examineeCount: number; minimum: number },
    { formatSetting, frontEnd },
  ) =>
    `Too few examinees to fit the likelihood classifier: ${examineeCount} answered, and it needs at least ${minimum}. ` +
    `Classify them on a saved diagnosis${frontEnd === 'command' ? ` (${formatSetting('diagnosis')})` : ''}, ` +
    `or with ${formatSetting('classifier', 'gdd')} and a ${formatSetting('calibration')}.`,
  'no-item-model-to-select': () => 'There is no model to choose: every item is marked or specifies its model.',
  'diagnosis-rule-for-unknown-item': ({ item }: { item: string }) =>
    `The diagnosis has a rule for an unknown item, "${item}".`,
  'latent-classes-mismatch': () => "The diagnosis's latent classes do not match its items and Q-matrix.",
  'classifier-not-fitted': ({ classifier }: { classifier: Classifier }) =>
    `The diagnosis lacks the fit that it needs for ${CLASSIFIER_NAMES[classifier]}.`,
} satisfies MessageCatalogue;

const WARNINGS = {
  'diagnosis-comparison-skipped': ({ causes }: { causes: RenderedMessage[] }, { formatNested }) =>
    `GDD-P was not run for comparison, because the items cannot be calibrated. ${causes.map(formatNested).join('\n')}`,
  'single-score-items-excluded': ({ items }: { items: string[] }) =>
    `Items with one score only were left out: ${formatList(items)}.`,
  'items-without-q-row-excluded': ({ items }: { items: string[] }) =>
    `Items without a row in the Q-matrix were left out: ${formatList(items)}.`,
  'uncalibrated-items-in-distance': ({ items }: { items: string[] }) =>
    `Items without parameters add nothing to a distance that needs a calibration: ${formatList(items)}.`,
  'profiles-not-identifiable': ({ profileCount, patternCount }: { profileCount: number; patternCount: number }) =>
    `The test cannot tell all profiles apart: its ${profileCount} profiles have only ${patternCount} different ideal ` +
    'responses. The design command names them, and items that would distinguish them.',
  'profiles-not-identifiable-on-forms': ({ forms }: { forms: string[] }) =>
    `Some forms cannot tell all profiles apart: ${formatList(forms)}.`,
  'diagnosis-not-linked': () =>
    'No item has the same Q row, key and scores as in the earlier diagnosis, so skills cannot be compared with its results.',
  'diagnosis-not-converged': () => 'The fit did not converge, so the profiles may be wrong.',
  'comparison-calibration-not-converged': () =>
    'The calibration did not converge, so do not rely on the comparison with GDD-P.',
  'latent-classes-underidentified': (counts: { examineeCount: number; profileCount: number; itemCount: number }) =>
    `With only ${formatCount(counts.examineeCount, 'examinee')}, the data cannot identify a latent class model of ` +
    `${counts.profileCount} profiles and ${counts.itemCount} items. ` +
    'Its probabilities and the estimated accuracy are rough guides, not estimates.',
  'frequent-profile-ties': ({ classifier, proportion }: { classifier: Classifier; proportion: number }) =>
    `The test cannot support a full diagnosis: ${formatPercent(proportion)} of examinees fit several profiles equally ` +
    `well (${CLASSIFIER_NAMES[classifier]}). Their undecided levels are left blank.`,
  'low-profile-accuracy': ({ accuracy }: { accuracy: number }) =>
    `The test cannot support decisions on whole profiles: only about ${formatPercent(accuracy)} of them are right.`,
  'low-attribute-accuracy': ({ attributes, accuracies }: { attributes: string[]; accuracies: number[] }) =>
    'The test cannot support decisions on these attributes: ' +
    `${formatList(attributes.map((name, k) => `${name} (${formatPercent(accuracies[k])} right)`))}.`,
} satisfies MessageCatalogue;

export const DIAGNOSIS_MESSAGES = { ...DEFINITION_ERRORS, ...FIT_ERRORS, ...WARNINGS };
