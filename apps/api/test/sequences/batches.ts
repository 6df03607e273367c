import { simulate } from '@itemwise/simulation';
import { expect, test } from 'vitest';
import { matchInputError, matchRequestError, toRecords } from '../harness';
import type { SteppedService } from '../stepped-service';
import {
  DEFINITION,
  DISTRACTOR,
  ITEMS,
  KEY_ANSWERS,
  LATE_RECORDS,
  openReleasedScenario,
  openScenario,
  RECORDS,
} from './scenario';

/** Sequences of uploads, corrections and changes to how responses are read. */
export function defineBatchSequences(getService: () => SteppedService) {
  const scoredRecords = toRecords(simulate({ seed: 4, examinees: 100, items: 6, categories: 2 }).responses);
  const [, scoredItem] = Object.keys(scoredRecords[0]);
  const item = ITEMS[0].name;

  test('a correction whose id column is headed "student" overwrites nobody', async () => {
    const { api, upload, windowId } = await openScenario(getService());
    const { error } = await upload('upload', { windowId, correction: 'true' }, `student,${item}\n17,A\n`);
    expect(error).toMatchObject(matchInputError('correction-needs-id-column'));
    expect(await api.windows.get.query({ windowId })).toMatchObject({ batches: 1 });
  });

  test('a correction changes only the cells that it holds, in any layout, after a preview', async () => {
    const { upload, submit, windowId, release, readResults, original } = await openReleasedScenario(getService());
    const [first, second, third, fourth] = RECORDS.filter((record) => record[item] === DISTRACTOR).map(({ id }) => id);
    const query = { windowId, correction: 'true' };
    const key = KEY_ANSWERS[item];
    const file = `id,${item}\n${first},${key}\n`;
    expect((await upload('preview', query, file)).result.data.correction.cells).toEqual([
      { id: first, column: item, before: DISTRACTOR, after: key },
    ]);
    await upload('upload', query, file);
    await upload('upload', query, `id,item,response\n${second},${item},${key}\n`);
    await submit(
      [
        { id: third, [item]: key },
        { id: fourth, name: 'Renamed' },
      ],
      true,
    );
    expect((await upload('upload', query, `id,${item}x\n${first},A\n`)).error).toMatchObject(
      matchInputError('item-not-in-window'),
    );
    await release();
    const corrected = [first, second, third].map((id) => [
      id,
      expect.objectContaining({ rawScore: original[id].rawScore + 1, carried: original[id].carried }),
    ]);
    const renamed = { ...original[fourth], carried: [{ column: 'name', value: 'Renamed' }] };
    expect(await readResults()).toEqual({ ...original, ...Object.fromEntries(corrected), [fourth]: renamed });
  });

  test('a correction that was undone can be sent again under the same name', async () => {
    const { submit } = await openScenario(getService());
    const duplicates = [];
    for (const name of ['Corrected', 'Corrected', RECORDS[0].name, 'Corrected'])
      duplicates.push((await submit([{ id: '1', name }], true)).duplicate);
    expect(duplicates).toEqual([false, true, false, false]);
  });

  test('a window whose run asks for the meaning of blanks can be given it', async () => {
    const records = RECORDS.map((record, i) => (i % 5 < 2 ? { ...record, [item]: null } : record));
    const { api, windowId, close, getStatus, release, readResults } = await openScenario(
      getService(),
      { items: DEFINITION.items },
      records,
    );
    await close();
    expect(await getStatus()).toMatchObject({
      nextAction: 'fix',
      run: { faults: [{ code: 'calibration-ambiguous-blanks' }] },
    });
    for (const blank of ['not-administered', 'omitted'] as const) {
      await api.windows.revise.mutate({ windowId, definition: { ...DEFINITION, blank } });
      await release();
      expect(await readResults()).toEqual(
        (await openReleasedScenario(getService(), { ...DEFINITION, blank }, records)).original,
      );
    }
  });

  test('forms and codes for a blank can be given after the upload', async () => {
    const names = Object.keys(scoredRecords[0]).slice(1);
    const records = scoredRecords.map((record, i) => ({
      ...record,
      form: 'AB'[i % 2],
      [names[i % 2]]: null,
      ...(i < 30 && { [names[5]]: 2 }),
    }));
    const forms = [
      { name: 'A', items: names.slice(1) },
      { name: 'B', items: names.toSpliced(1, 1) },
    ];
    const definition = { forms, missing: ['2'], items: names.map((name) => ({ name, format: 'scored' as const })) };
    const { api, windowId, release, readResults } = await openScenario(
      getService(),
      { items: definition.items },
      records,
    );
    await expect(
      api.windows.revise.mutate({
        windowId,
        definition: { ...definition, forms: forms.map((form, k) => ({ ...form, name: 'BA'[k] })) },
      }),
    ).rejects.toMatchObject(matchInputError('definition-incompatible', { cause: { code: 'answer-outside-form' } }));
    await api.windows.revise.mutate({ windowId, definition });
    await release();
    expect(await readResults()).toEqual((await openReleasedScenario(getService(), definition, records)).original);
  });

  test('an items file with a misspelt name is refused', async () => {
    const { api, windowId, assessmentId } = await openScenario(getService());
    const definition = { ...DEFINITION, items: DEFINITION.items.with(0, { ...ITEMS[0], name: 'itme1' }) };
    const reason = { cause: { code: 'stored-item-absent', parameters: { items: ['itme1'] } } };
    await expect(api.windows.revise.mutate({ windowId, definition })).rejects.toMatchObject(
      matchInputError('definition-incompatible', reason),
    );
    expect((await api.assessments.revise.mutate({ assessmentId, definition })).skippedWindows).toMatchObject([
      { windowId, reason: { parameters: reason } },
    ]);
  });

  test('a 9 in a call of its own and a late 2 on a 0/1 item are refused, and block nothing', async () => {
    const { submit, release, readResults } = await openScenario(getService(), {}, scoredRecords);
    const submitScore = (score: number) => submit([{ ...scoredRecords[0], id: 'new', [scoredItem]: score }]);
    await expect(submitScore(9)).rejects.toMatchObject(matchInputError('cell-outlier-score', { text: '9' }));
    await release();
    await expect(submitScore(2)).rejects.toMatchObject(
      matchInputError('score-not-calibrated', { score: 2, scores: [0, 1] }),
    );
    await submitScore(1);
    await release();
    expect((await readResults()).new.status).toBe('scored');
  });

  test("a 9 in a window's first call fails the run, until its batch is withdrawn", async () => {
    const { api, submit, close, getStatus } = await openScenario(getService(), {}, null);
    const { batch } = await submit([{ ...scoredRecords[0], id: 'first', [scoredItem]: 9 }]);
    await submit(scoredRecords);
    await close();
    expect((await getStatus()).run.faults).toMatchObject([{ code: 'cell-outlier-score', column: scoredItem }]);
    await api.batches.withdraw.mutate({ batchId: batch.id });
    expect(await getStatus()).toMatchObject({ state: 'ready', pendingExaminees: 100 });
  });

  test.each([
    ['declared', DEFINITION, RECORDS],
    ['inferred', {}, scoredRecords],
  ])(
    'with %s items, records without a skipped item or an id give the same results one per call',
    async (_, definition, source) => {
      const anonymous = source.slice(0, 60).map(({ id, ...fields }) => fields);
      const { [Object.keys(anonymous[0])[0]]: skipped, ...incomplete } = anonymous[0];
      const singles = [incomplete, anonymous[1], anonymous[1], incomplete];
      const { submit, release, readResults } = await openScenario(getService(), definition, null);
      for (const record of singles) expect((await submit([record])).duplicate).toBe(false);
      await submit(anonymous);
      await release();
      const { original } = await openReleasedScenario(getService(), definition, [...singles, ...anonymous]);
      const listScores = (results) =>
        Object.values(results).map(({ id, rawScore, omitted, scaleScore }) => [id, rawScore, omitted, scaleScore]);
      expect(listScores(await readResults())).toEqual(listScores(original));
    },
  );

  test('an upload gets all its faults together, each with its line', async () => {
    const { upload, windowId } = await openScenario(getService(), { ...DEFINITION, groups: ['name'] });
    const answers = Object.values(KEY_ANSWERS);
    const file = [
      ['id', ...Object.keys(KEY_ANSWERS)],
      ['new', ...answers.with(0, 'Z')],
      ['7', ...answers],
    ].join('\n');
    expect((await upload('upload', { windowId }, file)).error.data.faults).toMatchObject([
      { line: 1, code: 'carried-column-missing' },
      { line: 2, code: 'cell-unknown-option' },
      { line: 3, code: 'examinee-already-in-window' },
    ]);
  });

  test('late batches that arrive together share a run, which stores only the parts that they change', async () => {
    const { submit, release, readResults, original, downloadFile } = await openReleasedScenario(getService());
    const runIds = new Set();
    for (const record of LATE_RECORDS.slice(0, 3)) runIds.add((await submit([record])).runId);
    const { runId } = await release();
    const { prisma } = getService().service.runtime.serviceContext.database;
    expect([
      runIds.size,
      await prisma.resultPart.count({ where: { runId } }),
      await prisma.artefact.count({ where: { runId } }),
    ]).toEqual([1, 1, 0]);
    expect(await readResults()).toMatchObject(original);
    await submit([{ ...LATE_RECORDS[3], room: 'Hall' }]);
    const lines = (await downloadFile((await release()).runId, 'results.csv')).trim().split('\n');
    expect([lines.length, new Set(lines.map((line) => line.split(',').length)).size]).toEqual([305, 1]);
    expect(lines.at(-1)).toMatch(/,Hall$/);
  });

  test('a withdrawn batch can be sent again, and only a window with no release can be deleted', async () => {
    const { api, windowId, assessmentId, submit, release, rollBack, readResults, original } =
      await openReleasedScenario(getService());
    const { batch } = await submit(LATE_RECORDS);
    await release();
    const { runId } = await api.batches.withdraw.mutate({ batchId: batch.id });
    expect((await release()).runId).toBe(runId);
    expect(await readResults()).toEqual(original);
    expect((await submit(LATE_RECORDS)).duplicate).toBe(false);
    await expect(api.windows.delete.mutate({ windowId })).rejects.toMatchObject(
      matchRequestError('CONFLICT', 'window-has-release'),
    );
    while (await rollBack());
    await api.windows.delete.mutate({ windowId });
    expect(await api.windows.list.query({ assessmentId })).toEqual([]);
  });
}
