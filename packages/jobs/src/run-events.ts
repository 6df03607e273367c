import type { DatabaseClient, Prisma } from '@itemwise/database';
import { hasEnded, type RunState } from '@itemwise/schemas';

export const ACTIVE_RUN_STATES = { in: ['queued', 'running'] } satisfies Prisma.EnumRunStateFilter;

export interface RunUpdate {
  state: RunState;
  stage: string;
  /** In [0, 1]. A value below the stored progress is ignored. */
  progress?: number;
}

/**
 * Updates an active run and appends an event. Returns false if the run has ended. Event numbers come from a counter
 * in the run's row, so events commit in order.
 */
export async function recordRunEvent(
  db: DatabaseClient,
  runId: string,
  { state, stage, progress = 0 }: RunUpdate,
): Promise<boolean> {
  const insertedCount = await db.$executeRaw`
    WITH moved AS (
      UPDATE "Run" SET
        state = ${state}::"RunState", stage = ${stage}, progress = greatest(progress, ${progress}::float8),
        "eventCount" = "eventCount" + 1,
        "startedAt" = coalesce("startedAt", CASE WHEN ${state === 'running'} THEN now() END),
        "endedAt" = CASE WHEN ${hasEnded(state)} THEN now() END
      WHERE id = ${runId}::uuid AND state IN ('queued', 'running')
      RETURNING id, "eventCount", state, stage, progress
    )
    INSERT INTO "RunEvent" ("runId", number, state, stage, progress) SELECT * FROM moved`;
  return insertedCount > 0;
}
