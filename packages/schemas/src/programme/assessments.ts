import * as z from 'zod';
import { calibrationSchema } from '../calibration';
import { testDefinitionSchema } from '../definition';
import { diagnosisSettingsSchema } from '../diagnosis';
import { strictItemDeclarationsSchema } from '../items';
import { comparisonSettingsSchema } from '../model-comparison';
import { reviewSettingsSchema } from '../review';
import { checkCuts, reportingFields, reportingRulesSchema } from '../reporting-rules';
import { calibrationSettingsSchema, omissionRulesSchema, scoringSettingsSchema } from '../settings';
import { surveySettingsSchema } from '../survey';
import { idSchema, instantSchema, nameSchema, textSchema, timeZoneSchema } from './fields';
import { isSameColumn } from './groups';

/** Responses to an item that are scored as its key. Without `options`, every response and every omission is. */
export const creditSchema = z.strictObject({ item: z.string(), options: z.array(z.string()).optional() });

/** Rejects unknown keys at every depth, so that a misspelt setting cannot silently keep its default. */
export const assessmentDefinitionSchema = z
  .strictObject({
    ...testDefinitionSchema.shape,
    items: strictItemDeclarationsSchema.optional(),
    calibration: calibrationSettingsSchema
      .omit({ omitCredit: true, notReached: true, minimumAnswers: true, referenceGroup: true, purify: true })
      .strict()
      .prefault({}),
    scoring: z
      .strictObject({
        estimator: scoringSettingsSchema.shape.estimator,
        omitCredit: omissionRulesSchema.shape.omitCredit,
        scoring: reportingRulesSchema.shape.scoring,
      })
      .prefault({}),
    diagnosis: diagnosisSettingsSchema.strict().prefault({}),
    review: reviewSettingsSchema.pick({ sample: true, referenceGroup: true, purify: true }).strict().prefault({}),
    /** Written by `credit-everyone` and `accept-answer`, in the order in which they were made. */
    credits: z.array(creditSchema).optional(),
    /** If stated, each run that calibrates also compares models. */
    comparison: comparisonSettingsSchema.strict().optional(),
    /** If stated, each run also gives population estimates and plausible values. */
    survey: surveySettingsSchema
      .strict()
      .refine(({ replicateMethod, replicateWeights }) => !replicateMethod || replicateWeights !== undefined, {
        path: ['replicateMethod'],
        error: 'it needs replicateWeights',
      })
      .optional(),
    /** Whether runs also give `person-fit.csv`. */
    personFit: z.boolean().default(false),
    /** With `anchors`, each window is put on the scale of those already released. With `none`, each has its own. */
    linking: z.enum(['anchors', 'none']).default('anchors'),
    /** An external calibration, whose items fix the scale. */
    anchors: calibrationSchema.optional(),
    ...reportingFields,
    notReached: omissionRulesSchema.shape.notReached,
    minimumAnswers: omissionRulesSchema.shape.minimumAnswers,
    /** Columns of the responses, such as a school, to summarise results by. */
    groups: z.array(nameSchema).max(10).default([]),
    /** The `groups` that cross the others instead of nesting. By default, those headed such as "gender". */
    crossedGroups: z.array(nameSchema).max(10).optional(),
    /** What viewers see besides the id and `groups`. By default, the columns with "name" in their heading. */
    visibleColumns: z.array(nameSchema).max(100).optional(),
  })
  .refine(
    ({ groups, crossedGroups = [] }) =>
      crossedGroups.every((crossed) => groups.some((column) => isSameColumn(column, crossed))),
    { path: ['crossedGroups'], error: 'each column must be one of groups' },
  )
  .superRefine(checkCuts);

export const adjudicationSchema = z.discriminatedUnion('action', [
  z.object({ action: z.literal('change-key'), item: z.string(), key: z.array(z.string()) }),
  /** On a `single` item, accepts one more option. */
  z.object({ action: z.literal('accept-answer'), item: z.string(), option: z.string() }),
  z.object({ action: z.literal('credit-everyone'), item: z.string() }),
  z.object({ action: z.literal('drop-item'), item: z.string() }),
  /** Scores a dropped or credited item again. */
  z.object({ action: z.literal('restore-item'), item: z.string() }),
  z.object({ action: z.literal('withhold'), examinee: textSchema }),
  z.object({ action: z.literal('reinstate'), examinee: textSchema }),
]);

export const scheduleSchema = z.strictObject({ cron: nameSchema, timeZone: timeZoneSchema.default('UTC') });

export const assessmentSchema = z.object({
  id: idSchema,
  name: z.string(),
  /** The version that new windows get. */
  version: z.int(),
  autoRelease: z.boolean(),
  schedule: z
    .object({ cron: z.string(), timeZone: z.string(), nextAt: instantSchema, nextTimes: z.array(instantSchema) })
    .nullable(),
  /** Pass it to a write, which then gets `CONFLICT` if the assessment has changed. */
  revision: z.int(),
  windows: z.int(),
  createdAt: instantSchema,
});

export const versionSchema = z.object({
  number: z.int(),
  /** The window that this version adjudicates, if it is for one window alone. */
  windowId: idSchema.nullable(),
  changes: z.array(adjudicationSchema),
  reason: z.string(),
  createdBy: z.string(),
  createdAt: instantSchema,
});

export const versionDetailSchema = versionSchema.extend({
  definition: assessmentDefinitionSchema,
  withheld: z.array(z.string()),
});

export const encodedFileSchema = z.object({ name: nameSchema, base64: z.base64() });

export const definitionFilesSchema = z.strictObject({
  items: encodedFileSchema.optional(),
  forms: encodedFileSchema.optional(),
  qMatrix: encodedFileSchema.optional(),
  hierarchy: encodedFileSchema.optional(),
  idealResponses: encodedFileSchema.optional(),
});

export type AssessmentDefinition = z.output<typeof assessmentDefinitionSchema>;
export type AssessmentDefinitionInput = z.input<typeof assessmentDefinitionSchema>;
export type Credit = z.output<typeof creditSchema>;
export type Adjudication = z.output<typeof adjudicationSchema>;
export type Schedule = z.output<typeof scheduleSchema>;
export type AssessmentView = z.output<typeof assessmentSchema>;
export type VersionDetail = z.output<typeof versionDetailSchema>;
export type DefinitionFiles = z.output<typeof definitionFilesSchema>;
