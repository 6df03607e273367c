import { inflateRawSync } from 'node:zlib';
import { score } from '@itemwise/estimation';
import { checkResponses } from '@itemwise/io';
import { mean, variance } from '@itemwise/numerics';
import { InputError } from '@itemwise/schemas';
import type { Service } from '@itemwise/service';
import { simulate } from '@itemwise/simulation';
import { requireDefined } from '@itemwise/testing';
import readXlsx from 'read-excel-file/node';
import { beforeAll, expect, test } from 'vitest';
import { createApiClient, createOrganisation, matchRequestError, toRecords } from '../harness';

export function defineResultTests(getService: () => Service) {
  const simulation = simulate({ seed: 5, examinees: 4_000, items: 15, model: ['graded', 'single'], blanks: 0.02 });
  const records = toRecords(simulation.responses, 'e').map((record, i) => ({
    ...record,
    school: i % 500 === 7 ? 'Tiny' : `School ${i % 12}`,
    name: i === 3_333 ? 'Žofie Nováková' : i === 1 ? '=1+1' : `Pupil ${i}`,
  }));
  const cuts = [
    { level: 'Pass', score: 45 },
    { level: 'Merit', score: 60 },
  ];
  const definition = { ...simulation.definition, scale: { mean: 50, sd: 10, decimals: 1 }, cuts, groups: ['school'] };
  let organisation: Awaited<ReturnType<typeof createOrganisation>>;
  let window: { windowId: string; assessmentId: string; runId: string };
  let results: Awaited<ReturnType<typeof organisation.listAllResults>>;
  beforeAll(async () => {
    organisation = await createOrganisation(getService());
    window = await organisation.createReleasedWindow(definition, records);
    results = await organisation.listAllResults({ windowId: window.windowId });
  });

  test('pages hold everyone in order, with scale scores and levels by WLE', async () => {
    const calibration = requireDefined(await organisation.api.runs.calibration.query({ runId: window.runId }));
    const { theta } = await score(simulation.responses, calibration, { estimator: 'wle' });
    expect(results.map(({ id }) => id)).toEqual(records.map(({ id }) => id));
    expect(results.map(({ scaleScore }) => scaleScore)).toEqual(
      // The default bounds are 3 SDs from the scale's mean.
      Array.from(theta, (ability) => Number(Math.min(80, Math.max(20, 50 + 10 * ability)).toFixed(1))),
    );
    expect(results.map(({ level }) => level)).toEqual(
      results.map(({ scaleScore }) =>
        requireDefined(scaleScore) >= 60 ? 'Merit' : requireDefined(scaleScore) >= 45 ? 'Pass' : 'Below',
      ),
    );
  });

  test('search and filters find what a plain filter finds', async () => {
    const { windowId } = window;
    expect(await organisation.listAllResults({ windowId, search: 'novakova ZOFIE' })).toEqual([results[3_333]]);
    expect(await organisation.listAllResults({ windowId, search: '%' })).toEqual([]);
    expect(
      await organisation.listAllResults({
        windowId,
        group: { column: 'school', value: 'School 1' },
        level: 'Merit',
        limit: 7,
      }),
    ).toEqual(results.filter(({ level }, i) => level === 'Merit' && records[i].school === 'School 1'));
    expect(await organisation.api.results.get.query({ windowId, examineeId: results[2_999].id })).toEqual(
      results[2_999],
    );
  });

  test("each cut's estimated accuracy matches the proportion of true abilities classified correctly", async () => {
    const { cutAccuracy, histogram } = await organisation.api.results.summary.query({ runId: window.runId });
    expect(cutAccuracy).toHaveLength(2);
    for (const { score: cut, accuracy, falsePass } of cutAccuracy) {
      const classifications = results.map(({ scaleScore }, i) => [
        requireDefined(scaleScore) >= cut,
        50 + 10 * simulation.abilities[i] >= cut,
      ]);
      expect(
        Math.abs(accuracy - mean(classifications.map(([observed, truth]) => Number(observed === truth)))),
      ).toBeLessThan(0.015);
      expect(
        Math.abs(falsePass - mean(classifications.map(([observed, truth]) => Number(observed && !truth)))),
      ).toBeLessThan(0.015);
    }
    for (const { from, to, count } of histogram)
      expect(count).toBe(
        results.filter(({ scaleScore }) => requireDefined(scaleScore) >= from && requireDefined(scaleScore) < to)
          .length,
      );
  });

  test('groups have their own figures, which viewers do not get for fewer than 10', async () => {
    const query = { windowId: window.windowId, column: 'school' };
    const { entries } = await organisation.api.results.groups.query(query);
    expect(entries.map(({ value }) => value).slice(8)).toEqual([
      'School 8',
      'School 9',
      'School 10',
      'School 11',
      'Tiny',
    ]);
    const tiny = results
      .filter((_, i) => records[i].school === 'Tiny')
      .map(({ scaleScore }) => requireDefined(scaleScore));
    expect(entries[12].figures).toMatchObject({
      meanScaleScore: expect.closeTo(mean(tiny), 9),
      sdScaleScore: expect.closeTo(variance(tiny) ** 0.5, 9),
    });

    const viewer = createApiClient(getService().url, await organisation.createToken('viewer'));
    expect((await viewer.results.groups.query(query)).entries).toEqual(
      entries.with(12, { value: 'Tiny', examinees: 8, scored: 8, figures: null }),
    );
    expect(
      await viewer.results.trend.query({
        assessmentId: window.assessmentId,
        group: { column: 'school', value: 'Tiny' },
      }),
    ).toMatchObject([{ mean: null, meanSe: null, figures: null }]);
  });

  test('viewers get the results in force, and nothing that holds a key', async () => {
    const token = await organisation.createToken('viewer');
    const viewer = createApiClient(getService().url, token);
    const { id: runId } = await organisation.waitForSuccess(
      (await organisation.api.runs.start.mutate({ windowId: window.windowId })).runId,
    );
    await expect(viewer.results.page.query({ runId })).rejects.toMatchObject(
      matchRequestError('FORBIDDEN', 'run-not-released'),
    );
    const getStatus = async (run: string, name: string) =>
      (await organisation.request(`/files/${run}/${name}`, {}, token)).status;
    expect([
      await getStatus(window.runId, 'results.csv'),
      await getStatus(window.runId, 'calibration.json'),
      await getStatus(runId, 'results.csv'),
    ]).toEqual([200, 403, 403]);
  });

  test('CSV and xlsx exports hold every result, and text stays text', async () => {
    const lines = (await organisation.downloadFile(window.runId, 'results.csv')).trimEnd().split('\n');
    const { id, rawScore, scaleScore, scaleSe, level } = results[3_333];
    const row = [id, 'scored', rawScore, scaleScore, scaleSe, level, 'School 9', 'Žofie Nováková'];
    expect([lines.length, lines[0], lines[3_334]]).toEqual([
      4_001,
      'id,status,raw_score,scale_score,scale_se,level,school,name',
      row.join(),
    ]);
    expect(lines[2]).not.toMatch(/,=1\+1/);
    const [{ data }] = await readXlsx(
      Buffer.from(await (await organisation.request(`/files/${window.runId}/results.xlsx`)).arrayBuffer()),
    );
    expect([data.length, data[3_334], data[2].at(-1)]).toEqual([4_001, row, '=1+1']);
  });

  test('one examinee is scored at once as the run scored them', async () => {
    expect(
      await organisation.api.examinees.score.mutate({ windowId: window.windowId, responses: records[42] }),
    ).toEqual(results[42]);
  });

  test('results follow the notReached and minimumAnswers settings', async () => {
    const { createReleasedWindow, listAllResults, api, downloadFile } = await createOrganisation(getService());
    const { responses, definition: baseDefinition } = simulate({ seed: 6, examinees: 400, items: 6 });
    const names = responses.items.map(({ name }) => name);
    const createRecord = (id: string, answers: (number | null)[]) => ({
      id,
      form: 'Backwards',
      ...Object.fromEntries(names.map((name, j) => [name, answers[j]])),
    });
    // This form gives the items last to first, so the first two are the ones not reached.
    const slow = createRecord('slow', [null, null, 2, null, 1, 3]);
    const { windowId, runId } = await createReleasedWindow(
      {
        ...baseDefinition,
        forms: [{ name: 'Backwards', items: names.toReversed() }],
        notReached: 'not-administered',
        minimumAnswers: 3,
      },
      [
        slow,
        createRecord('brief', [null, null, null, null, 1, 3]),
        ...toRecords(responses).map((record) => ({ ...record, form: 'Backwards' })),
      ],
    );
    const calibration = requireDefined(await api.runs.calibration.query({ runId }));
    const expected = await score(
      checkResponses([slow], { ...calibration, forms: [{ name: 'Backwards', items: names.slice(2) }] }),
      calibration,
    );
    expect((await listAllResults({ windowId })).slice(0, 2)).toMatchObject([
      { status: 'scored', omitted: 1, theta: expected.theta[0] },
      { status: 'too-few-answers', theta: null, rawScore: null, scaleScore: null },
    ]);
    expect(await downloadFile(runId, 'scores.csv')).toContain('\nbrief,,,too-few-answers,,');
  });

  test('under summed scoring, results equal the score table, also after the scale is revised', async () => {
    const { createReleasedWindow, listAllResults, waitForEnd, api, downloadFile } =
      await createOrganisation(getService());
    const keyed = simulate({ seed: 7, examinees: 200, items: 10, model: 'single' });
    const summedDefinition = {
      ...keyed.definition,
      calibration: { model: '2pl' },
      scoring: { scoring: 'summed' },
      rawCuts: [{ level: 'Pass', score: 6 }],
    };
    const { windowId, runId } = await createReleasedWindow(summedDefinition, toRecords(keyed.responses));
    const revision = await api.windows.revise.mutate({
      windowId,
      definition: { ...summedDefinition, scale: { mean: 100, sd: 15 } },
    });
    const revisedRun = await waitForEnd(revision.runId);
    for (const id of [runId, revisedRun.id]) {
      const [, ...rows] = (await downloadFile(id, 'score-table.csv')).split('\n').map((line) => line.split(','));
      for (const { rawScore, scaleScore, level } of await listAllResults({ runId: id })) {
        expect(scaleScore).toBe(Number(rows[rawScore][5]));
        expect(level).toBe(rawScore >= 6 ? 'Pass' : 'Below');
      }
    }
    const { reporting } = await api.results.summary.query({ runId: revisedRun.id });
    expect(reporting.scale).toMatchObject({ min: 55, max: 145 });
  });

  test("erasure deletes a run's failure that has the examinee as a parameter, and keeps other failures", async () => {
    const { api, openWindow, waitForEnd } = await createOrganisation(getService());
    const { windowId } = await openWindow(definition, records.slice(0, 3));
    const { id: runId } = await waitForEnd((await api.windows.close.mutate({ windowId })).runId);
    const examinee = String(records[0].id);
    const { message, faults } = new InputError({ code: 'result-not-withheld', parameters: { examinee } });
    const { prisma } = getService().runtime.serviceContext.database;
    await prisma.run.update({ where: { id: runId }, data: { failure: message, faults } });

    await api.examinees.erase.mutate({ examineeId: String(records[1].id) });
    expect(await api.runs.get.query({ runId })).toMatchObject({ failureReason: { code: 'invalid-input' }, faults });
    await api.examinees.erase.mutate({ examineeId: examinee });
    expect(await api.runs.get.query({ runId })).toMatchObject({
      failure: expect.not.stringContaining(examinee),
      failureReason: { code: 'failure-erased' },
      faults: null,
    });
  });

  test('erasure leaves no trace of an examinee, and everyone else as they were', async () => {
    const { api, createReleasedWindow, listAllResults, waitForSuccess } = await createOrganisation(getService());
    const examineeId = 'forget-me';
    const person = { ...records[0], id: examineeId, name: 'Forgotten Person' };
    const { windowId, runId } = await createReleasedWindow(definition, [
      ...records.slice(1, 300),
      person,
      ...records.slice(300, 600),
    ]);
    await waitForSuccess(
      (await api.batches.submit.mutate({ windowId, records: [{ ...person, school: 'Moved' }], correction: true }))
        .runId,
    );
    const others = (await listAllResults({ windowId })).filter(({ id }) => id !== examineeId);
    const { runId: activeRunId } = await api.adjudications.create.mutate({
      windowId,
      changes: [{ action: 'withhold', examinee: examineeId }],
      reason: 'Inquiry',
    });

    expect(await api.examinees.erase.mutate({ examineeId })).toEqual({ windows: 1, runs: 3 });
    const [latest] = (await api.runs.list.query({ windowId })).entries;
    expect(await listAllResults({ runId: (await waitForSuccess(latest.id)).id })).toEqual(others);
    expect(await listAllResults({ windowId })).toEqual(others);
    expect(await api.runs.get.query({ runId: requireDefined(activeRunId) })).toMatchObject({ repeatable: false });
    await expect(api.runs.repeat.mutate({ runId })).rejects.toMatchObject(
      matchRequestError('CONFLICT', 'run-inputs-erased'),
    );

    const { prisma } = getService().runtime.serviceContext.database;
    const stored = [
      ...(await prisma.batchPart.findMany({ where: { batch: { windowId } } })).map(({ bytes }) =>
        inflateRawSync(bytes).toString(),
      ),
      ...(await prisma.resultPart.findMany({ where: { run: { windowId } } })).map(
        ({ bytes, terms }) => Buffer.from(bytes).toString() + terms,
      ),
      JSON.stringify([
        await prisma.rosterBucket.findMany({ where: { windowId } }),
        await prisma.version.findMany({ where: { windowId } }),
        await prisma.auditEntry.findMany(),
      ]),
    ].join();
    expect(stored).toContain('Pupil 299');
    expect(stored).not.toMatch(/forget-me|forgotten person/i);
  });
}
