import type { GridPrior } from './quadrature-grid';
import type { ItemTable } from './item-table';
import { DEFAULT_TRUNCATION_THRESHOLD, type GridPosterior } from './grid-posterior';

/** Returns the exponential of each second difference of `logs`. The first and last entries are not written. */
function computeSecondRatios(logs: Float64Array, output: Float64Array = new Float64Array(logs.length)): Float64Array {
  for (let q = 1; q < logs.length - 1; q++) output[q] = Math.exp(logs[q + 1] - 2 * logs[q] + logs[q - 1]);
  return output;
}

/**
 * Posteriors on a form of log-linear items, where they depend on an examinee only through the sufficient statistic s:
 * the log posterior is s·θ + log prior(θ) − Σ_j log Z_j(θ), over the items answered.
 */
export class StatisticPosterior implements GridPosterior {
  readonly weights: Float64Array;
  first = 0;
  end = 0;
  total = 0;

  private mode: number;
  private readonly nodes: Float64Array;
  private readonly logPrior: Float64Array;
  private readonly formLogWeights: Float64Array;
  private readonly secondRatios: Float64Array;
  /** The second ratios of each item's normalising constant, computed on the item's first omission. */
  private readonly itemSecondRatios: (Float64Array | undefined)[] = [];
  private omitted: readonly number[] = [];

  constructor(
    prior: GridPrior,
    private readonly tables: readonly ItemTable[],
    private readonly truncationThreshold: number = DEFAULT_TRUNCATION_THRESHOLD,
  ) {
    this.nodes = prior.nodes;
    this.logPrior = prior.weights.map(Math.log);
    this.formLogWeights = new Float64Array(prior.nodes.length);
    this.weights = new Float64Array(prior.nodes.length);
    this.mode = prior.nodes.length >> 1;
    this.secondRatios = new Float64Array(prior.nodes.length);
  }

  loadForm(form: Uint16Array): void {
    const { formLogWeights } = this;
    formLogWeights.set(this.logPrior);
    for (const j of form) {
      const { logNormalisers } = this.tables[j];
      for (let q = 0; q < formLogWeights.length; q++) formLogWeights[q] -= logNormalisers[q];
    }
    computeSecondRatios(formLogWeights, this.secondRatios);
  }

  /** Computes the posterior on the loaded form without the `omitted` items. Returns the log marginal likelihood minus the intercepts. */
  computePosterior(statistic: number, omitted: readonly number[]): number {
    this.omitted = omitted;
    const { weights, truncationThreshold } = this;
    const last = weights.length - 1;
    let { mode } = this;
    let peak = this.computeLogWeight(statistic, mode);
    for (let next; mode < last && (next = this.computeLogWeight(statistic, mode + 1)) > peak; mode++) peak = next;
    for (let next; mode > 0 && (next = this.computeLogWeight(statistic, mode - 1)) >= peak; mode--) peak = next;

    // Recurrence: weight *= ratio, then ratio *= second ratio. The second ratios do not depend on the statistic.
    weights[mode] = 1;
    let total = 1;
    let first = mode;
    let end = mode + 1;
    let ratio = mode < last ? Math.exp(this.computeLogWeight(statistic, end) - peak) : 0;
    for (let weight = 1; end <= last && weight > truncationThreshold; ratio *= this.getSecondRatio(end++)) {
      total += weights[end] = weight *= ratio;
    }
    ratio = mode > 0 ? Math.exp(this.computeLogWeight(statistic, mode - 1) - peak) : 0;
    for (let weight = 1; first > 0 && weight > truncationThreshold; ratio *= this.getSecondRatio(first)) {
      total += weights[--first] = weight *= ratio;
    }
    this.mode = mode;
    this.first = first;
    this.end = end;
    this.total = total;
    return peak + Math.log(total);
  }

  private computeLogWeight(statistic: number, q: number): number {
    const { omitted } = this;
    let logWeight = statistic * this.nodes[q] + this.formLogWeights[q];
    for (let k = 0; k < omitted.length; k++) logWeight += this.tables[omitted[k]].logNormalisers[q];
    return logWeight;
  }

  private getSecondRatio(q: number): number {
    const { omitted } = this;
    let secondRatio = this.secondRatios[q];
    for (let k = 0; k < omitted.length; k++) {
      const j = omitted[k];
      secondRatio *= (this.itemSecondRatios[j] ??= computeSecondRatios(this.tables[j].logNormalisers))[q];
    }
    return secondRatio;
  }
}

/** For an examinee who answered the whole form. */
export const NO_OMISSIONS: readonly number[] = [];
