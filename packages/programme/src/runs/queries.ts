import { type DatabaseClient, parseRunFlags, type Run } from '@itemwise/database';
import type { Page, Paging, runSchema, RunState } from '@itemwise/schemas';
import type * as z from 'zod';
import type { Actor, ServiceContext } from '../context';
import { findAssessment, findRun, findWindow, RUN_RELATIONS, type RunWithRelations } from '../lookup';
import { parseRunFailure } from './failure';

type RunDto = z.input<typeof runSchema>;

export interface RunFilter extends Paging {
  assessmentId?: string;
  windowId?: string;
  states?: RunState[];
}

export async function getRunFlags(
  db: DatabaseClient,
  assessmentId: string,
  run: Pick<Run, 'flags'>,
): Promise<RunDto['flags']> {
  const flags = parseRunFlags(run.flags);
  if (flags.length === 0) return [];
  const acknowledgedKeys = new Set(
    (await db.acknowledgement.findMany({ where: { assessmentId } })).map(({ flag }) => flag),
  );
  return flags.map((flag) => ({ ...flag, acknowledged: acknowledgedKeys.has(flag.key) }));
}

export async function toRunDto(db: DatabaseClient, run: RunWithRelations): Promise<RunDto> {
  const { name, assessmentId, assessment, release } = run.window;
  return {
    ...run,
    windowName: name,
    assessmentId,
    assessmentName: assessment.name,
    version: run.version.number,
    ...parseRunFailure(run),
    flags: await getRunFlags(db, assessmentId, run),
    released: release?.runId === run.id,
  };
}

export async function getRun({ database: { prisma } }: ServiceContext, actor: Actor, id: string): Promise<RunDto> {
  return toRunDto(prisma, await findRun(prisma, actor, id));
}

/** Newest first. */
export async function listRuns(
  { database: { prisma } }: ServiceContext,
  actor: Actor,
  filter: RunFilter,
): Promise<Page<RunDto>> {
  const { assessmentId, windowId, states, cursor, limit } = filter;
  if (assessmentId) await findAssessment(prisma, actor, assessmentId);
  if (windowId) await findWindow(prisma, actor, windowId);
  const runs = await prisma.run.findMany({
    where: {
      windowId,
      state: { in: states },
      serial: { lte: cursor ?? undefined },
      window: { assessmentId, assessment: { organisationId: actor.organisationId } },
    },
    include: RUN_RELATIONS,
    orderBy: { serial: 'desc' },
    take: limit + 1,
  });
  const entries = await Promise.all(runs.slice(0, limit).map((run) => toRunDto(prisma, run)));
  return { entries, nextCursor: runs.at(limit)?.serial ?? null };
}
