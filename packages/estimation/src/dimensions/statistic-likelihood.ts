import { addInto, clamp } from '@itemwise/numerics';
import type { Expectations } from '../e-step/expectations';
import { DEFAULT_TRUNCATION_THRESHOLD } from '../e-step/grid-posterior';
import type { ItemTable } from '../e-step/item-table';
import { scatterToCategories, sumOverAnswers } from '../e-step/joint-sums';
import type { QuadratureGrid } from '../e-step/quadrature-grid';
import type { DomainAnswers } from './domain-answers';
import type { DomainLikelihood } from './domain-likelihood';

/**
 * The likelihood on log-linear items: its log is s·θ + intercepts − Σ_j log Z_j(θ). From one node to the next, the
 * tilted density then changes by a tabulated factor and a geometric one.
 */
export class StatisticLikelihood implements DomainLikelihood {
  mean = NaN;
  variance = NaN;
  total = NaN;
  logScale = NaN;

  private readonly statistics: Float64Array;
  private readonly intercepts: Float64Array;
  /** `[set·Q + q]` is −Σ_j log Z_j(θ_q), and its exponential's ratio to the next and to the previous node's. */
  private readonly logFactors: Float64Array;
  private readonly upwardRatios: Float64Array;
  private readonly downwardRatios: Float64Array;
  /** `[set·Q + q]` is the expected number of examinees with that set of items at node q. */
  private readonly masses: Float64Array;
  private readonly examineeWeights: Float64Array;
  private readonly weightedMeans: Float64Array;
  private readonly weights: Float64Array;
  private examinee = 0;
  private setOffset = 0;
  private first = 0;
  private last = 0;

  /** `tables` are the domain's, with their omission categories. */
  constructor(
    private readonly answers: DomainAnswers,
    tables: readonly ItemTable[],
    private readonly grid: QuadratureGrid,
  ) {
    const { joint, itemSets, examineeSets } = answers;
    const nodeCount = grid.nodes.length;
    this.statistics = sumOverAnswers(
      joint,
      tables.map(({ slopes }) => slopes),
    );
    this.intercepts = sumOverAnswers(
      joint,
      tables.map(({ intercepts }) => intercepts),
    );
    const logFactors = new Float64Array(itemSets.length * nodeCount);
    itemSets.forEach((set, k) => {
      const row = logFactors.subarray(k * nodeCount);
      for (const j of set) addInto(row, tables[j].logNormalisers, -1);
    });
    this.logFactors = logFactors;
    this.upwardRatios = new Float64Array(logFactors.length);
    this.downwardRatios = new Float64Array(logFactors.length);
    for (let k = 0; k < logFactors.length - 1; k++) {
      this.upwardRatios[k] = Math.exp(logFactors[k + 1] - logFactors[k]);
      this.downwardRatios[k + 1] = 1 / this.upwardRatios[k];
    }
    this.masses = new Float64Array(logFactors.length);
    this.examineeWeights = new Float64Array(examineeSets.length);
    this.weightedMeans = new Float64Array(examineeSets.length);
    this.weights = new Float64Array(nodeCount);
  }

  selectExaminee(i: number): boolean {
    this.examinee = i;
    this.setOffset = this.answers.examineeSets[i] * this.weights.length;
    return this.setOffset > 0;
  }

  computeTiltedMoments(precision: number, shift: number): void {
    const { logFactors, upwardRatios, downwardRatios, weights, setOffset } = this;
    const { nodes, spacing } = this.grid;
    const lastNode = weights.length - 1;
    const slope = shift + this.statistics[this.examinee];
    const curvature = precision * spacing * spacing;

    // `increase` is the log of the geometric factor from `mode` to the next node.
    let mode = clamp((shift / precision - nodes[0]) / spacing, 0, lastNode) | 0;
    let increase = spacing * (slope - precision * nodes[mode]) - curvature / 2;
    for (; mode < lastNode && increase + logFactors[setOffset + mode + 1] > logFactors[setOffset + mode]; mode++)
      increase -= curvature;
    for (; mode > 0 && logFactors[setOffset + mode - 1] - increase - curvature > logFactors[setOffset + mode]; mode--)
      increase += curvature;

    const decay = Math.exp(-curvature);
    const upwardFactor = Math.exp(increase);
    let total = 1;
    let firstMoment = 0;
    let secondMoment = 0;
    let q = mode;
    weights[mode] = 1;
    for (let weight = 1, factor = upwardFactor, distance = 1; q < lastNode; factor *= decay, distance++) {
      weight *= upwardRatios[setOffset + q] * factor;
      if (weight < DEFAULT_TRUNCATION_THRESHOLD) break;
      weights[++q] = weight;
      total += weight;
      firstMoment += weight * distance;
      secondMoment += weight * distance * distance;
    }
    this.last = q;
    q = mode;
    for (let weight = 1, factor = decay / upwardFactor, distance = 1; q > 0; factor *= decay, distance++) {
      weight *= downwardRatios[setOffset + q] * factor;
      if (weight < DEFAULT_TRUNCATION_THRESHOLD) break;
      weights[--q] = weight;
      total += weight;
      firstMoment -= weight * distance;
      secondMoment += weight * distance * distance;
    }
    this.first = q;
    const node = nodes[mode];
    const meanDistance = firstMoment / total;
    this.total = total;
    this.mean = node + spacing * meanDistance;
    this.variance = spacing * spacing * (secondMoment / total - meanDistance * meanDistance);
    this.logScale =
      node * (slope - (precision * node) / 2) + logFactors[setOffset + mode] + this.intercepts[this.examinee];
  }

  accumulate(weight: number): void {
    const { masses, weights, setOffset, last } = this;
    const scale = weight / this.total;
    for (let q = this.first; q <= last; q++) masses[setOffset + q] += scale * weights[q];
    this.examineeWeights[this.examinee] = weight;
    this.weightedMeans[this.examinee] = weight * this.mean;
  }

  writeExpectations({ examinees, items }: Expectations): void {
    const { joint, itemSets } = this.answers;
    const nodeCount = this.weights.length;
    itemSets.forEach((set, k) => {
      const mass = this.masses.subarray(k * nodeCount, (k + 1) * nodeCount);
      addInto(examinees, mass);
      for (const j of set) addInto(items[j].answered, mass);
    });
    scatterToCategories(
      joint,
      this.examineeWeights,
      items.map(({ counts }) => counts),
    );
    scatterToCategories(
      joint,
      this.weightedMeans,
      items.map(({ thetaSums }) => thetaSums),
    );
  }
}
