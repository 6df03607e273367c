import type { Abilities } from '@itemwise/estimation';
import { getRawScores, INVALID, OMITTED, type Responses } from '@itemwise/responses';
import { clamp, scaleToEffectiveSampleSize, sum } from '@itemwise/numerics';
import type { GroupDif } from '@itemwise/schemas';
import { hasSparseForms, maskUnscoredItems, type RawScoreLayout } from '../classical/raw-score-layout';
import { getScoreRange } from '../indicators';
import { COUNT, FIELD_COUNT, MantelHaenszel, SQUARES, SUM, WEIGHT } from './mantel-haenszel';

/** The maximum length of the strata table. Beyond it, adjacent raw scores share a stratum. */
const MAX_TABLE_LENGTH = 16_000_000;
/** The number of strata when pooled across forms, and the number per SD of ability. */
const POOLED_LEVEL_COUNT = 61;
const POOLED_LEVELS_PER_SD = 8;

/** EAP estimates for `examinees` on the standard scale, from the items that have a 1 in `isScored`. */
export type AbilityEstimator = (examinees: Uint32Array, isScored: Uint8Array) => Abilities;

/** The responses, and what examinees are matched on. */
export interface MatchingData {
  responses: Responses;
  layout: RawScoreLayout;
  weights?: Float64Array;
  estimateAbilities: AbilityEstimator;
}

/** The strata of one item on one form are a block of the table. A level is the matching score · `scale` + `shift`. */
interface Strata {
  levels: number;
  /** For each block, its item. */
  items: number[];
  /** For each form, the block of its first item. Absent if forms are pooled, and matched on ability. */
  firstBlocks?: number[];
  scale: number;
  shift: number;
}

function planStrata(responses: Responses, layout: RawScoreLayout, groupCount: number): Strata {
  const { items, forms } = responses;
  const { points, ranges } = layout;
  const unit = [1, 0.5, 0.25, 0.1].find((step) =>
    points.every((x) => Math.abs(x / step - Math.round(x / step)) < 1e-9),
  );
  // An unscored item is added to the matching score for its own test, which extends the score range.
  const maxUnscoredRange = Math.max(
    0,
    ...items.map((item) => (item.status === 'scored' ? 0 : getScoreRange(getRawScores(item)))),
  );
  const maxRange = ranges.reduce((max, range) => Math.max(max, range), 0) + maxUnscoredRange;
  const exactLevelCount = Math.round(maxRange / (unit ?? 0.01)) + 1;
  const maxLevelCount = Math.floor(
    MAX_TABLE_LENGTH / (sum(forms.map(({ length }) => length)) * groupCount * FIELD_COUNT),
  );
  if (
    hasSparseForms(responses) ||
    (forms.length > 1 && maxLevelCount < Math.min(exactLevelCount, POOLED_LEVEL_COUNT))
  ) {
    const shift = (POOLED_LEVEL_COUNT - 1) / 2;
    return { levels: POOLED_LEVEL_COUNT, items: [...items.keys()], scale: POOLED_LEVELS_PER_SD, shift };
  }
  const levels = Math.min(exactLevelCount, Math.max(maxLevelCount, POOLED_LEVEL_COUNT));
  const firstBlocks = [0];
  for (const [f, form] of forms.entries()) firstBlocks.push(firstBlocks[f] + form.length);
  return {
    levels,
    items: forms.flatMap((form) => [...form]),
    firstBlocks,
    scale: (levels - 1) / (maxRange || 1),
    shift: 0,
  };
}

/**
 * Mantel-Haenszel DIF, indexed `[item][focal group]`. `groups` holds examinee indices, with the reference group first.
 * Examinees are matched on form and raw score, including the studied item. Omissions get the minimum score.
 * If forms are pooled, they are matched on estimated ability, because raw scores on an adaptive test say little of it.
 */
export function computeMantelHaenszelDif(
  { responses, layout, weights, estimateAbilities }: MatchingData,
  groups: readonly Uint32Array[],
): GroupDif['mantelHaenszel'][][] {
  const { items, forms, examineeForms, offsets, cells } = responses;
  const { starts, points, isScored } = layout;
  const { levels, firstBlocks, scale, shift, items: blockItems } = planStrata(responses, layout, groups.length);
  const slotScores = maskUnscoredItems(layout, points);
  const normalizedScores = points.slice();
  items.forEach((item, j) => {
    const range = getScoreRange(getRawScores(item)) || 1;
    for (let slot = starts[j]; slot < starts[j + 1]; slot++) normalizedScores[slot] /= range;
  });

  // `table[((group·levels + level)·blocks + block)·FIELDS + field]`, so that one examinee's cells lie together.
  const blockCount = blockItems.length;
  const table = new Float64Array(groups.length * levels * blockCount * FIELD_COUNT);
  const slots = new Uint32Array(items.length);
  groups.forEach((members, g) => {
    const memberWeights = scaleToEffectiveSampleSize(weights && Float64Array.from(members, (i) => weights[i]));
    const abilities = firstBlocks ? undefined : estimateAbilities(members, isScored);
    for (let n = 0; n < members.length; n++) {
      const i = members[n];
      const weight = memberWeights ? memberWeights[n] : 1;
      if (weight === 0 || Number.isNaN(abilities?.theta[n])) continue;
      const f = examineeForms[i];
      const form = forms[f];
      let total = 0;
      for (let k = 0; k < form.length; k++) {
        const slot = starts[form[k]] + ((cells[offsets[i] + k] - INVALID) & OMITTED);
        slots[k] = slot;
        total += slotScores[slot];
      }
      const matchingScore = abilities ? abilities.theta[n] : total;
      // To first order, a point on an item with a slope of 1 raises the EAP estimate by the posterior variance.
      const pointWeight = abilities ? abilities.se[n] ** 2 : 1;
      const scoredItemLevel = clamp(Math.round(matchingScore * scale + shift), 0, levels - 1);
      for (let k = 0; k < form.length; k++) {
        const j = form[k];
        const level = isScored[j]
          ? scoredItemLevel
          : clamp(Math.round((matchingScore + pointWeight * points[slots[k]]) * scale + shift), 0, levels - 1);
        const offset = ((g * levels + level) * blockCount + (firstBlocks ? firstBlocks[f] + k : j)) * FIELD_COUNT;
        const score = normalizedScores[slots[k]];
        table[offset + COUNT]++;
        table[offset + WEIGHT] += weight;
        table[offset + SUM] += weight * score;
        table[offset + SQUARES] += weight * score * score;
      }
    }
  });

  const tests = items.map(() => groups.slice(1).map(() => new MantelHaenszel()));
  const groupStride = levels * blockCount * FIELD_COUNT;
  for (let offset = 0, block = 0; offset < groupStride; offset += FIELD_COUNT, block = (block + 1) % blockCount) {
    const itemTests = tests[blockItems[block]];
    for (let g = 1; g < groups.length; g++) itemTests[g - 1].addStratum(table, offset, g * groupStride + offset);
  }
  return tests.map((itemTests, j) =>
    itemTests.map((test) => test.computeResult(new Set(getRawScores(items[j])).size === 2)),
  );
}
