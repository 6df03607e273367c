// What one organisation does must not stop another. Every service here has one thread, and no assertion is timed.
import { once } from 'node:events';
import { request as sendRequest } from 'node:http';
import { fetchFromService } from '@itemwise/schemas';
import type { Service } from '@itemwise/service';
import { simulate } from '@itemwise/simulation';
import { createTRPCClient, httpBatchLink, httpLink } from '@trpc/client';
import { afterAll, beforeAll, expect, onTestFinished, test, vi } from 'vitest';
import { createOversizedTest, OVERSIZED_LIMIT_MB } from '../../../bench/service/oversized-test';
import type { AppRouter } from '../src/router-type';
import {
  createApiClient,
  createOrganisation,
  createTestDatabase,
  matchInputError,
  matchRequestError,
  startTestService,
  type TestDatabase,
  toRecords,
  waitUntil,
} from './harness';

const { responses, definition } = simulate({ seed: 3, examinees: 200, items: 6, categories: 2 });
const records = toRecords(responses);
/** Over the size at which a body needs quota, and at which its records are parsed off the event loop. */
const largeRecords = records.map((record) => ({ ...record, note: 'é'.repeat(1_000) }));
const LONG_MCMC = { ...definition, calibration: { method: 'mcmc', chains: 4, draws: 100_000 } } as const;

let testDatabase: TestDatabase;
let service: Service;

beforeAll(async () => {
  testDatabase = await createTestDatabase('embedded');
  service = await startTestService(testDatabase, undefined, {
    ITEMWISE_TASK_MEMORY_MB: String(OVERSIZED_LIMIT_MB),
    ITEMWISE_GRACE_SECONDS: '0',
    ITEMWISE_LOG_LEVEL: 'silent',
  });
});

afterAll(async () => {
  await service?.close();
  await testDatabase?.remove();
});

const listTasks = (runId: string) =>
  service.runtime.serviceContext.database.prisma.task.findMany({ where: { runId, attempts: { gt: 0 } } });

async function countCalls(procedure: string, outcome: string) {
  const { values } = await service.runtime.metrics.calls.get();
  const isMatch = ({ metricName, labels }) =>
    metricName.endsWith('_count') && labels.procedure === procedure && labels.outcome === outcome;
  return values.find(isMatch)?.value ?? 0;
}

/** Sends only the headers of a request with `byteCount` bytes, so that it holds its quota until it is destroyed. */
function openRequest(token: string, path: string, byteCount: number, type = 'application/json') {
  const headers = { authorization: `Bearer ${token}`, 'content-type': type, 'content-length': byteCount };
  const request = sendRequest(`${service.url}/trpc/${path}`, { method: 'POST', headers, agent: false });
  request.on('error', () => {}).flushHeaders();
  onTestFinished(() => void request.destroy());
  return request;
}

/** Keeps such a request open, until the returned function is called. A competing request may get it refused at first. */
function holdRequest(...args: Parameters<typeof openRequest>) {
  let request = openRequest(...args).once('response', reopenRequest);
  function reopenRequest() {
    request.destroy();
    request = openRequest(...args).once('response', reopenRequest);
  }
  return () => request.destroy();
}

test('uploads do not wait for analyses, and abandoned analyses stop', async () => {
  const [busy, other] = [await createOrganisation(service), await createOrganisation(service)];
  const controller = new AbortController();
  const simulations = Array.from({ length: 6 }, () =>
    busy.api.planning.simulate.mutate({ examinees: 20_000, items: 100 }, controller).catch(() => {}),
  );
  await other.openWindow(definition, records);
  await busy.openWindow(definition, records);
  await other.api.planning.simulate.mutate({ examinees: 10, items: 3 });
  controller.abort();
  await Promise.all(simulations);
  await waitUntil(async () =>
    expect(await countCalls('planning.simulate', 'CLIENT_CLOSED_REQUEST')).toBeGreaterThan(0),
  );
  // This call queues behind any of the six that remain.
  await busy.api.planning.simulate.mutate({ examinees: 10, items: 3 });
  const outcomes = ['OK', 'CLIENT_CLOSED_REQUEST'].map((outcome) => countCalls('planning.simulate', outcome));
  const [completedCount, abandonedCount] = await Promise.all(outcomes);
  expect(completedCount + abandonedCount).toBe(8);
  expect(abandonedCount).toBeGreaterThan(1);
});

test("beside a long MCMC run, another organisation's run succeeds, and one that exhausts its memory fails alone", async () => {
  const [sampling, oversized, other] = await Promise.all([0, 1, 2].map(() => createOrganisation(service)));
  const { runId } = await sampling.api.windows.close.mutate({
    windowId: (await sampling.openWindow(LONG_MCMC, records)).windowId,
  });
  onTestFinished(() => sampling.api.runs.cancel.mutate({ runId }));
  const expectSampling = async () =>
    expect(await listTasks(runId)).toContainEqual(
      expect.objectContaining({ kind: 'chain', state: 'running', attempts: 1 }),
    );
  await waitUntil(expectSampling);

  const oversizedTest = createOversizedTest();
  const { windowId } = await oversized.openWindow(oversizedTest.definition, oversizedTest.records);
  const closed = await oversized.api.windows.close.mutate({ windowId });
  await other.close((await other.openWindow(definition, records)).windowId);
  expect(await oversized.waitForEnd(closed.runId)).toMatchObject({
    state: 'failed',
    failureReason: { code: 'out-of-memory', parameters: { limitMegabytes: OVERSIZED_LIMIT_MB } },
  });
  expect(await listTasks(closed.runId)).toMatchObject([{ attempts: 1 }]);
  await expectSampling();
});

test('files and large JSON bodies are parsed off the event loop', async () => {
  const { api, openWindow } = await createOrganisation(service);
  const { windowId } = await openWindow(definition);
  const { computations } = service.runtime;
  const createRunner = computations.createRequestRunner.bind(computations);
  const names: string[] = [];
  const spy = vi.spyOn(computations, 'createRequestRunner').mockImplementation((...args) => ({
    run: (name, input) => (names.push(name), createRunner(...args).run(name, input)),
  }));
  onTestFinished(() => spy.mockRestore());
  const encodeFile = (text: string) => ({ name: 'file.csv', base64: btoa(text) });
  await api.assessments.readDefinition.mutate({ files: { qMatrix: encodeFile('item,A\nq1,1\n') } });
  await api.users.import.mutate({ file: encodeFile('email,role\na@example.org,analyst\n') });
  await api.batches.submit.mutate({ windowId, records: largeRecords });
  expect(names).toEqual(['readDefinition', 'readUserFile', 'extractRecords', 'readBatch']);
});

test('large records give the same batch when batched or chunked, and invalid ones store nothing', async () => {
  const { api, token, openWindow, request } = await createOrganisation(service);
  const { windowId } = await openWindow(definition);
  const headers = { authorization: `Bearer ${token}` };
  const batching = createTRPCClient<AppRouter>({ links: [httpBatchLink({ url: `${service.url}/trpc`, headers })] });
  const parts = [largeRecords.slice(0, 10), largeRecords.slice(10)];
  const receipts = await Promise.all(parts.map((part) => batching.batches.submit.mutate({ windowId, records: part })));
  expect(receipts.map(({ batch }) => batch.examinees)).toEqual([10, 190]);
  expect(await api.batches.submit.mutate({ windowId, records: parts[0] })).toMatchObject({ duplicate: true });

  const sendChunked = async (text: string) => {
    const init = { method: 'POST', headers: { 'content-type': 'application/json' }, duplex: 'half' };
    return (await request('/trpc/batches.submit', { ...init, body: new Blob([text]).stream() })).json();
  };
  const body = JSON.stringify({ windowId, records: parts[1] });
  expect(await sendChunked(body)).toMatchObject({ result: { data: { duplicate: true } } });
  expect((await sendChunked(body.slice(0, -1))).error).toMatchObject(matchInputError('malformed-request'));
  await expect(api.batches.submit.mutate({ windowId, records: [...largeRecords, [] as never] })).rejects.toMatchObject(
    matchInputError('invalid-value'),
  );
  await expect(
    api.batches.submit.mutate({ windowId, records: [{ ...records[0], id: 'new', note: 'x'.repeat(2 ** 20) }] }),
  ).rejects.toMatchObject(matchInputError('record-too-long'));
  expect((await api.windows.get.query({ windowId })).examinees).toBe(200);
});

test("a request may batch 20 calls, and a viewer's body is small", async () => {
  const { request, createToken } = await createOrganisation(service);
  const sendBatch = (count: number) => request(`/trpc/${Array(count).fill('session.me')}?batch=1`);
  expect((await sendBatch(20)).status).toBe(200);
  expect((await (await sendBatch(21)).json()).error).toMatchObject(
    matchRequestError('BAD_REQUEST', 'too-many-batched-calls', { callCount: 21, limit: 20 }),
  );
  const [response] = await once(openRequest(await createToken('viewer'), 'results.page', 2 ** 20), 'response');
  expect(response.statusCode).toBe(413);
});

test("beyond an organisation's bytes in flight, it gets 429 until they are released, and others do not", async () => {
  const [busy, other] = [await createOrganisation(service), await createOrganisation(service)];
  const { windowId } = await busy.openWindow(definition);
  const releaseRequest = holdRequest(busy.token, 'assessments.create', 64 * 1024 ** 2);
  await waitUntil(() =>
    expect(
      busy.api.batches.submit.mutate({ windowId: crypto.randomUUID(), records: largeRecords }),
    ).rejects.toMatchObject(
      matchRequestError('TOO_MANY_REQUESTS', 'quota-exceeded', { quota: 'jsonBytes', isOwnLimit: true }),
    ),
  );
  await other.openWindow(definition, largeRecords);
  await busy.openWindow(definition, records);

  const replies: string[] = [];
  const originalFetch = fetch;
  const spy = vi.spyOn(globalThis, 'fetch').mockImplementation(async (...args) => {
    const response = await originalFetch(...args);
    replies.push(`${response.status} ${response.headers.get('retry-after')}`);
    releaseRequest();
    return response;
  });
  onTestFinished(() => spy.mockRestore());
  const headers = { authorization: `Bearer ${busy.token}` };
  const link = httpLink({ url: `${service.url}/trpc`, headers, fetch: fetchFromService });
  await createTRPCClient<AppRouter>({ links: [link] }).batches.submit.mutate({ windowId, records: largeRecords });
  expect(new Set(replies)).toEqual(new Set(['429 1', '200 null']));
});

test.each([
  ['calls', () => `${Array(16).fill('results.page')}?batch=1`, 16, 100, 'application/json'],
  ['uploadBytes', (id) => `batches.upload?windowId=${id}`, 2, 2 * 1024 ** 3, 'application/octet-stream'],
])('the quota of %s is enforced, and released on disconnection', async (quota, getPath, count, byteCount, type) => {
  const { token, openWindow, upload } = await createOrganisation(service);
  const { windowId } = await openWindow({});
  const releases = Array.from({ length: count }, () => holdRequest(token, getPath(windowId), byteCount, type));
  const previewFile = () => upload('preview', { windowId }, 'id,q1,q2\na,0,1\nb,1,0\n');
  await waitUntil(async () =>
    expect((await previewFile()).error).toMatchObject(
      matchRequestError('TOO_MANY_REQUESTS', 'quota-exceeded', { quota }),
    ),
  );
  for (const releaseRequest of releases) releaseRequest();
  await waitUntil(async () => expect(await previewFile()).toHaveProperty('result'));
});

function createQMatrix(attributeCount: number, requiresAll = false) {
  const attributes = Array.from({ length: attributeCount }, (_, k) => `A${k}`);
  const rows = attributes.map((_, j) => ({
    item: `q${j}`,
    levels: attributes.map((_, k) => +(requiresAll || j === k)),
  }));
  return { attributes, rows };
}

test.each([
  ['too-many-profiles', { qMatrix: createQMatrix(17) }],
  ['too-many-item-classes', { qMatrix: createQMatrix(9, true), diagnosis: { rule: 'saturated' } }],
  [
    'rule-requires-likelihood-classifier',
    { qMatrix: createQMatrix(2), diagnosis: { rule: 'saturated', classifier: 'gdd' } },
  ],
  ['attribute-name-reserved', { qMatrix: { ...createQMatrix(2), attributes: ['A', 'A_next'] } }],
  ['mcmc-needs-priors', { calibration: { method: 'mcmc', priors: 'none' } }],
  ['dif-reference-needs-group', { review: { referenceGroup: 'North' } }],
  ['summed-scoring-estimator', { scoring: { scoring: 'summed', estimator: 'ml' } }],
])('a definition with the fault %s is refused when it is saved', async (code, refused) => {
  const { api, openWindow } = await createOrganisation(service);
  const { assessmentId, windowId } = await openWindow({});
  for (const save of [
    () => api.assessments.create.mutate({ name: 'Test', definition: refused }),
    () => api.assessments.revise.mutate({ assessmentId, definition: refused }),
    () => api.windows.revise.mutate({ windowId, definition: refused }),
  ])
    await expect(save()).rejects.toMatchObject(matchInputError(code));
});

test.each([
  [
    'reads the stored responses',
    ({ operation, args }) => operation === '$queryRaw' && args.sql.includes('"BatchPart"'),
  ],
  ['stores its own', ({ model }) => model === 'BatchPart'],
])('a correction whose examinee is erased just before it %s is refused', async (_, isTarget) => {
  const { api, token, openWindow } = await createOrganisation(service);
  const { windowId } = await openWindow(definition, records);
  const [{ id: examineeId, ...cells }] = records;
  const { serviceContext } = service.runtime;
  const { database } = serviceContext;
  const restoreDatabase = () => void (serviceContext.database = database);
  onTestFinished(restoreDatabase);
  async function eraseBeforeQuery(call) {
    if (serviceContext.database !== database && isTarget(call)) {
      restoreDatabase();
      await createApiClient(service.url, token).examinees.erase.mutate({ examineeId: String(examineeId) });
    }
    return call.query(call.args);
  }
  const prisma = database.prisma.$extends({ query: { $allOperations: eraseBeforeQuery } });
  serviceContext.database = { ...database, prisma };
  const [[item, score]] = Object.entries(cells);
  const correction = { windowId, correction: true, records: [{ id: examineeId, [item]: 1 - Number(score) }] };
  await expect(api.batches.submit.mutate(correction)).rejects.toMatchObject(
    matchInputError('correction-of-unknown-examinee'),
  );
  expect((await api.windows.get.query({ windowId })).examinees).toBe(199);
});
