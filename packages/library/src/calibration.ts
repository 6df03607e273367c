import * as estimation from '@itemwise/estimation';
import * as pipeline from '@itemwise/pipeline';
import { calibrationSettingsSchema, reportingSettingsSchema, scoringSettingsSchema } from '@itemwise/schemas';
import { CONTROL_SETTING_NAMES, withStrictSettings } from './strict-settings';

export {
  calibrationOutputs,
  type CalibrationResult,
  describeCalibration,
  describeLink,
  describeScores,
  linkOutputs,
  type ScoreOptions,
  scoreOutputs,
  type ScoreTableRow,
} from '@itemwise/estimation';
export type { CalibrationOptions as CalibrateOptions } from '@itemwise/pipeline';
export { type Responses, selectExaminees } from '@itemwise/responses';
export {
  type CalibratedItem,
  type Calibration,
  type Control,
  type Estimate,
  type Fault,
  InputError,
  type Item,
  LIMITS,
  type LinkingConstants,
  type MarkScores,
  type Outputs,
  type OutputTable,
  type Progress,
  type ReportedScores,
  type Scores,
  type TestDefinition,
  type TestDefinitionInput,
} from '@itemwise/schemas';

export const calibrate: typeof pipeline.calibrateItems = withStrictSettings(
  pipeline.calibrateItems,
  1,
  calibrationSettingsSchema,
  reportingSettingsSchema,
  ['anchors'],
  CONTROL_SETTING_NAMES,
);
export const score: typeof pipeline.scoreExaminees = withStrictSettings(
  pipeline.scoreExaminees,
  2,
  scoringSettingsSchema,
  CONTROL_SETTING_NAMES,
);
export const scoreTable: typeof estimation.scoreTable = withStrictSettings(
  estimation.scoreTable,
  1,
  reportingSettingsSchema,
);
export const link: typeof estimation.linkCalibrations = withStrictSettings(estimation.linkCalibrations, 2, [
  'anchorItems',
]);
