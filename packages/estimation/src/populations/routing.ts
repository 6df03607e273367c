// Detects multistage and adaptive designs, in which an examinee's form depends on their earlier answers.
import {
  addInto,
  clamp,
  computeRanks,
  correlation,
  dot,
  logistic,
  maximizeNewton,
  mean,
  type Objective,
  sum,
  variance,
} from '@itemwise/numerics';
import { getRawScores, INVALID, type Responses } from '@itemwise/responses';

/** A form's scored items, and the indices of the examinees who took it. */
export interface FormGroup {
  items: readonly number[];
  examinees: Uint32Array;
}

/** Each of the largest forms is compared with the forms that share the most items with it. */
const TESTED_FORM_COUNT = 8;
const PARTNER_COUNT = 6;
const MIN_EXAMINEES = 8;
const MAX_SAMPLE_SIZE = 1500;
/**
 * A pair of forms is routed if it meets one row. The less the common scores overlap, the less other evidence it needs.
 * `tolerance` allows for alpha's underestimation of reliability on unlike items.
 */
const ROUTING_CRITERIA = [
  { minSeparation: 0.998, tolerance: 0, maxSelectionZ: Infinity },
  { minSeparation: 0.97, tolerance: 0.04, maxSelectionZ: -0.5 },
  { minSeparation: 0.75, tolerance: 0.1, maxSelectionZ: -3 },
];

/** A pair is also routed if a step in the common score predicts the form better than a smooth curve, by this much. */
const MIN_STEP_ADVANTAGE = { constant: 5, perExaminee: 0.005 };

/** For each item, the raw scores of evenly spaced examinees of `group`. A missing response has the lowest score. */
function sampleItemScores(responses: Responses, group: FormGroup): Map<number, Float64Array> {
  const { items, forms, examineeForms, offsets, cells } = responses;
  const sampleSize = Math.min(group.examinees.length, MAX_SAMPLE_SIZE);
  const rawScores = new Map(group.items.map((j) => [j, getRawScores(items[j])]));
  const columns = new Map(
    rawScores.entries().map(([j, scores]) => [j, new Float64Array(sampleSize).fill(Math.min(...scores))]),
  );
  for (let n = 0; n < sampleSize; n++) {
    const i = group.examinees[Math.floor((n * group.examinees.length) / sampleSize)];
    forms[examineeForms[i]].forEach((j, k) => {
      const column = columns.get(j);
      const cell = cells[offsets[i] + k];
      if (column && cell < INVALID) column[n] = rawScores.get(j)?.[cell] ?? 0;
    });
  }
  return columns;
}

function sumColumns(columns: readonly Float64Array[]): Float64Array {
  const totals = new Float64Array(columns[0].length);
  for (const column of columns) for (let n = 0; n < totals.length; n++) totals[n] += column[n];
  return totals;
}

function computeAlpha(columns: readonly Float64Array[]): number {
  const itemVariance = sum(columns.map((column) => variance(column)));
  return (columns.length / (columns.length - 1)) * (1 - itemVariance / variance(sumColumns(columns)));
}

/** The area under the ROC curve for telling two samples apart, in the better direction: from 0.5 to 1. */
function computeSeparation(left: Float64Array, right: Float64Array): number {
  const ranks = computeRanks([...left, ...right]);
  const area = (sum(ranks.subarray(0, left.length)) / left.length - (left.length + 1) / 2) / right.length;
  return Math.max(area, 1 - area);
}

/**
 * Compares two estimates of the common score's reliability within a form: alpha, and its squared correlation with the
 * other items' true score. Groups that differ in θ leave them equal, and selection on the score itself lowers alpha.
 * Returns their difference plus `tolerance` in standard errors, or 0 if it is undefined.
 */
function computeSelectionZ(common: Float64Array[], others: Float64Array[], tolerance: number): number {
  if (common.length < 2 || others.length < 2) return 0;
  const commonAlpha = Math.max(-1, computeAlpha(common));
  const otherAlpha = computeAlpha(others);
  if (!(otherAlpha > 0)) return 0;
  const squaredCorrelation = correlation(sumColumns(common), sumColumns(others)) ** 2 || 0;
  const alphaVariance = (2 * common.length * (1 - commonAlpha) ** 2) / (common.length - 1);
  const ratioVariance = (4 * squaredCorrelation * (1 - squaredCorrelation) ** 2) / otherAlpha ** 2;
  const difference = commonAlpha - squaredCorrelation / otherAlpha + tolerance;
  return difference / Math.sqrt((alphaVariance + ratioVariance) / common[0].length) || 0;
}

/**
 * The log-likelihood of the form given the common score under the best step function, minus that under a quadratic
 * logistic regression. Routing at a cut score makes a step, even if some examinees are routed at random.
 */
function computeStepAdvantage(left: Float64Array, right: Float64Array): number {
  const pooled = [...left, ...right];
  const centre = mean(pooled);
  const sd = Math.sqrt(variance(pooled));
  const countsByScore = new Map<number, number[]>();
  pooled.forEach((score, n) => countsByScore.getOrInsertComputed(score, () => [0, 0])[Number(n >= left.length)]++);
  const rows = [...countsByScore]
    .sort(([first], [second]) => first - second)
    .map(([score, counts]) => ({ counts, predictors: [0, 1, 2].map((power) => ((score - centre) / sd) ** power) }));

  const computeBinomialMaximum = (counts: ArrayLike<number>): number =>
    sum(Array.from(counts, (count) => (count > 0 ? count * Math.log(count / sum(counts)) : 0)));
  const below = new Float64Array(2);
  let stepLogLikelihood = -Infinity;
  for (const { counts } of rows) {
    addInto(below, counts);
    const above = [left.length - below[0], right.length - below[1]];
    stepLogLikelihood = Math.max(stepLogLikelihood, computeBinomialMaximum(below) + computeBinomialMaximum(above));
  }

  const objective: Objective = (coefficients, derivatives) =>
    sum(
      rows.map(({ counts, predictors }) => {
        const logOdds = clamp(dot(coefficients, predictors), -30, 30);
        const probability = logistic(logOdds);
        if (derivatives) addInto(derivatives.gradient, predictors, counts[1] - sum(counts) * probability);
        const outerProduct = predictors.flatMap((first) => predictors.map((second) => first * second));
        if (derivatives?.curvature)
          addInto(derivatives.curvature, outerProduct, sum(counts) * probability * (1 - probability));
        return counts[1] * logOdds - sum(counts) * Math.log1p(Math.exp(logOdds));
      }),
    );
  const bounds = { lower: new Float64Array(3).fill(-Infinity), upper: new Float64Array(3).fill(Infinity) };
  return stepLogLikelihood - objective(maximizeNewton(objective, new Float64Array(3), bounds).point);
}

function isRoutedPair(pair: Map<number, Float64Array>[]): boolean {
  const isCommon = (j: number): boolean => pair.every((columns) => columns.has(j));
  const [left, right] = pair.map((columns) => ({
    common: [...columns].flatMap(([j, column]) => (isCommon(j) ? [column] : [])),
    others: [...columns].flatMap(([j, column]) => (isCommon(j) ? [] : [column])),
  }));
  const [leftScores, rightScores] = [left, right].map(({ common }) => sumColumns(common));
  const separation = computeSeparation(leftScores, rightScores);
  const criterion = ROUTING_CRITERIA.find(({ minSeparation }) => separation >= minSeparation);
  if (!criterion) return false;
  const selectionZ =
    sum([left, right].map(({ common, others }) => computeSelectionZ(common, others, criterion.tolerance))) / Math.SQRT2;
  const minAdvantage =
    MIN_STEP_ADVANTAGE.constant + MIN_STEP_ADVANTAGE.perExaminee * (leftScores.length + rightScores.length);
  return selectionZ < criterion.maxSelectionZ || computeStepAdvantage(leftScores, rightScores) > minAdvantage;
}

/** Whether the scores on common items all but determine the form, for most examinees of the largest forms. */
export function isRoutedDesign(responses: Responses, groups: readonly FormGroup[]): boolean {
  const eligible = groups
    .filter(({ examinees }) => examinees.length >= MIN_EXAMINEES)
    .sort((left, right) => right.examinees.length - left.examinees.length);
  const samples = new Map<FormGroup, Map<number, Float64Array>>();
  const getSample = (group: FormGroup): Map<number, Float64Array> =>
    samples.getOrInsertComputed(group, () => sampleItemScores(responses, group));
  const hasRoutedPartner = (group: FormGroup): boolean => {
    const itemSet = new Set(group.items);
    return eligible
      .map((partner) => ({ partner, commonCount: partner.items.filter((j) => itemSet.has(j)).length }))
      .filter(
        ({ partner, commonCount }) => commonCount > 0 && commonCount < Math.max(itemSet.size, partner.items.length),
      )
      .sort((left, right) => right.commonCount - left.commonCount)
      .slice(0, PARTNER_COUNT)
      .some(({ partner }) => isRoutedPair([getSample(group), getSample(partner)]));
  };
  const countExaminees = (subset: FormGroup[]): number => sum(subset.map(({ examinees }) => examinees.length));
  const tested = eligible.slice(0, TESTED_FORM_COUNT);
  return 2 * countExaminees(tested.filter(hasRoutedPartner)) > countExaminees(tested);
}
