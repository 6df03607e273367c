import type { Adjudication, MarkedItem } from '@itemwise/schemas';
import type { Service } from '@itemwise/service';
import { simulate } from '@itemwise/simulation';
import { requireDefined } from '@itemwise/testing';
import readXlsx from 'read-excel-file/node';
import { expect, test } from 'vitest';
import { createApiClient, createOrganisation, matchInputError, matchRequestError, toRecords } from '../harness';

export function defineAdjudicationTests(getService: () => Service) {
  const { responses, definition } = simulate({ seed: 8, examinees: 900, items: 12, model: 'single' });
  const records = toRecords(responses);
  const [item] = responses.items as MarkedItem[];
  const distractor = requireDefined(item.options.find((option) => !item.key.includes(option)));

  test('a preview names whose results would change, and changes nothing', async () => {
    const { api, createReleasedWindow, waitForSuccess, listAllResults } = await createOrganisation(getService());
    const { windowId } = await createReleasedWindow(definition, records);
    const before = await listAllResults({ windowId });
    const previewRawScoreGains = async (change: Adjudication) => {
      const { id: runId } = await waitForSuccess(
        (await api.adjudications.preview.mutate({ windowId, changes: [change] })).runId,
      );
      const { entries } = await api.results.changes.query({ runId, kind: 'rawScore', limit: 1_000 });
      expect((await api.results.summary.query({ runId })).changes?.rawScore).toBe(entries.length);
      await expect(api.releases.create.mutate({ runId })).rejects.toMatchObject(
        matchRequestError('CONFLICT', 'release-of-preview'),
      );
      return entries.map((entry) => [
        requireDefined(entry.after).id,
        requireDefined(entry.after?.rawScore) - requireDefined(requireDefined(entry.before).rawScore),
      ]);
    };
    const getExpectedGains = (predicate: (option: unknown) => boolean, gain: number) =>
      records.filter((record) => predicate(record[item.name])).map(({ id }) => [id, gain]);
    expect(await previewRawScoreGains({ action: 'accept-answer', item: item.name, option: distractor })).toEqual(
      getExpectedGains((option) => option === distractor, 1),
    );
    expect(await previewRawScoreGains({ action: 'credit-everyone', item: item.name })).toEqual(
      getExpectedGains((option) => option !== item.key[0], 1),
    );
    expect(await previewRawScoreGains({ action: 'drop-item', item: item.name })).toEqual(
      getExpectedGains((option) => option === item.key[0], -1),
    );
    expect(await listAllResults({ windowId })).toEqual(before);
    expect(await api.windows.get.query({ windowId })).toMatchObject({ version: 1 });
    await expect(
      api.adjudications.preview.mutate({ windowId, changes: [{ action: 'change-key', item: item.name, key: ['Z'] }] }),
    ).rejects.toMatchObject(matchInputError('invalid-value', { path: 'key' }));
  });

  test('withholding changes no other result, persists across new cuts, and a release can be rolled back', async () => {
    const { api, createReleasedWindow, release, listAllResults, downloadFile } = await createOrganisation(getService());
    const { windowId, releaseId } = await createReleasedWindow(definition, records);
    const before = await listAllResults({ windowId });
    const { id } = before[5];
    const withheld = await release(
      (
        await api.adjudications.create.mutate({
          windowId,
          changes: [{ action: 'withhold', examinee: id }],
          reason: 'Inquiry',
        })
      ).runId,
    );
    const nullScores = {
      rawScore: null,
      theta: null,
      se: null,
      scaleScore: null,
      scaleSe: null,
      scaleLower: null,
      scaleUpper: null,
    };
    expect(await listAllResults({ windowId })).toEqual(
      before.with(5, { ...before[5], status: 'withheld', ...nullScores }),
    );
    expect(await downloadFile(withheld.runId, 'scores.csv')).toContain(`\n${id},,,withheld,,0,,,`);

    const cut = await release(
      (
        await api.windows.revise.mutate({
          windowId,
          definition: { ...definition, cuts: [{ level: 'Pass', score: 500 }] },
        })
      ).runId,
    );
    expect((await listAllResults({ windowId })).map(({ scaleScore }) => scaleScore)).toEqual(
      before.map(({ scaleScore }) => scaleScore).with(5, null),
    );
    await expect(api.releases.rollBack.mutate({ releaseId })).rejects.toMatchObject(
      matchRequestError('CONFLICT', 'release-not-active'),
    );
    expect(await api.releases.rollBack.mutate({ releaseId: cut.id })).toMatchObject({ id: withheld.id });
    await api.releases.rollBack.mutate({ releaseId: withheld.id });
    expect(await listAllResults({ windowId })).toEqual(
      before.with(5, { ...before[5], status: 'withheld', ...nullScores }),
    );
    expect(await api.releases.rollBack.mutate({ releaseId })).toBeNull();
    await expect(api.results.page.query({ windowId })).rejects.toMatchObject(
      matchRequestError('CONFLICT', 'window-not-released', { windowName: 'Spring' }),
    );
  });

  test('a hold applies to every viewer read at once, and after a rollback', async () => {
    const { api, createReleasedWindow, createToken, release, request } = await createOrganisation(getService());
    const { assessmentId, windowId } = await createReleasedWindow(
      { ...definition, groups: ['school'], cuts: [{ level: 'Pass', score: 500 }] },
      records.map((record, index) => ({ ...record, school: `School ${index % 3}` })),
    );
    const token = await createToken('viewer');
    const { results, windows } = createApiClient(getService().url, token);
    const examineeId = String(records[700].id);
    const { level } = await results.get.query({ windowId, examineeId });
    const readAsViewer = async () => {
      const { runId } = requireDefined((await windows.get.query({ windowId })).release);
      const download = (name: string) => request(`/files/${runId}/${name}`, {}, token);
      const group = { column: 'school', value: 'School 1' };
      const outputs = {
        result: await results.get.query({ runId, examineeId }),
        page: await results.page.query({ windowId, limit: 1_000 }),
        search: await results.page.query({ windowId, search: examineeId }),
        withheld: await results.page.query({ windowId, status: 'withheld' }),
        level: await results.page.query({ windowId, level: requireDefined(level), limit: 1_000 }),
        history: await results.history.query({ examineeId }),
        summary: { ...(await results.summary.query({ windowId })), changes: null },
        groups: await results.groups.query({ windowId, column: 'school' }),
        trends: [await results.trend.query({ assessmentId }), await results.trend.query({ assessmentId, group })],
        csv: await (await download('results.csv')).text(),
        xlsx: await readXlsx(Buffer.from(await (await download('results.xlsx')).arrayBuffer())),
      };
      return JSON.parse(JSON.stringify(outputs).replaceAll(runId, 'RUN_ID'));
    };
    const adjudicate = (action: 'withhold' | 'reinstate') =>
      api.adjudications.create.mutate({ windowId, changes: [{ action, examinee: examineeId }], reason: 'Inquiry' });

    const original = await readAsViewer();
    const { runId } = await adjudicate('withhold');
    const beforeRelease = await readAsViewer();
    const { id: releaseId } = await release(runId);
    const expected = await readAsViewer();
    expect(expected.withheld.entries).toMatchObject([{ id: examineeId, scaleScore: null, level: null }]);
    expect(expected.summary.scored).toBe(records.length - 1);
    expect(beforeRelease).toEqual(expected);
    await api.releases.rollBack.mutate({ releaseId });
    expect(await readAsViewer()).toEqual(expected);
    await adjudicate('reinstate');
    expect(await readAsViewer()).toEqual(original);
  });

  test('automatic release waits for flags to be acknowledged, and then follows late responses', async () => {
    const { api, openWindow, close, waitForSuccess } = await createOrganisation(getService());
    const miskeyed = { ...definition, items: requireDefined(definition.items).with(0, { ...item, key: [distractor] }) };
    const { assessmentId, windowId } = await openWindow(miskeyed, records);
    await api.assessments.update.mutate({ assessmentId, autoRelease: true });
    const runId = await close(windowId);
    const { flags, released } = await api.runs.get.query({ runId });
    expect(flags[0]).toMatchObject({ key: `likely-miskey: ${item.name}`, acknowledged: false });
    expect(released).toBe(false);
    await api.runs.acknowledge.mutate({ runId });
    expect((await api.windows.get.query({ windowId })).release).toMatchObject({
      runId,
      releasedBy: 'Automatic release',
    });

    const late = await api.batches.submit.mutate({ windowId, records: [{ ...records[0], id: 'late' }] });
    expect(await waitForSuccess(late.runId)).toMatchObject({ trigger: 'late', released: true });
    await api.releases.rollBack.mutate({
      releaseId: requireDefined((await api.windows.get.query({ windowId })).release).id,
    });
    await api.runs.acknowledge.mutate({ runId: requireDefined(late.runId) });
    expect((await api.windows.get.query({ windowId })).release).toMatchObject({ runId });
  });
}
