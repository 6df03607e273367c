// Descriptions of a diagnosis that the terminal summary and the reports share.
import type { DiagnosisModel } from './diagnosis';
import { formatCount, formatDecimal, formatInteger } from './format';

const SIGNIFICANCE_LEVEL = 0.05;
/** A level with at least this posterior probability is worded "Very likely". */
export const MIN_VERY_LIKELY_PROBABILITY = 0.9;

/** The name of an item, or of one of its options or steps. */
export function formatQRowName({ item, option, step }: { item: string; option?: string; step?: number }): string {
  if (option !== undefined) return `${item}, option ${option}`;
  return step === undefined ? item : `${item}, step ${step}`;
}

/** Sentences on the latent class model's rules, carelessness, link and fit. Empty if it has no fit statistics. */
export function describeLatentModel({
  rules,
  fit,
  link,
  latentClasses,
}: Pick<DiagnosisModel, 'rules' | 'fit' | 'link' | 'latentClasses'>): string[] {
  if (!fit) return [];
  const ruleCounts = [...Map.groupBy(rules, ({ rule }) => rule)]
    .sort(([, a], [, b]) => b.length - a.length)
    .map(([rule, { length }]) => `${rule} ${formatInteger(length)}`);
  const misfitCount = fit.pairs.filter(({ p }) => p < SIGNIFICANCE_LEVEL).length;
  const isTruncated = misfitCount === fit.pairs.length && misfitCount < fit.pairCount;
  const residuals =
    fit.srmsr === undefined
      ? ''
      : `, SRMSR ${formatDecimal(fit.srmsr, 3)}. The model misses the correlation of ${isTruncated ? 'at least ' : ''}` +
        `${formatInteger(misfitCount)} of ${formatCount(fit.pairCount, 'item pair')}`;
  const carelessness = latentClasses?.carelessness
    ? ' Examinees differ in carelessness, which the model allows for.'
    : '';
  const shares = link?.keptShares ? 'and so do the shares of the profiles' : 'and the shares of the profiles are new';
  return [
    `Rules: ${ruleCounts.join(', ')}.${carelessness}`,
    ...(link
      ? [`Linked: the parameters of ${formatCount(link.items.length, 'item')} come from earlier, ${shares}.`]
      : []),
    `AIC ${formatDecimal(fit.aic, 0)}, BIC ${formatDecimal(fit.bic, 0)}${residuals}.`,
  ];
}
