import * as z from 'zod';
import { parseStoredText } from './codecs/stored-values';
import type { DatabaseClient } from './store';

/** Part of the stored format, as is the hash. */
const BUCKET_COUNT = 4_096;
/** The maximum number of buckets that one statement reads or writes. */
const MAX_BUCKETS_PER_QUERY = 256;

type RosterEntry = [id: string, rowInBatch: number];

const entriesSchema = z.array(z.tuple([z.string(), z.int()]));

export interface RosterBucket {
  bucket: number;
  /** JSON text of `RosterEntry[]`. */
  entries: string;
}

/** The location of one examinee's responses. */
export interface RosterLocation {
  id: string;
  windowId: string;
  batchId: string;
  batchNumber: number;
  rowInBatch: number;
  /** The row in the window. */
  row: number;
}

/** 32-bit FNV-1a over UTF-16 code units, folded. */
function computeBucket(id: string): number {
  let hash = 0x811c9dc5;
  for (let k = 0; k < id.length; k++) hash = Math.imul(hash ^ id.charCodeAt(k), 0x01000193);
  return (hash ^ (hash >>> 16)) & (BUCKET_COUNT - 1);
}

export function buildRoster(ids: string[]): RosterBucket[] {
  const rows = Array.from({ length: BUCKET_COUNT }, (): number[] => []);
  ids.forEach((id, row) => rows[computeBucket(id)].push(row));
  return rows.flatMap((members, bucket) =>
    members.length === 0
      ? []
      : [{ bucket, entries: JSON.stringify(members.map((row): RosterEntry => [ids[row], row])) }],
  );
}

export function* splitIntoChunks<Value>(values: Value[], size: number): Generator<Value[]> {
  for (let start = 0; start < values.length; start += size) yield values.slice(start, start + size);
}

export async function writeRoster(
  db: DatabaseClient,
  windowId: string,
  batchId: string,
  roster: RosterBucket[],
): Promise<void> {
  for (const chunk of splitIntoChunks(roster, MAX_BUCKETS_PER_QUERY)) {
    await db.$executeRaw`
      INSERT INTO "RosterBucket" ("windowId", "batchId", bucket, entries)
      SELECT ${windowId}::uuid, ${batchId}::uuid, *
      FROM unnest(${chunk.map(({ bucket }) => bucket)}::int[], ${chunk.map(({ entries }) => entries)}::text[])`;
  }
}

/** Finds `requestedIds` in accepted batches numbered above `afterBatch`, in ascending batch order. */
async function findLocations(
  db: DatabaseClient,
  windowIds: string[],
  buckets: number[],
  requestedIds: Set<string>,
  afterBatch: number,
): Promise<RosterLocation[]> {
  const rows = await db.$queryRaw<
    { windowId: string; batchId: string; number: number; firstRow: number; entries: string }[]
  >`
    SELECT r."windowId", r."batchId", b.number, b."firstRow", r.entries
    FROM "RosterBucket" r JOIN "Batch" b ON b.id = r."batchId"
    WHERE r."windowId" = ANY(${windowIds}::uuid[]) AND r.bucket = ANY(${buckets}::int[]) AND b.number > ${afterBatch}
    ORDER BY b.number`;
  return rows.flatMap(({ windowId, batchId, number, firstRow, entries }) =>
    parseStoredText(entriesSchema, entries, 'roster bucket')
      .filter(([id]) => requestedIds.has(id))
      .map(([id, rowInBatch]) => ({
        id,
        windowId,
        batchId,
        batchNumber: number,
        rowInBatch,
        row: firstRow + rowInBatch,
      })),
  );
}

/** Finds every location of the examinee `id` in the windows, in ascending batch order. */
export function findExamineeLocations(db: DatabaseClient, windowIds: string[], id: string): Promise<RosterLocation[]> {
  return findLocations(db, windowIds, [computeBucket(id)], new Set([id]), 0);
}

/** Finds the locations of the ids of `roster` in a window's batches numbered above `afterBatch`. */
export async function findRosterLocations(
  db: DatabaseClient,
  windowId: string,
  roster: RosterBucket[],
  afterBatch: number,
): Promise<RosterLocation[]> {
  const locations: RosterLocation[][] = [];
  for (const chunk of splitIntoChunks(roster, MAX_BUCKETS_PER_QUERY)) {
    const buckets = chunk.map(({ bucket }) => bucket);
    locations.push(
      await findLocations(db, [windowId], buckets, new Set(iterateRosterEntries(chunk).map(([id]) => id)), afterBatch),
    );
  }
  return locations.flat();
}

/** `roster` comes from `buildRoster`, not from the database, so it needs no validation. */
export function* iterateRosterEntries(roster: RosterBucket[]): Generator<RosterEntry> {
  for (const { entries } of roster) yield* JSON.parse(entries) as RosterEntry[];
}

export async function removeFromRoster(db: DatabaseClient, { batchId, id }: RosterLocation): Promise<void> {
  const where = { batchId_bucket: { batchId, bucket: computeBucket(id) } };
  const { entries } = await db.rosterBucket.findUniqueOrThrow({ where });
  const remainingEntries = parseStoredText(entriesSchema, entries, 'roster bucket').filter(([other]) => other !== id);
  await db.rosterBucket.update({ where, data: { entries: JSON.stringify(remainingEntries) } });
}

/** Deletes the unaccepted batches that contain the examinee `id`. An upload that is still writing one then fails. */
export async function deleteUnacceptedBatches(db: DatabaseClient, windowIds: string[], id: string): Promise<void> {
  await db.$executeRaw`
    DELETE FROM "Batch" b USING "RosterBucket" r
    WHERE b.number IS NULL AND r."batchId" = b.id AND r."windowId" = ANY(${windowIds}::uuid[])
      AND r.bucket = ${computeBucket(id)} AND strpos(r.entries, ${`[${JSON.stringify(id)},`}) > 0`;
}
