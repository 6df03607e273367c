import { createRandom } from '@itemwise/numerics';
import { recodeResponses, removeOmissions, type Responses } from '@itemwise/responses';
import {
  type Calibration,
  type Control,
  type DimensionEstimates,
  formatGroupLabel,
  InputError,
  type Message,
  renderMessage,
  type SurveyEstimates,
  type SurveySettings,
} from '@itemwise/schemas';
import { getCalibrationPriors } from '../populations/assignment';
import { contributesToAbility, createScoringScale } from '../scoring/calibration-scale';
import { createReportingScale, type ReportingScale, resolveReportingRules } from '../scoring/reporting-rules';
import { type ConditioningFit, ConditioningModel } from './conditioning-model';
import { drawDomainValues } from './domain-values';
import type { Factor } from './factor';
import { GroupEstimator } from './group-estimates';
import { LikelihoodCache } from './likelihood-cache';
import { createLinkVariance } from './link-variance';
import { drawPlausibleValues } from './plausible-values';
import { hasPopulationColumn } from './sample-scale';
import { readSamplingDesign } from './sampling-design';

const MIN_EXAMINEES = 2;
/** Examinees times sets times dimensions: 1.6 GB. */
const MAX_VALUE_COUNT = 200_000_000;
/** Apart from the streams that MCMC chains take from the same seed. */
const RANDOM_STREAM = 64;

/** Examinee i is in the group `names[indices[i]]`. */
export interface SampleGroups {
  indices: Uint32Array;
  names: SurveyEstimates['groupNames'];
}

/** Sets of plausible values on the θ scale, each with an entry per examinee. */
export interface PlausibleValues {
  overall: Float64Array[];
  domains: { name: string; values: Float64Array[] }[];
}

/** Each examinee's population in the calibration, if it has several and the responses tell which. */
function findPopulations(responses: Responses, calibration: Calibration): Factor | undefined {
  if (!hasPopulationColumn(responses, calibration)) return undefined;
  const priors = getCalibrationPriors(responses, calibration);
  return priors && { indices: priors.examineePriors, count: priors.populations.length };
}

/** The θ from which a scale score, once rounded, reaches each cut. */
function computeLevelThresholds({ scale: { mean, sd, decimals }, cuts }: ReportingScale): number[] {
  const multiplier = 10 ** decimals;
  return cuts.map(({ score }) => ((Math.ceil(score * multiplier - 1e-6) - 0.5) / multiplier - mean) / sd);
}

function checkSampleSize(count: number, setCount: number): void {
  if (count < MIN_EXAMINEES)
    throw new InputError({ code: 'survey-too-few-examinees', parameters: { count, minimum: MIN_EXAMINEES } });
  if (count * setCount > MAX_VALUE_COUNT)
    throw new InputError({
      code: 'survey-too-many-values',
      parameters: { count: count * setCount, limit: MAX_VALUE_COUNT },
    });
}

/**
 * Fits the latent regression with the items' parameters fixed, draws plausible values for every examinee of
 * `responses`, and estimates the groups. The weight, the seed, the rules for omissions and the cuts are the calibration's.
 */
export async function analyseSample(
  responses: Responses,
  calibration: Calibration,
  settings: SurveySettings,
  { sampleGroups, isScaleSample }: { sampleGroups?: SampleGroups; isScaleSample: boolean },
  control: Control,
): Promise<{ estimates: SurveyEstimates; plausibleValues: PlausibleValues }> {
  const { weight, seed, omitCredit, omitCalibration } = calibration.settings;
  const examineeCount = responses.ids.length;
  checkSampleSize(examineeCount, settings.plausibleValues * (1 + (calibration.domainModel?.domains.length ?? 0)));
  const sampling = readSamplingDesign(responses, { ...settings, weight });
  const everyone = { indices: new Uint32Array(examineeCount), count: 1, labels: [''] };
  const groups = sampleGroups
    ? {
        indices: sampleGroups.indices,
        count: sampleGroups.names.length,
        labels: sampleGroups.names.map(formatGroupLabel),
      }
    : everyone;
  const populations = findPopulations(responses, calibration);

  const counted = omitCalibration === 'ignore' ? removeOmissions(responses) : responses;
  const likelihoods = new LikelihoodCache(
    recodeResponses(counted, calibration.items.filter(contributesToAbility)),
    createScoringScale(calibration, omitCredit),
  );
  const abilities = new Float64Array(examineeCount).map((_, i) => {
    likelihoods.computePosterior(i, 0, 1);
    return likelihoods.mean;
  });
  const model = new ConditioningModel({ responses, sampling, groups, populations, isScaleSample }, settings, abilities);
  const fit = await model.fitDimension(likelihoods, calibration.population, control);
  const drawing = { count: settings.plausibleValues, random: createRandom(seed, RANDOM_STREAM), control };
  const overall = await drawPlausibleValues(fit.regression, fit.scale, drawing);
  const domains = calibration.domainModel ? await drawDomainValues(counted, calibration, model, drawing) : [];

  const reportingScale = createReportingScale(resolveReportingRules(calibration));
  const linkVariance =
    sampleGroups &&
    populations &&
    createLinkVariance(responses, calibration, { groups, populations, weights: sampling.weights });
  const overallEstimator = new GroupEstimator(sampling, everyone);
  const groupEstimator = sampleGroups && new GroupEstimator(sampling, groups, linkVariance);
  const estimateDimension = (
    { coefficients }: ConditioningFit,
    values: Float64Array[],
    thresholds: number[],
  ): DimensionEstimates => ({
    overall: overallEstimator.estimateGroups(values, thresholds).groups[0],
    ...(groupEstimator?.estimateGroups(values, thresholds) ?? { groups: [], differences: [] }),
    regression: coefficients,
  });
  const overallEstimates = estimateDimension(fit, overall, computeLevelThresholds(reportingScale));

  const converged = [fit, ...domains].every((dimension) => dimension.converged);
  const warnings: Message[] = [...model.warnings];
  const countWithoutErrors = overallEstimates.groups.filter((figures) => figures?.mean.se === null).length;
  if (countWithoutErrors > 0)
    warnings.push({ code: 'survey-groups-without-errors', parameters: { count: countWithoutErrors } });
  if (!converged) warnings.push({ code: 'regression-not-converged' });
  return {
    estimates: {
      ...overallEstimates,
      converged,
      examinees: examineeCount,
      plausibleValues: settings.plausibleValues,
      groupColumn: settings.group,
      groupNames: sampleGroups?.names ?? [],
      weightColumn: weight,
      sampling: sampling.summary,
      scale: reportingScale.scale,
      levels: reportingScale.levels,
      domains: domains.map((domain) => ({
        name: domain.name,
        ...estimateDimension(domain, domain.plausibleValues, []),
      })),
      warnings: warnings.map(renderMessage),
    },
    plausibleValues: {
      overall,
      domains: domains.map(({ name, plausibleValues }) => ({ name, values: plausibleValues })),
    },
  };
}
