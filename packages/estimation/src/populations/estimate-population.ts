import type { Population } from '@itemwise/schemas';
import { STANDARD_NORMAL } from '../e-step/answers';
import type { ExamineeLikelihoods } from '../e-step/examinee-likelihoods';
import { addPosteriorMoments, MOMENT_COUNT } from '../e-step/grid-posterior';
import { forEachPosterior } from '../e-step/posterior-loop';
import { createNormalPrior, type QuadratureGrid } from '../e-step/quadrature-grid';
import { createUniformShrinkage, NEGLIGIBLE_PRECISION, NormalPopulations } from './normal-populations';

const MAX_ITERATIONS = 50;
/** EM stops at this gain per examinee, which a step of 0.001 gives. The remaining error is far below the sampling error. */
const TOLERANCE = 5e-7;

/** The maximum-likelihood normal population of a group, on the scale of `grid`, with the items' parameters fixed. */
export function estimatePopulation(
  likelihoods: ExamineeLikelihoods,
  grid: QuadratureGrid,
  weights?: Float64Array,
): Population {
  const distribution = new NormalPopulations([STANDARD_NORMAL], createUniformShrinkage(1, NEGLIGIBLE_PRECISION));
  let parameters = distribution.start;
  for (let iteration = 0; iteration < MAX_ITERATIONS; iteration++) {
    const moments = new Float64Array(MOMENT_COUNT);
    const prior = createNormalPrior(grid, distribution.getPopulations(parameters)[0]);
    forEachPosterior(likelihoods, prior, (i, posterior) =>
      addPosteriorMoments(moments, 0, posterior, grid.nodes, weights ? weights[i] : 1),
    );
    const { next, gain } = distribution.updateParameters(parameters, moments);
    parameters = next;
    if (gain <= TOLERANCE * moments[0]) break;
  }
  return distribution.getPopulations(parameters)[0];
}
