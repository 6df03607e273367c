// A service whose runs wait until the test lets them proceed, so that a test decides what happens while a run is queued.
import { setTimeout as sleep } from 'node:timers/promises';
import { ACTIVE_RUN_STATES, findReadyTasks } from '@itemwise/jobs';
import { startWorker } from '@itemwise/worker';
import { processTask } from '../../worker/src/process-task';
import { startApi } from '../src/http/server';
import { type Backend, createTestDatabase, startTestService } from './harness';

/** With `redis`, tasks go through the queue to a worker. Otherwise this process performs them, with no polling. */
export async function startSteppedService(backend: Backend) {
  const testDatabase = await createTestDatabase(backend);
  const usesQueue = backend === 'redis';
  // The long lease keeps recovery from starting a run that the test holds back.
  const service = await startTestService(testDatabase, usesQueue ? { startApi, startWorker } : { startApi }, {
    ITEMWISE_LEASE_SECONDS: '3600',
  });
  const { runtime } = service;
  const { prisma } = runtime.serviceContext.database;
  const enqueueRun = runtime.serviceContext.dispatchRun;
  const holdRun = async () => {};
  runtime.serviceContext.dispatchRun = holdRun;
  const listActiveRuns = () =>
    prisma.run.findMany({ where: { state: ACTIVE_RUN_STATES }, select: { id: true }, orderBy: { serial: 'asc' } });

  async function performTasks() {
    for (let runs; (runs = await listActiveRuns()).length > 0;) {
      for (const { id, attempts } of await findReadyTasks(prisma, runs[0].id)) {
        if (attempts > 0) throw new Error(`Task ${id} threw. The log has its error.`);
        await processTask(runtime, id, new AbortController().signal);
      }
    }
  }

  async function waitForWorker() {
    runtime.serviceContext.dispatchRun = enqueueRun;
    for (const { id } of await listActiveRuns()) await enqueueRun(id);
    while ((await listActiveRuns()).length > 0) await sleep(20);
    runtime.serviceContext.dispatchRun = holdRun;
  }

  return {
    service,
    environment: testDatabase.environment,
    /** Resolves when every run has ended. */
    finishRuns: usesQueue ? waitForWorker : performTasks,
    async close() {
      await service.close();
      await testDatabase.remove();
    },
  };
}

export type SteppedService = Awaited<ReturnType<typeof startSteppedService>>;
