// The operations of the model-based test. Each changes the service and the model, and checks the service's answer.
import assert from 'node:assert/strict';
import { checkAnnouncedChanges, type ProgrammeSystem, readViewerResults } from './invariants';
import { type Cells, ITEMS, OPTIONS, type ProgrammeModel, WindowModel } from './programme-model';

const FIRST_BATCH_SIZE = 16;
/** Keeps the first batch large enough to calibrate. */
const MAX_ERASURES = 4;

/** `choice` is a random number, from which an operation picks its subject. */
export interface Step extends ProgrammeSystem {
  model: ProgrammeModel;
  window: WindowModel;
  windowId: string;
  choice: number;
}

const pickValue = <Value>(values: Value[], choice: number) => values[choice % values.length];
const matchReason = (code: string) => (error) =>
  error.data?.reason.code === code || error.data?.faults?.[0].code === code;

/** Examinees have 16 response patterns, so that late ones repeat the first batch's. */
function createCells(index: number): Cells {
  const ability = index % FIRST_BATCH_SIZE;
  const answers = ITEMS.map((item, j) => [
    item,
    ability + ((5 * ability + 3 * j * j + j) % 9) > 7 + j ? 'A' : OPTIONS[1 + ((ability + j) % 2)],
  ]);
  return { name: `Pupil ${index}`, ...Object.fromEntries(answers) };
}

async function submitBatch({ analyst, window, windowId }: Step, records: Record<string, Cells>, correction: boolean) {
  const input = { windowId, correction, records: Object.entries(records).map(([id, cells]) => ({ id, ...cells })) };
  const { batch, duplicate } = await analyst.batches.submit.mutate(input);
  assert.equal(duplicate, false);
  window.batches.push({
    id: batch.id,
    number: batch.number,
    correction,
    late: window.closed,
    withdrawn: false,
    records,
  });
  return input;
}

async function addExaminees(step: Step, count = 1 + (step.choice % 3)) {
  const indices = Array.from({ length: count }, () => step.model.examineeCount++);
  const input = await submitBatch(
    step,
    Object.fromEntries(indices.map((index) => [`pupil-${index}`, createCells(index)])),
    false,
  );
  if (step.choice % 5 === 1) assert.ok((await step.analyst.batches.submit.mutate(input)).duplicate);
}

async function correctExaminee(step: Step) {
  const [id, cells] = pickValue([...step.window.listExaminees()].slice(-5), step.choice);
  const item = pickValue(ITEMS, step.choice >> 3);
  await submitBatch(
    step,
    { [id]: step.choice % 7 === 0 ? { name: `${cells.name}x` } : { [item]: cells[item] === 'A' ? 'B' : 'A' } },
    true,
  );
}

async function withdrawBatch({ analyst, window, choice }: Step) {
  const batch = pickValue(window.batches.slice(1), choice);
  if (!batch) return;
  const withdrawal = analyst.batches.withdraw.mutate({ batchId: batch.id });
  if (batch.withdrawn) return assert.rejects(withdrawal, matchReason('batch-already-withdrawn'));
  if (window.listDependents([batch]).length > 0)
    return assert.rejects(withdrawal, matchReason('batch-has-corrections'));
  await withdrawal;
  batch.withdrawn = true;
}

async function adjudicateItem({ analyst, model, window, windowId, choice }: Step) {
  const { carriedKey, localKey, dropped, credited, accepted } = window.rules.settings;
  const getOtherKey = (key: string) => (key === 'A' ? 'B' : 'A');
  const [name, value, change] = pickValue(
    [
      ['localKey', getOtherKey(localKey), { action: 'change-key', item: 'q2', key: [getOtherKey(localKey)] }],
      ['dropped', !dropped, { action: dropped ? 'restore-item' : 'drop-item', item: 'q3' }],
      ['credited', !credited, { action: credited ? 'restore-item' : 'credit-everyone', item: 'q4' }],
      ['accepted', !accepted, { action: accepted ? 'restore-item' : 'accept-answer', item: 'q5', option: 'B' }],
      ...(window === model.windows[0]
        ? Array(2).fill([
            'carriedKey',
            getOtherKey(carriedKey),
            { action: 'change-key', item: 'q1', key: [getOtherKey(carriedKey)] },
          ])
        : []),
    ],
    choice,
  );
  const holdHarmless = window.releases.length > 0 && (choice >> 3) % 4 === 3;
  const carryForward = name === 'carriedKey';
  const { version } = await analyst.adjudications.create.mutate({
    windowId,
    changes: [change],
    reason: 'Review',
    carryForward,
    holdHarmless,
  });
  window.changeSettings({ [name]: value });
  if (holdHarmless) window.addFloor(window.releases.at(-1).run);
  if (!carryForward || model.settings.carriedKey !== carriedKey) return;
  const laterWindows = model.windows.slice(1).filter(({ closed }) => !closed);
  model.carriedKeys.push({
    version,
    from: carriedKey,
    to: value,
    closedWindows: model.windows.filter((other) => !laterWindows.includes(other)),
  });
  model.changeSetting('carriedKey', value, laterWindows);
}

async function toggleHold({ analyst, window, windowId, choice }: Step) {
  const examinee = pickValue([...window.listExaminees().keys()].slice(0, 3), choice);
  const action = window.holds.has(examinee) ? 'reinstate' : 'withhold';
  await analyst.adjudications.create.mutate({ windowId, changes: [{ action, examinee }], reason: 'Inquiry' });
  if (!window.holds.delete(examinee)) window.holds.add(examinee);
}

/** Changes the cut of the window or of the assessment. A second save of the same form must be refused. */
async function changeCut({ admin, analyst, model, window, windowId, choice }: Step) {
  const { assessmentId } = model;
  const cut = 450 + 25 * (choice % 5);
  const isLocal = (choice >> 3) % 2 === 0;
  const { version: number, revision } = await (isLocal
    ? analyst.windows.get.query({ windowId })
    : analyst.assessments.get.query({ assessmentId }));
  const definition = {
    ...(await analyst.assessments.version.query({ assessmentId, number })).definition,
    cuts: [{ level: 'Pass', score: cut }],
  };
  const save = (api) =>
    isLocal
      ? api.windows.revise.mutate({ windowId, definition, revision })
      : api.assessments.revise.mutate({ assessmentId, definition, revision });
  await save(analyst);
  await assert.rejects(save(admin), matchReason('stale-revision'));
  if (isLocal) window.changeSettings({ cut });
  else
    model.changeSetting(
      'cut',
      cut,
      model.windows.filter(({ closed }) => !closed),
    );
}

async function closeWindow({ analyst, window, windowId }: Step) {
  await analyst.windows.close.mutate({ windowId });
  window.closed = true;
}

async function releaseRun(step: Step, run, isOffered: boolean) {
  const { admin, window } = step;
  const runId = run.id;
  const before = await readViewerResults(step, window);
  const preview = await admin.releases.preview.query({ runId });
  const release = () => admin.releases.create.mutate({ runId, despiteNoConvergence: true, comparable: true });
  if (window.isOutdated(run)) assert.ok(preview.blocker, 'Invariant 5: an outdated run can be released');
  if (isOffered) assert.equal(preview.blocker, null, 'Invariant 9: the offered run cannot be released');
  if (preview.blocker) return assert.rejects(release(), matchReason(preview.blocker.code));
  if (isOffered && window.releases.length > 0)
    assert.deepEqual((await admin.results.summary.query({ runId })).changes, preview.changes);
  window.addRelease((await release()).id, run);
  window.hasRolledBackInputs = false;
  checkAnnouncedChanges(preview.changes, before, await readViewerResults(step, window));
}

/** Does what the Overview offers. Returns false if there is nothing to do. */
export async function followStatus(step: Step) {
  const { analyst, windowId } = step;
  const { nextAction, run } = await analyst.windows.status.query({ windowId });
  if (nextAction === 'close') await closeWindow(step);
  if (nextAction === 'wait') await step.finishRuns();
  if (nextAction === 'score') await analyst.runs.start.mutate({ windowId });
  if (nextAction === 'retry') await analyst.runs.retry.mutate({ runId: run.id });
  if (nextAction === 'release') await releaseRun(step, run, true);
  return nextAction !== 'none';
}

async function pickRun({ analyst, windowId, choice }: Step, states) {
  return pickValue((await analyst.runs.list.query({ windowId, states, limit: 5 })).entries, choice);
}

async function releaseAnyRun(step: Step) {
  const run = await pickRun(step, ['succeeded']);
  if (run && run.trigger !== 'preview') await releaseRun(step, run, false);
}

async function rollBackRelease(step: Step) {
  const { admin, model, window, choice } = step;
  const withdrawn = window.releases.at(-1);
  if (!withdrawn) return;
  const keepChanges = choice % 6 === 5;
  const before = await readViewerResults(step, window);
  const { changes, revision } = await admin.releases.previewRollBack.query({ releaseId: withdrawn.id });
  await admin.releases.rollBack.mutate({ releaseId: withdrawn.id, keepChanges, revision });
  window.releases.pop();
  checkAnnouncedChanges(changes, before, await readViewerResults(step, window));
  const restored = window.releases.at(-1);
  if (!restored || keepChanges) return void (window.hasRolledBackInputs = true);
  window.revertInputs(withdrawn, restored);
  if (window !== model.windows[0] || withdrawn.settings === restored.settings) return;
  const revertedKeys = model.carriedKeys.filter(
    ({ version }) => version > restored.run.version && version <= withdrawn.run.version,
  );
  model.carriedKeys = model.carriedKeys.filter((carried) => !revertedKeys.includes(carried));
  for (const { from, to, closedWindows } of revertedKeys.reverse()) {
    if (model.settings.carriedKey === to)
      model.changeSetting(
        'carriedKey',
        from,
        model.windows.filter((other) => !closedWindows.includes(other)),
      );
  }
}

async function startRun({ analyst, windowId, choice }: Step) {
  await analyst.runs.start.mutate({ windowId, recalibrate: choice % 2 === 1, includeLate: choice % 3 === 2 });
}

async function cancelRun(step: Step) {
  const run = await pickRun(step, ['queued']);
  if (run) await step.analyst.runs.cancel.mutate({ runId: run.id });
}

async function retryRun(step: Step) {
  const run = await pickRun(step, ['cancelled']);
  if (run?.repeatable) await step.analyst.runs.retry.mutate({ runId: run.id });
}

async function repeatRun(step: Step) {
  const run = await pickRun(step, ['succeeded']);
  if (!run?.repeatable || run.trigger === 'preview') return;
  const { runId } = await step.analyst.runs.repeat.mutate({ runId: run.id });
  await step.finishRuns();
  assert.equal((await step.analyst.runs.get.query({ runId })).reproduced, true, 'Invariant 8: a repeat in one pass');
}

async function previewAdjudication({ analyst, window, windowId }: Step) {
  if (window.releases.length > 0)
    await analyst.adjudications.preview.mutate({ windowId, changes: [{ action: 'drop-item', item: 'q6' }] });
}

async function toggleAutoRelease(step: Step) {
  const { admin, model } = step;
  model.autoRelease = !model.autoRelease || step.choice % 3 > 0;
  await admin.assessments.update.mutate({ assessmentId: model.assessmentId, autoRelease: model.autoRelease });
  const run = await pickRun({ ...step, choice: 0 }, ['succeeded']);
  if (run) await admin.runs.acknowledge.mutate({ runId: run.id });
}

async function eraseExaminee({ admin, model, window, windowId, choice }: Step) {
  if (model.erasedIds.size === MAX_ERASURES) return;
  const ids = [...window.listExaminees().keys()];
  const examineeId = pickValue([ids[0], ids.at(-1)], choice);
  await admin.examinees.erase.mutate({ examineeId, assessmentId: model.assessmentId });
  model.erasedIds.add(examineeId);
  window.holds.delete(examineeId);
  const run = await pickRun({ analyst: admin, windowId, choice } as Step, ['succeeded']);
  if (run) await assert.rejects(admin.results.get.query({ runId: run.id, examineeId }), matchReason('not-found'));
}

export async function addWindow(system: ProgrammeSystem, model: ProgrammeModel) {
  const { id: windowId } = await system.analyst.windows.create.mutate({
    assessmentId: model.assessmentId,
    name: 'Window',
  });
  const window = new WindowModel(windowId, model.erasedIds);
  window.changeSettings(model.settings);
  model.windows.push(window);
  await addExaminees({ ...system, model, window, windowId, choice: 0 }, FIRST_BATCH_SIZE);
}

async function replaceLaterWindow(step: Step) {
  const { admin, model } = step;
  const { id: windowId, releases } = model.windows[1];
  if (releases.length > 0)
    return assert.rejects(admin.windows.delete.mutate({ windowId }), matchReason('window-has-release'));
  await admin.windows.delete.mutate({ windowId });
  model.windows.pop();
  await addWindow(step, model);
}

/** Each operation with its relative frequency. */
export const OPERATIONS: [operation: (step: Step) => Promise<unknown>, weight: number][] = [
  [followStatus, 14],
  [rollBackRelease, 5],
  [adjudicateItem, 5],
  [addExaminees, 4],
  [correctExaminee, 3],
  [toggleHold, 3],
  [releaseAnyRun, 3],
  [withdrawBatch, 2],
  [cancelRun, 2],
  [toggleAutoRelease, 2],
  [changeCut, 1],
  [closeWindow, 1],
  [startRun, 1],
  [retryRun, 1],
  [repeatRun, 1],
  [previewAdjudication, 1],
  [eraseExaminee, 1],
  [replaceLaterWindow, 1],
];
