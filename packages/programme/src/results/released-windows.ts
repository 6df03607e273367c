import type { Assessment, DatabaseClient, Window } from '@itemwise/database';
import type { Actor } from '../context';
import { findAssessment } from '../lookup';
import { sortWindowsByDate } from '../windows/window-times';

/** The windows that have a release in force, of one assessment or of the organisation, earliest first. */
export async function listReleasedWindows(
  db: DatabaseClient,
  actor: Actor,
  assessmentId?: string,
): Promise<(Window & { assessment: Assessment })[]> {
  if (assessmentId) await findAssessment(db, actor, assessmentId);
  const where = { assessmentId, assessment: { organisationId: actor.organisationId }, releaseId: { not: null } };
  return sortWindowsByDate(await db.window.findMany({ where, include: { assessment: true } }));
}
