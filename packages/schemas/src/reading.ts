import * as z from 'zod';

/** Each importer's name, with the name that messages use. */
export const EXPORT_FORMAT_LABELS = {
  brightspace: 'Brightspace attempt details',
  'canvas-classic': 'Canvas student analysis',
  'canvas-new-quizzes': 'Canvas New Quizzes student analysis',
  'google-forms': 'Google Forms quiz',
  gradescope: 'Gradescope bubble sheet',
  'moodle-grades': 'Moodle grades report',
  'moodle-responses': 'Moodle responses report',
  'qti-results': 'QTI results',
  qualtrics: 'Qualtrics',
  remark: 'table with a key row (Remark)',
  'rexams-nops': 'R/exams NOPS evaluation',
  scantron: 'Scantron',
  winsteps: 'Winsteps control file',
  zipgrade: 'ZipGrade',
} as const;

export type ExportFormat = keyof typeof EXPORT_FORMAT_LABELS;

/** `table` turns the importers off. */
export const RESPONSE_FORMATS = ['table', ...(Object.keys(EXPORT_FORMAT_LABELS) as ExportFormat[])] as const;

export type UnsupportedFileKind =
  'pdf' | 'xls' | 'gzip' | 'image' | 'statistics' | 'html' | 'xml' | 'json' | 'json-lines' | 'office';
export type UnknownTableKind =
  'blackboard' | 'microsoft-forms' | 'google-sheets' | 'gradebook' | 'items' | 'text' | 'plain';

function isEncodingLabel(label: string): boolean {
  try {
    return Boolean(new TextDecoder(label));
  } catch {
    return false;
  }
}

/** The settings that say how a file of responses is read. A calibration does not store them. */
export const fileReadingFields = {
  /** By default, it is recognised from the content. */
  format: z.enum(RESPONSE_FORMATS).optional(),
  /** Of text without a byte-order mark. The default is UTF-8. */
  encoding: z.string().refine(isEncodingLabel, 'must name an encoding, such as windows-1252').optional(),
  /** A column that counts the examinees whom each row stands for. */
  frequency: z.string().min(1).optional(),
  /** By header, the columns that are or are not items, whatever they seem to be. Declared items take precedence. */
  columnRoles: z.record(z.string(), z.enum(['item', 'ignored'])).optional(),
};
