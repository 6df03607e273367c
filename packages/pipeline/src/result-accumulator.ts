import { getCarriedColumn, parseWeights } from '@itemwise/responses';
import {
  type Calibration,
  type Grouping,
  InputError,
  type Reporting,
  RESULT_STATUSES,
  roundToDecimals,
  type RunSummary,
  type ScaledResults,
  type ScoreSummary,
} from '@itemwise/schemas';
import { CutAccumulator } from './cut-accumulator';
import { GroupAccumulator } from './group-accumulator';
import { createGroupKeys, sortGroupKeys } from './group-keys';

const MAX_GROUP_COUNT = 250_000;
const BINS_PER_SD = 4;
const STANDARD_NORMAL = { mean: 0, sd: 1 };

export interface ScaledSummaryPlan {
  reporting: Reporting;
  /** The carried columns to group by. */
  groupColumns: readonly string[];
  /** The `groupColumns` that nest, outermost first. By default, none do. */
  nestedColumns?: readonly string[];
  /** The carried column of sampling weights. They apply to everything but counts and the histogram. */
  weightColumn?: string;
  /** Its population is the prior for cut accuracy. The default is N(0, 1). */
  calibration?: Pick<Calibration, 'population' | 'link'>;
}

export interface ScaledSummary extends Pick<RunSummary, 'statuses' | 'population'> {
  scores: Required<ScoreSummary>;
  /** For each column, its groups in the order of their names. */
  groupings: Grouping[];
}

/** The weights of the examinees who have a score, and 0 for the others, whose columns may have been erased. */
function parseScoredWeights({ scores, scaleScore }: ScaledResults, column: string): Float64Array {
  const values = getCarriedColumn(scores, column).map((text, i) => (Number.isNaN(scaleScore[i]) ? '0' : text));
  return parseWeights({ ids: scores.ids, carried: new Map([[column, values]]) }, column);
}

/** Accumulates statistics over any number of batches of scaled results: overall, and by group. */
export class ResultAccumulator {
  private readonly overall: GroupAccumulator;
  private readonly groupsByColumn: Map<string, GroupAccumulator>[];
  private readonly cuts: CutAccumulator[];
  private readonly statuses = Object.fromEntries(RESULT_STATUSES.map((name) => [name, 0])) as RunSummary['statuses'];
  private readonly binCounts = new Map<number, number>();
  /** A multiple of the scale's rounding unit, so that every bin has the same number of possible scores. */
  private readonly binWidth: number;

  constructor(private readonly plan: ScaledSummaryPlan) {
    const { scale, cuts } = plan.reporting;
    this.overall = new GroupAccumulator(plan.reporting);
    this.groupsByColumn = plan.groupColumns.map(() => new Map<string, GroupAccumulator>());
    this.cuts = cuts.map((cut) => new CutAccumulator(cut, scale, plan.calibration?.population ?? STANDARD_NORMAL));
    this.binWidth = Math.max(10 ** -scale.decimals, roundToDecimals(scale.sd / BINS_PER_SD, scale.decimals));
  }

  add(results: ScaledResults): void {
    const { status, scaleScore } = results;
    const { weightColumn } = this.plan;
    const weights = weightColumn === undefined ? undefined : parseScoredWeights(results, weightColumn);
    for (let i = 0; i < scaleScore.length; i++) {
      this.overall.add(results, i, weights);
      this.statuses[status[i]]++;
      if (Number.isNaN(scaleScore[i])) continue;
      const bin = Math.floor(scaleScore[i] / this.binWidth + 1e-9);
      this.binCounts.set(bin, (this.binCounts.get(bin) ?? 0) + 1);
      for (const cut of this.cuts) cut.add(results, i, weights?.[i]);
    }
    this.plan.groupColumns.forEach((column, columnIndex) => this.addToGroups(results, column, columnIndex, weights));
  }

  getSummary(): ScaledSummary {
    const overall = this.overall.getSummary();
    return {
      scores: {
        ...overall,
        reporting: this.plan.reporting,
        histogram: this.getHistogram(),
        cutAccuracy: overall.figures ? this.cuts.map((cut) => cut.getAccuracy()) : [],
      },
      groupings: this.getGroupings(),
      statuses: this.statuses,
      population: this.getScaledPopulation(),
    };
  }

  private addToGroups(results: ScaledResults, column: string, columnIndex: number, weights?: Float64Array): void {
    const groups = this.groupsByColumn[columnIndex];
    const createGroup = (): GroupAccumulator => {
      if (groups.size < MAX_GROUP_COUNT) return new GroupAccumulator(this.plan.reporting);
      throw new InputError({ code: 'too-many-summary-groups', parameters: { column, limit: MAX_GROUP_COUNT } });
    };
    createGroupKeys(results.scores, column, this.plan.nestedColumns).forEach((key, i) =>
      groups.getOrInsertComputed(key, createGroup).add(results, i, weights),
    );
  }

  private getHistogram(): ScoreSummary['histogram'] {
    const firstBin = Math.min(...this.binCounts.keys());
    const lastBin = Math.max(...this.binCounts.keys());
    const getBinEdge = (bin: number): number =>
      roundToDecimals(bin * this.binWidth, this.plan.reporting.scale.decimals);
    return Array.from({ length: Math.max(0, lastBin - firstBin + 1) }, (_, offset) => {
      const bin = firstBin + offset;
      return { from: getBinEdge(bin), to: getBinEdge(bin + 1), count: this.binCounts.get(bin) ?? 0 };
    });
  }

  private getGroupings(): Grouping[] {
    return this.plan.groupColumns.map((column, columnIndex) => ({
      column,
      groups: sortGroupKeys(this.groupsByColumn[columnIndex]).map(([name, accumulator]) => ({
        ...name,
        ...accumulator.getSummary(),
      })),
    }));
  }

  private getScaledPopulation(): ScaledSummary['population'] {
    if (!this.plan.calibration) return null;
    const { population, link } = this.plan.calibration;
    const { mean, sd } = this.plan.reporting.scale;
    return {
      mean: mean + sd * population.mean,
      sd: sd * population.sd,
      meanSe: link?.meanSe === undefined ? null : sd * link.meanSe,
    };
  }
}
