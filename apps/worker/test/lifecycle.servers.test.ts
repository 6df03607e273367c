import { execFileSync } from 'node:child_process';
import { join } from 'node:path';
import { PassThrough } from 'node:stream';
import { createTemporaryDirectory, requireDefined } from '@itemwise/testing';
import { afterAll, beforeAll, expect, test } from 'vitest';
import { Client } from '../../../bench/service/client';
import { API_ARGS, createAdminToken, SERVE_ARGS, ServiceProcess, WORKER_ARGS } from '../../../bench/service/processes';
import { getPostgresProgramPath, Postgres, Redis } from '../../../bench/service/servers';
import { createMcmcScenario } from './fault-scenario';
import { executeQuery } from './fleet';

const POLL_OPTIONS = { timeout: 120_000 };
const scenario = createMcmcScenario();
const processes: ServiceProcess[] = [];
let postgres: Postgres;
let redis: Redis;
let server: ServiceProcess;
let worker: ServiceProcess;
let client: Client;

function startProcess(args: string[], database?: string) {
  const environment = { DATABASE_URL: postgres.url(database), REDIS_URL: redis.url, ITEMWISE_THREADS: '1' };
  processes.push(new ServiceProcess(args, { ...environment, ITEMWISE_GRACE_SECONDS: '120' }));
  return requireDefined(processes.at(-1)).waitUntilReady();
}

async function createWindow() {
  const { api } = client;
  const { id: assessmentId } = await api.assessments.create.mutate({ name: 'Test', definition: scenario.definition });
  return (await api.windows.create.mutate({ assessmentId, name: 'Spring' })).id;
}

beforeAll(async () => {
  postgres = await Postgres.create();
  redis = await Redis.create();
  [server, worker] = await Promise.all([startProcess(API_ARGS), startProcess(WORKER_ARGS)]);
  client = new Client(() => server.url, await createAdminToken({ DATABASE_URL: postgres.url() }));
});

afterAll(async () => {
  await Promise.all(processes.map((child) => child.stop('SIGKILL')));
  await Promise.all([postgres?.remove(), redis?.remove()]);
});

test('readiness follows Postgres and Redis, and liveness does not', async () => {
  async function expectHealth(status: number, checks: object) {
    for (const { url } of [server, worker]) {
      const fetchHealth = () =>
        fetch(`${url}/health`).then(async (response) => ({ status: response.status, ...(await response.json()) }));
      await expect.poll(fetchHealth, POLL_OPTIONS).toMatchObject({ status, ...checks });
      expect((await fetch(`${url}/health?live`)).status).toBe(200);
    }
  }
  await postgres.stop('fast');
  await expectHealth(503, { database: false, queue: true });
  await postgres.start();
  await redis.kill();
  await expectHealth(503, { database: true, queue: false });
  await redis.start();
  await expectHealth(200, { ready: true });
});

test("a worker's port serves metrics to a token, and no API", async () => {
  const { token } = client;
  expect((await fetch(`${worker.url}/metrics`)).status).toBe(401);
  const fetchWithToken = (path: string) => fetch(worker.url + path, { headers: { authorization: `Bearer ${token}` } });
  expect(await (await fetchWithToken('/metrics')).text()).toContain('itemwise_workers 1');
  expect((await fetchWithToken('/trpc/session.me')).status).toBe(404);
});

test('on SIGTERM, a worker finishes its active task and claims no other', async () => {
  const windowId = await createWindow();
  await client.upload({ windowId }, scenario.files[0]);
  await client.api.windows.close.mutate({ windowId });
  const listClaimedTasks = () => executeQuery(postgres, 'SELECT kind, state, attempts FROM "Task" WHERE attempts > 0');
  await expect
    .poll(listClaimedTasks, { ...POLL_OPTIONS, interval: 10 })
    .toEqual([{ kind: 'plan', state: 'running', attempts: 1 }]);
  expect(await worker.stop()).toBe(0);
  expect(await listClaimedTasks()).toEqual([{ kind: 'plan', state: 'done', attempts: 1 }]);
  expect((await client.api.system.status.query()).workers).toEqual([]);
});

test('on SIGTERM, an API completes an active upload', async () => {
  const windowId = await createWindow();
  const body = new PassThrough();
  const receipt = client.upload({ windowId }, body as unknown as BodyInit);
  // The body exceeds the socket buffers, so the API has started reading before the writes complete.
  const padding = ' '.repeat(40_000);
  const [header, ...rows] = scenario.files[0].trim().split(/\r?\n/);
  for (const line of [`${header},note`, ...rows.map((row) => `${row},${padding}`)]) {
    await new Promise((resolve) => body.write(`${line}\n`, resolve));
  }
  const ended = server.stop();
  await expect.poll(() => server.lines.join(), POLL_OPTIONS).toContain('"msg":"stopping"');
  body.end();
  expect((await receipt).batch).toMatchObject({ number: 1, examinees: 300 });
  expect(await ended).toBe(0);
});

test('a dump restores into a new database, where a run that was under way goes on without its queue', async () => {
  const dump = join(createTemporaryDirectory(), 'itemwise.dump');
  execFileSync(getPostgresProgramPath('pg_dump'), ['--format', 'custom', '--file', dump, postgres.url()]);
  await executeQuery(postgres, 'CREATE DATABASE restored');
  execFileSync(getPostgresProgramPath('pg_restore'), [
    '--no-owner',
    '--single-transaction',
    '--dbname',
    postgres.url('restored'),
    dump,
  ]);
  await redis.sendCommand('FLUSHALL');

  server = await startProcess(SERVE_ARGS, 'restored');
  const [{ id: runId }] = (await client.api.runs.list.query()).entries;
  expect(await client.waitForRun(runId)).toMatchObject({ state: 'succeeded' });
  expect(await client.waitForRun((await client.api.runs.repeat.mutate({ runId })).runId)).toMatchObject({
    reproduced: true,
  });
  expect(await client.api.results.summary.query({ runId })).toMatchObject({ examinees: 300 });
});
