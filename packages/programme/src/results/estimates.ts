// Reads a run's population estimates, under the rules for the figures of groups.
import {
  type DimensionEstimates,
  hasRole,
  isSameColumn,
  type SurveyEstimates,
  type SurveyView,
} from '@itemwise/schemas';
import type { Actor, ServiceContext } from '../context';
import { readSurveyArtefacts } from '../runs/artefacts';
import { ResultReader } from './reader';
import { toStorableText } from './search-terms';
import type { ResultSource } from './source';

type GroupName = Pick<SurveyEstimates['groupNames'][number], 'value' | 'parents'>;

const getGroupKey = ({ value, parents = [] }: GroupName): string =>
  JSON.stringify([...parents, value].map(toStorableText));

/** For each group that the viewer may list, whether they may have its figures. */
async function loadGroupVisibility(
  reader: ResultReader,
  { groupColumn = '' }: SurveyEstimates,
): Promise<Map<string, boolean>> {
  const groups = await reader.openGroups();
  const entry = (await reader.getSummary()).groups.find(({ column }) => isSameColumn(column, groupColumn));
  // The estimates of a crossed group cover the whole window, and so reach beyond a scope.
  if (!entry || (groups.roots && !entry.nested)) return new Map();
  const { entries } = await groups.listGroups({ column: entry.column, limit: entry.values });
  return new Map(entries.map((group) => [getGroupKey(group), group.figures !== null]));
}

/** The regression and the warnings concern columns and small categories that viewers do not see. */
async function restrictEstimates(reader: ResultReader, estimates: SurveyEstimates): Promise<SurveyEstimates> {
  const visibility = await loadGroupVisibility(reader, estimates);
  const isOverallVisible = (await reader.getSummary()).figures !== null;
  const keys = estimates.groupNames.map(getGroupKey);
  const listed = [...keys.keys()].filter((g) => visibility.has(keys[g]));
  const isVisible = (g: number): boolean => visibility.get(keys[g]) === true;
  const restrictDimension = ({ overall, groups, differences }: DimensionEstimates): DimensionEstimates => ({
    overall: isOverallVisible ? overall : null,
    groups: listed.map((g) => (isVisible(g) ? groups[g] : null)),
    differences: differences
      .filter(({ group, reference }) => isVisible(group) && isVisible(reference))
      .map((difference) => ({
        ...difference,
        group: listed.indexOf(difference.group),
        reference: listed.indexOf(difference.reference),
      })),
    regression: [],
  });
  return {
    ...estimates,
    ...restrictDimension(estimates),
    groupNames: listed.map((g) => estimates.groupNames[g]),
    domains: estimates.domains.map((domain) => ({ name: domain.name, ...restrictDimension(domain) })),
    warnings: [],
  };
}

export async function getSurveyEstimates(
  context: ServiceContext,
  actor: Actor,
  source: ResultSource,
): Promise<SurveyView> {
  const reader = await ResultReader.open(context, actor, source);
  // The estimates are stored with the summaries, so this brings them up to date.
  await reader.openGroups();
  const { estimates = null, faults = [] } = await readSurveyArtefacts(context.database.prisma, reader.run);
  if (hasRole(actor.role, 'analyst')) return { estimates, faults };
  return { estimates: estimates && (await restrictEstimates(reader, estimates)), faults: [] };
}
