// Compares the service with the model. The numbers are those of the invariants in docs/programme.md.
import assert from 'node:assert/strict';
import { isDeepStrictEqual } from 'node:util';
import type { ChangeCounts, ExamineeResult } from '@itemwise/schemas';
import type { Api } from '../harness';
import { haveSameRules, ITEMS, type ModelRelease, type ProgrammeModel, type WindowModel } from './programme-model';

/** The service under test. `finishRuns` resolves when every run has ended. */
export interface ProgrammeSystem {
  admin: Api;
  analyst: Api;
  viewer: Api;
  finishRuns(): Promise<void>;
}

export async function readViewerResults({ viewer }: ProgrammeSystem, { id: windowId, releases }: WindowModel) {
  const entries = releases.length > 0 ? (await viewer.results.page.query({ windowId, limit: 1_000 })).entries : [];
  return new Map(entries.map((result) => [result.id, result]));
}

/** 2: the announced changes are those that viewers see. */
export function checkAnnouncedChanges(
  announced: ChangeCounts,
  before: Map<string, ExamineeResult>,
  after: Map<string, ExamineeResult>,
) {
  const fields = ['status', 'rawScore', 'scaleScore', 'level'];
  const pairs = [...before].flatMap(([id, result]) => (after.has(id) ? [[result, after.get(id)]] : []));
  const countPairs = (predicate) => pairs.filter(([earlier, later]) => predicate(earlier, later)).length;
  const added = after.size - pairs.length;
  const removed = before.size - pairs.length;
  const expected = {
    any: added + removed + countPairs((earlier, later) => fields.some((field) => earlier[field] !== later[field])),
    added,
    removed,
    ...Object.fromEntries(
      fields.map((field) => [field, countPairs((earlier, later) => earlier[field] !== later[field])]),
    ),
    profile: 0,
    passToFail: countPairs((earlier, later) => earlier.level === 'Pass' && later.level === 'Below'),
  };
  assert.deepEqual(announced, expected, 'Invariant 2: the announced changes');
}

/** Adds the automatic releases to the model. 3 and 5: none of them is out of date or brings back a rollback. */
async function recordAutomaticReleases({ admin }: ProgrammeSystem, model: ProgrammeModel, window: WindowModel) {
  const releases = await admin.releases.list.query({ windowId: window.id });
  for (const { id, runId } of releases.filter(({ number }) => number > window.releaseCount).reverse()) {
    const run = await admin.runs.get.query({ runId });
    assert.ok(model.autoRelease && window.closed, 'An automatic release needs autoRelease and a closed window');
    assert.ok(!window.hasRolledBackInputs, 'Invariant 3: an automatic release after a rollback');
    assert.ok(!window.isOutdated(run), 'Invariant 5: an automatic release of an outdated run');
    window.addRelease(id, run);
  }
}

/** 6: late responses move nobody else, and credit and `holdHarmless` lower nobody. */
function checkScoreMovement(window: WindowModel, previous: ModelRelease, release: ModelRelease) {
  const [earlierCells, laterCells] = [previous, release].map((snapshot) => window.listExaminees(snapshot));
  const { credited, accepted } = release.settings;
  const onlyAddsCredit =
    credited >= previous.settings.credited &&
    accepted >= previous.settings.accepted &&
    haveSameRules({ ...previous, settings: { ...previous.settings, credited, accepted } }, release);
  // Only a request for a new calibration, or other on-time responses, may give other parameters.
  const keepsParameters = release.run.calibrationRunId === previous.run.calibrationRunId;
  const isProtected = release.floors.some(({ runId }) => runId === previous.run.id);
  for (const [id, score] of release.scaleScores) {
    const earlierScore = previous.scaleScores.get(id);
    // An erased examinee has no cells in either release, so an earlier correction would be taken for no change.
    if (!laterCells.has(id)) continue;
    if (earlierScore === undefined || !isDeepStrictEqual(earlierCells.get(id), laterCells.get(id))) continue;
    if (keepsParameters && haveSameRules(previous, release))
      assert.equal(score, earlierScore, `Invariant 6: ${id} moved`);
    if ((keepsParameters && onlyAddsCredit) || isProtected) assert.ok(score >= earlierScore, `Invariant 6: ${id} fell`);
  }
}

/** 1: viewers see the release in force, less holds and erasures. 8: equal responses get equal results. 11: counts agree. */
async function checkViewerResults(system: ProgrammeSystem, window: WindowModel) {
  const release = window.releases.at(-1);
  const results = await readViewerResults(system, window);
  const view = [...results].map(([id, { carried, status, rawScore }]) => [
    id,
    { name: carried[0].value, status, rawScore },
  ]);
  assert.deepEqual(Object.fromEntries(view), window.getExpectedView(), 'Invariant 1: what viewers see');
  const scored = [...results.values()].filter(({ status }) => status === 'scored');
  const examinees = window.listExaminees(release);
  const scoreByPattern = new Map<string, number>();
  for (const { id, scaleScore, level } of scored) {
    assert.equal(level, scaleScore >= release.settings.cut ? 'Pass' : 'Below', `Invariant 1: the level of ${id}`);
    assert.equal(scaleScore, release.scaleScores.getOrInsert(id, scaleScore), `Invariant 1: the score of ${id}`);
    const pattern = ITEMS.map((item) => examinees.get(id)[item]).join();
    assert.equal(scaleScore, scoreByPattern.getOrInsert(pattern, scaleScore), `Invariant 8: the score of ${id}`);
  }
  if (window.releases.length > 1) checkScoreMovement(window, window.releases.at(-2), release);
  const summary = await system.viewer.results.summary.query({ windowId: window.id });
  assert.deepEqual([summary.examinees, summary.scored], [results.size, scored.length], 'Invariant 11: the counts');
}

/** 4: whatever is not released is shown as pending. 5: the offered run is current. 7: no run fails. */
async function checkStatus({ analyst }: ProgrammeSystem, window: WindowModel) {
  const status = await analyst.windows.status.query({ windowId: window.id });
  const release = window.releases.at(-1);
  const inputs = window.getInputs();
  const pendingIds = new Set(window.listExaminees().keys()).difference(
    window.listExaminees(release ?? { batches: [] }),
  );
  assert.equal(status.pendingExaminees, pendingIds.size, 'Invariant 4: the pending examinees');
  assert.deepEqual(new Set(status.withheld), window.holds, 'Invariant 1: the holds');
  const hasInputs = (snapshot) =>
    haveSameRules(snapshot, inputs) && isDeepStrictEqual(window.listExaminees(snapshot), window.listExaminees());
  if (!release || !hasInputs(release)) {
    assert.ok(
      status.pending.length > 0 && status.nextAction !== 'none',
      'Invariant 4: a change is not shown as pending',
    );
  }
  if (status.nextAction === 'release')
    assert.ok(hasInputs(window.getRunInputs(status.run)), 'Invariant 5: the offered run');
  assert.notEqual(status.run?.state, 'failed', `Invariant 7: ${status.run?.failure}`);
}

/** 3: a version has the rules that the model gives it, so nothing that was rolled back is among them. */
async function recordVersion({ analyst }: ProgrammeSystem, { assessmentId }: ProgrammeModel, window: WindowModel) {
  const { version: number, examinees } = await analyst.windows.get.query({ windowId: window.id });
  assert.equal(examinees, window.listExaminees().size, "Invariant 11: the window's count");
  if (!window.rulesByVersion.has(number)) {
    const {
      items,
      credits = [],
      cuts,
    } = (await analyst.assessments.version.query({ assessmentId, number })).definition;
    const settings = {
      carriedKey: items[0].key[0],
      localKey: items[1].key[0],
      dropped: items[2].status === 'dropped',
      credited: credits.some(({ item }) => item === 'q4'),
      accepted: credits.some(({ item }) => item === 'q5'),
      cut: cuts[0].score,
    };
    assert.deepEqual(settings, window.rules.settings, 'Invariant 3: the definition');
    window.rulesByVersion.set(number, window.rules);
  }
  assert.deepEqual(window.rulesByVersion.get(number).settings, window.rules.settings, 'Invariant 3: the version');
}

/** 10: windows that are shown as comparable share the parameters of an item that no operation changes. */
async function checkScale({ admin, viewer }: ProgrammeSystem, { assessmentId }: ProgrammeModel) {
  const points = (await viewer.results.trend.query({ assessmentId })).filter(({ comparable }) => comparable);
  const calibrations = await Promise.all(points.map(({ runId }) => admin.runs.calibration.query({ runId })));
  const [first, second = first] = calibrations.map(({ items }) =>
    items.slice(5).map(({ parameters }) => parameters.map(({ estimate }) => estimate).join()),
  );
  assert.ok(
    first.some((estimates) => second.includes(estimates)),
    'Invariant 10: the scale',
  );
}

export async function checkInvariants(system: ProgrammeSystem, model: ProgrammeModel) {
  for (const window of model.windows) {
    await recordVersion(system, model, window);
    await recordAutomaticReleases(system, model, window);
    if (window.releases.length > 0) await checkViewerResults(system, window);
    else await assert.rejects(system.viewer.results.page.query({ windowId: window.id }), /no released results/);
    await checkStatus(system, window);
  }
  if (model.windows.every(({ releases }) => releases.length > 0)) await checkScale(system, model);
}
