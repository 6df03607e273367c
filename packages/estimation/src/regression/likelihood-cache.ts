import type { Random } from '@itemwise/numerics';
import type { Answers } from '../e-step/answers';
import { TableLikelihoods } from '../e-step/examinee-likelihoods';
import { tabulateItem } from '../e-step/item-table';
import { appendOmissionCategories } from '../e-step/omission-category';
import { forEachPosterior } from '../e-step/posterior-loop';
import { createQuadratureGrid, createUniformGrid, selectLongestForms } from '../e-step/quadrature-grid';
import { TablePosterior } from '../e-step/table-posterior';
import {
  getOmissionWeights,
  joinResponsesForScoring,
  type ScoringScale,
  standardizeItems,
} from '../scoring/scoring-scale';

/** Fine enough for the narrowest prior that the regression allows. */
const MAX_GRID_SPACING = 0.2;
/** Likelihoods below this fraction of an examinee's maximum are not stored. */
const LIKELIHOOD_THRESHOLD = 1e-8;
const INITIAL_NODES_PER_EXAMINEE = 24;

/** Each examinee's likelihood on a grid of the standard scale, computed once, for posteriors under any normal prior. */
export class LikelihoodCache {
  /** The moments of the posterior that `computePosterior` computed last. */
  mean = 0;
  variance = 0;

  private readonly origin: number;
  private readonly spacing: number;
  /** Examinee i has `lengths[i]` likelihoods from `values[offsets[i]]`, for the nodes from `firstNodes[i]`. */
  private values: Float32Array<ArrayBuffer>;
  private readonly offsets: Uint32Array;
  private readonly lengths: Uint16Array;
  private readonly firstNodes: Uint16Array;
  /** The last posterior on its examinee's nodes, and its sum. */
  private readonly weights: Float64Array;
  private total = 0;
  private priorSd = NaN;
  private secondRatio = 0;

  /** `answers` must be recoded to the items of `scale`. Omissions count as in scoring. */
  constructor(answers: Answers, scale: ScoringScale) {
    const items = standardizeItems(scale);
    const { spacing, nodes } = createQuadratureGrid(items, selectLongestForms(answers.forms));
    const grid = createUniformGrid(Math.min(spacing, MAX_GRID_SPACING), -nodes[0]);
    const tables = appendOmissionCategories(
      items.map((item) => tabulateItem(item, grid)),
      items.map((item) => getOmissionWeights(item, scale)),
      grid,
    );
    const likelihoods = new TableLikelihoods(
      joinResponsesForScoring(answers, scale),
      {
        probabilities: tables.map(({ probabilities }) => probabilities),
        logConcave: items.every(({ model }) => model.logConcave),
      },
      { posterior: new TablePosterior(LIKELIHOOD_THRESHOLD), includeEmpty: true },
    );
    const { examineeCount } = likelihoods;
    this.origin = grid.nodes[0];
    this.spacing = grid.spacing;
    this.weights = new Float64Array(grid.nodes.length);
    this.values = new Float32Array(examineeCount * INITIAL_NODES_PER_EXAMINEE + grid.nodes.length);
    this.offsets = new Uint32Array(examineeCount);
    this.lengths = new Uint16Array(examineeCount);
    this.firstNodes = new Uint16Array(examineeCount);

    let offset = 0;
    const flatPrior = { nodes: grid.nodes, weights: new Float64Array(grid.nodes.length).fill(1) };
    forEachPosterior(likelihoods, flatPrior, (i, { weights, first, end, total }) => {
      while (weights[first] < LIKELIHOOD_THRESHOLD * total) first++;
      while (weights[end - 1] < LIKELIHOOD_THRESHOLD * total) end--;
      if (offset + end - first > this.values.length)
        this.values = new Float32Array(this.values.buffer.transferToFixedLength(2 * this.values.byteLength));
      this.offsets[i] = offset;
      this.lengths[i] = end - first;
      this.firstNodes[i] = first;
      const { values } = this;
      for (let q = first; q < end; q++) values[offset++] = weights[q] / total;
    });
  }

  /** Sets `mean` and `variance` to those of examinee i's posterior under the prior N(`priorMean`, `priorSd`²). */
  computePosterior(i: number, priorMean: number, priorSd: number): void {
    const { values, weights, spacing } = this;
    const curvature = (spacing * spacing) / (priorSd * priorSd);
    if (priorSd !== this.priorSd) {
      this.priorSd = priorSd;
      this.secondRatio = Math.exp(-curvature);
    }
    const { secondRatio } = this;
    const offset = this.offsets[i];
    const length = this.lengths[i];
    const position = (priorMean - this.origin) / spacing - this.firstNodes[i];
    // The density is 1 at the stored node nearest to the prior mean. The ratio of successive ratios is constant.
    const centre = Math.min(length - 1, Math.max(0, Math.round(position))) | 0;
    const upwardRatio = Math.exp((position - centre - 0.5) * curvature);
    let total = 0;
    let sum = 0;
    let sumOfSquares = 0;
    for (let q = centre, density = 1, ratio = upwardRatio; q < length; q++, density *= ratio, ratio *= secondRatio) {
      const weight = (weights[q] = values[offset + q] * density);
      total += weight;
      sum += weight * q;
      sumOfSquares += weight * q * q;
    }
    for (let q = centre - 1, density = 1, ratio = secondRatio / upwardRatio; q >= 0; q--, ratio *= secondRatio) {
      const weight = (weights[q] = values[offset + q] * (density *= ratio));
      total += weight;
      sum += weight * q;
      sumOfSquares += weight * q * q;
    }
    const meanPosition = sum / total;
    this.total = total;
    this.mean = this.origin + spacing * (this.firstNodes[i] + meanPosition);
    this.variance = spacing * spacing * Math.max(0, sumOfSquares / total - meanPosition * meanPosition);
  }

  /** Draws a node of the posterior, adds triangular noise, and rescales so that the draw has the posterior's variance. */
  drawAbility(i: number, priorMean: number, priorSd: number, random: Random): number {
    this.computePosterior(i, priorMean, priorSd);
    const { weights, spacing, mean, variance } = this;
    const last = this.lengths[i] - 1;
    let remainder = random.uniform() * this.total;
    let q = 0;
    while (q < last && remainder >= weights[q]) remainder -= weights[q++];
    // The remainder is uniform within the node's weight.
    const noise = (remainder < weights[q] ? remainder / weights[q] : 1) - random.uniform();
    const draw = this.origin + spacing * (this.firstNodes[i] + q + noise);
    return mean + (draw - mean) * Math.sqrt(variance / (variance + (spacing * spacing) / 6));
  }
}
