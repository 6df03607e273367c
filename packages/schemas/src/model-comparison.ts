import * as z from 'zod';
import { calibrationSettingsSchema, modelSettingsSchema } from './settings';
import { statisticSchema } from './statistic';

export const comparisonSettingsSchema = calibrationSettingsSchema
  .pick({ weight: true, seed: true, maxIterations: true })
  .extend({
    /** Unstated, every model that suits the items. */
    candidates: z.array(modelSettingsSchema.strict()).min(1).max(32).optional(),
    /** Each examinee is held out of one of this many fits. With 0, only AIC and BIC are given. */
    folds: z
      .number()
      .int()
      .min(0)
      .max(20)
      .refine((folds) => folds !== 1, 'must be 0, or from 2 to 20')
      .default(5),
  });
export type ComparisonSettingsInput = z.input<typeof comparisonSettingsSchema>;

const comparedModelSchema = z.object({
  /** Its settings in a few words, such as `graded` or `option, no pair terms`. */
  name: z.string(),
  settings: modelSettingsSchema,
  /** Whether the fit to everyone, and every fold's, converged. */
  converged: z.boolean(),
  logLikelihood: statisticSchema,
  freeParameters: statisticSchema,
  aic: statisticSchema,
  bic: statisticSchema,
  /** The log-likelihood of examinees left out of the fit; how far it lies below the best model's; that gap's error. */
  heldOut: z.object({ logLikelihood: statisticSchema, gap: statisticSchema, gapSe: statisticSchema }).optional(),
});
export type ComparedModel = z.output<typeof comparedModelSchema>;

export const modelComparisonSchema = z.object({
  examinees: statisticSchema,
  folds: statisticSchema,
  /** Best first: by held-out likelihood or, without folds, by BIC. Those that did not converge come last. */
  models: z.array(comparedModelSchema),
  /** The name of the best converged model by each criterion. */
  best: z.object({ aic: z.string().optional(), bic: z.string().optional(), heldOut: z.string().optional() }),
});
export type ModelComparison = z.output<typeof modelComparisonSchema>;
