import * as classification from '@itemwise/classification';
import { readJson, type Source } from '@itemwise/io';
import { designSettingsSchema, type DiagnosisModel, diagnosisModelSchema } from '@itemwise/schemas';
import { CONTROL_SETTING_NAMES, DIAGNOSIS_FIT_SETTINGS, withStrictSettings } from './strict-settings';

/** Reads and checks a saved `diagnosis.json`. */
export function readDiagnosis(source: Source): Promise<DiagnosisModel> {
  return readJson(source, diagnosisModelSchema);
}

export {
  describeDesign,
  describeDiagnosis,
  describeValidation,
  designOutputs,
  type DiagnosisOptions,
  diagnosisOutputs,
  profilesTable,
  validationOutputs,
} from '@itemwise/classification';
export type {
  Attribute,
  Classification,
  Classifier,
  DiagnosisModel,
  DiagnosisResult,
  DiagnosisSummary,
  Hierarchy,
  IdealResponseTable,
  Profiles,
  QMatrix,
  QMatrixValidation,
  Rule,
  RuleSetting,
  TestDesign,
} from '@itemwise/schemas';

export const diagnose: typeof classification.diagnose = withStrictSettings(
  classification.diagnose,
  2,
  ...DIAGNOSIS_FIT_SETTINGS,
);
export const fitDiagnosis: typeof classification.fitDiagnosis = withStrictSettings(
  classification.fitDiagnosis,
  2,
  ...DIAGNOSIS_FIT_SETTINGS,
);
export const classify: typeof classification.classify = withStrictSettings(
  classification.classify,
  2,
  ['calibration'],
  CONTROL_SETTING_NAMES,
);
export const applyDiagnosis: typeof classification.applyDiagnosis = withStrictSettings(
  classification.applyDiagnosis,
  2,
  ['group', 'weight'],
  CONTROL_SETTING_NAMES,
);
export const summariseProfiles: typeof classification.summariseProfiles = withStrictSettings(
  classification.summariseProfiles,
  2,
  ['group', 'weight'],
);
export const validateQMatrix: typeof classification.validateQMatrix = withStrictSettings(
  classification.validateQMatrix,
  2,
  ['rule', 'seed'],
  CONTROL_SETTING_NAMES,
);
export const designTest: typeof classification.designTest = withStrictSettings(
  classification.designTest,
  1,
  designSettingsSchema,
);
