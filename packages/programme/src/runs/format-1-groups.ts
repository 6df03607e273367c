// A format-1 run pooled groups of the same name, and has no index of them. Its first reader upgrades it.
import { type DatabaseClient, parseGroupFigures, parseRunSummary, splitIntoChunks } from '@itemwise/database';
import type { FinishOutput } from '../compute/finish-run';
import type { RunWithRelations } from '../lookup';

export function hasUnindexedGroups({ summary }: RunWithRelations): boolean {
  return parseRunSummary(summary).groups.some(({ nested }) => nested === undefined);
}

/** If no group has a parent, the stored figures and reports are still right, and only the index is missing. */
export function canKeepStoredFigures({ groups }: FinishOutput): boolean {
  return groups.every(({ parents }) => parents.length === 0);
}

/** Stores the index in `output` with the figures that `run` has stored. The caller must hold the assessment's lock. */
export async function saveGroupIndex(tx: DatabaseClient, run: RunWithRelations, output: FinishOutput): Promise<void> {
  const { id: runId, summaryKey } = run;
  const summary = { ...parseRunSummary(run.summary), groups: output.summary.groups };
  // An erasure since `run` was read has cleared the key.
  const where = { id: runId, summaryKey, window: { erasures: run.window.erasures } };
  if ((await tx.run.updateMany({ where, data: { summary } })).count === 0) return;
  const storedGroups = await tx.groupSummary.findMany({ where: { runId } });
  const getKey = ({ column, value }: { column: string; value: string }): string => JSON.stringify([column, value]);
  const storedFigures = new Map(storedGroups.map((group) => [getKey(group), parseGroupFigures(group.figures)]));
  await tx.groupSummary.deleteMany({ where: { runId } });
  for (const chunk of splitIntoChunks(output.groups, 1_000)) {
    const data = chunk.map((group) => ({
      ...group,
      runId,
      figures: storedFigures.get(getKey(group)) ?? group.figures,
    }));
    await tx.groupSummary.createMany({ data });
  }
}
