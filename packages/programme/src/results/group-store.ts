// Queries on a run's stored groups. They apply no access rules: read through `ResultReader`.
import { type DatabaseClient, parseGroupFigures, Prisma } from '@itemwise/database';
import { type GroupPath, isSameColumn } from '@itemwise/schemas';
import { hashParentValue, type IndexedGroup } from '../compute/group-index';

/** A value for each nested column, outermost first. An undefined entry matches any value. */
export type PathPattern = readonly (string | undefined)[];

export type StoredGroup = Omit<IndexedGroup, 'searchText' | 'parentHash'>;

export interface GroupQuery {
  column: string;
  /** The index of `column` among the nested columns. 0 for a crossed column. */
  depth: number;
  /** A group must match a pattern of each list. Entries deeper than `depth` are ignored. */
  patternLists: PathPattern[][];
  /** Folded words, all of which must occur in the group's path. */
  words?: string[];
  cursor?: number | null;
  limit?: number;
}

export function getGroupValues({ parents = [], value }: { parents?: string[]; value: string }): string[] {
  return [...parents, value];
}

/** Whether `values` has every value that `pattern` states. */
export function matchesPattern(values: readonly string[], pattern: PathPattern): boolean {
  return pattern.every((value, depth) => value === undefined || value === values[depth]);
}

/** Ends at the innermost column of `path`. Undefined if `path` has a column that is not in `nestedColumns`. */
export function toPathPattern(path: GroupPath, nestedColumns: readonly string[]): PathPattern | undefined {
  const pattern: (string | undefined)[] = [];
  for (const [column, value] of Object.entries(path)) {
    const depth = nestedColumns.findIndex((nested) => isSameColumn(nested, column));
    if (depth < 0 || (pattern[depth] ?? value) !== value) return undefined;
    pattern[depth] = value;
  }
  return Array.from(pattern);
}

/** Implied by `patterns`, but lets the query use the index if each of them states the parent's value. */
function buildParentHashCondition(patterns: PathPattern[], depth: number): Prisma.Sql {
  if (depth === 0) return Prisma.sql`"parentHash" = 0`;
  const parentValues = patterns.map((pattern) => pattern[depth - 1]);
  if (!parentValues.every((value) => value !== undefined)) return Prisma.sql`true`;
  return Prisma.sql`"parentHash" = ANY(${parentValues.map(hashParentValue)}::int[])`;
}

function buildCondition(runId: string, { column, depth, patternLists, words = [], cursor }: GroupQuery): Prisma.Sql {
  const matchPattern = (pattern: PathPattern): Prisma.Sql => {
    const comparisons = pattern.slice(0, depth + 1).flatMap((value, index) => {
      if (value === undefined) return [];
      return index === depth ? Prisma.sql`value = ${value}` : Prisma.sql`parents[${index + 1}::int] = ${value}`;
    });
    return Prisma.join([Prisma.sql`true`, ...comparisons], ' AND ');
  };
  return Prisma.join(
    [
      Prisma.sql`"runId" = ${runId}::uuid AND "column" = ${column} AND position >= ${cursor ?? 0}`,
      ...patternLists.map((patterns) =>
        Prisma.join([Prisma.sql`false`, ...patterns.map(matchPattern)], ' OR ', '(', ')'),
      ),
      ...patternLists.map((patterns) => buildParentHashCondition(patterns, depth)),
      ...words.map((word) => Prisma.sql`strpos("searchText", ${word}) > 0`),
    ],
    ' AND ',
  );
}

/** In the order of the groups' paths. */
export async function readStoredGroups(db: DatabaseClient, runId: string, query: GroupQuery): Promise<StoredGroup[]> {
  const groups = await db.$queryRaw<StoredGroup[]>`
    SELECT "column", position, value, parents, parts, disclosive, figures FROM "GroupSummary"
    WHERE ${buildCondition(runId, query)} ORDER BY position LIMIT ${query.limit ?? null}`;
  return groups.map((group) => ({ ...group, figures: parseGroupFigures(group.figures) }));
}

export async function countStoredGroups(db: DatabaseClient, runId: string, query: GroupQuery): Promise<number> {
  const [{ count }] = await db.$queryRaw<{ count: number }[]>`
    SELECT count(*)::int AS count FROM "GroupSummary" WHERE ${buildCondition(runId, query)}`;
  return count;
}
