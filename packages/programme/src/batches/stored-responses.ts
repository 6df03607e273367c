import { type BatchLayout, type DatabaseClient, parseBatchLayout, PART_ROWS, Prisma } from '@itemwise/database';
import type { BatchSet } from './batch-sets';

/** The maximum numbers of parts and of bytes that one query reads. Decoding a page takes about 8 times its size. */
const MAX_PARTS_PER_QUERY = 1_024;
const MAX_BYTES_PER_QUERY = 2_000_000;
const ALL_ROWS: RowSelection = { from: 0, to: 2 ** 31 - 1 };

/** The window rows [`from`, `to`), or only the `rows` among them. */
export interface RowSelection {
  from: number;
  to: number;
  rows?: number[];
}

/** Packed responses, in a form that can be sent to a worker thread. */
export interface StoredResponses extends RowSelection {
  /** The distinct layouts of the batches, earliest first. */
  layouts: BatchLayout[];
  parts: { layout: number; firstRow: number; bytes: Uint8Array }[];
  /** The selected rows that corrections supersede. */
  replaced: number[];
}

/** The condition that the batch `b` is in the window's `batchSet`. */
function createBatchCondition(windowId: string, { batches, withdrawnBatches }: BatchSet): Prisma.Sql {
  return Prisma.sql`b."windowId" = ${windowId}::uuid AND b.number <= ${batches} AND b.number <> ALL(${withdrawnBatches}::int[])`;
}

async function loadLayoutsByKey(
  db: DatabaseClient,
  windowId: string,
  batchSet: BatchSet,
): Promise<Map<string, BatchLayout>> {
  const rows = await db.$queryRaw<{ layoutKey: string; layout: string }[]>`
    SELECT "layoutKey", layout FROM "Batch" WHERE "windowId" = ${windowId}::uuid AND number IN (
      SELECT min(number) FROM "Batch" b WHERE ${createBatchCondition(windowId, batchSet)} GROUP BY "layoutKey"
    ) ORDER BY number`;
  return new Map(rows.map(({ layoutKey, layout }) => [layoutKey, parseBatchLayout(layout)]));
}

export async function loadBatchLayouts(
  db: DatabaseClient,
  windowId: string,
  batchSet: BatchSet,
): Promise<BatchLayout[]> {
  return [...(await loadLayoutsByKey(db, windowId, batchSet)).values()];
}

/** Loads the rows that the corrections in `batchSet` supersede, for those numbered above `afterBatch`. */
export async function loadReplacedRows(
  db: DatabaseClient,
  windowId: string,
  batchSet: BatchSet,
  { from, to }: RowSelection = ALL_ROWS,
  afterBatch: number = 0,
): Promise<number[]> {
  const [{ replaced }] = await db.$queryRaw<{ replaced: number[] | null }[]>`
    SELECT array_agg(row) AS replaced FROM "Batch" b, unnest(replaces) AS row
    WHERE ${createBatchCondition(windowId, batchSet)} AND b.number > ${afterBatch} AND b.correction
      AND row >= ${from} AND row < ${to}`;
  return replaced ?? [];
}

/** The condition that the part `p` of batch `b` may hold one of `rows`. */
function createRowCondition(rows: number[] | undefined): Prisma.Sql {
  if (!rows) return Prisma.sql`true`;
  const blockStarts = [...new Set(rows.map((row) => row - (row % PART_ROWS)))];
  return Prisma.sql`EXISTS (SELECT FROM unnest(${blockStarts}::int[]) AS block
    WHERE block < b."firstRow" + p.end AND block + ${PART_ROWS} > b."firstRow" + p.start)`;
}

/** Loads the selected rows of the window's `batchSet`. */
export async function loadStoredResponses(
  db: DatabaseClient,
  windowId: string,
  batchSet: BatchSet,
  selection: RowSelection = ALL_ROWS,
): Promise<StoredResponses> {
  const { from, to, rows } = selection;
  const layouts = await loadLayoutsByKey(db, windowId, batchSet);
  const layoutKeys = [...layouts.keys()];
  const parts: StoredResponses['parts'] = [];
  for (let nextRow = from, hasMore = true; hasMore;) {
    const page = await db.$queryRaw<
      { layoutKey: string; firstRow: number; end: number; bytes: Uint8Array; isLast: boolean }[]
    >`
      SELECT "layoutKey", "firstRow", "end", bytes, "isLast" FROM (
        SELECT b."layoutKey", b."firstRow", p.end, p.bytes, sum(octet_length(p.bytes)) OVER w AS total,
          row_number() OVER w AS position, lead(p.end) OVER w IS NULL AS "isLast"
        FROM "Batch" b JOIN "BatchPart" p ON p."batchId" = b.id
        WHERE ${createBatchCondition(windowId, batchSet)} AND ${createRowCondition(rows)}
          AND b."firstRow" < ${to} AND b."firstRow" + b.examinees > ${nextRow}
          AND p.start < ${to} - b."firstRow" AND p.end > ${nextRow} - b."firstRow"
        WINDOW w AS (ORDER BY b.number, p.start)
      ) parts WHERE position = 1 OR (position <= ${MAX_PARTS_PER_QUERY} AND total <= ${MAX_BYTES_PER_QUERY})
      ORDER BY position`;
    for (const { layoutKey, firstRow, end, bytes } of page) {
      parts.push({ layout: layoutKeys.indexOf(layoutKey), firstRow, bytes });
      nextRow = firstRow + end;
    }
    hasMore = page.at(-1)?.isLast === false;
  }
  const replaced = await loadReplacedRows(db, windowId, batchSet, selection);
  return { ...selection, layouts: [...layouts.values()], parts, replaced };
}
