import { countFitExaminees, recodeToScoreIndices } from '../models/answers';
import { createDiagnosticTest } from '../models/diagnostic-test';
import { anchorTest, inheritScores } from '../latent/linking';
import { createLatentFitOptions, runLatentStage } from './latent-stage';
import { computeSamplingWeights, getCarriedColumn, type Responses } from '@itemwise/responses';
import {
  type Calibration,
  type Control,
  createWarningFields,
  DIAGNOSIS_FORMAT_VERSION,
  type DiagnosisModel,
  type DiagnosisResult,
  type DiagnosisSettings,
  type DiagnosisSettingsInput,
  diagnosisSettingsSchema,
  InputError,
  itemSchema,
  type Message,
  parseInput,
  type TestDefinitionInput,
} from '@itemwise/schemas';
import {
  calibrate,
  type CalibrateOptions,
  checkReadingCompatibility,
  MIN_CALIBRATION_EXAMINEES,
} from '@itemwise/estimation';
import { ensureDomainModel } from './attribute-domains';
import { checkRuleClassifier, checkUndeclaredBlanks, parseBlueprint } from './input-checks';
import { classify, needsCalibration } from '../classifiers/classify';
import { estimateConsistency } from '../accuracy/consistency';
import { selectCalibrationByBic } from './model-selection';
import { checkAttributeNames } from './outputs';
import { sampleExaminees } from './sample';
import { summariseProfiles } from './summary';
import { validateQMatrix } from '../validation/validate-q-matrix';
import { collectModelWarnings } from './warnings';

/** The calibration settings apply if a classifier requires a calibration and `calibration` is not set. */
export type DiagnosisOptions = DiagnosisSettingsInput &
  CalibrateOptions & {
    calibration?: Calibration;
    /** Earlier diagnoses to link to. The first that has an item unchanged fixes its rule and probabilities. */
    anchorDiagnoses?: readonly DiagnosisModel[];
    /** The names of items that are estimated again, although `anchorDiagnoses` have them unchanged. */
    unlinkedItems?: readonly string[];
  };

type CalibrationStage = Pick<DiagnosisModel, 'calibration' | 'modelChoice'> & { warnings: Message[] };

async function calibrateIfRequired(
  responses: Responses,
  settings: DiagnosisSettings,
  options: DiagnosisOptions,
): Promise<CalibrationStage> {
  const isRequired = needsCalibration(settings.classifier);
  if (!isRequired && !(settings.compare && settings.classifier === 'likelihood')) return { warnings: [] };
  const { calibration, ...otherOptions } = options;
  const calibrationOptions = { ...otherOptions, group: undefined, standardErrors: false };
  try {
    if (settings.chooseModel) return { ...(await selectCalibrationByBic(responses, calibrationOptions)), warnings: [] };
    return { calibration: calibration ?? (await calibrate(responses, calibrationOptions)).calibration, warnings: [] };
  } catch (error) {
    if (isRequired || settings.chooseModel || !(error instanceof InputError)) throw error;
    const causes = error.faults.map(({ code, parameters, message }) => ({ code, parameters, message }));
    return { warnings: [{ code: 'diagnosis-comparison-skipped', parameters: { causes } }] };
  }
}

/** Fits the model that `classify` requires, including an IRT calibration if a classifier uses one. */
export async function fitDiagnosis(
  responses: Responses,
  definition: TestDefinitionInput,
  options: DiagnosisOptions = {},
): Promise<DiagnosisModel> {
  const settings = parseInput(diagnosisSettingsSchema, options, 'settings');
  const { classifier, rule, seed } = settings;
  const control = { signal: options.signal, onProgress: options.onProgress, threads: options.threads };
  checkRuleClassifier(settings);
  const { optionPairs } = options;
  const anchorDiagnoses = settings.linkWindows === false ? [] : (options.anchorDiagnoses ?? []);
  const items = inheritScores(
    options.calibration?.items.map((item) => itemSchema.parse(item)) ?? responses.items,
    anchorDiagnoses,
    new Set(definition.items?.flatMap((item) => ('scores' in item && item.scores ? item.name : []))),
  );
  const latentOptions = createLatentFitOptions(settings, options);
  const blueprint = parseBlueprint(items, definition, {
    rule,
    tolerant: latentOptions.choosesRules,
    optionPairs,
  });
  checkAttributeNames(blueprint.qMatrix.attributes);
  const test = createDiagnosticTest(blueprint);
  if (settings.group !== undefined) getCarriedColumn(responses, settings.group);
  computeSamplingWeights(responses, settings.weight);
  if (options.calibration)
    checkReadingCompatibility(responses, options.calibration, [...new Set(blueprint.rules.map(({ item }) => item))]);
  else checkUndeclaredBlanks(responses);

  const { calibration: overall, modelChoice, warnings } = await calibrateIfRequired(responses, settings, options);
  const usesDomains = overall && classifier === 'gdd-domains';
  const calibration = usesDomains ? await ensureDomainModel(responses, overall, blueprint.qMatrix, control) : overall;
  if (usesDomains && calibration?.domainModel?.converged === false) warnings.push({ code: 'domains-not-converged' });
  // If the latent class model only estimates another classifier's accuracy, it is fitted to a sample.
  const fitResponses = classifier === 'likelihood' || !settings.compare ? responses : sampleExaminees(responses, seed);
  const answers = {
    ...recodeToScoreIndices(test, fitResponses),
    weights: computeSamplingWeights(fitResponses, settings.weight),
  };
  const examinees = countFitExaminees(answers);
  const anchored = anchorTest(test, anchorDiagnoses, latentOptions, options.unlinkedItems);
  const canFitLatentClasses = examinees >= MIN_CALIBRATION_EXAMINEES || anchored?.sources.every(Boolean);
  if (classifier === 'likelihood' && !canFitLatentClasses) {
    throw new InputError({
      code: 'too-few-examinees-for-latent-classes',
      parameters: { examineeCount: examinees, minimum: MIN_CALIBRATION_EXAMINEES },
    });
  }
  const shouldFitLatentClasses = classifier === 'likelihood' || (settings.compare && canFitLatentClasses);
  const { fit, fields, discounts } = shouldFitLatentClasses
    ? await runLatentStage(test, anchored, answers, latentOptions, settings)
    : {};
  if (fit && !anchored && anchorDiagnoses.some(({ latentClasses }) => latentClasses))
    warnings.push({ code: 'diagnosis-not-linked' });
  const fittedTest = fit?.test ?? test;
  const { forms, blank = 'omitted', missing = [], id } = responses.reading;
  const model: DiagnosisModel = {
    formatVersion: DIAGNOSIS_FORMAT_VERSION,
    converged: (classifier === 'likelihood' ? fit : calibration)?.converged ?? true,
    examinees,
    settings,
    comparison: classifier === 'likelihood' ? calibration && 'gdd' : fit && 'likelihood',
    attributes: test.space.attributes,
    profileCount: test.space.count,
    consistency: [],
    modelChoice,
    validation: settings.validateQMatrix
      ? await validateQMatrix(responses, definition, { rule, seed, ...control })
      : undefined,
    ...createWarningFields([]),
    blank,
    missing,
    id,
    forms,
    ...blueprint,
    rules: fittedTest.items.map((item) => item.rule),
    ...fields,
    calibration,
  };
  if (settings.compare && fit) {
    model.consistency = await estimateConsistency(sampleExaminees(fitResponses, seed), model, fittedTest, fit.values, {
      signal: control.signal,
      discounts,
    });
  }
  return { ...model, ...createWarningFields([...warnings, ...collectModelWarnings(model, fittedTest)]) };
}

/** Classifies examinees on a fitted or saved model, and summarises the result. */
export async function applyDiagnosis(
  responses: Responses,
  model: DiagnosisModel,
  options: Control & Pick<DiagnosisSettingsInput, 'group' | 'weight'> = {},
): Promise<DiagnosisResult> {
  const { group, weight, ...control } = options;
  const profiles = await classify(responses, model, control);
  return { model, profiles, summary: await summariseProfiles(model, [profiles], { group, weight }) };
}

/** Fits a diagnosis, classifies the same examinees, and summarises the result. */
export async function diagnose(
  responses: Responses,
  definition: TestDefinitionInput,
  options: DiagnosisOptions = {},
): Promise<DiagnosisResult> {
  const { signal, onProgress, threads, group, weight } = options;
  const model = await fitDiagnosis(responses, definition, options);
  return applyDiagnosis(responses, model, { signal, onProgress, threads, group, weight });
}
