import { type DatabaseClient, parseDefinition } from '@itemwise/database';
import {
  type FaultInput,
  type GroupPath,
  InputError,
  isSameColumn,
  listNestedColumns,
  MAX_FAULTS,
  type Scope,
} from '@itemwise/schemas';
import type { Actor } from '../context';

export interface ScopeCheckOptions {
  /** Whether a scope may name groups that have no results yet. */
  allowNewGroups?: boolean;
}

interface KnownGroup {
  column: string;
  value: string;
  parents: string[];
}

/** Returns the nested group columns of each assessment's current definition, outermost first. */
export async function listScopeColumns(
  db: DatabaseClient,
  { organisationId }: Actor,
): Promise<{ assessmentId: string; columns: string[] }[]> {
  const versions = await db.$queryRaw<{ assessmentId: string; definition: string }[]>`
    SELECT v."assessmentId", v.definition FROM "Assessment" a JOIN "Version" v ON v."assessmentId" = a.id AND v.number = a.version
    WHERE a."organisationId" = ${organisationId}::uuid ORDER BY a.id DESC`;
  return versions.map(({ assessmentId, definition }) => ({
    assessmentId,
    columns: listNestedColumns(parseDefinition(definition)),
  }));
}

function listKnownGroups(db: DatabaseClient, { organisationId }: Actor): Promise<KnownGroup[]> {
  return db.$queryRaw<KnownGroup[]>`
    SELECT DISTINCT g."column", g.value, g.parents FROM "GroupSummary" g
    JOIN "Run" r ON r.id = g."runId" JOIN "Window" w ON w.id = r."windowId" JOIN "Assessment" a ON a.id = w."assessmentId"
    WHERE a."organisationId" = ${organisationId}::uuid`;
}

function findValueFault(path: GroupPath, groupsByValue: Map<string, KnownGroup[]>): FaultInput | undefined {
  const entries = Object.entries(path);
  const matches = entries.flatMap(([column, value]) =>
    (groupsByValue.get(value) ?? []).filter(
      (group) =>
        isSameColumn(group.column, column) &&
        entries.every(([other, parent]) => other === column || group.parents.includes(parent)),
    ),
  );
  // Assessments may nest their groups to different depths.
  const matchesByDepth = Map.groupBy(matches, ({ parents }) => parents.length);
  if (matchesByDepth.values().some(({ length }) => length === 1)) return undefined;
  const parameters = { path: entries.map((entry) => entry.join('=')).join(';'), groupCount: matches.length };
  return { code: 'scope-names-no-group', parameters };
}

/**
 * Throws an `InputError` for each path of `scope` that would grant nothing. Columns are checked once an assessment has
 * groups, and values once a run has results by one of the path's columns.
 */
export async function checkScope(
  db: DatabaseClient,
  actor: Actor,
  scope: Scope | null | undefined,
  { allowNewGroups }: ScopeCheckOptions,
): Promise<void> {
  if (allowNewGroups || !scope?.length) return;
  const columns = [...new Set((await listScopeColumns(db, actor)).flatMap((assessment) => assessment.columns))];
  if (columns.length === 0) return;
  const groups = await listKnownGroups(db, actor);
  const groupsByValue = Map.groupBy(groups, ({ value }) => value);
  const scoredColumns = [...new Set(groups.map(({ column }) => column))];
  const includesColumn = (names: string[], name: string): boolean => names.some((other) => isSameColumn(other, name));
  const faults = scope.flatMap((path): FaultInput | FaultInput[] => {
    const name = Object.keys(path).find((column) => !includesColumn(columns, column));
    if (name !== undefined) return { code: 'scope-unknown-column', parameters: { name, columns } };
    const hasResults = Object.keys(path).some((column) => includesColumn(scoredColumns, column));
    return (hasResults && findValueFault(path, groupsByValue)) || [];
  });
  if (faults.length > 0) throw new InputError(faults.slice(0, MAX_FAULTS));
}
