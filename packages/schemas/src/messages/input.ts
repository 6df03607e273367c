import { formatInteger } from '../format';
import { quoteNames, quoteText } from './quote';
import type { MessageCatalogue } from './types';

function formatByteLimit(maxBytes: number): string {
  return maxBytes >= 1024 ** 3 ? `${maxBytes / 1024 ** 3} GB` : `${maxBytes / 1024 ** 2} MB`;
}

function describeCountLimit(noun: string): (parameters: { maxCount: number }) => string {
  return ({ maxCount }) => `there are more than ${formatInteger(maxCount)} ${noun}, which is the limit`;
}

/** Errors about paths, file formats, size limits and the shape of any table. */
export const INPUT_MESSAGES = {
  'path-not-found': () => 'there is no such file or directory',
  'path-parent-not-directory': () => 'a part of the path is not a directory',
  'path-is-directory': () => 'this is a directory, not a file',
  'path-is-file': () => 'this is a file, not a directory',
  'path-permission-denied': () => 'permission is denied',
  'path-not-permitted': () => 'permission is denied, or another program has the file open',
  'path-busy': () => 'another program has the file open',
  'path-read-only': () => 'the file system is read-only',
  'path-too-long': () => 'the name is too long',

  'file-too-large': ({ maxBytes }: { maxBytes: number }) =>
    `the file is larger than ${formatByteLimit(maxBytes)}, which is the limit`,
  'json-not-utf8': () => 'the file is not UTF-8 text; save it as UTF-8',
  'json-syntax-error': ({ detail }: { detail: string }) => `the file is not JSON: ${detail}`,
  'csv-not-utf8': (_, { formatSetting }) =>
    'the file is not text in UTF-8 or the stated encoding; if it is in a Windows code page, name that, as in ' +
    `${formatSetting('encoding', 'windows-1252')}, or save it as "CSV UTF-8" or as .xlsx`,
  'csv-row-too-long': ({ maxLength }: { maxLength: number }) =>
    `the row is longer than ${formatByteLimit(maxLength)}, which is the limit; it may have a quote that is never closed`,
  'csv-malformed-quote': () => 'a quote is never closed, or has text after it; inside quotes, write a quote twice',
  'xlsx-unreadable': () =>
    'the file is damaged, or is an archive that holds no workbook or export; save it as .xlsx or "CSV UTF-8"',
  'xlsx-too-large': ({ maxBytes }: { maxBytes: number }) =>
    `the workbook unpacks to more than ${formatByteLimit(maxBytes)}, which is the limit; save it as CSV`,
  'xlsx-too-many-cells': ({ maxCount }: { maxCount: number }) =>
    `the sheets span more than ${maxCount / 1e6} million cells, which is the limit; delete stray cells, or save as CSV`,
  'xlsx-ambiguous-sheet': ({ sheets }: { sheets: string[] }) =>
    `the sheets ${quoteNames(sheets)} could each be the table; keep one, or join them`,
  'rows-not-table': () => 'give a list of records, or of arrays with the header first',

  'column-limit-exceeded': describeCountLimit('columns'),
  'examinee-limit-exceeded': describeCountLimit('examinees'),
  'item-limit-exceeded': describeCountLimit('items'),
  'link-limit-exceeded': describeCountLimit('links'),
  'profile-limit-exceeded': describeCountLimit('profiles'),
  'row-limit-exceeded': describeCountLimit('rows'),

  'table-empty': () => 'there is no header and no data',
  'table-no-rows': () => 'there are no rows below the header',
  'table-missing-column': ({ name }: { name: string }) => `there is no column ${quoteText(name)}`,
  /** `columns` are numbered from 1. A one-character name suggests that the first row is data. */
  'table-duplicate-header': ({ name, columns }: { name: string; columns: number[] }) =>
    `the header ${quoteText(name)} is repeated, in columns ${columns.join(' and ')}` +
    (/^.$/.test(name) ? '; the first row must name the columns' : ''),
  'table-row-width': (row: { cellCount: number; expectedCount: number; firstCell: string }) =>
    `the row has ${row.cellCount === 1 ? `1 cell, ${quoteText(row.firstCell)}` : `${row.cellCount} cells`}, ` +
    `but the header has ${row.expectedCount}`,
  'table-unnamed-column': ({ text }: { text: string }) => `${quoteText(text)} is in a column that has no header`,
  'table-empty-cell': ({ field }: { field: string }) => `the ${field} is empty`,
} satisfies MessageCatalogue;
