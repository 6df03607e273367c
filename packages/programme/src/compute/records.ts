// JSON records differ from a table in that a record can lack a field.
import { getDeclaredItems, normalizeName, OMITTED, type Responses } from '@itemwise/responses';
import type { AssessmentDefinition, ResponseRecord } from '@itemwise/schemas';
import type { WindowContents } from './check-batch';
import { editResponseRows, NOT_ADMINISTERED } from './conform-responses';
import type { ResponsePatch } from './read-batch';

/** An item that this many records all lack is more likely misspelt than skipped. */
export const MIN_RECORDS_WITH_EVERY_ITEM = 10;

/** Ignores the differences that the readers ignore when they match a column to an item. */
function toFieldKey(name: string): string {
  return normalizeName(name).replace(/[\s._-]+/g, ' ');
}

function listFieldKeys(records: ResponseRecord[]): Set<string> {
  return new Set(records.flatMap((record) => Object.keys(record)).map(toFieldKey));
}

/** Adds as omissions the declared items that every one of a few wide records lacks, unless a field is unknown. */
export function addSkippedItems(
  records: ResponseRecord[],
  definition: AssessmentDefinition,
  { carried, examinees }: WindowContents,
): ResponseRecord[] {
  if (records.length >= MIN_RECORDS_WITH_EVERY_ITEM) return records;
  const names = getDeclaredItems(definition)?.map(({ name }) => name) ?? [];
  const fieldKeys = listFieldKeys(records);
  const absentNames = names.filter((name) => !fieldKeys.has(toFieldKey(name)));
  const knownKeys = new Set([definition.id ?? 'id', ...names, ...carried].map(toFieldKey));
  if (absentNames.length === names.length || (examinees > 0 && !fieldKeys.isSubsetOf(knownKeys))) return records;
  return records.with(0, { ...records[0], ...Object.fromEntries(absentNames.map((name) => [name, null])) });
}

/** Removes from a correction the fields that its wide `records` lack, which the reader has made blank. */
export function removeAbsentFields(responses: Responses, records: ResponseRecord[] | undefined): ResponsePatch {
  const isLong = records?.some((record) => Object.keys(record).some((name) => toFieldKey(name) === 'item'));
  if (!records || isLong) return { responses, carried: responses.carried };
  const fieldKeys = records.map((record) => listFieldKeys([record]));
  const itemKeys = responses.items.map(({ name }) => toFieldKey(name));
  const isAnswerString = !fieldKeys.some((keys) => itemKeys.some((key) => keys.has(key)));
  const carried = responses.carried
    .entries()
    .map(
      ([name, values]) =>
        [name, values.map((value, i) => (fieldKeys[i].has(toFieldKey(name)) ? value : null))] as const,
    );
  const removeAbsentItems = (row: Uint16Array, i: number): void =>
    itemKeys.forEach((key, j) => {
      if (row[j] === OMITTED && !fieldKeys[i].has(key)) row[j] = NOT_ADMINISTERED;
    });
  return {
    responses: isAnswerString ? responses : editResponseRows(responses, removeAbsentItems),
    carried: new Map(carried),
  };
}
