// A rollback restores the previous release, and reverts the definition changes and corrections that came with the later one.
import { type DatabaseClient, parseAdjudications, type Release, type Version } from '@itemwise/database';
import { type Message, renderMessage, type RollbackPreview } from '@itemwise/schemas';
import { recordAuditEntry } from '../access/audit';
import { mergeDefinitions } from '../assessments/merge-definitions';
import { addAssessmentVersion } from '../assessments/propagation';
import { addWindowVersion } from '../assessments/versions';
import { includesBatch, subtractBatches } from '../batches/batch-sets';
import { listDependentCorrections } from '../batches/withdrawal';
import { compareResults } from '../changes/compare-runs';
import { type Actor, RequestError, requireFound, type ServiceContext } from '../context';
import {
  checkRevision,
  findAssessment,
  findRun,
  findWindow,
  getVersionById,
  getVersionByNumber,
  lockWindow,
  parseVersionDefinition,
  type WindowWithRelations,
} from '../lookup';
import { getRunWithInputs, getVersionKey, hasCurrentInputs, type RunWithInputs } from '../runs/current-runs';
import { commitAndDispatchRuns } from '../runs/insert-run';
import { appendLateBatches } from '../runs/late-runs';
import { rescoreWindow } from '../runs/planning';
import { describeVersionChange } from '../windows/missing-inputs';
import { rebaseUnreleasedRuns } from './releases';

export interface RollbackRequest {
  releaseId: string;
  /** Keep the release's adjudications and corrections among the window's inputs. */
  keepChanges: boolean;
  revision?: number;
}

interface Reversal {
  window: WindowWithRelations;
  withdrawn: RunWithInputs;
  restored: RunWithInputs;
  changesVersion: boolean;
  /** The corrections that the release brought, and the later ones that rest on them. */
  corrections: number[];
  /** The assessment's versions that carried the release's keys, latest first. */
  carriedVersions: Version[];
}

async function findWindowId(db: DatabaseClient, { organisationId }: Actor, id: string): Promise<string> {
  return requireFound(
    await db.release.findFirst({ where: { id, window: { assessment: { organisationId } } } }),
    'release',
  ).windowId;
}

/** Returns the release in force, which must be `releaseId`, and the one that a rollback restores. */
async function findReleasePair(
  db: DatabaseClient,
  { id: windowId, release }: WindowWithRelations,
  releaseId: string,
): Promise<{ release: Release; previous: Release | null }> {
  if (release?.id !== releaseId) throw new RequestError('CONFLICT', { code: 'release-not-active' });
  const where = { windowId, rolledBackAt: null, id: { not: releaseId } };
  return { release, previous: await db.release.findFirst({ where, orderBy: { number: 'desc' } }) };
}

async function planReversal(
  db: DatabaseClient,
  window: WindowWithRelations,
  release: Release,
  previous: Release,
): Promise<Reversal> {
  const { id: windowId, assessmentId, withdrawnBatches } = window;
  const withdrawn = await getRunWithInputs(db, release.runId);
  const restored = await getRunWithInputs(db, previous.runId);
  const brought = await db.batch.findMany({
    where: {
      windowId,
      correction: true,
      number: { gt: restored.batches, lte: withdrawn.batches, notIn: withdrawnBatches },
    },
    select: { number: true },
  });
  const numbers = brought.flatMap(({ number }) => number ?? []);
  const sourceVersions = await db.version.findMany({
    where: { windowId, number: { gt: restored.version.number ?? 0, lte: withdrawn.version.number ?? 0 } },
    select: { id: true },
  });
  const changesVersion = getVersionKey(withdrawn.version) !== getVersionKey(restored.version);
  const carriedFromId = { in: changesVersion ? sourceVersions.map(({ id }) => id) : [] };
  return {
    window,
    withdrawn,
    restored,
    changesVersion,
    corrections: [...numbers, ...(await listDependentCorrections(db, window, numbers))].sort((a, b) => a - b),
    carriedVersions: await db.version.findMany({ where: { assessmentId, carriedFromId }, orderBy: { number: 'desc' } }),
  };
}

/** Undoes the release's changes to the window's definition, and keeps any that were made since. */
async function revertVersion(
  tx: DatabaseClient,
  context: ServiceContext,
  actor: Actor,
  { window, withdrawn, restored, changesVersion }: Reversal,
  reason: string,
): Promise<void> {
  if (getVersionKey(window.version) === getVersionKey(withdrawn.version)) {
    if (changesVersion) await tx.window.update({ where: { id: window.id }, data: { versionId: restored.versionId } });
    return;
  }
  const base = await getVersionById(tx, withdrawn.versionId);
  const earlier = await getVersionById(tx, restored.versionId);
  const current = await getVersionById(tx, window.versionId);
  const { definition } = mergeDefinitions(base.definition, earlier.definition, current.definition);
  // A later `holdHarmless` protects the restored results instead of the withdrawn ones.
  const isHarmless = current.harmlessRunIds.some((id) => !base.harmlessRunIds.includes(id));
  if (!changesVersion && !isHarmless) return;
  const harmlessRunIds = [...earlier.harmlessRunIds, ...(isHarmless ? [restored.id] : [])];
  await addWindowVersion(tx, context, actor, window, { definition, reason, harmlessRunIds });
}

/** Undoes carried keys in the assessment's current version, and in the other windows that have them. */
async function revertCarriedKeys(
  tx: DatabaseClient,
  context: ServiceContext,
  actor: Actor,
  { window, carriedVersions }: Reversal,
  reason: string,
): Promise<void> {
  const { assessmentId } = window;
  for (const carried of carriedVersions) {
    const number = carried.number ?? 0;
    const assessment = await findAssessment(tx, actor, assessmentId);
    const earlier = await tx.version.findFirstOrThrow({
      where: { assessmentId, windowId: null, number: { lt: number } },
      orderBy: { number: 'desc' },
    });
    const current = await getVersionByNumber(tx, assessmentId, assessment.version);
    const { definition } = mergeDefinitions(
      parseVersionDefinition(carried).definition,
      parseVersionDefinition(earlier).definition,
      current.definition,
    );
    await tx.version.update({ where: { id: carried.id }, data: { carriedFromId: null } });
    await addAssessmentVersion(
      tx,
      context,
      actor,
      assessment,
      { definition, reason },
      ({ id, baseVersion, closedAt }) => {
        if (id === window.id) return 'has-change';
        return baseVersion >= number || !closedAt || closedAt > carried.createdAt ? 'apply' : 'ignore';
      },
    );
  }
}

/** Returns whether the inputs still hold examinees or withdrawals that the release brought. */
async function revertInputs(
  tx: DatabaseClient,
  context: ServiceContext,
  actor: Actor,
  reversal: Reversal,
  reason: string,
): Promise<boolean> {
  const { window, withdrawn, restored, corrections } = reversal;
  const { id: windowId } = window;
  await revertVersion(tx, context, actor, reversal, reason);
  await revertCarriedKeys(tx, context, actor, reversal, reason);
  const lastOnTime = await tx.batch.aggregate({ where: { windowId, late: false }, _max: { number: true } });
  const lastRun = await tx.run.aggregate({ where: { windowId }, _max: { serial: true } });
  const withdrawnBatches = [...window.withdrawnBatches, ...corrections];
  await tx.window.update({
    where: { id: windowId },
    data: {
      withdrawnBatches,
      rollbackSerial: lastRun._max.serial ?? 0,
      onTimeBatches:
        window.onTimeBatches === withdrawn.onTimeBatches
          ? Math.max(restored.onTimeBatches, lastOnTime._max.number ?? 0)
          : undefined,
    },
  });
  const isActive = (batchNumber: number): boolean =>
    includesBatch({ batches: window.batchCount, withdrawnBatches }, batchNumber);
  return subtractBatches(withdrawn, restored).some(isActive) || subtractBatches(restored, withdrawn).length > 0;
}

/** Rolls back the release in force. Returns the previous release, which is in force again, or null if there is none. */
export function rollBackRelease(
  context: ServiceContext,
  actor: Actor,
  { releaseId, keepChanges, revision }: RollbackRequest,
): Promise<Release | null> {
  return commitAndDispatchRuns(context, async (tx) => {
    const window = checkRevision(await lockWindow(tx, actor, await findWindowId(tx, actor, releaseId)), revision);
    const { release, previous } = await findReleasePair(tx, window, releaseId);
    await tx.release.update({ where: { id: releaseId }, data: { rolledBackAt: new Date() } });
    await tx.window.update({
      where: { id: window.id },
      data: { releaseId: previous?.id ?? null, revision: { increment: 1 } },
    });
    const reversal = previous && !keepChanges && (await planReversal(tx, window, release, previous));
    const reason = `Rollback of release ${release.number} of "${window.name}"`;
    const keepsInputs = !reversal || (await revertInputs(tx, context, actor, reversal, reason));
    if (keepsInputs) await tx.window.update({ where: { id: window.id }, data: { autoReleasePaused: true } });
    const outcome = previous ? `Release ${previous.number} is in force again.` : 'No results are released.';
    const message = `Rolled back release ${release.number} of "${window.name}"${keepChanges ? ', and kept its changes' : ''}. ${outcome}`;
    await recordAuditEntry(tx, actor, 'release.roll-back', message, { window, subjectId: releaseId });
    if (previous) await rebaseUnreleasedRuns(tx, await getRunWithInputs(tx, previous.runId));
    if (reversal) {
      const reverted = await findWindow(tx, actor, window.id);
      await appendLateBatches(tx, actor, reverted);
      if (!hasCurrentInputs(reversal.restored, reverted)) await rescoreWindow(tx, context, actor, window.id);
    }
    return previous;
  });
}

async function describeReversal(
  db: DatabaseClient,
  { withdrawn, restored, changesVersion, corrections, carriedVersions }: Reversal,
): Promise<Message[]> {
  const messages: Message[] = changesVersion
    ? [await describeVersionChange(db, restored.versionId, withdrawn.versionId)]
    : [];
  const items = carriedVersions
    .flatMap(({ changes }) => parseAdjudications(changes))
    .flatMap((change) => ('item' in change ? change.item : []));
  if (items.length > 0) messages.push({ code: 'reverted-carried-keys', parameters: { items: [...new Set(items)] } });
  if (corrections.length > 0) messages.push({ code: 'pending-corrections', parameters: { batchNumbers: corrections } });
  return messages;
}

/** Says what rolling back the release would change for viewers, and which inputs it would revert. */
export async function previewRollback(
  { database: { prisma } }: ServiceContext,
  actor: Actor,
  releaseId: string,
): Promise<RollbackPreview> {
  const window = await findWindow(prisma, actor, await findWindowId(prisma, actor, releaseId));
  const { release, previous } = await findReleasePair(prisma, window, releaseId);
  const holds = new Set(window.withheld);
  const before = { run: await findRun(prisma, actor, release.runId), holds };
  const after = { run: previous ? await findRun(prisma, actor, previous.runId) : undefined, holds };
  const { counts, passToFail } = await compareResults(prisma, before, after, window.erasures);
  const reverted = previous
    ? await describeReversal(prisma, await planReversal(prisma, window, release, previous))
    : [];
  return {
    revision: window.revision,
    changes: counts,
    passToFail,
    restoredRelease: previous?.number ?? null,
    reverted: reverted.map(renderMessage),
  };
}
