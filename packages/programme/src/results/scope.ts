import type { DatabaseClient } from '@itemwise/database';
import { MIN_GROUP_SIZE, type Scope } from '@itemwise/schemas';
import { getGroupValues, matchesPattern, readStoredGroups, type StoredGroup, toPathPattern } from './group-store';

/**
 * Returns the groups that `scope` names in a run, without those that lie within another. A path grants nothing if it
 * has a column that is not nested in this run, or omits an outer column and so matches several groups.
 */
export async function resolveScope(
  db: DatabaseClient,
  runId: string,
  nestedColumns: string[],
  scope: Scope,
): Promise<StoredGroup[]> {
  const patterns = scope.map((path) => toPathPattern(path, nestedColumns)).filter((pattern) => pattern !== undefined);
  const roots: StoredGroup[] = [];
  for (const [depth, column] of nestedColumns.entries()) {
    const levelPatterns = patterns.filter(({ length }) => length === depth + 1);
    if (levelPatterns.length === 0) continue;
    const groups = await readStoredGroups(db, runId, { column, depth, patternLists: [levelPatterns] });
    const named = new Set(
      levelPatterns
        .map((pattern) => groups.filter((group) => matchesPattern(getGroupValues(group), pattern)))
        .flatMap((matches) => (matches.length === 1 ? matches : [])),
    );
    roots.push(...groups.filter((group) => named.has(group) && !isWithinGroups(getGroupValues(group), roots)));
  }
  return roots;
}

export function isWithinGroups(values: readonly string[], groups: readonly StoredGroup[]): boolean {
  return groups.some((group) => matchesPattern(values, getGroupValues(group)));
}

/** A group, or with no `values` the whole window. */
export interface GroupTotal {
  values: string[];
  scored: number;
}

/**
 * Returns the members of `ancestors` whose figures a viewer may not have: those that are small, or exceed what the viewer
 * knows of them by so few examinees that subtraction would give those examinees' results.
 *
 * @param known The groups of the scope whose figures the viewer has.
 */
export function findDisclosiveAncestors<Total extends GroupTotal>(ancestors: Total[], known: GroupTotal[]): Set<Total> {
  const disclosive = new Set<Total>();
  let knownTotals = known;
  for (const ancestor of ancestors.toSorted((a, b) => b.values.length - a.values.length)) {
    const inner = knownTotals.filter(({ values }) => matchesPattern(values, ancestor.values));
    const remainder = inner.reduce((count, { scored }) => count - scored, ancestor.scored);
    if (ancestor.scored < MIN_GROUP_SIZE || (remainder > 0 && remainder < MIN_GROUP_SIZE)) disclosive.add(ancestor);
    else knownTotals = [...knownTotals.filter((total) => !inner.includes(total)), ancestor];
  }
  return disclosive;
}
