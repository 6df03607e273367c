import { addInto, dot, sum } from '@itemwise/numerics';
import type { Population } from '@itemwise/schemas';
import type { ParameterSpace } from '../calibration/parameter-space';
import type { Answers, ExamineePriors } from '../e-step/answers';
import type { DistributionUpdate, ItemProgress, LatentDistribution } from './latent-distribution';
import { LinkingModel } from './linking-model';
import { createUniformShrinkage, NormalPopulations, type Shrinkage } from './normal-populations';
import { estimateShrinkagePrecisions } from './shrinkage';

/** The precision of every parameter's prior until the shrinkage has been estimated. */
const INITIAL_PRECISION = 0.2;
/**
 * As a step's gain falls below each of these, EM starts to cancel the items' priors, estimates the shrinkage, and fixes
 * the prior. The first is per examinee.
 */
const PHASE_GAINS = { cancelling: 2e-3, shrinking: 0.02, final: 5e-4 };
/** The proportion of the difficulties' pull that is cancelled. The rest keeps weakly linked populations from diverging. */
const CANCELLED_PROPORTION = 0.9;
/** After this many steps, each further step advances one phase. */
const MAX_ADAPTIVE_STEPS = 50;

/** `NormalPopulations` under an empirical Bayes prior, which it estimates in the course of one EM run. */
export class AdaptivePopulations implements LatentDistribution {
  readonly start: Float64Array;
  /** The prior in force. */
  shrinkage: Shrinkage;
  private distribution: NormalPopulations;
  private phase: 'initial' | keyof typeof PHASE_GAINS = 'initial';
  private model: LinkingModel | undefined;
  private previous: { parameters: Float64Array; point: Float64Array } | undefined;
  private stepCount = 0;
  /** Keeps the log prior continuous when the prior changes, so that EM can compare consecutive points. */
  private logPriorOffset = 0;

  constructor(
    private readonly answers: Answers & { priors: ExamineePriors },
    private readonly space: ParameterSpace,
    private readonly proportions: Float64Array,
  ) {
    const { populations } = answers.priors;
    this.shrinkage = createUniformShrinkage(populations.length, INITIAL_PRECISION);
    this.distribution = new NormalPopulations(populations, this.shrinkage, proportions);
    this.start = this.distribution.start;
  }

  getPopulations(parameters: Float64Array): readonly Population[] {
    return this.distribution.getPopulations(parameters);
  }

  computeLogPrior(parameters: Float64Array): number {
    return this.distribution.computeLogPrior(parameters) + this.logPriorOffset;
  }

  updateParameters(parameters: Float64Array, moments: Float64Array): DistributionUpdate {
    return this.distribution.updateParameters(parameters, moments);
  }

  projectParameters(extrapolated: Float64Array, emUpdate: Float64Array): Float64Array {
    return this.distribution.projectParameters(extrapolated, emUpdate);
  }

  adaptPrior(parameters: Float64Array, progress: ItemProgress): boolean {
    const { answers, space, previous, shrinkage } = this;
    this.previous = { parameters, point: progress.point };
    const previousGain = ++this.stepCount > MAX_ADAPTIVE_STEPS ? 0 : progress.previousGain;
    if (this.phase === 'shrinking' && previousGain < PHASE_GAINS.final) this.phase = 'final';
    if (this.phase === 'final') return true;
    if (!previous) return false;

    // `previousGain` belongs to the previous point. The current one may be an extrapolation that EM rejects.
    const populations = this.getPopulations(previous.parameters);
    let { precisions } = shrinkage;
    if (!this.model) {
      if (previousGain >= PHASE_GAINS.cancelling * answers.examineeForms.length) return false;
      this.model = new LinkingModel({ ...answers, priors: { ...answers.priors, populations } }, space, previous.point);
      this.phase = 'cancelling';
    } else if (this.phase === 'cancelling' && previousGain < PHASE_GAINS.shrinking) {
      precisions = estimateShrinkagePrecisions(populations, this.model);
      this.phase = 'shrinking';
    }

    const linearTerms = this.cancelItemPriors(this.model, progress);
    const previousLogPrior = this.computeLogPrior(previous.parameters);
    this.shrinkage = { precisions, linearTerms };
    this.distribution = new NormalPopulations(populations, this.shrinkage, this.proportions);
    // The linear terms are integrated from the previous point by the trapezoidal rule.
    const correction = sum(
      linearTerms.map((term, p) => ((shrinkage.linearTerms[p] - term) * (parameters[p] - previous.parameters[p])) / 2),
    );
    this.logPriorOffset = previousLogPrior - this.distribution.computeLogPrior(previous.parameters) + correction;
    return false;
  }

  /**
   * Returns linear terms that cancel two pulls of the items' priors on the populations' means. Priors on difficulties
   * draw the means together if abler populations take harder items. Priors on slopes hold on the scale of everyone, so
   * they trade variance between populations for variance within them; the terms on the log SDs move them to the scale
   * within populations.
   */
  private cancelItemPriors(model: LinkingModel, { point, rescalingGradient }: ItemProgress): Float64Array {
    const { space, proportions } = this;
    const gradient = new Float64Array(space.size);
    space.prior.computeLogDensity(point, gradient);
    const { byMean, bySd } = space.computeRescalingBasis(point);
    const byDistortion = new Float64Array(model.size);
    space.items.forEach(({ specific }, j) => {
      const byShift = sum(specific.map(({ coordinateIndex }) => gradient[coordinateIndex] * byMean[coordinateIndex]));
      addInto(byDistortion, model.itemDistortions[j].shift, byShift);
    });
    const byScale = rescalingGradient?.[1] ?? dot(gradient, bySd);
    // The model overstates the information of a population with small weights, whose items follow their priors instead.
    return model
      .convertToParameters(byDistortion)
      .map(
        (value, p) =>
          CANCELLED_PROPORTION * Math.min(1, model.kishFactors[p >> 1]) * value +
          (p % 2 === 1 ? byScale * proportions[p >> 1] : 0),
      );
  }
}
