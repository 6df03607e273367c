// Deletes the runs that were never released, once nothing depends on them.
import { type DatabaseClient, runTransaction } from '@itemwise/database';
import { createServiceActor, type ServiceContext } from '../context';
import { lockWindow, type WindowWithRelations } from '../lookup';
import { findCurrentRuns } from './current-runs';

const UNRELEASED_RUN_RETENTION_MS = 30 * 86_400_000;

interface RunReferences {
  id: string;
  isExpired: boolean;
  /** The runs that store its calibration, its anchors or its results. */
  dependencies: string[];
}

async function pruneWindowRuns(tx: DatabaseClient, window: WindowWithRelations, cutoff: Date): Promise<void> {
  const windowId = window.id;
  const runs = await tx.$queryRaw<RunReferences[]>`
    SELECT id,
      coalesce("endedAt" < ${cutoff}, false) AND NOT EXISTS (SELECT FROM "Release" WHERE "runId" = r.id) AS "isExpired",
      ARRAY(SELECT DISTINCT dependency::text FROM unnest(
        "shardRunIds" || "anchorRunIds" || "calibrationRunId" || CASE WHEN state <> 'succeeded' THEN "baseRunId" END
      ) AS dependency WHERE dependency IS NOT NULL) AS dependencies
    FROM "Run" r WHERE "windowId" = ${windowId}::uuid`;
  const { latest, scored, extension } = await findCurrentRuns(tx, window);
  const versions = await tx.version.findMany({ where: { windowId }, select: { harmlessRunIds: true } });
  const keptIds = new Set([
    ...runs.flatMap(({ id, isExpired }) => (isExpired ? [] : id)),
    ...[latest, scored, extension].flatMap((run) => run?.id ?? []),
    ...versions.flatMap(({ harmlessRunIds }) => harmlessRunIds),
  ]);
  const dependenciesById = new Map(runs.map(({ id, dependencies }) => [id, dependencies]));
  // A set's iterator also visits the values that are added during the loop.
  for (const id of keptIds) for (const dependency of dependenciesById.get(id) ?? []) keptIds.add(dependency);
  const prunedIds = runs.map(({ id }) => id).filter((id) => !keptIds.has(id));
  await tx.$executeRaw`UPDATE "Run" SET "baselineRunId" = NULL WHERE "windowId" = ${windowId}::uuid AND "baselineRunId" = ANY(${prunedIds}::uuid[])`;
  await tx.$executeRaw`DELETE FROM "Run" WHERE id = ANY(${prunedIds}::uuid[])`;
}

/** Keeps a window's current runs, and those whose calibration or results a kept run uses. */
export async function pruneUnreleasedRuns(
  { database: { prisma } }: ServiceContext,
  now: Date = new Date(),
): Promise<void> {
  const cutoff = new Date(now.getTime() - UNRELEASED_RUN_RETENTION_MS);
  const windows = await prisma.window.findMany({
    where: { runs: { some: { endedAt: { lt: cutoff }, releases: { none: {} } } } },
    select: { id: true, assessment: { select: { organisationId: true } } },
  });
  for (const { id, assessment } of windows) {
    await runTransaction(prisma, async (tx) =>
      pruneWindowRuns(tx, await lockWindow(tx, createServiceActor(assessment.organisationId), id), cutoff),
    );
  }
}
