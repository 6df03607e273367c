import type { Responses } from '@itemwise/responses';
import { type Calibration, type DiagnosisModel, InputError, modelSettingsSchema, parseInput } from '@itemwise/schemas';
import { calibrate, type CalibrateOptions } from '@itemwise/estimation';
import { candidateModels, compareModels } from '@itemwise/item-analysis';

/** Fits each candidate model for scored items, and calibrates with the converged model of minimum BIC. */
export async function selectCalibrationByBic(
  responses: Responses,
  options: CalibrateOptions,
): Promise<{ calibration: Calibration; modelChoice: DiagnosisModel['modelChoice'] }> {
  const settings = parseInput(modelSettingsSchema, options, 'settings');
  const modelNames = new Set(candidateModels(responses).map(({ model }) => model));
  if (modelNames.size < 2) throw new InputError({ code: 'no-item-model-to-select' });
  const candidates = [...modelNames].map((model) => ({ ...settings, model }));
  const { models } = await compareModels(responses, { ...options, candidates, folds: 0 });
  const { calibration } = await calibrate(responses, {
    ...options,
    model: models[0].settings.model,
    markedModel: 'option',
  });
  return {
    calibration,
    modelChoice: models.map(({ settings: { model }, logLikelihood, freeParameters, bic }) => ({
      model,
      logLikelihood,
      freeParameters,
      bic,
    })),
  };
}
