import { clamp } from '@itemwise/numerics';
import {
  addToThresholdTotals,
  createThresholdTotals,
  type DomainFigures,
  type Figures,
  type GroupSummary,
  MIN_GROUP_SIZE,
  type Reporting,
  type ScaledResults,
} from '@itemwise/schemas';
import { MomentAccumulator } from './moment-accumulator';

type LevelTotals = Pick<Figures, 'levels' | 'attributes'>;

/** One domain's moments under the sampling weights, and under their products with `ownWeight`. */
type DomainMoments = Record<'sampled' | 'reweighted', MomentAccumulator>;

function createLevelTotals({ levels, attributes }: Reporting): LevelTotals {
  return {
    levels: levels.map(() => 0),
    attributes: attributes.map(({ name, topLevel }) => {
      return { attribute: name, levels: new Array<number>(topLevel + 1).fill(0), undetermined: 0 };
    }),
  };
}

function addToLevelTotals(
  { levels, attributes }: LevelTotals,
  { level, profiles }: ScaledResults,
  i: number,
  weight: number,
): void {
  if (levels.length > 0) levels[level[i]] += weight;
  for (let k = 0; profiles && k < attributes.length; k++) {
    if (profiles.lowest[k][i] === profiles.highest[k][i]) attributes[k].levels[profiles.lowest[k][i]] += weight;
    else attributes[k].undetermined += weight;
    const reached = profiles.reached?.[k];
    if (reached)
      addToThresholdTotals((attributes[k].thresholds ??= createThresholdTotals(reached.length)), reached, i, weight);
  }
}

/** Accumulates one group's statistics. */
export class GroupAccumulator {
  private examinees = 0;
  private readonly overall: MomentAccumulator;
  /** In the order of `reporting.domains`. */
  private readonly domains: DomainMoments[];
  private readonly counts: LevelTotals;
  private weightedTotals: LevelTotals | undefined;

  constructor(private readonly reporting: Reporting) {
    const { scale, domains = [] } = reporting;
    this.overall = new MomentAccumulator(scale.mean);
    this.domains = domains.map(() => ({
      sampled: new MomentAccumulator(scale.mean),
      reweighted: new MomentAccumulator(scale.mean),
    }));
    this.counts = createLevelTotals(reporting);
  }

  /** Pass `weights` in every call or in none. */
  add(results: ScaledResults, i: number, weights?: Float64Array): void {
    this.examinees++;
    if (Number.isNaN(results.scaleScore[i])) return;
    const weight = weights ? weights[i] : 1;
    const { rawScore, subscores } = results.scores;
    this.overall.add(results.scaleScore[i], rawScore[i], weight);
    for (let d = 0; subscores && d < this.domains.length; d++) {
      const { ownTheta, ownWeight, rawScore: domainRawScore } = subscores[d];
      const scaleScore = this.reporting.scale.mean + this.reporting.scale.sd * ownTheta[i];
      if (Number.isNaN(scaleScore)) continue;
      this.domains[d].sampled.add(scaleScore, domainRawScore[i], weight);
      this.domains[d].reweighted.add(scaleScore, domainRawScore[i], weight * (ownWeight?.[i] ?? 1));
    }
    addToLevelTotals(this.counts, results, i, 1);
    if (weights) addToLevelTotals((this.weightedTotals ??= createLevelTotals(this.reporting)), results, i, weight);
  }

  getSummary(): Omit<GroupSummary, 'value'> {
    const { examinees, overall, weightedTotals } = this;
    const { count: scored, totalWeight, effectiveCount } = overall;
    const domains = this.reporting.domains?.map(({ name }, d) => this.getDomainFigures(name, this.domains[d]));
    const figures = {
      ...overall.getMoments(),
      ...this.counts,
      ...(weightedTotals && { weighted: { totalWeight, effectiveCount, ...weightedTotals } }),
      ...(domains && { domains }),
    };
    return { examinees, scored, figures: totalWeight > 0 ? figures : null };
  }

  private getDomainFigures(domain: string, { sampled, reweighted }: DomainMoments): DomainFigures {
    const { count: scored, totalWeight } = sampled;
    // A group that is small as a whole is hidden by whoever shows it.
    if (totalWeight === 0 || scored < Math.min(MIN_GROUP_SIZE, this.overall.count))
      return { domain, scored, totalWeight, meanScaleScore: null, meanSe: null, meanRawScore: null };
    const { min = -Infinity, max = Infinity } = this.reporting.scale;
    const { meanScaleScore, sdScaleScore } = reweighted.getMoments();
    const meanSe = sdScaleScore && sdScaleScore / Math.sqrt(reweighted.effectiveCount);
    const { meanRawScore } = sampled.getMoments();
    return { domain, scored, totalWeight, meanScaleScore: clamp(meanScaleScore, min, max), meanSe, meanRawScore };
  }
}
