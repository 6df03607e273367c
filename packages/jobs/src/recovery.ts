import type { DatabaseClient } from '@itemwise/database';
import { claimRunsToCheck, findReadyTasks, planDispatch } from './dispatch';
import { expireLeases } from './leases';
import type { Queues } from './queues';

/** How many times each active run is checked per lease duration. */
const CHECKS_PER_LEASE = 6;

/** Enqueues the run's ready tasks that have no job id. */
export async function enqueueReadyTasks(db: DatabaseClient, queues: Queues, runId: string): Promise<void> {
  const newTasks = (await findReadyTasks(db, runId)).filter(({ jobId }) => jobId === null);
  await queues.add(await planDispatch(db, newTasks));
}

async function requeueLostTasks(db: DatabaseClient, queues: Queues, runId: string): Promise<void> {
  const readyTasks = await findReadyTasks(db, runId);
  const isQueued = await Promise.all(
    readyTasks.map(({ kind, jobId }) => jobId !== null && queues.hasLiveJob(kind, jobId)),
  );
  const lostTasks = readyTasks.filter((_, index) => !isQueued[index]);
  await queues.add(await planDispatch(db, lostTasks));
}

/** Requeues the tasks whose lease has expired or whose job the queue has lost. One run's error goes to `onError`. */
export async function recoverTasks(
  db: DatabaseClient,
  queues: Queues,
  leaseSeconds: number,
  onError: (error: unknown) => void,
): Promise<void> {
  await expireLeases(db);
  for (const runId of await claimRunsToCheck(db, leaseSeconds / CHECKS_PER_LEASE)) {
    await requeueLostTasks(db, queues, runId).catch(onError);
  }
}
