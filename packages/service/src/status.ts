import { ACTIVE_RUN_STATES, getQueueTaskKinds, settlesWithin } from '@itemwise/jobs';
import { SOFTWARE_VERSION } from '@itemwise/package-paths';
import type { Actor } from '@itemwise/programme';
import { QUEUE_NAMES, type serviceStatusSchema } from '@itemwise/schemas';
import type * as z from 'zod';
import { createLiveProcessFilter } from './processes';
import type { Runtime } from './runtime';

const CHECK_TIMEOUT_MS = 2_000;

async function passesCheck(check: Promise<unknown>): Promise<boolean> {
  return (await settlesWithin(CHECK_TIMEOUT_MS, check)) && check.then(Boolean, () => false);
}

/** Whether the process should be sent work. */
export async function checkReadiness({
  serviceContext,
  queues,
  stopping,
}: Runtime): Promise<Record<'database' | 'queue' | 'disk' | 'running', boolean>> {
  const { prisma, maintenance } = serviceContext.database;
  const [database, queue, disk] = await Promise.all([
    passesCheck(prisma.installation.count().then()),
    passesCheck(queues.isReachable()),
    !maintenance || passesCheck(maintenance.hasFreeSpace()),
  ]);
  return { database, queue, disk, running: !stopping.signal.aborted };
}

export async function getServiceStatus(
  runtime: Runtime,
  { organisationId }: Actor,
): Promise<z.input<typeof serviceStatusSchema>> {
  const { prisma, embedded } = runtime.serviceContext.database;
  const tasks = await prisma.task.findMany({
    where: { state: { not: 'done' }, run: { state: ACTIVE_RUN_STATES, window: { assessment: { organisationId } } } },
    select: { kind: true, state: true },
  });
  const running = await prisma.task.findMany({
    where: { state: 'running', run: { state: ACTIVE_RUN_STATES } },
    select: { processId: true },
  });
  const workers = await prisma.process.findMany({
    where: { isWorker: true, ...createLiveProcessFilter() },
    orderBy: { startedAt: 'asc' },
  });
  return {
    software: SOFTWARE_VERSION,
    database: embedded ? 'embedded' : 'postgres',
    queue: runtime.settings.redisUrl ? 'redis' : 'postgres',
    queueReachable: await passesCheck(runtime.queues.isReachable()),
    queues: QUEUE_NAMES.map((name) => {
      const queueTasks = tasks.filter(({ kind }) => getQueueTaskKinds(name).includes(kind));
      const waiting = queueTasks.filter(({ state }) => state === 'waiting').length;
      return { name, waiting, running: queueTasks.length - waiting };
    }),
    workers: workers.map((worker) => ({
      ...worker,
      running: running.filter(({ processId }) => processId === worker.id).length,
    })),
  };
}
