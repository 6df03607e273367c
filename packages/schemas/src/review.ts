// A review extends the item analysis with model-based statistics, under the same conventions.
import * as z from 'zod';
import { chiSquareTestSchema, itemAnalysisSchema, itemStatisticsSchema } from './item-analysis';
import { LIMITS } from './limits';
import { modelFitSchema } from './model-fit';
import { calibrationSettingsSchema } from './settings';
import { statisticSchema } from './statistic';

const itemFitSchema = z.object({
  /** Our score test of the curves' shape. It covers every model and format, forms and blanks. */
  shape: chiSquareTestSchema.optional(),
  /** The root mean square gap between observed and expected score, as a share of the item's range, less sampling noise. */
  rmsd: statisticSchema.optional(),
  /** Orlando and Thissen's S-X², on one form of scored items. */
  sX2: chiSquareTestSchema.extend({ rmsea: statisticSchema }).optional(),
  /** Mean squares, which are near 1 or somewhat below on an item that fits. */
  infit: statisticSchema.optional(),
  outfit: statisticSchema.optional(),
});
export type ItemFit = z.output<typeof itemFitSchema>;

/** One line of an item's plot: the chance of a score, of choosing an option, or of matching the whole key. */
const itemCurveSchema = z.object({
  kind: z.enum(['score', 'option', 'key']),
  label: z.string(),
  keyed: z.boolean(),
  /** At each of `TestReview.theta`. */
  probability: z.array(statisticSchema),
  /** In each of the item's `bins`: the share that was seen, and the share that the model expects of those examinees. */
  observed: z.array(statisticSchema),
  expected: z.array(statisticSchema),
});
export type ItemCurve = z.output<typeof itemCurveSchema>;

const itemCurvesSchema = z.object({
  /** Those who answered, in bins by their ability on the other items: each bin's mean ability, and its size. */
  bins: z.object({ theta: z.array(statisticSchema), examinees: z.array(statisticSchema) }),
  lines: z.array(itemCurveSchema),
  /** At each of `TestReview.theta`. */
  information: z.array(statisticSchema),
});
export type ItemCurves = z.output<typeof itemCurvesSchema>;

/** An item without parameters has neither `fit` nor `curves`. */
const itemReviewSchema = itemStatisticsSchema.extend({
  fit: itemFitSchema.optional(),
  curves: itemCurvesSchema.optional(),
});
export type ItemReview = z.output<typeof itemReviewSchema>;

const reliabilitySchema = z.object({
  /** From the test's information over the population. */
  marginal: statisticSchema.optional(),
  /** From these examinees' EAP abilities and their errors. */
  empirical: statisticSchema.optional(),
  alpha: statisticSchema.optional(),
});
export type Reliability = z.output<typeof reliabilitySchema>;

/** At each of `TestReview.theta`. */
const testInformationSchema = z.object({
  /** With forms, the mean over examinees. */
  information: z.array(statisticSchema),
  /** 1 / √information. */
  se: z.array(statisticSchema),
  /** Empty unless forms are named. */
  forms: z.array(z.object({ form: z.string(), information: z.array(statisticSchema) })),
});
export type TestInformation = z.output<typeof testInformationSchema>;

const dependentPairSchema = z.object({
  first: z.string(),
  second: z.string(),
  q3: statisticSchema,
  /** How many of the examinees used answered both. */
  examinees: statisticSchema,
});
export type DependentPair = z.output<typeof dependentPairSchema>;

/** Yen's Q3: the correlation of two items' residuals. */
const localDependenceSchema = z.object({
  /** How many pairs of items had enough examinees in common. */
  pairs: statisticSchema,
  /** Over those pairs. It lies a little below 0 when items are independent. */
  mean: statisticSchema.optional(),
  /** The pairs with the highest Q3, highest first. */
  highest: z.array(dependentPairSchema.extend({ flagged: z.boolean() })),
});
export type LocalDependence = z.output<typeof localDependenceSchema>;

export const testReviewSchema = itemAnalysisSchema.omit({ items: true, alpha: true }).extend({
  /** How many examinees the fit, Q3 and observed proportions rest on: all, or a random sample of very many. */
  sampled: statisticSchema,
  /** The abilities at which every curve is given. */
  theta: z.array(statisticSchema),
  reliability: reliabilitySchema,
  information: testInformationSchema,
  localDependence: localDependenceSchema,
  /** Absent if the sample or the test is too small for it. */
  modelFit: modelFitSchema.optional(),
  items: z.array(itemReviewSchema),
});
export type TestReview = z.output<typeof testReviewSchema>;

/** One entry per examinee, in the order of the input. NaN stands where there is no statistic. */
export interface PersonFit {
  ids: string[];
  /** How many answers the statistics rest on. Omissions are left out. */
  answers: Float64Array;
  /** The standardised log-likelihood. Far below 0, the pattern of answers is unlikely at any ability. */
  zh: Float64Array;
  infit: Float64Array;
  outfit: Float64Array;
}

export const reviewSettingsSchema = calibrationSettingsSchema
  .pick({ group: true, weight: true, referenceGroup: true, purify: true, seed: true })
  .extend({
    /** The most examinees that model-based statistics use. Unstated, it follows the length of the test. */
    sample: z.number().int().min(100).max(LIMITS.examinees).optional(),
  });

export type ReviewSettings = z.output<typeof reviewSettingsSchema>;
export type ReviewSettingsInput = z.input<typeof reviewSettingsSchema>;
