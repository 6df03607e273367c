// A window's state follows from its inputs, its latest run on them, and the release in force.
import { type DatabaseClient, runTransaction } from '@itemwise/database';
import { hasEnded, type Message, renderMessage, type WindowStatus, type windowStatusSchema } from '@itemwise/schemas';
import type * as z from 'zod';
import { findAssessmentChanges } from '../assessments/propagation';
import { getActiveBatches, isEmptyBatchSet } from '../batches/batch-sets';
import type { Actor, ServiceContext } from '../context';
import { findAssessment, findRun, findWindow, type WindowWithRelations } from '../lookup';
import { findAutoReleaseBlocker, findReleaseBlocker } from '../releases/release-rules';
import { type CurrentRuns, findCurrentRuns, hasAllBatches, type RunWithInputs } from '../runs/current-runs';
import { parseRunFailure } from '../runs/failure';
import { findBaselineRun } from '../runs/planning';
import { toRunDto } from '../runs/queries';
import { listMissingInputs } from './missing-inputs';
import { getWindowState } from './window-times';

type Step = Pick<WindowStatus, 'state' | 'nextAction'> & { run?: RunWithInputs };

function getStoppedStep(run: RunWithInputs): Step {
  if (parseRunFailure(run).faults) return { state: 'stopped', nextAction: 'fix', run };
  return { state: 'stopped', nextAction: run.repeatable ? 'retry' : 'score', run };
}

async function findNextStep(
  db: DatabaseClient,
  window: WindowWithRelations,
  { released, latest, scored }: CurrentRuns,
  hasPending: boolean,
): Promise<Step> {
  const windowState = getWindowState(window);
  if (latest && !hasEnded(latest.state)) return { state: 'scoring', nextAction: 'wait', run: latest };
  if (windowState === 'upcoming') return { state: 'upcoming', nextAction: 'wait' };
  if (isEmptyBatchSet(getActiveBatches(window))) return { state: 'empty', nextAction: 'upload' };
  const isScored = scored !== undefined && hasAllBatches(scored, window);
  const isStopped = hasPending && !isScored && latest && latest.state !== 'succeeded' && hasAllBatches(latest, window);
  if (isStopped && (windowState === 'closed' || latest.state === 'failed')) return getStoppedStep(latest);
  if (windowState === 'open') return { state: 'collecting', nextAction: 'close' };
  if (!hasPending) return { state: 'released', nextAction: 'none' };
  if (isScored && !(await findReleaseBlocker(db, window, scored, released)))
    return { state: 'ready', nextAction: 'release', run: scored };
  return { state: 'unscored', nextAction: 'score' };
}

async function readWindowStatus(
  db: DatabaseClient,
  actor: Actor,
  windowId: string,
): Promise<z.input<typeof windowStatusSchema>> {
  const window = await findWindow(db, actor, windowId);
  const assessment = await findAssessment(db, actor, window.assessmentId);
  const currentRuns = await findCurrentRuns(db, window);
  const { released, scored } = currentRuns;
  const { examineeCount, examinees, batchChanges, basisChanges } = await listMissingInputs(db, window, released);
  const pending: Message[] = [...examinees, ...batchChanges, ...basisChanges];
  const isRecalibrated = released && scored?.recalibrate && scored.calibrationRunId !== released.calibrationRunId;
  if (isRecalibrated && !pending.some(({ code }) => code === 'pending-calibration'))
    pending.push({ code: 'pending-calibration' });
  const { run, ...step } = await findNextStep(db, window, currentRuns, pending.length > 0);
  const autoReleaseBlocker =
    assessment.autoRelease && run && step.state === 'ready' && (await findAutoReleaseBlocker(db, window, run));
  const assessmentChanges = await findAssessmentChanges(db, assessment, window);
  const resultsRun = (pending.length > 0 ? scored : released) ?? released ?? (await findBaselineRun(db, window));
  return {
    windowId,
    revision: window.revision,
    ...step,
    run: run ? await toRunDto(db, await findRun(db, actor, run.id)) : null,
    resultsRunId: resultsRun?.id ?? null,
    pending: pending.map(renderMessage),
    pendingExaminees: examineeCount,
    withheld: window.withheld,
    autoReleaseBlocker: autoReleaseBlocker ? renderMessage(autoReleaseBlocker) : null,
    assessmentChanges: assessmentChanges ? renderMessage(assessmentChanges) : null,
  };
}

/** Reads one snapshot of the database, so that a run that ends meanwhile cannot give an inconsistent answer. */
export function getWindowStatus(
  { database }: ServiceContext,
  actor: Actor,
  windowId: string,
): Promise<z.input<typeof windowStatusSchema>> {
  return runTransaction(database.prisma, (tx) => readWindowStatus(tx, actor, windowId), {
    isolationLevel: 'RepeatableRead',
  });
}
