import type { GroupDif } from '@itemwise/schemas';
import type { RawScoreLayout } from '../classical/raw-score-layout';
import { computeMantelHaenszelDif, type MatchingData } from './matched-scores';

const MAX_ITERATIONS = 5;
/** At least half of the scored items stay in the matching score, or it would no longer measure the test's ability. */
const MAX_EXCLUDED_PROPORTION = 0.5;

/** The Mantel-Haenszel tests of one focal group. */
export interface MatchedComparison {
  /** For each item. */
  tests: GroupDif['mantelHaenszel'][];
  /** The ascending indices of the scored items that were excluded from the matching score. */
  excludedItems: number[];
}

/** The scored items in ETS class B or C, or those of them with the largest effects if they are too many. */
function selectExcludedItems(tests: MatchedComparison['tests'], { isScored }: RawScoreLayout): number[] {
  const getEffect = (j: number): number => Math.abs(tests[j]?.effectSize ?? 0);
  const testedItems = [...tests.keys()].filter((j) => isScored[j] && tests[j]);
  return testedItems
    .filter((j) => tests[j]?.etsClass !== 'A')
    .sort((j, k) => getEffect(k) - getEffect(j))
    .slice(0, Math.floor(MAX_EXCLUDED_PROPORTION * testedItems.length))
    .sort((j, k) => j - k);
}

/**
 * Iterative purification: repeats `initialTests` with the items that show DIF excluded from the matching score, until
 * that set is stable. The studied item always counts in its own test. `groups` is the reference and the focal group.
 */
export function purifyComparison(
  initialTests: MatchedComparison['tests'],
  data: MatchingData,
  groups: [Uint32Array, Uint32Array],
): MatchedComparison {
  const { layout } = data;
  let comparison: MatchedComparison = { tests: initialTests, excludedItems: [] };
  for (let iteration = 0; iteration < MAX_ITERATIONS; iteration++) {
    const excludedItems = selectExcludedItems(comparison.tests, layout);
    if (excludedItems.join() === comparison.excludedItems.join()) break;
    const isScored = layout.isScored.slice();
    for (const j of excludedItems) isScored[j] = 0;
    const tests = computeMantelHaenszelDif({ ...data, layout: { ...layout, isScored } }, groups).map(([test]) => test);
    comparison = { tests, excludedItems };
  }
  return comparison;
}
