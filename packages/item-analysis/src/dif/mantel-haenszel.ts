import { chiSquareSurvival } from '@itemwise/numerics';
import type { EtsClass, GroupDif } from '@itemwise/schemas';
import { omitMissingFields } from '../moments';

/** One group in one stratum: its size, its weight, and the weighted sums of its scores and their squares. */
export const COUNT = 0;
export const WEIGHT = 1;
export const SUM = 2;
export const SQUARES = 3;
export const FIELD_COUNT = 4;

const SIGNIFICANCE_LEVEL = 0.05;
/** ETS's delta scale has an SD of 4, and so 4 / 1.7 units to a logit. */
const DELTA_PER_LOGIT = 2.35;
const ONE_SIDED_Z = 1.645;

function classifyDelta(p: number, delta: number, se: number): EtsClass {
  if (p >= SIGNIFICANCE_LEVEL || Math.abs(delta) < 1) return 'A';
  return Math.abs(delta) >= 1.5 && (Math.abs(delta) - 1) / se > ONE_SIDED_Z ? 'C' : 'B';
}

function classifyEffectSize(p: number, effectSize: number): EtsClass {
  if (p >= SIGNIFICANCE_LEVEL || Math.abs(effectSize) <= 0.17) return 'A';
  return Math.abs(effectSize) > 0.25 ? 'C' : 'B';
}

/** Accumulates the strata of one item for a reference and a focal group. Scores are normalised to [0, 1]. */
export class MantelHaenszel {
  /** The focal group's observed minus expected total score given the margins, and its variance. */
  private excess = 0;
  private variance = 0;
  /** The odds ratio is r / s. The other three sums give the variance of its log, by Robins, Breslow and Greenland. */
  private r = 0;
  private s = 0;
  private pr = 0;
  private psPlusQr = 0;
  private qs = 0;
  /** The focal group's weight, and its weighted sum of the strata's differences in mean score. */
  private matchedWeight = 0;
  private differences = 0;
  /** Each group's fields, over all strata. */
  private readonly overall = new Float64Array(2 * FIELD_COUNT);

  /** `referenceOffset` and `focalOffset` are the offsets of the two groups' fields in `table`. */
  addStratum(table: Float64Array, referenceOffset: number, focalOffset: number): void {
    for (let k = 0; k < FIELD_COUNT; k++) {
      this.overall[k] += table[referenceOffset + k];
      this.overall[FIELD_COUNT + k] += table[focalOffset + k];
    }
    const referenceWeight = table[referenceOffset + WEIGHT];
    const focalWeight = table[focalOffset + WEIGHT];
    if (referenceWeight === 0 || focalWeight === 0) return;
    const referenceSum = table[referenceOffset + SUM];
    const focalSum = table[focalOffset + SUM];
    const count = table[referenceOffset + COUNT] + table[focalOffset + COUNT];
    const weight = referenceWeight + focalWeight;
    const mean = (referenceSum + focalSum) / weight;
    const scoreVariance = (table[referenceOffset + SQUARES] + table[focalOffset + SQUARES]) / weight - mean * mean;
    this.excess += focalSum - focalWeight * mean;
    this.variance += ((referenceWeight * focalWeight * scoreVariance) / weight) * (count / (count - 1));
    this.matchedWeight += focalWeight;
    this.differences += focalSum - (focalWeight * referenceSum) / referenceWeight;

    const r = (referenceSum * (focalWeight - focalSum)) / weight;
    const s = ((referenceWeight - referenceSum) * focalSum) / weight;
    const p = (referenceSum + focalWeight - focalSum) / weight;
    this.r += r;
    this.s += s;
    this.pr += p * r;
    this.psPlusQr += p * s + (1 - p) * r;
    this.qs += (1 - p) * s;
  }

  /** The pooled within-group SD of the item score. */
  private computePooledSd(): number {
    const { overall } = this;
    const computeSumOfSquares = (offset: number): number =>
      overall[offset + SQUARES] - overall[offset + SUM] ** 2 / overall[offset + WEIGHT];
    return Math.sqrt(
      (computeSumOfSquares(0) + computeSumOfSquares(FIELD_COUNT)) /
        (overall[WEIGHT] + overall[FIELD_COUNT + WEIGHT] - 2),
    );
  }

  /** Dichotomous items get the continuity correction and the odds ratio. Returns undefined if no stratum is informative. */
  computeResult(isDichotomous: boolean): GroupDif['mantelHaenszel'] {
    const { r, s } = this;
    const effectSize = this.differences / this.matchedWeight / this.computePooledSd();
    if (!(this.variance > 1e-9) || !Number.isFinite(effectSize)) return undefined;
    const excess = Math.abs(this.excess);
    const chiSquare = (isDichotomous && excess >= 0.5 ? excess - 0.5 : excess) ** 2 / this.variance;
    const p = chiSquareSurvival(chiSquare, 1);
    const test = { chiSquare, df: 1, p, effectSize };
    if (!isDichotomous || !(r > 0 && s > 0)) return { ...test, etsClass: classifyEffectSize(p, effectSize) };
    const delta = DELTA_PER_LOGIT * Math.log(s / r);
    const deltaSe = DELTA_PER_LOGIT * Math.sqrt((this.pr / r ** 2 + this.psPlusQr / (r * s) + this.qs / s ** 2) / 2);
    return {
      ...test,
      etsClass: classifyDelta(p, delta, deltaSe),
      ...omitMissingFields({ oddsRatio: r / s, delta, deltaSe }),
    };
  }
}
