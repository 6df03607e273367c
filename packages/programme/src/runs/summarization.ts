// A run's summary, groups and reports are a cache of its rows, less holds and erasures. A late run leaves them to its
// first reader, so that its cost follows the late rows.
import { createHash } from 'node:crypto';
import {
  type DatabaseClient,
  parseRunSummary,
  replaceArtefact,
  type Run,
  runTransaction,
  splitIntoChunks,
} from '@itemwise/database';
import type { Control } from '@itemwise/schemas';
import { loadStoredResponses } from '../batches/stored-responses';
import { compareWithBaseline, getComparisonHolds } from '../changes/compare-runs';
import type { FinishOutput } from '../compute/finish-run';
import { createServiceActor, type ServiceContext } from '../context';
import { lockAssessment, RUN_RELATIONS, type RunWithRelations } from '../lookup';
import { getRunHolds } from '../results/holds';
import { iterateResultPartPages } from '../results/parts';
import { loadScoringBasis, readFitArtefact, RUN_FILE_PREFIX } from './artefacts';
import { canKeepStoredFigures, hasUnindexedGroups, saveGroupIndex } from './format-1-groups';

const activeSummarizations = new Map<string, Promise<void>>();

function computeSummaryKey(run: RunWithRelations): string {
  const { before, after } = getComparisonHolds(run);
  const holdLists = [getRunHolds(run), before, after].map((holds) =>
    [...holds].filter((id) => !run.withheld.includes(id)).sort(),
  );
  return holdLists.flat().length === 0 ? '' : createHash('sha256').update(JSON.stringify(holdLists)).digest('hex');
}

export async function computeRunSummaries(
  context: ServiceContext,
  run: RunWithRelations,
  control: Control = {},
): Promise<FinishOutput> {
  const db = context.database.prisma;
  const { name, assessment } = run.window;
  const title = run.trigger === 'analysis' ? assessment.name : `${assessment.name}: ${name}`;
  const basis = await loadScoringBasis(db, run);
  const needsResponses = basis.definition.survey !== undefined && run.trigger !== 'preview';
  const input = {
    basis,
    stored: needsResponses ? await loadStoredResponses(db, run.windowId, run) : undefined,
    holds: getRunHolds(run),
    changes: (await compareWithBaseline(db, run))?.counts ?? null,
    fitDescription: (await readFitArtefact(db, run, 'fitDescription')) ?? '',
    report: run.trigger === 'preview' ? undefined : { title, review: await readFitArtefact(db, run, 'review') },
  };
  return context.threads.run('finishRun', input, control, iterateResultPartPages(db, run, { from: 0 }));
}

/** Deletes the figures, groups and reports of `runs`, which the next reader computes again. */
export async function deleteRunSummaries(tx: DatabaseClient, runs: Run[]): Promise<void> {
  const runId = { in: runs.map(({ id }) => id) };
  await tx.groupSummary.deleteMany({ where: { runId } });
  await tx.artefact.deleteMany({ where: { runId, name: { startsWith: RUN_FILE_PREFIX } } });
  for (const run of runs.filter(({ summary }) => summary !== null)) {
    const summary = { ...parseRunSummary(run.summary), figures: null, histogram: [], cutAccuracy: [] };
    await tx.run.updateMany({ where: { id: run.id }, data: { summary, summaryKey: null } });
  }
}

/**
 * Stores what was computed from `run`, unless an examinee has been erased since `run` was read. The caller must hold
 * the assessment's lock.
 */
export async function saveRunSummaries(
  tx: DatabaseClient,
  run: RunWithRelations,
  { artefacts, groups, summary, digest }: FinishOutput,
): Promise<void> {
  const { id: runId } = run;
  const now = await tx.run.findUniqueOrThrow({
    where: { id: runId },
    select: { baselineRunId: true, window: { select: { erasures: true } } },
  });
  const isErased = now.window.erasures !== run.window.erasures;
  const summaryKey = isErased || now.baselineRunId !== run.baselineRunId ? null : computeSummaryKey(run);
  await tx.run.updateMany({ where: { id: runId }, data: { summary, summaryKey, digest: run.digest ?? digest } });
  if (isErased) return;
  await tx.groupSummary.deleteMany({ where: { runId } });
  for (const chunk of splitIntoChunks(groups, 1_000)) {
    await tx.groupSummary.createMany({ data: chunk.map((group) => ({ ...group, runId })) });
  }
  await tx.artefact.deleteMany({ where: { runId, name: { startsWith: RUN_FILE_PREFIX } } });
  for (const [name, bytes] of Object.entries(artefacts)) await replaceArtefact(tx, runId, name, bytes);
}

async function summarizeRun(context: ServiceContext, run: RunWithRelations): Promise<void> {
  const output = await computeRunSummaries(context, run);
  const { id, organisationId } = run.window.assessment;
  await runTransaction(context.database.prisma, async (tx) => {
    await lockAssessment(tx, createServiceActor(organisationId), id);
    const isCurrent = run.summaryKey === computeSummaryKey(run);
    await (isCurrent && canKeepStoredFigures(output) ? saveGroupIndex : saveRunSummaries)(tx, run, output);
  });
}

/** Returns a succeeded run, once its stored summary, groups and reports reflect all its rows, holds and erasures. */
export async function ensureRunSummarized(context: ServiceContext, runId: string): Promise<RunWithRelations> {
  for (;;) {
    const run = await context.database.prisma.run.findUniqueOrThrow({ where: { id: runId }, include: RUN_RELATIONS });
    if (run.state !== 'succeeded' || (run.summaryKey === computeSummaryKey(run) && !hasUnindexedGroups(run)))
      return run;
    await activeSummarizations.getOrInsertComputed(runId, () =>
      summarizeRun(context, run).finally(() => activeSummarizations.delete(runId)),
    );
  }
}
