import { getMinRunLength, MIN_RUN_LENGTH } from '@itemwise/responses';
import { COUNT, FIELD_COUNT, MantelHaenszel, SQUARES, SUM, WEIGHT } from '../dif/mantel-haenszel';

/** An examinee's outcome on one item. */
export const BLANK = 0;
export const ZERO = 1;
export const POSITIVE = 2;

/** Counts the examinees whose outcomes end in a run of blanks. */
export class TrailingBlanks {
  count = 0;
  /** The count expected if each examinee omitted the last items at their own rate in the first half. */
  expectedCount = 0;

  /** `outcomes` are one examinee's, in presentation order. */
  add(outcomes: Uint8Array): void {
    const runLength = getMinRunLength(outcomes.length);
    const halfLength = outcomes.length >> 1;
    if (halfLength < runLength) return;
    let earlyBlankCount = 0;
    for (let k = 0; k < halfLength; k++) earlyBlankCount += Number(outcomes[k] === BLANK);
    // The probability that `runLength` items, drawn without replacement from the first half, are all blank.
    let probability = 1;
    for (let t = 0; t < runLength && probability > 0; t++) probability *= (earlyBlankCount - t) / (halfLength - t);
    this.expectedCount += probability;
    this.count += Number(outcomes.findLastIndex((outcome) => outcome !== BLANK) < outcomes.length - runLength);
  }
}

/**
 * Tests whether runs of zeros at the end of a form are longer than ability explains. At each position in the second
 * half, a Mantel-Haenszel test compares examinees who earn points on no later item with those who earn points on one,
 * and so certainly reached the position. They are matched on the number of other items on which they earn points. Under
 * the Rasch model that number is sufficient, so the odds ratio is 1 for any item order and ability distribution.
 */
export class TrailingZeros {
  /** The number of examinees whose outcomes end in a run of zeros. */
  count = 0;
  /** By form, position and matching score: the fields of the reference group, and then those of the focal group. */
  private readonly strata = new Map<number, Float64Array>();

  constructor(private readonly maxItemCount: number) {}

  /** `outcomes` are those of one examinee on form `formIndex`, in presentation order. `positiveCount` are `POSITIVE`. */
  add(outcomes: Uint8Array, positiveCount: number, formIndex: number): void {
    const { length } = outcomes;
    const runLength = getMinRunLength(length);
    let laterPositiveCount = 0;
    for (let k = length - 1; 2 * k >= length && laterPositiveCount < 2; k--) {
      if (outcomes[k] === BLANK) return;
      const isPositive = Number(outcomes[k] === POSITIVE);
      if (length - k > MIN_RUN_LENGTH) {
        const key = (formIndex * this.maxItemCount + k) * this.maxItemCount + positiveCount - isPositive;
        const fields = this.strata.getOrInsertComputed(key, () => new Float64Array(2 * FIELD_COUNT));
        const offset = laterPositiveCount === 0 ? FIELD_COUNT : 0;
        fields[offset + COUNT]++;
        fields[offset + WEIGHT]++;
        fields[offset + SUM] += isPositive;
        fields[offset + SQUARES] += isPositive;
      }
      laterPositiveCount += isPositive;
      if (length - k === runLength && laterPositiveCount === 0) this.count++;
    }
  }

  computeResult(): ReturnType<MantelHaenszel['computeResult']> {
    const test = new MantelHaenszel();
    for (const fields of this.strata.values()) test.addStratum(fields, 0, FIELD_COUNT);
    return test.computeResult(true);
  }
}
