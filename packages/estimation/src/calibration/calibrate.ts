import { assignModels } from '@itemwise/model';
import { getCarriedColumn, type Responses } from '@itemwise/responses';
import {
  type Calibration,
  calibrationSchema,
  type CalibrationSettingsInput,
  calibrationSettingsSchema,
  type Control,
  type OutputTable,
  parseInput,
} from '@itemwise/schemas';
import { adoptItemNames } from '../linking/item-bank';
import { checkSamplingSettings } from '../posterior/plan';
import { sampleCalibration } from '../posterior/sample-calibration';
import { calibrateByEm } from './calibrate-by-em';

export interface CalibrateOptions extends CalibrationSettingsInput, Control {
  /** An earlier calibration. The items that it shares with this test fix the scale. */
  anchors?: Calibration;
}

export interface CalibrationResult {
  calibration: Calibration;
  /** From MCMC: a row for each draw. */
  draws?: OutputTable;
}

/** The calibration at the posterior mode, whatever the method. MCMC starts from it. */
export async function findPosteriorMode(responses: Responses, options: CalibrateOptions = {}): Promise<Calibration> {
  const settings = parseInput(calibrationSettingsSchema, options, 'settings');
  const anchors =
    options.anchors && adoptItemNames(parseInput(calibrationSchema, options.anchors, 'anchors'), responses.items);
  if (settings.group !== undefined) getCarriedColumn(responses, settings.group);
  if (settings.method === 'mcmc') checkSamplingSettings(settings);
  return calibrateByEm({ ...responses, items: assignModels(responses.items, settings) }, settings, anchors, options);
}

/** Estimates the items' parameters. Check `calibration.converged` before you rely on them. */
export async function calibrate(responses: Responses, options: CalibrateOptions = {}): Promise<CalibrationResult> {
  const mode = await findPosteriorMode(responses, options);
  return mode.settings.method === 'mcmc' ? sampleCalibration(responses, mode, options) : { calibration: mode };
}
