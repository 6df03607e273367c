import { type DiagnosisOptions, fitDiagnosis } from '@itemwise/classification';
import {
  adoptItemNames,
  attachReportingRules,
  calibrate,
  type CalibrateOptions,
  type CalibrationResult,
  type ChainPlan,
  findPosteriorMode,
  mergeCalibrations,
  planChains,
  runChain,
  summarizeChains,
} from '@itemwise/estimation';
import { analyseItems, compareModels, reviewTest } from '@itemwise/item-analysis';
import { checkStatedModel } from '@itemwise/model';
import { applyNotReached, type Responses } from '@itemwise/responses';
import {
  type BlankRule,
  type Calibration,
  calibrationSchema,
  checkCuts,
  type ComparisonSettingsInput,
  type Control,
  type DiagnosisModel,
  type ItemAnalysis,
  type ModelComparison,
  type OutputTable,
  parseInput,
  type ReportingSettingsInput,
  reportingSettingsSchema,
  type ReviewSettingsInput,
  type TestDefinitionInput,
  type TestReview,
} from '@itemwise/schemas';
import { attachDomainModel } from './domains';
import type { PlannedResults } from './plan';

type CalibrateSettings = Omit<CalibrateOptions, keyof Control>;
export type CalibrationOptions = CalibrateOptions & ReportingSettingsInput;
/** Several `anchors` must be on one scale. The first that has an item gives its parameters. */
type MultipleAnchorOptions = Omit<CalibrationOptions, 'anchors'> & { anchors?: Calibration | Calibration[] };
type ChainDraws = Awaited<ReturnType<typeof runChain>>;

export interface CalibrationStep {
  settings: CalibrateSettings & ReportingSettingsInput;
  /** MCMC chains that have been run as separate tasks, with `planPosteriorChains` and `runPosteriorChain`. */
  sampled?: { plan: ChainPlan; chains: ChainDraws[] };
}

/** The steps of `fitModels`, in the order in which they run. An absent step is skipped. */
export interface FitPlan {
  /** The meaning of the blanks after an examinee's last answer. By default, that of the calibration step. */
  notReached?: BlankRule;
  calibration?: CalibrationStep | { saved: Calibration };
  /** Requires `calibration`. */
  itemAnalysis?: true;
  /** Requires `calibration`. */
  review?: ReviewSettingsInput;
  /** Without `calibration`, a classifier that needs item parameters estimates its own, with `settings`. */
  diagnosis?: { definition: TestDefinitionInput; settings: Omit<DiagnosisOptions, keyof Control> };
  comparison?: ComparisonSettingsInput;
}

export interface FittedModels {
  calibration: Calibration;
  /** From MCMC: a row for each draw. */
  draws: OutputTable;
  itemAnalysis: ItemAnalysis;
  review: TestReview;
  diagnosis: DiagnosisModel;
  comparison: ModelComparison;
}

/** The relative duration of each step that reports progress. */
const STEP_WEIGHTS = { calibration: 5, review: 2, diagnosis: 2, comparison: 1 };
type TimedStep = keyof typeof STEP_WEIGHTS;

/** Maps the progress of `step` onto its interval of the whole plan's progress. */
function createStepControl(plan: FitPlan, step: TimedStep, control: Control): Control {
  const { onProgress } = control;
  if (!onProgress) return control;
  const steps = (Object.keys(STEP_WEIGHTS) as TimedStep[]).filter((name) => plan[name] && !('saved' in plan[name]));
  const sumWeights = (names: TimedStep[]): number => names.reduce((total, name) => total + STEP_WEIGHTS[name], 0);
  const completedWeight = sumWeights(steps.slice(0, steps.indexOf(step)));
  return {
    ...control,
    onProgress: ({ stage, fraction }) =>
      onProgress({ stage, fraction: (completedWeight + STEP_WEIGHTS[step] * fraction) / sumWeights(steps) }),
  };
}

function removeNotReached(responses: Responses, { notReached, calibration, diagnosis }: FitPlan): Responses {
  const settings = calibration && 'saved' in calibration ? calibration.saved.settings : calibration?.settings;
  return applyNotReached(responses, { notReached: notReached ?? (settings ?? diagnosis?.settings)?.notReached });
}

async function runCalibrationStep(
  responses: Responses,
  step: NonNullable<FitPlan['calibration']>,
  control: Control,
): Promise<CalibrationResult> {
  if ('saved' in step) return { calibration: step.saved };
  const options = { ...step.settings, ...control };
  const reportingSettings = parseInput(reportingSettingsSchema.superRefine(checkCuts), step.settings, 'settings');
  const result = await (step.sampled
    ? summarizeChains(responses, step.sampled.plan, step.sampled.chains, options)
    : calibrate(responses, options));
  const anchors = options.anchors && adoptItemNames(calibrationSchema.parse(options.anchors), responses.items);
  const overall = attachReportingRules(result.calibration, reportingSettings, anchors);
  const { signal, threads } = control;
  return { ...result, calibration: await attachDomainModel(responses, overall, anchors, { signal, threads }) };
}

function requireCalibration({ calibration }: Partial<FittedModels>, step: keyof FitPlan): Calibration {
  if (calibration) return calibration;
  throw new Error(`Expected a "calibration" step in a plan with the step "${step}"; received none.`);
}

/** Runs the steps that need all examinees at once: calibration, item review, the diagnostic model and model comparison. */
export async function fitModels<const Plan extends FitPlan>(
  input: Responses,
  plan: Plan,
  control: Control = {},
): Promise<PlannedResults<Plan, FittedModels>> {
  const responses = removeNotReached(input, plan);
  const getControl = (step: TimedStep): Control => createStepControl(plan, step, control);
  const models: Partial<FittedModels> = plan.calibration
    ? await runCalibrationStep(responses, plan.calibration, getControl('calibration'))
    : {};
  if (plan.itemAnalysis) models.itemAnalysis = analyseItems(responses, requireCalibration(models, 'itemAnalysis'));
  if (plan.review) {
    const options = { ...plan.review, ...getControl('review') };
    models.review = await reviewTest(responses, requireCalibration(models, 'review'), options);
  }
  if (plan.diagnosis) {
    models.diagnosis = await fitDiagnosis(responses, plan.diagnosis.definition, {
      ...plan.diagnosis.settings,
      // The model embeds the calibration. Parsing gives a new one the field order of one read from calibration.json.
      calibration: models.calibration && calibrationSchema.parse(models.calibration),
      ...getControl('diagnosis'),
    });
  }
  if (plan.comparison) {
    models.comparison = await compareModels(responses, { ...plan.comparison, ...getControl('comparison') });
  }
  return models as PlannedResults<Plan, FittedModels>;
}

/** Estimates the items' parameters, and saves the scoring rules with them. Check `calibration.converged` before you rely on them. */
export async function calibrateItems(
  responses: Responses,
  { signal, onProgress, threads, anchors, ...options }: MultipleAnchorOptions = {},
): Promise<CalibrationResult> {
  checkStatedModel(responses.items, options);
  const settings = { ...options, anchors: Array.isArray(anchors) ? mergeCalibrations(anchors) : anchors };
  return fitModels(responses, { calibration: { settings } }, { signal, onProgress, threads });
}

/** Finds the posterior mode, and plans MCMC chains that can run as separate tasks. */
export async function planPosteriorChains(
  responses: Responses,
  plan: FitPlan & { calibration: CalibrationStep },
  control: Control,
): Promise<ChainPlan> {
  const options = { ...plan.calibration.settings, ...control };
  return planChains(await findPosteriorMode(removeNotReached(responses, plan), options));
}

/** Runs one chain of `chainPlan`. Pass all chains to `fitModels` as `calibration.sampled`. */
export function runPosteriorChain(
  responses: Responses,
  plan: FitPlan,
  chainPlan: ChainPlan,
  chainIndex: number,
  control: Control,
): Promise<ChainDraws> {
  return runChain(removeNotReached(responses, plan), chainPlan, chainIndex, control);
}
