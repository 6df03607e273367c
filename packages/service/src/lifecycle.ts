import { createFirstAdminCode } from '@itemwise/programme';
import { InputError } from '@itemwise/schemas';
import type { HttpServer } from './http-server';
import { openRuntime, type Runtime } from './runtime';
import type { ServiceSettings } from './settings';

/** The start functions, from `@itemwise/api` and `@itemwise/worker`, of the components that one process runs. */
export interface ServiceComponents {
  startApi?(runtime: Runtime): Promise<HttpServer>;
  /** Resolves to the function that stops the worker. */
  startWorker?(runtime: Runtime): Promise<() => Promise<void>>;
  /** Ignored with `startApi`, which serves the probes itself. */
  startProbes?(runtime: Runtime): Promise<HttpServer>;
}

export interface Service {
  /** Empty if it does not listen. */
  url: string;
  /** Every HTTP route, as `METHOD /path`. */
  routes: string[];
  runtime: Runtime;
  /** Stops accepting work, waits up to `graceSeconds` for active work, and releases the remaining tasks. */
  close(): Promise<void>;
}

export async function startService(settings: ServiceSettings, components: ServiceComponents): Promise<Service> {
  const { startApi, startWorker, startProbes } = components;
  if (!startApi && !('url' in settings.database)) {
    throw new InputError({ code: 'worker-needs-database-url' });
  }
  const runtime = await openRuntime(settings, { api: Boolean(startApi), worker: Boolean(startWorker) });
  let http: HttpServer | undefined;
  let stopWorker: (() => Promise<void>) | undefined;
  let closed: Promise<void> | undefined;
  async function close(): Promise<void> {
    runtime.stopping.abort();
    await Promise.all([http?.close(), stopWorker?.()]);
    await runtime.close();
  }
  try {
    http = await (startApi ?? startProbes)?.(runtime);
    stopWorker = await startWorker?.(runtime);
  } catch (error) {
    await close();
    throw error;
  }
  return { url: http?.url ?? '', routes: http?.routes ?? [], runtime, close: () => (closed ??= close()) };
}

/** Runs a service until SIGINT or SIGTERM. A second signal exits immediately. */
export async function runService(settings: ServiceSettings, components: ServiceComponents): Promise<never> {
  const stopRequested = new Promise<void>((resolve) => {
    let signalCount = 0;
    const stop = (): void => (++signalCount > 1 ? process.exit(1) : resolve());
    process.on('SIGINT', stop).on('SIGTERM', stop);
  });
  const { url, runtime, close } = await startService(settings, components);
  runtime.log.info({ api: Boolean(components.startApi), worker: Boolean(components.startWorker), url }, 'started');
  if (components.startApi) {
    // Standard output, which is not the log.
    const code = await createFirstAdminCode(runtime.serviceContext.database);
    console.log(`Itemwise is listening on ${url}`);
    if (code)
      console.log(`Sign in as the first admin, once and within an hour: ${settings.publicUrl ?? url}/sign-in#${code}`);
  }
  await stopRequested;
  runtime.log.info('stopping');
  await close();
  // A connection to an unreachable server could keep the process alive.
  process.exit(0);
}
