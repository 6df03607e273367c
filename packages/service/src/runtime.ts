import { setMaxListeners } from 'node:events';
import { openStore } from '@itemwise/database';
import { enqueueReadyTasks, Queues } from '@itemwise/jobs';
import { ComputationPool, type ServiceContext } from '@itemwise/programme';
import type { Logger } from 'pino';
import { createLogger } from './log';
import { createMetrics, type Metrics } from './metrics';
import { joinInstallation, registerProcess } from './processes';
import type { ServiceSettings } from './settings';

const WARNING_THROTTLE_MS = 5_000;

/** What the API and the worker of one process share. */
export interface Runtime {
  settings: ServiceSettings;
  log: Logger;
  metrics: Metrics;
  queues: Queues;
  computations: ComputationPool;
  serviceContext: ServiceContext;
  processId: string;
  /** Logs a recoverable connection or timer error. */
  warn(error: unknown): void;
  /** Aborts when the process begins to stop. */
  stopping: AbortController;
  close(): Promise<void>;
}

/** Returns a function that logs each distinct error at most once per `WARNING_THROTTLE_MS`. */
function createThrottledWarn(log: Logger): Runtime['warn'] {
  const recentErrors = new Set<string>();
  return (error) => {
    const key = String(error);
    if (recentErrors.has(key)) return;
    recentErrors.add(key);
    setTimeout(() => recentErrors.delete(key), WARNING_THROTTLE_MS).unref();
    log.warn({ err: error }, 'a connection or timer failed, and will be tried again');
  };
}

export async function openRuntime(
  settings: ServiceSettings,
  { api, worker }: { api: boolean; worker: boolean },
): Promise<Runtime> {
  const log = createLogger(settings.logLevel);
  const warn = createThrottledWarn(log);
  const threads = new ComputationPool({
    threads: settings.threads,
    memoryLimitBytes: settings.taskMemoryBytes,
    servesRequests: api,
  });
  const database = await openStore(settings.database, warn);
  let queues: Queues;
  try {
    const installation = await joinInstallation(database, settings, api);
    queues = await Queues.open({
      database,
      redisUrl: settings.redisUrl,
      prefix: `itemwise-${installation}`,
      leaseSeconds: settings.leaseSeconds,
      onError: warn,
    });
  } catch (error) {
    await database.close();
    throw error;
  }
  const registration = registerProcess(database, { isWorker: worker, threads: settings.threads }, warn);

  const stopping = new AbortController();
  setMaxListeners(0, stopping.signal);

  return {
    settings,
    log,
    warn,
    queues,
    metrics: createMetrics(database, queues),
    processId: registration.id,
    computations: threads,
    serviceContext: {
      database,
      threads,
      shardRows: settings.shardRows,
      dispatchRun: (runId) => enqueueReadyTasks(database.prisma, queues, runId).catch(warn),
    },
    stopping,
    async close() {
      await Promise.all([threads.close(), queues.close(), registration.unregister()]);
      await database.close();
    },
  };
}
