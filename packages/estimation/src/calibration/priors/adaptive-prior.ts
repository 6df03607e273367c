import type { Expectations } from '../../e-step/expectations';
import type { QuadratureGrid } from '../../e-step/quadrature-grid';
import type { ParameterSpace } from '../parameter-space';
import { approximateLikelihood } from './laplace';
import { PriorHierarchy, type RescalingGradient } from './prior-hierarchy';

/** The prior is fixed once an M-step gains less than this, or after `MAX_UPDATE_COUNT` updates, so that EM converges. */
const MIN_GAIN = 0.02;
const MAX_UPDATE_COUNT = 40;
/** The variances lag the means by one pass. A second pass on the same E-step saves more EM iterations than it costs. */
const PASSES_PER_UPDATE = 2;

/** The prior of one EM run. Under hierarchical priors it is estimated again after each E-step; otherwise it is fixed. */
export class AdaptivePrior {
  private readonly hierarchy: PriorHierarchy | undefined;
  private updateCount = 0;
  private isAdapting: boolean;
  private previous: { point: Float64Array; logDensity: number } | undefined;

  constructor(private readonly space: ParameterSpace) {
    this.isAdapting = space.priors === 'hierarchical' && space.size > space.sharedCount;
    this.hierarchy = this.isAdapting ? new PriorHierarchy(space) : undefined;
  }

  /** While the prior adapts, it follows a change of scale, so parameter expansion needs only this gradient of it. */
  get rescalingGradient(): RescalingGradient | undefined {
    return this.isAdapting ? this.hierarchy?.rescalingGradient : undefined;
  }

  /**
   * Updates `space.prior` from the E-step at `point`, and returns the log prior there. Its difference from the previous
   * call's is the mean of the differences under the old and the new prior, so that EM can compare consecutive points.
   */
  update(point: Float64Array, expectations: Expectations, grid: QuadratureGrid): number {
    const { space, hierarchy, previous } = this;
    if (!hierarchy) return space.prior.computeLogDensity(point);
    const computeIncrease = (): number =>
      previous ? space.prior.computeLogDensity(point) - space.prior.computeLogDensity(previous.point) : 0;
    const oldIncrease = computeIncrease();
    if (this.isAdapting) {
      const likelihood = approximateLikelihood(space, point, expectations, grid);
      for (let k = 0; k < PASSES_PER_UPDATE; k++) hierarchy.update(likelihood);
    }
    const logDensity = (previous?.logDensity ?? 0) + (oldIncrease + computeIncrease()) / 2;
    this.previous = { point, logDensity };
    return logDensity;
  }

  /** Records the gain of the M-step that followed `update`. */
  recordGain(gain: number): void {
    this.updateCount++;
    this.isAdapting &&= gain > MIN_GAIN && this.updateCount < MAX_UPDATE_COUNT;
  }

  /** Makes `space.prior` allow for the uncertainty of the class means, which standard errors at `mode` need. */
  finish(mode: Float64Array): void {
    if (this.hierarchy) this.space.prior = this.hierarchy.marginalizeMeans(mode);
  }
}
