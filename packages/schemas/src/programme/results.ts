import * as z from 'zod';
import { thresholdTotalsSchema } from '../mastery';
import { hierarchySchema } from '../definition';
import { attributeSchema, type Profiles } from '../diagnosis';
import { cutSchema, reportingSettingsSchema, scaleSchema } from '../reporting-rules';
import { SCORE_STATUSES, type ScaleColumns, type Scores } from '../scores';
import { domainFiguresSchema, reportedDomainSchema, type SubscoreResult, subscoreResultSchema } from '../subscores';
import { idSchema, instantSchema } from './fields';

/** Viewers get no figures for a group with fewer scored examinees than this. */
export const MIN_GROUP_SIZE = 10;

export const RESULT_STATUSES = [...SCORE_STATUSES, 'withheld'] as const;
export type ResultStatus = (typeof RESULT_STATUSES)[number];

export interface ScaledResults extends ScaleColumns {
  status: ResultStatus[];
  /** The EAP and the posterior SD, beside likelihood intervals. Absent if they are the `theta` and `se` of `scores`. */
  posterior?: Pick<Scores, 'theta' | 'se'>;
  scores: Scores;
  profiles?: Profiles;
}

/** How an examinee's result can differ from the baseline's. `passToFail` is a fall below a cut that was reached. */
export const CHANGE_KINDS = [
  'added',
  'status',
  'rawScore',
  'scaleScore',
  'level',
  'profile',
  'passToFail',
  'removed',
] as const;
export type ChangeKind = (typeof CHANGE_KINDS)[number];

export const attributeResultSchema = z.object({
  attribute: z.string(),
  /** Null where the examinee's items cannot tell. It then lies from `lowest` to `highest`: all levels, if not assessed. */
  level: z.int().nullable(),
  lowest: z.int().nullable(),
  highest: z.int().nullable(),
  /** From the likelihood classifier: the probability of each level, from 0. */
  probabilities: z.array(z.number()).optional(),
  /** The level to learn next. Null at the top level, for a range, and while a prerequisite is lacking. */
  next: z.int().nullable(),
});

export const examineeResultSchema = z.object({
  id: z.string(),
  /** The responses' other columns. */
  carried: z.array(z.object({ column: z.string(), value: z.string() })),
  status: z.enum(RESULT_STATUSES),
  rawScore: z.number().nullable(),
  omitted: z.number().nullable(),
  /** By the definition's estimator. The scale score rests on the WLE, or under summed scoring on the raw score. */
  theta: z.number().nullable(),
  se: z.number().nullable(),
  scaleScore: z.number().nullable(),
  scaleSe: z.number().nullable(),
  /** The ends of the 95% likelihood interval. Absent if the scale's intervals are symmetric. */
  scaleLower: z.number().nullable().optional(),
  scaleUpper: z.number().nullable().optional(),
  level: z.string().nullable(),
  /** Empty without a Q-matrix. */
  attributes: z.array(attributeResultSchema),
  /** With a Q row for each option: the wrong ideas that the examinee's choices point to. */
  misconceptions: z.array(z.object({ name: z.string(), choiceCount: z.int() })).optional(),
  /** Present if the test has domains. */
  subscores: z.array(subscoreResultSchema).optional(),
});

export const resultChangeSchema = z.object({
  /** Without `passToFail`, which is a case of `level`. */
  kinds: z.array(z.enum(CHANGE_KINDS)),
  passToFail: z.boolean(),
  before: examineeResultSchema.nullable(),
  /** Null for an examinee whose batch was withdrawn. */
  after: examineeResultSchema.nullable(),
});

/** How many results differ from the baseline's, in any way and in each. */
export const changeCountsSchema = z.record(z.enum(['any', ...CHANGE_KINDS]), z.int().default(0));

const levelFields = {
  /** How many are at each performance level, lowest first. */
  levels: z.array(z.number()),
  /** For each attribute, how many are at each of its levels from 0, and for how many it could not be determined. */
  attributes: z.array(
    z.object({
      attribute: z.string(),
      levels: z.array(z.number()),
      undetermined: z.number(),
      /** The basis of mastery rates: see `estimateMastery`. Absent under `verdicts: 'profile'`, and so in format 1. */
      thresholds: thresholdTotalsSchema.optional(),
    }),
  ),
};

/** Statistics of a group's scored examinees. With `weighted`, the means and the SD use the sampling weights. */
export const figuresSchema = z.object({
  meanScaleScore: z.number(),
  sdScaleScore: z.number().nullable(),
  meanRawScore: z.number(),
  ...levelFields,
  /** The totals of the sampling weights, overall and by level, and Kish's effective sample size. */
  weighted: z.object({ totalWeight: z.number(), effectiveCount: z.number(), ...levelFields }).optional(),
  domains: z.array(domainFiguresSchema).optional(),
});

const groupFields = {
  examinees: z.int(),
  scored: z.int(),
  /** Null if nobody was scored, and for a viewer if the group is too small. */
  figures: figuresSchema.nullable(),
};

export const groupSummarySchema = z.object({
  value: z.string(),
  /** The values of the groups that contain it, outermost first. Absent if there are none. */
  parents: z.array(z.string()).optional(),
  ...groupFields,
});

/** The expected proportions of examinees whom a cut classifies correctly, wrongly above it, and wrongly below it. */
export const cutAccuracySchema = cutSchema.extend({
  accuracy: z.number(),
  falsePass: z.number(),
  falseFail: z.number(),
  /** The expected proportion whom a parallel test would put on the same side of the cut. Absent in format 1. */
  consistency: z.number().optional(),
});

/** The scale, cuts and attributes that are needed to interpret a result. */
export const reportingSchema = z.object({
  scale: scaleSchema,
  cuts: z.array(cutSchema),
  /** The performance levels, lowest first. Empty without cuts. */
  levels: z.array(z.string()),
  /** Absent in format 1, where it is `pattern`. */
  scoring: reportingSettingsSchema.shape.scoring,
  attributes: z.array(attributeSchema),
  hierarchy: hierarchySchema,
  domains: z.array(reportedDomainSchema).optional(),
});

/** The `subscores` that examinees and teachers get: those of the domains that add value. */
export function listReportedSubscores(
  subscores: SubscoreResult[] | undefined,
  { domains }: Pick<Reporting, 'domains'>,
): SubscoreResult[] {
  return subscores?.filter(({ domain }) => domains?.some(({ name, addsValue }) => name === domain && addsValue)) ?? [];
}

export const runSummarySchema = z.object({
  ...groupFields,
  reporting: reportingSchema,
  statuses: z.record(z.enum(RESULT_STATUSES), z.int()),
  /** Scale scores from `from` up to `to`. */
  histogram: z.array(z.object({ from: z.number(), to: z.number(), count: z.int() })),
  cutAccuracy: z.array(cutAccuracySchema),
  /** The calibration's estimate of its group's true mean and SD, on the scale. */
  population: z.object({ mean: z.number(), sd: z.number(), meanSe: z.number().nullable() }).nullable(),
  /** `nested` is absent from a format-1 run until its groups have been indexed. */
  groups: z.array(z.object({ column: z.string(), values: z.int(), nested: z.boolean().optional() })),
  changes: changeCountsSchema.nullable(),
});

const releaseFields = {
  assessmentId: idSchema,
  windowId: idSchema,
  windowName: z.string(),
  runId: idSchema,
  at: instantSchema,
};

export const trendPointSchema = z.object({
  ...releaseFields,
  ...groupFields,
  reporting: reportingSchema,
  /** The mean scale score. */
  mean: z.number().nullable(),
  /** The standard error of `mean`. For a whole window that was linked, it includes the linking error. */
  meanSe: z.number().nullable(),
  /** Whether it is on the scale of the first point. */
  comparable: z.boolean(),
  /** Whether its cuts are those of the point before it, so that the shares at each level can be compared. */
  sameCuts: z.boolean(),
});

export const historyEntrySchema = z.object({
  ...releaseFields,
  assessmentName: z.string(),
  reporting: reportingSchema,
  result: examineeResultSchema,
});

export type AttributeResult = z.output<typeof attributeResultSchema>;
export type ExamineeResult = z.output<typeof examineeResultSchema>;
export type ResultChange = z.output<typeof resultChangeSchema>;
export type ChangeCounts = z.output<typeof changeCountsSchema>;
export type Figures = z.output<typeof figuresSchema>;
export type GroupSummary = z.output<typeof groupSummarySchema>;
export type CutAccuracy = z.output<typeof cutAccuracySchema>;
export type Reporting = z.output<typeof reportingSchema>;
export type RunSummary = z.output<typeof runSummarySchema>;
export type TrendPoint = z.output<typeof trendPointSchema>;
export type HistoryEntry = z.output<typeof historyEntrySchema>;
