// A three-way merge of definitions, which applies one definition's changes to another.
import { isDeepStrictEqual } from 'node:util';
import { type AssessmentDefinition, assessmentDefinitionSchema, parseInput } from '@itemwise/schemas';
import { checkAssessmentDefinition } from './definitions';

type Fields = Record<string, unknown>;

/** The lists that are merged by entry, each with the function that gives an entry's key. */
const LIST_KEYS: Record<string, (entry: Fields) => string> = {
  items: ({ name }) => String(name),
  credits: ({ item, options }) => [item, ...((options as string[] | undefined) ?? [])].join('\0'),
};
/** Objects whose fields depend on each other. */
const INDIVISIBLE_FIELDS = ['anchors', 'qMatrix', 'idealResponses'];

export interface DefinitionMerge {
  definition: AssessmentDefinition;
  /** The paths that the change and the target have set to different values. */
  conflicts: string[];
}

function isFields(value: unknown): value is Fields {
  return typeof value === 'object' && value !== null && !Array.isArray(value);
}

/** Converts definitions to nested objects, in which each list of `LIST_KEYS` is keyed by entry. */
function toKeyedDefinitions(definitions: AssessmentDefinition[]): Fields[] {
  // A definition without `items` has the items of its responses, which an adjudication has listed in another.
  const inferredItems = definitions
    .find(({ items }) => items)
    ?.items?.map(({ name }) => ({ name, status: 'scored', format: 'scored' }));
  return definitions.map((definition) => {
    const fields: Fields = JSON.parse(JSON.stringify({ ...definition, items: definition.items ?? inferredItems }));
    for (const [field, getKey] of Object.entries(LIST_KEYS)) {
      // The prefix stops JavaScript from ordering numeric names first.
      fields[field] = Object.fromEntries(
        ((fields[field] ?? []) as Fields[]).map((entry) => [`:${getKey(entry)}`, entry]),
      );
    }
    return fields;
  });
}

function formatPath(path: string[]): string {
  return path[0] in LIST_KEYS ? `${path[0]}.${path[1].slice(1).split('\0')[0]}` : path.join('.');
}

function isDivisible(path: string[], ...values: unknown[]): boolean {
  return values.every(isFields) && !INDIVISIBLE_FIELDS.includes(path[0]);
}

function listValueChanges(before: unknown, after: unknown, path: string[]): string[] {
  if (isDeepStrictEqual(before, after)) return [];
  if (!isDivisible(path, before, after)) return [formatPath(path)];
  return Object.keys({ ...(before as Fields), ...(after as Fields) }).flatMap((field) =>
    listValueChanges((before as Fields)[field], (after as Fields)[field], [...path, field]),
  );
}

/** Lists the paths at which two definitions differ, such as `cuts`, `scale.mean` or `items.q1`. */
export function listChangedPaths(before: AssessmentDefinition, after: AssessmentDefinition): string[] {
  const [beforeFields, afterFields] = toKeyedDefinitions([before, after]);
  return [...new Set(listValueChanges(beforeFields, afterFields, []))];
}

/**
 * Applies to `target` the changes from `base` to `changed`. Throws an `InputError` if the result is inconsistent.
 *
 * @param overwrite Whether a conflict is resolved in favour of `changed`, instead of `target`.
 */
export function mergeDefinitions(
  base: AssessmentDefinition,
  changed: AssessmentDefinition,
  target: AssessmentDefinition,
  overwrite: boolean = false,
): DefinitionMerge {
  const conflicts: string[] = [];
  function mergeValues(values: unknown[], path: string[]): unknown {
    const [baseValue, changedValue, targetValue] = values;
    if (isDeepStrictEqual(baseValue, changedValue) || isDeepStrictEqual(changedValue, targetValue)) return targetValue;
    if (isDeepStrictEqual(baseValue, targetValue)) return changedValue;
    if (!isDivisible(path, ...values)) {
      conflicts.push(formatPath(path));
      return overwrite ? changedValue : targetValue;
    }
    const entries = Object.keys({ ...(changedValue as Fields), ...(targetValue as Fields) }).map((field) => [
      field,
      mergeValues(
        values.map((value) => (value as Fields)[field]),
        [...path, field],
      ),
    ]);
    return Object.fromEntries(entries.filter(([, value]) => value !== undefined));
  }
  if (isDeepStrictEqual(base, target)) return { definition: changed, conflicts };
  const merged = mergeValues(toKeyedDefinitions([base, changed, target]), []) as Fields;
  for (const field of Object.keys(LIST_KEYS)) {
    const entries = Object.values(merged[field] as Fields);
    if (entries.length > 0) merged[field] = entries;
    else Reflect.deleteProperty(merged, field);
  }
  const definition = checkAssessmentDefinition(parseInput(assessmentDefinitionSchema, merged, 'definition'));
  return { definition, conflicts: [...new Set(conflicts)] };
}
