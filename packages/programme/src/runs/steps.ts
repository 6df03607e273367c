// Task handlers. Each reads from Postgres, computes in a worker thread and writes back, and must be idempotent.
import {
  type Assessment,
  type DatabaseClient,
  PART_ROWS,
  readArtefact,
  runTransaction,
  type SearchablePart,
  splitIntoChunks,
  type TaskKind,
  writeArtefact,
  writeResultParts,
} from '@itemwise/database';
import { completeTask, lockLease, recordRunEvent, type TaskLease } from '@itemwise/jobs';
import type { Control } from '@itemwise/schemas';
import { getOnTimeBatches } from '../batches/batch-sets';
import { loadStoredResponses } from '../batches/stored-responses';
import type { CalibrationInput } from '../compute/calibrate-window';
import { createServiceActor, requireFound, type ServiceContext } from '../context';
import { getVersionById, lockAssessment, type ParsedVersion, RUN_RELATIONS, type RunWithRelations } from '../lookup';
import { advanceWindow } from '../releases/releases';
import { appendResults } from './append-results';
import { type Artefacts, CHAIN_PREFIX, loadScoringBasis, readFitArtefact, readRunCalibration } from './artefacts';
import { commitAndDispatchRuns } from './insert-run';
import { computeRunSummaries, saveRunSummaries } from './summarization';

const PROGRESS_INTERVAL_MS = 250;

/** The progress interval and the initial stage name of each task kind. */
const STAGES: Record<TaskKind, { from: number; to: number; name: string }> = {
  plan: { from: 0, to: 0.05, name: 'Checking the responses' },
  chain: { from: 0.05, to: 0.5, name: 'Sampling' },
  calibrate: { from: 0, to: 0.6, name: 'Checking the responses' },
  score: { from: 0.6, to: 0.95, name: 'Scoring' },
  finish: { from: 0.95, to: 1, name: 'Summarising' },
};

interface TaskContext {
  context: ServiceContext;
  db: DatabaseClient;
  lease: TaskLease;
  run: RunWithRelations;
  version: ParsedVersion;
  control: Control;
}

/** Writes to make in the transaction that completes the task. For `finish`, it has locked `assessment`. */
type CommitAction = ((tx: DatabaseClient, assessment?: Assessment) => Promise<void>) | undefined;

async function saveArtefacts({ context, run }: TaskContext, artefacts: Artefacts): Promise<void> {
  for (const [name, bytes] of Object.entries(artefacts)) await writeArtefact(context.database, run.id, name, bytes);
}

async function loadCalibrationInput({ db, run, version }: TaskContext): Promise<CalibrationInput> {
  const earlier = [];
  const earlierDiagnoses = [];
  for (const calibrationRunId of run.anchorRunIds) {
    earlier.push(await readRunCalibration(db, { calibrationRunId }));
    earlierDiagnoses.push(await readFitArtefact(db, { calibrationRunId }, 'diagnosis'));
  }
  return {
    stored: await loadStoredResponses(db, run.windowId, getOnTimeBatches(run)),
    definition: version.definition,
    earlier,
    earlierDiagnoses: earlierDiagnoses.filter((model) => model !== undefined),
    unlinkedItems: run.unlinkedItems,
    isSelfAnchored:
      earlier.length > 0 &&
      (await db.run.count({ where: { id: { in: run.anchorRunIds }, windowId: run.windowId } })) > 0,
  };
}

async function runPlanTask(task: TaskContext): Promise<CommitAction> {
  await saveArtefacts(
    task,
    await task.context.threads.run('planSampling', await loadCalibrationInput(task), task.control),
  );
  return undefined;
}

async function runChainTask(task: TaskContext): Promise<CommitAction> {
  const { context, db, run, lease, control } = task;
  const plan = await readFitArtefact(db, run, 'plan');
  // A window that is scored on released parameters has no plan.
  if (!plan) return undefined;
  const input = { ...(await loadCalibrationInput(task)), plan, chain: lease.index };
  await saveArtefacts(task, await context.threads.run('sampleChain', input, control));
  return undefined;
}

async function runCalibrateTask(task: TaskContext): Promise<CommitAction> {
  const { context, db, run, control } = task;
  const chainPlan = await readFitArtefact(db, run, 'plan');
  const chains: Uint8Array[] = [];
  while (chainPlan && chains.length < chainPlan.chains)
    chains.push(requireFound(await readArtefact(db, run.id, CHAIN_PREFIX + chains.length), 'chain'));
  const input = { ...(await loadCalibrationInput(task)), sampled: chainPlan && { plan: chainPlan, chains } };
  const { artefacts, ...findings } = await context.threads.run('calibrateWindow', input, control);
  await saveArtefacts(task, artefacts);
  return async (tx) => {
    await tx.run.updateMany({ where: { id: run.id }, data: findings });
    await tx.artefact.deleteMany({ where: { runId: run.id, name: { startsWith: CHAIN_PREFIX } } });
  };
}

async function saveResultParts({ context, lease, run }: TaskContext, parts: SearchablePart[]): Promise<void> {
  for (const chunk of splitIntoChunks(parts, 40)) {
    await runTransaction(context.database.prisma, async (tx) => {
      await lockLease(tx, lease);
      await writeResultParts(tx, run.id, chunk);
    });
  }
}

async function runScoreTask(task: TaskContext): Promise<CommitAction> {
  const { context, db, lease, run, control } = task;
  const from = lease.index * run.shardRows;
  const to = Math.min(from + run.shardRows, run.rowCount);
  const input = {
    basis: await loadScoringBasis(db, run),
    stored: await loadStoredResponses(db, run.windowId, run, { from, to }),
    partIndices: Array.from({ length: Math.ceil((to - from) / PART_ROWS) }, (_, k) => from / PART_ROWS + k),
  };
  // Shards run concurrently, so each uses one thread.
  await saveResultParts(task, await context.threads.run('scoreShard', input, { signal: control.signal, threads: 1 }));
  return undefined;
}

/** The run keeps its base's summary, for the reporting scale and the group columns, until `ensureRunSummarized`. */
async function appendToBaseRun(task: TaskContext, baseRunId: string): Promise<CommitAction> {
  const { context, db, run, control } = task;
  const base = await db.run.findUniqueOrThrow({ where: { id: baseRunId } });
  const shardRunIds = await appendResults(context, run, base, (parts) => saveResultParts(task, parts), control);
  return async (tx) => {
    await tx.run.updateMany({ where: { id: run.id }, data: { shardRunIds, summary: base.summary ?? undefined } });
  };
}

async function summarizeShards({ context, db, run, control }: TaskContext): Promise<CommitAction> {
  const output = await computeRunSummaries(context, run, control);
  const repeated = run.repeatsRunId ? await db.run.findUnique({ where: { id: run.repeatsRunId } }) : null;
  return async (tx) => {
    await saveRunSummaries(tx, run, output);
    if (repeated)
      await tx.run.updateMany({ where: { id: run.id }, data: { reproduced: repeated.digest === output.digest } });
  };
}

async function runFinishTask(task: TaskContext): Promise<CommitAction> {
  const { context, run } = task;
  const saveResults = await (run.baseRunId ? appendToBaseRun(task, run.baseRunId) : summarizeShards(task));
  return async (tx, assessment) => {
    await saveResults?.(tx);
    await recordRunEvent(tx, run.id, { state: 'succeeded', stage: 'Done', progress: 1 });
    if (assessment && run.trigger !== 'preview' && run.trigger !== 'repeat')
      await advanceWindow(tx, context, assessment, run.windowId);
  };
}

const TASK_HANDLERS: Record<TaskKind, (task: TaskContext) => Promise<CommitAction>> = {
  plan: runPlanTask,
  chain: runChainTask,
  calibrate: runCalibrateTask,
  score: runScoreTask,
  finish: runFinishTask,
};

/** Executes a leased task, and marks it done. */
export async function performTask(
  context: ServiceContext,
  lease: TaskLease,
  { signal, threads }: Control,
): Promise<void> {
  const db = context.database.prisma;
  const { runId, kind } = lease;
  const siblings = await db.task.findMany({ where: { runId, kind }, select: { state: true } });
  const doneCount = siblings.filter(({ state }) => state === 'done').length;
  const { from, to, name } = STAGES[kind];
  let reportedAt = Date.now();
  const reportProgress = (stage: string, fraction: number): Promise<boolean> => {
    reportedAt = Date.now();
    return recordRunEvent(db, runId, {
      state: 'running',
      stage,
      progress: from + ((to - from) * (doneCount + fraction)) / siblings.length,
    });
  };
  // Once the run has started, no late batch joins it, so its inputs are read after this.
  await reportProgress(name, 0);
  const run = await db.run.findUniqueOrThrow({ where: { id: runId }, include: RUN_RELATIONS });
  const onProgress: Control['onProgress'] = ({ stage, fraction }) => {
    // Progress writes are best-effort. A connection error surfaces in the task's next query.
    if (Date.now() - reportedAt >= PROGRESS_INTERVAL_MS && !signal?.aborted)
      reportProgress(stage, fraction).catch(() => {});
  };

  const version = await getVersionById(db, run.versionId);
  const commitAction = await TASK_HANDLERS[kind]({
    context,
    db,
    lease,
    run,
    version,
    control: { signal, threads, onProgress },
  });
  const { id, organisationId } = run.window.assessment;
  await commitAndDispatchRuns(context, async (tx) => {
    const assessment = kind === 'finish' ? await lockAssessment(tx, createServiceActor(organisationId), id) : undefined;
    await completeTask(tx, lease);
    await commitAction?.(tx, assessment);
  });
}
