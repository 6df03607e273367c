import { addInto, clamp, dot } from '@itemwise/numerics';
import type { Expectations } from '../../e-step/expectations';
import type { QuadratureGrid } from '../../e-step/quadrature-grid';
import type { ParameterSpace } from '../parameter-space';
import {
  approximateLikelihood,
  computeEvidenceDerivatives,
  type EvidenceDerivatives,
  type LikelihoodApproximation,
} from './laplace';
import type { NormalPrior } from './normal-prior';
import { PriorClasses } from './prior-classes';

/** The derivatives of the log prior in a shift and in a scaling of θ. */
export type RescalingGradient = [byMean: number, bySd: number];

/** The largest adjustment of the class means: by a shift of θ, and by a relative change of the slopes. */
const MAX_ADJUSTMENTS = [5, 0.5];
/** Enough updates on one likelihood approximation for the hyperparameters to converge from their starting values. */
const SAMPLING_UPDATE_COUNT = 20;

/** Estimates the hierarchical prior from the test itself (empirical Bayes), and puts it in force in `space`. */
export class PriorHierarchy {
  /** The gradient of the current prior at the mode that its update predicted. */
  rescalingGradient: RescalingGradient = [0, 0];
  private readonly classes: PriorClasses;

  constructor(private readonly space: ParameterSpace) {
    this.classes = new PriorClasses(space);
  }

  /** Updates the hyperparameters once. `purpose` is what the prior is for: finding the mode, or sampling. */
  update(likelihood: LikelihoodApproximation, purpose: 'mode' | 'sampling' = 'mode'): void {
    const { space, classes } = this;
    const prior = classes.createPrior();
    const evidence = computeEvidenceDerivatives(likelihood, prior);
    const meanStep = classes.updateMeans(evidence, likelihood.point);
    addInto(prior.means, meanStep);
    addInto(evidence.gradient, evidence.curvature.multiply(meanStep), -1);
    const slopeEffectCount = classes.updateVariances(evidence, likelihood.point);
    if (space.rescalable) {
      // With γ slope effects fitted to N examinees, leaving an examinee out of the fit lowers the test information by
      // 2γ / N. This derivative of the log prior in the log of the slopes' scale moves the mode by as much.
      const { reliability, isConstrained } = likelihood;
      const freeEffectCount = Math.max(0, slopeEffectCount - isConstrained.filter(Boolean).length);
      const optimism = 2 * freeEffectCount * reliability * (1 - reliability);
      this.adjustMeans(prior, evidence, likelihood, purpose === 'mode' ? [0, optimism] : [0]);
    }
    space.prior = prior;
  }

  /**
   * Shrinking P parameters also pulls on the origin and the unit of θ, which only N examinees determine, so the
   * calibration group's mean and SD would be off by the order of P / N. This moves the class means until the shrinkage
   * within classes has the derivatives −`targets` in a shift and, if there is a second target, in a scaling of θ.
   */
  private adjustMeans(
    prior: NormalPrior,
    { gradient, curvature }: EvidenceDerivatives,
    { point, isConstrained }: LikelihoodApproximation,
    targets: readonly number[],
  ): void {
    const { byMean, bySd } = this.space.computeRescalingBasis(point);
    const directions = [byMean, bySd.map((value, p) => (isConstrained[p] ? 0 : value))];
    const equations = targets.map((target, k) => {
      const adjustment = this.classes.averageWithinClasses(directions[k]);
      const residual = dot(directions[k], gradient) - dot(adjustment, gradient) - target;
      return { adjustment, response: curvature.multiply(adjustment), residual };
    });
    const steps = equations.map(() => 0);
    // Gauss–Seidel sweeps solve the one or two equations within their bounds.
    for (let sweep = 0; sweep < 10; sweep++) {
      equations.forEach(({ residual, response }, k) => {
        const remaining = equations.reduce(
          (total, other, l) => total - steps[l] * dot(directions[k], other.response),
          residual,
        );
        const step = steps[k] + remaining / dot(directions[k], response);
        steps[k] = clamp(step || 0, -MAX_ADJUSTMENTS[k], MAX_ADJUSTMENTS[k]);
      });
    }
    equations.forEach(({ adjustment, response }, k) => {
      addInto(prior.means, adjustment, steps[k]);
      addInto(gradient, response, -steps[k]);
    });
    // The evidence has no term for the shared coordinates' own priors.
    const priorGradient = gradient.map((value) => -value);
    prior.evaluateBlock(point.subarray(0, this.space.sharedCount), 0, { gradient: priorGradient });
    this.rescalingGradient = [dot(directions[0], priorGradient), dot(directions[1], priorGradient)];
  }

  /** The prior in force with the class means integrated out, for standard errors and sampling near `mode`. */
  marginalizeMeans(mode: Float64Array, center: Float64Array = mode): NormalPrior {
    return this.classes.marginalizeMeans(this.space.prior, mode, center);
  }
}

/**
 * The prior that MCMC uses, from the E-step at the posterior `mode`. The variances are held at their estimates, and the
 * class means are integrated out. Averaging over the posterior already allows for the fit to the same examinees.
 */
export function estimateSamplingPrior(
  space: ParameterSpace,
  mode: Float64Array,
  expectations: Expectations,
  grid: QuadratureGrid,
): NormalPrior {
  const hierarchy = new PriorHierarchy(space);
  const likelihood = approximateLikelihood(space, mode, expectations, grid);
  for (let count = 0; count < SAMPLING_UPDATE_COUNT; count++) hierarchy.update(likelihood, 'sampling');
  return hierarchy.marginalizeMeans(mode, space.prior.means);
}
