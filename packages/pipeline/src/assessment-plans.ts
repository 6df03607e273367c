// Converts an assessment's definition to the plan of each pipeline stage.
import { resolveReportingRules } from '@itemwise/estimation';
import {
  type AssessmentDefinition,
  type Calibration,
  type DiagnosisModel,
  type Reporting,
  type ReportingSettings,
  listNestedColumns,
} from '@itemwise/schemas';
import type { CalibrationStep, FitPlan } from './fit-models';
import { createReporting } from './scaled-results';
import type { ScoringPlan } from './score-batch';
import type { SummaryPlan } from './summarize-results';

type WithSteps<Plan, Step extends keyof Plan> = Plan & Required<Pick<Plan, Step>>;

/** The inputs of scoring, other than the responses. */
export interface ScoringBasis {
  definition: AssessmentDefinition;
  /** The ids of examinees whose results are withheld. */
  withheld: string[];
  calibration: Calibration;
  model?: DiagnosisModel;
}

function getReportingSettings({ scoring, scale, cuts, rawCuts, lowestLevel }: AssessmentDefinition): ReportingSettings {
  return { scoring: scoring.scoring, scale, cuts, rawCuts, lowestLevel };
}

/** The calibration with the definition's rules. Some of them can change without a new calibration. */
export function applyDefinitionRules({ definition, calibration }: ScoringBasis): Calibration {
  const { notReached, minimumAnswers, scoring } = definition;
  return {
    ...calibration,
    settings: { ...calibration.settings, omitCredit: scoring.omitCredit, notReached, minimumAnswers },
    reporting: resolveReportingRules(calibration, getReportingSettings(definition)),
  };
}

export function createAssessmentReporting({ definition, calibration, model }: ScoringBasis): Reporting {
  const rules = resolveReportingRules(calibration, getReportingSettings(definition));
  return createReporting(
    rules,
    { attributes: model?.attributes, hierarchy: definition.hierarchy },
    calibration.domainModel,
  );
}

export function createFitPlan(
  definition: AssessmentDefinition,
  anchors?: Calibration,
  sampled?: CalibrationStep['sampled'],
): WithSteps<FitPlan, 'review'> & { calibration: CalibrationStep } {
  const { notReached, minimumAnswers, scoring, review, qMatrix, diagnosis, comparison } = definition;
  const calibration = { ...definition.calibration, omitCredit: scoring.omitCredit, notReached, minimumAnswers };
  return {
    notReached,
    calibration: { settings: { ...calibration, ...getReportingSettings(definition), anchors }, sampled },
    review,
    diagnosis: qMatrix && { definition, settings: { ...calibration, ...diagnosis } },
    comparison,
  };
}

export function createScoringPlan(basis: ScoringBasis): WithSteps<ScoringPlan, 'scores' | 'scaled'> {
  const { definition, withheld, calibration, model } = basis;
  const { notReached, scoring, personFit } = definition;
  return {
    notReached,
    scores: { calibration: applyDefinitionRules(basis), settings: scoring },
    profiles: model && { model },
    fit: personFit ? { calibration } : undefined,
    scaled: { withheld },
  };
}

export function createSummaryPlan(basis: ScoringBasis): WithSteps<SummaryPlan, 'scoreDescription' | 'scaled'> {
  const { definition, calibration, model } = basis;
  return {
    scoreDescription: true,
    scaled: {
      reporting: createAssessmentReporting(basis),
      groupColumns: definition.groups,
      weightColumn: definition.calibration.weight,
      nestedColumns: listNestedColumns(definition),
      calibration,
    },
    diagnosis: model && { model },
  };
}
