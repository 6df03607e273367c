import { mean, type Random } from '@itemwise/numerics';
import type { ProgrammeCondition } from './conditions';
import type { TrueItem } from './response-processes';

/** The true mean ability of each grade in `unequal-groups`, in within-grade SDs. */
export const GRADE_MEANS = [-0.8, 0, 0.8];
const FORM_COUNT = GRADE_MEANS.length;
/** The proportion of a form that it shares with another. */
const COMMON_PROPORTION = 0.3;
/** In `multistage`: the mean difficulty of each second-stage module, and the proportions right that separate the routes. */
const MODULE_DIFFICULTIES = [-1, 0, 1];
const ROUTING_THRESHOLDS = [0.4, 0.65];
/** In `adaptive`: the size of the pool in test lengths, and the number of nearest items that each is drawn from. */
const POOL_SIZE_FACTOR = 3;
const CANDIDATE_COUNT = 5;

/** Presents the item at `itemIndex`, and returns the score as a proportion of the item's maximum. */
type ItemPresenter = (itemIndex: number) => number;

export interface TestDesign {
  /** For each item of the pool, the mean of the distribution that its difficulty is drawn from. */
  meanDifficulties: number[];
  /** The ascending item indices of each named form. */
  forms?: number[][];
  /** Gives the test to one examinee in `grade`, and returns the index of their form. */
  administer(presentItem: ItemPresenter, grade: number, items: readonly TrueItem[], random: Random): number;
}

const createRange = (start: number, length: number): number[] => Array.from({ length }, (_, k) => start + k);

function createFixedDesign(meanDifficulties: number[], forms?: number[][]): TestDesign {
  return {
    meanDifficulties,
    forms,
    administer(presentItem, grade) {
      for (const j of forms?.[grade] ?? meanDifficulties.keys()) presentItem(j);
      return grade;
    },
  };
}

/** Forms that start with the same `commonCount` items. */
function createFormsWithCommonItems(length: number, commonCount: number): number[][] {
  const uniqueCount = length - commonCount;
  return createRange(0, FORM_COUNT).map((f) => [
    ...createRange(0, commonCount),
    ...createRange(commonCount + f * uniqueCount, uniqueCount),
  ]);
}

/** A vertical scale: each form suits its grade, and overlaps only with those of adjacent grades. */
function createVerticalDesign(length: number, commonCount: number): TestDesign {
  const forms = GRADE_MEANS.map((_, grade) => createRange(grade * (length - commonCount), length));
  const meanDifficulties = [...new Set(forms.flat())].map((j) =>
    mean(GRADE_MEANS.filter((_, grade) => forms[grade].includes(j))),
  );
  return createFixedDesign(meanDifficulties, forms);
}

function createMultistageDesign(length: number): TestDesign {
  const routingCount = Math.round(length / 2);
  const forms = createFormsWithCommonItems(length, routingCount);
  return {
    meanDifficulties: [
      ...Array<number>(routingCount).fill(0),
      ...MODULE_DIFFICULTIES.flatMap((difficulty) => Array<number>(length - routingCount).fill(difficulty)),
    ],
    forms,
    administer(presentItem) {
      const routingScore = mean(createRange(0, routingCount).map(presentItem));
      const route = ROUTING_THRESHOLDS.filter((threshold) => routingScore > threshold).length;
      for (const j of forms[route].slice(routingCount)) presentItem(j);
      return route;
    },
  };
}

/** Each item is one of those nearest in difficulty to a Robbins-Monro estimate from the earlier responses. */
function createAdaptiveDesign(length: number): TestDesign {
  const poolSize = POOL_SIZE_FACTOR * length;
  return {
    meanDifficulties: createRange(0, poolSize).map((j) => MODULE_DIFFICULTIES[j % MODULE_DIFFICULTIES.length]),
    administer(presentItem, _, items, random) {
      const remaining = createRange(0, poolSize);
      let estimate = 0;
      for (let step = 0; step < length; step++) {
        const distances = items.map(({ difficulty }) => Math.abs(difficulty - estimate));
        remaining.sort((j, k) => distances[j] - distances[k]);
        const [itemIndex] = remaining.splice(random.integer(CANDIDATE_COUNT), 1);
        estimate += (3 * (presentItem(itemIndex) - 0.5)) / (step + 2);
      }
      return 0;
    },
  };
}

export function createTestDesign({ design, items: length }: ProgrammeCondition): TestDesign {
  const commonCount = Math.ceil(COMMON_PROPORTION * length);
  switch (design) {
    case 'one-form':
      return createFixedDesign(Array<number>(length).fill(0));
    case 'random-forms': {
      const forms = createFormsWithCommonItems(length, commonCount);
      return createFixedDesign([...new Set(forms.flat())].fill(0), forms);
    }
    case 'unequal-groups':
      return createVerticalDesign(length, commonCount);
    case 'multistage':
      return createMultistageDesign(length);
    case 'adaptive':
      return createAdaptiveDesign(length);
  }
}
