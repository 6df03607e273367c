import { normalCdf } from '@itemwise/numerics';
import {
  type Cut,
  type CutAccuracy,
  type Population,
  roundToDecimals,
  type Scale,
  type ScaledResults,
} from '@itemwise/schemas';

/** Posterior means are pooled in bins of this width, in SDs of the scale. */
const BIN_WIDTH = 0.02;
/** The SD, in SDs of the scale, of the kernel that averages standard errors around the cut. */
const KERNEL_SD = 0.25;
/** The minimum kernel weight, so that there is an average even if no examinee is near the cut. */
const MIN_KERNEL_WEIGHT = 1e-100;

/** The mean and SD of examinee i's true ability, as θ. */
function getPosterior(results: ScaledResults, i: number, scale: Scale, population: Population): Population {
  const { scores, scaleLower, scaleScore, scaleSe, posterior = scores } = results;
  if (scaleLower) return { mean: posterior.theta[i], sd: posterior.se[i] };
  // Results with symmetric intervals keep no EAP. The WLE and its standard error define a normal likelihood, as in
  // Rudner's index. A WLE at the bound of the ability range can have no standard error, and then adds no information.
  const variance = population.sd ** 2;
  const reliability = Number.isNaN(scaleSe[i]) ? 0 : variance / (variance + (scaleSe[i] / scale.sd) ** 2);
  return {
    mean: population.mean + reliability * ((scaleScore[i] - scale.mean) / scale.sd - population.mean),
    sd: Math.sqrt(variance * (1 - reliability)),
  };
}

/** Accumulates the decision accuracy and consistency of one cut, from each examinee's posterior. */
export class CutAccumulator {
  /** The θ of the lowest unrounded score that rounds to a passing score. */
  private readonly threshold: number;
  private totalWeight = 0;
  private falsePass = 0;
  private falseFail = 0;
  private kernelWeight = 0;
  private kernelVarianceSum = 0;
  /** By the posterior mean's distance from the cut, towards the decision: the weight, and the weighted posterior variance. */
  private readonly bins = new Map<number, { weight: number; varianceSum: number }>();

  constructor(
    private readonly cut: Cut,
    private readonly scale: Scale,
    private readonly population: Population,
  ) {
    const lowestPassing =
      (Math.ceil(roundToDecimals(cut.score * 10 ** scale.decimals, 6)) - 0.5) / 10 ** scale.decimals;
    this.threshold = (lowestPassing - scale.mean) / scale.sd;
  }

  /** Examinee i must have a scale score. */
  add(results: ScaledResults, i: number, weight: number = 1): void {
    const { cut, scale } = this;
    const { mean, sd } = getPosterior(results, i, scale, this.population);
    const isPassing = results.scaleScore[i] >= cut.score;
    const margin = isPassing ? mean - this.threshold : this.threshold - mean;
    this.totalWeight += weight;
    this[isPassing ? 'falsePass' : 'falseFail'] += weight * normalCdf(-margin / sd);

    const bin = this.bins.getOrInsertComputed(Math.round(margin / BIN_WIDTH), () => ({ weight: 0, varianceSum: 0 }));
    bin.weight += weight;
    bin.varianceSum += weight * sd ** 2;
    if (Number.isNaN(results.scaleSe[i])) return;
    const distance = (results.scaleScore[i] - cut.score) / scale.sd / KERNEL_SD;
    const kernelWeight = weight * Math.max(MIN_KERNEL_WEIGHT, Math.exp(-(distance ** 2) / 2));
    this.kernelWeight += kernelWeight;
    this.kernelVarianceSum += kernelWeight * (results.scaleSe[i] / scale.sd) ** 2;
  }

  getAccuracy(): CutAccuracy {
    const falsePass = this.falsePass / this.totalWeight;
    const falseFail = this.falseFail / this.totalWeight;
    const consistency = this.computeConsistency();
    return {
      ...this.cut,
      accuracy: 1 - falsePass - falseFail,
      falsePass,
      falseFail,
      ...(Number.isFinite(consistency) && { consistency }),
    };
  }

  /**
   * The mean probability that a parallel test repeats the decision. Its estimate is the true ability plus an error with
   * the standard error at the cut, so its variance is that error's plus the posterior's.
   */
  private computeConsistency(): number {
    const errorVariance = this.kernelVarianceSum / this.kernelWeight;
    let agreement = 0;
    // Bins are summed in order, so that the result does not depend on the order of the examinees.
    for (const [index, { weight, varianceSum }] of [...this.bins].sort(([a], [b]) => a - b)) {
      if (weight > 0)
        agreement += weight * normalCdf((index * BIN_WIDTH) / Math.sqrt(varianceSum / weight + errorVariance));
    }
    return agreement / this.totalWeight;
  }
}
