import type { Population } from '@itemwise/schemas';
import type { Abilities } from '../scoring/scoring-scale';
import type { ExamineeLikelihoods } from './examinee-likelihoods';
import { computePosteriorMean, computePosteriorSd, type GridPosterior } from './grid-posterior';
import type { GridPrior } from './quadrature-grid';

/** Receives examinee i's posterior, which the next call overwrites, and the result of `computePosterior(i)`. */
export type PosteriorVisitor = (i: number, posterior: GridPosterior, scaledLogLikelihood: number) => void;

/**
 * Calls `visit` with the posterior of each of `examinees`. Scoring, standard errors and item analysis all iterate
 * through this function, so outside the E-step kernels it alone selects the prior for each examinee.
 */
export function forEachPosterior(
  likelihoods: ExamineeLikelihoods,
  prior: GridPrior,
  visit: PosteriorVisitor,
  examinees: Uint32Array = likelihoods.examinees,
): void {
  const posterior = likelihoods.loadPrior(prior);
  for (let n = 0; n < examinees.length; n++) {
    const i = examinees[n];
    visit(i, posterior, likelihoods.computePosterior(i));
  }
}

/** Returns posterior means and SDs on the scale θ = mean + sd·node. Both are NaN for an examinee with no posterior. */
export function computeEapAbilities(
  likelihoods: ExamineeLikelihoods,
  prior: GridPrior,
  { mean, sd }: Population = { mean: 0, sd: 1 },
): Abilities {
  const { nodes } = prior;
  const theta = new Float64Array(likelihoods.examineeCount).fill(NaN);
  const se = new Float64Array(likelihoods.examineeCount).fill(NaN);
  forEachPosterior(likelihoods, prior, (i, posterior) => {
    const standardMean = computePosteriorMean(posterior, nodes);
    theta[i] = mean + sd * standardMean;
    se[i] = sd * computePosteriorSd(posterior, nodes, standardMean);
  });
  return { theta, se };
}
