import type { DatabaseClient, ResultRows } from '@itemwise/database';
import { createSummaryPlan, summarizeResults } from '@itemwise/pipeline';
import { listNestedColumns, type Page, type Paging } from '@itemwise/schemas';
import { GroupIndexBuilder } from '../compute/group-index';
import { loadScoringBasis } from '../runs/artefacts';
import type { GroupFilter } from './group-reader';
import type { StoredGroup } from './group-store';
import { splitSearchText } from './search-terms';
import type { SucceededRun } from './source';

/** Summarises `batches`, a subset of the run's results, by a crossed column. Only the whole window's are stored. */
export async function listCrossedGroups(
  db: DatabaseClient,
  run: SucceededRun,
  batches: ResultRows[],
  { column, value, search, cursor, limit }: GroupFilter & Paging,
): Promise<Page<StoredGroup>> {
  const basis = await loadScoringBasis(db, run);
  const { scaled } = await summarizeResults(
    batches.map((results) => ({ scaled: results })),
    { scaled: { ...createSummaryPlan(basis).scaled, groupColumns: [column] } },
  );
  const groupIndex = new GroupIndexBuilder([column], listNestedColumns(basis.definition));
  batches.forEach((results, index) => groupIndex.add(results, index));
  const words = splitSearchText(search);
  const groups = groupIndex
    .listGroups(scaled.groupings)
    .slice(cursor ?? 0)
    .filter(
      (group) => group.value === (value ?? group.value) && words.every((word) => group.searchText.includes(word)),
    );
  return { entries: groups.slice(0, limit), nextCursor: groups.at(limit)?.position ?? null };
}
