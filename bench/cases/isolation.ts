// One organisation's latency while another abuses the service in each way. One API and one worker, with default
// settings apart from a memory limit that a task can reach quickly.
import { once } from 'node:events';
import { setTimeout as sleep } from 'node:timers/promises';
import { buffer } from 'node:stream/consumers';
import { responsesTable, simulate, xlsxStream } from '@itemwise/library';
import type { AssessmentDefinitionInput, ResponseRecord } from '@itemwise/schemas';
import { recordResult } from '../record';
import { Client } from '../service/client';
import { getPeakMemory, waitForSuccess, withInstallation } from '../service/installation';
import { createOversizedTest } from '../service/oversized-test';
import { createAdminToken } from '../service/processes';

const MEASUREMENT_MS = 9_000;
const LEAD_IN_MS = 1_000;
const CALL_INTERVAL_MS = 50;
const MAX_P95_MS = 200;
const MAX_RUN_SECONDS = 10;
const WORKER_TASK_MEMORY_MB = 300;

const { responses, definition } = simulate({ seed: 1, examinees: 1_000, items: 20, categories: 2 });
const table = responsesTable(responses);
const records = responses.ids.map(
  (_, i) => Object.fromEntries(table.map(({ name, values }) => [name, values[i]])) as ResponseRecord,
);

/** Runs until `signal` aborts. */
type Load = (signal: AbortSignal) => Promise<unknown>;

async function openWindow(
  { api }: Client,
  settings: AssessmentDefinitionInput,
  batch?: ResponseRecord[],
): Promise<string> {
  const { id: assessmentId } = await api.assessments.create.mutate({ name: 'Benchmark', definition: settings });
  const { id: windowId } = await api.windows.create.mutate({ assessmentId, name: 'Window' });
  if (batch) await api.batches.submit.mutate({ windowId, records: batch });
  return windowId;
}

async function createReleasedWindow(client: Client): Promise<string> {
  const windowId = await openWindow(client, definition, records);
  const { id: runId } = await waitForSuccess(client, await client.api.windows.close.mutate({ windowId }));
  await client.api.releases.create.mutate({ runId });
  return windowId;
}

/** A load of `concurrency` clients that repeat `call`, whether or not it is refused. */
function repeatCall(concurrency: number, call: Load): Load {
  async function runClient(signal: AbortSignal): Promise<void> {
    while (!signal.aborted) await call(signal).catch(() => sleep(1_000));
  }
  return (signal) => Promise.all(Array.from({ length: concurrency }, () => runClient(signal)));
}

/** Bodies are encoded beforehand, so that this process's event loop is free to measure. */
function createPost(client: Client, procedure: string, input: unknown): Load {
  const init = {
    method: 'POST',
    headers: { 'content-type': 'application/json' },
    body: new Blob([JSON.stringify(input)]),
  };
  return async (signal) => (await client.request(`/trpc/${procedure}`, { ...init, signal })).arrayBuffer();
}

async function createWorkbook(): Promise<string> {
  const rowCount = 20_000;
  const attributes = Array.from({ length: 300 }, (_, k) => ({
    name: `A${k}`,
    values: Float64Array.from({ length: rowCount }, (_, row) => (row + k) % 2),
  }));
  const items = { name: 'item', values: Array.from({ length: rowCount }, (_, row) => `q${row}`) };
  return (await buffer(xlsxStream([[items, ...attributes]]))).toString('base64');
}

async function createLoads(client: Client): Promise<Record<string, Load>> {
  const { api } = client;
  const releasedId = await createReleasedWindow(client);
  const mcmcId = await openWindow(client, { ...definition, calibration: { method: 'mcmc', draws: 100_000 } }, records);
  const oversized = createOversizedTest();
  const oversizedId = await openWindow(client, oversized.definition, oversized.records);
  const simulateMany = createPost(client, 'planning.simulate', { examinees: 200_000, items: 20 });
  const workbook = { files: { qMatrix: { name: 'q-matrix.xlsx', base64: await createWorkbook() } } };
  const pageInputs = Array.from({ length: 20 }, () => ({ windowId: releasedId, limit: 1_000 }));
  const largeBatch = Array.from({ length: 200_000 }, (_, i) => ({ ...records[i % records.length], id: `many-${i}` }));
  const attributes = Array.from({ length: 17 }, (_, k) => `A${k}`);
  const rows = attributes.map((item, j) => ({ item, levels: attributes.map((_, k) => Number(j === k)) }));
  return {
    nothing: async () => {},
    'six simulations, abandoned after 2 s': repeatCall(6, (signal) =>
      simulateMany(AbortSignal.any([signal, AbortSignal.timeout(2_000)])),
    ),
    async 'two long MCMC runs'(signal) {
      const { runId: firstId } = await api.runs.start.mutate({ windowId: mcmcId });
      const { runId: secondId } = await api.runs.start.mutate({ windowId: mcmcId, recalibrate: true });
      await once(signal, 'abort');
      await Promise.allSettled([firstId, secondId].map((runId) => api.runs.cancel.mutate({ runId })));
    },
    'runs that exhaust their memory': repeatCall(1, async () =>
      client.waitForRun((await api.runs.start.mutate({ windowId: oversizedId })).runId),
    ),
    'a workbook of 6 million cells': repeatCall(1, createPost(client, 'assessments.readDefinition', workbook)),
    'batches of 20 pages of 1,000': repeatCall(
      4,
      createPost(client, `${pageInputs.map(() => 'results.page')}?batch=1`, { ...pageInputs }),
    ),
    'twenty downloads': repeatCall(20, async (signal) =>
      (await client.request(`/files/windows/${releasedId}/results.xlsx`, { signal })).arrayBuffer(),
    ),
    'four JSON batches of 200,000 records': repeatCall(
      4,
      createPost(client, 'batches.submit', { windowId: await openWindow(client, definition), records: largeBatch }),
    ),
    'definitions with 2^17 profiles': repeatCall(
      4,
      createPost(client, 'assessments.create', { name: 'Large', definition: { qMatrix: { attributes, rows } } }),
    ),
  };
}

async function measureP95(call: () => Promise<unknown>, signal: AbortSignal): Promise<number> {
  const durations: number[] = [];
  for (; !signal.aborted; await sleep(CALL_INTERVAL_MS)) {
    const start = performance.now();
    await call();
    durations.push(performance.now() - start);
  }
  return durations.sort((a, b) => a - b)[Math.ceil(0.95 * durations.length) - 1];
}

export default async function measureIsolation(): Promise<void> {
  await withInstallation(async ({ client, server, startWorker, databaseUrl }) => {
    const { api } = client;
    await startWorker({ ITEMWISE_TASK_MEMORY_MB: String(WORKER_TASK_MEMORY_MB) });
    const token = await createAdminToken({ DATABASE_URL: databaseUrl }, 'Busy');
    const loads = await createLoads(new Client(() => server.url, token));
    const releasedId = await createReleasedWindow(client);
    let examineeCount = 0;

    for (const [name, runLoad] of Object.entries(loads)) {
      const openId = await openWindow(client, definition);
      const smallId = await openWindow(client, definition, records);
      const controller = new AbortController();
      const load = runLoad(controller.signal);
      await sleep(LEAD_IN_MS);
      const signal = AbortSignal.timeout(MEASUREMENT_MS);
      const start = performance.now();
      const submitRecord = (): Promise<unknown> =>
        api.batches.submit.mutate({ windowId: openId, records: [{ ...records[0], id: `one-${examineeCount++}` }] });
      const [submitMs, pageMs, seconds] = await Promise.all([
        measureP95(submitRecord, signal),
        measureP95(() => api.results.page.query({ windowId: releasedId }), signal),
        waitForSuccess(client, await api.windows.close.mutate({ windowId: smallId })).then(
          () => (performance.now() - start) / 1000,
        ),
      ]);
      controller.abort();
      await load;
      const isMet = Math.max(submitMs, pageMs) <= MAX_P95_MS && seconds <= MAX_RUN_SECONDS;
      recordResult({
        workload: `A run of 1,000 × 20 beside ${name}`,
        interfaceName: 'API',
        seconds,
        megabytes: getPeakMemory(server.child.pid),
        note: `p95 of a submit ${Math.round(submitMs)} ms, of a page ${Math.round(pageMs)} ms; within ${MAX_P95_MS} ms and ${MAX_RUN_SECONDS} s: ${isMet ? 'met' : '**missed**'}`,
      });
    }
  });
}
