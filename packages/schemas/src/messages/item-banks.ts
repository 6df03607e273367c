import { formatDecimal, formatList } from '../format';
import type { ItemNames } from './estimation';
import type { MessageCatalogue } from './types';

const ITEM_BANK_PROBLEMS = {
  'foreign-column':
    'this column belongs to another parameterisation; give a, b or b1, b2…, and c, as in a·(θ − b), or a table as mirt writes it',
  'two-guessing-columns':
    'with both c and g, c could be an intercept or the lower asymptote; keep only the lower asymptote',
  'location-and-steps': 'with both b and b1, the steps could be absolute or relative to b; give only absolute steps',
  'polytomous-model': 'b1, b2… could be thresholds or steps; add a column "model" that says graded, gpcm or pcm',
  'unknown-model': 'the model must be rasch, 2pl, 3pl, graded, gpcm or pcm',
  'unsupported-model':
    'only the Rasch, 2PL, 3PL, graded and partial credit models can be read, with no upper asymptote',
  multidimensional: 'the item has several dimensions, and only one can be read',
  'groups-differ': "the item's parameters differ between groups; keep only one group's rows",
  'no-difficulty': 'the item needs b, or b1, b2… without a gap',
  'no-slope': 'the item needs a, unless its model is rasch or pcm',
  guess: 'c must be at least 0 and below 1, and is only for the model 3pl; convert an intercept with b = −c / a',
  unordered: "a graded item's thresholds must rise; if these are intercepts, convert them with b = −d / a",
  'not-number': 'this is not a number',
  'row-length': "the number of values does not fit the item's model and categories",
  'invalid-item': "the item's status, scores, format, options, key or parameters are not as item-bank.csv has them",
  'invalid-rules': 'the scoring rules are not as item-bank.csv has them',
  'other-logistic-constant': 'the table states another logistic constant than the one that was given',
  'no-items': 'the table has no items',
};
export type ItemBankProblem = keyof typeof ITEM_BANK_PROBLEMS;

/** Errors and warnings about item banks, the choice of anchors and linking constants. */
export const ITEM_BANK_MESSAGES = {
  'item-bank-invalid': ({ problem }: { problem: ItemBankProblem }) => ITEM_BANK_PROBLEMS[problem],
  'logistic-constant-invalid': (_, { formatSetting }) =>
    `${formatSetting('logisticConstant')} must be positive, and applies only to an item bank in the form a, b, c`,
  'item-bank-without-domains': (_, { formatSetting }) =>
    `A table of parameters has no model of the domains, so there are no subscores. To get them, calibrate with the table as ${formatSetting('anchors')}.`,
  'item-bank-ambiguous-blanks': ({ items }: ItemNames, { formatSetting }) =>
    `Over a third of the examinees have no answer to ${formatList(items)}, and a table of parameters has no forms. If they were not given those items, ` +
    `give ${formatSetting('forms')} or ${formatSetting('blank', 'not-administered')}, and otherwise ${formatSetting('blank', 'omitted')}.`,
  'item-bank-ambiguous-scores': (_, { formatSetting }) =>
    `No response is 0 or above an item's highest category, so the scores could count from 0 or from 1. Declare them with ${formatSetting('items')}.`,
  'item-bank-subset': ({ items }: ItemNames) =>
    `The responses lack these items of the bank, which do not count: ${formatList(items)}.`,
  'item-bank-lacks-items': ({ items }: ItemNames) => `The item bank lacks these scored items: ${formatList(items)}.`,
  'item-bank-unconnected': () =>
    'This bank has no item in common with the released windows, so it cannot be shown to be on their scale. Upload it to a new assessment.',
  'setting-needs-anchors': ({ name }: { name: string }, { formatSetting }) =>
    `${formatSetting(name)} needs ${formatSetting('anchors')}.`,
  'anchor-items-unusable': ({ items }: ItemNames, { formatSetting }) =>
    `${formatSetting('anchorItems')} names items that are not scored in this test, have no earlier parameters, or have changed: ${formatList(items)}.`,
  'anchors-on-different-scales': ({ slope, intercept }: { slope: number; intercept: number }) =>
    `These item parameters are on different scales: their common items give A = ${formatDecimal(slope)} and B = ${formatDecimal(intercept)}, where one scale gives 1 and 0. ` +
    'Calibrate one test with the other as its anchors.',
  'model-overridden-by-anchors': ({ model }: { model: string }, { formatSetting }) =>
    `${formatSetting('model', model)} applies to no item: every item is an anchor, and keeps the other model that it was calibrated with.`,
  'anchors-drifted': ({ items }: ItemNames) =>
    `Anchors that have drifted, and were kept as they are: ${formatList(items)}.`,
  'link-no-common-items': () =>
    'The two calibrations have no scored item in common, with the same options, key and scores.',
} satisfies MessageCatalogue;
