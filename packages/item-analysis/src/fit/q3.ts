import type { Answers } from '@itemwise/estimation';
import { INVALID } from '@itemwise/responses';
import { sortIndicesByKey } from '@itemwise/numerics';
import type { LocalDependence } from '@itemwise/schemas';
import { omitMissingFields } from '../moments';

/** Above this number of residual products, examinees are subsampled with a constant stride. */
const MAX_PRODUCT_COUNT = 1.2e9;
const MIN_PAIR_EXAMINEES = 30;
const LISTED_PAIR_COUNT = 50;
/** A pair is flagged if its Q3 exceeds the mean by both this absolute amount and this number of standard errors. */
const MIN_FLAGGED_EXCESS = 0.2;
const MIN_FLAGGED_Z = 4.5;
/** The product loop is unrolled over this many examinees of one form. */
const LANE_COUNT = 4;

const COUNT = 0;
const SUM = 1;
const SQUARES = 2;
const FIELD_COUNT = 3;

/** Residual sums for each item pair, over the examinees who answered both items. */
class PairSums {
  /** `[(j·J + k)·FIELD_COUNT + field]` holds the count, sum and sum of squares of item j's residuals in pair (j, k). */
  private readonly margins: Float32Array;
  /** `[j·J + k]`, only for k < j. */
  private readonly products: Float64Array;

  constructor(readonly size: number) {
    this.margins = new Float32Array(size * size * FIELD_COUNT);
    this.products = new Float64Array(size * size);
  }

  /** Accumulates examinees of one form. `rowOffsets` are their offsets in `cells` and `residuals`. */
  addForm(form: Uint16Array, rowOffsets: readonly number[], cells: Uint16Array, residuals: Float32Array): void {
    const { size, margins } = this;
    const counts = new Float64Array(form.length);
    const sums = new Float64Array(form.length);
    const squares = new Float64Array(form.length);
    for (const rowOffset of rowOffsets) {
      for (let k = 0; k < form.length; k++) {
        if (cells[rowOffset + k] >= INVALID) {
          this.subtractOmission(form, form[k], rowOffset, cells, residuals);
          continue;
        }
        counts[k]++;
        sums[k] += residuals[rowOffset + k];
        squares[k] += residuals[rowOffset + k] ** 2;
      }
    }
    for (let k = 0; k < form.length; k++) {
      const row = form[k] * size;
      const count = counts[k];
      const total = sums[k];
      const square = squares[k];
      for (let l = 0; l < form.length; l++) {
        const offset = Math.imul(row + form[l], FIELD_COUNT);
        margins[offset + COUNT] += count;
        margins[offset + SUM] += total;
        margins[offset + SQUARES] += square;
      }
    }
    const lanes = new Float64Array(LANE_COUNT * form.length);
    for (let n = 0; n < rowOffsets.length; n += LANE_COUNT) {
      for (let lane = 0; lane < LANE_COUNT; lane++) {
        const rowOffset = rowOffsets.at(n + lane);
        for (let k = 0; k < form.length; k++)
          lanes[LANE_COUNT * k + lane] = rowOffset === undefined ? 0 : residuals[rowOffset + k];
      }
      this.addProducts(form, lanes);
    }
  }

  /** Subtracts one examinee from the pairs that involve `omittedItem`, because `addForm` adds its totals to every pair. */
  private subtractOmission(
    form: Uint16Array,
    omittedItem: number,
    rowOffset: number,
    cells: Uint16Array,
    residuals: Float32Array,
  ): void {
    for (let k = 0; k < form.length; k++) {
      if (cells[rowOffset + k] >= INVALID) continue;
      const offset = (form[k] * this.size + omittedItem) * FIELD_COUNT;
      this.margins[offset + COUNT]--;
      this.margins[offset + SUM] -= residuals[rowOffset + k];
      this.margins[offset + SQUARES] -= residuals[rowOffset + k] ** 2;
    }
  }

  private addProducts(form: Uint16Array, lanes: Float64Array): void {
    const { products, size } = this;
    for (let k = 1; k < form.length; k++) {
      const row = form[k] * size;
      const r0 = lanes[LANE_COUNT * k];
      const r1 = lanes[LANE_COUNT * k + 1];
      const r2 = lanes[LANE_COUNT * k + 2];
      const r3 = lanes[LANE_COUNT * k + 3];
      for (let l = 0, offset = 0; l < k; l++, offset += LANE_COUNT)
        products[row + form[l]] +=
          r0 * lanes[offset] + r1 * lanes[offset + 1] + r2 * lanes[offset + 2] + r3 * lanes[offset + 3];
    }
  }

  getCount(j: number, k: number): number {
    return this.margins[(j * this.size + k) * FIELD_COUNT + COUNT];
  }

  /** Requires k < j. */
  computeCorrelation(j: number, k: number): number {
    const { margins, products, size } = this;
    const pairOffset = (j * size + k) * FIELD_COUNT;
    const transposedOffset = (k * size + j) * FIELD_COUNT;
    const count = this.getCount(j, k);
    const computeSumOfSquares = (offset: number): number =>
      margins[offset + SQUARES] - margins[offset + SUM] ** 2 / count;
    const covariation = products[j * size + k] - (margins[pairOffset + SUM] * margins[transposedOffset + SUM]) / count;
    return covariation / Math.sqrt(computeSumOfSquares(pairOffset) * computeSumOfSquares(transposedOffset));
  }
}

function sumPairs(size: number, { forms, examineeForms, offsets, cells }: Answers, residuals: Float32Array): PairSums {
  const products = examineeForms.reduce((total, f) => total + forms[f].length ** 2 / 2, 0);
  const stride = Math.max(1, Math.ceil(products / MAX_PRODUCT_COUNT));
  const pairs = new PairSums(size);
  const { order, starts } = sortIndicesByKey(examineeForms, forms.length);
  const sampleCells = cells.subarray(offsets[0]);
  forms.forEach((form, f) => {
    const rowOffsets: number[] = [];
    for (let n = Math.ceil(starts[f] / stride) * stride; n < starts[f + 1]; n += stride)
      rowOffsets.push(offsets[order[n]] - offsets[0]);
    if (rowOffsets.length > 0) pairs.addForm(form, rowOffsets, sampleCells, residuals);
  });
  return pairs;
}

/** Yen's Q3 for every pair of the named items. `residuals` come from `computeResidualFit`. */
export function computeLocalDependence(
  names: readonly string[],
  answers: Answers,
  residuals: Float32Array,
): LocalDependence {
  const sums = sumPairs(names.length, answers, residuals);
  let candidates: { j: number; k: number; q3: number; examinees: number }[] = [];
  let pairs = 0;
  let total = 0;
  let threshold = -Infinity;
  const keepHighest = (): void => {
    candidates = candidates.sort((left, right) => right.q3 - left.q3).slice(0, LISTED_PAIR_COUNT + names.length);
  };
  for (let j = 1; j < names.length; j++) {
    for (let k = 0; k < j; k++) {
      const examinees = sums.getCount(j, k);
      const q3 = examinees >= MIN_PAIR_EXAMINEES ? sums.computeCorrelation(j, k) : NaN;
      if (!Number.isFinite(q3)) continue;
      pairs++;
      total += q3;
      if (q3 > threshold) candidates.push({ j, k, q3, examinees });
    }
    if (candidates.length < 20 * (LISTED_PAIR_COUNT + names.length)) continue;
    keepHighest();
    threshold = candidates[candidates.length - 1].q3;
  }
  keepHighest();
  const mean = total / pairs;
  const highest = candidates.map(({ j, k, q3, examinees }) => ({
    first: names[k],
    second: names[j],
    q3,
    examinees,
    flagged: q3 - mean > Math.max(MIN_FLAGGED_EXCESS, MIN_FLAGGED_Z / Math.sqrt(examinees)),
  }));
  return {
    pairs,
    ...omitMissingFields({ mean }),
    highest: highest.filter(({ flagged }, n) => flagged || n < LISTED_PAIR_COUNT),
  };
}
