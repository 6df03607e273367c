// `itemwise run --server`: uploads the responses, waits for the run, and downloads its files.
import { Readable } from 'node:stream';
import { setTimeout as sleep } from 'node:timers/promises';
import { bundleSources, openSource } from '@itemwise/io';
import type { AnalysisRequest, AnalysisResult } from '@itemwise/programme';
import {
  type Analysis,
  type BatchPreview,
  type Control,
  type ExamineeResult,
  hasEnded,
  InputError,
  type Page,
  type RunView,
} from '@itemwise/schemas';
import { type Connection, connectToService, isTransientError } from './service-client';

const POLL_INTERVAL_MS = 100;
/** A run continues while the API is unreachable, so polling retries for this long. */
const RECONNECT_TIMEOUT_MS = 60_000;
const QUEUED_NOTICE_DELAY_MS = 15_000;

export async function pollRun({ api }: Connection, runId: string, { signal, onProgress }: Control): Promise<RunView> {
  let noticeTime = Date.now() + QUEUED_NOTICE_DELAY_MS;
  for (let lastResponseTime = Date.now(); ; await sleep(POLL_INTERVAL_MS, undefined, { signal })) {
    try {
      const run = await api.runs.get.query({ runId });
      lastResponseTime = Date.now();
      onProgress?.({ stage: run.stage, fraction: run.progress });
      if (hasEnded(run.state)) return run;
      if (run.state === 'queued' && lastResponseTime > noticeTime) {
        console.error('The run is still queued. If this lasts, check that the service has a worker.');
        noticeTime = Infinity;
      }
    } catch (error) {
      if (!isTransientError(error) || Date.now() - lastResponseTime > RECONNECT_TIMEOUT_MS) throw error;
    }
  }
}

function discardAnalysis({ api }: Connection, runId: string): Promise<void> {
  return api.analyses.discard.mutate({ runId }).catch(() => {});
}

/** Waits for the run to succeed. A run that is cancelled here, or fails on its input, is discarded from the server. */
async function waitForRunSuccess(connection: Connection, runId: string, control: Control): Promise<RunView> {
  const run = await pollRun(connection, runId, control).catch(async (error) => {
    if (control.signal?.aborted) await discardAnalysis(connection, runId);
    throw error;
  });
  if (run.state === 'succeeded') return run;
  if (!run.faults) throw new Error(run.failure ?? 'The run was cancelled on the server.');
  await discardAnalysis(connection, runId);
  throw new InputError(run.faults);
}

async function listExaminees({ api }: Connection, runId: string): Promise<ExamineeResult[]> {
  const examinees: ExamineeResult[] = [];
  for (let cursor: number | null = 0; cursor !== null;) {
    const page: Page<ExamineeResult> = await api.results.page.query({ runId, cursor, limit: 1_000 });
    examinees.push(...page.entries);
    cursor = page.nextCursor;
  }
  return examinees;
}

export async function runRemoteAnalysis(
  server: string,
  { path, title, definition: statedDefinition, onRead }: AnalysisRequest,
  control: Control,
): Promise<AnalysisResult> {
  const { signal, onProgress } = control;
  const definition = Buffer.from(JSON.stringify(statedDefinition));
  const source = await openSource(await bundleSources(path));
  const connection = connectToService(server);
  const { api, request } = connection;
  // A wrong token or address is found before the file is sent.
  await api.session.me.query();

  onProgress?.({ stage: 'Reading the responses', fraction: 0 });
  async function* streamRequestBody(): AsyncGenerator<Uint8Array> {
    yield definition;
    yield* source.readChunks();
  }
  // A file is read again if the service answers 429. A pipe has no size, and can be read only once.
  const body = source.size === undefined ? streamRequestBody() : { [Symbol.asyncIterator]: streamRequestBody };
  const query = new URLSearchParams({
    name: path,
    definitionBytes: String(definition.length),
    title,
  });
  const headers = { 'content-type': 'application/octet-stream' };
  const response = await request(`/trpc/analyses.submit?${query}`, {
    method: 'POST',
    headers,
    body: body as unknown as BodyInit,
    signal,
  });
  const { assessmentId, runId, notes } = (
    (await response.json()) as { result: { data: Analysis & Pick<BatchPreview, 'notes'> } }
  ).result.data;
  const version = await api.assessments.version.query({ assessmentId });
  try {
    onRead(notes, version.definition);
  } catch (error) {
    await discardAnalysis(connection, runId);
    throw error;
  }
  const { converged, flags } = await waitForRunSuccess(connection, runId, control);

  const files = await api.results.files.query({ runId });
  const downloadFile = async (file: string): Promise<AsyncIterable<Uint8Array>> =>
    Readable.from((await request(file, { signal })).body ?? []);
  return {
    converged: Boolean(converged),
    flags,
    description: (await api.runs.description.query({ runId })) ?? '',
    summary: await api.results.summary.query({ runId }),
    files: Object.fromEntries(files.map((file) => [file.name, { stream: () => downloadFile(file.path) }])),
    listExaminees: () => listExaminees(connection, runId),
  };
}
