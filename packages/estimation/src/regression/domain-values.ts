// Each domain has its own regression. Plausible values are drawn for all domains together, with correlated residuals.
import {
  addInto,
  addOuterProduct,
  dot,
  factorCholeskyInPlace,
  type Random,
  solveLower,
  solveUpper,
  sum,
} from '@itemwise/numerics';
import { recodeResponses, type Responses } from '@itemwise/responses';
import {
  type Calibration,
  computeDomainCorrelations,
  type Control,
  type Population,
  reportProgressAndYield,
} from '@itemwise/schemas';
import { DomainPosteriors, listDomainItems, requireDomainModel } from '../dimensions/domain-posteriors';
import { createMatrix, invertMatrix } from '../dimensions/matrices';
import { createScoringScale } from '../scoring/calibration-scale';
import type { ConditioningFit, ConditioningModel } from './conditioning-model';
import type { ExamineeDistributions, LatentRegression } from './latent-regression';
import { LikelihoodCache } from './likelihood-cache';
import { drawStandardNormals, toPlausibleValue } from './plausible-values';

/** Stochastic EM for the residual correlations takes this many steps, on at most this many examinees. */
const CORRELATION_FIT = { stepCount: 40, maxExaminees: 8000 };
/** The starting correlations count as this many examinees in each step, which keeps the matrix positive definite. */
const CORRELATION_PRIOR_COUNT = 3;

export interface DomainValues extends ConditioningFit {
  name: string;
  plausibleValues: Float64Array[];
}

/** Normal approximations to every examinee's likelihood in each domain, on the domains' standard scales. */
class DomainSites {
  private readonly size: number;
  /** `[i·D + d]`: see `DomainPosterior`. */
  private readonly precisions: Float64Array;
  private readonly shifts: Float64Array;
  private readonly factor: Float64Array;
  private readonly residuals: Float64Array;

  constructor(
    private readonly groupIndices: Uint32Array,
    private readonly scales: readonly Population[],
  ) {
    this.size = scales.length;
    this.precisions = new Float64Array(groupIndices.length * this.size);
    this.shifts = new Float64Array(groupIndices.length * this.size);
    this.factor = new Float64Array(this.size ** 2);
    this.residuals = new Float64Array(this.size);
  }

  /** Matches examinee i's sites to their posterior under the means of `priors`. */
  matchPosterior(i: number, posteriors: DomainPosteriors, priors: readonly ExamineeDistributions[]): void {
    const priorMean = this.scales.map(({ mean, sd }, d) => mean + sd * priors[d].means[i]);
    const { mean: posteriorMean, sitePrecisions, siteShifts } = posteriors.computePosterior(i, priorMean);
    this.scales.forEach(({ mean, sd }, d) => {
      // A negative precision could be improper under another prior. The site keeps its slope at the posterior mean.
      const precision = Math.max(0, sitePrecisions[d]);
      const shift = siteShifts[d] + (precision - sitePrecisions[d]) * posteriorMean[d];
      this.precisions[i * this.size + d] = precision * sd * sd;
      this.shifts[i * this.size + d] = (shift - precision * mean) * sd;
    });
  }

  /** Draws examinee i's standardised residuals from their posterior. The next call overwrites the result. */
  drawResiduals(
    i: number,
    priors: readonly ExamineeDistributions[],
    inverseCorrelations: Float64Array,
    random: Random,
  ): Float64Array {
    const { size, factor, residuals, precisions, shifts } = this;
    factor.set(inverseCorrelations);
    for (let d = 0, site = i * size; d < size; d++, site++) {
      const sd = priors[d].sds[this.groupIndices[i]];
      factor[d * (size + 1)] += precisions[site] * sd * sd;
      residuals[d] = sd * (shifts[site] - precisions[site] * priors[d].means[i]);
    }
    factorCholeskyInPlace(factor, size);
    solveLower(factor, size, residuals);
    for (let d = 0; d < size; d++) residuals[d] += random.normal();
    solveUpper(factor, size, residuals);
    return residuals;
  }
}

/** Estimates the residuals' correlations by stochastic EM, from `start`. */
function estimateCorrelations(
  sites: DomainSites,
  regressions: readonly LatentRegression[],
  start: Float64Array,
  random: Random,
): Float64Array {
  const size = regressions.length;
  const { weights } = regressions[0].problem;
  const priors = regressions.map((regression) => regression.getDistributions());
  const examinees = random.permutation(weights.length).subarray(0, CORRELATION_FIT.maxExaminees);
  let correlations = start;
  for (let step = 0; step < CORRELATION_FIT.stepCount; step++) {
    const inverse = invertMatrix(correlations, size);
    const totals = start.map((value) => CORRELATION_PRIOR_COUNT * value);
    for (const i of examinees)
      addOuterProduct(totals, size, sites.drawResiduals(i, priors, inverse, random), 0, weights[i]);
    correlations = createMatrix(
      size,
      (d, e) =>
        totals[Math.max(d, e) * size + Math.min(d, e)] / Math.sqrt(totals[d * (size + 1)] * totals[e * (size + 1)]),
    );
  }
  return correlations;
}

/** The mean residual variance, and the proportion of it that the responses explain. */
function measureResiduals(regression: LatentRegression): { variance: number; reliability: number } {
  const { weights, design } = regression.problem;
  const { sds } = regression.getDistributions();
  const variances = Float64Array.from(design.groups.indices, (g) => sds[g] ** 2);
  const totalWeight = sum(weights);
  return {
    variance: dot(variances, weights) / totalWeight,
    reliability: dot(variances, regression.curvatures) / totalWeight,
  };
}

/** Draws every domain's parameters. Their errors correlate as the examinees' observed residuals do. */
function drawCorrelatedDistributions(
  regressions: readonly LatentRegression[],
  errorFactor: Float64Array,
  random: Random,
): ExamineeDistributions[] {
  const independent = regressions.map((regression) => drawStandardNormals(regression.countNoiseValues(), random));
  return regressions.map((regression, d) => {
    const noise = new Float64Array(independent[d].length);
    for (let e = 0; e <= d; e++) addInto(noise, independent[e], errorFactor[d * regressions.length + e]);
    return regression.drawDistributions(noise);
  });
}

/** Fits `model` to each domain of `calibration`, and draws `count` sets of plausible values on the θ scale. */
export async function drawDomainValues(
  responses: Responses,
  calibration: Calibration,
  model: ConditioningModel,
  { count, random, control }: { count: number; random: Random; control: Control },
): Promise<DomainValues[]> {
  const domainModel = requireDomainModel(calibration);
  const size = domainModel.domains.length;
  const scales = domainModel.means.map((mean, d) => ({ mean, sd: Math.sqrt(domainModel.covariance[d][d]) }));
  const entries = listDomainItems(calibration);
  const domains: DomainValues[] = [];
  for (const [d, { name }] of domainModel.domains.entries()) {
    const items = entries.filter(({ domainIndex }) => domainIndex === d).map(({ item }) => item);
    const scale = { ...createScoringScale(calibration, calibration.settings.omitCredit, items), population: scales[d] };
    const likelihoods = new LikelihoodCache(recodeResponses(responses, items), scale);
    domains.push({ name, ...(await model.fitDimension(likelihoods, scales[d], control)), plausibleValues: [] });
  }

  const regressions = domains.map(({ regression }) => regression);
  const residuals = regressions.map(measureResiduals);
  const start = Float64Array.from(computeDomainCorrelations(domainModel).flat());
  const residualSds = residuals.map(({ variance }, d) => scales[d].sd * Math.sqrt(variance));
  const posteriors = new DomainPosteriors(responses, calibration);
  posteriors.setCovariance(createMatrix(size, (d, e) => start[d * size + e] * residualSds[d] * residualSds[e]));
  const groupIndices = regressions[0].problem.design.groups.indices;
  const sites = new DomainSites(groupIndices, scales);
  const fittedPriors = regressions.map((regression) => regression.getDistributions());
  for (let i = 0; i < groupIndices.length; i++) sites.matchPosterior(i, posteriors, fittedPriors);

  const correlations = estimateCorrelations(sites, regressions, start, random);
  const inverse = invertMatrix(correlations, size);
  const errorFactor = createMatrix(size, (d, e) =>
    d === e ? 1 : correlations[d * size + e] * Math.sqrt(residuals[d].reliability * residuals[e].reliability),
  );
  factorCholeskyInPlace(errorFactor, size);
  for (let set = 0; set < count; set++) {
    await reportProgressAndYield(control, 'Drawing plausible values for domains', set / count);
    const priors = drawCorrelatedDistributions(regressions, errorFactor, random);
    const values = domains.map(() => new Float64Array(groupIndices.length));
    for (let i = 0; i < groupIndices.length; i++) {
      const draws = sites.drawResiduals(i, priors, inverse, random);
      for (let d = 0; d < size; d++)
        values[d][i] = toPlausibleValue(
          priors[d].means[i] + priors[d].sds[groupIndices[i]] * draws[d],
          domains[d].scale,
        );
    }
    domains.forEach(({ plausibleValues }, d) => plausibleValues.push(values[d]));
  }
  return domains;
}
