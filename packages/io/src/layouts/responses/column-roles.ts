// Finds the columns of a table of responses that are not items, from their headers and the first rows.
import { createBlankCodePredicate, normalizeName, parseNumber } from '@itemwise/responses';
import type { TableHeader } from '../table-reader';
import {
  FREQUENCY_HEADER,
  isDescriptiveHeader,
  isNonItemHeader,
  ITEM_DETAIL_WORD,
  PERSON_ID_HEADER,
  SUMMARY_ROW_LABEL,
  TASK_HEADER,
} from './column-vocabulary';

/** With fewer rows, distinct values are no evidence of an id. */
const MIN_ID_SAMPLE_SIZE = 6;
const MIN_LONG_ID = 1000;
const MIN_COMPANION_COUNT = 3;

const isBlankCode = createBlankCodePredicate();

/** The first of `candidateColumns` whose header is a conventional name for an id, or -1. */
export function findIdByHeader({ names }: TableHeader, candidateColumns: number[]): number {
  const matches = candidateColumns.filter((k) => PERSON_ID_HEADER.test(names[k]));
  return matches.find((k) => /id$/i.test(names[k])) ?? matches[0] ?? -1;
}

/** Whether the first rows of `column` are distinct, and are words, large integers or consecutive integers. */
export function hasIdValues({ sample }: TableHeader, column: number): boolean {
  const texts = sample.map(({ cells }) => cells[column]?.trim() ?? '').filter((text) => !SUMMARY_ROW_LABEL.test(text));
  if (texts.length < MIN_ID_SAMPLE_SIZE || new Set(texts).size < texts.length) return false;
  const values = texts.map(parseNumber);
  return (
    texts.every((text, i) => text.length > 1 && Number.isNaN(values[i])) ||
    values.every((value) => Number.isInteger(value) && value >= MIN_LONG_ID) ||
    (values[0] + values.length > 10 && values.every((value, i) => value === values[0] + i))
  );
}

/** The `columns` whose headers are another's with a word added, such as `Q1_time`, by that word, if it is added to several. */
function findCompanionColumns(names: string[], columns: number[]): Map<string, number[]> {
  const headers = new Set(columns.map((k) => names[k]));
  const findAddedWord = (k: number): string => {
    const [, base, suffix] = /^(.*?\d\p{L}?)[\s._-]+(\p{L}[\p{L}\s._-]+)$/u.exec(names[k]) ?? [];
    const [, prefix, rest] = /^(\p{L}{2,})[\s._-]+(.*\d.*)$/u.exec(names[k]) ?? [];
    return headers.has(base) ? suffix : headers.has(rest) ? prefix : '';
  };
  return new Map(
    Map.groupBy(columns, findAddedWord)
      .entries()
      .filter(([word, { length }]) => word && length >= MIN_COMPANION_COUNT),
  );
}

/** The `candidateColumns`, other than `statedItems`, whose headers show that they are not items. Throws if one is in doubt. */
export function findNonItemColumns(
  header: TableHeader,
  candidateColumns: number[],
  statedItems: ReadonlySet<number>,
): number[] {
  const { names } = header;
  const numberedCount = candidateColumns.filter((k) => /\d/.test(names[k])).length;
  const areItemsNumbered = numberedCount >= 3 || numberedCount > candidateColumns.length / 2;
  const columns = candidateColumns.filter((k) => !statedItems.has(k));
  const frequencyColumn = columns.find(
    (k) => FREQUENCY_HEADER.test(names[k]) && (areItemsNumbered || /^freq/i.test(names[k])),
  );
  if (frequencyColumn !== undefined) {
    const name = names[frequencyColumn];
    header.faults.addAndThrow({
      line: header.line,
      column: name,
      code: 'layout-frequency-column',
      parameters: { name },
    });
  }
  const details = new Set<number>();
  for (const [word, companions] of findCompanionColumns(names, columns)) {
    const name = names[companions[0]];
    if (!ITEM_DETAIL_WORD.test(word))
      header.faults.addAndThrow({
        line: header.line,
        column: name,
        code: 'layout-paired-columns',
        parameters: { word },
      });
    for (const k of companions) details.add(k);
  }
  const getSample = (k: number): string[] =>
    header.sample.map(({ cells }) => cells[k]?.trim() ?? '').filter((text) => !isBlankCode(text) && text);
  const isNumeric = (text: string): boolean => !Number.isNaN(parseNumber(text)) || /^(true|false)$/i.test(text);
  // Beside numbered columns of scores, an unnumbered column of text describes the examinee.
  const hasNumberedScores =
    areItemsNumbered && columns.some((k) => /\d/.test(names[k]) && getSample(k).some(isNumeric));
  const isText = (k: number): boolean => getSample(k).length > 0 && !getSample(k).some(isNumeric);
  for (const k of columns)
    if (hasNumberedScores && !/\d/.test(names[k]) && !TASK_HEADER.test(names[k]) && isText(k)) details.add(k);
  return columns.filter((k) => details.has(k) || (areItemsNumbered ? isDescriptiveHeader : isNonItemHeader)(names[k]));
}

const ITEM_HEADERS = ['item', 'itemid', 'itemname', 'question', 'questionid'];
const MARK_HEADERS = ['response', 'resp', 'answer'];
const ITEM_SCORE_HEADERS = ['itemscore', 'score', 'points', 'correct'];
const SCORE_HEADERS = ['score', 'itemscore', 'rating', 'value', 'points', 'correct'];

const normalizeHeader = (name: string): string => normalizeName(name).replace(/[\s._-]+/g, '');

/** Whether the first column lists items, so that the examinees are the columns. */
export const isTransposed = ({ names }: TableHeader): boolean => ITEM_HEADERS.includes(normalizeHeader(names[0]));

/** Whether `column` scores each response. One that is constant for each examinee is a total. */
function hasItemScores(header: TableHeader, column: number): boolean {
  const id = findIdByHeader(header, [...header.names.keys()]);
  const rowsById = [...Map.groupBy(header.sample, ({ cells }) => cells[Math.max(id, 0)]).values()];
  return (
    rowsById.some((rows) => rows.some(({ cells }) => cells[column] !== rows[0].cells[column])) ||
    header.sample.every(({ cells }) => /^([01]?|true|false)$/i.test(cells[column]?.trim() ?? ''))
  );
}

/** The item and response columns of a table with a row per response. Without marked items, scores precede marks. */
export function findLongColumns(
  header: TableHeader,
  hasMarkedItems: boolean,
): { item: number; response: number } | undefined {
  const names = header.names.map(normalizeHeader);
  const listColumns = (aliases: string[]): number[] => aliases.map((name) => names.indexOf(name)).filter((k) => k >= 0);
  const item = listColumns(ITEM_HEADERS).at(0);
  const candidates = listColumns([...MARK_HEADERS, ...SCORE_HEADERS]);
  if (item === undefined || candidates.length === 0) return undefined;
  const hasNumbers = (k: number): boolean =>
    header.sample.some(({ cells }) => !Number.isNaN(parseNumber(cells[k] ?? '')));
  // Beside a column of scores, a numeric answer is an option's number.
  const score = listColumns(ITEM_SCORE_HEADERS).find((k) => hasItemScores(header, k));
  const response = (hasMarkedItems ? undefined : (score ?? candidates.find(hasNumbers))) ?? candidates[0];
  // `findColumn` reports a repeated header.
  for (const k of [item, response]) header.findColumn(header.names[k]);
  return { item, response };
}
