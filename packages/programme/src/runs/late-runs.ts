// A late run keeps the results of its base run, and scores only the later batches, in one task.
import { type DatabaseClient, PART_ROWS, type Prisma } from '@itemwise/database';
import type { RunTrigger } from '@itemwise/schemas';
import type { Actor, ServiceContext } from '../context';
import { findWindow, type WindowWithRelations } from '../lookup';
import {
  type CurrentRuns,
  findCurrentRuns,
  getVersionKey,
  hasAllBatches,
  hasOnlyActiveBatches,
  haveSameBasis,
  type RunWithInputs,
} from './current-runs';
import { insertRun, type RunInputs } from './insert-run';
import { rescoreWindow } from './planning';

/** A late run that is added while another is active waits this long, and takes in the batches that arrive meanwhile. */
const COALESCING_DELAY_MS = 2_000;

function getAppendedInputs(
  window: WindowWithRelations,
  base: RunWithInputs,
): Pick<RunInputs, 'baseRunId' | 'baselineRunId' | 'batches' | 'withdrawnBatches' | 'rowCount'> {
  return {
    baseRunId: base.id,
    baselineRunId: window.release?.runId ?? base.id,
    batches: window.batchCount,
    withdrawnBatches: window.withdrawnBatches,
    rowCount: window.rowCount,
  };
}

/** Adds a run that has the results of `base` and of the window's later batches. */
function addAppendingRun(
  tx: DatabaseClient,
  actor: Actor,
  window: WindowWithRelations,
  { base, released }: { base: RunWithInputs; released?: RunWithInputs },
  { trigger, delayMs }: { trigger: RunTrigger; delayMs?: number },
): Promise<string> {
  const { onTimeBatches, anchorRunIds, unlinkedItems, calibrationRunId, scaleRunId, seed, converged, withheld } = base;
  // The findings about a released calibration have been accepted.
  const isAccepted = calibrationRunId === released?.calibrationRunId;
  const inputs: RunInputs = {
    ...getAppendedInputs(window, base),
    trigger,
    versionId: getVersionKey(base.version) === getVersionKey(window.version) ? window.versionId : base.versionId,
    onTimeBatches,
    anchorRunIds,
    unlinkedItems,
    calibrationRunId,
    scaleRunId,
    seed,
    converged,
    withheld,
    shardRows: PART_ROWS,
    recalibrate: base.recalibrate && !isAccepted,
    flags: isAccepted ? [] : (base.flags as Prisma.InputJsonValue),
  };
  return insertRun(tx, actor, window, inputs, [{ kind: 'finish', index: 0, delayMs }]);
}

/** Returns the id of the late run that adds the window's later batches to `base`, or null if there are none. */
async function appendToRun(
  tx: DatabaseClient,
  actor: Actor,
  window: WindowWithRelations,
  { released, activeLateRuns }: CurrentRuns,
  base: RunWithInputs,
): Promise<string | null> {
  if (hasAllBatches(base, window)) return null;
  const active = activeLateRuns.find((run) => haveSameBasis(run, base));
  if (active && hasAllBatches(active, window) && hasOnlyActiveBatches(active, window)) return active.id;
  if (active && active.createdAt >= window.version.createdAt) {
    // A worker sets `startedAt` before it reads the run's inputs.
    const where = { id: active.id, state: 'queued', startedAt: null } as const;
    if ((await tx.run.updateMany({ where, data: getAppendedInputs(window, base) })).count > 0) return active.id;
  }
  return addAppendingRun(
    tx,
    actor,
    window,
    { base, released },
    { trigger: 'late', delayMs: active ? COALESCING_DELAY_MS : 0 },
  );
}

/**
 * Scores a closed window's late batches on the released results, and on the unreleased ones if there are any.
 * Returns the id of the first of those runs, or null if nothing is released or no batch is late.
 */
export async function appendLateBatches(
  tx: DatabaseClient,
  actor: Actor,
  window: WindowWithRelations,
  currentRuns?: CurrentRuns,
): Promise<string | null> {
  if (!window.closedAt) return null;
  const runs = currentRuns ?? (await findCurrentRuns(tx, window));
  const { extension, scored } = runs;
  const runId = extension ? await appendToRun(tx, actor, window, runs, extension) : null;
  if (scored && !(extension && haveSameBasis(scored, extension))) await appendToRun(tx, actor, window, runs, scored);
  return runId;
}

/** Holds change no stored result, so their run keeps the window's current results if it has any. */
export async function addHoldRun(
  tx: DatabaseClient,
  context: ServiceContext,
  actor: Actor,
  windowId: string,
): Promise<string | null> {
  const window = await findWindow(tx, actor, windowId);
  const { scored, released } = await findCurrentRuns(tx, window);
  if (!scored) return rescoreWindow(tx, context, actor, windowId);
  return addAppendingRun(tx, actor, window, { base: scored, released }, { trigger: 'adjudication' });
}
