import { formatCount, formatInteger, formatList } from '../format';
import { EXPORT_FORMAT_LABELS, type ExportFormat, type UnknownTableKind, type UnsupportedFileKind } from '../reading';
import { quoteNames, quoteText } from './quote';
import type { MessageCatalogue } from './types';

const FILE_KINDS: Record<UnsupportedFileKind, string> = {
  pdf: 'a PDF document',
  xls: 'an .xls workbook, or a workbook with a password',
  gzip: 'compressed with gzip, as R data files are',
  image: 'an image',
  statistics: 'a data file of SPSS, Stata, SAS, R or Arrow',
  html: 'a web page, such as a sign-in page that was saved in place of an export',
  xml: 'XML, but not QTI results',
  json: 'JSON',
  'json-lines': 'JSON Lines',
  office: 'an OpenDocument or Office file that is not an .xlsx workbook',
};

const TABLE_KINDS: Record<UnknownTableKind, string> = {
  blackboard: 'a Blackboard results download, which no importer reads',
  'microsoft-forms': 'a Microsoft Forms export, which no importer reads',
  'google-sheets': 'a Google Forms response sheet, which has no key; in Forms, choose "Download responses (.csv)"',
  gradebook: "a gradebook, which has no answers; export the quiz's own report",
  items: 'an items file, not responses',
  text: 'a table of answers as text, from a system that no importer knows',
  plain: 'a plain table, which needs no import, and must not be in an archive',
};

export interface ExportSummary {
  format: ExportFormat;
  examineeCount: number;
  itemCount: number;
  markedCount: number;
  keySource: 'items' | 'export' | 'points';
  idName?: string;
  carriedNames: string[];
}

const KEY_SOURCES = {
  items: 'The keys are those of the declared items.',
  export: 'The keys and options are from the export.',
  points: 'The keys are the answers that earned full points, and the options are from the export.',
};

function describeExport(summary: ExportSummary): string {
  const { format, examineeCount, itemCount, markedCount, keySource, idName, carriedNames } = summary;
  return [
    `Read as ${EXPORT_FORMAT_LABELS[format]}: ${formatCount(examineeCount, 'examinee')} and ${formatCount(itemCount, 'item')}.`,
    idName === undefined ? 'It has no ids, so examinees are numbered by row.' : `The ids are in ${quoteText(idName)}.`,
    markedCount > 0 ? KEY_SOURCES[keySource] : 'No key was read.',
    carriedNames.length > 0 ? `Carried along: ${quoteNames(carriedNames, 6)}.` : '',
  ]
    .join(' ')
    .trim();
}

export interface PointsDifference {
  examineeCount: number;
  comparedCount: number;
  id: string;
  rawScore: number;
  points: number;
  items: string[];
}

/** Errors about vendors' exports, and the notes that say how a file was read. */
export const EXPORT_MESSAGES = {
  'file-kind-unsupported': ({ kind }: { kind: UnsupportedFileKind }) =>
    `the file seems to be ${FILE_KINDS[kind]}; give a table as CSV, .xlsx or Parquet, or a vendor's export`,
  'layout-unknown-table': ({ kind }: { kind: UnknownTableKind }, { formatSetting }) =>
    `the file seems to be ${TABLE_KINDS[kind]}` +
    (['blackboard', 'microsoft-forms', 'text'].includes(kind)
      ? `; name the item columns, their options and their keys with ${formatSetting('items')}`
      : ''),
  'calibration-unmapped-versions': ({ forms }: { forms: string[] }) =>
    `The versions ${quoteNames(forms)} share no items, so they are not on a common scale. Each ability and scale score is relative to those who took the same version: compare only within a version.`,
  'parquet-unreadable': () => 'the file is damaged, or is not Parquet',
  'parquet-too-large': ({ maxCount }: { maxCount: number }) =>
    `a row group has more than ${maxCount / 1e6} million cells, or the file more than 2³⁰, which is the limit`,
  'xml-malformed': () => 'the XML is incomplete, wrongly nested or too large',
  'xml-doctype': () => 'the XML declares a document type or entities, which are not read',
  'winsteps-no-data': () => 'the control file needs &END, the item labels, END LABELS and then the data',
  'winsteps-invalid-variable': ({ name, max }: { name: string; max: number }) =>
    `${name} must be a whole number from 1 to ${formatInteger(max)}`,
  'winsteps-unsupported-variable': ({ name }: { name: string }) =>
    `the control variable ${name} is not supported; the data must follow END LABELS, in fixed columns, as scored`,

  'export-format-mismatch': ({ format }: { format: ExportFormat }) =>
    `the file does not have the layout of the format ${quoteText(format)}`,
  'export-too-large': ({ maxCount }: { maxCount: number }) =>
    `the export has more than ${maxCount / 1e6} million cells, which is the limit; export it in parts`,
  'export-invalid-points': ({ text }: { text: string }) =>
    `${quoteText(text)} is not a number of points; finish grading, and export again`,
  'export-ungraded-answer': () => 'the answer has no points; finish grading, and export again',
  'export-undecided-answer': ({ text, key }: { text: string; key: string }, { formatSetting }) =>
    `the grades do not show whether ${quoteText(text)} earned the points of the right answer ${quoteText(key)}; ` +
    `export the Grades report, which has each question's points, or list it among the item's options with ${formatSetting('items')}`,
  'export-lost-zeros': () => 'a spreadsheet has dropped the leading zeros of the solutions; use the original file',
  'export-repeated-key-row': () => 'this is a second key row; versions need a header with a column "version"',
  'export-no-key': ({ questions }: { questions: string[] }, { formatSetting }) =>
    `the export has no key and no points; give ${formatSetting('items')}, with the key of each of ` +
    `${quoteNames(questions, 5)}, or with only the names if the values are ratings`,
  'export-items-unmatched': ({ questions }: { questions: string[] }) =>
    `no item is named after one of the export's questions (${quoteNames(questions, 5)})`,

  'export-recognized': describeExport,
  'export-several-attempts': ({ examineeCount }: { examineeCount: number }) =>
    `${formatCount(examineeCount, 'examinee')} made several attempts. The first finished attempt counts.`,
  'export-absentees': ({ examineeCount }: { examineeCount: number }) =>
    `${formatCount(examineeCount, 'examinee')} answered nothing, and will get no score.`,
  'export-scored-by-points': ({ items }: { items: string[] }) =>
    `Scored by the export's points, since the answers are not choices with a known key: ${quoteNames(items)}.`,
  'export-variants-pooled': ({ items }: { items: string[] }) =>
    `These positions hold different questions for different examinees, too rarely each to analyse apart, so each position is one scored item: ${quoteNames(items)}.`,
  'export-questions-skipped': ({ items }: { items: string[] }) =>
    `Left out, because they have no key and no points or are not among the items: ${quoteNames(items)}.`,
  'export-random-draws': () => 'Examinees were given different questions. The others count as not administered.',
  'export-unlisted-options': ({ answerCount }: { answerCount: number }) =>
    `${formatCount(answerCount, 'wrong answer')} matched none of the item's options, and will count as omitted.`,
  'export-unmapped-versions': ({ forms }: { forms: string[] }, { formatSetting }) =>
    `The versions ${quoteNames(forms)} have different keys, and the export does not map one to another, so each has its own items. To analyse them as one test, map them with ${formatSetting('forms')}.`,
  'export-points-agree': () => "Every raw score agrees with the export's points.",
  'export-points-differ': ({ examineeCount, comparedCount, id, rawScore, points, items }: PointsDifference) =>
    `The raw scores of ${formatInteger(examineeCount)} of ${formatCount(comparedCount, 'examinee')} differ from the export's points` +
    `${items.length > 0 ? `, on ${quoteNames(items, 5)}` : ''}: ${quoteText(id)} has ${rawScore}, against ${points}. ` +
    'A choice scores 1 or 0 by its key, without the weights, partial credit or regrading of the export.',

  'reading-id-column': ({ name }: { name: string }) => `The ids are in ${quoteText(name)}.`,
  'reading-row-numbers': ({ name }: { name: string }, { formatSetting }) =>
    `Examinees are numbered by row. If ${quoteText(name)} identifies them, give ${formatSetting('id', name)}.`,
  'reading-columns-not-items': ({ names }: { names: string[] }, { formatSetting }) =>
    `Carried along, and not scored, because they do not look like items: ${quoteNames(names)}. To score them, list the items with ${formatSetting('items')}.`,
  'reading-derived-columns': ({ names }: { names: string[] }) =>
    `Carried along, and not scored, because they are computed from other columns: ${quoteNames(names)}.`,
  'reading-rows-skipped': ({ lines }: { lines: number[] }) =>
    `Left out ${formatCount(lines.length, 'row')} that held no examinee (line ${formatList(lines.map(String))}).`,
  'reading-key-differs': ({ items }: { items: string[] }) =>
    `The file has another key for ${quoteNames(items)}. The declared key counts.`,
  'reading-weights-may-be-counts': ({ name }: { name: string }, { formatSetting }) =>
    `${quoteText(name)} is read as sampling weights. If it counts identical rows, give ${formatSetting('frequency', name)} instead.`,
  'reading-missing-header': () => 'The file has no header, so its columns are taken in the order of the items.',
} satisfies MessageCatalogue;
