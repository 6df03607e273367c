import * as z from 'zod';
import { formatCount } from './format';
import { renderedMessageSchema } from './messages/types';
import { faultSchema, nameSchema } from './programme/fields';
import { isSameColumn } from './programme/groups';
import { scaleSchema } from './reporting-rules';

export const REPLICATE_METHODS = ['brr', 'fay', 'jackknife'] as const;
export const MAX_PLAUSIBLE_VALUES = 100;

const columnListSchema = z.array(nameSchema).max(1000);

/** The settings of population estimates. Each name is a column of the responses. */
export const surveySettingsSchema = z.object({
  group: nameSchema.optional(),
  covariates: columnListSchema.optional(),
  /** Covariates that are categories or quantities, whatever their values suggest. */
  categorical: columnListSchema.optional(),
  numeric: columnListSchema.optional(),
  plausibleValues: z.int().min(2).max(MAX_PLAUSIBLE_VALUES).default(10),
  /** What the headers of the replicate weights have before their number. */
  replicateWeights: nameSchema.optional(),
  /** By default, it is recognised from the weights. */
  replicateMethod: z.enum(REPLICATE_METHODS).optional(),
  cluster: nameSchema.optional(),
});

export type SurveySettings = z.output<typeof surveySettingsSchema>;
export type SurveySettingsInput = z.input<typeof surveySettingsSchema>;
export type ReplicateMethod = (typeof REPLICATE_METHODS)[number];

/** The settings that name columns, which are therefore not items. */
export type SurveyColumns = Omit<SurveySettingsInput, 'plausibleValues' | 'replicateMethod'>;

/** The distinct covariates. A column in `categorical` or `numeric` is one. */
export function listCovariates({ covariates = [], categorical = [], numeric = [] }: SurveyColumns): string[] {
  const names = [...covariates, ...categorical, ...numeric];
  return names.filter((name, index) => names.findIndex((other) => isSameColumn(name, other)) === index);
}

/** The columns that `settings` name, other than the replicate weights. */
export function listSurveyColumns(settings: SurveyColumns = {}): string[] {
  return [settings.group, settings.cluster, ...listCovariates(settings)].filter((name) => name !== undefined);
}

/** The `names` that consist of `prefix` and a number, in any letter case. */
export function listReplicateColumns(names: Iterable<string>, prefix: string | undefined): string[] {
  if (prefix === undefined) return [];
  const pattern = new RegExp(`^${RegExp.escape(prefix)}[\\s._-]?\\d+$`, 'i');
  return [...names].filter((name) => pattern.test(name.trim()));
}

/** `se` is null if the sample cannot give it, as for a group within one cluster. */
const estimateWithErrorSchema = z.object({ estimate: z.number(), se: z.number().nullable() });
/** With the ends of the 95% confidence interval. */
const intervalEstimateSchema = estimateWithErrorSchema.extend({
  lower: z.number().nullable(),
  upper: z.number().nullable(),
});

/** On the θ scale. `levels` are the proportions at each performance level. */
const populationFiguresSchema = z.object({
  mean: intervalEstimateSchema,
  sd: estimateWithErrorSchema,
  levels: z.array(estimateWithErrorSchema),
});

/** The estimates for the whole test, or for one domain. */
const dimensionEstimatesSchema = z.object({
  overall: populationFiguresSchema.nullable(),
  /** In the order of `groupNames`. Null if the group has no weight, or is hidden from the reader. */
  groups: z.array(populationFiguresSchema.nullable()),
  /** The mean of `group` minus that of `reference`. Both index `groups`. */
  differences: z.array(intervalEstimateSchema.extend({ group: z.int(), reference: z.int() })),
  regression: z.array(estimateWithErrorSchema.extend({ term: z.string() })),
});

/** `estimates.json`. It names no examinee. */
export const surveyEstimatesSchema = dimensionEstimatesSchema.extend({
  converged: z.boolean(),
  /** Those who have plausible values. */
  examinees: z.int(),
  plausibleValues: z.int(),
  groupColumn: z.string().optional(),
  groupNames: z.array(z.object({ value: z.string(), parents: z.array(z.string()).optional(), examinees: z.int() })),
  weightColumn: z.string().optional(),
  /** Where the sampling errors come from, and the number of examinees, clusters or replicates. */
  sampling: z.object({ method: z.enum(['examinees', 'clusters', ...REPLICATE_METHODS]), count: z.int() }),
  scale: scaleSchema,
  levels: z.array(z.string()),
  domains: z.array(dimensionEstimatesSchema.extend({ name: z.string() })),
  warnings: z.array(renderedMessageSchema),
});

/** `estimates` is null if the definition asks for none, or if the sample has `faults`, which only analysts get. */
export const surveyViewSchema = z.object({ estimates: surveyEstimatesSchema.nullable(), faults: z.array(faultSchema) });

export type SurveyView = z.output<typeof surveyViewSchema>;
export type EstimateWithError = z.output<typeof estimateWithErrorSchema>;
export type IntervalEstimate = z.output<typeof intervalEstimateSchema>;
export type PopulationFigures = z.output<typeof populationFiguresSchema>;
export type DimensionEstimates = z.output<typeof dimensionEstimatesSchema>;
export type SurveyEstimates = z.output<typeof surveyEstimatesSchema>;

/** A sentence on the weights and on the source of the sampling errors. */
export function describeSampling({ sampling: { method, count }, weightColumn }: SurveyEstimates): string {
  const weighting = weightColumn === undefined ? 'Unweighted' : `Weighted by ${weightColumn}`;
  if (method === 'examinees') return `${weighting}; errors assume that examinees were sampled one by one.`;
  const source = method === 'clusters' ? formatCount(count, 'cluster') : `${count} replicate weights (${method})`;
  return `${weighting}; errors are from ${source}.`;
}
