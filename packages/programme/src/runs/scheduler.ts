// Scheduled work. Due times are stored in Postgres, so work that was due during downtime runs after a restart.
import type { Assessment, DatabaseClient } from '@itemwise/database';
import { getActiveBatches, isEmptyBatchSet } from '../batches/batch-sets';
import { createServiceActor, type ServiceContext } from '../context';
import { lockAssessment, WINDOW_RELATIONS, type WindowWithRelations } from '../lookup';
import { getNextScheduledTime } from '../windows/time-zones';
import { closeWindow } from '../windows/windows';
import { findCurrentRuns, hasAllBatches } from './current-runs';
import { commitAndDispatchRuns } from './insert-run';
import { addRun } from './planning';
import { pruneUnreleasedRuns } from './pruning';

const DAY_MS = 86_400_000;

/** Closes the windows whose closing time has passed. A failure goes to `onError` and does not block other windows. */
export async function closeDueWindows(context: ServiceContext, onError: (error: unknown) => void): Promise<void> {
  const due = await context.database.prisma.window.findMany({
    where: { closedAt: null, closesAt: { lte: new Date() } },
    include: { assessment: true },
    orderBy: { closesAt: 'asc' },
  });
  for (const { id, assessment } of due) {
    await closeWindow(context, createServiceActor(assessment.organisationId), id, { onlyIfDue: true }).catch(onError);
  }
}

/** Whether the window has batches, and no run that was not cancelled has had its current inputs. */
async function hasUnprocessedInputs(tx: DatabaseClient, window: WindowWithRelations): Promise<boolean> {
  if (isEmptyBatchSet(getActiveBatches(window))) return false;
  const { latest, scored } = await findCurrentRuns(tx, window);
  return ![latest, scored].some((run) => run && run.state !== 'cancelled' && hasAllBatches(run, window));
}

async function rescoreChangedWindows(
  tx: DatabaseClient,
  context: ServiceContext,
  { id, organisationId }: Assessment,
  now: Date,
): Promise<void> {
  const actor = createServiceActor(organisationId, 'Schedule');
  const { cron, cronTimeZone: timeZone, rescoreAt } = await lockAssessment(tx, actor, id);
  if (!cron || !timeZone || !rescoreAt || rescoreAt > now) return;
  await tx.assessment.update({ where: { id }, data: { rescoreAt: getNextScheduledTime({ cron, timeZone }, now) } });
  for (const window of await tx.window.findMany({ where: { assessmentId: id }, include: WINDOW_RELATIONS })) {
    if (await hasUnprocessedInputs(tx, window)) await addRun(tx, context, actor, window, { trigger: 'schedule' });
  }
}

export async function runDueSchedules(
  context: ServiceContext,
  onError: (error: unknown) => void,
  now: Date = new Date(),
): Promise<void> {
  for (const assessment of await context.database.prisma.assessment.findMany({ where: { rescoreAt: { lte: now } } })) {
    await commitAndDispatchRuns(context, (tx) => rescoreChangedWindows(tx, context, assessment, now)).catch(onError);
  }
}

/** Deletes expired previews, runs and sessions, and the partial writes of interrupted processes. */
export async function deleteExpiredRecords(context: ServiceContext): Promise<void> {
  const { prisma } = context.database;
  const expired = { lt: new Date(Date.now() - DAY_MS) };
  await prisma.version.deleteMany({ where: { number: null, createdAt: expired } });
  await prisma.batch.deleteMany({ where: { number: null, createdAt: expired } });
  await prisma.artefact.deleteMany({ where: { name: null, run: { endedAt: expired } } });
  await prisma.session.deleteMany({ where: { expiresAt: { lt: new Date() } } });
  await prisma.process.deleteMany({ where: { seenAt: expired } });
  await pruneUnreleasedRuns(context);
}
