import { Prisma, type Run } from './generated/client';
import { PART_ROWS } from './codecs/results-codec';
import type { Bytes } from './codecs/packing';
import type { DatabaseClient } from './store';

export interface ResultPart {
  index: number;
  bytes: Bytes;
}

export interface SearchablePart extends ResultPart {
  terms: string;
}

export type ShardedRun = Pick<Run, 'id' | 'rowCount' | 'shardRows' | 'shardRunIds'>;

export interface PartQuery {
  /** The range of part indices, from `from` (inclusive) to `to` (exclusive). */
  from: number;
  to?: number;
  limit?: number;
  /** Only the parts with these indices. */
  indices?: number[];
  /** Only parts whose terms contain all of these. */
  terms?: string[];
}

export function countResultParts({ rowCount }: Pick<Run, 'rowCount'>): number {
  return Math.ceil(rowCount / PART_ROWS);
}

export async function writeResultParts(db: DatabaseClient, runId: string, parts: SearchablePart[]): Promise<void> {
  const rows = parts.map(({ index, terms, bytes }) => Prisma.sql`(${runId}::uuid, ${index}, ${terms}, ${bytes})`);
  await db.$executeRaw`
    INSERT INTO "ResultPart" ("runId", index, terms, bytes) VALUES ${Prisma.join(rows)}
    ON CONFLICT ("runId", index) DO UPDATE SET terms = excluded.terms, bytes = excluded.bytes`;
}

/** Returns the ranges of consecutive part indices, in order, each with the id of the run that stores it. */
function getPartRangesByRun(run: ShardedRun): { runId: string; from: number; to: number }[] {
  const partsPerShard = run.shardRows / PART_ROWS;
  const ranges: ReturnType<typeof getPartRangesByRun> = [];
  run.shardRunIds.forEach((runId, shard) => {
    if (ranges.at(-1)?.runId === runId) ranges[ranges.length - 1].to += partsPerShard;
    else ranges.push({ runId, from: shard * partsPerShard, to: (shard + 1) * partsPerShard });
  });
  return ranges;
}

/** Reads a run's parts in index order. */
export async function readResultParts(db: DatabaseClient, run: ShardedRun, query: PartQuery): Promise<ResultPart[]> {
  const { to = countResultParts(run), limit = countResultParts(run), terms = [] } = query;
  // The longest term is likely the most selective, so it is tested first.
  const conditions = terms
    .toSorted((a, b) => b.length - a.length)
    .map((term) => Prisma.sql`strpos(terms, ${term}) > 0`);
  const whereClause = Prisma.join([Prisma.sql`true`, ...conditions], ' AND ');
  const indexCondition = query.indices ? Prisma.sql`AND index = ANY(${query.indices}::int[])` : Prisma.empty;
  const parts: ResultPart[] = [];
  for (const range of getPartRangesByRun(run)) {
    const [first, end] = [Math.max(query.from, range.from), Math.min(to, range.to)];
    if (first >= end || parts.length >= limit || query.indices?.every((index) => index < first || index >= end))
      continue;
    // OFFSET 0 keeps the search outside the sort, so that it stops at the limit whatever the planner expects.
    const rows = await db.$queryRaw<ResultPart[]>`
      SELECT index, bytes FROM (
        SELECT * FROM "ResultPart" WHERE "runId" = ${range.runId}::uuid AND index >= ${first} AND index < ${end}
        ${indexCondition}
        ORDER BY index OFFSET 0
      ) parts WHERE ${whereClause} ORDER BY index LIMIT ${limit - parts.length}`;
    for (const part of rows) parts.push(part);
  }
  return parts;
}
