// Names of items, groups and examinees are users' text, so they go in the query string and never in the path.
import { navigate, useSearch } from 'wouter/use-browser-location';

export type Query = Record<string, string | undefined>;

export function buildHref(path: string, query: Query = {}): string {
  const definedEntries = Object.entries(query).flatMap(([name, value]) => (value === undefined ? [] : [[name, value]]));
  return definedEntries.length > 0 ? `${path}?${new URLSearchParams(definedEntries)}` : path;
}

/** Merges `changes` into the query string without adding a history entry. An undefined value removes its parameter. */
export function setQuery(changes: Query): void {
  const query = { ...Object.fromEntries(new URLSearchParams(location.search)), ...changes };
  navigate(buildHref(location.pathname, query), { replace: true });
}

/** Parses the query string. The router's `useSearch` decodes twice, which corrupts a value that contains `%`. */
export function useQueryParameters(): Query {
  return Object.fromEntries(new URLSearchParams(useSearch()));
}
