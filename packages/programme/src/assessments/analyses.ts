// Single-call analyses: an assessment with one window, which closes after its only batch.
import { readDefinition } from '@itemwise/io';
import { resolvePackagePath } from '@itemwise/package-paths';
import { type Analysis, assessmentDefinitionSchema, type BatchPreview } from '@itemwise/schemas';
import { storeBatch } from '../batches/batches';
import type { AnalysisInput, AnalysisReading } from '../compute/read-analysis';
import { type Actor, RequestError, requireFound, type ServiceContext } from '../context';
import { findRun, findWindow } from '../lookup';
import { closeWindow, createWindow } from '../windows/windows';
import { createAssessment, deleteAssessment } from './assessments';

interface AnalysisSubmission extends AnalysisInput {
  name: string;
  windowName: string;
  trigger: 'analysis' | 'close';
}

/** Says how `submitAnalysis` would read the responses, and stores nothing. */
export async function previewAnalysis(
  context: ServiceContext,
  input: AnalysisInput,
): Promise<BatchPreview & Omit<AnalysisReading, 'batch'>> {
  const { batch, ...reading } = await context.threads.run('readAnalysis', input);
  return { ...batch.preview, duplicate: false, late: false, ...reading };
}

/** Parses the responses before any write, so that invalid input stores nothing. */
export async function submitAnalysis(
  context: ServiceContext,
  actor: Actor,
  request: AnalysisSubmission,
): Promise<Analysis & Pick<BatchPreview, 'notes'>> {
  const { name, windowName, trigger, ...input } = request;
  const { batch, definition } = await context.threads.run('readAnalysis', input);
  const { id: assessmentId } = await createAssessment(context, actor, name, definition);
  const { id: windowId } = await createWindow(context, actor, assessmentId, { name: windowName, timeZone: 'UTC' });
  await storeBatch(context, actor, await findWindow(context.database.prisma, actor, windowId), batch);
  const { runId } = await closeWindow(context, actor, windowId, { trigger });
  return { assessmentId, windowId, runId: requireFound(runId, 'run'), notes: batch.preview.notes };
}

/** Deletes an analysis that has not succeeded, unless a window, run or batch was added to it. */
export async function discardAnalysis(context: ServiceContext, actor: Actor, runId: string): Promise<void> {
  const { prisma } = context.database;
  const { trigger, state, window } = await findRun(prisma, actor, runId);
  const { assessmentId } = window;
  const relatedCounts = [
    await prisma.window.count({ where: { assessmentId } }),
    await prisma.run.count({ where: { windowId: window.id } }),
    window.batchCount,
  ];
  if (trigger !== 'analysis' || state === 'succeeded' || relatedCounts.some((count) => count > 1)) {
    throw new RequestError('CONFLICT', { code: 'analysis-not-discardable' });
  }
  await deleteAssessment(context, actor, assessmentId);
}

/** Loads the simulated example that ships with the package. */
export async function loadExample(context: ServiceContext, actor: Actor): Promise<Analysis> {
  const resolveExamplePath = (name: string): string => resolvePackagePath(`examples/${name}`);
  const definition = assessmentDefinitionSchema.parse({
    ...(await readDefinition({
      items: resolveExamplePath('items.csv'),
      qMatrix: resolveExamplePath('q-matrix.csv'),
      hierarchy: resolveExamplePath('hierarchy.csv'),
    })),
    scale: { mean: 500, sd: 100, min: 200, max: 800 },
    lowestLevel: 'Developing',
    cuts: [
      { level: 'Proficient', score: 460 },
      { level: 'Advanced', score: 590 },
    ],
    groups: ['school'],
    diagnosis: { validateQMatrix: true },
  });
  const source = { name: 'responses.csv', path: resolveExamplePath('responses.csv') };
  return submitAnalysis(context, actor, {
    name: 'Example (simulated)',
    windowName: 'First window',
    definition,
    source,
    trigger: 'close',
  });
}
