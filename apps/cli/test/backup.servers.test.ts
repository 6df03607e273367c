import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { createTemporaryDirectory, runItemwise } from '@itemwise/testing';
import { expect, onTestFinished, test } from 'vitest';
import { startApi } from '../../api/src/http/server';
import {
  type Backend,
  createOrganisation,
  createTestDatabase,
  startTestService,
  type TestDatabase,
} from '../../api/test/harness';
import { startPgBouncer } from '../../api/test/pgbouncer';
import { createSchoolFixture } from '../../api/test/school-fixture';

const ORGANISATION = 'Board';

async function createDatabase(backend: Backend) {
  const database = await createTestDatabase(backend);
  onTestFinished(database.remove);
  return database;
}

async function startInstallation(...args: Parameters<typeof startTestService>) {
  const service = await startTestService(...args);
  onTestFinished(service.close);
  return { service, ...(await createOrganisation(service, ORGANISATION)) };
}

async function runCommand(command: 'backup' | 'restore', file: string, { environment }: TestDatabase) {
  const { code, stderr } = await runItemwise([command, file], { DATABASE_URL: '', ...environment });
  expect(code, stderr).toBe(0);
}

test('a backup taken under load restores from embedded to Postgres and back', { timeout: 360_000 }, async () => {
  const { definition, records } = await createSchoolFixture();
  const directory = createTemporaryDirectory();
  const embedded = await createDatabase('embedded');
  const original = await startInstallation(embedded);
  const { assessmentId, windowId, runId } = await original.createReleasedWindow(definition, records);
  const { id: busyWindowId } = await original.api.windows.create.mutate({ assessmentId, name: 'Autumn' });

  async function readReleased({ api, listAllResults, downloadFile }: typeof original) {
    return {
      results: await listAllResults({ windowId }),
      summary: await api.results.summary.query({ windowId }),
      releases: await api.releases.list.query({ windowId }),
      calibration: await api.runs.calibration.query({ runId }),
      files: [await downloadFile(runId, 'results.csv'), await downloadFile(runId, 'report.html')],
    };
  }
  const expected = await readReleased(original);
  expect(expected.results).toHaveLength(records.length);

  /** Submits one batch after another during the backup. Returns the range of batch counts that it may hold. */
  async function backUpUnderLoad({ api }: typeof original, database: TestDatabase, file: string) {
    const submitRecord = () =>
      api.batches.submit.mutate({ windowId: busyWindowId, records: [{ ...records[0], id: crypto.randomUUID() }] });
    const minCount = (await submitRecord()).batch.number;
    let maxCount = minCount;
    let isRunning = true;
    const backup = runCommand('backup', file, database).finally(() => (isRunning = false));
    const submitRepeatedly = async () => {
      for (; isRunning; await sleep(20)) maxCount = (await submitRecord()).batch.number;
    };
    await Promise.all([backup, submitRepeatedly()]);
    expect(maxCount).toBeGreaterThan(minCount + 1);
    return { minCount, maxCount };
  }

  async function expectRestored(installation: typeof original, range: { minCount: number; maxCount: number }) {
    expect(await readReleased(installation)).toEqual(expected);
    // Each batch is whole or absent in all of the tables that it writes.
    const { prisma } = installation.service.runtime.serviceContext.database;
    const { batchCount } = await prisma.window.findUniqueOrThrow({ where: { id: busyWindowId } });
    const batch = { windowId: busyWindowId, number: { not: null } };
    expect(await prisma.batch.count({ where: batch })).toBe(batchCount);
    expect(await prisma.batchPart.count({ where: { batch } })).toBe(batchCount);
    expect(await prisma.rosterBucket.count({ where: { batch } })).toBe(batchCount);
    expect(batchCount).toBeGreaterThanOrEqual(range.minCount);
    expect(batchCount).toBeLessThanOrEqual(range.maxCount);
  }

  const firstRange = await backUpUnderLoad(original, embedded, join(directory, 'first'));
  await original.service.close();

  const server = await createDatabase('redis');
  const pooler = await startPgBouncer(server.environment.DATABASE_URL);
  onTestFinished(() => pooler[Symbol.asyncDispose]());
  const pooled = { ...server, environment: { ...server.environment, DATABASE_URL: pooler.url } };
  await runCommand('restore', join(directory, 'first'), pooled);
  // With no worker, one run stays queued, and the other's task stays leased to a process that the copy never sees.
  const onServer = await startInstallation(pooled, { startApi });
  await expectRestored(onServer, firstRange);
  const queued = await onServer.api.runs.repeat.mutate({ runId });
  const running = await onServer.api.runs.repeat.mutate({ runId });
  const { prisma } = onServer.service.runtime.serviceContext.database;
  const lease = {
    state: 'running',
    claimId: crypto.randomUUID(),
    leaseUntil: new Date(Date.now() + 3_600_000),
  } as const;
  expect(await prisma.task.updateMany({ where: { ...running, jobId: { not: null } }, data: lease })).toEqual({
    count: 1,
  });
  const secondRange = await backUpUnderLoad(onServer, pooled, join(directory, 'second'));

  const secondEmbedded = await createDatabase('embedded');
  await runCommand('restore', join(directory, 'second'), secondEmbedded);
  const restored = await startInstallation(secondEmbedded);
  await expectRestored(restored, secondRange);
  for (const run of [queued, running])
    expect(await restored.waitForSuccess(run.runId)).toMatchObject({ reproduced: true });
  await restored.waitForSuccess((await restored.api.runs.repeat.mutate({ runId })).runId);
});
