import type { ExamineeResult, ResponseRecord } from '@itemwise/schemas';
import { scoreRecord } from '../compute/score-record';
import type { ScoringBasis } from '../compute/score-rows';
import type { Actor, ServiceContext } from '../context';
import { LruCache } from '../lru-cache';
import { loadScoringBasis } from '../runs/artefacts';
import { resolveResultSource, type ResultSource } from './source';

const MAX_CACHED_BASES = 16;
/** With more profiles, classifying one examinee would block the event loop. */
const MAX_INLINE_PROFILES = 1_024;

/** Keyed by run id. A run's scoring basis is immutable. */
const basisCache = new LruCache<ScoringBasis>(MAX_CACHED_BASES);

/** Scores one examinee as the run would have, and stores nothing. */
export async function scoreSingleExaminee(
  { database: { prisma }, threads }: ServiceContext,
  actor: Actor,
  request: ResultSource & { responses: ResponseRecord },
): Promise<ExamineeResult> {
  const run = await resolveResultSource(prisma, actor, request);
  const basis = await basisCache.getOrLoad(run.id, async () => ({
    ...(await loadScoringBasis(prisma, run)),
    withheld: [],
  }));

  const input = { record: request.responses, basis, reporting: run.summary.reporting };
  return (basis.model?.profileCount ?? 0) > MAX_INLINE_PROFILES
    ? threads.run('scoreRecord', input)
    : scoreRecord(input);
}
