import { sortIndicesByKey } from '@itemwise/numerics';
import { getCarriedColumn, parseWeights, type Responses } from '@itemwise/responses';
import { InputError, type SurveyEstimates, type SurveySettings } from '@itemwise/schemas';
import { createFactor, type Factor, sumByLevel } from './factor';
import { findReplicateColumns, readReplicateWeights, type ReplicateWeights } from './replicate-weights';

type Examinees = Pick<Responses, 'ids' | 'carried'>;
type DesignSettings = Partial<SurveySettings> & { weight?: string };

/** How the examinees were sampled. Errors come from `replicates` if there are any, and otherwise from `units`. */
export interface SamplingDesign {
  weights: Float64Array;
  /** The stated clusters, those that the replicate weights imply, or else the examinees. */
  units: Factor;
  replicates?: ReplicateWeights;
  summary: SurveyEstimates['sampling'];
}

/** Each group's weighted mean of a variable, with the sampling variances of the means and of their differences. */
export interface GroupMeans {
  means: Float64Array;
  variances: Float64Array;
  differenceVariances: Float64Array;
}

function readClusters(examinees: Examinees, column: string): Factor {
  const values = getCarriedColumn(examinees, column);
  const blankIndex = values.indexOf('');
  if (blankIndex < 0) return createFactor(values);
  throw new InputError({ code: 'cluster-blank', parameters: { column, examineeId: examinees.ids[blankIndex] } });
}

/** Throws if a cluster or a replicate weight is invalid. It suits any part of a sample, such as a batch. */
export function checkSamplingColumns(
  examinees: Examinees,
  { cluster, replicateWeights, weight }: DesignSettings,
): void {
  if (cluster !== undefined) readClusters(examinees, cluster);
  if (replicateWeights === undefined) return;
  for (const column of findReplicateColumns(examinees, replicateWeights, weight)) parseWeights(examinees, column);
}

export function readSamplingDesign(examinees: Examinees, settings: DesignSettings): SamplingDesign {
  const { weight, cluster } = settings;
  const count = examinees.ids.length;
  const weights = weight === undefined ? new Float64Array(count).fill(1) : parseWeights(examinees, weight);
  if (!weights.some((value) => value > 0)) throw new InputError({ code: 'weights-all-zero', column: weight });
  const replicates = readReplicateWeights(examinees, settings, weights);
  const clusters = cluster === undefined ? undefined : readClusters(examinees, cluster);
  if (cluster !== undefined && clusters?.count === 1)
    throw new InputError({ code: 'cluster-count-too-low', parameters: { column: cluster } });
  const units = clusters ?? replicates?.units ?? { indices: new Uint32Array(count).map((_, i) => i), count };
  const summary: SamplingDesign['summary'] = replicates
    ? { method: replicates.method, count: replicates.weights.length }
    : { method: clusters ? 'clusters' : 'examinees', count: units.count };
  return { weights, units, replicates, summary };
}

/**
 * Estimates group means as R's `survey` does: by replication, or by linearisation over units sampled with replacement.
 * Either way a variance is a sum of squared deviations, one for each cell: a group within a replicate or a unit.
 */
export class GroupMeanEstimator {
  readonly totalWeights: Float64Array;
  /** For each group, the number of sampling units in which it has weight. */
  readonly unitCounts: Uint32Array;
  /** The cells of one replicate or unit are consecutive, from its entry in `cellStarts`. */
  private readonly cellGroups: number[] = [];
  private readonly cellStarts: number[] = [0];
  private readonly examineeCells: Uint32Array;
  private readonly replicateTotals: Float64Array[];
  /** `[g·G + h]` is the index of the pair of the groups g and h, or −1. */
  private readonly pairIndices: Int32Array;

  constructor(
    private readonly design: SamplingDesign,
    readonly groups: Factor,
    readonly pairs: readonly (readonly [group: number, reference: number])[],
  ) {
    const { weights, units, replicates } = design;
    this.totalWeights = sumByLevel(groups, weights);
    this.replicateTotals = replicates?.weights.map((column) => sumByLevel(groups, column)) ?? [];
    this.pairIndices = new Int32Array(groups.count ** 2).fill(-1);
    pairs.forEach(([g, h], pair) => {
      this.pairIndices[g * groups.count + h] = pair;
      this.pairIndices[h * groups.count + g] = pair;
    });

    const { order, starts } = sortIndicesByKey(units.indices, units.count);
    const lastCells = new Int32Array(groups.count).fill(-1);
    const indices = new Uint32Array(weights.length);
    this.unitCounts = new Uint32Array(groups.count);
    for (let unit = 0; unit < units.count; unit++) {
      for (let n = starts[unit]; n < starts[unit + 1]; n++) {
        const g = groups.indices[order[n]];
        if (weights[order[n]] === 0) continue;
        if (lastCells[g] < this.cellStarts[unit]) {
          lastCells[g] = this.cellGroups.push(g) - 1;
          this.unitCounts[g]++;
        }
        indices[order[n]] = lastCells[g];
      }
      this.cellStarts.push(this.cellGroups.length);
    }
    this.examineeCells = indices;
    if (!replicates) return;
    this.cellGroups = replicates.weights.flatMap(() => [...this.totalWeights.keys()]);
    this.cellStarts = Array.from({ length: replicates.weights.length + 1 }, (_, r) => r * groups.count);
  }

  estimateMeans(values: Float64Array): GroupMeans {
    const { groups, cellGroups, cellStarts, pairIndices } = this;
    const means = sumByLevel(groups, values, this.design.weights).map((total, g) => total / this.totalWeights[g]);
    const deviations = this.computeDeviations(values, means);
    const variances = new Float64Array(groups.count);
    const covariances = new Float64Array(this.pairs.length);
    for (let block = 1; block < cellStarts.length; block++) {
      for (let cell = cellStarts[block - 1]; cell < cellStarts[block]; cell++) {
        variances[cellGroups[cell]] += deviations[cell] * deviations[cell];
        for (let other = cellStarts[block - 1]; other < cell; other++) {
          const pair = pairIndices[cellGroups[cell] * groups.count + cellGroups[other]];
          if (pair >= 0) covariances[pair] += deviations[cell] * deviations[other];
        }
      }
    }
    const differenceVariances = Float64Array.from(this.pairs, ([g, h], pair) =>
      Math.max(0, variances[g] + variances[h] - 2 * covariances[pair]),
    );
    return { means, variances, differenceVariances };
  }

  private computeDeviations(values: Float64Array, means: Float64Array): Float64Array {
    const { groups, cellGroups } = this;
    const { weights, units, replicates } = this.design;
    const deviations = new Float64Array(cellGroups.length);
    if (replicates) {
      replicates.weights.forEach((column, r) => {
        const scale = Math.sqrt(replicates.scales[r]);
        // A replicate in which a group has no weight says nothing about it.
        sumByLevel(groups, values, column).forEach((total, g) => {
          deviations[r * groups.count + g] = scale * (total / this.replicateTotals[r][g] - means[g]) || 0;
        });
      });
      return deviations;
    }
    const scales = this.totalWeights.map((total) => Math.sqrt(units.count / (units.count - 1)) / total);
    const cells = this.examineeCells;
    for (let i = 0; i < values.length; i++) {
      const g = groups.indices[i];
      if (weights[i] > 0) deviations[cells[i]] += scales[g] * weights[i] * (values[i] - means[g]);
    }
    return deviations;
  }
}
