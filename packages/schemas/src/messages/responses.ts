import type { MessageCatalogue } from './types';

/** Errors about the response matrix and item models. */
export const RESPONSE_MESSAGES = {
  'item-format-mismatch': ({
    item,
    readFormat,
    definedFormat,
  }: {
    item: string;
    readFormat: string;
    definedFormat: string;
  }) => `Item "${item}" was read as ${readFormat}, but is defined as ${definedFormat}.`,
  'response-not-in-definition': ({ examineeId, response }: { examineeId: string; response: string }) =>
    `examinee "${examineeId}" answered ${response}, which the item's definition lacks`,
  'carried-column-missing': ({ name, availableNames }: { name: string; availableNames: string[] }) =>
    `The responses have no column "${name}" besides the items. They have: ${availableNames.join(', ') || 'none'}.`,
  'weight-invalid': ({ examineeId, text }: { examineeId: string; text: string }) =>
    `examinee "${examineeId}" has the weight "${text}", which is not a number of 0 or more`,
  'weights-all-zero': () => 'every weight is 0',
  'calibrated-item-too-few-scores': ({ item }: { item: string }) =>
    `In the calibration, item "${item}" has parameters but fewer than two scores.`,
  'calibrated-item-parameter-names': ({ item, expectedNames }: { item: string; expectedNames: string[] }) =>
    `In the calibration, item "${item}" should have the parameters ${expectedNames.join(', ')}, in that order.`,
  'calibrated-item-parameter-range': ({ item }: { item: string }) =>
    `In the calibration, item "${item}" has thresholds out of order, or a guess outside 0 to 1.`,
} satisfies MessageCatalogue;
