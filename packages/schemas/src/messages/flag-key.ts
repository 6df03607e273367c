import type { CodedMessage } from './types';

/** Keys are stored and indexed. */
const MAX_KEY_LENGTH = 500;
/** Format 1 stored only the first 8 names of a list and its length, so a migrated key can hold no more. */
const MAX_LISTED_NAMES = 8;

/** The parameters that say what a finding is about. All others are measurements, which may vary between runs. */
const IDENTIFYING_PARAMETERS = ['classifier', 'form', 'forms', 'group', 'attribute', 'attributes', 'item', 'items'];

/** Part of the stored format, so it does not share the display text of `formatList`. */
function formatSubject(names: string[]): string {
  const remainingCount = names.length - MAX_LISTED_NAMES;
  return names.slice(0, MAX_LISTED_NAMES).join(', ') + (remainingCount > 0 ? ` and ${remainingCount} more` : '');
}

/** A run flag's key: `code`, or `code: subject` with a subject for each identifying parameter. */
export function createFlagKey({ code, parameters }: CodedMessage): string {
  const subjects = IDENTIFYING_PARAMETERS.filter((name) => parameters[name] !== undefined).map((name) =>
    formatSubject([parameters[name]].flat().map(String)),
  );
  // JSON escapes NUL and unpaired surrogates, which Postgres cannot store.
  return JSON.stringify([code, ...subjects].join(': '))
    .slice(1, -1)
    .slice(0, MAX_KEY_LENGTH);
}
