import { clamp } from '@itemwise/numerics';
import { TableLikelihoods } from '../e-step/examinee-likelihoods';
import { addExpectedCounts, type Expectations } from '../e-step/expectations';
import { DEFAULT_TRUNCATION_THRESHOLD, type GridPosterior } from '../e-step/grid-posterior';
import type { ItemTable } from '../e-step/item-table';
import type { QuadratureGrid } from '../e-step/quadrature-grid';
import type { DomainAnswers } from './domain-answers';
import type { DomainLikelihood } from './domain-likelihood';

/** The likelihood on any item models, computed at every node as the posterior under a flat prior. */
export class TableLikelihood implements DomainLikelihood {
  mean = NaN;
  variance = NaN;
  total = NaN;
  logScale = NaN;

  private readonly likelihoods: TableLikelihoods;
  private readonly likelihood: GridPosterior;
  /** The log of the selected examinee's likelihood, summed over the nodes. */
  private logLikelihoodSum = NaN;
  private readonly weights: Float64Array;
  /** `[r·Q + q]` is the expected number of examinees at node q with joint response r. */
  private readonly rowCounts: Float64Array;
  private examinee = 0;
  private first = 0;
  private last = 0;

  /** `tables` are the domain's, with their omission categories. */
  constructor(
    private readonly answers: DomainAnswers,
    tables: readonly ItemTable[],
    private readonly grid: QuadratureGrid,
  ) {
    const { nodes } = grid;
    const probabilities = tables.map((table) => table.probabilities);
    this.likelihoods = new TableLikelihoods(answers.joint, { probabilities, logConcave: false });
    this.likelihood = this.likelihoods.loadPrior({ nodes, weights: new Float64Array(nodes.length).fill(1) });
    this.weights = new Float64Array(nodes.length);
    this.rowCounts = new Float64Array(answers.joint.parents.length * nodes.length);
  }

  selectExaminee(i: number): boolean {
    this.examinee = i;
    if (this.answers.examineeSets[i] === 0) return false;
    this.logLikelihoodSum = this.likelihoods.computePosterior(i) + this.likelihoods.getLogScale(i);
    return true;
  }

  computeTiltedMoments(precision: number, shift: number): void {
    const { weights } = this;
    const { nodes, spacing } = this.grid;
    const likelihood = this.likelihood.weights;
    const lastNode = weights.length - 1;
    const centre = clamp((shift / precision - nodes[0]) / spacing + 0.5, 0, lastNode) | 0;
    const curvature = precision * spacing * spacing;
    const decay = Math.exp(-curvature);
    const upwardFactor = Math.exp(spacing * (shift - precision * nodes[centre]) - curvature / 2);
    const scale = 1 / this.likelihood.total;

    // The scaled likelihood is at most 1, so the cavity's density bounds every weight that is skipped.
    let total = (weights[centre] = likelihood[centre] * scale);
    let firstMoment = 0;
    let secondMoment = 0;
    for (let direction = 1; direction >= -1; direction -= 2) {
      let factor = direction > 0 ? upwardFactor : decay / upwardFactor;
      let q = centre;
      const end = direction > 0 ? lastNode : 0;
      for (let density = factor; q !== end && density > DEFAULT_TRUNCATION_THRESHOLD * total; density *= factor) {
        q += direction;
        const weight = likelihood[q] * scale * density;
        const distance = q - centre;
        weights[q] = weight;
        total += weight;
        firstMoment += weight * distance;
        secondMoment += weight * distance * distance;
        factor *= decay;
      }
      if (direction > 0) this.last = q;
      else this.first = q;
    }
    const node = nodes[centre];
    const meanDistance = firstMoment / total;
    this.total = total;
    this.mean = node + spacing * meanDistance;
    this.variance = spacing * spacing * (secondMoment / total - meanDistance * meanDistance);
    this.logScale = this.logLikelihoodSum + node * (shift - (precision * node) / 2);
  }

  accumulate(weight: number): void {
    const { rowCounts, weights, examinee } = this;
    const { starts, rows } = this.answers.joint;
    const scale = weight / this.total;
    const minWeight = DEFAULT_TRUNCATION_THRESHOLD * this.total;
    let { first, last } = this;
    while (weights[first] < minWeight) first++;
    while (weights[last] < minWeight) last--;
    // Row 0, the empty response, counts each examinee once.
    for (let q = first; q <= last; q++) rowCounts[q] += scale * weights[q];
    for (let e = starts[examinee]; e < starts[examinee + 1]; e++) {
      const offset = rows[e] * weights.length;
      for (let q = first; q <= last; q++) rowCounts[offset + q] += scale * weights[q];
    }
  }

  writeExpectations({ examinees, items }: Expectations): void {
    const { rowCounts } = this;
    const { parents, items: rowItems, categories, categoryCounts } = this.answers.joint;
    const nodeCount = this.weights.length;
    examinees.set(rowCounts.subarray(0, nodeCount));
    const counts = categoryCounts.map((size) => new Float64Array(size * nodeCount));
    for (let r = parents.length - 1; r > 0; r--) {
      const j = rowItems[r];
      for (let q = 0; q < nodeCount; q++) {
        const count = rowCounts[r * nodeCount + q];
        counts[j][q * categoryCounts[j] + categories[r]] += count;
        rowCounts[parents[r] * nodeCount + q] += count;
      }
    }
    counts.forEach((table, j) => addExpectedCounts(items[j], table, this.grid));
  }
}
