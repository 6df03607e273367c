// Task leases. Postgres records the lease holder, so duplicate and lost queue deliveries are safe.
import { randomUUID } from 'node:crypto';
import { type DatabaseClient, type Prisma, runTransaction, type Store, type Task } from '@itemwise/database';
import { InputError, type Message, renderMessage } from '@itemwise/schemas';
import { ACTIVE_RUN_STATES, recordRunEvent } from './run-events';

/** A run fails when one of its tasks has been leased more than this many times. */
const MAX_ATTEMPTS = 20;
const MAX_FAILURES = 3;
const WAITING = { state: 'waiting', claimId: null, jobId: null } as const;

export type TaskLease = Task & { claimId: string };

/** Another worker has leased the task, or its run has ended. */
export class LeaseLostError extends Error {}

/** Stores the failure as text in `failure`, and with its codes in `faults`. */
async function failRun(tx: DatabaseClient, runId: string, cause: InputError | Message): Promise<void> {
  const faults = cause instanceof InputError ? cause.faults : [renderMessage(cause)];
  const failure = cause instanceof InputError ? cause.message : faults[0].message;
  const data = { failure, faults: faults as Prisma.InputJsonValue };
  await tx.run.updateMany({ where: { id: runId, state: ACTIVE_RUN_STATES }, data });
  await recordRunEvent(tx, runId, { state: 'failed', stage: 'Failed' });
}

/** Leases a task. Returns undefined if it is not ready or is already leased. */
export async function claimTask(
  { prisma }: Store,
  taskId: string,
  processId: string,
  leaseSeconds: number,
): Promise<TaskLease | undefined> {
  const [lease] = await prisma.$queryRaw<TaskLease[]>`
    UPDATE "Task" t SET
      state = 'running', attempts = attempts + 1, "claimId" = ${randomUUID()}::uuid, "processId" = ${processId}::uuid,
      "leaseUntil" = now() + make_interval(secs => ${leaseSeconds})
    WHERE id = ${taskId}::uuid AND state = 'waiting'
      AND EXISTS (SELECT FROM "Run" r WHERE r.id = t."runId" AND r.state IN ('queued', 'running'))
      AND NOT EXISTS (SELECT FROM "Task" e WHERE e."runId" = t."runId" AND e.kind < t.kind AND e.state <> 'done')
    RETURNING *`;
  if (!lease || lease.attempts <= MAX_ATTEMPTS) return lease;
  const failure: Message = { code: 'task-attempts-exhausted', parameters: { attempts: MAX_ATTEMPTS } };
  await runTransaction(prisma, (tx) => failRun(tx, lease.runId, failure));
  return undefined;
}

/** Extends the lease by `leaseSeconds`. Returns false if it was lost. */
export async function renewLease(
  db: DatabaseClient,
  { id, claimId }: TaskLease,
  leaseSeconds: number,
): Promise<boolean> {
  const renewedCount = await db.$executeRaw`
    UPDATE "Task" t SET "leaseUntil" = now() + make_interval(secs => ${leaseSeconds})
    WHERE id = ${id}::uuid AND "claimId" = ${claimId}::uuid
      AND EXISTS (SELECT FROM "Run" r WHERE r.id = t."runId" AND r.state IN ('queued', 'running'))`;
  return renewedCount > 0;
}

/** Locks the run's row until the transaction ends, which blocks cancellation and erasure. Throws if the lease was lost. */
export async function lockLease(tx: DatabaseClient, { id, runId, claimId }: TaskLease): Promise<void> {
  const lockedCount = await tx.$executeRaw`
    SELECT FROM "Run" WHERE id = ${runId}::uuid AND state IN ('queued', 'running')
      AND EXISTS (SELECT FROM "Task" WHERE id = ${id}::uuid AND "claimId" = ${claimId}::uuid)
    FOR NO KEY UPDATE`;
  if (lockedCount === 0) throw new LeaseLostError();
}

export async function completeTask(tx: DatabaseClient, lease: TaskLease): Promise<void> {
  await lockLease(tx, lease);
  await tx.task.updateMany({ where: { id: lease.id }, data: { state: 'done', claimId: null } });
}

/** Releases the lease, so that the task can be retried. */
export async function releaseTask(db: DatabaseClient, { id, claimId }: TaskLease): Promise<void> {
  await db.task.updateMany({ where: { id, claimId }, data: WAITING });
}

/** Records a failure. A `computation-failed` task is retried until it has `MAX_FAILURES`; any other cause fails the run. */
export async function failTask({ prisma }: Store, lease: TaskLease, cause: InputError | Message): Promise<void> {
  await runTransaction(prisma, async (tx) => {
    await lockLease(tx, lease);
    const { failures } = await tx.task.update({
      where: { id: lease.id },
      data: { ...WAITING, failures: { increment: 1 } },
    });
    const isRetryable = !(cause instanceof InputError) && cause.code === 'computation-failed';
    if (!isRetryable || failures >= MAX_FAILURES) await failRun(tx, lease.runId, cause);
  });
}

/** Releases the expired leases of active runs or, with `includeUnexpired`, all their leases. */
export async function expireLeases(db: DatabaseClient, includeUnexpired: boolean = false): Promise<void> {
  await db.$executeRaw`
    UPDATE "Task" SET state = 'waiting', "claimId" = NULL, "jobId" = NULL
    WHERE state = 'running' AND (${includeUnexpired} OR "leaseUntil" < now())
      AND "runId" IN (SELECT id FROM "Run" WHERE state IN ('queued', 'running'))`;
}
