import {
  analyseSample,
  checkReadingCompatibility,
  contributesToAbility,
  definesScale,
  resolveReportingRules,
  type SampleGroups,
  type SurveyResult,
} from '@itemwise/estimation';
import {
  applyNotReached,
  getCarriedColumn,
  hasAnyAnswer,
  recodeResponses,
  type Responses,
  selectExaminees,
} from '@itemwise/responses';
import {
  type Calibration,
  calibrationSchema,
  calibrationSettingsSchema,
  type Control,
  InputError,
  isSameColumn,
  listNestedColumns,
  listReplicateColumns,
  listSurveyColumns,
  parseInput,
  reportingSettingsSchema,
  type ScaledResults,
  type SurveySettings,
  type SurveySettingsInput,
  surveySettingsSchema,
} from '@itemwise/schemas';
import { applyDefinitionRules, type ScoringBasis } from './assessment-plans';
import { type CalibrationOptions, fitModels } from './fit-models';
import { createGroupKeys, sortGroupKeys } from './group-keys';
import { applySuppressionRules } from './suppression';

const MAX_GROUPS = 1000;
/** A mixture of more groups is close enough to normal. */
const MAX_GROUP_POPULATIONS = 12;
/** The calibration settings that apply when its items are given, and then override the saved ones. */
const SAMPLE_SETTINGS = ['weight', 'seed', 'omitCredit', 'omitCalibration', 'notReached', 'minimumAnswers', 'group'];

export interface EstimateOptions extends CalibrationOptions, SurveySettingsInput {
  /** Unless it is stated, the items are calibrated on the responses. */
  calibration?: Calibration;
}

export interface EstimateResult extends SurveyResult {
  calibration: Calibration;
}

interface SurveyPlan {
  calibration: Calibration;
  settings: SurveySettings;
  /** The ids of examinees who are left out. */
  withheld?: readonly string[];
  /** If the group column is one of these, its groups lie within those of the earlier ones. */
  nestedColumns?: readonly string[];
}

/** Throws unless every column that `settings` name is a carried column. */
function checkSurveyColumns(responses: Responses, settings: SurveySettings): void {
  const itemNames = responses.items.map(({ name }) => name);
  const columns = listSurveyColumns(settings);
  const column =
    itemNames.find((name) => columns.some((other) => isSameColumn(name, other))) ??
    listReplicateColumns(itemNames, settings.replicateWeights).at(0);
  if (column !== undefined) throw new InputError({ code: 'survey-column-is-item', parameters: { column } });
  for (const name of columns) getCarriedColumn(responses, name);
}

function partitionIntoGroups(responses: Responses, column: string, nestedColumns: readonly string[]): SampleGroups {
  const keys = createGroupKeys(
    responses,
    nestedColumns.find((name) => isSameColumn(name, column)) ?? column,
    nestedColumns,
  );
  const members = Map.groupBy(keys.keys(), (i) => keys[i]);
  if (members.size > MAX_GROUPS)
    throw new InputError({ code: 'survey-too-many-groups', parameters: { column, limit: MAX_GROUPS } });
  const indices = new Uint32Array(keys.length);
  const names = sortGroupKeys(members).map(([name, examinees], g) => {
    for (const i of examinees) indices[i] = g;
    return { ...name, examinees: examinees.length };
  });
  return { indices, names };
}

/** The indices of the examinees who would get a score. */
function listScoredExaminees(responses: Responses, { calibration, withheld }: SurveyPlan): number[] {
  const scoredItems = calibration.items.filter(contributesToAbility);
  checkReadingCompatibility(
    responses,
    calibration,
    scoredItems.map(({ name }) => name),
  );
  const answers = recodeResponses(responses, scoredItems);
  const status: ScaledResults['status'] = responses.ids.map((_, i) =>
    hasAnyAnswer(answers, i) ? 'scored' : 'no-answers',
  );
  applySuppressionRules({ status }, responses, { ...calibration.settings, withheld });
  return [...status.keys()].filter((i) => status[i] === 'scored');
}

async function runSurveyPlan(input: Responses, plan: SurveyPlan, control: Control): Promise<SurveyResult> {
  const { calibration, settings, nestedColumns = [] } = plan;
  const { ids } = input;
  const scored = listScoredExaminees(input, plan);
  const isEveryone = scored.length === ids.length;
  const responses = applyNotReached(isEveryone ? input : selectExaminees(input, scored), calibration.settings);
  const sampleGroups =
    settings.group === undefined ? undefined : partitionIntoGroups(responses, settings.group, nestedColumns);
  const sample = { sampleGroups, isScaleSample: definesScale(input, calibration) };
  const { estimates, plausibleValues } = await analyseSample(responses, calibration, settings, sample, control);
  if (isEveryone) return { estimates, ids, plausibleValues };
  for (const sets of [plausibleValues.overall, ...plausibleValues.domains.map(({ values }) => values)]) {
    sets.forEach((values, m) => {
      sets[m] = new Float64Array(ids.length).fill(NaN);
      scored.forEach((i, n) => (sets[m][i] = values[n]));
    });
  }
  return { estimates, ids, plausibleValues };
}

/** Returns `saved` with the rules that `options` state. Its weight applies if the responses have that column. */
function overrideSavedRules(responses: Responses, saved: Calibration, options: CalibrationOptions): Calibration {
  const stated = Object.entries(options).filter(
    ([name, value]) => value !== undefined && (name === 'anchors' || name in calibrationSettingsSchema.shape),
  );
  const name = stated.find(([setting]) => !SAMPLE_SETTINGS.includes(setting))?.[0];
  if (name !== undefined) throw new InputError({ code: 'survey-setting-needs-calibration-fit', parameters: { name } });
  const weight = responses.carried.keys().find((column) => isSameColumn(column, saved.settings.weight ?? ''));
  const settings = { ...saved.settings, weight, ...Object.fromEntries(stated) };
  return {
    ...saved,
    settings: parseInput(calibrationSettingsSchema, settings, 'settings'),
    reporting: resolveReportingRules(saved, parseInput(reportingSettingsSchema, options, 'settings')),
  };
}

/** Items that are fitted to one normal population absorb some of the groups' differences. Forms take precedence. */
function choosePopulation(responses: Responses, { population, group }: EstimateOptions): string | undefined {
  if (population !== undefined || group === undefined || responses.forms.length > 1) return population;
  return new Set(getCarriedColumn(responses, group)).size <= MAX_GROUP_POPULATIONS ? group : undefined;
}

/** Latent regression, plausible values and group estimates. Check `converged` in the estimates and the calibration. */
export async function estimateSurvey(
  responses: Responses,
  { signal, onProgress, threads, calibration: saved, ...options }: EstimateOptions = {},
): Promise<EstimateResult> {
  const control = { signal, onProgress, threads };
  const settings = parseInput(surveySettingsSchema, options, 'settings');
  checkSurveyColumns(responses, settings);
  const { calibration } = saved
    ? { calibration: overrideSavedRules(responses, parseInput(calibrationSchema, saved, 'calibration'), options) }
    : await fitModels(
        responses,
        { calibration: { settings: { ...options, population: choosePopulation(responses, options) } } },
        control,
      );
  return { ...(await runSurveyPlan(responses, { calibration, settings }, control)), calibration };
}

/** The estimates that an assessment's definition asks for. Items with credit are faulty, and are left out. */
export async function estimateAssessmentSurvey(
  responses: Responses,
  basis: ScoringBasis,
  settings: SurveySettings,
): Promise<SurveyResult> {
  const { definition, withheld } = basis;
  checkSurveyColumns(responses, settings);
  const calibration = applyDefinitionRules(basis);
  const items = calibration.items.map((item) =>
    definition.credits?.some((credit) => credit.item === item.name) ? { ...item, status: 'dropped' as const } : item,
  );
  const { weight, seed, omitCalibration } = definition.calibration;
  const adjusted = { ...calibration, items, settings: { ...calibration.settings, weight, seed, omitCalibration } };
  const plan = { calibration: adjusted, settings, withheld, nestedColumns: listNestedColumns(definition) };
  return runSurveyPlan(responses, plan, {});
}
