import { dot, mean, sum } from '@itemwise/numerics';
import type { Population } from '@itemwise/schemas';
import type { LinkingModel } from './linking-model';
import { NEGLIGIBLE_PRECISION } from './normal-populations';

/** The lower bound on the between-population SD of a mean or a log SD. */
const MIN_BETWEEN_SD = 0.01;
/** Beyond this excess per population, the prior widens in proportion, so that clear differences are not underestimated. */
const MAX_UNINFLATED_EXCESS = 2;
/** An estimate this many standard errors from the others gets a wider prior of its own. */
const OUTLIER_Z = 3;

/**
 * Prior precisions for the means and log SDs of `populations`, which were estimated with little shrinkage. The variance
 * between populations is a weighted moment estimate: the excess of the squared deviations over their error variances.
 */
export function estimateShrinkagePrecisions(populations: readonly Population[], model: LinkingModel): Float64Array {
  const count = populations.length;
  const { proportions, kishFactors } = model;
  const precisions = new Float64Array(model.size).fill(NEGLIGIBLE_PRECISION);
  const whiten = model.createWhitening(precisions);
  const estimatesByKind = [populations.map(({ mean: value }) => value), populations.map(({ sd }) => Math.log(sd))];
  estimatesByKind.forEach((estimates, kind) => {
    const computeErrorVariance = (getCoefficient: (g: number) => number): number => {
      const whitened = whiten(
        new Float64Array(model.size).map((_, p) => (p % 2 === kind ? getCoefficient(p >> 1) : 0)),
      );
      return dot(whitened, whitened);
    };
    const average = mean(estimates);
    const errorVariances = estimates.map((_, g) => computeErrorVariance((h) => Number(h === g) - 1 / count));
    const excess = sum(estimates.map((estimate, g) => (estimate - average) ** 2 / errorVariances[g] - 1));
    const inflation = Math.max(1, excess / (MAX_UNINFLATED_EXCESS * count));
    const betweenVariance =
      (inflation * excess) / ((1 - 1 / count) * sum(errorVariances.map((variance) => 1 / variance)));
    const centre = dot(proportions, estimates);
    estimates.forEach((estimate, g) => {
      const outlierVariance = (estimate - centre) ** 2 - OUTLIER_Z ** 2 * computeErrorVariance((h) => Number(h === g));
      // The weighted log-likelihood overstates the population's information by its Kish factor, so the prior does too.
      precisions[2 * g + kind] = kishFactors[g] / Math.max(betweenVariance, outlierVariance, MIN_BETWEEN_SD ** 2);
    });
  });
  return precisions;
}
