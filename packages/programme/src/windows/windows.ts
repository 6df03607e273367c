import { runTransaction, type Window } from '@itemwise/database';
import { recordRunEvent } from '@itemwise/jobs';
import { type AssessmentDefinition, formatZonedTime, InputError, type windowSchema } from '@itemwise/schemas';
import type * as z from 'zod';
import { recordAuditEntry } from '../access/audit';
import { applyChangeToWindow } from '../assessments/propagation';
import { checkRunnableDefinition } from '../assessments/runnable-definition';
import { addWindowVersion, listKeptFloors } from '../assessments/versions';
import { getOnTimeBatches, isEmptyBatchSet } from '../batches/batch-sets';
import { type Actor, RequestError, type ServiceContext } from '../context';
import {
  checkRevision,
  findAssessment,
  findWindow,
  getVersionById,
  getVersionByNumber,
  lockAssessment,
  lockWindow,
  WINDOW_RELATIONS,
  type WindowWithRelations,
} from '../lookup';
import { commitAndDispatchRuns } from '../runs/insert-run';
import { addRun, rescoreWindow } from '../runs/planning';
import { parseZonedTime } from './time-zones';
import { getWindowState, sortWindowsByDate } from './window-times';

type WindowDto = z.input<typeof windowSchema>;

export interface WindowFields {
  name: string;
  timeZone: string;
  opensAt?: string | null;
  closesAt?: string | null;
}

export interface WindowWrite {
  windowId: string;
  /** The revision that the write is based on. */
  revision?: number;
}

export interface Rescoring {
  version: number;
  /** Null while there is nothing to rescore. */
  runId: string | null;
}

function toWindowDto(window: WindowWithRelations): WindowDto {
  return { ...window, state: getWindowState(window), version: window.version.number ?? 0, batches: window.batchCount };
}

function resolveWindowTimes(
  fields: Partial<WindowFields>,
  before: Pick<Window, 'timeZone' | 'opensAt' | 'closesAt'>,
): typeof before {
  const { timeZone = before.timeZone } = fields;
  const [opensAt, closesAt] = (['opensAt', 'closesAt'] as const).map((field) => {
    const time = fields[field];
    return time === undefined ? before[field] : time === null ? null : parseZonedTime(time, timeZone);
  });
  if (opensAt && closesAt && closesAt <= opensAt) throw new InputError({ code: 'window-closes-before-opening' });
  return { timeZone, opensAt, closesAt };
}

function describeTimes({ opensAt, closesAt, timeZone }: Window): string {
  const from = opensAt ? `from ${formatZonedTime(opensAt, timeZone)} ` : '';
  return `open ${from}until ${closesAt ? formatZonedTime(closesAt, timeZone) : 'someone closes it'}`;
}

export async function listWindows(
  { database: { prisma } }: ServiceContext,
  actor: Actor,
  assessmentId: string,
): Promise<WindowDto[]> {
  await findAssessment(prisma, actor, assessmentId);
  return sortWindowsByDate(await prisma.window.findMany({ where: { assessmentId }, include: WINDOW_RELATIONS })).map(
    toWindowDto,
  );
}

export async function getWindow(
  { database: { prisma } }: ServiceContext,
  actor: Actor,
  id: string,
): Promise<WindowDto> {
  return toWindowDto(await findWindow(prisma, actor, id));
}

export function createWindow(
  { database }: ServiceContext,
  actor: Actor,
  assessmentId: string,
  fields: WindowFields,
): Promise<WindowDto> {
  const times = resolveWindowTimes(fields, { timeZone: fields.timeZone, opensAt: null, closesAt: null });
  return runTransaction(database.prisma, async (tx) => {
    const assessment = await lockAssessment(tx, actor, assessmentId);
    const version = await getVersionByNumber(tx, assessmentId, assessment.version);
    const window = await tx.window.create({
      data: { assessmentId, versionId: version.id, baseVersion: assessment.version, name: fields.name, ...times },
      include: WINDOW_RELATIONS,
    });
    await recordAuditEntry(
      tx,
      actor,
      'window.create',
      `Created the window "${window.name}", ${describeTimes(window)}.`,
      {
        window,
      },
    );
    return toWindowDto(window);
  });
}

/** Updates the name and times. A future closing time reopens a closed window, whose late batches become on-time. */
export function updateWindow(
  { database }: ServiceContext,
  actor: Actor,
  id: string,
  fields: Partial<WindowFields & WindowWrite>,
): Promise<WindowDto> {
  return runTransaction(database.prisma, async (tx) => {
    const before = checkRevision(await lockWindow(tx, actor, id), fields.revision);
    const times = resolveWindowTimes(fields, before);
    const closingTimeChanged =
      fields.closesAt !== undefined && times.closesAt?.getTime() !== before.closesAt?.getTime();
    const reopens =
      closingTimeChanged &&
      getWindowState(before) === 'closed' &&
      (times.closesAt === null || times.closesAt > new Date());
    if (reopens && before.release) {
      throw new RequestError('CONFLICT', {
        code: 'released-window-cannot-reopen',
        parameters: { windowName: before.name },
      });
    }
    const window = await tx.window.update({
      where: { id },
      data: {
        name: fields.name,
        ...times,
        ...(reopens && { closedAt: null, onTimeBatches: before.batchCount }),
        revision: { increment: 1 },
      },
      include: WINDOW_RELATIONS,
    });
    await recordAuditEntry(
      tx,
      actor,
      'window.update',
      `Changed "${before.name}" to "${window.name}", ${describeTimes(window)}.`,
      {
        window,
      },
    );
    return toWindowDto(window);
  });
}

/** Closes the window, unless it has been closed, and starts its pipeline if responses came on time. */
export function closeWindow(
  context: ServiceContext,
  actor: Actor,
  id: string,
  {
    onlyIfDue = false,
    trigger = 'close',
    revision,
  }: { onlyIfDue?: boolean; trigger?: 'close' | 'analysis'; revision?: number } = {},
): Promise<{ runId: string | null }> {
  return commitAndDispatchRuns(context, async (tx) => {
    const window = checkRevision(await lockWindow(tx, actor, id), revision);
    const isDue = getWindowState(window) === 'closed';
    if (window.closedAt || (onlyIfDue && !isDue)) {
      const run = await tx.run.findFirst({ where: { windowId: id, trigger }, orderBy: { serial: 'desc' } });
      return { runId: run?.id ?? null };
    }
    const closedAt = new Date();
    await tx.window.update({
      where: { id },
      data: { closedAt, closesAt: isDue ? undefined : closedAt, revision: { increment: 1 } },
    });
    await recordAuditEntry(tx, actor, 'window.close', `Closed "${window.name}".`, { window });
    return {
      runId: isEmptyBatchSet(getOnTimeBatches(window)) ? null : await addRun(tx, context, actor, window, { trigger }),
    };
  });
}

/** Changes the definition of one window alone, such as its cut scores. */
export async function reviseWindow(
  context: ServiceContext,
  actor: Actor,
  { windowId, definition, reason, revision }: WindowWrite & { definition: AssessmentDefinition; reason: string },
): Promise<Rescoring> {
  await checkRunnableDefinition(context, definition);
  return commitAndDispatchRuns(context, async (tx) => {
    const window = checkRevision(await lockWindow(tx, actor, windowId), revision);
    const harmlessRunIds = listKeptFloors(await getVersionById(tx, window.versionId), definition);
    const version = await addWindowVersion(tx, context, actor, window, { definition, reason, harmlessRunIds });
    await recordAuditEntry(tx, actor, 'window.revise', `Made version ${version.number} for "${window.name}".`, {
      window,
      subjectId: version.id,
    });
    return { version: version.number, runId: await rescoreWindow(tx, context, actor, windowId) };
  });
}

/** Applies the assessment's changes that the window lacks, in place of its own values for the same settings. */
export function adoptAssessmentChanges(
  context: ServiceContext,
  actor: Actor,
  { windowId, revision }: WindowWrite,
): Promise<Rescoring> {
  return commitAndDispatchRuns(context, async (tx) => {
    const before = checkRevision(await lockWindow(tx, actor, windowId), revision);
    const { id, version: baseVersion } = await findAssessment(tx, actor, before.assessmentId);
    const base = (await getVersionByNumber(tx, id, before.baseVersion)).definition;
    await applyChangeToWindow(tx, context, before, {
      actor,
      base,
      version: await getVersionByNumber(tx, id, baseVersion),
      overwrite: true,
    });
    const window = await tx.window.update({
      where: { id: windowId },
      data: { baseVersion },
      include: WINDOW_RELATIONS,
    });
    await recordAuditEntry(
      tx,
      actor,
      'window.revise',
      `Applied version ${baseVersion} of the assessment to "${window.name}".`,
      { window },
    );
    const runId = window.versionId === before.versionId ? null : await rescoreWindow(tx, context, actor, windowId);
    return { version: window.version.number ?? 0, runId };
  });
}

/** Deletes a window that has no release in force, with its responses, runs and own versions. */
export function deleteWindow(
  context: ServiceContext,
  actor: Actor,
  { windowId, revision }: WindowWrite,
): Promise<void> {
  return runTransaction(context.database.prisma, async (tx) => {
    const window = checkRevision(await lockWindow(tx, actor, windowId), revision);
    if (window.release)
      throw new RequestError('CONFLICT', { code: 'window-has-release', parameters: { windowName: window.name } });
    // Other windows' runs may be anchored on a release of this window that was rolled back.
    const runs = await tx.run.findMany({ where: { windowId }, select: { id: true } });
    const anchoredRuns = await tx.run.updateManyAndReturn({
      where: { window: { assessmentId: window.assessmentId }, anchorRunIds: { hasSome: runs.map(({ id }) => id) } },
      data: { repeatable: false },
      select: { id: true },
    });
    for (const { id } of anchoredRuns)
      await recordRunEvent(tx, id, { state: 'cancelled', stage: 'Cancelled, to delete a window' });
    await tx.window.delete({ where: { id: windowId } });
    await tx.version.deleteMany({ where: { windowId } });
    await recordAuditEntry(tx, actor, 'window.delete', `Deleted the window "${window.name}".`, { window });
  });
}
