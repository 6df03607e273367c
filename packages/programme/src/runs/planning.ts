// Resolves a run's inputs. They are fixed when the run starts, so that it is reproducible.
import { isDeepStrictEqual } from 'node:util';
import type { DatabaseClient, Run, TaskKind, Window } from '@itemwise/database';
import type { AssessmentDefinition, RunTrigger } from '@itemwise/schemas';
import { hasSameAnalysisSettings } from '../assessments/definitions';
import { areEqualBatchSets, getActiveBatches, getOnTimeBatches, isEmptyBatchSet } from '../batches/batch-sets';
import { type Actor, RequestError, type ServiceContext } from '../context';
import { findWindow, getVersionById } from '../lookup';
import { sortWindowsByDate } from '../windows/window-times';
import { insertRun, type PlannedTask, type RunInputs } from './insert-run';

export interface RunRequest {
  trigger: RunTrigger;
  /** Overrides the window's version. */
  versionId?: string;
  /** Re-estimate every item, instead of reusing or anchoring on the window's released calibration. */
  recalibrate?: boolean;
}

type ScaleSource = Pick<RunInputs, 'anchorRunIds' | 'unlinkedItems' | 'calibrationRunId' | 'scaleRunId' | 'converged'>;
type ReleasedRun = Pick<Run, 'versionId' | 'calibrationRunId' | 'scaleRunId'>;

/** Returns the released runs of the assessment's other windows: earlier windows, latest first, and then later ones. */
export async function findOtherReleasedRuns(db: DatabaseClient, window: Window): Promise<ReleasedRun[]> {
  const run = { select: { versionId: true, calibrationRunId: true, scaleRunId: true } };
  const windows = sortWindowsByDate(
    await db.window.findMany({
      where: { assessmentId: window.assessmentId },
      include: { release: { include: { run } } },
    }),
  );
  const windowIndex = windows.findIndex(({ id }) => id === window.id);
  return [...windows.slice(0, windowIndex).reverse(), ...windows.slice(windowIndex + 1)].flatMap(
    ({ release }) => release?.run ?? [],
  );
}

function planTasks({ calibration }: AssessmentDefinition, inputs: RunInputs): PlannedTask[] {
  const calibrates = inputs.calibrationRunId === undefined;
  const sampled = calibrates && calibration.method === 'mcmc';
  const counts: Record<TaskKind, number> = {
    plan: Number(sampled),
    chain: sampled ? calibration.chains : 0,
    calibrate: Number(calibrates),
    score: Math.ceil(inputs.rowCount / inputs.shardRows),
    finish: 1,
  };
  return Object.entries(counts).flatMap(([kind, length]) =>
    Array.from({ length }, (_, index) => ({ kind: kind as TaskKind, index })),
  );
}

/** Lists the items that have credit in the first of `runs` that has them. Their parameters describe a faulty item. */
export async function listCreditedItems(db: DatabaseClient, runs: Pick<Run, 'versionId'>[]): Promise<string[]> {
  const isCreditedByItem = new Map<string, boolean>();
  for (const { versionId } of runs) {
    const { items = [], credits = [] } = (await getVersionById(db, versionId)).definition;
    for (const { item } of credits) isCreditedByItem.getOrInsert(item, true);
    for (const { name } of items) isCreditedByItem.getOrInsert(name, false);
  }
  return [...isCreditedByItem].flatMap(([name, isCredited]) => (isCredited ? name : []));
}

/**
 * Selects the source of a run's scale. A released calibration of the same responses is reused if the analysis
 * settings are unchanged, and otherwise anchors the unchanged items, which minimizes score changes.
 */
async function resolveScaleSource(
  tx: DatabaseClient,
  window: Window,
  definition: AssessmentDefinition,
  releasedRun: Run | null,
): Promise<ScaleSource> {
  if (releasedRun) {
    const before = (await getVersionById(tx, releasedRun.versionId)).definition;
    const { anchorRunIds, unlinkedItems, calibrationRunId, scaleRunId, converged } = releasedRun;
    if (hasSameAnalysisSettings(before, definition))
      return { anchorRunIds, unlinkedItems, calibrationRunId, scaleRunId, converged };
    const [fitBefore, fitNow] = [before, definition].map(({ calibration, anchors, linking, blank, missing, forms }) => [
      calibration,
      anchors,
      linking,
      blank,
      missing,
      forms,
    ]);
    if (isDeepStrictEqual(fitBefore, fitNow)) return { anchorRunIds: [calibrationRunId], scaleRunId };
  }
  const otherReleasedRuns = definition.linking === 'anchors' ? await findOtherReleasedRuns(tx, window) : [];
  const scaleRunId = otherReleasedRuns.at(0)?.scaleRunId;
  const anchorRuns = otherReleasedRuns.filter((run) => run.scaleRunId === scaleRunId);
  const anchorRunIds = anchorRuns.map((run) => run.calibrationRunId);
  return { anchorRunIds, unlinkedItems: await listCreditedItems(tx, anchorRuns), scaleRunId };
}

/** Finds the run that changes are counted from: the released one, or else the latest that succeeded. */
export function findBaselineRun(db: DatabaseClient, { id: windowId, releaseId }: Window): Promise<Run | null> {
  if (releaseId) return db.run.findFirst({ where: { releases: { some: { id: releaseId } } } });
  return db.run.findFirst({
    where: { windowId, state: 'succeeded', trigger: { notIn: ['preview', 'repeat'] } },
    orderBy: { serial: 'desc' },
  });
}

/** Adds a run of the whole pipeline to a locked window. */
export async function addRun(
  tx: DatabaseClient,
  { shardRows }: ServiceContext,
  actor: Actor,
  window: Window,
  { trigger, versionId = window.versionId, recalibrate = false }: RunRequest,
): Promise<string> {
  const activeBatches = getActiveBatches(window);
  if (isEmptyBatchSet(activeBatches))
    throw new RequestError('CONFLICT', { code: 'window-has-no-responses', parameters: { windowName: window.name } });
  // If no active batch arrived on time, the run calibrates on all current batches.
  const onTimeBatches = isEmptyBatchSet(getOnTimeBatches(window)) ? window.batchCount : window.onTimeBatches;
  await tx.window.updateMany({ where: { id: window.id }, data: { onTimeBatches } });
  const baseline = await findBaselineRun(tx, window);
  const isReusable =
    baseline &&
    window.releaseId &&
    !recalibrate &&
    areEqualBatchSets(getOnTimeBatches(baseline), getOnTimeBatches({ ...window, onTimeBatches }));
  const { definition } = await getVersionById(tx, versionId);
  const inputs: RunInputs = {
    trigger,
    versionId,
    ...activeBatches,
    onTimeBatches,
    recalibrate,
    rowCount: window.rowCount,
    baselineRunId: baseline?.id,
    shardRows,
    seed: definition.calibration.seed,
    ...(await resolveScaleSource(tx, window, definition, isReusable ? baseline : null)),
  };
  return insertRun(tx, actor, window, inputs, planTasks(definition, inputs));
}

/** Rescores a window whose inputs have changed, if it has closed or has been scored before. */
export async function rescoreWindow(
  tx: DatabaseClient,
  context: ServiceContext,
  actor: Actor,
  windowId: string,
): Promise<string | null> {
  const window = await findWindow(tx, actor, windowId);
  const hasRuns = (await tx.run.count({ where: { windowId, trigger: { not: 'preview' } } })) > 0;
  if (isEmptyBatchSet(getActiveBatches(window)) || !(hasRuns || window.closedAt)) return null;
  return addRun(tx, context, actor, window, { trigger: 'adjudication' });
}

export async function addRepeatRun(
  tx: DatabaseClient,
  { shardRows }: ServiceContext,
  actor: Actor,
  window: Window,
  run: Run,
): Promise<string> {
  const {
    id,
    versionId,
    batches,
    withdrawnBatches,
    withheld,
    onTimeBatches,
    rowCount,
    anchorRunIds,
    unlinkedItems,
    scaleRunId,
    seed,
  } = run;
  const inputs: RunInputs = {
    trigger: 'repeat',
    versionId,
    batches,
    withdrawnBatches,
    withheld,
    onTimeBatches,
    rowCount,
    anchorRunIds,
    unlinkedItems,
    scaleRunId,
    seed,
    shardRows,
    baselineRunId: id,
    repeatsRunId: id,
    ...(run.calibrationRunId !== id && { calibrationRunId: run.calibrationRunId, converged: run.converged }),
  };
  return insertRun(tx, actor, window, inputs, planTasks((await getVersionById(tx, versionId)).definition, inputs));
}
