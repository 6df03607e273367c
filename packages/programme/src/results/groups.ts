// The procedures that read figures of groups.
import { sum } from '@itemwise/numerics';
import {
  formatGroupLabel,
  type GroupDetail,
  type GroupName,
  type GroupPath,
  type GroupSummary,
  type ItemDifference,
  MIN_GROUP_SIZE,
  type OwnGroups,
  type Page,
  type Paging,
  type RunSummary,
} from '@itemwise/schemas';
import { type Actor, requireFound, type ServiceContext } from '../context';
import type { GroupFilter } from './group-reader';
import { getGroupValues, toPathPattern } from './group-store';
import { ResultReader } from './reader';
import { listReleasedWindows } from './released-windows';
import type { ResultSource } from './source';

const MAX_GROUP_NAMES = 100;
/** `listOwnGroups` returns at most this many windows, and searches at most this many of each assessment. */
const MAX_OWN_GROUP_WINDOWS = 12;
/** Where a scope's groups are small in an assessment's latest window, this many earlier windows are searched too. */
const MAX_EARLIER_WINDOWS = 3;
/** An earlier window is listed if it has more than this many times as many of the scope's examinees. */
const MAIN_WINDOW_SIZE_RATIO = 2;

export async function getResultSummary(
  context: ServiceContext,
  actor: Actor,
  source: ResultSource,
): Promise<RunSummary & { runId: string }> {
  const reader = await ResultReader.open(context, actor, source);
  return { ...(await reader.getSummary()), runId: reader.run.id };
}

export async function listGroupSummaries(
  context: ServiceContext,
  actor: Actor,
  request: ResultSource & GroupFilter & Paging,
): Promise<Page<GroupSummary>> {
  return (await ResultReader.open(context, actor, request)).listGroups(request);
}

/** Returns the first names that match, in one source or in all released windows of `assessmentId`. */
export async function listGroupNames(
  context: ServiceContext,
  actor: Actor,
  { assessmentId, column, within = {}, search, ...source }: ResultSource & GroupFilter & { assessmentId?: string },
): Promise<{ groups: GroupName[]; complete: boolean }> {
  const windows = assessmentId ? await listReleasedWindows(context.database.prisma, actor, assessmentId) : undefined;
  const namesByKey = new Map<string, GroupName>();
  for (const each of windows?.map(({ id }) => ({ windowId: id })) ?? [source]) {
    const reader = await ResultReader.open(context, actor, each);
    const { nestedColumns } = await reader.openGroups();
    const hasColumn = reader.run.summary.groups.some((group) => group.column === column);
    if (!hasColumn || !toPathPattern(within, nestedColumns.slice(0, nestedColumns.indexOf(column) + 1))) continue;
    const { entries } = await reader.listGroups({ column, within, search, limit: MAX_GROUP_NAMES + 1 });
    for (const group of entries) namesByKey.set(JSON.stringify(getGroupValues(group)), group);
  }
  const { compare } = new Intl.Collator('en', { numeric: true });
  const names = [...namesByKey.values()].sort((a, b) => compare(formatGroupLabel(a), formatGroupLabel(b)));
  return { groups: names.slice(0, MAX_GROUP_NAMES), complete: names.length <= MAX_GROUP_NAMES };
}

export async function getGroupDetail(
  context: ServiceContext,
  actor: Actor,
  request: ResultSource & { within: GroupPath },
): Promise<GroupDetail> {
  const reader = await ResultReader.open(context, actor, request);
  const groups = await reader.openGroups();
  const group = requireFound(await groups.findGroup(request.within), 'group in these results');
  const enclosing: GroupSummary[] = [];
  for (const depth of group.parents.keys()) {
    const [parent] = await groups.findGroups(group.parents.slice(0, depth + 1), 1);
    enclosing.push(await groups.toGroupSummary(parent));
  }
  return {
    columns: groups.nestedColumns,
    group: await groups.toGroupSummary(group),
    inScope: groups.isInScope(group),
    enclosing,
    whole: await groups.getWholeTotals(),
    reporting: reader.run.summary.reporting,
  };
}

export async function listItemDifferences(
  context: ServiceContext,
  actor: Actor,
  request: ResultSource & { within: GroupPath },
): Promise<ItemDifference[]> {
  const reader = await ResultReader.open(context, actor, request);
  return requireFound(await reader.findItemDifferences(request.within), 'group in these results');
}

const countExaminees = (groups: GroupSummary[]): number => sum(groups.map(({ examinees }) => examinees));

/**
 * Returns the groups of the actor's scope, for each assessment in its latest release that has any. Latest first.
 * If those groups are small there, as in a make-up window, the latest release in which they are much larger follows.
 */
export async function listOwnGroups(context: ServiceContext, actor: Actor): Promise<OwnGroups[]> {
  const windows = actor.scope ? await listReleasedWindows(context.database.prisma, actor) : [];
  const entries: OwnGroups[] = [];
  const earlierCounts = new Map<string, number>();
  const searchedCounts = new Map<string, number>();
  for (const { id: windowId, name: windowName, assessment } of windows.toReversed()) {
    if (entries.length === MAX_OWN_GROUP_WINDOWS) break;
    const searchedCount = searchedCounts.get(assessment.id) ?? 0;
    if (searchedCount === MAX_OWN_GROUP_WINDOWS) continue;
    searchedCounts.set(assessment.id, searchedCount + 1);
    const listed = entries.findLast(({ assessmentId }) => assessmentId === assessment.id);
    const earlierCount = earlierCounts.get(assessment.id) ?? 0;
    if (listed) {
      const hasFullGroups = countExaminees(listed.groups) >= MIN_GROUP_SIZE * listed.groups.length;
      if (hasFullGroups || earlierCount === MAX_EARLIER_WINDOWS) continue;
      earlierCounts.set(assessment.id, earlierCount + 1);
    }
    const reader = await ResultReader.open(context, actor, { windowId });
    const groupReader = await reader.openGroups();
    const groups = await Promise.all((groupReader.roots ?? []).map((group) => groupReader.toGroupSummary(group)));
    if (groups.length === 0) continue;
    if (listed && countExaminees(groups) <= MAIN_WINDOW_SIZE_RATIO * countExaminees(listed.groups)) continue;
    entries.push({
      assessmentId: assessment.id,
      assessmentName: assessment.name,
      windowId,
      windowName,
      columns: groupReader.nestedColumns,
      groups,
      reporting: reader.run.summary.reporting,
    });
  }
  return entries;
}
