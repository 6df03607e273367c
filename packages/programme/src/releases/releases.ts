import { type DatabaseClient, parseRunFlags, type Release } from '@itemwise/database';
import { InputError, type ReleasePreview, renderMessage } from '@itemwise/schemas';
import { recordAuditEntry } from '../access/audit';
import { getActiveBatches, isEmptyBatchSet } from '../batches/batch-sets';
import { compareResults } from '../changes/compare-runs';
import { type Actor, createServiceActor, RequestError, type ServiceContext } from '../context';
import {
  checkRevision,
  findRun,
  findWindow,
  getVersionById,
  lockRun,
  WINDOW_RELATIONS,
  type WindowWithRelations,
} from '../lookup';
import { requireSucceededRun } from '../results/source';
import { findCurrentRuns, getRunWithInputs, type RunWithInputs } from '../runs/current-runs';
import { commitAndDispatchRuns } from '../runs/insert-run';
import { appendLateBatches } from '../runs/late-runs';
import { addRun } from '../runs/planning';
import { findAutoReleaseRun, findReleaseBlocker, needsLinkDecision } from './release-rules';

export interface ReleaseRequest {
  runId: string;
  note: string;
  despiteNoConvergence?: boolean;
  /** For a run whose link is doubtful: whether it stays on the scale of the earlier windows. */
  comparable?: boolean;
  revision?: number;
}

/** Adds a linked run to each closed, unreleased window whose latest run is on a scale that no released window has. */
async function linkUnreleasedWindows(
  tx: DatabaseClient,
  context: ServiceContext,
  actor: Actor,
  assessmentId: string,
): Promise<void> {
  const windows = await tx.window.findMany({
    where: { assessmentId, closedAt: { not: null }, releaseId: null, autoReleasePaused: false },
    include: { runs: { where: { trigger: { notIn: ['preview', 'repeat'] } }, orderBy: { serial: 'desc' }, take: 1 } },
  });
  for (const { runs, ...window } of windows) {
    const [run] = runs.filter(({ state }) => state !== 'cancelled');
    if (!run || isEmptyBatchSet(getActiveBatches(window))) continue;
    const isLinked =
      (await tx.window.count({ where: { assessmentId, release: { run: { scaleRunId: run.scaleRunId } } } })) > 0;
    if (!isLinked && (await getVersionById(tx, window.versionId)).definition.linking === 'anchors') {
      await addRun(tx, context, actor, window, { trigger: 'close' });
    }
  }
}

/** Makes the run in force the baseline of every run that was never released, or was rolled back. */
export async function rebaseUnreleasedRuns(tx: DatabaseClient, { id, windowId }: RunWithInputs): Promise<void> {
  await tx.run.updateMany({
    where: {
      windowId,
      trigger: { not: 'repeat' },
      releases: { none: { rolledBackAt: null } },
      OR: [{ baselineRunId: null }, { baselineRunId: { not: id } }],
    },
    data: { baselineRunId: id, summaryKey: null },
  });
}

async function activateRelease(
  tx: DatabaseClient,
  context: ServiceContext,
  actor: Actor,
  before: WindowWithRelations,
  run: RunWithInputs,
  note: string,
): Promise<Release> {
  const { windowId } = run;
  const number = (await tx.release.count({ where: { windowId } })) + 1;
  const release = await tx.release.create({ data: { windowId, runId: run.id, number, note, releasedBy: actor.name } });
  const window = await tx.window.update({
    where: { id: windowId },
    data: { releaseId: release.id, autoReleasePaused: false, revision: { increment: 1 } },
    include: WINDOW_RELATIONS,
  });
  const message = `Released the results of "${window.name}", as release ${number}, on version ${run.version.number}.`;
  await recordAuditEntry(tx, actor, 'release.create', message, { window, subjectId: release.id });
  await rebaseUnreleasedRuns(tx, run);
  if (!before.release || run.trigger !== 'late') await linkUnreleasedWindows(tx, context, actor, window.assessmentId);
  if (run.batches < window.batchCount) await appendLateBatches(tx, actor, window);
  return release;
}

async function findReleasedRun(
  db: DatabaseClient,
  { release }: WindowWithRelations,
): Promise<RunWithInputs | undefined> {
  return release ? getRunWithInputs(db, release.runId) : undefined;
}

export function releaseRun(context: ServiceContext, actor: Actor, request: ReleaseRequest): Promise<Release> {
  return commitAndDispatchRuns(context, async (tx) => {
    const { windowId } = await lockRun(tx, actor, request.runId);
    const window = checkRevision(await findWindow(tx, actor, windowId), request.revision);
    const run = await getRunWithInputs(tx, request.runId);
    const reason = await findReleaseBlocker(tx, window, run, await findReleasedRun(tx, window));
    if (reason) throw new RequestError('CONFLICT', reason);
    if (!run.converged && !request.despiteNoConvergence)
      throw new RequestError('CONFLICT', { code: 'release-not-converged' });
    if (needsLinkDecision(run) && request.comparable === undefined)
      throw new RequestError('CONFLICT', { code: 'release-link-undecided' });
    if (request.comparable === false) {
      const { calibrationRunId } = run;
      await tx.run.updateMany({ where: { windowId, calibrationRunId }, data: { scaleRunId: calibrationRunId } });
    }
    return activateRelease(tx, context, actor, window, run, request.note);
  });
}

/** Says what releasing the run would change for viewers. */
export async function previewRelease(
  { database: { prisma } }: ServiceContext,
  actor: Actor,
  runId: string,
): Promise<ReleasePreview> {
  const run = await findRun(prisma, actor, runId);
  requireSucceededRun(run);
  const window = await findWindow(prisma, actor, run.windowId);
  const inputs = await getRunWithInputs(prisma, runId);
  const blocker = await findReleaseBlocker(prisma, window, inputs, await findReleasedRun(prisma, window));
  const released = window.release ? await findRun(prisma, actor, window.release.runId) : undefined;
  const holds = new Set(window.withheld);
  const { counts, passToFail } = await compareResults(
    prisma,
    { run: released, holds },
    { run, holds },
    window.erasures,
  );
  return {
    revision: window.revision,
    changes: counts,
    passToFail,
    blocker: blocker ? renderMessage(blocker) : null,
    needsLinkDecision: needsLinkDecision(inputs),
  };
}

/**
 * After a run has ended or a flag was acknowledged, makes the automatic release if there is one, and scores the late
 * batches that no run has. The caller must hold the assessment's lock.
 */
export async function advanceWindow(
  tx: DatabaseClient,
  context: ServiceContext,
  { organisationId, autoRelease }: { organisationId: string; autoRelease: boolean },
  windowId: string,
): Promise<void> {
  const actor = createServiceActor(organisationId);
  const window = await findWindow(tx, actor, windowId);
  const currentRuns = await findCurrentRuns(tx, window);
  const run = autoRelease && (await findAutoReleaseRun(tx, window, currentRuns));
  if (run) await activateRelease(tx, context, createServiceActor(organisationId, 'Automatic release'), window, run, '');
  else await appendLateBatches(tx, actor, window, currentRuns);
}

/** Acknowledges flags for every window of the assessment, and retries the window's automatic release. */
export function acknowledgeFlags(context: ServiceContext, actor: Actor, runId: string, keys?: string[]): Promise<void> {
  return commitAndDispatchRuns(context, async (tx) => {
    const { flags, window } = await lockRun(tx, actor, runId);
    const raisedKeys = new Set(parseRunFlags(flags).map(({ key }) => key));
    const selectedKeys = keys ?? [...raisedKeys];
    const unknown = selectedKeys.find((key) => !raisedKeys.has(key));
    if (unknown !== undefined) throw new InputError({ code: 'unknown-flag', parameters: { key: unknown } });
    const data = selectedKeys.map((flag) => ({ assessmentId: window.assessmentId, flag }));
    if ((await tx.acknowledgement.createMany({ data, skipDuplicates: true })).count > 0) {
      await recordAuditEntry(tx, actor, 'flags.acknowledge', `Acknowledged: ${selectedKeys.join('; ')}.`, {
        window,
        subjectId: runId,
      });
    }
    if (window.assessment.autoRelease) await advanceWindow(tx, context, window.assessment, window.id);
  });
}

/** Newest first. */
export async function listReleases(
  { database: { prisma } }: ServiceContext,
  actor: Actor,
  windowId: string,
): Promise<Release[]> {
  await findWindow(prisma, actor, windowId);
  return prisma.release.findMany({ where: { windowId }, orderBy: { number: 'desc' } });
}
