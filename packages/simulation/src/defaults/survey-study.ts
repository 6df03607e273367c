// The part of the study of defaults that checks population estimates.
import { alignColumns } from '@itemwise/classification';
import { mean, variance } from '@itemwise/numerics';
import { mapInParallel, resolveThreadFile } from '@itemwise/parallel';
import { type Control, createTable, formatDecimal, type OutputTable } from '@itemwise/schemas';
import type { DefaultsStudySettings, SURVEY_NAMES } from './conditions';
import { runSurveyReplication, type SurveyCondition, type SurveyMeasures } from './survey-replication';

type SurveyName = (typeof SURVEY_NAMES)[number];

const BASE_CONDITION: SurveyCondition = {
  examinees: 900,
  items: 20,
  format: 'right-wrong',
  design: 'one-form',
  sampling: 'examinees',
};
const SURVEY_CONDITIONS: Record<SurveyName, SurveyCondition> = {
  'short-test': { ...BASE_CONDITION, items: 8 },
  'small-groups': { ...BASE_CONDITION, examinees: 90, format: 'single' },
  'linked-forms': { ...BASE_CONDITION, design: 'unequal-groups' },
  clusters: { ...BASE_CONDITION, items: 12, sampling: 'clusters' },
  replicates: { ...BASE_CONDITION, items: 12, sampling: 'replicates' },
};
/** A coverage then has a standard error of about 0.007. */
const DEFAULT_REPLICATION_COUNT = 400;

const MEASURES: Record<keyof SurveyMeasures, { column: string; heading: string; min: number; max: number }> = {
  meanCoverage: { column: 'mean_coverage', heading: 'Coverage of means', min: 0.93, max: 0.97 },
  differenceCoverage: { column: 'difference_coverage', heading: 'Of differences', min: 0.93, max: 0.97 },
  gapRatio: { column: 'gap_ratio', heading: 'Gap recovered', min: 0.97, max: 1.03 },
};
const MEASURE_NAMES = Object.keys(MEASURES) as (keyof SurveyMeasures)[];

export interface SurveyConditionResult extends SurveyCondition {
  survey: SurveyName;
  replications: number;
  /** Means over the replications. With one replication, `se` is absent. */
  measures: Record<keyof SurveyMeasures, { mean: number; se?: number }>;
}

export async function studySurveys(
  names: readonly SurveyName[],
  { seed, replications = DEFAULT_REPLICATION_COUNT }: DefaultsStudySettings,
  control: Control,
): Promise<SurveyConditionResult[]> {
  const tasks = names.flatMap((name) =>
    Array.from({ length: replications }, (_, replication) => ({
      condition: SURVEY_CONDITIONS[name],
      seed,
      replication,
    })),
  );
  if (tasks.length === 0) return [];
  const job = { file: resolveThreadFile('survey-study'), runTask: runSurveyReplication, stage: 'Simulating surveys' };
  const results = await mapInParallel(job, tasks, control);
  return names.map((survey, k) => {
    const entries = MEASURE_NAMES.map((name) => {
      const values = results.slice(k * replications, (k + 1) * replications).map((measures) => measures[name]);
      return [
        name,
        { mean: mean(values), ...(replications > 1 && { se: Math.sqrt(variance(values) / replications) }) },
      ];
    });
    return { survey, ...SURVEY_CONDITIONS[survey], replications, measures: Object.fromEntries(entries) };
  });
}

function listMissedTargets({ measures }: SurveyConditionResult): string[] {
  return MEASURE_NAMES.flatMap((name) => {
    const { column, min, max } = MEASURES[name];
    return measures[name].mean < min || measures[name].mean > max ? column : [];
  });
}

export function createSurveyStudyTable(results: SurveyConditionResult[]): OutputTable {
  const fields: Parameters<typeof createTable<SurveyConditionResult>>[1] = {};
  for (const name of ['survey', 'format', 'items', 'examinees', 'replications'] as const)
    fields[name] = (row) => row[name];
  for (const name of MEASURE_NAMES) {
    fields[MEASURES[name].column] = ({ measures }) => measures[name].mean;
    fields[`${MEASURES[name].column}_se`] = ({ measures }) => measures[name].se;
  }
  fields.missed_targets = (result) => listMissedTargets(result).join('|');
  return createTable(results, fields);
}

export function describeSurveyStudy(results: SurveyConditionResult[]): string {
  const rows = results.map((result) => [
    result.survey,
    ...MEASURE_NAMES.map((name) => result.measures[name]).map(
      (summary) => `${formatDecimal(summary.mean, 3)} (SE ${formatDecimal(summary.se, 3)})`,
    ),
    listMissedTargets(result).join(', ') || 'none',
  ]);
  return [
    'Population estimates of three grades: 95% intervals, and the estimated gap divided by the true one.',
    alignColumns([['Survey', ...MEASURE_NAMES.map((name) => MEASURES[name].heading), 'Targets missed'], ...rows]),
  ].join('\n');
}
