import type { Responses } from '@itemwise/responses';
import type { Control } from '@itemwise/schemas';
import type { CalibrationState } from '../calibration/problem';
import { fitStage, type FittedStage } from '../calibration/stage';
import { choosePopulations } from './assignment';

/** Fits the scored items together with the design's populations, which all start at the distribution of everyone. */
export function fitPopulations(responses: Responses, state: CalibrationState, control: Control): Promise<FittedStage> {
  const populations = choosePopulations(responses, state.settings)?.map((group) => ({ ...group, ...state.population }));
  return fitStage(responses, { ...state, populations, shrinkage: undefined }, 'scored', control);
}
