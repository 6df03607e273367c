import { isDeepStrictEqual } from 'node:util';
import {
  joinResults,
  packResults,
  PART_ROWS,
  type ResultPart,
  type ResultRows,
  type SearchablePart,
  selectResults,
  sliceResults,
  unpackResults,
} from '@itemwise/database';
import type { Control } from '@itemwise/schemas';
import type { StoredResponses } from '../batches/stored-responses';
import { buildSearchTerms } from '../results/search-terms';
import { assembleResponses } from './assemble-responses';
import { scoreRows, type ScoringBasis } from './score-rows';

export interface ShardInput {
  basis: ScoringBasis;
  stored: StoredResponses;
  /** The ascending indices of the parts to return. */
  partIndices: number[];
  /** The earlier results in those parts, which precede the rows of `stored`, the rows to remove from them, and any part of the same run. */
  kept?: { parts: ResultPart[]; replacedRows: number[]; template: ResultPart };
}

/** Removes `replacedRows`, and gives the results the carried columns `columnNames`, which include their own. */
function prepareKeptResults(results: ResultRows, replacedRows: Set<number>, columnNames: string[]): ResultRows {
  const kept = selectResults(
    results,
    [...results.rows.keys()].filter((i) => !replacedRows.has(results.rows[i])),
  );
  const { carried, ids } = kept.scores;
  kept.scores.carried = new Map(columnNames.map((name) => [name, carried.get(name) ?? ids.map(() => '')]));
  return kept;
}

/** Removes in place the columns that `template` lacks, because an earlier release stored it, so that a run's parts agree. */
function removeNewColumns(results: object, template: object): void {
  for (const [field, value] of Object.entries(results)) {
    const counterpart: unknown = template[field as keyof object];
    // The parts of one run may differ in `posterior`.
    if (field === 'posterior') continue;
    if (counterpart === undefined) Reflect.deleteProperty(results, field);
    else if (value?.constructor === Object || field === 'subscores') removeNewColumns(value, counterpart as object);
  }
}

/** Leaves out a `posterior` that repeats the scores, so that a part's bytes do not depend on the other rows of its shard. */
function removeRedundantPosterior(results: ResultRows): ResultRows {
  const { theta, se } = results.scores;
  return isDeepStrictEqual(results.posterior, { theta, se }) ? { ...results, posterior: undefined } : results;
}

/** Returns every part in `partIndices`, even one that corrections or withdrawals have emptied. */
export async function scoreShard(
  { basis, stored, partIndices, kept }: ShardInput,
  control: Control,
): Promise<SearchablePart[]> {
  const scored = await scoreRows(assembleResponses(stored, basis.definition), basis, control);
  if (kept) removeNewColumns(scored, unpackResults(kept.template.bytes));
  const keptParts = new Map(kept?.parts.map(({ index, bytes }) => [index, bytes]));
  const replacedRows = new Set(kept?.replacedRows);
  const columnNames = [...scored.scores.carried.keys()];
  let end = 0;
  return partIndices.map((index) => {
    const start = end;
    while (scored.rows[end] < (index + 1) * PART_ROWS) end++;
    const added = sliceResults(scored, start, end);
    const keptBytes = keptParts.get(index);
    // Decoding gives both slices the same order of columns.
    const results = keptBytes
      ? joinResults(
          [prepareKeptResults(unpackResults(keptBytes), replacedRows, columnNames), unpackResults(packResults(added))],
          PART_ROWS,
        )
      : added;
    return { index, bytes: packResults(removeRedundantPosterior(results)), terms: buildSearchTerms(results) };
  });
}
