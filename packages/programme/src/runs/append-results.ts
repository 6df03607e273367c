import {
  countResultParts,
  type DatabaseClient,
  PART_ROWS,
  readResultParts,
  type Run,
  type SearchablePart,
  splitIntoChunks,
} from '@itemwise/database';
import type { Control } from '@itemwise/schemas';
import { listCarriedColumns } from '../assessments/definitions';
import { loadBatchLayouts, loadReplacedRows, loadStoredResponses } from '../batches/stored-responses';
import type { ServiceContext } from '../context';
import { loadScoringBasis } from './artefacts';

/** The id of the run that stores the part with this index. */
export function getStoringRunId(
  { shardRunIds, shardRows }: Pick<Run, 'shardRunIds' | 'shardRows'>,
  partIndex: number,
): string | undefined {
  return shardRunIds[Math.floor((partIndex * PART_ROWS) / shardRows)];
}

/** Lists the parts that differ from the base's: those with new or replaced rows, or all if a column is new. */
async function listChangedParts(db: DatabaseClient, run: Run, base: Run, replacedRows: number[]): Promise<number[]> {
  if (run.rowCount === base.rowCount) return [];
  const countColumns = async (batchSet: Run): Promise<number> =>
    listCarriedColumns(await loadBatchLayouts(db, run.windowId, batchSet)).length;
  const firstIndex = (await countColumns(run)) > (await countColumns(base)) ? 0 : Math.floor(base.rowCount / PART_ROWS);
  const laterIndices = Array.from({ length: countResultParts(run) - firstIndex }, (_, k) => firstIndex + k);
  return [...new Set([...replacedRows.map((row) => Math.floor(row / PART_ROWS)), ...laterIndices])].sort(
    (a, b) => a - b,
  );
}

/** Scores the batches of `run` that `base` lacks, saves the parts that change, and returns the run's `shardRunIds`. */
export async function appendResults(
  context: ServiceContext,
  run: Run,
  base: Run,
  saveParts: (parts: SearchablePart[]) => Promise<void>,
  control: Control,
): Promise<string[]> {
  const db = context.database.prisma;
  const replacedRows = await loadReplacedRows(db, run.windowId, run, { from: 0, to: base.rowCount }, base.batches);
  const changedIndices = await listChangedParts(db, run, base, replacedRows);
  const basis = await loadScoringBasis(db, run);
  for (const partIndices of splitIntoChunks(changedIndices, context.shardRows / PART_ROWS)) {
    const from = Math.max(base.rowCount, partIndices[0] * PART_ROWS);
    const to = Math.min(run.rowCount, (partIndices[partIndices.length - 1] + 1) * PART_ROWS);
    const parts = await readResultParts(db, base, { from: partIndices[0], indices: partIndices });
    const [template] = parts.length > 0 ? parts : await readResultParts(db, base, { from: 0, limit: 1 });
    const input = {
      basis,
      partIndices,
      stored: await loadStoredResponses(db, run.windowId, run, { from, to }),
      kept: { parts, replacedRows, template },
    };
    await saveParts(await context.threads.run('scoreShard', input, { signal: control.signal, threads: 1 }));
  }
  const shardRunIds = Array.from(
    { length: countResultParts(run) },
    (_, index) => getStoringRunId(base, index) ?? run.id,
  );
  for (const index of changedIndices) shardRunIds[index] = run.id;
  return shardRunIds;
}
