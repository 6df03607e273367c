import { openStore } from '@itemwise/database';
import pg from 'pg';
import { expect, onTestFinished, test } from 'vitest';
import { DEFINITION } from './calls';
import { createOrganisation, createTestDatabase, startTestService, waitUntil } from './harness';
import { startPgBouncer } from './pgbouncer';

const ADVERSE_SETTINGS = {
  timezone: 'America/New_York',
  datestyle: 'German',
  bytea_output: 'escape',
  extra_float_digits: '-10',
  search_path: 'elsewhere',
  default_transaction_isolation: 'serializable',
  default_transaction_read_only: 'on',
};
const RECORDS = Array.from({ length: 64 }, (_, index) => ({
  id: `P${index}`,
  school: 'Alder Park',
  class: '4B',
  ...Object.fromEntries(DEFINITION.items.map(({ name }, bit) => [name, (index >> bit) & 1])),
}));

async function createDatabaseUrl() {
  const database = await createTestDatabase('postgres');
  onTestFinished(database.remove);
  return database.environment.DATABASE_URL;
}

async function selectRows(url: string, sql: string) {
  const client = new pg.Client(url);
  await client.connect();
  return (await client.query(sql).finally(() => client.end())).rows;
}

/** Scores and releases a window, and closes another at its deadline. */
async function expectWorkingService(url: string) {
  const service = await startTestService({ environment: { DATABASE_URL: url }, remove: async () => {} });
  try {
    const { api, createReleasedWindow, listAllResults } = await createOrganisation(service);
    const startTime = Date.now();
    const { assessmentId, windowId, runId } = await createReleasedWindow(DEFINITION, RECORDS);
    expect((await listAllResults({ windowId })).map(({ id }) => id)).toEqual(RECORDS.map(({ id }) => id));
    // Prisma writes `createdAt`, and Postgres's `now()` writes `endedAt`.
    const { createdAt, endedAt } = await api.runs.get.query({ runId });
    for (const time of [createdAt, endedAt]) {
      expect(Date.parse(String(time))).toBeGreaterThanOrEqual(startTime);
      expect(Date.parse(String(time))).toBeLessThanOrEqual(Date.now());
    }
    const closesAt = new Date(Date.now() + 1_500).toISOString();
    const { id } = await api.windows.create.mutate({ assessmentId, name: 'Autumn', closesAt });
    // These conflict under the isolation level `serializable`.
    await Promise.all(
      RECORDS.slice(0, 8).map((record) => api.batches.submit.mutate({ windowId: id, records: [record] })),
    );
    await waitUntil(async () => expect((await api.windows.get.query({ windowId: id })).closedAt).not.toBeNull());
  } finally {
    await service.close();
  }
}

test('the service works whatever ?options= sets', async () => {
  const options = Object.entries(ADVERSE_SETTINGS).map(([name, value]) => `-c ${name}=${value}`);
  await expectWorkingService(`${await createDatabaseUrl()}?options=${encodeURIComponent(options.join(' '))}`);
});

test('the service works behind PgBouncer in transaction mode, with adverse defaults and its own schema', async () => {
  const url = await createDatabaseUrl();
  const name = new URL(url).pathname.slice(1);
  const defaults = Object.entries(ADVERSE_SETTINGS).map(
    ([key, value]) => `ALTER DATABASE ${name} SET ${key} = '${value}'`,
  );
  await selectRows(url, defaults.join(';'));
  await using pooler = await startPgBouncer(url);
  await expectWorkingService(`${pooler.url}?schema=Exam-Board`);
});

test("the service works on one pooled session, and leaves no state in it for the pooler's other clients", async () => {
  await using pooler = await startPgBouncer(await createDatabaseUrl(), { resetSessions: false, poolSize: 1 });
  const stateSql = `SELECT name FROM pg_settings WHERE source = 'session'
    UNION SELECT pg_listening_channels() UNION SELECT name FROM pg_prepared_statements
    UNION SELECT locktype FROM pg_locks WHERE locktype = 'advisory' AND pid = pg_backend_pid() ORDER BY 1`;
  const initialState = await selectRows(pooler.url, stateSql);
  await expectWorkingService(pooler.url);
  expect(await selectRows(pooler.url, stateSql)).toEqual(initialState);
});

test("another application's migrations are named as such, and ?schema= keeps out of its way", async () => {
  const url = await createDatabaseUrl();
  await selectRows(
    url,
    `CREATE TABLE "Run" (id int);
     CREATE TABLE _prisma_migrations AS
     SELECT '20990101000000_shop' AS migration_name, '' AS checksum, NULL AS logs, now() AS finished_at`,
  );
  await expect(openStore({ url })).rejects.toMatchObject({
    faults: [{ code: 'foreign-migration', parameters: { migration: '20990101000000_shop', schema: 'public' } }],
  });
  await expectWorkingService(`${url}?schema=exams`);
  const schemasSql = `SELECT DISTINCT schemaname AS name FROM pg_tables WHERE schemaname !~ '^(pg_|information_)' ORDER BY 1`;
  expect((await selectRows(url, schemasSql)).map(({ name }) => name)).toEqual(['bullmq_exams', 'exams', 'public']);
  expect(await selectRows(url, `SELECT FROM pg_tables WHERE schemaname = 'public'`)).toHaveLength(2);
});

test("another application's table of the same name is reported, and nothing is created", async () => {
  const url = await createDatabaseUrl();
  await selectRows(url, 'CREATE TABLE "User" (id int)');
  await expect(openStore({ url })).rejects.toMatchObject({ faults: [{ code: 'schema-name-conflict' }] });
  expect(await selectRows(url, `SELECT FROM pg_tables WHERE schemaname = 'public'`)).toHaveLength(1);
});

test('?schema= does not hide the data that the first release stored in "public"', async () => {
  const url = await createDatabaseUrl();
  await (await openStore({ url })).close();
  // The first release leaves `logs` null.
  await selectRows(url, 'UPDATE _prisma_migrations SET logs = NULL');
  await expect(openStore({ url: `${url}?schema=exams` })).rejects.toMatchObject({
    faults: [{ code: 'installation-in-public-schema' }],
  });
  await (await openStore({ url })).close();
  await (await openStore({ url: `${url}?schema=exams` })).close();
  expect(await selectRows(url, `SELECT FROM pg_tables WHERE tablename = 'Run'`)).toHaveLength(2);
});
