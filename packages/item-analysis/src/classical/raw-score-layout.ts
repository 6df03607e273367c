import { getRawScores, type ItemTally, type Responses } from '@itemwise/responses';
import { dot } from '@itemwise/numerics';
import { getScoreRange } from '../indicators';

/** The slots for invalid marks and for blanks come before an item's categories. */
export const MISSING_SLOT_COUNT = 2;

/** With fewer examinees per form, raw scores cannot be compared within forms. */
const MIN_EXAMINEES_PER_FORM = 50;

export function hasSparseForms({ forms, examineeForms }: Responses): boolean {
  return forms.length > 1 && forms.length * MIN_EXAMINEES_PER_FORM > examineeForms.length;
}

/** Raw scores laid out for a pass over the cells. Item j's cell has the slot `starts[j] + ((cell − INVALID) & OMITTED)`. */
export interface RawScoreLayout {
  starts: Uint32Array;
  /** For each slot, the score minus the item's minimum score. Omissions get 0. */
  points: Float64Array;
  /** `points` minus the item's mean. Sums of these are comparable across forms of unequal difficulty. */
  centred: Float64Array;
  /** For each item, 1 if it counts in the raw score. */
  isScored: Uint8Array;
  /** For each form, the range of its raw score. */
  ranges: Float64Array;
}

export function createRawScoreLayout({ items, forms }: Responses, tallies: readonly ItemTally[]): RawScoreLayout {
  const scores = items.map(getRawScores);
  const starts = new Uint32Array(items.length + 1);
  for (const [j, { length }] of scores.entries()) starts[j + 1] = starts[j] + MISSING_SLOT_COUNT + length;
  const points = new Float64Array(starts[items.length]);
  const centred = new Float64Array(starts[items.length]);
  tallies.forEach(({ counts, answers, blanks, invalid }, j) => {
    const minScore = Math.min(...scores[j]);
    const itemPoints = scores[j].map((score) => score - minScore);
    points.set(itemPoints, starts[j] + MISSING_SLOT_COUNT);
    const mean = dot(itemPoints, counts) / (answers + blanks + invalid) || 0;
    for (let slot = starts[j]; slot < starts[j + 1]; slot++) centred[slot] = points[slot] - mean;
  });
  const isScored = Uint8Array.from(items, ({ status }) => Number(status === 'scored'));
  const itemRanges = scores.map((itemPoints, j) => isScored[j] * getScoreRange(itemPoints));
  const ranges = Float64Array.from(forms, (form) => form.reduce((total, j) => total + itemRanges[j], 0));
  return { starts, points, centred, isScored, ranges };
}

/** Copies the per-slot `values`, with 0 for items that are excluded from the raw score. */
export function maskUnscoredItems({ starts, isScored }: RawScoreLayout, values: Float64Array): Float64Array {
  const masked = values.slice();
  for (let j = 0; j < isScored.length; j++) if (!isScored[j]) masked.fill(0, starts[j], starts[j + 1]);
  return masked;
}
