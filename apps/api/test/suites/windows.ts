import { mean } from '@itemwise/numerics';
import type { MarkedItem } from '@itemwise/schemas';
import type { Service } from '@itemwise/service';
import { simulate } from '@itemwise/simulation';
import { requireDefined } from '@itemwise/testing';
import { expect, test } from 'vitest';
import { createOrganisation, matchInputError, matchRequestError, toRecords, waitUntil } from '../harness';

export function defineWindowTests(getService: () => Service) {
  test('three windows, with a rising cohort, late responses and a key change', async () => {
    const { api, close, release, listAllResults, downloadFile } = await createOrganisation(getService());
    const { calibration: truth, definition } = simulate({
      seed: 9,
      examinees: 10,
      items: 30,
      model: ['single', 'graded'],
    });
    const cohorts = [0, 0.4, 0.8].map((cohortMean, w) =>
      simulate({ seed: 20 + w, examinees: 2_200, calibration: truth, mean: cohortMean }),
    );
    const records = cohorts.map(({ responses }) => toRecords(responses));
    const { id: assessmentId } = await api.assessments.create.mutate({ name: 'Growth', definition });
    const item = requireDefined(definition.items)[0] as MarkedItem;
    const correctOption = item.key[0];
    const distractor = requireDefined(item.options.find((option) => option !== item.key[0]));
    const windows = [];

    for (const [w, all] of records.entries()) {
      // A typing error gets into the key before the second window.
      const items = requireDefined(definition.items).with(0, { ...item, key: [distractor] });
      if (w === 1) await api.assessments.revise.mutate({ assessmentId, definition: { ...definition, items } });
      const { id: windowId } = await api.windows.create.mutate({ assessmentId, name: `Window ${w + 1}` });
      for (const from of [0, 1_000])
        await api.batches.submit.mutate({ windowId, records: all.slice(from, from + 1_000) });
      const { runId: first } = await release(await close(windowId));
      const onTime = await listAllResults({ windowId });
      const firstFile = await downloadFile(first, 'results.csv');

      const late = await api.batches.submit.mutate({ windowId, records: all.slice(2_000) });
      await release(late.runId);
      const everyone = await listAllResults({ windowId });
      expect(everyone.slice(0, 2_000)).toEqual(onTime);
      expect(await api.results.summary.query({ windowId })).toMatchObject({
        scored: 2_200,
        changes: { any: 200, added: 200 },
      });

      if (w === 1) {
        const changes = [{ action: 'change-key' as const, item: item.name, key: [correctOption] }];
        const { runId } = await release(
          (await api.adjudications.create.mutate({ windowId, changes, reason: 'Typing error' })).runId,
        );
        const after = await listAllResults({ windowId });
        const gains = all.map(
          (record) => Number(record[item.name] === correctOption) - Number(record[item.name] === distractor),
        );
        expect(after.map(({ rawScore }, i) => requireDefined(rawScore) - requireDefined(everyone[i].rawScore))).toEqual(
          gains,
        );
        const getScaleScoreChanges = (gain: number) =>
          after.flatMap(({ scaleScore }, i) =>
            gains[i] === gain ? requireDefined(scaleScore) - requireDefined(everyone[i].scaleScore) : [],
          );
        expect(mean(getScaleScoreChanges(1))).toBeGreaterThan(1);
        expect(mean(getScaleScoreChanges(-1))).toBeLessThan(-1);
        const { link } = requireDefined(await api.runs.calibration.query({ runId }));
        expect(link?.anchors).toEqual(
          requireDefined(definition.items)
            .slice(1)
            .map(({ name }) => name),
        );
      }
      windows.push({ windowId, first, firstFile, results: await listAllResults({ windowId }) });
    }

    const trend = await api.results.trend.query({ assessmentId });
    expect(trend.map(({ comparable }) => comparable)).toEqual([true, true, true]);
    for (const w of [1, 2]) {
      const growth = 100 * (mean(cohorts[w].abilities) - mean(cohorts[0].abilities));
      expect(trend[w].mean).toBe(requireDefined(trend[w].figures).meanScaleScore);
      expect(Math.abs((requireDefined(trend[w].mean) - requireDefined(trend[0].mean)) / growth - 1)).toBeLessThan(0.1);
    }
    for (const { windowId, first, firstFile, results } of windows) {
      expect(await downloadFile(first, 'results.csv')).toBe(firstFile);
      expect(await listAllResults({ windowId })).toEqual(results);
    }
    // The third window got the corrected key.
    expect(requireDefined((await api.assessments.version.query({ assessmentId })).definition.items)[0]).toMatchObject({
      key: [correctOption],
    });
    const history = await api.results.history.query({ examineeId: windows[0].results[2_100].id });
    expect(history.map(({ result }) => result)).toEqual(windows.map(({ results }) => results[2_100]));
  });

  const { responses, definition } = simulate({ seed: 10, examinees: 300, items: 6 });
  const records = toRecords(responses);

  test('a run that began before the assessment had a scale cannot be released, and a linked one follows', async () => {
    const { api, openWindow, close, release } = await createOrganisation(getService());
    const { assessmentId, windowId: first } = await openWindow(definition, records);
    const { id: windowId } = await api.windows.create.mutate({ assessmentId, name: 'Autumn' });
    await api.batches.submit.mutate({ windowId, records });
    const earlier = await close(first);
    const later = await close(windowId);
    await release(earlier);
    await expect(release(later)).rejects.toMatchObject(matchRequestError('CONFLICT', 'release-on-other-scale'));
    const { runId } = await release((await api.runs.list.query({ windowId })).entries[0].id);
    expect((await api.runs.get.query({ runId })).anchorRunIds).toEqual([earlier]);
  });

  test("times are parsed in the window's time zone, and it rejects responses before it opens", async () => {
    const { api, openWindow } = await createOrganisation(getService());
    const { assessmentId } = await openWindow(definition);
    const times = { timeZone: 'Europe/Prague', opensAt: '2099-01-15T08:00', closesAt: '2099-07-15T17:00:00' };
    const window = await api.windows.create.mutate({ assessmentId, name: 'Far off', ...times });
    expect(window).toMatchObject({
      state: 'upcoming',
      opensAt: '2099-01-15T07:00:00.000Z',
      closesAt: '2099-07-15T15:00:00.000Z',
    });
    expect(
      (await api.windows.update.mutate({ windowId: window.id, closesAt: '2099-07-15T17:00:00-04:00' })).closesAt,
    ).toBe('2099-07-15T21:00:00.000Z');
    await expect(api.batches.submit.mutate({ windowId: window.id, records })).rejects.toMatchObject(
      matchRequestError('CONFLICT', 'window-not-open', {
        opensAt: '2099-01-15T07:00:00.000Z',
        timeZone: 'Europe/Prague',
      }),
    );
  });

  test('a schedule rescores only the windows where something has changed', async () => {
    const { api, openWindow, waitForSuccess } = await createOrganisation(getService());
    const { assessmentId, windowId } = await openWindow(definition, records);
    const { id: unchangedWindowId } = await api.windows.create.mutate({ assessmentId, name: 'Quiet' });
    await api.batches.submit.mutate({ windowId: unchangedWindowId, records });
    await expect(
      api.assessments.update.mutate({ assessmentId, schedule: { cron: 'a b c d e' } }),
    ).rejects.toMatchObject(matchInputError('invalid-cron-schedule', { cron: 'a b c d e' }));
    await api.assessments.update.mutate({ assessmentId, schedule: { cron: '0 2 1 1 *' } });
    const { prisma } = getService().runtime.serviceContext.database;
    const makeScheduleDue = () =>
      prisma.assessment.update({ where: { id: assessmentId }, data: { rescoreAt: new Date() } });
    await makeScheduleDue();
    const listRuns = async () => (await api.runs.list.query({ assessmentId })).entries;
    await waitUntil(async () => expect(await listRuns()).toHaveLength(2));
    await api.batches.submit.mutate({ windowId, records: toRecords(responses, 'more') });
    await makeScheduleDue();
    await waitUntil(async () =>
      expect((await listRuns())[0]).toMatchObject({ windowId, batches: 2, trigger: 'schedule' }),
    );
    await waitForSuccess((await listRuns())[0].id);
    await api.assessments.update.mutate({ assessmentId, schedule: null });
    expect(await listRuns()).toHaveLength(3);
  });
}
