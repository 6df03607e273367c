import { alignColumns } from '@itemwise/classification';
import { capitalize, createTable, formatCount, formatDecimal, type Outputs } from '@itemwise/schemas';
import type { ProgrammeCondition } from './conditions';
import type { ConditionResult, DefaultsStudy, MissedTarget } from './defaults-study';
import type { Measures } from './replication';
import { createSurveyStudyTable, describeSurveyStudy } from './survey-study';

const FACTORS = ['design', 'flaw', 'format', 'items', 'examinees', 'domains'] as const;

/** Each measure's column in `study.csv`, and its decimals and heading in the printed table, if it appears there. */
const MEASURE_COLUMNS: Record<keyof Measures, { name: string; decimals: number; heading?: string }> = {
  failed: { name: 'failed', decimals: 2 },
  bias: { name: 'bias', decimals: 1, heading: 'Bias' },
  slope: { name: 'slope', decimals: 2, heading: 'Slope' },
  rmse: { name: 'rmse', decimals: 1 },
  thetaError: { name: 'theta_error', decimals: 1, heading: 'Error' },
  scaleScoreError: { name: 'scale_score_error', decimals: 1 },
  rawScoreError: { name: 'raw_score_error', decimals: 1, heading: 'Raw error' },
  correlationGain: { name: 'correlation_gain', decimals: 3 },
  coverage: { name: 'coverage', decimals: 3, heading: 'Coverage' },
  actualReliability: { name: 'actual_reliability', decimals: 2, heading: 'Reliability' },
  claimedReliability: { name: 'claimed_reliability', decimals: 2, heading: 'Claimed' },
  reliabilityError: { name: 'reliability_error', decimals: 3 },
  marginalReliabilityError: { name: 'marginal_reliability_error', decimals: 3 },
  actualAccuracy: { name: 'actual_accuracy', decimals: 3, heading: 'Accuracy' },
  claimedAccuracy: { name: 'claimed_accuracy', decimals: 3, heading: 'Claimed' },
  accuracyError: { name: 'accuracy_error', decimals: 3 },
  growthRatio: { name: 'growth_ratio', decimals: 2, heading: 'Growth' },
  extraDifRate: { name: 'extra_dif_rate', decimals: 3 },
  flawFlagged: { name: 'flaw_flagged', decimals: 2, heading: 'Flagged' },
  falseProblemRate: { name: 'false_problem_rate', decimals: 3 },
  falseTestFlag: { name: 'false_test_flag', decimals: 2 },
  subscoreCoverage: { name: 'subscore_coverage', decimals: 3, heading: 'Coverage' },
  subscoreReliabilityError: { name: 'subscore_reliability_error', decimals: 3, heading: 'Reliability error' },
  addsValueRate: { name: 'adds_value_rate', decimals: 2, heading: 'Adds value' },
  falseContrastRate: { name: 'false_contrast_rate', decimals: 3, heading: 'False contrasts' },
};
const MEASURE_NAMES = Object.keys(MEASURE_COLUMNS) as (keyof Measures)[];

const listLevels = (condition: ProgrammeCondition): string[] =>
  FACTORS.flatMap((factor) => condition[factor]?.toString() ?? []);

export function createDefaultsStudyOutputs(study: DefaultsStudy): Outputs {
  const fields: Parameters<typeof createTable<ConditionResult>>[1] = {};
  for (const name of [...FACTORS, 'replications'] as const) fields[name] = (row) => row[name];
  for (const measure of MEASURE_NAMES) {
    const { name } = MEASURE_COLUMNS[measure];
    fields[name] = ({ measures }) => measures[measure]?.mean;
    fields[`${name}_se`] = ({ measures }) => measures[measure]?.se;
  }
  fields.missed_targets = ({ missedTargets }) =>
    missedTargets.map(({ measure }) => MEASURE_COLUMNS[measure].name).join('|');
  return {
    'study.csv': { table: createTable(study.conditions, fields) },
    ...(study.surveys.length > 0 && { 'survey-study.csv': { table: createSurveyStudyTable(study.surveys) } }),
    'study.json': { json: study },
  };
}

function describeMissedTarget(condition: ProgrammeCondition, { measure, mean, se, min, max }: MissedTarget): string {
  const { name, decimals } = MEASURE_COLUMNS[measure];
  const limit = max !== undefined && mean > max ? `at most ${max}` : `at least ${min}`;
  return `  ${listLevels(condition).join(', ')}: ${name} is ${formatDecimal(mean, decimals)} (SE ${formatDecimal(se, decimals)}); expected ${limit}.`;
}

/** A table of the factors and main measures that any of `conditions` has. */
function formatMeasures(conditions: ConditionResult[]): string {
  const factors = FACTORS.filter((factor) => conditions.some((condition) => condition[factor] !== undefined));
  const printedMeasures = MEASURE_NAMES.filter(
    (measure) => MEASURE_COLUMNS[measure].heading && conditions.some(({ measures }) => measures[measure]),
  );
  const headings = [
    ...factors.map(capitalize),
    ...printedMeasures.map((measure) => MEASURE_COLUMNS[measure].heading ?? ''),
  ];
  const rows = conditions.map((result) => [
    ...listLevels(result),
    ...printedMeasures.map((measure) =>
      formatDecimal(result.measures[measure]?.mean, MEASURE_COLUMNS[measure].decimals),
    ),
  ]);
  return alignColumns([headings, ...rows], 3);
}

/** The main measures of overall scores and of subscores, and the targets that were significantly missed. */
function describeConditions(conditions: ConditionResult[]): string {
  const significantMisses = conditions.flatMap((result) =>
    result.missedTargets.filter(({ isSignificant }) => isSignificant).map((miss) => describeMissedTarget(result, miss)),
  );
  const missCount = conditions.flatMap(({ missedTargets }) => missedTargets).length;
  return [
    'Means over replications, with the default settings. Bias and errors are in points, on a scale with an SD of 100.',
    ...Map.groupBy(conditions, ({ domains }) => domains === undefined)
      .values()
      .map(formatMeasures),
    `Targets missed in ${formatCount(conditions.length, 'condition')}: ${significantMisses.length} beyond sampling error, and ${missCount - significantMisses.length} within it.`,
    ...significantMisses,
  ].join('\n');
}

/** Tables of the main measures, and the targets that were missed. */
export function describeDefaultsStudy({ conditions, surveys }: DefaultsStudy): string {
  return [conditions.length > 0 && describeConditions(conditions), surveys.length > 0 && describeSurveyStudy(surveys)]
    .filter(Boolean)
    .join('\n');
}
