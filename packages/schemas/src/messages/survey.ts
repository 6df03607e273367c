import { formatCount, formatList } from '../format';
import type { MessageCatalogue } from './types';

/** Errors and warnings from latent regression, plausible values and group estimates. */
export const SURVEY_MESSAGES = {
  'survey-column-is-item': ({ column }: { column: string }) =>
    `The column "${column}" was read as an item, so it cannot describe the examinees. Name it when you read the responses, or remove it from the items.`,
  'survey-too-few-examinees': ({ count, minimum }: { count: number; minimum: number }) =>
    `Population estimates need ${formatCount(minimum, 'examinee')} with a score and a weight above 0; there are ${count}.`,
  'survey-too-many-groups': ({ column, limit }: { column: string; limit: number }, { formatSetting }) =>
    `The column "${column}" makes more than ${formatCount(limit, 'group')}, which is the limit for population estimates. Schools of a sample go in ${formatSetting('cluster')}.`,
  'survey-too-many-terms': ({ count, limit }: { count: number; limit: number }) =>
    `The covariates and their categories make ${formatCount(count, 'term')}; the limit is ${limit}.`,
  'survey-too-many-values': ({ count, limit }: { count: number; limit: number }, { formatSetting }) =>
    `This needs ${formatCount(count, 'plausible value')} in all; the limit is ${formatCount(limit, 'value')}. Lower ${formatSetting('plausibleValues')}.`,
  'survey-setting-needs-calibration-fit': ({ name }: { name: string }, { formatSetting }) =>
    `${formatSetting(name)} applies when the items are estimated, so it cannot be used with ${formatSetting('calibration')}.`,
  'covariate-type-conflict': ({ column }: { column: string }, { formatSetting }) =>
    `"${column}" is in both ${formatSetting('categorical')} and ${formatSetting('numeric')}.`,
  'covariate-not-numeric': ({ column, text }: { column: string; text: string }, { formatSetting }) =>
    `The covariate "${column}" has "${text}" among its numbers. Correct it, add it to ${formatSetting('missing')}, or name the column in ${formatSetting('categorical')}.`,
  'covariate-comma-ambiguous': ({ column, text }: { column: string; text: string }) =>
    `In the covariate "${column}", the comma of "${text}" could mark decimals or thousands. Write the numbers without commas.`,
  'cluster-blank': ({ column, examineeId }: { column: string; examineeId: string }) =>
    `Examinee ${examineeId} has no value in "${column}", the column of clusters.`,
  'cluster-count-too-low': ({ column }: { column: string }) =>
    `Sampling errors need at least 2 clusters; "${column}" has 1.`,
  'replicate-columns-missing': ({ prefix, count }: { prefix: string; count: number }) =>
    `Expected at least 2 columns of replicate weights, headed "${prefix}" and a number; found ${count}.`,
  'replicate-method-needs-weights': (_, { formatSetting }) =>
    `${formatSetting('replicateMethod')} needs ${formatSetting('replicateWeights')}.`,
  'replicate-weights-mismatch': ({ weight }: { weight?: string }, { formatSetting }) =>
    `The replicate weights do not average to ${weight === undefined ? '1' : `"${weight}" or to 1`}. Name the full sample's weights in ${formatSetting('weight')}.`,
  'replicate-method-unrecognized': (_, { formatSetting }) =>
    `The replicate weights have the pattern of none of brr, fay and jackknife. If they are one of those, state ${formatSetting('replicateMethod')}.`,
  'replicate-method-contradicted': ({ stated, found }: { stated: string; found: string }, { formatSetting }) =>
    `${formatSetting('replicateMethod', stated)} would give wrong errors: the replicate weights have the pattern of ${found}.`,

  'covariates-categorical': ({ columns }: { columns: string[] }, { formatSetting }) =>
    `The numbers in ${formatList(columns)} were read as codes of categories. Name quantities in ${formatSetting('numeric')}.`,
  'covariate-missing-codes': ({ column, codes }: { column: string; codes: string[] }) =>
    `In the covariate "${column}", ${formatList(codes)} counted as missing.`,
  'covariate-levels-pooled': ({ columns, minimum }: { columns: string[]; minimum: number }) =>
    `In ${formatList(columns)}, the categories with fewer than ${minimum} examinees were pooled.`,
  'regression-terms-dropped': ({ terms }: { terms: string[] }) =>
    `The regression leaves out ${formatList(terms)}: each is constant, or follows from the other terms.`,
  'regression-penalized': ({ termCount, examineeCount }: { termCount: number; examineeCount: number }) =>
    `With ${formatCount(termCount, 'term')} on ${formatCount(examineeCount, 'examinee')}, the covariates' coefficients were shrunk towards 0. The groups' were not.`,
  'regression-not-converged': () => 'The latent regression did not converge. Do not rely on these estimates.',
  'survey-groups-without-errors': ({ count }: { count: number }) =>
    `A sampling error needs at least 2 examinees or clusters, so it is blank for ${formatCount(count, 'group')}.`,
} satisfies MessageCatalogue;
