import {
  claimTask,
  failTask,
  LeaseLostError,
  releaseTask,
  renewLease,
  startPeriodicTask,
  type TaskLease,
} from '@itemwise/jobs';
import { ComputationError, performTask } from '@itemwise/programme';
import { InputError } from '@itemwise/schemas';
import type { Runtime } from '@itemwise/service';

const MAX_RENEWAL_INTERVAL_MS = 1_000;

type TaskOutcome = 'done' | 'refused' | 'failed' | 'interrupted';

/** Records a task's error. An error that is neither an `InputError` nor a `ComputationError` is treated as transient. */
async function recordTaskError(
  { log, serviceContext: { database } }: Runtime,
  lease: TaskLease,
  error: unknown,
  aborted: boolean,
): Promise<TaskOutcome> {
  if (error instanceof InputError) {
    await failTask(database, lease, error);
    return 'refused';
  }
  if (!aborted && !(error instanceof LeaseLostError))
    log.error({ err: error, runId: lease.runId, kind: lease.kind }, 'a task threw');
  if (error instanceof ComputationError) {
    await failTask(database, lease, error.reason);
    return 'failed';
  }
  await releaseTask(database.prisma, lease);
  return 'interrupted';
}

/** Leases and executes a task, and enqueues the tasks that it unblocks. Does nothing if the lease is not granted. */
export async function processTask(runtime: Runtime, taskId: string, shutdown: AbortSignal): Promise<void> {
  const { serviceContext, settings, processId, metrics, log, warn } = runtime;
  const { threads, leaseSeconds } = settings;
  const lease = await claimTask(serviceContext.database, taskId, processId, leaseSeconds);
  if (!lease) return;
  const leaseLost = new AbortController();
  const signal = AbortSignal.any([leaseLost.signal, shutdown]);
  const renew = async (): Promise<void> => {
    if (!(await renewLease(serviceContext.database.prisma, lease, leaseSeconds))) leaseLost.abort();
  };
  const stopRenewing = startPeriodicTask(Math.min(MAX_RENEWAL_INTERVAL_MS, (leaseSeconds * 1000) / 4), renew, warn);
  const timer = metrics.tasks.startTimer();
  const outcome = await performTask(serviceContext, lease, { signal, threads })
    .then(
      () => 'done' as const,
      (error) => recordTaskError(runtime, lease, error, signal.aborted),
    )
    .catch((error): TaskOutcome => {
      // The lease expires, and recovery requeues the task.
      if (!(error instanceof LeaseLostError)) warn(error);
      return 'interrupted';
    });
  await stopRenewing();
  const { runId, kind, index, attempts } = lease;
  log.info({ runId, kind, index, attempts, outcome, seconds: timer({ kind, outcome }) }, 'task');
  // Recovery requeues an interrupted task, which delays the retry.
  if (outcome !== 'interrupted' || shutdown.aborted) await serviceContext.dispatchRun(runId);
}
