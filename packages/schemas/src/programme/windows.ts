import * as z from 'zod';
import { renderedMessageSchema } from '../messages/types';
import { idSchema, instantSchema } from './fields';

/** With no offset, such as `2027-06-30T17:00`, it is a time on the window's own clock. */
export const windowTimeSchema = z.iso.datetime({ local: true, offset: true });

/** The `revision` of the window or assessment that a write is based on. */
export const revisionSchema = z.int().optional();

export const releaseSchema = z.object({
  id: idSchema,
  windowId: idSchema,
  runId: idSchema,
  number: z.int(),
  note: z.string(),
  releasedBy: z.string(),
  releasedAt: instantSchema,
  rolledBackAt: instantSchema.nullable(),
});

export const windowSchema = z.object({
  id: idSchema,
  assessmentId: idSchema,
  name: z.string(),
  state: z.enum(['upcoming', 'open', 'closed']),
  timeZone: z.string(),
  opensAt: instantSchema.nullable(),
  closesAt: instantSchema.nullable(),
  closedAt: instantSchema.nullable(),
  version: z.int(),
  batches: z.int(),
  examinees: z.int(),
  /** Pass it to a write, which then gets `CONFLICT` if the window has changed other than by a new batch. */
  revision: z.int(),
  /** The release in force. */
  release: releaseSchema.nullable(),
  createdAt: instantSchema,
});

export const batchSchema = z.object({
  id: idSchema,
  windowId: idSchema,
  number: z.int(),
  name: z.string(),
  examinees: z.int(),
  correction: z.boolean(),
  late: z.boolean(),
  withdrawn: z.boolean(),
  erased: z.int(),
  createdBy: z.string(),
  createdAt: instantSchema,
});

export const receiptSchema = z.object({
  batch: batchSchema,
  /** The window had these responses already, and nothing has changed. */
  duplicate: z.boolean(),
  /** The run that scores a late batch on the released calibration. */
  runId: idSchema.nullable(),
  /** What the reader decided on its own. */
  notes: z.array(renderedMessageSchema).optional(),
});

/** What a correction would change. A value is '' if omitted, and null if not administered. */
const correctionPreviewSchema = z.object({
  changedExaminees: z.int(),
  changedCells: z.int(),
  /** The first changed cells. */
  cells: z.array(
    z.object({ id: z.string(), column: z.string(), before: z.string().nullable(), after: z.string().nullable() }),
  ),
  /** The ids of the examinees who would fall below a cut, on the window's current results. */
  passToFail: z.array(z.string()),
});

/** How a file was read. */
export const batchPreviewSchema = z.object({
  examinees: z.int(),
  forms: z.int(),
  items: z.array(
    z.object({ name: z.string(), format: z.string(), answered: z.int(), omitted: z.int(), invalid: z.int() }),
  ),
  /** Columns that are carried along, and not analysed. */
  carried: z.array(z.string()),
  /** What the reader decided on its own. */
  notes: z.array(renderedMessageSchema).optional(),
  /** The first examinees, with a value for each of `carried` and `items`: '' if omitted, null if not administered. */
  sample: z.array(z.object({ id: z.string(), carried: z.array(z.string()), answers: z.array(z.string().nullable()) })),
  duplicate: z.boolean(),
  late: z.boolean(),
  correction: correctionPreviewSchema.optional(),
});

/** One examinee (`id`, perhaps `form`, and a field per item), or one answer (`id`, `item`, `response`). */
export const responseRecordSchema = z.custom<Record<string, string | number | null>>(
  // `z.record` would drop an item named `__proto__`.
  (value) =>
    typeof value === 'object' &&
    value !== null &&
    !Array.isArray(value) &&
    Object.values(value).every((cell) => cell === null || typeof cell === 'string' || typeof cell === 'number'),
  'must be an object whose values are text, numbers or null',
);

export type ReleaseView = z.output<typeof releaseSchema>;
export type WindowView = z.output<typeof windowSchema>;
export type Receipt = z.output<typeof receiptSchema>;
export type BatchView = z.output<typeof batchSchema>;
export type CorrectionPreview = z.output<typeof correctionPreviewSchema>;
export type BatchPreview = z.output<typeof batchPreviewSchema>;
export type ResponseRecord = z.output<typeof responseRecordSchema>;
