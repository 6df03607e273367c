import type { DatabaseClient, Prisma, Window } from '@itemwise/database';
import type { AuditCategory, Page, Paging } from '@itemwise/schemas';
import { type Actor, requireFound, type ServiceContext } from '../context';
import { findAssessment, findWindow } from '../lookup';
import { toStorableText } from '../results/search-terms';

interface AuditSubject {
  assessmentId?: string;
  window?: Pick<Window, 'id' | 'assessmentId'>;
  subjectId?: string;
  /** Whose results were read. */
  examineeIds?: string[];
}

interface AuditFilter {
  assessmentId?: string;
  windowId?: string;
  userId?: string;
  examineeId?: string;
  category?: AuditCategory;
}

const SIGN_INS = { action: { startsWith: 'session.' } };
const READS = { action: { in: ['results.read', 'results.export'] } };
const CATEGORY_FILTERS: Record<AuditCategory, Prisma.AuditEntryWhereInput> = {
  changes: { NOT: [SIGN_INS, READS] },
  'sign-ins': SIGN_INS,
  reads: READS,
};

/** Writes an audit entry in the transaction of the change. `message` must not name an examinee: erasure skips it. */
export async function recordAuditEntry(
  tx: DatabaseClient,
  actor: Actor,
  action: string,
  message: string,
  subject: AuditSubject,
): Promise<void> {
  const { window, assessmentId = window?.assessmentId, subjectId } = subject;
  const { organisationId, name, tokenId, userId } = actor;
  const examineeIds = subject.examineeIds?.map(toStorableText);
  await tx.auditEntry.createMany({
    data: {
      organisationId,
      actor: name,
      tokenId,
      userId,
      action,
      message,
      assessmentId,
      windowId: window?.id,
      subjectId,
      examineeIds,
    },
  });
}

/** Removes `examineeId` from the window's records of who read whose results. */
export async function eraseAuditReferences(tx: DatabaseClient, windowId: string, examineeId: string): Promise<void> {
  const id = toStorableText(examineeId);
  await tx.$executeRaw`
    UPDATE "AuditEntry" SET "examineeIds" = array_remove("examineeIds", ${id}::text)
    WHERE "windowId" = ${windowId}::uuid AND ${id}::text = ANY("examineeIds")`;
}

/** Newest first. */
export async function listAuditEntries(
  { database: { prisma } }: ServiceContext,
  actor: Actor,
  { assessmentId, windowId, userId, examineeId, category, cursor, limit }: Paging & AuditFilter,
): Promise<Page<Prisma.AuditEntryGetPayload<object>>> {
  if (assessmentId) await findAssessment(prisma, actor, assessmentId);
  if (windowId) await findWindow(prisma, actor, windowId);
  if (userId)
    requireFound(await prisma.user.findFirst({ where: { id: userId, organisationId: actor.organisationId } }), 'user');
  const entries = await prisma.auditEntry.findMany({
    where: {
      organisationId: actor.organisationId,
      assessmentId,
      windowId,
      userId,
      id: { lte: cursor ?? undefined },
      examineeIds: examineeId === undefined ? undefined : { has: examineeId },
      ...(category && CATEGORY_FILTERS[category]),
    },
    orderBy: { id: 'desc' },
    take: limit + 1,
  });
  return { entries: entries.slice(0, limit), nextCursor: entries.at(limit)?.id ?? null };
}
