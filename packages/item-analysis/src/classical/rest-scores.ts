import { hasAnyAnswer, INVALID, OMITTED, type Responses } from '@itemwise/responses';
import { dot, sum } from '@itemwise/numerics';
import { computeWeightedMoments } from '../moments';
import { maskUnscoredItems, MISSING_SLOT_COUNT, type RawScoreLayout } from './raw-score-layout';

const WEIGHT = 0;
const SUM = 1;
const SQUARES = 2;
const FIELD_COUNT = 3;

/** Rest-score statistics by response category for one item. Examinees who omitted the item are excluded. */
export class RestScores {
  /** The weighted count of each category. */
  readonly weights: Float64Array;
  /** For each category, the weighted sum of their standardised rest scores. NaN if rest scores do not vary. */
  private readonly sums: Float64Array;

  constructor(fields: Float64Array) {
    const extractField = (k: number): Float64Array =>
      Float64Array.from({ length: fields.length / FIELD_COUNT }, (_, c) => fields[c * FIELD_COUNT + k]);
    const weights = extractField(WEIGHT);
    const sums = extractField(SUM);
    const mean = sum(sums) / sum(weights);
    const variance = sum(extractField(SQUARES)) / sum(weights) - mean * mean;
    const sd = variance > 1e-12 ? Math.sqrt(variance) : NaN;
    this.weights = weights;
    this.sums = sums.map((total, c) => (total - weights[c] * mean) / sd);
  }

  /** The correlation of the rest score with a value for each category. */
  computeCorrelation(values: ArrayLike<number>): number {
    const { total, variance } = computeWeightedMoments(values, this.weights);
    return variance > 1e-12 ? dot(values, this.sums) / total / Math.sqrt(variance) : NaN;
  }

  /** The point-biserial correlation of the rest score with category `c`. `total` is the sum of `weights`. */
  computeCategoryCorrelation(c: number, total: number): number {
    return this.sums[c] / Math.sqrt(this.weights[c] * (total - this.weights[c]));
  }

  /** The mean standardised rest score over the categories where `indicator` is 1. */
  computeMean(indicator: ArrayLike<number>): number {
    return dot(indicator, this.sums) / dot(indicator, this.weights);
  }
}

/** The fields of every slot of `layout`. */
export function createRestScoreFields({ points }: RawScoreLayout): Float64Array {
  return new Float64Array(points.length * FIELD_COUNT);
}

export function addRestScore(fields: Float64Array, slot: number, restScore: number, weight: number): void {
  const offset = Math.imul(slot, FIELD_COUNT);
  fields[offset + WEIGHT] += weight;
  fields[offset + SUM] += weight * restScore;
  fields[offset + SQUARES] += weight * restScore * restScore;
}

/** Each item's statistics, from the accumulated `fields`. */
export function splitRestScores(fields: Float64Array, { starts, isScored }: RawScoreLayout): RestScores[] {
  return Array.from(
    isScored,
    (_, j) =>
      new RestScores(fields.subarray((starts[j] + MISSING_SLOT_COUNT) * FIELD_COUNT, starts[j + 1] * FIELD_COUNT)),
  );
}

export interface RestSummary {
  items: RestScores[];
  /** The number of examinees with at least one response. Others are excluded from all statistics. */
  examinees: number;
  /** Cronbach's alpha, with omissions at the minimum score. NaN unless all examinees had the same scored items. */
  alpha: number;
}

function computeCronbachAlpha(
  layout: RawScoreLayout,
  fields: Float64Array,
  totalWeight: number,
  totalVariance: number,
): number {
  const { starts, isScored, points } = layout;
  let itemCount = 0;
  let varianceSum = 0;
  for (let j = 0; j < isScored.length; j++) {
    const itemPoints = points.subarray(starts[j], starts[j + 1]);
    const { total, variance } = computeWeightedMoments(
      itemPoints,
      itemPoints.map((_, c) => fields[(starts[j] + c) * FIELD_COUNT + WEIGHT]),
    );
    if (!isScored[j] || total === 0) continue;
    if (Math.abs(total / totalWeight - 1) > 1e-9) return NaN;
    itemCount++;
    varianceSum += variance;
  }
  return totalVariance > 1e-12 ? (itemCount / (itemCount - 1)) * (1 - varianceSum / totalVariance) : NaN;
}

/**
 * Accumulates rest scores in one pass over the cells. The rest score is the sum of the other items' centred scores,
 * divided by the form's score range. Within a form, it is a linear function of the raw score minus the item's score.
 */
export function sumRestScores(responses: Responses, layout: RawScoreLayout, weights?: Float64Array): RestSummary {
  const { forms, examineeForms, offsets, cells } = responses;
  const { starts, ranges } = layout;
  const slotScores = maskUnscoredItems(layout, layout.centred);
  const fields = createRestScoreFields(layout);
  const slots = new Uint32Array(starts.length);
  let examinees = 0;
  let totalWeight = 0;
  let scoreSum = 0;
  let scoreSumOfSquares = 0;
  for (let i = 0; i < examineeForms.length; i++) {
    if (!hasAnyAnswer(responses, i)) continue;
    const form = forms[examineeForms[i]];
    const offset = offsets[i];
    const length = form.length;
    let total = 0;
    for (let k = 0; k < length; k++) {
      const slot = starts[form[k]] + ((cells[offset + k] - INVALID) & OMITTED);
      slots[k] = slot;
      total += slotScores[slot];
    }
    const weight = weights ? weights[i] : 1;
    const inverseRange = 1 / (ranges[examineeForms[i]] || 1);
    for (let k = 0; k < length; k++)
      addRestScore(fields, slots[k], (total - slotScores[slots[k]]) * inverseRange, weight);
    examinees++;
    totalWeight += weight;
    scoreSum += weight * total;
    scoreSumOfSquares += weight * total * total;
  }
  return {
    items: splitRestScores(fields, layout),
    examinees,
    alpha: computeCronbachAlpha(
      layout,
      fields,
      totalWeight,
      scoreSumOfSquares / totalWeight - (scoreSum / totalWeight) ** 2,
    ),
  };
}
