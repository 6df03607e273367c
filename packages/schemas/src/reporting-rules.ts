import * as z from 'zod';
import { nameSchema } from './programme/fields';

/** `pattern` scores each response pattern. `summed` gives everyone with the same raw score on a form the same result. */
const SCORING_METHODS = ['pattern', 'summed'] as const;
const MAX_CUTS = 20;

/** A scale score is `mean` + `sd`·θ, with θ by WLE, rounded to `decimals` and kept between `min` and `max`. */
export const scaleSchema = z
  .strictObject({
    mean: z.number().default(500),
    sd: z.number().positive().default(100),
    decimals: z.int().min(0).max(6).default(0),
    min: z.number().optional(),
    max: z.number().optional(),
  })
  .refine(({ min = -Infinity, max = Infinity }) => min < max, 'min must be below max');

const scaleSettingsSchema = scaleSchema.safeExtend({
  /** Whether an unstated `min` or `max` is that of the calibration's `abilityRange`. Otherwise there is no bound. */
  bounded: z.boolean().default(true),
  /** `symmetric` is the scale score plus and minus a multiple of its standard error. */
  interval: z.enum(['likelihood', 'symmetric']).default('likelihood'),
});

/** The minimum scale score of a performance level. */
export const cutSchema = z.object({ level: nameSchema, score: z.number() });

/** The minimum raw score of a performance level on the base form. That is `form`, or else the test's first. */
const rawCutSchema = cutSchema.extend({ form: nameSchema.optional() }).strict();

export const reportingFields = {
  scale: scaleSettingsSchema.prefault({}),
  cuts: z.array(cutSchema).max(MAX_CUTS).default([]),
  rawCuts: z.array(rawCutSchema).max(MAX_CUTS).default([]),
  /** The level of those below every cut. */
  lowestLevel: nameSchema.default('Below'),
};

/** How abilities become reported results. An unstated setting is the calibration's, or else has its default. */
export const reportingSettingsSchema = z.object({
  scoring: z.enum(SCORING_METHODS).optional(),
  scale: scaleSettingsSchema.optional(),
  cuts: reportingFields.cuts.unwrap().optional(),
  rawCuts: reportingFields.rawCuts.unwrap().optional(),
  lowestLevel: nameSchema.optional(),
});

/** The reporting settings that a calibration saves, with the values that stay fixed for calibrations linked to it. */
export const reportingRulesSchema = z.object({
  scoring: z.enum(SCORING_METHODS).default('pattern'),
  ...reportingFields,
  /** Each with the θ of its raw score on `baseForm`, and that of the next lower raw score. */
  rawCuts: z
    .array(rawCutSchema.extend({ baseForm: z.string(), theta: z.number(), failingTheta: z.number() }))
    .default([]),
  /** The default bounds of the scale, as θ. */
  abilityRange: z.object({ min: z.number(), max: z.number() }).optional(),
});

export type Scale = z.output<typeof scaleSchema>;
export type Cut = z.output<typeof cutSchema>;
export type RawCut = z.output<typeof rawCutSchema>;
export type ReportingSettings = z.output<typeof reportingSettingsSchema>;
export type ReportingSettingsInput = z.input<typeof reportingSettingsSchema>;
export type ReportingRules = z.output<typeof reportingRulesSchema>;

export function roundToDecimals(value: number, decimals: number): number {
  // Adding 0 turns -0 into 0.
  return Math.round(value * 10 ** decimals) / 10 ** decimals + 0;
}

/** The 95% normal interval of a scale score, rounded to the scale's decimals and clamped to its bounds. */
export function computeSymmetricInterval(score: number, se: number, scale: Scale): { low: number; high: number } {
  const { decimals, min = -Infinity, max = Infinity } = scale;
  const roundToScale = (value: number): number => Math.min(max, Math.max(min, roundToDecimals(value, decimals)));
  return { low: roundToScale(score - 1.96 * se), high: roundToScale(score + 1.96 * se) };
}

/** Adds an issue for each way in which the cuts contradict each other or the scale. */
export function checkCuts(
  { cuts = [], rawCuts = [], lowestLevel, scale }: Omit<ReportingSettings, 'scoring'>,
  context: z.RefinementCtx,
): void {
  const { min = -Infinity, max = Infinity } = scale ?? {};
  const addIssue = (field: string, message: string): void =>
    context.addIssue({ code: 'custom', path: [field], message });
  if (cuts.some((cut, k) => k > 0 && cut.score <= cuts[k - 1].score)) addIssue('cuts', 'the scores must rise');
  if (cuts.some(({ score }) => score <= min || score > max)) {
    addIssue('cuts', "each score must lie within the scale's range");
  }
  const levels = [lowestLevel, ...[...cuts, ...rawCuts].map(({ level }) => level)];
  if (new Set(levels).size < levels.length) addIssue('cuts', 'a level is repeated');
}
