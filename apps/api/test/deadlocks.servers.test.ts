// A failing task locks its run and then its window, and a deletion locks them in the opposite order.
import { runTransaction } from '@itemwise/database';
import { claimTask, failTask, findReadyTasks, LeaseLostError } from '@itemwise/jobs';
import { InputError } from '@itemwise/schemas';
import { requireDefined } from '@itemwise/testing';
import { afterAll, beforeAll, expect, test } from 'vitest';
import { createOrganisation, waitUntil } from './harness';
import { DEFINITION, RECORDS } from './sequences/scenario';
import { startSteppedService, type SteppedService } from './stepped-service';

let stepped: SteppedService;

beforeAll(async () => {
  stepped = await startSteppedService('postgres');
});

afterAll(() => stepped?.close());

test.each(['window', 'assessment'])('deleting the %s succeeds while a task of its run fails', async (entity) => {
  const { api, openWindow } = await createOrganisation(stepped.service);
  const { serviceContext, processId } = stepped.service.runtime;
  const { database } = serviceContext;
  const { prisma } = database;
  const { assessmentId, windowId } = await openWindow(DEFINITION, RECORDS);
  const { runId } = await api.windows.close.mutate({ windowId });
  const [task] = await findReadyTasks(prisma, requireDefined(runId));
  const lease = requireDefined(await claimTask(database, task.id, processId, 60));
  const waitForBlockedSessions = (count: number) =>
    waitUntil(async () =>
      expect(
        await prisma.$queryRaw`SELECT pid FROM pg_stat_activity WHERE datname = current_database() AND wait_event_type = 'Lock'`,
      ).toHaveLength(count),
    );

  // The lock on the task suspends `failTask` after it has locked the run.
  const [failure, deletion] = await prisma.$transaction(async (tx) => {
    await tx.$executeRaw`SELECT FROM "Task" WHERE id = ${task.id}::uuid FOR UPDATE`;
    const failure = failTask(database, lease, new InputError({ code: 'run-already-ended' })).catch((error) => error);
    await waitForBlockedSessions(1);
    const deletion =
      entity === 'window' ? api.windows.delete.mutate({ windowId }) : api.assessments.delete.mutate({ assessmentId });
    await waitForBlockedSessions(2);
    return [failure, deletion];
  });

  await deletion;
  expect(await prisma.window.count({ where: { id: windowId } })).toBe(0);
  expect(await failure).toBeOneOf([undefined, expect.any(LeaseLostError)]);
});

test('a transaction is repeated after a deadlock in a raw query, and not after another error', async () => {
  const { prisma } = stepped.service.runtime.serviceContext.database;
  const countAttempts = async (errorCode: string) => {
    let attemptCount = 0;
    await runTransaction(prisma, async (tx) => {
      if (++attemptCount === 1) await tx.$executeRawUnsafe(`DO $$ BEGIN RAISE ${errorCode}; END $$`);
    }).catch(() => {});
    return attemptCount;
  };
  expect([await countAttempts('deadlock_detected'), await countAttempts('unique_violation')]).toEqual([2, 1]);
});
