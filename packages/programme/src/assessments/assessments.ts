import { type Assessment, type DatabaseClient, runTransaction, serializeDefinition } from '@itemwise/database';
import type { AssessmentDefinition, assessmentSchema, Schedule } from '@itemwise/schemas';
import type * as z from 'zod';
import { recordAuditEntry } from '../access/audit';
import type { Actor, ServiceContext } from '../context';
import { checkRevision, findAssessment, lockAssessment } from '../lookup';
import { listScheduledTimes, listTimesAfter } from '../windows/time-zones';
import { checkRunnableDefinition } from './runnable-definition';

type AssessmentDto = z.input<typeof assessmentSchema>;

export interface AssessmentChange {
  name?: string;
  autoRelease?: boolean;
  schedule?: Schedule | null;
  revision?: number;
}

async function toAssessmentDto(db: DatabaseClient, assessment: Assessment): Promise<AssessmentDto> {
  const { id, cron, cronTimeZone: timeZone, rescoreAt: nextAt } = assessment;
  return {
    ...assessment,
    schedule:
      cron && timeZone && nextAt
        ? { cron, timeZone, nextAt, nextTimes: [nextAt, ...listTimesAfter({ cron, timeZone }, nextAt, 2)] }
        : null,
    windows: await db.window.count({ where: { assessmentId: id } }),
  };
}

export async function listAssessments(
  { database: { prisma } }: ServiceContext,
  { organisationId }: Actor,
): Promise<AssessmentDto[]> {
  const assessments = await prisma.assessment.findMany({ where: { organisationId }, orderBy: { id: 'desc' } });
  return Promise.all(assessments.map((assessment) => toAssessmentDto(prisma, assessment)));
}

export async function getAssessment(
  { database: { prisma } }: ServiceContext,
  actor: Actor,
  id: string,
): Promise<AssessmentDto> {
  return toAssessmentDto(prisma, await findAssessment(prisma, actor, id));
}

export async function createAssessment(
  context: ServiceContext,
  actor: Actor,
  name: string,
  definition: AssessmentDefinition,
): Promise<AssessmentDto> {
  const initialVersion = {
    number: 1,
    definition: serializeDefinition(await checkRunnableDefinition(context, definition)),
    reason: 'First version',
    createdBy: actor.name,
  };
  return runTransaction(context.database.prisma, async (tx) => {
    const assessment = await tx.assessment.create({
      data: { organisationId: actor.organisationId, name, versions: { create: { ...initialVersion, withheld: [] } } },
    });
    await recordAuditEntry(tx, actor, 'assessment.create', `Created the assessment "${name}".`, {
      assessmentId: assessment.id,
    });
    return toAssessmentDto(tx, assessment);
  });
}

export function updateAssessment(
  { database }: ServiceContext,
  actor: Actor,
  id: string,
  change: AssessmentChange,
): Promise<AssessmentDto> {
  const { name, autoRelease, schedule } = change;
  const scheduleFields = schedule !== undefined && {
    cron: schedule?.cron ?? null,
    cronTimeZone: schedule?.timeZone ?? null,
    rescoreAt: schedule && listScheduledTimes(schedule)[0],
  };
  const changeDescriptions = [
    name !== undefined && `named it "${name}"`,
    autoRelease !== undefined && `turned automatic release ${autoRelease ? 'on' : 'off'}`,
    scheduleFields &&
      (schedule ? `scheduled rescoring at "${schedule.cron}" (${schedule.timeZone})` : 'removed its schedule'),
  ].filter(Boolean);
  return runTransaction(database.prisma, async (tx) => {
    const before = checkRevision(await lockAssessment(tx, actor, id), change.revision);
    if (changeDescriptions.length === 0) return toAssessmentDto(tx, before);
    await recordAuditEntry(
      tx,
      actor,
      'assessment.update',
      `Changed "${before.name}": ${changeDescriptions.join('; ')}.`,
      { assessmentId: id },
    );
    return toAssessmentDto(
      tx,
      await tx.assessment.update({
        where: { id },
        data: { name, autoRelease, ...scheduleFields, revision: { increment: 1 } },
      }),
    );
  });
}

/** Removes the assessment with all its responses and results. The audit log keeps its entries. */
export function deleteAssessment(
  { database }: ServiceContext,
  actor: Actor,
  id: string,
  revision?: number,
): Promise<void> {
  return runTransaction(database.prisma, async (tx) => {
    const { name } = checkRevision(await lockAssessment(tx, actor, id), revision);
    await tx.assessment.delete({ where: { id } });
    await recordAuditEntry(tx, actor, 'assessment.delete', `Deleted the assessment "${name}".`, { assessmentId: id });
  });
}
