import { Prisma, runTransaction } from '@itemwise/database';
import { recordRunEvent } from '@itemwise/jobs';
import { recordAuditEntry } from '../access/audit';
import { type Actor, RequestError, type ServiceContext } from '../context';
import { checkRevision, findRun, lockRun, lockWindow, type RunWithRelations } from '../lookup';
import { commitAndDispatchRuns, markRunQueued } from './insert-run';
import { addRepeatRun, addRun } from './planning';
import { ensureRunSummarized } from './summarization';

export interface StartRunOptions {
  recalibrate: boolean;
  /** Calibrate on the late batches too, from now on. */
  includeLate: boolean;
  revision?: number;
}

function requireRepeatable(run: RunWithRelations): void {
  if (run.repeatable) return;
  throw new RequestError('CONFLICT', { code: 'run-inputs-erased' });
}

export function startRun(
  context: ServiceContext,
  actor: Actor,
  windowId: string,
  options: StartRunOptions,
): Promise<{ runId: string }> {
  const { recalibrate, includeLate } = options;
  return commitAndDispatchRuns(context, async (tx) => {
    const window = checkRevision(await lockWindow(tx, actor, windowId), options.revision);
    const onTimeBatches = includeLate ? window.batchCount : window.onTimeBatches;
    return {
      runId: await addRun(tx, context, actor, { ...window, onTimeBatches }, { trigger: 'manual', recalibrate }),
    };
  });
}

/** Cancels an active run. Workers detect this at their next lease renewal, and abort their threads. */
export function cancelRun({ database }: ServiceContext, actor: Actor, id: string): Promise<void> {
  return runTransaction(database.prisma, async (tx) => {
    const { window } = await lockRun(tx, actor, id);
    if (!(await recordRunEvent(tx, id, { state: 'cancelled', stage: 'Cancelled' }))) {
      throw new RequestError('CONFLICT', { code: 'run-already-ended' });
    }
    await recordAuditEntry(tx, actor, 'run.cancel', `Cancelled a run of "${window.name}".`, { window, subjectId: id });
  });
}

/** Requeues a failed or cancelled run. Completed tasks are not repeated. */
export function retryRun(context: ServiceContext, actor: Actor, id: string): Promise<{ runId: string }> {
  return commitAndDispatchRuns(context, async (tx) => {
    const run = await lockRun(tx, actor, id);
    if (run.state !== 'failed' && run.state !== 'cancelled') {
      throw new RequestError('CONFLICT', { code: 'run-not-retryable' });
    }
    requireRepeatable(run);
    await tx.run.update({ where: { id }, data: { state: 'queued', failure: null, faults: Prisma.DbNull } });
    await tx.task.updateMany({
      where: { runId: id, state: { not: 'done' } },
      data: { state: 'waiting', attempts: 0, failures: 0, jobId: null, claimId: null, delayMs: 0 },
    });
    await markRunQueued(tx, id);
    await recordAuditEntry(tx, actor, 'run.retry', `Retried a run of "${run.window.name}".`, {
      window: run.window,
      subjectId: id,
    });
    return { runId: id };
  });
}

/** Starts a run with identical inputs. Its `reproduced` field reports whether the digests are equal. */
export async function repeatRun(context: ServiceContext, actor: Actor, id: string): Promise<{ runId: string }> {
  // A late run gets its digest with its summary.
  if (!(await findRun(context.database.prisma, actor, id)).digest) await ensureRunSummarized(context, id);
  return commitAndDispatchRuns(context, async (tx) => {
    const run = await lockRun(tx, actor, id);
    if (run.state !== 'succeeded' || run.trigger === 'preview') {
      throw new RequestError('CONFLICT', { code: 'run-not-repeatable' });
    }
    requireRepeatable(run);
    return { runId: await addRepeatRun(tx, context, actor, run.window, run) };
  });
}
