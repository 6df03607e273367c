import { expect, test } from 'vitest';
import { matchRequestError } from '../harness';
import type { SteppedService } from '../stepped-service';
import {
  CHANGE_KEY,
  DISTRACTOR,
  DROP_ITEM,
  ITEMS,
  KEY_ANSWERS,
  LATE_RECORDS,
  openReleasedScenario,
  openScenario,
  RECORDS,
} from './scenario';

/** Sequences of releases and rollbacks. */
export function defineReleaseSequences(getService: () => SteppedService) {
  const findFail = (results) => Object.values(results).find(({ level }) => level === 'Below').id;

  test('a hold survives the rollback of its release, and its end applies at once', async () => {
    const { adjudicate, api, finishRuns, rollBack, readResults, getStatus, original } =
      await openReleasedScenario(getService());
    const { runId } = await adjudicate({ action: 'withhold', examinee: '5' });
    await finishRuns();
    await api.releases.create.mutate({ runId });
    await adjudicate({ action: 'reinstate', examinee: '5' });
    expect(await readResults()).toEqual(original);
    await adjudicate({ action: 'withhold', examinee: '5' });
    await rollBack();
    expect(await readResults()).toEqual({
      ...original,
      5: expect.objectContaining({ status: 'withheld', scaleScore: null }),
    });
    expect(await getStatus()).toMatchObject({ state: 'released', withheld: ['5'] });
  });

  test('after a rollback, the Overview releases the late examinees and not the dropped item', async () => {
    const { adjudicate, release, rollBack, submit, getStatus, readResults, original } =
      await openReleasedScenario(getService());
    await adjudicate(DROP_ITEM);
    await release();
    await rollBack();
    await submit(LATE_RECORDS.slice(0, 10));
    expect((await getStatus()).pending).toMatchObject([
      { code: 'pending-examinees', parameters: { examineeCount: 10 } },
    ]);
    await release();
    expect(await readResults()).toMatchObject(original);
    expect(Object.keys(await readResults())).toHaveLength(310);
  });

  test('a rolled-back key leaves later windows, and a hold then affects one examinee', async () => {
    const { api, windowId, adjudicate, addWindow, release, rollBack, finishRuns } =
      await openReleasedScenario(getService());
    const closedWindow = await addWindow(RECORDS);
    await adjudicate(CHANGE_KEY);
    await closedWindow.close();
    const openWindow = await addWindow();
    expect((await openWindow.readDefinition()).items[0].key).toEqual([DISTRACTOR]);
    await release();
    await rollBack();
    for (const window of [closedWindow, openWindow, await addWindow()])
      expect((await window.readDefinition()).items[0].key).toEqual(ITEMS[0].key);
    const { runId } = await api.adjudications.preview.mutate({
      windowId,
      changes: [{ action: 'withhold', examinee: '5' }],
    });
    await finishRuns();
    expect((await api.results.summary.query({ runId })).changes).toMatchObject({ any: 1, status: 1 });
  });

  test('automatic release does not bring back a rolled-back correction', async () => {
    const { api, assessmentId, submit, rollBack, getStatus, readResults, original } =
      await openReleasedScenario(getService());
    await api.assessments.update.mutate({ assessmentId, autoRelease: true });
    const id = findFail(original);
    await submit([{ id, ...KEY_ANSWERS }], true);
    await getStatus();
    expect((await readResults())[id].level).toBe('Pass');
    await rollBack();
    await submit(LATE_RECORDS.slice(0, 1));
    expect((await getStatus()).state).toBe('released');
    expect(await readResults()).toEqual({ ...original, 301: expect.anything() });

    await rollBack();
    await submit(LATE_RECORDS.slice(1, 2));
    expect(await getStatus()).toMatchObject({
      state: 'ready',
      pendingExaminees: 2,
      autoReleaseBlocker: { code: 'auto-release-paused' },
    });
  });

  test('after two rollbacks, a release changes what its preview says', async () => {
    const { api, adjudicate, submit, release, rollBack, getStatus, readResults, original } =
      await openReleasedScenario(getService());
    await adjudicate(DROP_ITEM);
    await release();
    await submit(LATE_RECORDS.slice(0, 10));
    const { runId } = await release();
    await rollBack();
    await rollBack();
    await expect(api.releases.create.mutate({ runId })).rejects.toMatchObject(
      matchRequestError('CONFLICT', 'release-outdated'),
    );
    expect((await api.releases.preview.query({ runId: (await getStatus()).run.id })).changes).toMatchObject({
      any: 10,
      added: 10,
    });
    await release();
    expect(await readResults()).toMatchObject(original);
  });

  test('a late run from before a key change is refused, with the reason', async () => {
    const { api, submit, adjudicate, release, finishRuns } = await openReleasedScenario(getService());
    const { runId } = await submit(LATE_RECORDS);
    await finishRuns();
    await adjudicate(CHANGE_KEY);
    const expected = matchRequestError('CONFLICT', 'release-outdated', {
      causes: [{ parameters: { paths: [`items.${ITEMS[0].name}`] } }],
    });
    await expect(api.releases.create.mutate({ runId })).rejects.toMatchObject(expected);
    await release();
    await expect(api.releases.create.mutate({ runId })).rejects.toMatchObject(expected);
  });

  test('a key change whose run is cancelled stays pending, and can be applied again', async () => {
    const { api, adjudicate, getStatus, release, readResults, original } = await openReleasedScenario(getService());
    await api.runs.cancel.mutate({ runId: (await adjudicate(CHANGE_KEY)).runId });
    expect(await getStatus()).toMatchObject({
      state: 'stopped',
      nextAction: 'retry',
      pending: [{ code: 'pending-version' }],
    });
    await adjudicate(CHANGE_KEY);
    await release();
    const { id } = RECORDS.find((record) => record[ITEMS[0].name] === DISTRACTOR);
    expect((await readResults())[id].rawScore).toBe(original[id].rawScore + 1);
  });

  test('a correction after closing is in the run that the Overview offers', async () => {
    const { api, close, submit, release, finishRuns, readResults } = await openScenario(getService());
    const { runId } = await close();
    await submit([{ id: '7', ...KEY_ANSWERS }], true);
    await finishRuns();
    await expect(api.releases.create.mutate({ runId })).rejects.toMatchObject(
      matchRequestError('CONFLICT', 'release-outdated'),
    );
    await release();
    expect((await readResults())[7].rawScore).toBe(ITEMS.length);
  });

  test('a correction that changes a level counts as a level change, and its preview names the pass that is lost', async () => {
    const { api, upload, windowId, finishRuns, original } = await openReleasedScenario(getService());
    const { id } = Object.values(original).find(({ level }) => level === 'Pass');
    const wrongAnswers = ITEMS.map(({ options, key }) => options.find((option) => option !== key[0]));
    const file = `id,${ITEMS.map(({ name }) => name)}\n${id},${wrongAnswers}\n`;
    expect((await upload('preview', { windowId, correction: 'true' }, file)).result.data.correction.passToFail).toEqual(
      [id],
    );
    const { runId } = (await upload('upload', { windowId, correction: 'true' }, file)).result.data;
    await finishRuns();
    expect((await api.results.summary.query({ runId })).changes).toMatchObject({
      any: 1,
      level: 1,
      passToFail: 1,
      added: 0,
    });
    expect((await api.releases.preview.query({ runId })).passToFail).toEqual([id]);
  });

  test('a rollback can keep its changes, which then await a release', async () => {
    const { adjudicate, release, rollBack, getStatus } = await openReleasedScenario(getService());
    await adjudicate(DROP_ITEM);
    const { runId } = await release();
    await rollBack({ keepChanges: true });
    expect(await getStatus()).toMatchObject({
      state: 'ready',
      run: { id: runId },
      pending: [{ code: 'pending-version' }],
    });
  });
}
