import { randomUUID } from 'node:crypto';
import { mkdtempSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { responsesTable } from '@itemwise/io';
import type { Responses } from '@itemwise/responses';
import {
  type AssessmentDefinitionInput,
  hasEnded,
  type MessageCode,
  type ResponseRecord,
  type Role,
} from '@itemwise/schemas';
import { issueToken, readSettings, type Service, type ServiceComponents, startService } from '@itemwise/service';
import { requireDefined } from '@itemwise/testing';
import { startWorker } from '@itemwise/worker';
import { createTRPCClient, httpLink, type TRPCClient } from '@trpc/client';
import { Redis } from 'ioredis';
import pg from 'pg';
import { expect, vi } from 'vitest';
import { startApi } from '../src/http/server';
import type { AppRouter } from '../src/router-type';
import { fetchAndCheckReply } from './checked-fetch';

export type Backend = 'embedded' | 'postgres' | 'redis';
export type Api = TRPCClient<AppRouter>;

export interface TestDatabase {
  environment: Record<string, string>;
  remove(): Promise<void>;
}

async function executeSql(url: string, sql: string) {
  const client = new pg.Client(url);
  await client.connect();
  return client.query(sql).finally(() => client.end());
}

/** Creates an empty database, and returns its environment variables. With `postgres`, it also holds the queue. */
export async function createTestDatabase(backend: Backend): Promise<TestDatabase> {
  if (backend === 'embedded') {
    const directory = mkdtempSync(join(tmpdir(), 'itemwise-test-'));
    return {
      environment: { ITEMWISE_DATA_DIR: directory },
      remove: async () => rmSync(directory, { recursive: true, force: true }),
    };
  }
  const { TEST_DATABASE_URL: server, TEST_REDIS_URL: redisUrl } = process.env;
  if (!server || !redisUrl) throw new Error('These tests need TEST_DATABASE_URL and TEST_REDIS_URL.');
  const name = `itemwise_${randomUUID().replaceAll('-', '')}`;
  const url = Object.assign(new URL(server), { pathname: name }).href;
  await executeSql(server, `CREATE DATABASE ${name}`);
  return {
    environment: { DATABASE_URL: url, ...(backend === 'redis' && { REDIS_URL: redisUrl }) },
    async remove() {
      const installation = await executeSql(url, 'SELECT id FROM "Installation"').catch(() => undefined);
      await executeSql(server, `DROP DATABASE ${name} WITH (FORCE)`);
      const redis = new Redis(redisUrl);
      for (const key of await redis.keys(`itemwise-${installation?.rows[0]?.id}:*`)) await redis.del(key);
      redis.disconnect();
    },
  };
}

export function startTestService(
  testDatabase: TestDatabase,
  components: ServiceComponents = { startApi, startWorker },
  overrides: Record<string, string> = {},
) {
  const environment = {
    ITEMWISE_PORT: '0',
    ITEMWISE_LOG_LEVEL: 'error',
    ITEMWISE_THREADS: '1',
    ITEMWISE_SHARD_ROWS: '512',
    ITEMWISE_CORS_ORIGINS: 'https://portal.example.org',
  };
  return startService(readSettings({ ...environment, ...testDatabase.environment, ...overrides }), components);
}

export function createApiClient(url: string, token?: string): Api {
  const headers = token ? { authorization: `Bearer ${token}` } : {};
  return createTRPCClient<AppRouter>({ links: [httpLink({ url: `${url}/trpc`, headers, fetch: fetchAndCheckReply })] });
}

export function toRecords(responses: Responses, prefix = ''): ResponseRecord[] {
  const table = responsesTable(responses);
  return responses.ids.map((id, i) => ({
    ...Object.fromEntries(table.map(({ name, values }) => [name, Number.isNaN(values[i]) ? null : values[i]])),
    id: prefix + id,
  }));
}

export function waitUntil<Value>(check: () => Promise<Value>): Promise<Value> {
  return vi.waitFor(check, { timeout: 120_000, interval: 50 });
}

/** Creates an organisation, and returns an admin client with helper functions. */
export async function createOrganisation(service: Service, organisation: string = randomUUID()) {
  const createToken = (role: Role) => issueToken(service.runtime.serviceContext.database, { role, organisation });
  const token = await createToken('admin');
  const api = createApiClient(service.url, token);
  const request = (path: string, init: RequestInit = {}, bearer = token) =>
    fetchAndCheckReply(service.url + path, {
      ...init,
      headers: { authorization: `Bearer ${bearer}`, ...init.headers },
    });

  const waitForEnd = (runId: string | null) =>
    waitUntil(async () => {
      const run = await api.runs.get.query({ runId: requireDefined(runId) });
      if (!hasEnded(run.state)) throw new Error(`The run is still at "${run.stage}".`);
      return run;
    });
  const waitForSuccess = async (runId: string | null) => {
    const run = await waitForEnd(runId);
    expect(run).toMatchObject({ state: 'succeeded', failure: null });
    return run;
  };
  const openWindow = async (definition: AssessmentDefinitionInput, records?: ResponseRecord[]) => {
    const { id: assessmentId } = await api.assessments.create.mutate({ name: 'Test', definition });
    const { id: windowId } = await api.windows.create.mutate({ assessmentId, name: 'Spring' });
    if (records) await api.batches.submit.mutate({ windowId, records });
    return { assessmentId, windowId };
  };
  const close = async (windowId: string) =>
    (await waitForSuccess((await api.windows.close.mutate({ windowId })).runId)).id;
  const release = async (runId: string | null) =>
    api.releases.create.mutate({ runId: (await waitForSuccess(runId)).id });

  return {
    api,
    token,
    createToken,
    request,
    waitForEnd,
    waitForSuccess,
    openWindow,
    close,
    release,
    async createReleasedWindow(definition: AssessmentDefinitionInput, records: ResponseRecord[]) {
      const window = await openWindow(definition, records);
      const { id: releaseId, runId } = await release(await close(window.windowId));
      const [{ id: batchId }] = (await api.batches.list.query({ windowId: window.windowId })).entries;
      return { ...window, batchId, releaseId, runId };
    },
    async upload(procedure: 'upload' | 'preview', query: Record<string, string>, body: BodyInit) {
      const headers = { 'content-type': 'application/octet-stream' };
      return (
        await request(`/trpc/batches.${procedure}?${new URLSearchParams(query)}`, { method: 'POST', headers, body })
      ).json();
    },
    downloadFile: async (runId: string, name: string) => (await request(`/files/${runId}/${name}`)).text(),
    async listAllResults(filter: Parameters<Api['results']['page']['query']>[0]) {
      const results = [];
      for (let cursor: number | null = 0; cursor !== null;) {
        const page = await api.results.page.query({ limit: 700, ...filter, cursor });
        results.push(...page.entries);
        cursor = page.nextCursor;
      }
      return results;
    },
  };
}

export function matchRequestError(code: string, reasonCode: MessageCode, parameters: object = {}) {
  return { data: { code, reason: { code: reasonCode, parameters } } };
}

export function matchInputError(code: MessageCode, parameters: object = {}) {
  return { data: { code: 'BAD_REQUEST', faults: [{ code, parameters }] } };
}
