import { type DatabaseClient, PART_ROWS } from '@itemwise/database';
import { getExamineeResult } from '@itemwise/pipeline';
import {
  CHANGE_KINDS,
  type ChangeKind,
  type ExamineeResult,
  type Page,
  type Paging,
  type ResultChange,
} from '@itemwise/schemas';
import { type Actor, RequestError, type ServiceContext } from '../context';
import { findRun } from '../lookup';
import { ResultReader } from '../results/reader';
import type { ResultSource } from '../results/source';
import { type ComparedResults, compareWithBaseline, getChangeBit, loadReporting, readHeldParts } from './compare-runs';

/** Reads the result in each of `rows`. The row -1 gives null. */
async function readRowResults(
  db: DatabaseClient,
  compared: ComparedResults,
  rows: number[],
): Promise<(ExamineeResult | null)[]> {
  const indices = new Set(rows.filter((row) => row >= 0).map((row) => Math.floor(row / PART_ROWS)));
  const parts = await readHeldParts(
    db,
    compared,
    [...indices].sort((a, b) => a - b),
  );
  const reporting = compared.run && (await loadReporting(db, compared.run));
  return rows.map((row) => {
    const results = parts.get(Math.floor(row / PART_ROWS));
    return reporting && results?.rows.includes(row)
      ? getExamineeResult(results, results.rows.indexOf(row), reporting)
      : null;
  });
}

/** Returns a page of the results that differ from those of the run's baseline. The cursor counts the matching changes. */
export async function listResultChanges(
  context: ServiceContext,
  actor: Actor,
  request: ResultSource & Paging & { kind?: ChangeKind },
): Promise<Page<ResultChange>> {
  const { kind, cursor, limit } = request;
  const { prisma } = context.database;
  const reader = await ResultReader.open(context, actor, request);
  const run = await findRun(prisma, actor, reader.run.id);
  const comparison = await compareWithBaseline(prisma, run);
  if (!comparison) throw new RequestError('CONFLICT', { code: 'run-has-no-baseline' });
  const matches = kind ? comparison.changes.filter(({ mask }) => mask & getChangeBit(kind)) : comparison.changes;
  const end = (cursor ?? 0) + limit;
  const page = matches.slice(cursor ?? 0, end);
  const before = await readRowResults(
    prisma,
    comparison.before,
    page.map(({ beforeRow }) => beforeRow),
  );
  const after = await readRowResults(
    prisma,
    comparison.after,
    page.map(({ afterRow }) => afterRow),
  );
  await reader.recordRead(page.flatMap((_, k) => (after[k] ?? before[k])?.id ?? []));
  return {
    entries: page.map(({ mask }, k) => ({
      kinds: CHANGE_KINDS.filter((other) => other !== 'passToFail' && mask & getChangeBit(other)),
      passToFail: (mask & getChangeBit('passToFail')) > 0,
      before: before[k],
      after: after[k],
    })),
    nextCursor: end < matches.length ? end : null,
  };
}
