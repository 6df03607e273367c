import { estimateSurvey } from '@itemwise/pipeline';
import { calibrationSettingsSchema, reportingSettingsSchema, surveySettingsSchema } from '@itemwise/schemas';
import { CONTROL_SETTING_NAMES, withStrictSettings } from './strict-settings';

export { createSurveyOutputs, describeSurvey, type PlausibleValues } from '@itemwise/estimation';
export type { EstimateOptions, EstimateResult } from '@itemwise/pipeline';
export type { SurveyEstimates } from '@itemwise/schemas';

export const estimate: typeof estimateSurvey = withStrictSettings(
  estimateSurvey,
  1,
  surveySettingsSchema,
  calibrationSettingsSchema,
  reportingSettingsSchema,
  ['anchors', 'calibration'],
  CONTROL_SETTING_NAMES,
);
