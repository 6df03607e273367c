// Lookups by id, scoped to the actor's organisation.
import { type Assessment, type DatabaseClient, parseDefinition, type Prisma, type Version } from '@itemwise/database';
import type { AssessmentDefinition } from '@itemwise/schemas';
import { type Actor, RequestError, requireFound } from './context';

export const WINDOW_RELATIONS = {
  version: { select: { id: true, number: true, equivalentId: true, createdAt: true } },
  release: true,
} as const;
export const RUN_RELATIONS = {
  version: { select: { number: true, withheld: true } },
  window: { include: { assessment: true, release: true } },
} as const;

export type WindowWithRelations = Prisma.WindowGetPayload<{ include: typeof WINDOW_RELATIONS }>;
export type RunWithRelations = Prisma.RunGetPayload<{ include: typeof RUN_RELATIONS }>;

export async function findAssessment(db: DatabaseClient, { organisationId }: Actor, id: string): Promise<Assessment> {
  return requireFound(await db.assessment.findFirst({ where: { id, organisationId } }), 'assessment');
}

export async function findWindow(
  db: DatabaseClient,
  { organisationId }: Actor,
  id: string,
): Promise<WindowWithRelations> {
  const where = { id, assessment: { organisationId } };
  return requireFound(await db.window.findFirst({ where, include: WINDOW_RELATIONS }), 'window');
}

export async function findRun(db: DatabaseClient, { organisationId }: Actor, id: string): Promise<RunWithRelations> {
  const where = { id, window: { assessment: { organisationId } } };
  return requireFound(await db.run.findFirst({ where, include: RUN_RELATIONS }), 'run');
}

/**
 * Finds the assessment and locks its row until the transaction ends. Every transaction that changes an assessment,
 * its windows or their runs takes this lock first, which serializes them.
 */
export async function lockAssessment(tx: DatabaseClient, actor: Actor, id: string): Promise<Assessment> {
  await tx.$executeRaw`
    SELECT FROM "Assessment" WHERE id = ${id}::uuid AND "organisationId" = ${actor.organisationId}::uuid
    FOR NO KEY UPDATE`;
  return findAssessment(tx, actor, id);
}

export async function lockWindow(tx: DatabaseClient, actor: Actor, id: string): Promise<WindowWithRelations> {
  await lockAssessment(tx, actor, (await findWindow(tx, actor, id)).assessmentId);
  return findWindow(tx, actor, id);
}

export async function lockRun(tx: DatabaseClient, actor: Actor, id: string): Promise<RunWithRelations> {
  await lockAssessment(tx, actor, (await findRun(tx, actor, id)).window.assessmentId);
  return findRun(tx, actor, id);
}

/** Returns the assessment or window, unless a write states another `revision` than its own. */
export function checkRevision<Entity extends { name: string; revision: number }>(
  entity: Entity,
  revision: number | undefined,
): Entity {
  if (revision === undefined || revision === entity.revision) return entity;
  throw new RequestError('CONFLICT', {
    code: 'stale-revision',
    parameters: { name: entity.name, revision: entity.revision },
  });
}

export interface ParsedVersion extends Omit<Version, 'definition'> {
  definition: AssessmentDefinition;
}

/** Parsing gives settings that a later release has added their defaults. */
export function parseVersionDefinition(version: Version): ParsedVersion {
  return { ...version, definition: parseDefinition(version.definition) };
}

export async function getVersionById(db: DatabaseClient, id: string): Promise<ParsedVersion> {
  return parseVersionDefinition(await db.version.findUniqueOrThrow({ where: { id } }));
}

export async function getVersionByNumber(
  db: DatabaseClient,
  assessmentId: string,
  number: number,
): Promise<ParsedVersion> {
  return parseVersionDefinition(
    requireFound(await db.version.findFirst({ where: { assessmentId, number } }), 'version'),
  );
}
