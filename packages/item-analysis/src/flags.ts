import { encodeMarks, formatMarks } from '@itemwise/responses';
import {
  type DependentPair,
  type DifGroups,
  FLAG_SEVERITIES,
  FLAG_TITLES,
  type FlagCode,
  type FlagSeverity,
  type GroupDif,
  type Item,
  type ItemFit,
  type ItemFlag,
  type Message,
  renderMessage,
  type TestFlag,
  type TestFlagCode,
} from '@itemwise/schemas';
import type { UnflaggedItem } from './classical/item-statistics';
import { isReversedCorrelation } from './classical/orientation';

/** With fewer responses, easiness, discrimination and option statistics are too imprecise to flag. */
const MIN_ANSWERS = 30;
const MIN_ITEM_REST_CORRELATION = 0.1;
const MAX_NEGATIVE_DISCRIMINATION_Z = -2;
/** An option is doubtful if its item-rest correlation contradicts the key by both this value and this z-score. */
const MIN_DOUBTFUL_CORRELATION = 0.05;
const MIN_DOUBTFUL_Z = 3;
const MAX_DIFFICULTY_INDEX = 0.95;
const MIN_DIFFICULTY_INDEX = 0.1;
const MAX_OMITTED_PROPORTION = 0.1;
const MAX_INVALID_PROPORTION = 0.02;

// Large samples make every test significant, so DIF and misfit flags also require a minimum effect size.
const MAX_MODEL_DIF_P = 0.01;
const MIN_MODEL_DIF_EFFECT = 0.17;
/** From this gap between the groups' means, in SDs, class B needs this p-value in the model-based test. */
const MIN_ABILITY_GAP = 0.25;
const MAX_CONFIRMATION_P = 0.05;
const MAX_MISFIT_P = 0.001;
const MIN_MISFIT_RMSD = 0.03;
const MIN_LARGE_RMSD = 0.1;
const MIN_LARGE_RMSD_ANSWERS = 300;

export function createFlag<Code extends FlagCode | TestFlagCode>(
  severity: FlagSeverity,
  message: Message & { code: Code },
): Omit<TestFlag, 'code'> & { code: Code } {
  const { parameters, message: text } = renderMessage(message);
  return { code: message.code, severity, parameters, message: text };
}

/** Removes falsy entries, and sorts by severity and then by the order of `FLAG_TITLES`. */
export function sortFlags(flags: readonly (ItemFlag | false | undefined)[]): ItemFlag[] {
  const codes = Object.keys(FLAG_TITLES);
  const getRank = ({ severity, code }: ItemFlag): number =>
    FLAG_SEVERITIES.indexOf(severity) * codes.length + codes.indexOf(code);
  return flags.flatMap((flag) => flag || []).sort((left, right) => getRank(left) - getRank(right));
}

/** Formats `key` in the notation of the items file. */
export function formatItemKey({ options }: UnflaggedItem, key: string[]): string {
  const item = {
    name: '',
    status: 'scored',
    format: 'subset',
    options: options.map(({ label }) => label),
    key,
  } as const;
  return formatMarks(item, encodeMarks(item, key));
}

function findKeyFlag(statistics: UnflaggedItem): ItemFlag | undefined {
  const { key, suggestedKey, itemRest, answers, options } = statistics;
  if (key && suggestedKey) {
    const parameters = { key: formatItemKey(statistics, key), suggestedKey: formatItemKey(statistics, suggestedKey) };
    return createFlag('problem', { code: 'likely-miskey', parameters });
  }
  if (itemRest === undefined) return undefined;
  const z = itemRest * Math.sqrt(answers);
  if (!key && isReversedCorrelation(itemRest, answers))
    return createFlag('problem', { code: 'likely-reversed', parameters: { itemRest, categoryCount: options.length } });
  if (z <= MAX_NEGATIVE_DISCRIMINATION_Z)
    return createFlag('problem', { code: 'negative-discrimination', parameters: { itemRest } });
  if (itemRest < MIN_ITEM_REST_CORRELATION && answers >= MIN_ANSWERS)
    return createFlag('warning', { code: 'low-discrimination', parameters: { itemRest } });
  return undefined;
}

function findOptionFlags({ options, answers, format, suggestedKey }: UnflaggedItem): ItemFlag[] {
  const threshold = Math.max(MIN_DOUBTFUL_CORRELATION, MIN_DOUBTFUL_Z / Math.sqrt(answers));
  const kind = format === 'scored' ? 'score' : 'option';
  const flags: ItemFlag[] = options.flatMap(({ label, keyed, itemRest = 0 }) =>
    kind === 'option' && !suggestedKey && (keyed ? -itemRest : itemRest) >= threshold
      ? createFlag('warning', { code: 'doubtful-option', parameters: { option: label, keyed, itemRest } })
      : [],
  );
  const labels = options.filter(({ count }) => count === 0).map(({ label }) => label);
  if (labels.length > 0) flags.push(createFlag('note', { code: 'unused-option', parameters: { labels, kind } }));
  return flags;
}

/** Flags an item whose responses all have the same score. */
function findZeroVarianceFlag(item: Item, { options, answers, difficulty }: UnflaggedItem): ItemFlag | undefined {
  // An item without declared scores has only the observed score, so its range is 0 and `difficulty` is undefined.
  const onlyScore = item.format === 'scored' && item.scores.length === 1 ? item.scores[0] : undefined;
  if (difficulty === 1 || onlyScore === 1) return createFlag('warning', { code: 'everyone-right' });
  if (difficulty === 0 || onlyScore === 0) return createFlag('problem', { code: 'nobody-right' });
  if (options.every(({ count }) => count === 0 || count === answers))
    return createFlag('warning', { code: 'same-answer' });
  return undefined;
}

/** In a small class, a key that almost nobody chose may be the only sign of a miskey, so `very-hard` needs fewer answers. */
function findDifficultyFlag({ difficulty, options, format, answers }: UnflaggedItem): ItemFlag | undefined {
  if (difficulty === undefined) return undefined;
  const parameters = { difficulty, isPolytomous: format === 'scored' && options.length > 2 };
  if (difficulty > MAX_DIFFICULTY_INDEX && answers >= MIN_ANSWERS)
    return createFlag('note', { code: 'very-easy', parameters });
  return difficulty < MIN_DIFFICULTY_INDEX ? createFlag('note', { code: 'very-hard', parameters }) : undefined;
}

/** Whether the mean ability of `group` differs from the reference group's by `MIN_ABILITY_GAP` or more. */
function hasAbilityGap(group: string, { groups }: DifGroups): boolean {
  const [{ mean: referenceMean = 0, sd = 1 }] = groups;
  const mean = groups.find((other) => other.group === group)?.mean ?? referenceMean;
  return Math.abs(mean - referenceMean) >= MIN_ABILITY_GAP * sd;
}

function findDifFlag({ group, mantelHaenszel, model }: GroupDif, difGroups: DifGroups): ItemFlag | undefined {
  const groups = { focalGroup: group, referenceGroup: difGroups.reference };
  // A raw score matches unequal groups imperfectly, which puts sound items with unusual slopes in class B.
  const isUnconfirmed =
    mantelHaenszel?.etsClass === 'B' && model && model.p >= MAX_CONFIRMATION_P && hasAbilityGap(group, difGroups);
  if (mantelHaenszel && mantelHaenszel.etsClass !== 'A' && !isUnconfirmed) {
    const { etsClass, delta, effectSize } = mantelHaenszel;
    const parameters = { ...groups, mantelHaenszel: { etsClass, favoursFocalGroup: (delta ?? effectSize) > 0 } };
    return createFlag(etsClass === 'C' ? 'problem' : 'warning', { code: 'dif', parameters });
  }
  if (model && model.p < MAX_MODEL_DIF_P && model.effectSize >= MIN_MODEL_DIF_EFFECT)
    return createFlag('warning', { code: 'dif', parameters: groups });
  return undefined;
}

/** The flags from classical statistics and DIF. Dropped and credited items are already adjudicated, and get none. */
export function findClassicalFlags(
  item: Item,
  statistics: UnflaggedItem,
  examineeCount: number,
  difGroups?: DifGroups,
): ItemFlag[] {
  if (item.status === 'dropped' || item.status === 'credited') return [];
  const { answers, omitted, invalid, dif = [] } = statistics;
  const administeredCount = answers + omitted + invalid;
  const invalidFlag =
    invalid > MAX_INVALID_PROPORTION * administeredCount &&
    createFlag('warning', { code: 'invalid-marks', parameters: { proportion: invalid / administeredCount } });
  if (answers === 0)
    return sortFlags([
      createFlag('warning', { code: 'nobody-answered', parameters: { administeredCount } }),
      invalidFlag,
    ]);
  const hasFewAnswers = answers < MIN_ANSWERS;
  const zeroVarianceFlag = answers > 1 ? findZeroVarianceFlag(item, statistics) : undefined;
  return sortFlags([
    // In a small class every item has few answers, so that singles out none.
    hasFewAnswers &&
      createFlag(examineeCount < 2 * MIN_ANSWERS ? 'note' : 'warning', {
        code: 'few-answers',
        parameters: { answerCount: answers },
      }),
    zeroVarianceFlag ?? findDifficultyFlag(statistics),
    findKeyFlag(statistics),
    ...(hasFewAnswers || zeroVarianceFlag ? [] : findOptionFlags(statistics)),
    ...dif.map((group) => difGroups && findDifFlag(group, difGroups)),
    omitted > MAX_OMITTED_PROPORTION * administeredCount &&
      createFlag('note', { code: 'often-omitted', parameters: { proportion: omitted / administeredCount } }),
    invalidFlag,
  ]);
}

/** The shape test treats the item's parameters as nuisance, so parameter drift is flagged by a large RMSD alone. */
export function findMisfitFlag({ shape, rmsd = 0 }: ItemFit, answerCount: number): ItemFlag | undefined {
  const hasShapeMisfit = shape && shape.p < MAX_MISFIT_P && rmsd >= MIN_MISFIT_RMSD;
  const hasLargeRmsd = rmsd >= MIN_LARGE_RMSD && answerCount >= MIN_LARGE_RMSD_ANSWERS;
  return hasShapeMisfit || hasLargeRmsd ? createFlag('warning', { code: 'misfit', parameters: { rmsd } }) : undefined;
}

/** `flaggedPairs` are the flagged pairs that contain `item`, in descending order of Q3. */
export function findDependenceFlag(item: string, flaggedPairs: readonly DependentPair[]): ItemFlag | undefined {
  if (flaggedPairs.length === 0) return undefined;
  const pairs = flaggedPairs.map(({ first, second, q3 }) => ({ otherItem: first === item ? second : first, q3 }));
  return createFlag('warning', { code: 'local-dependence', parameters: { pairs } });
}
