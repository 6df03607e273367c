// An assessment's lifecycle, run by a client that retries a call only if it received no response.
import { AssertionError } from 'node:assert';
import { setTimeout as sleep } from 'node:timers/promises';
import { csvHeader, csvRows, responsesTable, selectExaminees, simulate } from '@itemwise/library';
import type { AssessmentDefinitionInput, Receipt } from '@itemwise/schemas';
import { isTRPCClientError } from '@trpc/client';
import type { Client } from '../../../bench/service/client';

const ON_TIME_COUNT = 900;
const LATE_COUNT = 150;
const BATCH_SIZE = 300;
const MAX_ATTEMPTS = 1_000;

export interface Scenario {
  definition: AssessmentDefinitionInput;
  /** CSV files: three batches, a correction, and a late batch. */
  files: string[];
  item: string;
}

/** A scenario with every kind of task. */
export function createMcmcScenario(): Scenario {
  const { responses, definition } = simulate({
    seed: 5,
    examinees: ON_TIME_COUNT + LATE_COUNT,
    items: 5,
    categories: 2,
  });
  const calibration = { method: 'mcmc', chains: 2, draws: 100 } as const;
  const ids = responses.ids.map((_, i) => `pupil-${i}`);
  const buildCsv = (from: number, count: number, firstId = from) => {
    const selected = selectExaminees(
      responses,
      Array.from({ length: count }, (_, k) => from + k),
    );
    const table = responsesTable({ ...selected, ids: ids.slice(firstId, firstId + count) });
    return [csvHeader(table), ...csvRows(table)].join('');
  };
  const files = [
    buildCsv(0, BATCH_SIZE),
    buildCsv(BATCH_SIZE, BATCH_SIZE),
    buildCsv(2 * BATCH_SIZE, BATCH_SIZE),
    buildCsv(0, 20, 500),
    buildCsv(ON_TIME_COUNT, LATE_COUNT),
  ];
  const cuts = [{ level: 'Pass', score: 480 }];
  return { definition: { ...definition, cuts, calibration }, files, item: responses.items[0].name };
}

/** Whether there was no response, or a 5xx one. */
export function isTransientError(error: unknown): boolean {
  return !(error instanceof AssertionError) && !(isTRPCClientError(error) && error.data?.httpStatus < 500);
}

/** Retries `request` after connection errors and 5xx responses. */
export async function retryUntilResponse<Result>(
  request: () => Promise<Result>,
  signal?: AbortSignal,
): Promise<Result> {
  for (let attempt = 1; ; attempt++, await sleep(200, undefined, { signal })) {
    try {
      return await request();
    } catch (error) {
      if (attempt === MAX_ATTEMPTS || !isTransientError(error)) throw error;
    }
  }
}

export interface ScenarioExecution {
  client: Client;
  windowId: string;
  receipts: Receipt[];
}

export async function runScenario(
  client: Client,
  name: string,
  scenario: Scenario,
  signal: AbortSignal,
): Promise<ScenarioExecution> {
  const { api } = client;
  const retry = <Result>(call: () => Promise<Result>) => retryUntilResponse(call, signal);
  /** Before retrying a non-idempotent call, checks with `find` whether it has already succeeded. */
  const runOnce = <Result>(call: () => Promise<Result>, find: () => Promise<Result | null | undefined>) => {
    let attempt = 0;
    return retry(async () => (attempt++ > 0 && (await find())) || call());
  };

  const { id: assessmentId } = await runOnce(
    () => api.assessments.create.mutate({ name, definition: scenario.definition }),
    async () => (await api.assessments.list.query()).find((assessment) => assessment.name === name),
  );
  const { id: windowId } = await runOnce(
    () => api.windows.create.mutate({ assessmentId, name: 'Spring' }),
    async () => (await api.windows.list.query({ assessmentId })).at(0),
  );
  const receipts: Receipt[] = [];
  const uploadBatch = async (k: number) => {
    const query = { windowId, name: `${k}.csv`, correction: String(k === 3) };
    receipts.push(await retry(() => client.upload(query, scenario.files[k])));
  };
  const findRun = async (trigger: string) =>
    (await api.runs.list.query({ windowId })).entries.find((run) => run.trigger === trigger);
  const release = async (trigger: string) => {
    const { id: runId } = await retry(async () => client.waitForRun((await findRun(trigger))?.id ?? null));
    await runOnce(
      () => api.releases.create.mutate({ runId, despiteNoConvergence: true }),
      async () => (await api.releases.list.query({ windowId })).find((existing) => existing.runId === runId),
    );
  };

  for (const k of [0, 1, 2, 3]) await uploadBatch(k);
  await retry(() => api.windows.close.mutate({ windowId }));
  await release('close');
  await uploadBatch(4);
  await release('late');
  const changes = [{ action: 'drop-item' as const, item: scenario.item }];
  await runOnce<object>(
    () => api.adjudications.create.mutate({ windowId, changes, reason: 'Misprinted' }),
    () => findRun('adjudication'),
  );
  await release('adjudication');
  return { client, windowId, receipts };
}

/** Reads the stored outcome of a scenario, without ids and timestamps. */
export async function readOutcome({ client, windowId }: ScenarioExecution, signal: AbortSignal) {
  const { api } = client;
  const retry = <Result>(call: () => Promise<Result>) => retryUntilResponse(call, signal);
  const runs = [];
  for (const run of (await retry(() => api.runs.list.query({ windowId }))).entries) {
    const { id: runId, trigger, state, failure, digest } = run;
    const summary = { ...(await retry(() => api.results.summary.query({ runId }))), runId: undefined };
    const results = await retry(() => client.downloadFile(runId, 'results.csv'));
    const scores = await retry(() => client.downloadFile(runId, 'scores.csv'));
    runs.push({ trigger, state, failure, digest, summary, results, scores });
  }
  const { entries: batches } = await retry(() => api.batches.list.query({ windowId }));
  const { entries: auditEntries } = await retry(() => api.audit.list.query({ windowId, limit: 1_000 }));
  return {
    runs,
    batches: batches.map(({ number, name, examinees, late }) => ({ number, name, examinees, late })),
    examinees: (await retry(() => api.windows.get.query({ windowId }))).examinees,
    // Each attempt at a download is audited, so the number of exports depends on the faults.
    actions: auditEntries.map(({ action }) => action).filter((action) => action !== 'results.export'),
  };
}
