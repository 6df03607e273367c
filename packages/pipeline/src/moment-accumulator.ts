/** The weighted mean and SD of a stream of values. They are centred on `origin`, to avoid cancellation in the variance. */
export class MomentAccumulator {
  count = 0;
  totalWeight = 0;
  private squaredWeightSum = 0;
  private sum = 0;
  private sumOfSquares = 0;
  private rawScoreSum = 0;

  constructor(private readonly origin: number) {}

  add(scaleScore: number, rawScore: number, weight: number): void {
    const centred = scaleScore - this.origin;
    this.count++;
    this.totalWeight += weight;
    this.squaredWeightSum += weight ** 2;
    this.sum += weight * centred;
    this.sumOfSquares += weight * centred ** 2;
    this.rawScoreSum += weight * rawScore;
  }

  /** Kish's effective sample size. */
  get effectiveCount(): number {
    return this.totalWeight ** 2 / this.squaredWeightSum;
  }

  getMoments(): { meanScaleScore: number; sdScaleScore: number | null; meanRawScore: number } {
    const { totalWeight, sum, sumOfSquares } = this;
    // The unbiased denominator, which is n − 1 for unit weights.
    const denominator = totalWeight - this.squaredWeightSum / totalWeight;
    const variance = Math.max(0, sumOfSquares - sum ** 2 / totalWeight) / denominator;
    return {
      meanScaleScore: this.origin + sum / totalWeight,
      sdScaleScore: this.effectiveCount > 1 + 1e-9 ? Math.sqrt(variance) : null,
      meanRawScore: this.rawScoreSum / totalWeight,
    };
  }
}
