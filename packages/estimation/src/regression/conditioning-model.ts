import { sum } from '@itemwise/numerics';
import { getCarriedColumn, type Responses } from '@itemwise/responses';
import {
  type Control,
  type DimensionEstimates,
  InputError,
  isSameColumn,
  listCovariates,
  type Message,
  type Population,
  type SurveySettings,
} from '@itemwise/schemas';
import { reportCoefficients, type ReportedTerm } from './coefficients';
import { type Covariate, CovariateEncoder, encodeFactor } from './covariates';
import { DesignMatrix } from './design-matrix';
import { computeKishFactors, type Factor } from './factor';
import { LatentRegression, type RegressionProblem } from './latent-regression';
import type { LikelihoodCache } from './likelihood-cache';
import { computeSampleSd } from './sample-scale';
import type { SamplingDesign } from './sampling-design';

const MAX_TERMS = 1000;
/** The covariates' coefficients are penalised if they have at least this many terms, with so few examinees for each. */
const PENALTY_THRESHOLDS = { termCount: 5, examineesPerTerm: 15 };
/** Units with fewer examinees on average get no random effect. */
const MIN_MEAN_CLUSTER_SIZE = 1.5;

/** What is known of the examinees besides their responses. */
export interface Sample {
  responses: Responses;
  sampling: SamplingDesign;
  groups: Factor & { labels: string[] };
  /** Each examinee's population in the calibration, if it has several. */
  populations?: Factor;
  /** Whether the unit of θ is the SD of these examinees: see `definesScale`. */
  isScaleSample: boolean;
}

export interface ConditioningFit {
  /** The model that plausible values are drawn under. */
  regression: LatentRegression;
  /** Converts the regression's standard scale to θ. */
  scale: Population;
  coefficients: DimensionEstimates['regression'];
  converged: boolean;
}

/**
 * The reported regression has the groups and the covariates. The one for plausible values also has the calibration's
 * populations and a random effect for each cluster: without them, their variance would shrink in the plausible values.
 */
export class ConditioningModel {
  readonly warnings: Message[];
  private readonly reportedProblem: Omit<RegressionProblem, 'likelihoods'>;
  private readonly fullProblem?: Omit<RegressionProblem, 'likelihoods'>;
  private readonly terms: ReportedTerm[];
  private readonly complexSampling?: SamplingDesign;

  /** `abilities` are preliminary estimates. */
  constructor(
    private readonly sample: Sample,
    settings: SurveySettings,
    abilities: Float64Array,
  ) {
    const { responses, sampling, groups, populations } = sample;
    const encoder = new CovariateEncoder(settings, abilities, responses.reading.missing);
    const covariates = listCovariates(settings)
      .filter((name) => !isSameColumn(name, settings.group ?? ''))
      .map((name) => encoder.encodeColumn(name, getCarriedColumn(responses, name)));
    const covariateTerms = covariates.flatMap(({ terms }) => terms);
    const termCount = covariateTerms.length;
    if (termCount > MAX_TERMS)
      throw new InputError({ code: 'survey-too-many-terms', parameters: { count: termCount, limit: MAX_TERMS } });

    // Each group's weights sum to its effective size, so an oversampled group's mean keeps its precision.
    const kishFactors = computeKishFactors(groups, sampling.weights);
    const weights = sampling.weights.map((weight, i) => weight / kishFactors[groups.indices[i]]);
    const effectiveCount = sum(weights) - groups.count;
    const isPenalized =
      termCount >= PENALTY_THRESHOLDS.termCount && effectiveCount < PENALTY_THRESHOLDS.examineesPerTerm * termCount;
    const createDesign = (columns: Covariate[]): { design: DesignMatrix; removed: number[] } => {
      const design = new DesignMatrix(groups, columns);
      // With about as many terms as examinees, some are collinear by chance. The penalty then shares out their effect.
      const removed =
        columns.length > 0 ? design.removeCollinearColumns(weights, isPenalized && 2 * termCount > effectiveCount) : [];
      return { design, removed };
    };
    const { design, removed } = createDesign(covariates);
    this.reportedProblem = { design, weights, isPenalized };

    const clusters = sampling.units.count * MIN_MEAN_CLUSTER_SIZE <= weights.length ? sampling.units : undefined;
    const populationCovariate = populations && encodeFactor(populations, new Array<string>(populations.count).fill(''));
    const fullDesign = populationCovariate ? createDesign([...covariates, populationCovariate]).design : design;
    if (clusters || fullDesign.columnCount - fullDesign.removedCount > design.columnCount - design.removedCount)
      this.fullProblem = { ...this.reportedProblem, design: fullDesign, clusters };
    if (sampling.summary.method !== 'examinees' || sampling.weights.some((weight) => weight !== sampling.weights[0]))
      this.complexSampling = sampling;

    const groupTerms = groups.labels.map((label, g) => ({
      name: g === 0 ? 'intercept' : `${settings.group}=${label}`,
      centre: 0,
      scale: 1,
    }));
    const terms = [...groupTerms, ...covariateTerms].map((term, column) => ({ ...term, column }));
    this.terms = terms.filter(({ column }) => !removed.includes(column));
    this.warnings = encoder.listWarnings();
    if (removed.length > 0)
      this.warnings.push({
        code: 'regression-terms-dropped',
        parameters: { terms: removed.map((p) => terms[p].name) },
      });
    if (isPenalized)
      this.warnings.push({ code: 'regression-penalized', parameters: { termCount, examineeCount: weights.length } });
  }

  /** Fits one dimension, whose standard scale is that of `population`. */
  async fitDimension(likelihoods: LikelihoodCache, population: Population, control: Control): Promise<ConditioningFit> {
    const reported = await new LatentRegression({ ...this.reportedProblem, likelihoods }).fit(control);
    const regression = this.fullProblem
      ? await new LatentRegression({ ...this.fullProblem, likelihoods }).fit(control)
      : reported;
    const { isScaleSample, sampling } = this.sample;
    const sampleSd = isScaleSample ? computeSampleSd(regression, sampling.weights) : 1;
    const scale = { mean: population.mean, sd: population.sd / sampleSd };
    return {
      regression,
      scale,
      coefficients: reportCoefficients(reported, this.terms, scale, this.complexSampling),
      converged: reported.converged && regression.converged,
    };
  }
}
