import { formatCount, formatDecimal, formatList } from '../format';
import type { MessageCatalogue } from './types';

export interface ItemNames {
  items: string[];
}

/** A set of items that shares none with the rest of the test, and the named forms that contain them. */
export interface TestComponent {
  items: string[];
  forms: string[];
}

const MAX_LISTED_NAMES = 5;
const READING_REMEDY = 'Read the responses with the calibration as their definition.';

function describeComponent({ items, forms }: TestComponent): string {
  return forms.length > 0
    ? `[forms ${formatList(forms, MAX_LISTED_NAMES)}]`
    : `[items ${formatList(items, MAX_LISTED_NAMES)}]`;
}

/** Errors and warnings from calibration, linking and scoring. */
export const ESTIMATION_MESSAGES = {
  // Errors
  'calibration-ambiguous-blanks': ({ items }: ItemNames, { formatSetting }) =>
    `More than a third of examinees left these items blank: ${formatList(items)}. ` +
    `If examinees were given different items, say which with ${formatSetting('forms')}, or use ${formatSetting('blank', 'not-administered')}. ` +
    `If they skipped them, use ${formatSetting('blank', 'omitted')}.`,
  'model-fits-no-item': ({ model, hasMarkedItems }: { model: string; hasMarkedItems: boolean }, { formatSetting }) =>
    `No item of this test can be fitted with ${formatSetting('model', model)}. ` +
    (hasMarkedItems
      ? 'Marked items take rasch, 2pl or 3pl, which score them right or wrong. Leave the setting out for the option model.'
      : 'It does not apply to an item that states its own model, and 3pl applies only to items with two scores.'),
  'models-not-comparable': () =>
    'Marked items are scored right or wrong under rasch, 2pl and 3pl, so their likelihoods cannot be compared with those of other models.',
  'calibration-too-few-examinees': ({ examineeCount, minimum }: { examineeCount: number; minimum: number }) =>
    `Too few examinees to estimate anything: ${examineeCount} answered, and a calibration needs at least ${minimum}.`,
  'calibration-too-few-items': ({ itemCount, minimum }: { itemCount: number; minimum: number }) =>
    `Too few items to identify the model: ${formatCount(itemCount, 'item')} can be calibrated, and at least ${minimum} are needed. ` +
    'An item counts if it is scored and enough examinees answered it, not all alike.',
  'calibration-disconnected-design': ({ components }: { components: TestComponent[] }) =>
    `These parts of the test have no item in common, so they cannot be put on one scale: ${formatList(components.map(describeComponent), MAX_LISTED_NAMES)}. ` +
    'Calibrate them apart, or link them through common items or anchors.',
  'too-many-populations': (
    { column, populationCount, limit }: { column: string; populationCount: number; limit: number },
    { formatSetting },
  ) =>
    `${formatSetting('population', column)} has ${formatCount(populationCount, 'value')}, and a calibration can have at most ${limit} populations. ` +
    'Name a column with broader groups.',
  'no-usable-anchors': ({ unansweredItems, changedItems }: { unansweredItems: string[]; changedItems: string[] }) => {
    const reasons = [
      unansweredItems.length > 0 && `nobody answered ${formatList(unansweredItems)}`,
      changedItems.length > 0 && `the key, options or scores of ${formatList(changedItems)} have changed`,
    ];
    return `No anchor links these responses to the earlier scale: ${reasons.filter(Boolean).join('; ')}.`;
  },
  'responses-lack-forms': () =>
    `In this calibration, examinees were given different items, but the responses were read as if all had the same. ${READING_REMEDY}`,
  'responses-lack-items': ({ items }: ItemNames) =>
    `The responses lack the calibration's items ${formatList(items)}. ${READING_REMEDY}`,

  // Warnings
  'uncalibrated-no-answers': ({ items }: ItemNames) =>
    `Not calibrated, because nobody answered them: ${formatList(items)}.`,
  'uncalibrated-few-answers': ({ items, minimum }: ItemNames & { minimum: number }) =>
    `Not calibrated, because fewer than ${minimum} answered them: ${formatList(items)}.`,
  'uncalibrated-constant-answers': ({ items }: ItemNames) =>
    `Not calibrated, because everyone gave the same answer: ${formatList(items)}.`,
  'anchors-unanswered': ({ items }: ItemNames) =>
    `Anchors that link nothing, because nobody answered them: ${formatList(items)}.`,
  'anchors-changed': ({ items }: ItemNames) =>
    `Not used as anchors, because their key, options or scores have changed: ${formatList(items)}.`,
  'anchors-released': ({ items }: ItemNames) =>
    `Anchors that had drifted, and were estimated anew: ${formatList(items)}.`,
  'anchors-majority-drifted': () =>
    'More than half of the anchors have drifted, so the link to the earlier scale is in doubt.',
  'few-answers-per-parameter': ({ items, minimum }: ItemNames & { minimum: number }) =>
    `Too few answers for dependable estimates (under ${minimum} to each parameter): ${formatList(items)}.`,
  'low-reliability': ({ minimum }: { minimum: number }) =>
    `The reliability is under ${formatDecimal(minimum, 2)}, so these scores say little more than those of random answers would. Check that the key belongs to these responses.`,
  'empty-category-without-priors': ({ items }: ItemNames) =>
    `Nobody chose some category, so without priors its parameters have no finite estimate: ${formatList(items)}.`,
  'calibration-invalid-marks': ({ items, responseCount }: ItemNames & { responseCount: number }) =>
    `${formatCount(responseCount, 'response')} had marks that the format does not permit, and count as omitted, on: ${formatList(items)}.`,
  'unbounded-slopes': ({ items }: ItemNames, { formatSetting }) =>
    `The data do not identify the model: slopes grow without bound on ${formatList(items)}. Use ${formatSetting('priors', 'weak')}, or more examinees.`,
  'calibration-not-converged': ({ maxIterations }: { maxIterations: number }) =>
    `The fit did not converge in ${maxIterations} iterations. Do not rely on its numbers.`,
  'information-not-positive-definite': () =>
    'The data do not identify the model: the likelihood has no maximum where the fit ended. Use a simpler model, or more examinees.',
} satisfies MessageCatalogue;
