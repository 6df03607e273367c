import { computeMeanError, type GroupPath, type trendPointSchema } from '@itemwise/schemas';
import type * as z from 'zod';
import type { Actor, ServiceContext } from '../context';
import { getWindowDate } from '../windows/window-times';
import type { Totals } from './group-reader';
import { toPathPattern } from './group-store';
import { ResultReader } from './reader';
import { listReleasedWindows } from './released-windows';
import type { SucceededRun } from './source';

interface TrendFilter {
  within?: GroupPath;
  group?: { column: string; value: string };
}

function getScaleKey({ scaleRunId, summary: { reporting } }: SucceededRun): string {
  return [scaleRunId, reporting.scale.mean, reporting.scale.sd].join();
}

/** Returns undefined if the actor has no such group in the reader's run. */
async function findTotals(reader: ResultReader, { within = {}, group }: TrendFilter): Promise<Totals | undefined> {
  const groups = await reader.openGroups();
  if (group && !groups.nestedColumns.includes(group.column)) {
    const hasColumn = reader.run.summary.groups.some(({ column }) => column === group.column);
    if (!hasColumn || !toPathPattern(within, groups.nestedColumns)) return undefined;
    return (await reader.listGroups({ ...group, within, limit: 1 })).entries.at(0);
  }
  const path = group ? { ...within, [group.column]: group.value } : within;
  if (Object.keys(path).length === 0) return groups.getWholeTotals();
  const stored = await groups.findGroup(path);
  return stored && groups.toGroupSummary(stored);
}

/** Returns a point for each released window, earliest first. */
export async function getTrend(
  context: ServiceContext,
  actor: Actor,
  { assessmentId, ...filter }: TrendFilter & { assessmentId: string },
): Promise<z.input<typeof trendPointSchema>[]> {
  const isWholeWindow = !filter.group && Object.keys(filter.within ?? {}).length === 0;
  const points: z.input<typeof trendPointSchema>[] = [];
  let firstScaleKey: string | undefined;
  for (const window of await listReleasedWindows(context.database.prisma, actor, assessmentId)) {
    const reader = await ResultReader.open(context, actor, { windowId: window.id });
    const { run } = reader;
    const { reporting, population } = run.summary;
    firstScaleKey ??= getScaleKey(run);
    const totals = await findTotals(reader, filter);
    if (!totals) continue;
    const { examinees, scored, figures } = totals;
    const samplingError = computeMeanError(totals);
    const linkError = figures && isWholeWindow ? population?.meanSe : null;
    points.push({
      assessmentId,
      windowId: window.id,
      windowName: window.name,
      runId: run.id,
      at: getWindowDate(window),
      examinees,
      scored,
      figures,
      reporting,
      mean: figures?.meanScaleScore ?? null,
      meanSe: linkError ?? samplingError,
      comparable: getScaleKey(run) === firstScaleKey,
      sameCuts: JSON.stringify(reporting.cuts) === JSON.stringify((points.at(-1)?.reporting ?? reporting).cuts),
    });
  }
  return points;
}
