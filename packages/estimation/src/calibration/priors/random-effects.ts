/** Each variance is estimated as if this many more effects had been observed exactly. */
const PSEUDO_OBSERVATION_COUNT = 4;

/** Accumulates the derivatives of the log evidence in the means of random effects that share one variance. */
export class RandomEffects {
  private squaredGradientSum = 0;
  private curvatureSum = 0;
  private count = 0;

  add(gradient: number, curvature: number): void {
    this.squaredGradientSum += gradient ** 2;
    this.curvatureSum += curvature;
    this.count++;
  }

  /** The sum over the effects of 1 − posterior variance / `variance`, where `variance` is that of the current prior. */
  getEffectiveCount(variance: number): number {
    return variance * this.curvatureSum;
  }

  /**
   * One fixed-point step from `variance` (MacKay, 1992): the sum of the squared posterior means, over their effective
   * number. It has the fixed point of EM with the posterior variances, and converges faster.
   */
  updateVariance(variance: number, pseudoVariance: number): number {
    // The estimated class mean takes one degree of freedom, as in restricted maximum likelihood.
    const degreesOfFreedom = this.getEffectiveCount(variance) * (1 - 1 / this.count);
    const sumOfSquares = variance ** 2 * this.squaredGradientSum + PSEUDO_OBSERVATION_COUNT * pseudoVariance;
    return sumOfSquares / (degreesOfFreedom + PSEUDO_OBSERVATION_COUNT);
  }
}
