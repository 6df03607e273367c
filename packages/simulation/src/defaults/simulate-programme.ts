import { logistic, mean, type Random, variance } from '@itemwise/numerics';
import { getRawScores, OMITTED, type Responses } from '@itemwise/responses';
import { DOMAIN_CORRELATIONS, type ProgrammeCondition } from './conditions';
import { createTestDesign, GRADE_MEANS } from './designs';
import { drawTrueItem, miskeyItem, type TrueItem } from './response-processes';
import { getDomainName } from './subscore-measures';

/** Carried columns that split the examinees in two: at random, and with a gap in ability of about 0.8 SD. */
export const EQUAL_GROUP_COLUMN = 'equal_group';
export const UNEQUAL_GROUP_COLUMN = 'unequal_group';
/** Under the flaw `miskey`, this item is miskeyed. */
export const MISKEYED_ITEM_INDEX = 2;

const DOMAIN_COUNT = 3;
const DIFFICULTY_SD = 0.8;
/** Items are a little easier than their examinees are able, as on most tests. */
const DIFFICULTY_OFFSET = -0.3;
/** The log SD of the log-normal distribution of skewed abilities, which gives a skewness of 1.1. */
const SKEW_LOG_SD = 0.35;
/** The probability of omitting an item depends on whether the response would have earned the maximum score. */
const OMISSION_PROBABILITIES = { right: 0.02, wrong: 0.2 };
/** This proportion of examinees stop at a uniformly distributed position in the second half of the test. */
const SPEEDED_PROPORTION = 0.3;
/** The probability that a guess on a scored item earns the maximum score. A guess on a marked item is uniform. */
const GUESS_SUCCESS_PROBABILITY = 0.25;

export interface SimulatedProgramme {
  responses: Responses;
  /** True abilities, standardised over these examinees, as a calibration's scale is. */
  abilities: Float64Array;
  /** The same for each domain. Without domains, it holds only `abilities`. */
  domainAbilities: Float64Array[];
  /** Each examinee's index in `GRADE_MEANS`. Grades differ in ability only under the design `unequal-groups`. */
  grades: Uint8Array;
}

/** A draw with mean 0 and SD 1. */
function drawAbility(flaw: ProgrammeCondition['flaw'], random: Random): number {
  const z = random.normal();
  if (flaw !== 'left-skew' && flaw !== 'right-skew') return z;
  const logVariance = SKEW_LOG_SD ** 2;
  const skewed = Math.expm1(SKEW_LOG_SD * z - logVariance / 2) / Math.sqrt(Math.expm1(logVariance));
  return flaw === 'left-skew' ? -skewed : skewed;
}

function standardizeAbilities(thetas: Float64Array): Float64Array {
  const abilityMean = mean(thetas);
  const abilitySd = Math.sqrt(variance(thetas) * (1 - 1 / thetas.length));
  return thetas.map((theta) => (theta - abilityMean) / abilitySd);
}

/** Draws each domain's abilities from the common `thetas`. They keep the mean `getMean(i)` and an SD of 1 about it. */
function drawDomainAbilities(
  thetas: Float64Array,
  getMean: (i: number) => number,
  correlation: number,
  random: Random,
): Float64Array[] {
  return Array.from({ length: DOMAIN_COUNT }, () =>
    thetas.map(
      (theta, i) =>
        getMean(i) + Math.sqrt(correlation) * (theta - getMean(i)) + Math.sqrt(1 - correlation) * random.normal(),
    ),
  );
}

/** Draws a cell. `scores` holds each category's score as a proportion of the maximum. */
function drawCell(
  trueItem: TrueItem,
  scores: number[],
  theta: number,
  flaw: ProgrammeCondition['flaw'],
  random: Random,
): number {
  if (flaw === 'random-answers') return random.integer(scores.length);
  const category = trueItem.drawCategory(theta, random);
  const isRight = scores[category] === 1;
  if (flaw === 'omissions' && random.uniform() < OMISSION_PROBABILITIES[isRight ? 'right' : 'wrong']) return OMITTED;
  if (flaw !== 'guessing' || isRight) return category;
  if (trueItem.item.format !== 'scored') return random.integer(scores.length);
  return random.uniform() < GUESS_SUCCESS_PROBABILITY ? scores.length - 1 : category;
}

/** Simulates one window of a programme. Every examinee is given `condition.items` items. */
export function simulateProgramme(condition: ProgrammeCondition, random: Random): SimulatedProgramme {
  const { examinees, items: length, format, design, flaw, domains } = condition;
  const testDesign = createTestDesign(condition);
  const trueItems = testDesign.meanDifficulties.map((meanDifficulty, j) => {
    const trueItem = drawTrueItem(
      j,
      format,
      meanDifficulty + DIFFICULTY_OFFSET + DIFFICULTY_SD * random.normal(),
      random,
    );
    return flaw === 'miskey' && j === MISKEYED_ITEM_INDEX ? miskeyItem(trueItem) : trueItem;
  });
  const items = trueItems.map(({ item }, j) => (domains ? { ...item, domain: getDomainName(j % DOMAIN_COUNT) } : item));
  const itemScores = items.map(getRawScores).map((scores) => scores.map((score) => score / Math.max(...scores)));
  const grades = new Uint8Array(examinees).map((_, i) => i % GRADE_MEANS.length);
  const getMean = (i: number): number => (design === 'unequal-groups' ? GRADE_MEANS[grades[i]] : 0);
  const thetas = Float64Array.from(grades, (_, i) => drawAbility(flaw, random) + getMean(i));
  const domainThetas = domains ? drawDomainAbilities(thetas, getMean, DOMAIN_CORRELATIONS[domains], random) : [thetas];

  const cells = new Uint16Array(examinees * length);
  const examineeForms = new Uint32Array(examinees);
  const forms: Uint16Array[] = [];
  const formIndices = new Map<string, number>();
  const getFormName = (index: number): string => `form${index + 1}`;
  const formNames = Array.from(thetas, (_, i) => {
    const isSpeeded = flaw === 'speededness' && random.uniform() < SPEEDED_PROPORTION;
    const reachedCount = isSpeeded ? Math.floor((length * (1 + random.uniform())) / 2) : length;
    const cellByItem = new Map<number, number>();
    const presentItem = (j: number): number => {
      const theta = domainThetas[j % domainThetas.length][i];
      const cell =
        cellByItem.size < reachedCount ? drawCell(trueItems[j], itemScores[j], theta, flaw, random) : OMITTED;
      cellByItem.set(j, cell);
      return cell === OMITTED ? 0 : itemScores[j][cell];
    };
    const namedFormIndex = testDesign.administer(presentItem, grades[i], trueItems, random);
    const form = Uint16Array.from(cellByItem.keys()).sort();
    examineeForms[i] = formIndices.getOrInsertComputed(form.join(), () => forms.push(form) - 1);
    cells.set(
      form.map((j) => cellByItem.get(j) ?? OMITTED),
      i * length,
    );
    return getFormName(namedFormIndex);
  });

  const abilities = standardizeAbilities(thetas);
  const drawGroups = (slope: number): string[] =>
    Array.from(abilities, (ability) => (random.uniform() < logistic(slope * ability) ? 'upper' : 'lower'));
  const carried = new Map([
    [EQUAL_GROUP_COLUMN, drawGroups(0)],
    [UNEQUAL_GROUP_COLUMN, drawGroups(1)],
  ]);
  const namedForms = testDesign.forms?.map((form, f) => ({
    name: getFormName(f),
    items: form.map((j) => items[j].name),
  }));
  if (namedForms) carried.set('form', formNames);
  const reading: Responses['reading'] = design === 'adaptive' ? { blank: 'not-administered' } : { forms: namedForms };
  const ids = formNames.map((_, i) => String(i + 1));
  const offsets = new Uint32Array(examinees + 1).map((_, i) => i * length);
  return {
    responses: { items, ids, forms, examineeForms, offsets, cells, carried, reading },
    abilities,
    domainAbilities: domainThetas.map(standardizeAbilities),
    grades,
  };
}
