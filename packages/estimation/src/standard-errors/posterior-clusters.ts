import { INVALID } from '@itemwise/responses';
import type { Answers } from '../e-step/answers';
import type { ExamineeLikelihoods } from '../e-step/examinee-likelihoods';
import { computePosteriorMean, computePosteriorSd, type GridPosterior } from '../e-step/grid-posterior';
import { forEachPosterior } from '../e-step/posterior-loop';
import type { GridPrior } from '../e-step/quadrature-grid';
import { allocateProjections, type ScoreProjector } from './score-projection';

/** Examinees of one form with nearly the same posterior. */
export interface PosteriorCluster {
  examinees: number[];
  /** Each examinee's posterior variance. */
  variances: number[];
  /** The mean of their posteriors. */
  posterior: GridPosterior;
}

/** A cluster spans this range of the posterior mean, and of the log of the posterior SD. */
const CLUSTER_WIDTH = { mean: 0.1, logSd: 0.05 };
/** Exceeds the number of bins of the mean and of the SD. */
const BIN_COUNT = 1024;
/** The pair counts of this many categories take 32 MB. */
const MAX_CATEGORY_COUNT = 2000;

export function clusterPosteriors(
  { examineeForms }: Answers,
  likelihoods: ExamineeLikelihoods,
  prior: GridPrior,
): PosteriorCluster[] {
  const { nodes } = prior;
  const clusters = new Map<number, PosteriorCluster>();
  const createCluster = (): PosteriorCluster => ({
    examinees: [],
    variances: [],
    posterior: { weights: new Float64Array(nodes.length), first: nodes.length, end: 0, total: 0 },
  });
  forEachPosterior(likelihoods, prior, (i, posterior) => {
    const mean = computePosteriorMean(posterior, nodes);
    const sd = computePosteriorSd(posterior, nodes, mean);
    const sdBin = Math.round(Math.log(sd) / CLUSTER_WIDTH.logSd);
    const key = (examineeForms[i] * BIN_COUNT + sdBin) * BIN_COUNT + Math.round(mean / CLUSTER_WIDTH.mean);
    const { examinees, variances, posterior: mixture } = clusters.getOrInsertComputed(key, createCluster);
    examinees.push(i);
    variances.push(sd * sd);
    const { weights, first, end, total } = posterior;
    for (let q = first; q < end; q++) mixture.weights[q] += weights[q] / total;
    mixture.first = Math.min(mixture.first, first);
    mixture.end = Math.max(mixture.end, end);
    mixture.total++;
  });
  return [...clusters.values()];
}

/**
 * The missing information of a whole cluster (an original method). With one posterior for all its examinees, it depends
 * on their responses only through the counts of each pair of categories. Each examinee is weighted by their posterior
 * variance relative to the cluster's, which keeps the leading term exact.
 *
 * Categories are numbered across items. A coordinate is one of an item's values in one of its categories.
 */
export class ClusterInformation {
  /** Each item's first category, and then the number of categories. */
  private readonly categoryStarts: number[] = [0];
  /** For each coordinate, its category and the index of its value among all items' values. */
  private readonly coordinateCategories: Int32Array;
  private readonly coordinateValues: Int32Array;

  constructor(
    private readonly projector: ScoreProjector,
    private readonly nodes: Float64Array,
    private readonly categoryCounts: readonly number[],
    private readonly valueStarts: Uint32Array,
  ) {
    const categories: number[] = [];
    const values: number[] = [];
    categoryCounts.forEach((categoryCount, j) => {
      this.categoryStarts.push(this.categoryStarts[j] + categoryCount);
      for (let category = this.categoryStarts[j]; category < this.categoryStarts[j + 1]; category++) {
        for (let value = valueStarts[j]; value < valueStarts[j + 1]; value++) {
          categories.push(category);
          values.push(value);
        }
      }
    });
    this.coordinateCategories = Int32Array.from(categories);
    this.coordinateValues = Int32Array.from(values);
  }

  /** The size from which a cluster of `chunk` costs less than its examinees do one by one. */
  computeMinClusterSize({ offsets, examineeForms }: Answers): number {
    const itemCount = this.categoryCounts.length;
    if (this.categoryStarts[itemCount] > MAX_CATEGORY_COUNT) return Infinity;
    const itemsPerExaminee = (offsets[examineeForms.length] - offsets[0]) / examineeForms.length;
    const valuesPerExaminee = (this.valueStarts[itemCount] * itemsPerExaminee) / itemCount;
    return 1 + (this.coordinateValues.length / valuesPerExaminee) ** 2;
  }

  /** Subtracts the cluster's missing information from the lower triangle of `matrix`. */
  subtractCluster(matrix: Float64Array, chunk: Answers, cluster: PosteriorCluster): void {
    const { projector, categoryCounts, valueStarts, coordinateCategories, coordinateValues } = this;
    const categoryCount = this.categoryStarts[categoryCounts.length];
    const valueCount = valueStarts[categoryCounts.length];
    const pairCounts = this.countCategoryPairs(chunk, cluster);
    const projections = allocateProjections(coordinateValues.length);
    const [u1, u2, u3] = projections;
    const maxDegree = projector.loadPosterior(cluster.posterior);
    for (let degree = 1; degree < maxDegree; degree += 3) {
      for (let j = 0, offset = 0; j < categoryCounts.length; j++) {
        for (let c = 0; c < categoryCounts[j]; c++, offset += valueStarts[j + 1] - valueStarts[j])
          projector.projectScore(j, c, degree, projections, offset);
      }
      for (let a = 0; a < u1.length; a++) {
        const countRow = coordinateCategories[a] * categoryCount;
        if (pairCounts[countRow + coordinateCategories[a]] === 0) continue;
        const row = coordinateValues[a] * valueCount;
        const a1 = u1[a];
        const a2 = u2[a];
        const a3 = u3[a];
        for (let b = 0; b <= a; b++) {
          matrix[(row + coordinateValues[b]) | 0] -=
            pairCounts[(countRow + coordinateCategories[b]) | 0] * (a1 * u1[b] + a2 * u2[b] + a3 * u3[b]);
        }
      }
    }
  }

  /** Returns the lower triangle of the weighted counts of the examinees who responded in both of two categories. */
  private countCategoryPairs(
    { forms, examineeForms, offsets, cells, weights }: Answers,
    { examinees, variances, posterior }: PosteriorCluster,
  ): Float64Array {
    const { categoryStarts, nodes } = this;
    const categoryCount = categoryStarts[this.categoryCounts.length];
    const clusterVariance = computePosteriorSd(posterior, nodes, computePosteriorMean(posterior, nodes)) ** 2;
    const pairCounts = new Float64Array(categoryCount ** 2);
    const chosen = new Int32Array(this.categoryCounts.length);
    examinees.forEach((i, n) => {
      const form = forms[examineeForms[i]];
      const weight = ((weights ? weights[i] : 1) * variances[n]) / clusterVariance;
      let chosenCount = 0;
      for (let k = 0; k < form.length; k++) {
        const c = cells[offsets[i] + k];
        if (c >= INVALID) continue;
        chosen[chosenCount++] = categoryStarts[form[k]] + c;
        const row = chosen[chosenCount - 1] * categoryCount;
        for (let l = 0; l < chosenCount; l++) pairCounts[(row + chosen[l]) | 0] += weight;
      }
    });
    return pairCounts;
  }
}
