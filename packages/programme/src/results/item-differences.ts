import type { DatabaseClient } from '@itemwise/database';
import { compareItemResponses } from '@itemwise/item-analysis';
import type { AssessmentDefinition, ItemDifference, ItemStatistics } from '@itemwise/schemas';
import { loadStoredResponses } from '../batches/stored-responses';
import { assembleResponses } from '../compute/assemble-responses';
import { getVersionById } from '../lookup';
import { LruCache } from '../lru-cache';
import { readFitArtefact } from '../runs/artefacts';
import type { SucceededRun } from './source';

export const MAX_ITEM_ANALYSIS_EXAMINEES = 500;
/** Few enough that the wrong options do not give away the answer key. */
const MAX_ITEMS = 6;
/** A group's weakest items are listed even if it is stronger on others by more. */
const RESERVED_WEAKER_ITEMS = 4;
/** A smaller deficit, as a proportion of the item's score range, reserves no entry. */
const MIN_RESERVED_DEFICIT = 0.05;
const MAX_CACHED_RUNS = 16;

/** Keyed by run id. A run's review and definition are immutable. */
const referenceCache = new LruCache<{ definition: AssessmentDefinition; items: ItemStatistics[] }>(MAX_CACHED_RUNS);

/** `differences` are in descending order of size. The result is in ascending order of the signed difference. */
export function selectDifferences(differences: ItemDifference[]): ItemDifference[] {
  const getGap = ({ proportion, overallProportion }: ItemDifference): number => proportion - overallProportion;
  const weaker = differences
    .filter((difference) => getGap(difference) <= -MIN_RESERVED_DEFICIT)
    .slice(0, RESERVED_WEAKER_ITEMS);
  return [...new Set([...weaker, ...differences])].slice(0, MAX_ITEMS).sort((a, b) => getGap(a) - getGap(b));
}

/** Compares the responses in the window's `rows` with those of everyone whom the run's review covers. */
export async function computeItemDifferences(
  db: DatabaseClient,
  run: SucceededRun,
  rows: number[],
): Promise<ItemDifference[]> {
  const { definition, items } = await referenceCache.getOrLoad(run.id, async () => ({
    definition: (await getVersionById(db, run.versionId)).definition,
    items: (await readFitArtefact(db, run, 'review'))?.items ?? [],
  }));
  if (rows.length === 0) return [];
  const stored = await loadStoredResponses(db, run.windowId, run, { from: 0, to: run.rowCount, rows });
  return selectDifferences(compareItemResponses(assembleResponses(stored, definition).responses, items));
}
