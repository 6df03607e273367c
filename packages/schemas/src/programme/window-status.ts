import * as z from 'zod';
import { renderedMessageSchema } from '../messages/types';
import { idSchema } from './fields';
import { changeCountsSchema } from './results';
import { runSchema } from './runs';

export const windowStatusSchema = z.object({
  windowId: idSchema,
  revision: z.int(),
  /** `stopped`: the run on the current inputs failed or was cancelled. `ready`: it can be released. */
  state: z.enum(['upcoming', 'empty', 'collecting', 'unscored', 'scoring', 'stopped', 'ready', 'released']),
  /** `fix`: change the definition or the responses, since a retry would fail in the same way. */
  nextAction: z.enum(['wait', 'upload', 'close', 'score', 'retry', 'fix', 'release', 'none']),
  /** The run that is being waited for, or is to be retried or released. */
  run: runSchema.nullable(),
  /** The run with the most recent results. */
  resultsRunId: idSchema.nullable(),
  /** What the inputs have and the release in force lacks. */
  pending: z.array(renderedMessageSchema),
  /** How many accepted examinees have no released result. */
  pendingExaminees: z.int(),
  /** The ids of the examinees whose results are withheld. */
  withheld: z.array(z.string()),
  /** Why automatic release, if it is on, does not release `run`. */
  autoReleaseBlocker: renderedMessageSchema.nullable(),
  /** The changes to the assessment that this window does not have. */
  assessmentChanges: renderedMessageSchema.nullable(),
});

const effectFields = {
  /** The window's revision that this describes. */
  revision: z.int(),
  /** Counted by examinee id against what viewers see now. */
  changes: changeCountsSchema,
  /** The ids of the first 1,000 examinees who would fall below a cut. */
  passToFail: z.array(z.string()),
};

export const releasePreviewSchema = z.object({
  ...effectFields,
  /** Why the run cannot be released. */
  blocker: renderedMessageSchema.nullable(),
  /** Whether the release needs `comparable`. */
  needsLinkDecision: z.boolean(),
});

export const rollbackPreviewSchema = z.object({
  ...effectFields,
  /** The number of the release that would be in force again. */
  restoredRelease: z.int().nullable(),
  /** The inputs that would be reverted, unless `keepChanges` is set. */
  reverted: z.array(renderedMessageSchema),
});

export const assessmentRevisionSchema = z.object({
  version: z.int(),
  revision: z.int(),
  /** The windows that got all the changes. */
  windowIds: z.array(idSchema),
  /** The windows that did not, each with the reason. */
  skippedWindows: z.array(z.object({ windowId: idSchema, name: z.string(), reason: renderedMessageSchema })),
});

export type WindowStatus = z.output<typeof windowStatusSchema>;
export type ReleasePreview = z.output<typeof releasePreviewSchema>;
export type RollbackPreview = z.output<typeof rollbackPreviewSchema>;
export type AssessmentRevision = z.output<typeof assessmentRevisionSchema>;
