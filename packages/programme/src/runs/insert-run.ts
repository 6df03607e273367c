import { randomUUID } from 'node:crypto';
import { type DatabaseClient, type Prisma, runTransaction, type TaskKind, type Window } from '@itemwise/database';
import { recordRunEvent } from '@itemwise/jobs';
import { SOFTWARE_VERSION } from '@itemwise/package-paths';
import type { RunTrigger } from '@itemwise/schemas';
import { recordAuditEntry } from '../access/audit';
import type { Actor, ServiceContext } from '../context';

/** A run's inputs. Without `calibrationRunId` or `scaleRunId`, it is its own. */
export type RunInputs = Omit<
  Prisma.RunCreateManyInput,
  'id' | 'windowId' | 'calibrationRunId' | 'scaleRunId' | 'software' | 'createdBy'
> & {
  calibrationRunId?: string;
  scaleRunId?: string;
};

export interface PlannedTask {
  kind: TaskKind;
  index: number;
  delayMs?: number;
}

const TRIGGER_DESCRIPTIONS: Record<RunTrigger, string> = {
  close: 'the closing run',
  manual: 'a run',
  schedule: 'a scheduled run',
  late: 'scoring the late responses',
  adjudication: 'a rescoring',
  preview: 'a preview',
  repeat: 'a repeat of a run',
  analysis: 'the analysis',
};

const queuedRunIdsByTransaction = new WeakMap<DatabaseClient, string[]>();

/** Runs `transaction`, and after the commit dispatches every run that it passed to `markRunQueued`. */
export async function commitAndDispatchRuns<Result>(
  context: ServiceContext,
  transaction: (tx: DatabaseClient) => Promise<Result>,
): Promise<Result> {
  const runIds: string[] = [];
  const result = await runTransaction(context.database.prisma, (tx) => {
    queuedRunIdsByTransaction.set(tx, runIds);
    return transaction(tx);
  });
  for (const runId of runIds) await context.dispatchRun(runId);
  return result;
}

export async function markRunQueued(tx: DatabaseClient, runId: string): Promise<void> {
  await recordRunEvent(tx, runId, { state: 'queued', stage: 'Waiting for a worker' });
  queuedRunIdsByTransaction.get(tx)?.push(runId);
}

/** Inserts a queued run, which stores the shard of each of its `score` tasks, and returns its id. */
export async function insertRun(
  tx: DatabaseClient,
  actor: Actor,
  window: Window,
  inputs: RunInputs,
  tasks: PlannedTask[],
): Promise<string> {
  const id = randomUUID();
  await tx.run.createMany({
    data: {
      ...inputs,
      id,
      windowId: window.id,
      calibrationRunId: inputs.calibrationRunId ?? id,
      scaleRunId: inputs.scaleRunId ?? id,
      shardRunIds: tasks.filter(({ kind }) => kind === 'score').map(() => id),
      software: SOFTWARE_VERSION,
      createdBy: actor.name,
    },
  });
  await tx.task.createMany({ data: tasks.map((task) => ({ ...task, runId: id })) });
  await markRunQueued(tx, id);
  const message = `Started ${TRIGGER_DESCRIPTIONS[inputs.trigger]} of "${window.name}".`;
  await recordAuditEntry(tx, actor, 'run.start', message, { window, subjectId: id });
  return id;
}
