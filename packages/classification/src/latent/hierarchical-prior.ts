// The hierarchical prior, whose means and weights are estimated from the test (empirical Bayes) during EM.
import { addInto, addOuterProduct, clamp, dot, solveInPlace, sum } from '@itemwise/numerics';
import type { DiagnosticTest } from '../models/diagnostic-test';
import type { ProfileSpace } from '../q-matrix/profiles';
import { computeFreeProportion } from './latent-item';
import { computePriorFeatures, computePriorMeans, type PriorShape, WEAK_PRIOR_SHAPE } from './prior-shape';
import type { LatentValues } from './latent-values';

/** The precision of the normal prior on each coefficient of the item model, whose mean is the weak prior's value. */
const ITEM_COEFFICIENT_PRECISION = 2;
/** The lower bound on the first coefficient, which keeps the classes' prior means apart. */
const MIN_SHARPNESS = 0.25;
/** The precision of the normal prior on each coefficient of the profile model, whose mean is 0. */
const COEFFICIENT_PRECISION = 1;
/** The information in an expected count, as a proportion of that in an observed count. */
const INFORMATION_RATIO = 0.5;
/** A small sample cannot show that items differ, so the limit on the strength grows with the number of examinees. */
const STRENGTH_LIMIT = { min: 3, max: 24, examineesPerUnit: 40 };
const MAX_ITERATIONS = 10;

/** A distribution that is shrunk towards its prior mean. */
interface ShrunkDistribution {
  /** The pseudo-count at a strength of 1. */
  priorCount: number;
  parameterCount: number;
  dataCount: number;
  /** KL(prior mean ‖ estimate). */
  divergence: number;
}

function computeDivergence(means: Float64Array, probabilities: Float64Array): number {
  let divergence = 0;
  for (let s = 0; s < means.length; s++) divergence += means[s] * Math.log(means[s] / probabilities[s]);
  return divergence;
}

/**
 * Finds the multiplier of the pseudo-counts that maximises the Laplace approximation to the marginal likelihood, by
 * MacKay's fixed-point iteration. It is at least 1, as in the weak prior. `logPrior` is that approximation minus the log-likelihood.
 */
function estimateStrength(
  distributions: ShrunkDistribution[],
  start: number,
  examineeCount: number,
): { strength: number; logPrior: number } {
  let penalty = 0;
  for (const { priorCount, divergence } of distributions) penalty += priorCount * divergence;
  const maxStrength = clamp(examineeCount / STRENGTH_LIMIT.examineesPerUnit, STRENGTH_LIMIT.min, STRENGTH_LIMIT.max);
  let strength = start;
  for (let iteration = 0, change = Infinity; iteration < MAX_ITERATIONS && change > 1e-6; iteration++) {
    let effectiveParameters = 0;
    for (const { priorCount, parameterCount, dataCount } of distributions) {
      const information = INFORMATION_RATIO * dataCount;
      effectiveParameters += (parameterCount * information) / (information + strength * priorCount);
    }
    const updated = clamp(effectiveParameters / Math.max(2 * penalty, 1e-12), 1, maxStrength);
    change = Math.abs(updated - strength);
    strength = updated;
  }
  let logPrior = -strength * penalty;
  for (const { priorCount, parameterCount, dataCount } of distributions)
    logPrior -= (parameterCount / 2) * Math.log(1 + (INFORMATION_RATIO * dataCount) / (strength * priorCount));
  return { strength, logPrior };
}

/** One class of one item. Arrays have an entry per outcome. */
interface ClassPrior {
  pseudoCounts: Float64Array;
  means: Float64Array;
  features: Float64Array[];
  priorCount: number;
  parameterCount: number;
}

/** The items' prior means share the coefficients of their features, such as the test's usual guess and slip rates. */
export class HierarchicalItemPrior {
  shape: PriorShape = WEAK_PRIOR_SHAPE;
  private readonly classes: ClassPrior[];

  /** `prior` holds the pseudo-counts of the weak prior. `update` overwrites those of its items. */
  constructor({ items }: DiagnosticTest, prior: LatentValues) {
    this.classes = prior.items.flatMap((rows, j) => {
      const parameterCount = computeFreeProportion(items[j]) * (items[j].scores.length - 1);
      const features = computePriorFeatures(items[j]);
      return rows.map((pseudoCounts, c) => {
        const priorCount = sum(pseudoCounts);
        const means = pseudoCounts.map((count) => count / priorCount);
        return { pseudoCounts, means, features: features[c], priorCount, parameterCount };
      });
    });
  }

  /** Estimates the prior from `values` and their expected `counts`, and returns the log prior of the items. */
  update(values: LatentValues, counts: LatentValues): number {
    const rows = values.items.flat();
    const countRows = counts.items.flat();
    const logProbabilities = rows.map((row) => row.map(Math.log));
    for (let iteration = 0, change = Infinity; iteration < MAX_ITERATIONS && change > 0.05; iteration++)
      change = this.updateMeans(logProbabilities);
    const { strength, logPrior } = estimateStrength(
      this.classes.map(({ means, priorCount, parameterCount }, r) => ({
        priorCount,
        parameterCount,
        dataCount: sum(countRows[r]),
        divergence: computeDivergence(means, rows[r]),
      })),
      this.shape.strength,
      sum(counts.proportions),
    );
    this.shape = { ...this.shape, strength };
    for (const { pseudoCounts, means, priorCount } of this.classes)
      addInto(pseudoCounts.fill(0), means, strength * priorCount);
    const deviations = this.shape.coefficients.map((value, p) => value - WEAK_PRIOR_SHAPE.coefficients[p]);
    return logPrior - (ITEM_COEFFICIENT_PRECISION * dot(deviations, deviations)) / 2;
  }

  /**
   * One Gauss-Newton step towards the means of least weighted divergence: a regression of the log probabilities on the
   * features, within classes. Returns the largest change in a coefficient.
   */
  private updateMeans(logProbabilities: Float64Array[]): number {
    const { coefficients: previous, strength } = this.shape;
    const size = previous.length;
    const matrix = new Float64Array(size * size);
    for (let p = 0; p < size; p++) matrix[p * size + p] = ITEM_COEFFICIENT_PRECISION;
    const solution = WEAK_PRIOR_SHAPE.coefficients.map((mean) => ITEM_COEFFICIENT_PRECISION * mean);
    const featureMeans = new Float64Array(size);
    const deviations = new Float64Array(size);
    this.classes.forEach(({ means, features, priorCount }, r) => {
      featureMeans.fill(0);
      for (let s = 0; s < means.length; s++) addInto(featureMeans, features[s], means[s]);
      for (let s = 0; s < means.length; s++) {
        const weight = strength * priorCount * means[s];
        for (let p = 0; p < size; p++) deviations[p] = features[s][p] - featureMeans[p];
        addOuterProduct(matrix, size, deviations, 0, weight);
        addInto(solution, deviations, weight * logProbabilities[r][s]);
      }
    });
    solveInPlace(matrix, size, solution);
    const stepFraction = 1 / Math.max(1, ...solution.map((value, p) => Math.abs(value - previous[p])));
    const coefficients = previous.map((value, p) => value + stepFraction * (solution[p] - value));
    coefficients[0] = Math.max(coefficients[0], MIN_SHARPNESS);
    this.shape = { coefficients, strength };
    for (const { features, means } of this.classes) computePriorMeans(features, coefficients, means);
    return Math.max(...coefficients.map((value, p) => Math.abs(value - previous[p])));
  }
}

/**
 * The prior means of the profile proportions follow a log-linear model, with a term for each attribute's level and one
 * for the square of their total, which makes the attributes correlate.
 */
export class HierarchicalProfilePrior {
  private strength = 1;
  private readonly size: number;
  /** At `profile·size + term`. */
  private readonly features: Float64Array;
  private readonly coefficients: Float64Array;
  private readonly means: Float64Array;

  /** `pseudoCounts` are those of the weak prior, and `update` overwrites them. */
  constructor(
    { attributes, count, levels }: ProfileSpace,
    private readonly pseudoCounts: Float64Array,
  ) {
    const size = attributes.length + 1;
    this.size = size;
    this.features = new Float64Array(count * size);
    for (let t = 0; t < count; t++) {
      const row = this.features.subarray(t * size, (t + 1) * size);
      attributes.forEach(({ topLevel }, k) => {
        row[k] = levels[t * attributes.length + k] / topLevel - 0.5;
      });
      row[size - 1] = (2 * sum(row) ** 2) / attributes.length;
    }
    this.coefficients = new Float64Array(size);
    this.means = new Float64Array(count).fill(1 / count);
  }

  /** Estimates the prior from `proportions` and their expected `counts`, and returns the log prior of the proportions. */
  update(proportions: Float64Array, counts: Float64Array): number {
    const { means, coefficients } = this;
    for (let iteration = 0, gain = Infinity; iteration < MAX_ITERATIONS && gain > 1e-2; iteration++)
      gain = this.runNewtonStep(counts);
    const { strength, logPrior } = estimateStrength(
      [
        {
          priorCount: means.length,
          parameterCount: Math.max(1, means.length - 1 - this.size),
          dataCount: sum(counts),
          divergence: computeDivergence(means, proportions),
        },
      ],
      this.strength,
      sum(counts),
    );
    this.strength = strength;
    addInto(this.pseudoCounts.fill(0), means, strength * means.length);
    return logPrior - (COEFFICIENT_PRECISION * dot(coefficients, coefficients)) / 2;
  }

  /** One step towards the log-linear model's posterior mode, given `counts`. Returns the predicted gain. */
  private runNewtonStep(counts: Float64Array): number {
    const { size, features, means, coefficients } = this;
    const total = sum(counts);
    const gradient = coefficients.map((coefficient) => -COEFFICIENT_PRECISION * coefficient);
    const featureMeans = new Float64Array(size);
    const curvature = new Float64Array(size * size);
    for (let t = 0; t < means.length; t++) {
      addOuterProduct(curvature, size, features, t * size, total * means[t]);
      for (let p = 0; p < size; p++) {
        gradient[p] += (counts[t] - total * means[t]) * features[t * size + p];
        featureMeans[p] += means[t] * features[t * size + p];
      }
    }
    addOuterProduct(curvature, size, featureMeans, 0, -total);
    for (let p = 0; p < size; p++) curvature[p * size + p] += COEFFICIENT_PRECISION;
    const step = gradient.slice();
    solveInPlace(curvature, size, step);
    addInto(coefficients, step, 1 / Math.max(1, 2 * Math.abs(step[size - 1]), ...step.map(Math.abs)));
    for (let t = 0; t < means.length; t++) {
      let logWeight = 0;
      for (let p = 0; p < size; p++) logWeight += coefficients[p] * features[t * size + p];
      means[t] = Math.exp(logWeight);
    }
    for (let t = 0, totalWeight = sum(means); t < means.length; t++) means[t] /= totalWeight;
    return dot(gradient, step) / 2;
  }
}
