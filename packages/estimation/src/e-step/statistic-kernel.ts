import { INVALID } from '@itemwise/responses';
import { addInto, clamp, dot } from '@itemwise/numerics';
import type { QuadratureGrid } from './quadrature-grid';
import type { Answers } from './answers';
import { createExpectations, type Expectations, type TabulatedItems } from './expectations';
import type { EStepKernel } from './kernel';
import type { JointResponses } from './joint-responses';
import { scatterToCategories, sumOverAnswers } from './joint-sums';
import { computePosteriorMean, type GridPosterior } from './grid-posterior';
import { NO_OMISSIONS, StatisticPosterior } from './statistic-posterior';

interface FormGroup {
  form: Uint16Array;
  /** Indices of the examinees who answered every item. */
  complete: number[];
  incomplete: { examinee: number; omitted: number[] }[];
}

/** Target grid spacing of the sufficient statistic. Cubic interpolation of the log marginal likelihood errs by about 10⁻⁸. */
const STATISTIC_SPACING = 0.125;

function groupByForm({ forms, examineeForms, offsets, cells }: Answers, joint: JointResponses): FormGroup[] {
  const groups = new Map<number, FormGroup>();
  for (let i = 0, omissionIndex = 0; i < examineeForms.length; i++) {
    const hasOmission =
      omissionIndex < joint.examineesWithOmissions.length && joint.examineesWithOmissions[omissionIndex] === i;
    if (hasOmission) omissionIndex++;
    if (joint.starts[i] === joint.starts[i + 1]) continue;
    const form = forms[examineeForms[i]];
    let group = groups.get(examineeForms[i]);
    if (!group) {
      group = { form, complete: [], incomplete: [] };
      groups.set(examineeForms[i], group);
    }
    if (hasOmission) {
      const omitted: number[] = [];
      for (let k = 0; k < form.length; k++) if (cells[offsets[i] + k] >= INVALID) omitted.push(form[k]);
      group.incomplete.push({ examinee: i, omitted });
    } else group.complete.push(i);
  }
  return [...groups.values()];
}

function addPosterior(mass: Float64Array, { weights, first, end, total }: GridPosterior, weight: number): void {
  const scale = weight / total;
  for (let q = first; q < end; q++) mass[q] += scale * weights[q];
}

/**
 * The E-step for log-linear items. One pass computes each examinee's sufficient statistic, and a second adds their
 * posterior mean to the categories that they chose. Neither pass's cost grows with the node count.
 */
export class StatisticKernel implements EStepKernel<TabulatedItems, Expectations> {
  private readonly groups: FormGroup[];
  private readonly counts: Float64Array[];
  private readonly statistics: Float64Array;
  /** Each examinee's posterior mean times their sampling weight. */
  private readonly weightedMeans: Float64Array;
  private readonly weights: Float64Array | undefined;

  constructor(
    answers: Answers,
    private readonly joint: JointResponses,
  ) {
    this.groups = groupByForm(answers, joint);
    this.weights = answers.weights;
    this.counts = joint.categoryCounts.map((size) => new Float64Array(size));
    scatterToCategories(joint, answers.weights ?? new Float64Array(answers.examineeForms.length).fill(1), this.counts);
    this.statistics = new Float64Array(answers.examineeForms.length);
    this.weightedMeans = new Float64Array(answers.examineeForms.length);
  }

  computeStatistics({ models, tables, grid, populations }: TabulatedItems): Expectations {
    const expectations = createExpectations(models, grid, populations.length);
    const { items } = expectations;
    const posterior = new StatisticPosterior(grid, tables);
    const mass = new Float64Array(grid.nodes.length);
    sumOverAnswers(
      this.joint,
      tables.map(({ slopes }) => slopes),
      this.statistics,
    );
    let logLikelihood = 0;

    const addExaminee = (i: number, omitted: readonly number[]): void => {
      const weight = this.weights ? this.weights[i] : 1;
      logLikelihood += weight * posterior.computePosterior(this.statistics[i], omitted);
      this.weightedMeans[i] = weight * computePosteriorMean(posterior, grid.nodes);
      addPosterior(mass, posterior, weight);
      for (const j of omitted) addPosterior(items[j].answered, posterior, -weight);
    };

    for (const { form, complete, incomplete } of this.groups) {
      posterior.loadForm(form);
      mass.fill(0);
      const interpolated = this.addInterpolatedPosteriors(complete, posterior, grid, mass);
      if (interpolated === undefined) for (const i of complete) addExaminee(i, NO_OMISSIONS);
      else logLikelihood += interpolated;
      for (const { examinee, omitted } of incomplete) addExaminee(examinee, omitted);
      addInto(expectations.examinees, mass);
      for (const j of form) addInto(items[j].answered, mass);
    }

    scatterToCategories(
      this.joint,
      this.weightedMeans,
      items.map(({ thetaSums }) => thetaSums),
    );
    this.counts.forEach((counts, j) => {
      addInto(items[j].counts, counts);
      logLikelihood += dot(counts, tables[j].intercepts);
    });
    expectations.logLikelihood[0] += logLikelihood;
    return expectations;
  }

  /**
   * Computes posteriors on a grid of the sufficient statistic, and interpolates each examinee's by a cubic through four
   * of them. Returns the group's log-likelihood, or undefined if the group is too small for interpolation to be faster.
   */
  private addInterpolatedPosteriors(
    group: number[],
    posterior: StatisticPosterior,
    grid: QuadratureGrid,
    mass: Float64Array,
  ): number | undefined {
    const { statistics, weightedMeans, weights } = this;
    let minStatistic = Infinity;
    let maxStatistic = -Infinity;
    for (let n = 0; n < group.length; n++) {
      const statistic = statistics[group[n]];
      if (statistic < minStatistic) minStatistic = statistic;
      if (statistic > maxStatistic) maxStatistic = statistic;
    }
    const intervalCount = clamp(Math.ceil((maxStatistic - minStatistic) / STATISTIC_SPACING), 128, 1024);
    if (group.length < 2 * intervalCount) return undefined;
    const spacing = Math.max(maxStatistic - minStatistic, 1e-6) / intervalCount;
    const pointCount = intervalCount + 4;
    const getGridStatistic = (g: number): number => minStatistic + (g - 1) * spacing;

    const means = new Float64Array(pointCount);
    for (let g = 0; g < pointCount; g++) {
      posterior.computePosterior(getGridStatistic(g), NO_OMISSIONS);
      means[g] = computePosteriorMean(posterior, grid.nodes);
    }
    // The Lagrange weights both interpolate E[θ | s] and distribute the examinee's weight over the grid points.
    const pointWeights = new Float64Array(pointCount);
    for (let n = 0; n < group.length; n++) {
      const i = group[n];
      const position = (statistics[i] - minStatistic) / spacing;
      const g = position | 0;
      const t = position - g;
      const weight = weights ? weights[i] : 1;
      const inner = (weight * t * (t - 1)) / 6;
      const outer = (weight * (t + 1) * (t - 2)) / 2;
      const w0 = inner * (2 - t);
      const w1 = outer * (t - 1);
      const w2 = -outer * t;
      const w3 = inner * (t + 1);
      weightedMeans[i] = w0 * means[g] + w1 * means[g + 1] + w2 * means[g + 2] + w3 * means[g + 3];
      pointWeights[g] += w0;
      pointWeights[g + 1] += w1;
      pointWeights[g + 2] += w2;
      pointWeights[g + 3] += w3;
    }
    let logLikelihood = 0;
    for (let g = 0; g < pointCount; g++) {
      if (pointWeights[g] === 0) continue;
      logLikelihood += pointWeights[g] * posterior.computePosterior(getGridStatistic(g), NO_OMISSIONS);
      addPosterior(mass, posterior, pointWeights[g]);
    }
    return logLikelihood;
  }
}
