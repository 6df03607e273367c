import { readFileSync } from 'node:fs';
import { calibrate, calibrationOutputs } from '@itemwise/library';
import { generateOutputChunks } from '@itemwise/io';
import { resolvePackagePath } from '@itemwise/package-paths';
import type { Service } from '@itemwise/service';
import { simulate } from '@itemwise/simulation';
import { requireDefined } from '@itemwise/testing';
import { expect, test } from 'vitest';
import { createOrganisation, matchRequestError, toRecords, waitUntil } from '../harness';

export function defineRunTests(getService: () => Service) {
  const { responses, definition } = simulate({ seed: 4, examinees: 600, items: 6, categories: 2 });
  const records = toRecords(responses);

  test('a subscription yields every event in order, and resumes from last-event-id', async () => {
    const { api, openWindow, request } = await createOrganisation(getService());
    const { windowId } = await openWindow(definition, records);
    const { runId } = await api.windows.close.mutate({ windowId });
    const readEvents = async (headers = {}) => {
      const stream = await request(`/trpc/runs.progress?input=${JSON.stringify({ runId })}`, {
        headers: { accept: 'text/event-stream', ...headers },
      });
      return [...(await stream.text()).matchAll(/^data: (.*"number".*)$/gm)].map(([, json]) => JSON.parse(json));
    };
    const events = await readEvents();
    expect(events.map(({ number }) => number)).toEqual(events.map((_, k) => k + 1));
    expect(events.map(({ progress }) => progress)).toEqual(
      events.map(({ progress }) => progress).sort((a, b) => a - b),
    );
    expect([events[0], events.at(-1)]).toMatchObject([{ state: 'queued' }, { state: 'succeeded', progress: 1 }]);
    expect(await readEvents({ 'last-event-id': '2' })).toEqual(events.slice(2));
  });

  test('a run that is cancelled and retried, or repeated after more responses came, gives the same results', async () => {
    const { api, openWindow, waitForSuccess } = await createOrganisation(getService());
    const { windowId } = await openWindow(definition, records);
    const { runId } = await api.runs.start.mutate({ windowId });
    await api.runs.cancel.mutate({ runId });
    await expect(api.results.summary.query({ runId })).rejects.toMatchObject(
      matchRequestError('CONFLICT', 'run-has-no-results', { state: 'cancelled' }),
    );
    await api.runs.retry.mutate({ runId });
    const { digest } = await waitForSuccess(runId);
    await api.batches.submit.mutate({ windowId, records: toRecords(responses, 'more').slice(0, 50) });
    expect(await waitForSuccess((await api.runs.repeat.mutate({ runId })).runId)).toMatchObject({
      digest,
      reproduced: true,
      batches: 1,
      seed: 1,
    });
    expect((await waitForSuccess((await api.runs.start.mutate({ windowId })).runId)).digest).not.toBe(digest);
  });

  test('a run that fails says why', async () => {
    const { api, openWindow, waitForEnd } = await createOrganisation(getService());
    const { windowId } = await openWindow(definition, records.slice(0, 2));
    const { runId } = await api.windows.close.mutate({ windowId });
    expect(await waitForEnd(runId)).toMatchObject({
      state: 'failed',
      failure: expect.stringMatching(/too few|at least/i),
      failureReason: { code: 'invalid-input' },
      faults: [{ code: 'calibration-too-few-examinees', parameters: { examineeCount: 2 } }],
    });
    await expect(api.releases.create.mutate({ runId: requireDefined(runId) })).rejects.toMatchObject(
      matchRequestError('CONFLICT', 'release-needs-succeeded-run'),
    );
  });

  test('chains run as tasks of their own, and give the draws that the library gives', async () => {
    const { api, openWindow, close, downloadFile } = await createOrganisation(getService());
    const calibration = { method: 'mcmc', chains: 2, draws: 300, seed: 7 } as const;
    const runId = await close((await openWindow({ ...definition, calibration }, records)).windowId);
    const result = await calibrate(responses, { ...calibration, threads: 1 });
    for (const name of ['calibration.json', 'draws.csv'])
      expect(await downloadFile(runId, name)).toBe(
        [...generateOutputChunks(calibrationOutputs(result)[name])].join(''),
      );
    const item = responses.items[0].name;
    const [trace] = await api.runs.traces.query({ runId, item });
    expect(trace.chains[1][1]).toBe(
      requireDefined(requireDefined(result.draws).find(({ name }) => name === `a[${item}]`)).values[300 + trace.step],
    );
    expect(
      await getService().runtime.serviceContext.database.prisma.task.count({
        where: { runId, kind: 'chain', state: 'done' },
      }),
    ).toBe(2);
  });

  test('cancelling aborts an active computation', async () => {
    const { api, openWindow, close } = await createOrganisation(getService());
    const longRunning = await openWindow(
      { ...definition, calibration: { method: 'mcmc', chains: 16, draws: 100_000 } },
      records,
    );
    const runId = requireDefined((await api.windows.close.mutate({ windowId: longRunning.windowId })).runId);
    await waitUntil(async () => expect((await api.runs.get.query({ runId })).progress).toBeGreaterThanOrEqual(0.05));
    await api.runs.cancel.mutate({ runId });
    // The worker's calibration concurrency is 1, so this finishes only if the chain was aborted.
    await close((await openWindow(definition, records)).windowId);
    expect(
      await getService().runtime.serviceContext.database.prisma.task.count({
        where: { runId, kind: 'chain', state: 'done' },
      }),
    ).toBe(0);
  });

  test("one organisation's small run ends before another's 100 waiting shards do", async () => {
    const large = await createOrganisation(getService());
    const small = await createOrganisation(getService());
    const many = simulate({ seed: 4, examinees: 110 * 512, items: 3, categories: 3 });
    const largeWindow = await large.openWindow(many.definition, toRecords(many.responses));
    const { windowId } = await small.createReleasedWindow(definition, records);
    const runId = requireDefined((await large.api.windows.close.mutate({ windowId: largeWindow.windowId })).runId);
    await waitUntil(async () => expect((await large.api.runs.get.query({ runId })).stage).toBe('Scoring'));
    const started = await small.api.runs.start.mutate({ windowId });
    const countWaitingTasks = async () => (await large.api.system.status.query()).queues[1].waiting;
    const before = await countWaitingTasks();
    const { endedAt } = await small.waitForSuccess(started.runId);
    expect(before).toBeGreaterThan(100);
    const events = await getService().runtime.serviceContext.database.prisma.runEvent.findMany({
      where: { runId, stage: 'Scoring', at: { lte: requireDefined(endedAt) } },
    });
    expect(events.length).toBeLessThan(20);
    await large.api.runs.cancel.mutate({ runId });
  });

  test('the example loads, and has a diagnosis, a review and a report', async () => {
    const { api, waitForSuccess, release, upload, downloadFile } = await createOrganisation(getService());
    const { id: runId } = await waitForSuccess((await api.assessments.loadExample.mutate()).runId);
    const { groups, reporting } = await api.results.summary.query({ runId });
    expect(groups).toEqual([{ column: 'school', values: 5, nested: true }]);
    expect((await api.runs.diagnosis.query({ runId }))?.summary.attributes).toEqual(reporting.attributes);
    expect((await api.runs.review.query({ runId }))?.items).toHaveLength(30);
    const files = (await api.results.files.query({ runId })).map(({ name }) => name);
    expect(files).toEqual(
      expect.arrayContaining(['scores.csv', 'profiles.csv', 'diagnosis.json', 'item-analysis.csv', 'report.html']),
    );

    // A correction of everyone leaves the first shard with nobody in it.
    const { windowId } = await release(runId);
    const file = readFileSync(resolvePackagePath('examples/responses.csv'), 'utf8');
    const correction = await upload(
      'upload',
      { windowId, correction: 'true' },
      file.replace('Brook Lane', 'Brook Green'),
    );
    const corrected = await waitForSuccess(correction.result.data.runId);
    const downloadProfiles = async (id: string) =>
      (await downloadFile(id, 'profiles.csv')).replace('Brook Green', 'Brook Lane');
    expect(await downloadProfiles(corrected.id)).toBe(await downloadProfiles(runId));
    expect((await api.results.changes.query({ runId: corrected.id })).entries).toEqual([]);
  });
}
