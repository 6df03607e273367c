// Cancelling, retrying and scheduled work, with three workers that all poll the same database.
import { runDueSchedules } from '@itemwise/programme';
import type { Service } from '@itemwise/service';
import { startWorker } from '@itemwise/worker';
import { afterAll, beforeAll, expect, test } from 'vitest';
import { startApi } from '../src/http/server';
import { createOrganisation, createTestDatabase, startTestService, type TestDatabase, waitUntil } from './harness';
import { DEFINITION, LATE_RECORDS, RECORDS } from './sequences/scenario';

let testDatabase: TestDatabase;
let service: Service;
const workers: Service[] = [];

beforeAll(async () => {
  testDatabase = await createTestDatabase('redis');
  service = await startTestService(testDatabase, { startApi }, { ITEMWISE_SHARD_ROWS: '256' });
  while (workers.length < 3) workers.push(await startTestService(testDatabase, { startWorker }));
});

afterAll(async () => {
  await Promise.all([service, ...workers].map((each) => each?.close()));
  await testDatabase?.remove();
});

test('a run that is cancelled on several workers, and retried, gives the results of an uninterrupted one', async () => {
  const { api, openWindow, waitForSuccess } = await createOrganisation(service);
  const items = DEFINITION.items.slice(0, 3);
  const { windowId } = await openWindow({ items, calibration: { method: 'mcmc', chains: 3, draws: 100 } }, RECORDS);
  const { runId } = await api.windows.close.mutate({ windowId });
  const { prisma } = service.runtime.serviceContext.database;
  await waitUntil(async () =>
    expect(await prisma.task.count({ where: { runId, kind: 'chain', state: 'running' } })).toBeGreaterThan(1),
  );
  await api.runs.cancel.mutate({ runId });
  expect(await api.windows.status.query({ windowId })).toMatchObject({ state: 'stopped', nextAction: 'retry' });
  await api.runs.retry.mutate({ runId });
  await waitForSuccess(runId);
  expect(await api.windows.status.query({ windowId })).toMatchObject({ state: 'ready', run: { id: runId } });
  expect(await waitForSuccess((await api.runs.repeat.mutate({ runId })).runId)).toMatchObject({ reproduced: true });
});

test('a window closes once by the clock, and concurrent late calls are each released once', async () => {
  const { api, openWindow, release, listAllResults } = await createOrganisation(service);
  const { assessmentId, windowId } = await openWindow(DEFINITION, RECORDS);
  await api.windows.update.mutate({ windowId, closesAt: new Date(Date.now() + 500).toISOString() });
  const waitForState = (state: string) =>
    waitUntil(async () => expect(await api.windows.status.query({ windowId })).toMatchObject({ state }));
  await waitForState('ready');
  const { entries: runs } = await api.runs.list.query({ windowId });
  expect(runs).toMatchObject([{ trigger: 'close' }]);
  await release(runs[0].id);
  await api.assessments.update.mutate({ assessmentId, autoRelease: true });
  await Promise.all(LATE_RECORDS.map((record) => api.batches.submit.mutate({ windowId, records: [record] })));
  await waitForState('released');
  expect((await listAllResults({ windowId })).map(({ id }) => id).sort()).toEqual(
    [...RECORDS, ...LATE_RECORDS].map(({ id }) => id).sort(),
  );
});

test.each([
  ['is skipped', ['2099-03-28T01:30:00.000Z', '2099-03-29T01:30:00.000Z', '2099-03-30T00:30:00.000Z']],
  ['comes twice', ['2099-10-24T00:30:00.000Z', '2099-10-25T00:30:00.000Z', '2099-10-26T01:30:00.000Z']],
])('a nightly schedule runs once on a night when its time %s', async (_, expectedTimes) => {
  const { api, openWindow } = await createOrganisation(service);
  const { assessmentId, windowId } = await openWindow(DEFINITION, RECORDS);
  await api.assessments.update.mutate({ assessmentId, schedule: { cron: '30 2 * * *', timeZone: 'Europe/Prague' } });
  const { prisma } = service.runtime.serviceContext.database;
  await prisma.assessment.update({ where: { id: assessmentId }, data: { rescoreAt: expectedTimes[0] } });
  for (const [night, time] of expectedTimes.entries()) {
    expect((await api.assessments.get.query({ assessmentId })).schedule.nextAt).toBe(time);
    await api.batches.submit.mutate({ windowId, records: [LATE_RECORDS[night]] });
    const now = new Date(Date.parse(time) + 500);
    await Promise.all(workers.map(({ runtime }) => runDueSchedules(runtime.serviceContext, expect.unreachable, now)));
    expect((await api.runs.list.query({ windowId })).entries).toHaveLength(night + 1);
  }
  await api.assessments.update.mutate({ assessmentId, schedule: null });
});
