import * as z from 'zod';
import { formatCount, formatDecimal, formatInteger, formatPercent, formatPValue } from './format';
import { statisticSchema } from './statistic';

/** Of each stratum: a combination of population and form. */
export const MODEL_FIT_LIMITS = { minExaminees: 100, minItems: 3, maxItems: 100 } as const;

/** The limited-information fit of the whole model. */
export const modelFitSchema = z.object({
  /** `M2` if every item has two categories. */
  statistic: z.enum(['M2', 'C2']),
  chiSquare: statisticSchema,
  df: statisticSchema,
  p: statisticSchema,
  rmsea: statisticSchema,
  /** The root mean square difference between the observed and the model's correlations of items. */
  srmsr: statisticSchema,
  /** The counts that the statistic uses, which a limit may put below the test's. */
  examinees: statisticSchema,
  items: statisticSchema,
  strata: statisticSchema,
  /** The proportion of their responses that were missing, and were drawn from the model. */
  imputed: statisticSchema,
});
export type ModelFit = z.output<typeof modelFitSchema>;

export function describeModelFit(fit: ModelFit | undefined): string {
  if (!fit)
    return `M2 was not computed: it needs ${MODEL_FIT_LIMITS.minExaminees} examinees of one form and population, and more pairs of items than slopes.`;
  const test = `${fit.statistic} ${formatDecimal(fit.chiSquare, 1)} on ${formatInteger(fit.df)} df (p ${formatPValue(fit.p)})`;
  const basis = `${formatCount(fit.items, 'item')} and ${formatCount(fit.examinees, 'examinee')}`;
  const imputation = fit.imputed >= 0.01 ? `, with ${formatPercent(fit.imputed)} of responses imputed` : '';
  return `${test}, RMSEA ${formatDecimal(fit.rmsea, 3)}, SRMSR ${formatDecimal(fit.srmsr, 3)}, from ${basis}${imputation}.`;
}
