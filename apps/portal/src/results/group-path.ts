// A nested group is in the query string as one parameter per column, such as `in.school=Alder+Park&in.class=4B`.
import type { GroupName, GroupPath } from '@itemwise/schemas';
import { type Query, useQueryParameters } from '../query-string';

const PREFIX = 'in.';

export function toGroupPath(columns: readonly string[], { parents = [], value }: GroupName): GroupPath {
  return Object.fromEntries([...parents, value].map((each, depth) => [columns[depth], each]));
}

/** An undefined value removes its column's parameter in `setQuery`. */
export function toGroupQuery(path: Query): Query {
  return Object.fromEntries(Object.entries(path).map(([column, value]) => [PREFIX + column, value]));
}

export function useGroupPath(): GroupPath {
  return Object.fromEntries(
    Object.entries(useQueryParameters()).flatMap(([name, value = '']) =>
      name.startsWith(PREFIX) ? [[name.slice(PREFIX.length), value]] : [],
    ),
  );
}

/** The crossed group in the query string. An empty value selects the examinees whose cell is blank. */
export function useCrossedGroup(): { column: string; value: string } | undefined {
  const { column, value } = useQueryParameters();
  return column !== undefined && value !== undefined ? { column, value } : undefined;
}
