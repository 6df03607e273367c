import { setImmediate } from 'node:timers/promises';
import {
  type DatabaseClient,
  type PartQuery,
  readResultParts,
  type ResultPart,
  type ShardedRun,
} from '@itemwise/database';

const MAX_PAGE_SIZE = 64;

/** Yields the run's result parts in pages, whose size doubles from 2 to `MAX_PAGE_SIZE` to limit over-fetching on early exit. */
export async function* iterateResultPartPages(
  db: DatabaseClient,
  run: ShardedRun,
  query: Omit<PartQuery, 'limit'>,
): AsyncGenerator<ResultPart[]> {
  for (let from = query.from, limit = 2; ; limit = Math.min(2 * limit, MAX_PAGE_SIZE)) {
    const parts = await readResultParts(db, run, { ...query, from, limit });
    yield parts;
    if (parts.length < limit) return;
    from = parts[limit - 1].index + 1;
  }
}

export async function* iterateResultParts(
  db: DatabaseClient,
  run: ShardedRun,
  query: Omit<PartQuery, 'limit'>,
): AsyncGenerator<ResultPart> {
  for await (const parts of iterateResultPartPages(db, run, query)) {
    for (const part of parts) {
      yield part;
      // The caller decodes each part on the event loop, so other requests get a turn in between.
      await setImmediate();
    }
  }
}
