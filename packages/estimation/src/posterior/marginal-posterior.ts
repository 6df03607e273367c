import { addLikelihoodGradient } from '../calibration/gradient';
import { EStep, splitIntoChunks } from '../e-step/e-step';
import type { Answers } from '../e-step/answers';
import type { QuadratureGrid } from '../e-step/quadrature-grid';
import type { ParameterSpace } from '../calibration/parameter-space';
import type { LogDensity } from '@itemwise/numerics';
import { createMeanSlopePrior } from './slope-prior';

/** The log posterior of the item parameters, with abilities integrated out on `grid`. It ignores the bounds. */
export function createMarginalPosterior(answers: Answers, space: ParameterSpace, grid: QuadratureGrid): LogDensity {
  const models = space.items.map(({ model }) => model);
  const eStep = new EStep(splitIntoChunks(answers), models);
  const slopePrior = createMeanSlopePrior(space);
  return (point, gradient) => {
    const values = space.getItemValues(point);
    const expectations = eStep.run(values, grid);
    addLikelihoodGradient(gradient.fill(0), space, values, expectations, grid, eStep.tables);
    return expectations.logLikelihood[0] + space.prior.computeLogDensity(point, gradient) + slopePrior(point, gradient);
  };
}
