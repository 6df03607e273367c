// A group's key encodes its path, so that class 4B of one school differs from class 4B of another.
import { getCarriedColumn, type Responses } from '@itemwise/responses';
import type { GroupSummary } from '@itemwise/schemas';

/** Returns each examinee's key in `column`: the JSON strings of the path's values, with commas between them. */
export function createGroupKeys(
  examinees: Pick<Responses, 'carried'>,
  column: string,
  nestedColumns: readonly string[] = [],
): string[] {
  const parentColumns = nestedColumns.slice(0, Math.max(0, nestedColumns.indexOf(column)));
  const keys = getCarriedColumn(examinees, column).map((value) => JSON.stringify(value));
  return parentColumns.reduceRight((suffixes, parent) => {
    const values = getCarriedColumn(examinees, parent);
    return suffixes.map((suffix, i) => `${JSON.stringify(values[i])},${suffix}`);
  }, keys);
}

/** Decodes the keys of one column's groups, and sorts the groups by their paths in reading order. */
export function sortGroupKeys<Group>(groups: Map<string, Group>): [Pick<GroupSummary, 'value' | 'parents'>, Group][] {
  const { compare } = new Intl.Collator('en', { numeric: true });
  const comparePaths = (left: string[], right: string[]): number => {
    const depth = left.findIndex((value, k) => value !== right[k]);
    return compare(left[depth], right[depth]) || (left[depth] < right[depth] ? -1 : 1);
  };
  return [...groups]
    .map(([key, group]) => ({ path: JSON.parse(`[${key}]`) as string[], group }))
    .sort((a, b) => comparePaths(a.path, b.path))
    .map(({ path, group }) => [
      { value: path[path.length - 1], ...(path.length > 1 && { parents: path.slice(0, -1) }) },
      group,
    ]);
}
