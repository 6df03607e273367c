import type { Responses } from '@itemwise/responses';
import { EStep, splitIntoChunks } from '../e-step/e-step';
import { createQuadratureGrid, selectLongestForms } from '../e-step/quadrature-grid';
import { type CalibrationState, createCalibrationProblem } from './problem';

/** The marginal log-likelihood of the scored items, as a calibration reports it. */
export function computeLogLikelihood(responses: Responses, state: CalibrationState): number {
  const { answers, space, point } = createCalibrationProblem(responses, state, 'scored');
  const values = space.getItemValues(point);
  const items = space.items.map(({ model }, j) => ({ model, values: values[j] }));
  const models = items.map(({ model }) => model);
  const grid = createQuadratureGrid(items, selectLongestForms(answers.forms));
  return new EStep(splitIntoChunks(answers), models).run(values, grid).logLikelihood[0];
}
