import * as z from 'zod';
import { codedMessageSchema, renderedMessageSchema } from '../messages/types';
import { faultSchema, idSchema, instantSchema } from './fields';

export const RUN_TRIGGERS = [
  'close',
  'manual',
  'schedule',
  'late',
  'adjudication',
  'preview',
  'repeat',
  'analysis',
] as const;
export const RUN_STATES = ['queued', 'running', 'succeeded', 'failed', 'cancelled'] as const;
export type RunTrigger = (typeof RUN_TRIGGERS)[number];
export type RunState = (typeof RUN_STATES)[number];

export function hasEnded(state: RunState): boolean {
  return state !== 'queued' && state !== 'running';
}

/** Something that a person should see before results are released. The same finding has the same key in every run. */
export const runFlagSchema = renderedMessageSchema.extend({ key: z.string(), item: z.string().optional() });

export const runSchema = z.object({
  id: idSchema,
  windowId: idSchema,
  windowName: z.string(),
  assessmentId: idSchema,
  assessmentName: z.string(),
  trigger: z.enum(RUN_TRIGGERS),
  state: z.enum(RUN_STATES),
  stage: z.string(),
  progress: z.number(),
  /** Why it failed, in plain words, with `faults` if the input was the cause. */
  failure: z.string().nullable(),
  failureReason: codedMessageSchema.nullable(),
  faults: z.array(faultSchema).nullable(),
  /** The definition and settings are this version's. A preview has none. */
  version: z.int().nullable(),
  /** It scores the window's first `batches`, and calibrates on the first `onTimeBatches`, less `withdrawnBatches`. */
  batches: z.int(),
  onTimeBatches: z.int(),
  withdrawnBatches: z.array(z.int()),
  anchorRunIds: z.array(idSchema),
  /** The run that made the calibration that it scores on: often itself. */
  calibrationRunId: idSchema,
  /** The run that changes are counted from. */
  baselineRunId: idSchema.nullable(),
  seed: z.int(),
  software: z.string(),
  converged: z.boolean().nullable(),
  flags: z.array(runFlagSchema.extend({ acknowledged: z.boolean() })),
  digest: z.string().nullable(),
  repeatsRunId: idSchema.nullable(),
  /** For a repeat, whether it gave exactly what the first run gave. */
  reproduced: z.boolean().nullable(),
  /** False once an examinee whom it used has been erased. */
  repeatable: z.boolean(),
  /** Whether its results are the ones in force. */
  released: z.boolean(),
  createdBy: z.string(),
  createdAt: instantSchema,
  startedAt: instantSchema.nullable(),
  endedAt: instantSchema.nullable(),
});

export const runEventSchema = z.object({
  number: z.int(),
  at: instantSchema,
  state: z.enum(RUN_STATES),
  stage: z.string(),
  /** Of the whole run, from 0 to 1. */
  progress: z.number(),
});

/** What one call has made: an assessment with one closed window, and its run. */
export const analysisSchema = z.object({ assessmentId: idSchema, windowId: idSchema, runId: idSchema });

/** For each chain, every `step`-th draw of a parameter. */
export const traceSchema = z.object({ parameter: z.string(), step: z.int(), chains: z.array(z.array(z.number())) });

export type Analysis = z.output<typeof analysisSchema>;
export type Trace = z.output<typeof traceSchema>;
export type RunFlag = z.output<typeof runFlagSchema>;
export type RunView = z.output<typeof runSchema>;
