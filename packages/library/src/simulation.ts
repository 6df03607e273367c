import * as simulation from '@itemwise/simulation';
import { CONTROL_SETTING_NAMES, DIAGNOSIS_FIT_SETTINGS, withStrictSettings } from './strict-settings';

export {
  type ClassifierStudy,
  type ClassifierStudyOptions,
  type CoverageStudy,
  type CoverageStudyOptions,
  type DefaultsStudy,
  type DefaultsStudyOptions,
  describeClassifierStudy,
  describeCoverageStudy,
  describeDefaultsStudy,
  describeFalseAlarms,
  describeHalvesStudy,
  describeOptionScoresStudy,
  describeOptionStudy,
  describeRuleStudy,
  describeSimulation,
  describeValidationStudy,
  type DiagnosisSimulation,
  type DiagnosisSimulationInput,
  type FalseAlarmOptions,
  type FalseAlarmStudy,
  type HalvesStudy,
  type HalvesStudyOptions,
  type ItemKind,
  type OptionScoresStudy,
  type OptionScoresStudyOptions,
  type OptionStudy,
  type OptionStudyOptions,
  type RuleStudy,
  type RuleStudyOptions,
  simulate,
  type Simulation,
  simulationOutputs,
  type SimulationSettingsInput,
  type ValidationStudy,
  type ValidationStudyOptions,
} from '@itemwise/simulation';

export const simulateDiagnosis: typeof simulation.simulateDiagnosis = withStrictSettings(
  simulation.simulateDiagnosis,
  0,
  simulation.diagnosisSimulationSchema,
);
export const studyCoverage: typeof simulation.studyCoverage = withStrictSettings(
  simulation.studyCoverage,
  0,
  simulation.coverageSettingsSchema,
  CONTROL_SETTING_NAMES,
);
export const studyDefaults: typeof simulation.studyDefaults = withStrictSettings(
  simulation.studyDefaults,
  0,
  simulation.defaultsStudySettingsSchema,
  CONTROL_SETTING_NAMES,
);
export const studyOptionScores: typeof simulation.studyOptionScores = withStrictSettings(
  simulation.studyOptionScores,
  0,
  simulation.optionScoresSettingsSchema,
  CONTROL_SETTING_NAMES,
);
export const studyFalseAlarms: typeof simulation.studyFalseAlarms = withStrictSettings(
  simulation.studyFalseAlarms,
  0,
  simulation.falseAlarmSettingsSchema,
  CONTROL_SETTING_NAMES,
);
export const studyGddP: typeof simulation.studyGddP = withStrictSettings(
  simulation.studyGddP,
  0,
  simulation.classifierStudySchema,
  CONTROL_SETTING_NAMES,
);
export const studyDina: typeof simulation.studyDina = withStrictSettings(
  simulation.studyDina,
  0,
  simulation.classifierStudySchema,
  CONTROL_SETTING_NAMES,
);
export const studyRules: typeof simulation.studyRules = withStrictSettings(
  simulation.studyRules,
  0,
  simulation.ruleStudySchema,
  CONTROL_SETTING_NAMES,
);
export const studyOptions: typeof simulation.studyOptions = withStrictSettings(
  simulation.studyOptions,
  0,
  simulation.optionStudySchema,
  CONTROL_SETTING_NAMES,
);
export const studyQMatrix: typeof simulation.studyQMatrix = withStrictSettings(
  simulation.studyQMatrix,
  0,
  simulation.validationStudySchema,
  CONTROL_SETTING_NAMES,
);
export const studyHalves: typeof simulation.studyHalves = withStrictSettings(
  simulation.studyHalves,
  2,
  simulation.halvesStudySchema,
  ...DIAGNOSIS_FIT_SETTINGS,
);
