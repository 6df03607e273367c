// Applies the changes in an assessment's versions to its windows, which may have changes of their own.
import type { Assessment, DatabaseClient, Version, Window } from '@itemwise/database';
import {
  type AssessmentDefinition,
  type AssessmentRevision,
  InputError,
  type Message,
  renderMessage,
  type RenderedMessage,
} from '@itemwise/schemas';
import { recordAuditEntry } from '../access/audit';
import type { Actor, ServiceContext } from '../context';
import {
  checkRevision,
  getVersionById,
  getVersionByNumber,
  lockAssessment,
  type ParsedVersion,
  parseVersionDefinition,
} from '../lookup';
import { commitAndDispatchRuns } from '../runs/insert-run';
import { rescoreWindow } from '../runs/planning';
import { getWindowState } from '../windows/window-times';
import { checkRunnableDefinition } from './runnable-definition';
import { listChangedPaths, mergeDefinitions } from './merge-definitions';
import { addVersion, addWindowVersion, checkWindowCompatibility, listKeptFloors, type NewVersion } from './versions';

/** Whether a window gets the change, is reported as lacking it, or has it in its own form already. */
export type WindowTreatment = 'apply' | 'report' | 'ignore' | 'has-change';

interface Change {
  actor: Actor;
  /** The definition before the change, and the assessment's version that has it. */
  base: AssessmentDefinition;
  version: ParsedVersion;
  overwrite?: boolean;
}

/** Returns the paths at which the window keeps a value of its own. Throws an `InputError` if the change does not fit. */
export async function applyChangeToWindow(
  tx: DatabaseClient,
  context: ServiceContext,
  window: Window,
  { actor, base, version, overwrite }: Change,
): Promise<string[]> {
  const current = await getVersionById(tx, window.versionId);
  const { definition, conflicts } = mergeDefinitions(base, version.definition, current.definition, overwrite);
  const harmlessRunIds = listKeptFloors(current, definition);
  if (current.windowId === null && listChangedPaths(definition, version.definition).length === 0) {
    await checkWindowCompatibility(tx, context, window, definition);
    await tx.window.update({ where: { id: window.id }, data: { versionId: version.id, revision: { increment: 1 } } });
  } else if (listChangedPaths(current.definition, definition).length > 0) {
    await addWindowVersion(tx, context, actor, window, { definition, reason: version.reason, harmlessRunIds });
  }
  return overwrite ? [] : conflicts;
}

async function propagateToWindow(
  tx: DatabaseClient,
  context: ServiceContext,
  window: Window,
  change: Change,
): Promise<Message | RenderedMessage | undefined> {
  try {
    const paths = await applyChangeToWindow(tx, context, window, change);
    return paths.length > 0 ? { code: 'window-has-other-value', parameters: { paths } } : undefined;
  } catch (error) {
    if (error instanceof InputError) return error.faults[0];
    throw error;
  }
}

/** Creates the assessment's current version, and applies its changes to the windows that `getTreatment` selects. */
export async function addAssessmentVersion(
  tx: DatabaseClient,
  context: ServiceContext,
  actor: Actor,
  { id: assessmentId, name, version: previousNumber }: Assessment,
  next: NewVersion,
  getTreatment: (window: Window) => WindowTreatment,
): Promise<AssessmentRevision> {
  const base = (await getVersionByNumber(tx, assessmentId, previousNumber)).definition;
  const version: Version = await addVersion(tx, actor, assessmentId, next);
  const number = version.number ?? 0;
  const { revision } = await tx.assessment.update({
    where: { id: assessmentId },
    data: { version: number, revision: { increment: 1 } },
  });
  const change = { actor, base, version: parseVersionDefinition(version) };
  const outcome: AssessmentRevision = { version: number, revision, windowIds: [], skippedWindows: [] };
  for (const window of await tx.window.findMany({ where: { assessmentId }, orderBy: { id: 'asc' } })) {
    const treatment = getTreatment(window);
    if (treatment === 'ignore') continue;
    let reason: Message | RenderedMessage | undefined;
    if (treatment === 'report') reason = { code: 'window-closed-before-change' };
    if (treatment === 'apply') reason = await propagateToWindow(tx, context, window, change);
    if (reason) outcome.skippedWindows.push({ windowId: window.id, name: window.name, reason: renderMessage(reason) });
    else if (window.baseVersion === previousNumber)
      await tx.window.update({ where: { id: window.id }, data: { baseVersion: number } });
    if (treatment !== 'apply') continue;
    if (!reason) outcome.windowIds.push(window.id);
    const { versionId } = await tx.window.findUniqueOrThrow({ where: { id: window.id }, select: { versionId: true } });
    if (window.closedAt && versionId !== window.versionId) await rescoreWindow(tx, context, actor, window.id);
  }
  await recordAuditEntry(tx, actor, 'assessment.revise', `Made version ${number} of "${name}".`, {
    assessmentId,
    subjectId: version.id,
  });
  return outcome;
}

export function treatOpenWindows(window: Window): WindowTreatment {
  return getWindowState(window) === 'closed' ? 'report' : 'apply';
}

export async function reviseAssessment(
  context: ServiceContext,
  actor: Actor,
  request: { assessmentId: string; definition: AssessmentDefinition; reason: string; revision?: number },
): Promise<AssessmentRevision> {
  const next = { definition: await checkRunnableDefinition(context, request.definition), reason: request.reason };
  return commitAndDispatchRuns(context, async (tx) => {
    const assessment = checkRevision(await lockAssessment(tx, actor, request.assessmentId), request.revision);
    return addAssessmentVersion(tx, context, actor, assessment, next, treatOpenWindows);
  });
}

/** Describes the changes in the assessment's versions since the window's `baseVersion` that the window lacks. */
export async function findAssessmentChanges(
  db: DatabaseClient,
  { id, version }: Assessment,
  window: Window,
): Promise<Message | undefined> {
  if (window.baseVersion === version) return undefined;
  const base = await getVersionByNumber(db, id, window.baseVersion);
  const { definition } = await getVersionByNumber(db, id, version);
  const differences = listChangedPaths((await getVersionById(db, window.versionId)).definition, definition);
  const paths = listChangedPaths(base.definition, definition).filter((path) => differences.includes(path));
  return paths.length > 0 ? { code: 'assessment-changed', parameters: { version, paths } } : undefined;
}
