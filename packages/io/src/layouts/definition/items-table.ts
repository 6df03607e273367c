import { BLANK_CODES, normalizeName, parseNumber, TOO_MANY_ITEMS } from '@itemwise/responses';
import {
  ITEM_STATUSES,
  type ItemDeclaration,
  itemDeclarationSchema,
  LIMITS,
  MARKED_FORMATS,
  type Message,
  MARKED_MODELS,
  MODEL_NAMES,
} from '@itemwise/schemas';
import { MarkParser } from '../mark-parser';
import type { TableParser } from '../table-reader';
import { createListParser, type Located } from './list-table';

const FIELDS = ['format', 'options', 'key', 'scores', 'model', 'status', 'domain'] as const;
type Field = (typeof FIELDS)[number];
type Fields = Record<Field, string>;
type ReportFault = (field: Field, message: Message) => undefined;

/** `A|B|C`, or a list with another separator. */
function splitList(text: string): string[] {
  const separator = [/\|/, /;/, /,/].find((pattern) => pattern.test(text)) ?? /\s+/;
  return text
    .split(separator)
    .map((entry) => entry.trim())
    .filter((entry) => entry !== '');
}

/** `A|B|C`, or `ABC` for labels of one character. */
export function splitOptions(text: string): string[] {
  return /^([a-z]+|\d{3,})$/i.test(text) ? [...text] : splitList(text);
}

const isUnset = (text: string): boolean => text === '' || BLANK_CODES.includes(normalizeName(text));

function parseKeyword(
  fields: Fields,
  field: Field,
  keywords: readonly string[],
  reportFault: ReportFault,
): string | undefined {
  if (isUnset(fields[field])) return undefined;
  const word = normalizeName(fields[field]).replace(/[\s_/]+/g, '-');
  return keywords.includes(word)
    ? word
    : reportFault(field, { code: 'items-unknown-keyword', parameters: { text: fields[field], keywords } });
}

function parseScoredFields(fields: Fields, reportFault: ReportFault): object {
  if (!isUnset(fields.options) || !isUnset(fields.key)) {
    reportFault('format', { code: 'items-missing-format', parameters: { formats: MARKED_FORMATS } });
  }
  const scores = isUnset(fields.scores) ? undefined : splitList(fields.scores).map(parseNumber);
  if (scores?.some(Number.isNaN))
    reportFault('scores', { code: 'items-invalid-scores', parameters: { text: fields.scores } });
  const model = parseKeyword(fields, 'model', MODEL_NAMES, reportFault);
  return { ...(scores && { scores: scores.sort((a, b) => a - b) }), ...(model && { model }) };
}

function parseMarkedFields(fields: Fields, reportFault: ReportFault): object {
  const model = parseKeyword(fields, 'model', MARKED_MODELS, reportFault);
  const options = splitOptions(fields.options);
  // The schema rejects this many options, which would overflow the bit mask.
  if (options.length > LIMITS.singleChoiceOptions) return { options, key: options.slice(0, 1) };
  if (isUnset(fields.options) || options.length < 2) {
    reportFault('options', { code: 'items-invalid-options', parameters: { text: fields.options } });
    return {};
  }
  const marks = new MarkParser(options).parseMarks(fields.key);
  if (marks === undefined)
    reportFault('key', { code: 'items-key-not-option', parameters: { text: fields.key, options } });
  return { options, key: options.filter((_, k) => ((marks ?? 0) >> k) & 1), ...(model && { model }) };
}

function readItem(name: string, fields: Fields, addFault: ReportFault): ItemDeclaration | undefined {
  let isValid = true;
  const reportFault: ReportFault = (field, message) => {
    isValid = false;
    addFault(field, message);
  };
  const format = parseKeyword(fields, 'format', ['scored', ...MARKED_FORMATS], reportFault) ?? 'scored';
  if (!isValid) return undefined;
  const status = parseKeyword(fields, 'status', ITEM_STATUSES, reportFault);
  const formatFields =
    format === 'scored' ? parseScoredFields(fields, reportFault) : parseMarkedFields(fields, reportFault);
  if (!isValid) return undefined;
  const domain = isUnset(fields.domain) ? {} : { domain: fields.domain };
  const parsed = itemDeclarationSchema.safeParse({ name, format, status, ...domain, ...formatFields });
  for (const { path, code, message } of parsed.error?.issues ?? []) {
    const field = path[0] as Field;
    const cell = { item: name, text: fields[field] };
    reportFault(
      field,
      code === 'too_big' && field === 'scores'
        ? { code: 'items-too-many-scores', parameters: { ...cell, maxCount: LIMITS.scoresPerItem } }
        : { code: 'items-invalid-field', parameters: { ...cell, detail: message } },
    );
  }
  return parsed.data;
}

export const itemsParser: TableParser<Located<ItemDeclaration[]>> = createListParser(
  ['item', ...FIELDS],
  TOO_MANY_ITEMS,
  (header, requireColumn) => {
    const readName = requireColumn('item');
    const columns = FIELDS.map((field) => header.findColumn(field));
    return (cells, line) => {
      const fields = Object.fromEntries(FIELDS.map((field, f) => [field, cells[columns[f]]?.trim() ?? ''])) as Fields;
      const item = readName(cells, line);
      if (item === '') return undefined;
      return readItem(item, fields, (column, message) => void header.faults.add({ line, column, ...message }));
    };
  },
);
