// Test-level outputs of a run: calibration, review, diagnosis and traces.
import type { Trace } from '@itemwise/schemas';
import type { Actor, ServiceContext } from '../context';
import { findRun } from '../lookup';
import { requireSucceededRun } from '../results/source';
import {
  type FitArtefacts,
  readFitArtefact,
  readSummaryArtefact,
  readTraces,
  type SummaryArtefacts,
} from './artefacts';
import { ensureRunSummarized } from './summarization';

/** Returns null if the run does not produce the artefact, or has not produced it yet. */
export async function getFitArtefact<Name extends keyof FitArtefacts>(
  { database: { prisma } }: ServiceContext,
  actor: Actor,
  runId: string,
  name: Name,
): Promise<FitArtefacts[Name] | null> {
  return (await readFitArtefact(prisma, await findRun(prisma, actor, runId), name)) ?? null;
}

export async function getSummaryArtefact<Name extends keyof SummaryArtefacts>(
  context: ServiceContext,
  actor: Actor,
  runId: string,
  name: Name,
): Promise<SummaryArtefacts[Name] | null> {
  const { prisma } = context.database;
  const run = await findRun(prisma, actor, runId);
  requireSucceededRun(run);
  return (await readSummaryArtefact(prisma, await ensureRunSummarized(context, runId), name)) ?? null;
}

/** Empty unless the item's parameters were sampled. */
export async function getTraces(
  { database: { prisma } }: ServiceContext,
  actor: Actor,
  runId: string,
  item: string,
): Promise<Trace[]> {
  return (await readTraces(prisma, await findRun(prisma, actor, runId), item)) ?? [];
}
