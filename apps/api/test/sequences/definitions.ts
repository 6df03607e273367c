import { simulate } from '@itemwise/simulation';
import { expect, test } from 'vitest';
import { matchInputError, matchRequestError, toRecords } from '../harness';
import type { SteppedService } from '../stepped-service';
import {
  CHANGE_KEY,
  DEFINITION,
  DISTRACTOR,
  DROP_ITEM,
  ITEMS,
  KEY_ANSWERS,
  openReleasedScenario,
  openScenario,
  RECORDS,
} from './scenario';

/** Sequences of changes to definitions, and of windows on one scale. */
export function defineDefinitionSequences(getService: () => SteppedService) {
  const item = ITEMS[0].name;
  const cuts = [{ level: 'Pass', score: 520 }];

  test("the assessment's new cut reaches an open window that has its own version, and a closed one is told", async () => {
    const { api, assessmentId, windowId, adjudicate, addWindow, readDefinition } = await openScenario(getService());
    await adjudicate(DROP_ITEM);
    const closed = await addWindow();
    await closed.close();
    const outcome = await api.assessments.revise.mutate({ assessmentId, definition: { ...DEFINITION, cuts } });
    expect(outcome).toMatchObject({ windowIds: [windowId], skippedWindows: [{ windowId: closed.windowId }] });
    expect(await readDefinition()).toMatchObject({ cuts, items: ITEMS.with(0, { ...ITEMS[0], status: 'dropped' }) });
    expect((await closed.getStatus()).assessmentChanges.parameters.paths).toEqual(['cuts']);
    await api.windows.adoptChanges.mutate({ windowId: closed.windowId });
    expect([(await closed.readDefinition()).cuts, (await closed.getStatus()).assessmentChanges]).toEqual([cuts, null]);
  });

  test('a carried key that a later window has closed without is reported', async () => {
    const { adjudicate, addWindow, close } = await openScenario(getService(), DEFINITION, null);
    await close();
    const later = await addWindow();
    await later.close();
    expect((await adjudicate(CHANGE_KEY)).skippedWindows).toMatchObject([{ windowId: later.windowId }]);
    expect((await later.getStatus()).assessmentChanges.parameters.paths).toEqual([`items.${item}`]);
  });

  test('the second of two people who save the same form gets CONFLICT', async () => {
    const { api, assessmentId, windowId } = await openScenario(getService(), DEFINITION, null);
    const getWindow = () => api.windows.get.query({ windowId });
    const getAssessment = () => api.assessments.get.query({ assessmentId });
    const writes = [
      [getWindow, (revision) => api.windows.update.mutate({ windowId, name: 'Renamed', revision })],
      [getWindow, (revision) => api.windows.revise.mutate({ windowId, definition: DEFINITION, revision })],
      [getAssessment, (revision) => api.assessments.update.mutate({ assessmentId, name: 'Renamed', revision })],
      [getAssessment, (revision) => api.assessments.revise.mutate({ assessmentId, definition: DEFINITION, revision })],
    ];
    for (const [read, write] of writes) {
      const { revision } = await read();
      await write(revision);
      await expect(write(revision)).rejects.toMatchObject(matchRequestError('CONFLICT', 'stale-revision'));
    }
  });

  test('a pretest item that is dropped and restored is a pretest item', async () => {
    const items = ITEMS.with(0, { ...ITEMS[0], status: 'pretest' });
    const { adjudicate, readDefinition } = await openScenario(getService(), { items }, null);
    await adjudicate(DROP_ITEM);
    await adjudicate({ action: 'restore-item', item });
    expect((await readDefinition()).items[0].status).toBe('pretest');
  });

  test.each([8, 1])('a make-up window of %i is scored on the released parameters', async (count) => {
    const { api, assessmentId, addWindow, original } = await openReleasedScenario(getService());
    const makeUp = await addWindow(RECORDS.slice(0, count));
    await makeUp.release();
    expect(Object.values(await makeUp.readResults())).toEqual(Object.values(original).slice(0, count));
    expect((await api.results.trend.query({ assessmentId })).map(({ comparable }) => comparable)).toEqual([true, true]);
  });

  test("a window's only examinee can be withheld and erased", async () => {
    const { api, viewer, addWindow } = await openReleasedScenario(getService());
    const { windowId, adjudicate, release } = await addWindow([{ ...RECORDS[0], id: 'alone' }]);
    await release();
    await adjudicate({ action: 'withhold', examinee: 'alone' });
    expect(await viewer.results.summary.query({ windowId })).toMatchObject({ examinees: 1, scored: 0 });
    await api.examinees.erase.mutate({ examineeId: 'alone' });
    expect(await viewer.results.summary.query({ windowId })).toMatchObject({ examinees: 0, scored: 0 });
  });

  test("a new paper that reuses last year's item names is not released until someone decides", async () => {
    const [lastYear, thisYear] = [1, 2].map((seed) =>
      toRecords(simulate({ seed, examinees: 600, items: 20, categories: 2 }).responses),
    );
    const { api, assessmentId, addWindow } = await openReleasedScenario(getService(), {}, lastYear);
    await api.assessments.update.mutate({ assessmentId, autoRelease: true });
    const window = await addWindow(thisYear);
    const { runId } = await window.close();
    await window.getStatus();
    await api.runs.acknowledge.mutate({ runId });
    expect(await window.getStatus()).toMatchObject({
      state: 'ready',
      autoReleaseBlocker: { code: 'release-link-undecided' },
    });
    await expect(window.release()).rejects.toMatchObject(matchRequestError('CONFLICT', 'release-link-undecided'));
    await api.releases.create.mutate({ runId, comparable: false });
    expect((await api.results.trend.query({ assessmentId })).map(({ comparable }) => comparable)).toEqual([
      true,
      false,
    ]);
  });

  test.each([
    ['credit-everyone', () => true],
    ['accept-answer', (answer) => answer === DISTRACTOR],
  ])(
    '%s scores examinees as if they had given the key, and takes the item out of later links',
    async (action, isCredited) => {
      const { api, adjudicate, release, addWindow, readResults, original, firstRunId } =
        await openReleasedScenario(getService());
      await adjudicate({ action, item, option: DISTRACTOR });
      const { runId } = await release();
      const results = await readResults();
      expect((await api.runs.get.query({ runId })).calibrationRunId).toBe(firstRunId);
      expect(Object.values(results).filter(({ id, scaleScore }) => scaleScore < original[id].scaleScore)).toEqual([]);
      for (const record of RECORDS.slice(0, 12)) {
        const responses = isCredited(record[item]) ? { ...record, [item]: KEY_ANSWERS[item] } : record;
        const { scaleScore, rawScore } = await api.examinees.score.mutate({ runId: firstRunId, responses });
        expect(results[record.id]).toMatchObject({ scaleScore, rawScore });
      }
      const { runId: laterRunId } = await (await addWindow(RECORDS)).release();
      expect((await api.runs.calibration.query({ runId: laterRunId })).link.anchors).toEqual(
        ITEMS.slice(1).map(({ name }) => name),
      );
    },
  );

  test('holdHarmless keeps every pass that a key change would lose, for late examinees too', async () => {
    const { api, windowId, adjudicate, submit, release, finishRuns, readResults, original } =
      await openReleasedScenario(getService());
    const { runId } = await api.adjudications.preview.mutate({ windowId, changes: [CHANGE_KEY] });
    await finishRuns();
    const { entries } = await api.results.changes.query({ runId, kind: 'passToFail' });
    expect(entries[0]).toMatchObject({ passToFail: true, before: { level: 'Pass' }, after: { level: 'Below' } });
    await adjudicate(CHANGE_KEY, { holdHarmless: true });
    await submit([{ ...RECORDS.find(({ id }) => id === entries[0].after.id), id: 'late' }]);
    await release();
    const { late, ...results } = await readResults();
    for (const { id, scaleScore } of (await api.results.page.query({ runId, limit: 1_000 })).entries) {
      expect(results[id].scaleScore).toBe(Math.max(scaleScore, original[id].scaleScore));
    }
    expect(late.level).toBe('Pass');
  });

  test('an erasure during a recalibration restarts the recalibration', async () => {
    const { api, windowId, getStatus } = await openReleasedScenario(getService());
    await api.runs.start.mutate({ windowId, recalibrate: true });
    await api.examinees.erase.mutate({ examineeId: '9' });
    const { run, pending } = await getStatus();
    expect(pending).toMatchObject([{ code: 'pending-calibration' }]);
    expect((await api.runs.calibration.query({ runId: run.id })).examinees).toBe(RECORDS.length - 1);
  });

  test('a time past the year 9999 and a schedule without five fields are refused', async () => {
    const { api, assessmentId, windowId } = await openScenario(getService(), DEFINITION, null);
    const update = (timeZone: string) =>
      api.windows.update.mutate({ windowId, closesAt: '9999-12-31T23:59:00', timeZone });
    await expect(update('America/New_York')).rejects.toMatchObject(matchInputError('time-out-of-range'));
    await update('Asia/Tokyo');
    expect(await api.windows.list.query({ assessmentId })).toMatchObject([{ closesAt: '9999-12-31T14:59:00.000Z' }]);
    for (const cron of ['2', '0 2 * *', '0 0 2 * * *']) {
      await expect(api.assessments.update.mutate({ assessmentId, schedule: { cron } })).rejects.toMatchObject(
        matchInputError('cron-field-count'),
      );
    }
    const { schedule } = await api.assessments.update.mutate({ assessmentId, schedule: { cron: '30 2 1 1 *' } });
    const year = new Date(schedule.nextAt).getUTCFullYear();
    expect(schedule.nextTimes).toEqual([0, 1, 2].map((offset) => `${year + offset}-01-01T02:30:00.000Z`));
  });
}
