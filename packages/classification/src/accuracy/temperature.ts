// A fit to few examinees gives posteriors that are too sharp. They are tempered: raised to 1 / temperature, and normalised.
import type { Answers } from '@itemwise/estimation';
import { dot, sum } from '@itemwise/numerics';
import { hasAnyAnswer } from '@itemwise/responses';
import type { Rates } from '@itemwise/schemas';
import type { LatentFit } from '../latent/latent-fit';
import { computeProfilePosterior, createLikelihoodCostFunction } from '../latent/likelihood';

/** Examinees are thinned so that at most about this many costs are stored. */
const MAX_COST_COUNT = 2 ** 20;
const MAX_TEMPERATURE = 5;
const TEMPERATURE_TOLERANCE = 1e-3;
/** Laplace's approximation overstates the odds between rules in small samples, so their logarithm is divided by this. */
const EVIDENCE_DIVISOR = 2;

/** The modal profiles of the examinees that `fit` was fitted to, and their mean probabilities. */
export class ModalProfiles {
  private readonly examinees: number[];
  private readonly costs: Float64Array[];
  private readonly modes: number[];
  /** They sum to 1. */
  private readonly weights: number[];
  private readonly posterior: Float64Array;

  constructor(
    private readonly answers: Answers,
    private readonly fit: LatentFit,
  ) {
    const { count } = fit.test.space;
    const respondents = [...answers.examineeForms.keys()].filter(
      (i) => hasAnyAnswer(answers, i) && answers.weights?.[i] !== 0,
    );
    const stride = Math.ceil((respondents.length * count) / MAX_COST_COUNT);
    const computeCosts = createLikelihoodCostFunction(fit.test, answers, fit.values);
    this.examinees = respondents.filter((_, n) => n % stride === 0);
    this.costs = this.examinees.map((i) => computeCosts(i).slice());
    this.modes = this.costs.map((costs) => costs.reduce((best, cost, t) => (cost < costs[best] ? t : best), 0));
    const weights = this.examinees.map((i) => answers.weights?.[i] ?? 1);
    const totalWeight = sum(weights);
    this.weights = weights.map((weight) => weight / totalWeight);
    this.posterior = new Float64Array(count);
  }

  /**
   * The temperature at which the modal profiles' mean probability equals their estimated accuracy. That is their mean
   * probability less `optimism`, discounted for the chance that the test follows another rule than the chosen one.
   */
  estimateTemperature(optimism: number): number {
    const claimed = this.computeMeanProbability(this.costs);
    const accuracy = (claimed - optimism) * Math.min(1, this.averageOverRules(claimed) / claimed);
    let [lower, upper] = [1, MAX_TEMPERATURE];
    while (upper - lower > TEMPERATURE_TOLERANCE) {
      const temperature = (lower + upper) / 2;
      if (this.computeMeanProbability(this.costs, temperature) > accuracy) lower = temperature;
      else upper = temperature;
    }
    return lower;
  }

  /** The factors by which `temperature` lowers the mean probability of the modal profile, and of each of its levels. */
  computeDiscounts(temperature: number): Rates {
    const [tempered, claimed] = [temperature, 1].map((value) => this.computeMeanLevelProbabilities(value));
    return {
      profile: this.computeMeanProbability(this.costs, temperature) / this.computeMeanProbability(this.costs),
      attributes: tempered.map((probability, k) => probability / claimed[k]),
    };
  }

  private computeMeanProbability(costs: Float64Array[], temperature?: number): number {
    const probabilities = this.modes.map((mode, n) => {
      computeProfilePosterior(costs[n], this.posterior, temperature);
      return this.posterior[mode];
    });
    return dot(probabilities, this.weights);
  }

  private computeMeanLevelProbabilities(temperature: number): number[] {
    const { attributes, count, levels } = this.fit.test.space;
    const { posterior, weights } = this;
    const totals = attributes.map(() => 0);
    this.modes.forEach((mode, n) => {
      computeProfilePosterior(this.costs[n], posterior, temperature);
      for (let t = 0; t < count; t++) {
        for (let k = 0; k < attributes.length; k++) {
          if (levels[t * attributes.length + k] === levels[mode * attributes.length + k])
            totals[k] += weights[n] * posterior[t];
        }
      }
    });
    return totals;
  }

  /** The modal profiles' mean probability, averaged over the rules of the whole test. `claimed` is that under the best rule. */
  private averageOverRules(claimed: number): number {
    const [best, ...rivals] = this.fit.uniformFits ?? [];
    const odds = rivals.map(({ logEvidence }) => Math.exp((logEvidence - best.logEvidence) / EVIDENCE_DIVISOR));
    const probabilities = rivals.map(({ test, estimate }) => {
      const computeCosts = createLikelihoodCostFunction(test, this.answers, estimate.values);
      return this.computeMeanProbability(this.examinees.map((i) => computeCosts(i).slice()));
    });
    return (claimed + dot(odds, probabilities)) / (1 + sum(odds));
  }
}
