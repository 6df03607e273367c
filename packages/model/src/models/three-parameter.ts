import { clamp, logistic, logit } from '@itemwise/numerics';
import type { ModelSettings, ScoredItem } from '@itemwise/schemas';
import type { ItemModel } from '../item-model';
import { createGradedModel } from './graded';
import {
  createFreeParameter,
  createInterceptParameter,
  createSlopeParameter,
  MARGINAL_TO_INTERCEPT,
  reportScoredEstimates,
  SCORED_SLOPE_UNIT,
} from './parameters';

const PRIOR_GUESS = 0.2;

/** P(correct | θ) = guess + (1 − guess)·logistic(a·θ + d), with parameters a, d, logit(guess). Polytomous items are graded. */
export function createThreeParameterModel(item: ScoredItem, settings: ModelSettings): ItemModel {
  if (item.scores.length > 2) return createGradedModel(item, settings);
  const slope = createSlopeParameter(settings, '3pl', SCORED_SLOPE_UNIT);
  // The probabilities of knowing the answer, of guessing it, and of a correct response, at the last θ evaluated.
  const state = { pKnown: 0, guess: 0, pCorrect: 0 };

  function updateState(values: Float64Array, theta: number): typeof state {
    state.pKnown = logistic(values[0] * theta + values[1]);
    state.guess = logistic(values[2]);
    state.pCorrect = state.guess + (1 - state.guess) * state.pKnown;
    return state;
  }

  return {
    name: '3pl',
    item,
    settings,
    categories: 2,
    parameters: [slope, createInterceptParameter('3pl', 1), createFreeParameter('guess', logit(PRIOR_GUESS), 1)],
    reportedKinds: ['slope', 'intercept', 'guess'],
    logConcave: false,
    computeStartingValues([incorrectCount, correctCount]) {
      const proportionCorrect = (correctCount + 0.5) / (incorrectCount + correctCount + 1);
      const guess = Math.min(PRIOR_GUESS, proportionCorrect / 2);
      return Float64Array.of(
        1,
        MARGINAL_TO_INTERCEPT * logit(clamp((proportionCorrect - guess) / (1 - guess), 0.01, 0.99)),
        logit(guess),
      );
    },
    computeProbabilities(values, theta, out) {
      const { guess, pCorrect } = updateState(values, theta);
      out[0] = (1 - guess) * logistic(-values[0] * theta - values[1]);
      out[1] = pCorrect;
    },
    computeGradients(values, theta, out) {
      const { pKnown, guess, pCorrect } = updateState(values, theta);
      const odds = ((1 - guess) * (1 - pKnown)) / pCorrect;
      out[0] = -pKnown * theta;
      out[1] = -pKnown;
      out[2] = -guess;
      out[3] = odds * pKnown * theta;
      out[4] = odds * pKnown;
      out[5] = odds * guess;
    },
    computeThetaDerivatives(values, theta, first, second) {
      const { pKnown, guess, pCorrect } = updateState(values, theta);
      const a = values[0];
      first[0] = -a * pKnown;
      first[1] = (a * pKnown * (1 - guess) * (1 - pKnown)) / pCorrect;
      second[0] = -a * a * pKnown * (1 - pKnown);
      second[1] = first[1] * (a * (1 - 2 * pKnown) - first[1]);
    },
    rescale: ([a, d, guess], mean, sd) => Float64Array.of(a * sd, d + a * mean, guess),
    reportEstimates: ([a, d, guess]) => [
      ...reportScoredEstimates(a, slope, [d]),
      { name: 'guess', estimate: logistic(guess) },
    ],
    restoreValues: ([a, d, guess]) => Float64Array.of(a, d, logit(guess)),
  };
}
