import type { ExportFormat } from '@itemwise/schemas';
import type { TableRow } from '../layouts/table-reader';
import type { MarkSyntax } from './mark-syntax';

/** One examinee's response to one question, as the vendor records it. */
export interface Answer {
  /** Empty for an omission. */
  text: string;
  /** The right answer, in the syntax of `text`. */
  key?: string;
  points?: number;
  maxPoints?: number;
  /** Identifies the question, where a position may hold different questions. */
  prompt?: string;
  /** An `open` question is scored by its points. If absent, the type is inferred from the answers. */
  type?: 'single' | 'multiple' | 'open';
  /** Whether `text` is known to be a listed option, and not typed. */
  isChoice?: boolean;
  /** Whether the export leaves open if the vendor accepted `text`. */
  isUndecided?: boolean;
  /** Every option, if the export lists them. */
  options?: readonly string[];
}

export interface Attempt {
  line: number;
  /** A value for each of `personColumns`. */
  fields: string[];
  /** By question. Undefined if the examinee was not given the question. */
  answers: (Answer | undefined)[];
  version?: string;
  /** Orders one examinee's attempts. Without it, a repeated id is a fault. */
  sequence?: number;
  isUnfinished?: boolean;
  /** The vendor's total, out of `maxTotal`. */
  total?: number;
  maxTotal?: number;
}

/** What an importer extracts. Everything that does not depend on the vendor is left to `convertExport`. */
export interface ExportContent {
  questions: string[];
  /** The columns that describe the examinee or the attempt. */
  personColumns: string[];
  /** Those of `personColumns` that may hold the id, in order of preference. */
  idColumns: string[];
  attempts: Attempt[];
  syntax: MarkSyntax;
  /** The lines that are not examinees. */
  skippedLines?: number[];
  /** The line of a row that holds the key. */
  keyLine?: number;
  /** Whether an examinee may be given only some of the questions. */
  drawsQuestions?: boolean;
  /** Whether each examinee may have a version of their own. */
  generatesVersions?: boolean;
}

/** A table from its header row on. Cells are trimmed, and each row is at least as wide as the header. */
export interface ExportTable {
  file: string;
  header: TableRow;
  rows: TableRow[];
}

export interface TableImporter {
  format: ExportFormat;
  /** Whether questions are named after their columns. If not, an items file that names the columns bypasses the importer. */
  namesQuestionsByColumn?: boolean;
  /** Whether the row `names`, which has `rows` below it, starts this layout. */
  recognizeHeader(names: string[], rows: TableRow[]): boolean;
  readTable(table: ExportTable): ExportContent;
}

export interface TextDocument {
  file: string;
  text: string;
}

export interface TextImporter {
  format: ExportFormat;
  /** `prefix` is the start of the file. */
  recognizeText(prefix: string): boolean;
  readDocument(document: TextDocument): ExportContent;
}

export type Importer = TableImporter | TextImporter;
