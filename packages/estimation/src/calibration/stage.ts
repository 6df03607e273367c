import { type EmFit, type EmOptions, fitByEm } from './fit-by-em';
import type { Responses } from '@itemwise/responses';
import type { Estimate } from '@itemwise/schemas';
import { createPopulationDistribution, rescalePopulations } from '../populations/calibration-populations';
import { computeItemValues } from './parameter-space';
import { type CalibrationStage, type CalibrationState, createCalibrationProblem } from './problem';

export interface FittedStage {
  /** With this stage's estimates. */
  state: CalibrationState;
  fit: EmFit;
  /** For each item of `fit`, its index in the calibration. */
  indices: number[];
}

/** Marks the `estimates` of the fit's item k whose slopes are at the smallest magnitude that the key permits. */
function markConstrainedSlopes(estimates: Estimate[], { space, point }: EmFit, k: number): Estimate[] {
  const { model, specific, shared } = space.items[k];
  const values = computeItemValues(space.items[k], point);
  // The model marks a slope as held when it is 0.
  for (const { valueIndex, coordinateIndex } of [...specific, ...shared])
    if (space.isAtBound(point, coordinateIndex)) values[valueIndex] = 0;
  return model.reportEstimates(values).map(({ held }, p) => (held ? { ...estimates[p], held } : estimates[p]));
}

export async function fitStage(
  responses: Responses,
  initialState: CalibrationState,
  stage: CalibrationStage,
  control: Omit<EmOptions, 'maxIterations' | 'distribution'>,
): Promise<FittedStage> {
  const { indices, answers, space, point } = createCalibrationProblem(responses, initialState, stage);
  const distribution =
    stage === 'scored' ? createPopulationDistribution(answers, space, initialState.shrinkage) : undefined;
  const { maxIterations } = initialState.settings;
  const fit = await fitByEm(answers, space, point, { ...control, maxIterations, distribution });
  const items = [...initialState.items];
  indices.forEach((j, k) => {
    const { model, values } = space.getReportedItem(fit.point, k);
    if (space.itemsToFit[k].fixed) return;
    const parameters = markConstrainedSlopes(model.reportEstimates(values), fit, k);
    if (model.name === 'pcm' && space.inheritsSlope) parameters[0].held = 'anchor';
    items[j] = { ...items[j], parameters };
  });
  const population = space.getPopulation(fit.point);
  const populations = distribution
    ? rescalePopulations(initialState.populations, fit.answers, population)
    : initialState.populations;
  const shrinkage = distribution?.shrinkage ?? initialState.shrinkage;
  return { state: { ...initialState, items, population, populations, shrinkage }, fit, indices };
}
