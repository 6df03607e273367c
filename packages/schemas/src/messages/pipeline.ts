import { formatCount, formatList, formatPercent, formatSeries } from '../format';
import type { MessageCatalogue } from './types';

/** Errors and warnings from scaling, summarising and reporting results. */
export const PIPELINE_MESSAGES = {
  'scale-scores-need-wle': ({ estimator }: { estimator: string }, { formatSetting }) =>
    `Scale scores rest on WLE, but these scores are by ${estimator.toUpperCase()}. Score with ${formatSetting('estimator', 'wle')}.`,
  'summed-scoring-estimator': ({ estimator }: { estimator: string }, { formatSetting }) =>
    `${formatSetting('estimator', estimator)} needs response patterns, so it cannot be used with ${formatSetting('scoring', 'summed')}. Use eap or wle.`,
  'raw-cut-needs-calibration': () => 'A raw cut needs the calibration that converts it to the scale.',
  'raw-cut-unknown-form': ({ form, availableForms }: { form: string; availableForms: string[] }) =>
    `A raw cut names the form "${form}", but ${availableForms.length > 0 ? `the forms are ${formatList(availableForms)}` : 'the test has no named forms'}.`,
  'raw-cut-out-of-range': ({ level, score, min, max }: { level: string; score: number; min: number; max: number }) =>
    `The raw cut of "${level}" must be above ${min} and at most ${max}, the base form's range of raw scores; it is ${score}.`,
  'raw-cut-not-separable': ({ level, rawScore }: { level: string; rawScore: number }) =>
    `The raw cut of "${level}" cannot be applied: ${rawScore} and the next lower raw score get the same scale score. ` +
    'Give the scale more decimals or wider bounds, or set a cut above the score that guessing gives.',
  'cuts-coincide': ({ levels, score }: { levels: string[]; score: number }) =>
    `The levels ${formatSeries(levels.map((level) => `"${level}"`))} both start at the scale score ${score}.`,
  'group-beyond-scale-bounds': (range: { proportion: number; min: number; max: number }, { formatSetting }) =>
    `About ${formatPercent(range.proportion)} of this group lie beyond the linked scale's bounds, ${range.min} and ${range.max}, and get the bound as their score. ` +
    `State wider bounds in ${formatSetting('scale')}.`,
  'cut-far-from-scale': (cut: { level: string; score: number; mean: number; sd: number }, { formatSetting }) =>
    `The cut of ${cut.score} for ${cut.level} is a scale score, far from the scale's mean of ${cut.mean} (SD ${cut.sd}). ` +
    `If it is a raw score, give it as a raw cut. If it is meant, state bounds that include it in ${formatSetting('scale')}.`,
  'domains-not-fitted': ({ names }: { names: string[] }) =>
    `There are no subscores for ${formatList(names)}. A domain needs a calibrated, scored item, and a test at least two such domains.`,
  'domains-not-converged': () => 'The model of the domains did not converge, so do not rely on the subscores.',
  'scores-and-profiles-differ': () => 'The scores and the profiles must be of the same examinees, in the same order.',
  'too-many-examinee-reports': ({ limit }: { limit: number }) =>
    `One file holds the reports of at most ${formatCount(limit, 'examinee')}. Split the responses.`,
  'too-many-summary-groups': ({ column, limit }: { column: string; limit: number }) =>
    `The column "${column}" makes more than ${formatCount(limit, 'group')}, which is the limit.`,
  'too-many-api-cells': (size: { rowCount: number; rowKind: string; itemCount: number; limit: number }) =>
    `${formatCount(size.rowCount, size.rowKind)} by ${formatCount(size.itemCount, 'item')} is past the API's limit of ${formatCount(size.limit, 'cell')}. Use the command.`,
} satisfies MessageCatalogue;
