// θ_i ~ N(x_iᵀγ + u_cluster(i), σ²_group(i)) on the standard scale, with the items' parameters fixed.
import { addInto, dot, factorCholeskyInPlace, solveLower, solveUpper, sum } from '@itemwise/numerics';
import { type Control, reportProgressAndYield } from '@itemwise/schemas';
import { addSparseOuterProduct, type DesignMatrix } from './design-matrix';
import { computeKishFactors, type Factor, sumByLevel } from './factor';
import type { LikelihoodCache } from './likelihood-cache';
import { ResidualSds } from './residual-sds';

/** The prior precision of an unpenalised coefficient. It keeps the mean of a group of perfect scores finite. */
const WEAK_PRECISION = 0.1;
/** The variances of the cluster effects and of penalised coefficients start here, and get half an observation of it. */
const EFFECT_VARIANCE_PRIOR = { variance: 0.03, count: 0.5 };
const MAX_ITERATIONS = 200;
/** At this gain in log-likelihood, the estimates err by about a fiftieth of a standard error. */
const TOLERANCE = 2e-4;
/** The maximum change in an examinee's prior mean in one step. */
const MAX_STEP = 2;

export interface RegressionProblem {
  likelihoods: LikelihoodCache;
  design: DesignMatrix;
  /** Scaled to an effective sample size, so that the curvature of the log-likelihood reflects the sampling error. */
  weights: Float64Array;
  /** Whether the covariates' coefficients have a normal prior whose variance is estimated. */
  isPenalized: boolean;
  /** Each cluster has a normal random effect. */
  clusters?: Factor;
}

/** A normal prior for each examinee: the mean is their own, and the SD is their group's. */
export interface ExamineeDistributions {
  means: Float64Array;
  sds: Float64Array;
}

interface ClusterEffects extends Factor {
  effects: Float64Array;
  variance: number;
  /** Multiplies each cluster's log prior, as its examinees' weights multiply their log-likelihoods. */
  weights: Float64Array;
  /** The second derivative of the negative log posterior in each effect. */
  curvatures: Float64Array;
}

function estimateEffectVariance(sumOfSquares: number, degreesOfFreedom: number): number {
  const { variance, count } = EFFECT_VARIANCE_PRIOR;
  return (sumOfSquares + count * variance) / (Math.max(0, degreesOfFreedom) + count);
}

/**
 * Newton's method on the coefficients and cluster effects, whose block is eliminated from the information matrix.
 * The variances take restricted maximum likelihood steps in the Laplace approximation (Schall, 1991).
 */
export class LatentRegression {
  readonly coefficients: Float64Array;
  readonly priorPrecisions: Float64Array;
  /** For each examinee, the weighted first derivative and negative second derivative of the log-likelihood in the mean. */
  readonly gradients: Float64Array;
  readonly curvatures: Float64Array;
  converged = false;

  private readonly means: Float64Array;
  private readonly sds: ResidualSds;
  private readonly clusters?: ClusterEffects;
  /** The Cholesky factor of the coefficients' posterior precision. */
  private factor: Float64Array = new Float64Array(0);

  constructor(readonly problem: RegressionProblem) {
    const { design, weights, clusters, isPenalized } = problem;
    this.coefficients = new Float64Array(design.columnCount);
    this.priorPrecisions = new Float64Array(design.columnCount).fill(WEAK_PRECISION);
    if (isPenalized) this.priorPrecisions.fill(1 / EFFECT_VARIANCE_PRIOR.variance, design.groups.count);
    this.means = new Float64Array(design.rowCount);
    this.gradients = new Float64Array(design.rowCount);
    this.curvatures = new Float64Array(design.rowCount);
    this.sds = new ResidualSds(design.groups.count);
    this.clusters = clusters && {
      ...clusters,
      effects: new Float64Array(clusters.count),
      variance: EFFECT_VARIANCE_PRIOR.variance,
      weights: computeKishFactors(clusters, weights),
      curvatures: new Float64Array(clusters.count),
    };
  }

  async fit(control: Control): Promise<this> {
    let previousGain = Infinity;
    let stepSize = 1;
    for (let iteration = 0; iteration < MAX_ITERATIONS && !this.converged; iteration++) {
      await reportProgressAndYield(control, 'Fitting the regression', 1 - 0.7 ** iteration);
      const sdDerivatives = this.computeDerivatives();
      this.factorInformation();
      const meanGain = this.updateMeans(stepSize);
      const gain = meanGain + this.updateVariances(sdDerivatives, stepSize);
      // A gain that does not fall indicates steps that overshoot.
      stepSize = gain < previousGain ? Math.min(1, 1.25 * stepSize) : Math.max(0.25, stepSize / 2);
      previousGain = gain;
      this.converged = gain < TOLERANCE * Math.sqrt(this.coefficients.length + (this.clusters?.count ?? 0));
    }
    return this;
  }

  /** Returns the posterior covariance of the coefficients times `vector`. */
  solve(vector: Float64Array): Float64Array {
    const solution = vector.slice();
    solveLower(this.factor, solution.length, solution);
    solveUpper(this.factor, solution.length, solution);
    return solution;
  }

  getDistributions(): ExamineeDistributions {
    return { means: this.means, sds: this.sds.getValues() };
  }

  /** The number of standard normal values that `drawDistributions` takes. */
  countNoiseValues(): number {
    return this.coefficients.length + (this.clusters?.count ?? 0) + this.problem.design.groups.count + 1;
  }

  /** Returns the distributions under one draw of the coefficients, effects and SDs from their posterior. */
  drawDistributions(noise: Float64Array): ExamineeDistributions {
    const { clusters } = this;
    const size = this.coefficients.length;
    const errors = noise.slice(0, size);
    solveUpper(this.factor, size, errors);
    const clusterNoise = clusters?.weights.map(
      (weight, c) => noise[size + c] * Math.sqrt(weight * clusters.curvatures[c]),
    );
    const { meanChanges } = this.propagateChange(errors, clusterNoise);
    addInto(meanChanges, this.means);
    return { means: meanChanges, sds: this.sds.drawValues(noise.subarray(size + (clusters?.count ?? 0))) };
  }

  /** Sets `gradients` and `curvatures`. Returns the gradient and the information in each group's log SD. */
  private computeDerivatives(): { gradient: Float64Array; information: Float64Array } {
    const { likelihoods, weights, design } = this.problem;
    const { indices, count } = design.groups;
    const { means, gradients, curvatures } = this;
    const sds = this.sds.getValues();
    const gradient = new Float64Array(count);
    const information = new Float64Array(count);
    for (let i = 0; i < means.length; i++) {
      const g = indices[i];
      const variance = sds[g] * sds[g];
      likelihoods.computePosterior(i, means[i], sds[g]);
      const residual = likelihoods.mean - means[i];
      const reliability = 1 - likelihoods.variance / variance;
      const score = (residual * residual) / variance - reliability;
      gradients[i] = (weights[i] * residual) / variance;
      // With guessing, a posterior can be wider than its prior.
      curvatures[i] = (weights[i] * Math.max(0, reliability)) / variance;
      gradient[g] += weights[i] * score;
      // The mean of the outer-product information and of that under a normal likelihood.
      information[g] += weights[i] * ((score * score) / 2 + reliability * reliability);
    }
    return { gradient, information };
  }

  private factorInformation(): void {
    const { design } = this.problem;
    const { clusters, curvatures } = this;
    const size = design.columnCount;
    const matrix = design.computeCrossProduct(curvatures);
    for (let p = 0; p < size; p++) matrix[p * (size + 1)] += this.priorPrecisions[p];
    if (clusters) {
      clusters.curvatures = sumByLevel(clusters, curvatures);
      addInto(clusters.curvatures, clusters.weights, 1 / clusters.variance);
      design.forEachLevelTotal(clusters, curvatures, (c, columns, totals) =>
        addSparseOuterProduct(matrix, columns, totals, -1 / clusters.curvatures[c]),
      );
    }
    if (!factorCholeskyInPlace(matrix, size))
      throw new Error(`Expected a positive definite information matrix for ${size} regression coefficients.`);
    this.factor = matrix;
  }

  /** Solves for the cluster effects' change, given the coefficients' and the effects' right-hand side. */
  private propagateChange(
    coefficientChanges: Float64Array,
    clusterGradient?: Float64Array,
  ): { meanChanges: Float64Array; effectChanges?: Float64Array } {
    const { clusters } = this;
    const meanChanges = this.problem.design.multiply(coefficientChanges);
    if (!clusters || !clusterGradient) return { meanChanges };
    const effectChanges = sumByLevel(clusters, meanChanges, this.curvatures).map(
      (total, c) => (clusterGradient[c] - total) / clusters.curvatures[c],
    );
    for (let i = 0; i < meanChanges.length; i++) meanChanges[i] += effectChanges[clusters.indices[i]];
    return { meanChanges, effectChanges };
  }

  /** Takes a Newton step, times at most `stepSize`. Returns the predicted gain of the whole step. */
  private updateMeans(stepSize: number): number {
    const { clusters, coefficients, curvatures } = this;
    let { gradients } = this;
    let clusterGradient: Float64Array | undefined;
    let clusterGain = 0;
    if (clusters) {
      clusterGradient = sumByLevel(clusters, gradients).map(
        (total, c) => total - (clusters.weights[c] * clusters.effects[c]) / clusters.variance,
      );
      const steps = clusterGradient.map((value, c) => value / clusters.curvatures[c]);
      gradients = gradients.map((value, i) => value - curvatures[i] * steps[clusters.indices[i]]);
      clusterGain = dot(steps, clusterGradient) / 2;
    }
    const gradient = this.problem.design
      .sumRows(gradients)
      .map((total, p) => total - this.priorPrecisions[p] * coefficients[p]);
    const step = this.solve(gradient);
    const { meanChanges, effectChanges } = this.propagateChange(step, clusterGradient);
    let maxChange = 0;
    for (let i = 0; i < meanChanges.length; i++)
      if (curvatures[i] > 0) maxChange = Math.max(maxChange, Math.abs(meanChanges[i]));
    const multiplier = Math.min(stepSize, MAX_STEP / maxChange);
    addInto(coefficients, step, multiplier);
    addInto(this.means, meanChanges, multiplier);
    if (clusters && effectChanges) addInto(clusters.effects, effectChanges, multiplier);
    return clusterGain + dot(step, gradient) / 2;
  }

  /** Updates the penalty. Returns the covariates' effective degrees of freedom. */
  private updatePenalty(): number {
    const { coefficients, priorPrecisions } = this;
    const { design, isPenalized } = this.problem;
    const first = design.groups.count;
    let degreesOfFreedom = coefficients.length - first;
    if (!isPenalized) return degreesOfFreedom - design.removedCount;
    for (let p = first; p < coefficients.length; p++)
      degreesOfFreedom -= priorPrecisions[p] * this.computeVariance(new Float64Array(coefficients.length).with(p, 1));
    const penalized = coefficients.subarray(first);
    priorPrecisions.fill(1 / estimateEffectVariance(dot(penalized, penalized), degreesOfFreedom), first);
    return degreesOfFreedom;
  }

  /** Updates the variance of the cluster effects. Returns their effective degrees of freedom. */
  private updateClusterVariance(clusters: ClusterEffects): number {
    const { weights, curvatures, effects } = clusters;
    const degreesOfFreedom = new Float64Array(clusters.count);
    this.problem.design.forEachLevelTotal(clusters, this.curvatures, (c, _, totals) => {
      const variance = (1 + this.computeVariance(totals) / curvatures[c]) / curvatures[c];
      degreesOfFreedom[c] = 1 - (variance * weights[c]) / clusters.variance;
    });
    const sumOfSquares = sum(effects.map((effect, c) => weights[c] * effect * effect));
    clusters.variance = estimateEffectVariance(sumOfSquares, dot(weights, degreesOfFreedom));
    return sum(degreesOfFreedom);
  }

  /** Returns the gain of the residual SDs' step. */
  private updateVariances(
    { gradient, information }: { gradient: Float64Array; information: Float64Array },
    stepSize: number,
  ): number {
    const { design, weights } = this.problem;
    const degreesOfFreedom = this.updatePenalty() + (this.clusters ? this.updateClusterVariance(this.clusters) : 0);
    const totalWeights = sumByLevel(design.groups, weights);
    const totalCurvatures = sumByLevel(design.groups, this.curvatures);
    const leverage = degreesOfFreedom / sum(totalWeights);
    // Each degree of freedom in the means removes one examinee's variance from the residuals. This restores it.
    const corrections = this.sds
      .getValues()
      .map((sd, g) => sd * sd * totalCurvatures[g] * (leverage + 1 / Math.max(1, totalWeights[g])));
    addInto(gradient, corrections);
    return this.sds.update(gradient, information, stepSize);
  }

  /** Returns the posterior variance of `vector`·coefficients. */
  private computeVariance(vector: Float64Array): number {
    const whitened = vector.slice();
    solveLower(this.factor, whitened.length, whitened);
    return dot(whitened, whitened);
  }
}
