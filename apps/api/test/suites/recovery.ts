import { claimTask, findReadyTasks, planDispatch } from '@itemwise/jobs';
import type { Service, ServiceComponents } from '@itemwise/service';
import { simulate } from '@itemwise/simulation';
import { requireDefined } from '@itemwise/testing';
import { startWorker } from '@itemwise/worker';
import { expect, test } from 'vitest';
import { startApi } from '../../src/http/server';
import { createApiClient, createOrganisation, toRecords, waitUntil } from '../harness';

type Restart = (components?: ServiceComponents, overrides?: Record<string, string>) => Promise<Service>;

export function defineRecoveryTests(getService: () => Service, restart: Restart) {
  test('a worker recovers an overdue close, a lost job and an expired lease', async () => {
    const { responses, definition } = simulate({ seed: 11, examinees: 600, items: 6 });
    await restart({ startApi });
    const { api, token, openWindow } = await createOrganisation(getService());
    const { serviceContext, processId } = getService().runtime;
    const windows = [];
    for (let k = 0; k < 3; k++) windows.push(await openWindow(definition, toRecords(responses)));
    const [due, lost, abandoned] = windows;

    await api.windows.update.mutate({ windowId: due.windowId, closesAt: new Date(Date.now() - 1_000).toISOString() });
    // From here on, jobs get their ids and never reach the queue.
    serviceContext.dispatchRun = async (runId) =>
      void (await planDispatch(
        serviceContext.database.prisma,
        await findReadyTasks(serviceContext.database.prisma, runId),
      ));
    await api.windows.close.mutate({ windowId: lost.windowId });
    const [task] = await findReadyTasks(
      serviceContext.database.prisma,
      requireDefined((await api.windows.close.mutate({ windowId: abandoned.windowId })).runId),
    );
    expect(await claimTask(serviceContext.database, task.id, processId, 1)).toBeDefined();

    const { url } = await restart({ startApi, startWorker }, { ITEMWISE_LEASE_SECONDS: '5' });
    const runs = await waitUntil(async () => {
      const { entries } = await createApiClient(url, token).runs.list.query();
      expect(entries.map(({ state, trigger }) => `${trigger} ${state}`)).toEqual(Array(3).fill('close succeeded'));
      return entries;
    });
    expect(new Set(runs.map(({ digest }) => digest)).size).toBe(1);
  });

  test('on shutdown, a worker releases a task that exceeds the grace period', async () => {
    const { responses, definition } = simulate({ seed: 11, examinees: 300, items: 6 });
    await restart({ startApi, startWorker }, { ITEMWISE_GRACE_SECONDS: '0' });
    const { api, openWindow } = await createOrganisation(getService());
    const calibration = { method: 'mcmc', chains: 1, draws: 100_000 } as const;
    const { windowId } = await openWindow({ ...definition, calibration }, toRecords(responses));
    const runId = requireDefined((await api.windows.close.mutate({ windowId })).runId);
    const findChainTask = () =>
      getService().runtime.serviceContext.database.prisma.task.findFirst({ where: { runId, kind: 'chain' } });
    await waitUntil(async () => expect(await findChainTask()).toMatchObject({ state: 'running' }));
    await restart({ startApi });
    expect(await findChainTask()).toMatchObject({ state: 'waiting', attempts: 1, failures: 0 });
  });
}
