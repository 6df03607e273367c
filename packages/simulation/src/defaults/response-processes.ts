// The truth of the study. It shares no code with `@itemwise/model`, and only `right-wrong` follows a model that is fitted.
import { logistic, type Random } from '@itemwise/numerics';
import { decodeMarks, encodeMarks, listPermittedResponses } from '@itemwise/responses';
import type { Item, MarkedFormat, MarkedItem } from '@itemwise/schemas';
import type { ProgrammeCondition } from './conditions';

export interface TrueItem {
  item: Item;
  difficulty: number;
  /** Draws the category of the response of an examinee with ability `theta`. */
  drawCategory(theta: number, random: Random): number;
}

const MIXED_FORMATS = ['right-wrong', 'steps', 'single', 'subset'] as const;
const OPTIONS = ['A', 'B', 'C', 'D'];
/** Discriminations are log-normal, on the probit scale. */
const MEDIAN_DISCRIMINATION = 0.75;
const DISCRIMINATION_LOG_SD = 0.3;
const LOGITS_PER_PROBIT = 1.7;
/** The thresholds of a `steps` item, relative to its difficulty. */
const STEP_OFFSETS = [-1, -0.3, 0.3];
/** The knowledge of an examinee whose ability equals the difficulty. About half of them then match the key. */
const KNOWLEDGE_OFFSET = 1;
/** The SD of the error in knowledge that all options of an item share, which makes their marks dependent. */
const SHARED_ERROR_SD = 0.6;

/** Returns the mask of the options that an examinee selects, given each option's plausibility. */
function selectOptions({ format, key }: MarkedItem, plausibilities: number[]): number {
  const ranking = [...plausibilities.keys()].sort((k, l) => plausibilities[l] - plausibilities[k]);
  // In `elimination`, an examinee leaves an option standing unless it is clearly wrong.
  const threshold = format === 'elimination' ? -0.4 : 0;
  const plausibleCount = plausibilities.filter((plausibility) => plausibility > threshold).length;
  const isCountFixed = format === 'single' || format === 'choose';
  const selectedCount = isCountFixed ? key.length : Math.max(plausibleCount, format === 'true-false' ? 0 : 1);
  return ranking.slice(0, selectedCount).reduce((marks, k) => marks | (1 << k), 0);
}

/** A Thurstonian process: knowledge raises the plausibility of keyed options and lowers that of the others. */
function createMarkedProcess(
  name: string,
  format: MarkedFormat,
  computeProbit: (theta: number) => number,
  parameterRandom: Random,
): Omit<TrueItem, 'difficulty'> {
  const keyLength = format === 'single' ? 1 : 1 + parameterRandom.integer(OPTIONS.length - 1);
  const ranks = parameterRandom.permutation(OPTIONS.length);
  const key = OPTIONS.filter((_, k) => ranks[k] < keyLength);
  const item: MarkedItem = { name, status: 'scored', format, options: OPTIONS, key };
  const unkeyedLoading = format === 'single' ? -0.25 : -1;
  const loadings = OPTIONS.map(
    (option) => (key.includes(option) ? 1 : unkeyedLoading) * (0.7 + 0.6 * parameterRandom.uniform()),
  );
  const attractions = OPTIONS.map(() => 0.35 * parameterRandom.normal());
  const permittedResponses = listPermittedResponses(item);
  return {
    item,
    drawCategory(theta, random) {
      const knowledge = computeProbit(theta) + KNOWLEDGE_OFFSET + SHARED_ERROR_SD * random.normal();
      const plausibilities = loadings.map((loading, k) => loading * knowledge + attractions[k] + random.normal());
      return permittedResponses.indexOf(selectOptions(item, plausibilities));
    },
  };
}

/** Draws the item at `index` of a test in `testFormat`. */
export function drawTrueItem(
  index: number,
  testFormat: ProgrammeCondition['format'],
  difficulty: number,
  parameterRandom: Random,
): TrueItem {
  const name = `item${index + 1}`;
  const format = testFormat === 'mixed' ? MIXED_FORMATS[index % MIXED_FORMATS.length] : testFormat;
  const discrimination = MEDIAN_DISCRIMINATION * Math.exp(DISCRIMINATION_LOG_SD * parameterRandom.normal());
  const computeProbit = (theta: number): number => discrimination * (theta - difficulty);
  const createScoredItem = (scores: number[]): Item => ({ name, status: 'scored', format: 'scored', scores });
  if (format === 'right-wrong')
    return {
      item: createScoredItem([0, 1]),
      difficulty,
      drawCategory: (theta, random) => Number(random.uniform() < logistic(LOGITS_PER_PROBIT * computeProbit(theta))),
    };
  if (format === 'steps')
    return {
      item: createScoredItem([0, 1, 2, 3]),
      difficulty,
      // A sequential normal-ogive process: the score is the number of steps before the first failure.
      drawCategory(theta, random) {
        const failedStep = STEP_OFFSETS.findIndex((offset) => random.normal() > computeProbit(theta - offset));
        return failedStep < 0 ? STEP_OFFSETS.length : failedStep;
      },
    };
  return { difficulty, ...createMarkedProcess(name, format, computeProbit, parameterRandom) };
}

/** Declares a wrong key for a marked item, or reverses the scores of a scored item. The process stays the same. */
export function miskeyItem(trueItem: TrueItem): TrueItem {
  const { item } = trueItem;
  if (item.format === 'scored')
    return {
      ...trueItem,
      drawCategory: (theta, random) => item.scores.length - 1 - trueItem.drawCategory(theta, random),
    };
  // Exchanging one keyed and one unkeyed option keeps the permitted responses of a `choose` item.
  const unkeyedOption = item.options.filter((option) => !item.key.includes(option))[0];
  const key = decodeMarks(item, encodeMarks(item, [unkeyedOption, ...item.key.slice(1)]));
  return { ...trueItem, item: { ...item, key } };
}
