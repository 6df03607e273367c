import { resolveReportingRules } from '@itemwise/estimation';
import { getCarriedColumn, type Responses } from '@itemwise/responses';
import {
  type Calibration,
  type Control,
  type DiagnosisResult,
  type ExamineeResult,
  InputError,
  listNameColumns,
  MAX_EXAMINEE_REPORTS,
  parseInput,
  type Profiles,
  type ReportData,
  type ReportedAbilities,
  type ReportedScores,
  type Reporting,
  type ReportSettingsInput,
  reportSettingsSchema,
  type ScaledResults,
  type Scores,
  type ScoringSettingsInput,
  type TestReview,
} from '@itemwise/schemas';
import { fitModels } from './fit-models';
import { ResultAccumulator } from './result-accumulator';
import { createReporting, createScaledResults, getExamineeResult } from './scaled-results';
import { scoreExaminees } from './score-batch';

export interface Analysed {
  calibration?: Calibration;
  review?: TestReview;
  /** From `score`. Scores from elsewhere must be by WLE. */
  scores?: Scores | ReportedScores;
  /** Of the same examinees, in the same order. */
  diagnosis?: DiagnosisResult;
}

export interface ReportOptions
  extends
    ReportSettingsInput,
    Pick<ScoringSettingsInput, 'omitCredit' | 'notReached' | 'minimumAnswers' | 'scoring'>,
    Control {}

/** Throws an `InputError` if `examineeCount` exceeds the limit of one file of examinee reports. */
function checkExamineeReportCount(examineeCount: number): void {
  if (examineeCount <= MAX_EXAMINEE_REPORTS) return;
  throw new InputError({ code: 'too-many-examinee-reports', parameters: { limit: MAX_EXAMINEE_REPORTS } });
}

function checkSameExaminees({ ids }: Scores, profiles: Profiles): void {
  if (profiles.ids.length === ids.length && profiles.ids.every((id, i) => id === ids[i])) return;
  throw new InputError({ code: 'scores-and-profiles-differ' });
}

/** Each result carries only its name and `groupColumns`: other columns may hold data that an examinee's report must not show. */
function listExamineeResults(results: ScaledResults, reporting: Reporting, groupColumns: string[]): ExamineeResult[] {
  const { scores } = results;
  checkExamineeReportCount(scores.ids.length);
  const nameColumns = listNameColumns([...scores.carried.keys()]);
  const carried = new Map(
    [...nameColumns, ...groupColumns].map((column) => [column, getCarriedColumn(scores, column)]),
  );
  const reportedResults = { ...results, scores: { ...scores, carried } };
  return scores.ids.map((_, i) => getExamineeResult(reportedResults, i, reporting));
}

function getReportedAbilities(scores: Scores | ReportedScores): ReportedAbilities {
  if ('abilities' in scores) return scores.abilities;
  const { estimator, theta, se } = scores;
  if (estimator !== 'wle') throw new InputError({ code: 'scale-scores-need-wle', parameters: { estimator } });
  return { reported: { theta, se }, posterior: { theta, se } };
}

/** Builds the input of the reports from existing results. It fits and scores nothing. */
export function reportData(
  { calibration, review, scores, diagnosis }: Analysed,
  settings: ReportSettingsInput = {},
): ReportData {
  const { title, group, weight, examinees, ...scaling } = parseInput(reportSettingsSchema, settings, 'settings');
  const data = {
    title,
    calibration,
    review,
    diagnosis: diagnosis && { model: diagnosis.model, summary: diagnosis.summary },
  };
  if (!scores) return data;
  const rules = resolveReportingRules(calibration, scaling, 'rules' in scores ? scores.rules : calibration?.reporting);
  const reporting = createReporting(rules, diagnosis?.model, calibration?.domainModel);
  const results = {
    ...createScaledResults(scores, getReportedAbilities(scores), rules),
    profiles: diagnosis?.profiles,
  };
  if (diagnosis) checkSameExaminees(scores, diagnosis.profiles);
  const groupColumns = group === undefined ? [] : [group];
  const calibrationWeight = calibration?.settings.weight?.toLowerCase();
  const weightColumn = weight ?? scores.carried.keys().find((name) => name.toLowerCase() === calibrationWeight);
  const accumulator = new ResultAccumulator({ reporting, groupColumns, weightColumn, calibration });
  accumulator.add(results);
  const summary = accumulator.getSummary();
  return {
    ...data,
    scores: summary.scores,
    groupings: summary.groupings,
    examinees: examinees ? listExamineeResults(results, reporting, groupColumns) : undefined,
  };
}

/** Runs the pipeline steps whose results `analysed` lacks (calibration, review and scores), then `reportData`. */
export async function prepareReport(
  responses: Responses,
  analysed: Analysed,
  options: ReportOptions = {},
): Promise<ReportData> {
  const { examinees, group } = parseInput(reportSettingsSchema, options, 'settings');
  if (examinees) checkExamineeReportCount(responses.ids.length);
  const saved = analysed.calibration ?? analysed.diagnosis?.model.calibration;
  // A diagnosis can be reported without a calibration, but the group and examinee reports need scores.
  if (!saved && !examinees && group === undefined) return reportData(analysed, options);
  const { signal, onProgress, threads, omitCredit, notReached, minimumAnswers, scoring, weight } = options;
  const scoringRules = { omitCredit, notReached, minimumAnswers, scoring };
  const control = { signal, onProgress, threads };
  const { calibration, review = analysed.review } = await fitModels(
    responses,
    {
      notReached,
      calibration: saved ? { saved } : { settings: { group, weight, ...scoringRules } },
      review: analysed.review ? undefined : { group, weight },
    },
    control,
  );
  const statesScoringRules = Object.values(scoringRules).some((rule) => rule !== undefined);
  const canReuseScores =
    analysed.scores && ('abilities' in analysed.scores ? !statesScoringRules : analysed.scores.estimator === 'wle');
  const scores = canReuseScores
    ? analysed.scores
    : await scoreExaminees(responses, calibration, { ...scoringRules, ...control });
  return reportData({ ...analysed, calibration, scores, review }, options);
}
