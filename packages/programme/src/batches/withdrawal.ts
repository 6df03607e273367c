import type { DatabaseClient, Window } from '@itemwise/database';
import { recordAuditEntry } from '../access/audit';
import { type Actor, RequestError, requireFound, type ServiceContext } from '../context';
import { checkRevision, lockWindow, WINDOW_RELATIONS } from '../lookup';
import { findCurrentRuns, hasAllBatches } from '../runs/current-runs';
import { commitAndDispatchRuns } from '../runs/insert-run';
import { appendLateBatches } from '../runs/late-runs';
import { rescoreWindow } from '../runs/planning';
import { type BatchDto, LARGE_BATCH_FIELDS, toBatchDto } from './batch-queries';

/** Lists the other active corrections that replace rows of the batches `batchNumbers`, directly or through each other. */
export async function listDependentCorrections(
  db: DatabaseClient,
  { id: windowId, withdrawnBatches }: Window,
  batchNumbers: number[],
): Promise<number[]> {
  const sources = await db.batch.findMany({
    where: { windowId, number: { in: batchNumbers } },
    select: { firstRow: true, examinees: true },
  });
  const corrections = await db.batch.findMany({
    where: { windowId, correction: true, number: { notIn: [...withdrawnBatches, ...batchNumbers], not: null } },
    select: { number: true, firstRow: true, examinees: true, replaces: true },
    orderBy: { number: 'asc' },
  });
  const dependents: number[] = [];
  for (const correction of corrections) {
    if (
      !correction.replaces.some((row) =>
        sources.some(({ firstRow, examinees }) => row >= firstRow && row < firstRow + examinees),
      )
    )
      continue;
    sources.push(correction);
    dependents.push(correction.number ?? 0);
  }
  return dependents;
}

/** Removes a batch from its window's inputs, and rescores the window. The batch stays stored, for the runs that used it. */
export function withdrawBatch(
  context: ServiceContext,
  actor: Actor,
  { batchId: id, revision }: { batchId: string; revision?: number },
): Promise<{ batch: BatchDto; runId: string | null }> {
  return commitAndDispatchRuns(context, async (tx) => {
    const where = { id, number: { not: null }, window: { assessment: { organisationId: actor.organisationId } } };
    const { windowId } = requireFound(await tx.batch.findFirst({ where, select: { windowId: true } }), 'batch');
    const before = checkRevision(await lockWindow(tx, actor, windowId), revision);
    // Without its digest, the batch can be sent again.
    const batch = await tx.batch.update({ where: { id }, data: { digest: null }, omit: LARGE_BATCH_FIELDS });
    const batchNumber = batch.number ?? 0;
    if (before.withdrawnBatches.includes(batchNumber))
      throw new RequestError('CONFLICT', { code: 'batch-already-withdrawn', parameters: { batchNumber } });
    const batchNumbers = await listDependentCorrections(tx, before, [batchNumber]);
    if (batchNumbers.length > 0)
      throw new RequestError('CONFLICT', { code: 'batch-has-corrections', parameters: { batchNumbers } });
    const window = await tx.window.update({
      where: { id: windowId },
      data: {
        withdrawnBatches: { push: batchNumber },
        examinees: { decrement: batch.correction ? 0 : batch.examinees - batch.erased },
        revision: { increment: 1 },
      },
      include: WINDOW_RELATIONS,
    });
    await recordAuditEntry(tx, actor, 'batch.withdraw', `Withdrew batch ${batchNumber} from "${window.name}".`, {
      window,
      subjectId: id,
    });
    const currentRuns = await findCurrentRuns(tx, window);
    const lateRunId = await appendLateBatches(tx, actor, window, currentRuns);
    const isScored = currentRuns.scored && (window.closedAt || hasAllBatches(currentRuns.scored, window));
    return {
      batch: toBatchDto(batch, window),
      runId: isScored ? lateRunId : await rescoreWindow(tx, context, actor, windowId),
    };
  });
}
