// The service on its own Postgres and Redis, with default settings.
import { existsSync, openAsBlob, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { readDefinition } from '@itemwise/library';
import type { AssessmentDefinitionInput, RunView } from '@itemwise/schemas';
import { Client } from './client';
import { API_ARGS, createAdminToken, type Environment, ServiceProcess, WORKER_ARGS } from './processes';
import { Postgres, Redis } from './servers';

export interface Installation {
  client: Client;
  server: ServiceProcess;
  startWorker(settings?: Environment): Promise<ServiceProcess>;
  /** The peak memory of Redis, and of the largest of Postgres's present processes. */
  getServerPeaks(): { postgres: number; redis: number };
  /** The CPU time so far of the API, the workers, Postgres and Redis. */
  getCpuSeconds(): number;
  databaseUrl: string;
}

function listChildPids(pid: number | string | undefined): string[] {
  const path = `/proc/${pid}/task/${pid}/children`;
  return (existsSync(path) && readFileSync(path, 'utf8').match(/\d+/g)) || [];
}

/** The sum of the peak resident memory of a process and of its present children, in megabytes. Linux only. */
export function getPeakMemory(pid: number | string | undefined): number {
  const kilobytes = Number(/^VmHWM:\s*(\d+)/m.exec(readFileSync(`/proc/${pid}/status`, 'utf8'))?.[1] ?? 0);
  return listChildPids(pid).reduce((total, child) => total + getPeakMemory(child), kilobytes / 1024);
}

/** The CPU time of a process and of its ended children, or 0 if it has ended. Linux only, which counts in hundredths. */
function getProcessCpuSeconds(pid: number | string | undefined): number {
  if (!existsSync(`/proc/${pid}/stat`)) return 0;
  const fields = readFileSync(`/proc/${pid}/stat`, 'utf8').split(') ')[1].split(' ');
  return fields.slice(11, 15).reduce((total, ticks) => total + Number(ticks), 0) / 100;
}

/** The parent process first. */
function listPostgresPids({ directory }: Postgres): string[] {
  const [parent] = readFileSync(join(directory, 'postmaster.pid'), 'utf8').split('\n');
  return [parent, ...listChildPids(parent)];
}

function getPostgresPeakMemory(postgres: Postgres): number {
  const children = listPostgresPids(postgres).slice(1);
  // An idle connection may end at any moment.
  const peaks = children.map((child) => {
    try {
      return getPeakMemory(child) || 0;
    } catch {
      return 0;
    }
  });
  return Math.max(...peaks);
}

export async function withInstallation(operation: (installation: Installation) => Promise<void>): Promise<void> {
  const processes: ServiceProcess[] = [];
  const redis = await Redis.create();
  const postgres = await Postgres.create().catch(async (error) => {
    await redis.remove();
    throw error;
  });
  const environment = { DATABASE_URL: postgres.url(), REDIS_URL: redis.url };
  function startProcess(args: string[], settings?: Environment): Promise<ServiceProcess> {
    const started = new ServiceProcess(args, { ...environment, ...settings });
    processes.push(started);
    return started.waitUntilReady();
  }
  try {
    const server = await startProcess(API_ARGS);
    await operation({
      client: new Client(() => server.url, await createAdminToken(environment)),
      server,
      startWorker: (settings) => startProcess(WORKER_ARGS, settings),
      databaseUrl: environment.DATABASE_URL,
      getCpuSeconds: () =>
        [
          ...processes.flatMap(({ child }) => [child.pid, ...listChildPids(child.pid)]),
          ...listPostgresPids(postgres),
          redis.pid,
        ]
          .map(getProcessCpuSeconds)
          .reduce((total, seconds) => total + seconds),
      getServerPeaks: () => ({ postgres: getPostgresPeakMemory(postgres), redis: getPeakMemory(redis.pid) }),
    });
  } finally {
    await Promise.all(processes.map((each) => each.stop('SIGKILL')));
    await Promise.all([postgres.remove(), redis.remove()]);
  }
}

export interface WindowIds {
  assessmentId: string;
  windowId: string;
}

/** A new assessment, with an empty open window. */
export async function createWindow({ api }: Client, definition: AssessmentDefinitionInput): Promise<WindowIds> {
  const { id: assessmentId } = await api.assessments.create.mutate({ name: 'Benchmark', definition });
  const { id: windowId } = await api.windows.create.mutate({ assessmentId, name: 'Window' });
  return { assessmentId, windowId };
}

/** A new assessment, with an open window that holds a simulated data set. */
export async function loadWindow(
  client: Client,
  directory: string,
  settings: AssessmentDefinitionInput = {},
): Promise<WindowIds> {
  const definition = await readDefinition({ items: join(directory, 'items.csv') });
  const ids = await createWindow(client, { ...definition, ...settings });
  await client.upload({ windowId: ids.windowId }, await openAsBlob(join(directory, 'responses.csv')));
  return ids;
}

export async function waitForSuccess(
  client: Client,
  { runId }: { runId: string | null },
  pollIntervalMs?: number,
): Promise<RunView> {
  const run = await client.waitForRun(runId, pollIntervalMs);
  if (run.state !== 'succeeded') throw new Error(`The run ${run.state}: ${run.failure}`);
  return run;
}

/** Closes a window, and releases its run. Returns the run's id. */
export async function closeAndRelease(client: Client, windowId: string): Promise<string> {
  const { id: runId } = await waitForSuccess(client, await client.api.windows.close.mutate({ windowId }));
  await client.api.releases.create.mutate({ runId, despiteNoConvergence: true });
  return runId;
}
