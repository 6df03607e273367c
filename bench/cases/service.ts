// The service on Postgres and Redis. BENCH_EXAMINEES sets the large window's size, and the rest follow from it.
// The portal's pages need Chromium.
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { readDefinition } from '@itemwise/library';
import type { ResponseRecord } from '@itemwise/schemas';
import { timePages } from '../../apps/portal/test/timing';
import { createShapeArgs } from '../fitting';
import { getDataset, runProcess } from '../measure';
import { recordResult } from '../record';
import type { Client } from '../service/client';
import {
  closeAndRelease,
  getPeakMemory,
  type Installation,
  loadWindow,
  waitForSuccess,
  type WindowIds,
  withInstallation,
} from '../service/installation';
import {
  EXAMINEES,
  formatLimitNote,
  formatSize,
  getGradedDataset,
  measureDuration,
  REPORTING,
} from '../service/large-window';
import { buildPortal } from '../service/portal';
import type { ServiceProcess } from '../service/processes';

const SMALL_EXAMINEE_COUNT = Math.max(500, Math.round(EXAMINEES / 50));
const RUN_COUNT = 8;
const PROBE_INTERVAL_MS = 100;

const interfaceName = 'API';

/** Makes `calls` in turn while `shouldContinue`. Returns a function that records each call's 95th percentile latency. */
async function probeLatency(
  calls: Record<string, () => Promise<unknown>>,
  shouldContinue: (round: number) => boolean,
  intervalMs: number,
): Promise<() => void> {
  const probes = Object.entries(calls).map(([workload, call]) => ({ workload, call, times: [] as number[] }));
  for (let round = 0; shouldContinue(round); round++, await sleep(intervalMs)) {
    for (const { call, times } of probes) times.push((await measureDuration(call)).seconds);
  }
  return () => {
    for (const { workload, times } of probes) {
      const seconds = times.sort((a, b) => a - b)[Math.ceil(0.95 * times.length) - 1];
      recordResult({
        workload,
        interfaceName,
        seconds,
        note: `95th percentile of ${times.length}; ${formatLimitNote(1000 * seconds, 100, 'ms')}`,
      });
    }
  };
}

function createReadCalls(
  { api }: Client,
  { windowId }: WindowIds,
  examinees: number,
  responses: ResponseRecord,
): Record<'page' | 'score', () => Promise<unknown>> {
  return {
    page: () => api.results.page.query({ windowId, cursor: Math.floor(Math.random() * examinees) }),
    score: () => api.examinees.score.mutate({ windowId, responses }),
  };
}

async function timeLargeWindow(installation: Installation): Promise<WindowIds & { runId: string }> {
  const { client, server, getServerPeaks } = installation;
  const smallData = await getGradedDataset(SMALL_EXAMINEE_COUNT);
  const largeData = await getGradedDataset(EXAMINEES);
  const { items = [] } = await readDefinition({ items: join(smallData, 'items.csv') });
  const responses = Object.fromEntries(items.map(({ name }, j) => [name, j % 5]));
  const small = await loadWindow(client, smallData, REPORTING);
  await closeAndRelease(client, small.windowId);

  const upload = await measureDuration(() => loadWindow(client, largeData, REPORTING));
  recordResult({
    workload: `upload, ${formatSize(EXAMINEES)}`,
    interfaceName,
    seconds: upload.seconds,
    megabytes: getPeakMemory(server.child.pid),
  });
  const large = upload.result;

  let running = true;
  const { page, score } = createReadCalls(client, small, SMALL_EXAMINEE_COUNT, responses);
  const [{ seconds, result: runId }, recordProbes] = await Promise.all([
    measureDuration(() => closeAndRelease(client, large.windowId)).finally(() => (running = false)),
    probeLatency(
      { 'a page of another window, during that run': page, 'scoring one examinee, during that run': score },
      () => running,
      PROBE_INTERVAL_MS,
    ),
  ]);
  const peaks = { API: getPeakMemory(server.child.pid), ...getServerPeaks() };
  const megabytes = Math.max(...Object.values(peaks));
  const peakNotes = Object.entries(peaks).map(([name, peak]) => `${name} ${Math.round(peak)}`);
  recordResult({
    workload: `close to released, under those calls, ${formatSize(EXAMINEES)}`,
    interfaceName,
    seconds,
    megabytes,
    note: `peak MB: ${peakNotes.join(', ')}; ${formatLimitNote(megabytes, 1024, 'MB')}`,
  });
  recordProbes();

  const { windowId } = large;
  const [{ id: lastId }] = (await client.api.results.page.query({ windowId, cursor: EXAMINEES - 1 })).entries;
  const calls = {
    [`a page of ${formatSize(EXAMINEES)}`]: createReadCalls(client, large, EXAMINEES, responses).page,
    'a search for its last examinee': () => client.api.results.page.query({ windowId, search: lastId }),
    "that examinee's result": () => client.api.results.get.query({ windowId, examineeId: lastId }),
  };
  (await probeLatency(calls, (round) => round < 20, 0))();
  return { ...large, runId };
}

async function timeExports({ client, server }: Installation, runId: string): Promise<void> {
  for (const name of ['results.csv', 'results.xlsx']) {
    let bytes = 0;
    const counter = new WritableStream<Uint8Array>({ write: (chunk) => void (bytes += chunk.length) });
    const { seconds } = await measureDuration(async () =>
      (await client.request(`/files/${runId}/${name}`)).body?.pipeTo(counter),
    );
    const note = `${(bytes / 1024 ** 2).toFixed(1)} MB sent`;
    recordResult({
      workload: `export ${name}, ${formatSize(EXAMINEES)}`,
      interfaceName,
      seconds,
      megabytes: getPeakMemory(server.child.pid),
      note,
    });
  }
}

async function timeScaling({ client, startWorker }: Installation): Promise<void> {
  const examinees = Math.max(300, Math.round(EXAMINEES / 500));
  const { windowId } = await loadWindow(
    client,
    await getDataset(...createShapeArgs(examinees, 40, '--model', 'subset', '--options', 4)),
  );
  async function calibrate(runs: number): Promise<void> {
    const started = [];
    for (let runIndex = 0; runIndex < runs; runIndex++) started.push(await client.api.runs.start.mutate({ windowId }));
    for (const startedRun of started) await waitForSuccess(client, startedRun);
  }
  // With one thread a worker still calibrates one run while it scores another, so only pinning holds it to one core.
  for (const pinned of [true, false]) {
    const workers: ServiceProcess[] = [];
    const seconds: number[] = [];
    for (const core of [0, 1]) {
      const worker = await startWorker({ ITEMWISE_THREADS: '1' });
      if (pinned) await runProcess('taskset', ['--all-tasks', '--cpu-list', '--pid', `${core}`, `${worker.child.pid}`]);
      workers.push(worker);
      // Untimed warm-up, for JIT compilation in each worker.
      await calibrate(RUN_COUNT);
      seconds.push((await measureDuration(() => calibrate(RUN_COUNT))).seconds);
    }
    await Promise.all(workers.map((worker) => worker.stop()));
    recordResult({
      workload: `${RUN_COUNT} runs of ${formatSize(examinees)} select-all, two workers ${pinned ? 'on a core each' : 'unpinned'}`,
      interfaceName,
      seconds: seconds[1],
      peer: { name: 'one worker', seconds: seconds[0], target: 1.5 },
    });
  }
}

async function timePortal({ client: { token }, server: { url } }: Installation, windowId: string): Promise<void> {
  for (const { page, seconds } of await timePages({ url, token, windowId })) {
    recordResult({
      workload: `${page}, ${formatSize(EXAMINEES)}`,
      interfaceName: 'portal',
      seconds,
      note: formatLimitNote(seconds, 1, 's'),
    });
  }
}

export default async function runSuite(): Promise<void> {
  await buildPortal();
  await withInstallation(async (installation) => {
    const worker = await installation.startWorker();
    const { runId, windowId } = await timeLargeWindow(installation);
    await worker.stop();
    await timeExports(installation, runId);
    await timeScaling(installation);
    await timePortal(installation, windowId);
  });
}
