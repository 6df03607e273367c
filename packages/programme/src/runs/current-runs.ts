// Compares runs' inputs with their window's.
import type { DatabaseClient, Prisma, Version } from '@itemwise/database';
import { areEqualBatchSets, getActiveBatches, getOnTimeBatches, subtractBatches } from '../batches/batch-sets';
import type { WindowWithRelations } from '../lookup';

/** How many of a window's latest runs are examined. If none of them is current, the window is scored again. */
const MAX_RECENT_RUNS = 12;

const RUN_INPUT_QUERY = {
  omit: { shardRunIds: true, summary: true },
  include: {
    version: { select: { id: true, number: true, equivalentId: true } },
    releases: { select: { rolledBackAt: true } },
  },
} as const;

export type RunWithInputs = Prisma.RunGetPayload<typeof RUN_INPUT_QUERY>;

/** The runs that decide a window's state. Any of them may lack the latest late batches. */
export interface CurrentRuns {
  /** The run of the release in force. */
  released?: RunWithInputs;
  /** The latest run on the window's inputs, in any state. */
  latest?: RunWithInputs;
  /** The latest such run that succeeded, which may be `released`. */
  scored?: RunWithInputs;
  /** The latest succeeded run that is `released`, or differs from it only by later batches. */
  extension?: RunWithInputs;
  /** The queued and running late runs. */
  activeLateRuns: RunWithInputs[];
}

/** Equal for versions that give the same results. */
export function getVersionKey({ id, equivalentId }: Pick<Version, 'id' | 'equivalentId'>): string {
  return equivalentId ?? id;
}

/** Whether two runs give the same result to every examinee whose responses both have. */
export function haveSameBasis(left: RunWithInputs, right: RunWithInputs): boolean {
  return (
    left.calibrationRunId === right.calibrationRunId && getVersionKey(left.version) === getVersionKey(right.version)
  );
}

/** Whether every batch of the run is still active. */
export function hasOnlyActiveBatches(run: RunWithInputs, window: WindowWithRelations): boolean {
  return subtractBatches(run, getActiveBatches(window)).length === 0;
}

export function hasAllBatches(run: RunWithInputs, window: WindowWithRelations): boolean {
  return subtractBatches(getActiveBatches(window), run).length === 0;
}

/** Whether the run has the window's inputs, other than late batches that arrived after it. */
export function hasCurrentInputs(run: RunWithInputs, window: WindowWithRelations): boolean {
  return (
    getVersionKey(run.version) === getVersionKey(window.version) &&
    run.withheld.every((id) => window.withheld.includes(id)) &&
    areEqualBatchSets(getOnTimeBatches(run), getOnTimeBatches(window)) &&
    hasOnlyActiveBatches(run, window)
  );
}

export function getRunWithInputs(db: DatabaseClient, id: string): Promise<RunWithInputs> {
  return db.run.findUniqueOrThrow({ where: { id }, ...RUN_INPUT_QUERY });
}

export async function findCurrentRuns(db: DatabaseClient, window: WindowWithRelations): Promise<CurrentRuns> {
  const recentRuns = await db.run.findMany({
    where: { windowId: window.id, trigger: { notIn: ['preview', 'repeat'] }, serial: { gt: window.rollbackSerial } },
    orderBy: { serial: 'desc' },
    take: MAX_RECENT_RUNS,
    ...RUN_INPUT_QUERY,
  });
  const releasedId = window.release?.runId;
  const released =
    recentRuns.find(({ id }) => id === releasedId) ?? (releasedId ? await getRunWithInputs(db, releasedId) : undefined);
  const currentRelease = released && hasCurrentInputs(released, window) ? released : undefined;
  // A run that a later release has replaced keeps the baseline that it was released on, so it is not offered again.
  const candidates = recentRuns.filter(
    (run) =>
      run.releases.every(({ rolledBackAt }) => rolledBackAt !== null) &&
      hasCurrentInputs(run, window) &&
      (!currentRelease ||
        (run.serial > currentRelease.serial && (run.recalibrate || haveSameBasis(run, currentRelease)))),
  );
  const isExtension = (run: RunWithInputs): boolean =>
    released !== undefined &&
    run.serial > released.serial &&
    haveSameBasis(run, released) &&
    hasOnlyActiveBatches(run, window);
  return {
    released,
    latest: candidates.at(0),
    scored: candidates.find(({ state }) => state === 'succeeded') ?? currentRelease,
    extension:
      recentRuns.find((run) => run.state === 'succeeded' && isExtension(run)) ??
      (released && hasOnlyActiveBatches(released, window) ? released : undefined),
    activeLateRuns: recentRuns.filter(({ trigger, endedAt }) => trigger === 'late' && endedAt === null),
  };
}
