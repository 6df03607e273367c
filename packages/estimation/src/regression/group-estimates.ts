// Combines the estimates from each set of plausible values by Rubin's (1987) rules.
import { computeTCriticalValue, mean, variance } from '@itemwise/numerics';
import type { DimensionEstimates, EstimateWithError, IntervalEstimate, PopulationFigures } from '@itemwise/schemas';
import type { Factor } from './factor';
import type { LinkVariance } from './link-variance';
import { GroupMeanEstimator, type GroupMeans, type SamplingDesign } from './sampling-design';

/** With more groups, each is compared only with the first. */
const MAX_GROUPS_FOR_ALL_PAIRS = 50;

/** One statistic in each set of plausible values, with its sampling variance in that set. */
interface Imputations {
  estimates: number[];
  variances: number[];
}

/** What an interval needs to know of a sampling variance. */
interface VariancePrecision {
  /** 0 if the variance cannot be estimated. */
  degreesOfFreedom: number;
  /** Corrects the downward bias of a linearised variance in a group with few units. */
  inflation: number;
}

function combineImputations(
  { estimates, variances }: Imputations,
  { degreesOfFreedom, inflation }: VariancePrecision,
  linkVariance: number = 0,
): IntervalEstimate {
  const estimate = mean(estimates);
  if (!(degreesOfFreedom > 0)) return { estimate, se: null, lower: null, upper: null };
  const within = mean(variances);
  const between = (1 + 1 / estimates.length) * variance(estimates);
  const total = inflation * within + between + linkVariance;
  // Satterthwaite's approximation, over the sampling and the imputation variance.
  const combinedDegrees =
    total ** 2 / ((inflation * within) ** 2 / degreesOfFreedom + between ** 2 / (estimates.length - 1));
  const margin = total > 0 ? computeTCriticalValue(combinedDegrees) * Math.sqrt(total) : 0;
  return {
    estimate,
    se: Math.sqrt(within + between + linkVariance),
    lower: estimate - margin,
    upper: estimate + margin,
  };
}

function listPairs(groupCount: number): [number, number][] {
  const references = Array.from({ length: groupCount > MAX_GROUPS_FOR_ALL_PAIRS ? 1 : groupCount }, (_, h) => h);
  return references.flatMap((h) =>
    Array.from({ length: groupCount - h - 1 }, (_, k): [number, number] => [h + k + 1, h]),
  );
}

const selectGroup = (sets: GroupMeans[], g: number): Imputations => ({
  estimates: sets.map(({ means }) => means[g]),
  variances: sets.map(({ variances }) => variances[g]),
});

/** Estimates the means, SDs, level proportions and differences of one partition of the examinees. */
export class GroupEstimator {
  private readonly estimator: GroupMeanEstimator;
  private readonly examineeCounts: Uint32Array;

  constructor(
    private readonly design: SamplingDesign,
    groups: Factor,
    private readonly linkVariance?: LinkVariance,
  ) {
    this.estimator = new GroupMeanEstimator(design, groups, listPairs(groups.count));
    this.examineeCounts = new Uint32Array(groups.count);
    for (let i = 0; i < groups.indices.length; i++)
      this.examineeCounts[groups.indices[i]] += Number(design.weights[i] > 0);
  }

  /** `thresholds` are the ascending values of θ at which each level but the lowest starts. */
  estimateGroups(
    plausibleValues: Float64Array[],
    thresholds: readonly number[],
  ): Pick<DimensionEstimates, 'groups' | 'differences'> {
    const { estimator } = this;
    const { totalWeights } = estimator;
    const meanSets = plausibleValues.map((values) => estimator.estimateMeans(values));
    const sdSets = plausibleValues.map((values, m) => this.estimateSds(values, meanSets[m].means));
    const bounds = thresholds.length > 0 ? [-Infinity, ...thresholds] : [];
    const levelSets = bounds.map((lower, k) => {
      const upper = bounds[k + 1] ?? Infinity;
      return plausibleValues.map((values) =>
        estimator.estimateMeans(values.map((value) => Number(value >= lower && value < upper))),
      );
    });
    const groups = Array.from(totalWeights, (totalWeight, g): PopulationFigures | null => {
      if (totalWeight === 0) return null;
      const precision = this.getPrecision(g);
      const combineSets = (sets: GroupMeans[]): EstimateWithError => {
        const { estimate, se } = combineImputations(selectGroup(sets, g), precision);
        return { estimate, se };
      };
      return {
        mean: combineImputations(selectGroup(meanSets, g), precision, this.linkVariance?.(g)),
        sd: combineSets(sdSets),
        levels: levelSets.map(combineSets),
      };
    });
    const differences = estimator.pairs.flatMap(([group, reference], pair) => {
      if (!groups[group] || !groups[reference]) return [];
      const imputations = {
        estimates: meanSets.map(({ means }) => means[group] - means[reference]),
        variances: meanSets.map(({ differenceVariances }) => differenceVariances[pair]),
      };
      const precision = this.getDifferencePrecision([group, reference], meanSets);
      return { group, reference, ...combineImputations(imputations, precision, this.linkVariance?.(group, reference)) };
    });
    return { groups, differences };
  }

  /** The SD has the factor n / (n − 1) in its square, and its variance comes from the delta method. */
  private estimateSds(values: Float64Array, means: Float64Array): GroupMeans {
    const { indices } = this.estimator.groups;
    const squares = new Float64Array(values.length);
    for (let i = 0; i < values.length; i++) squares[i] = (values[i] - means[indices[i]]) ** 2 || 0;
    const moments = this.estimator.estimateMeans(squares);
    const corrections = Float64Array.from(this.examineeCounts, (count) => count / Math.max(1, count - 1));
    return {
      ...moments,
      means: moments.means.map((value, g) => Math.sqrt(corrections[g] * value)),
      variances: moments.variances.map((value, g) => (corrections[g] * value) / (4 * moments.means[g]) || 0),
    };
  }

  private getPrecision(g: number): VariancePrecision {
    const { units, replicates } = this.design;
    const unitCount = this.estimator.unitCounts[g];
    if (replicates) {
      const degreesOfFreedom = replicates.isPaired ? Math.floor(unitCount / 2) : unitCount - 1;
      return { degreesOfFreedom: Math.min(replicates.weights.length, degreesOfFreedom), inflation: 1 };
    }
    return { degreesOfFreedom: unitCount - 1, inflation: (1 - 1 / units.count) / (1 - 1 / unitCount) };
  }

  /** Welch's degrees of freedom, up to those of the whole design. */
  private getDifferencePrecision(pair: number[], meanSets: GroupMeans[]): VariancePrecision {
    const { units, replicates } = this.design;
    const [left, right] = pair.map((g) => ({
      ...this.getPrecision(g),
      variance: mean(selectGroup(meanSets, g).variances),
    }));
    const total = left.variance + right.variance;
    const welchDegrees =
      total ** 2 / (left.variance ** 2 / left.degreesOfFreedom + right.variance ** 2 / right.degreesOfFreedom);
    const maxDegrees = Math.min(units.count - 1, replicates?.weights.length ?? Infinity);
    return {
      degreesOfFreedom: left.degreesOfFreedom && right.degreesOfFreedom && Math.min(welchDegrees, maxDegrees),
      inflation: (left.variance * left.inflation + right.variance * right.inflation) / total,
    };
  }
}
