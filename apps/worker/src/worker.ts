import { expireLeases, recoverTasks, settlesWithin, startPeriodicTask } from '@itemwise/jobs';
import { closeDueWindows, deleteExpiredRecords, runDueSchedules } from '@itemwise/programme';
import { QUEUE_NAMES } from '@itemwise/schemas';
import type { Runtime } from '@itemwise/service';
import { consumeFairly } from './fair-consumer';
import { processTask } from './process-task';

const POLL_INTERVAL_MS = 1_000;
const CLEANUP_INTERVAL_MS = 600_000;
const TASK_RELEASE_TIMEOUT_MS = 3_000;

/** Starts the queue consumers and the scheduler. Returns a function that stops them. */
export async function startWorker(runtime: Runtime): Promise<() => Promise<void>> {
  const { serviceContext, queues, settings, warn } = runtime;
  // An embedded database has one process, so all existing leases are stale.
  if (serviceContext.database.embedded) await expireLeases(serviceContext.database.prisma, true);
  const shutdown = new AbortController();
  const activeTasks = new Set<Promise<void>>();
  const consumers = QUEUE_NAMES.map((name) =>
    consumeFairly(runtime, name, (taskId) => {
      const work = processTask(runtime, taskId, shutdown.signal).catch(warn);
      activeTasks.add(work);
      return work.finally(() => activeTasks.delete(work));
    }),
  );
  const timers = [
    startPeriodicTask(
      POLL_INTERVAL_MS,
      () => recoverTasks(serviceContext.database.prisma, queues, settings.leaseSeconds, warn),
      warn,
    ),
    startPeriodicTask(POLL_INTERVAL_MS, () => closeDueWindows(serviceContext, warn), warn),
    startPeriodicTask(POLL_INTERVAL_MS, () => runDueSchedules(serviceContext, warn), warn),
    startPeriodicTask(CLEANUP_INTERVAL_MS, () => deleteExpiredRecords(serviceContext), warn),
  ];

  return async () => {
    const closing = Promise.allSettled([
      ...consumers.map((consumer) => consumer.close()),
      ...timers.map((stop) => stop()),
    ]);
    await settlesWithin(settings.graceSeconds * 1000, Promise.all(activeTasks));
    shutdown.abort();
    await settlesWithin(TASK_RELEASE_TIMEOUT_MS, Promise.all([closing, ...activeTasks]));
  };
}
