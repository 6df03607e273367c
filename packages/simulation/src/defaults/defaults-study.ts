import { computeTCriticalValue, mean, variance } from '@itemwise/numerics';
import { mapInParallel, resolveThreadFile } from '@itemwise/parallel';
import { type Control, parseInput } from '@itemwise/schemas';
import type * as z from 'zod';
import {
  type DefaultsStudySettings,
  defaultsStudySettingsSchema,
  getDefaultReplicationCount,
  listConditions,
  listSurveys,
  type ProgrammeCondition,
} from './conditions';
import { type Measures, runProgrammeReplication } from './replication';
import { studySurveys, type SurveyConditionResult } from './survey-study';
import { listTargets, type Target } from './targets';

export interface DefaultsStudyOptions extends z.input<typeof defaultsStudySettingsSchema>, Control {}

/** A mean over replications. With one replication, `se` is absent. */
export interface MeasureSummary {
  mean: number;
  se?: number;
}

export interface MissedTarget extends Target, MeasureSummary {
  /** Whether the whole 95% confidence interval of the mean lies outside the target's range. */
  isSignificant: boolean;
}

export interface ConditionResult extends ProgrammeCondition {
  replications: number;
  measures: Partial<Record<keyof Measures, MeasureSummary>>;
  missedTargets: MissedTarget[];
}

export interface DefaultsStudy {
  settings: DefaultsStudySettings;
  conditions: ConditionResult[];
  surveys: SurveyConditionResult[];
}

function summarizeCondition(condition: ProgrammeCondition, replications: Measures[]): ConditionResult {
  const measures: ConditionResult['measures'] = {};
  for (const name of new Set(replications.flatMap(Object.keys) as (keyof Measures)[])) {
    const values = replications.map((measured) => measured[name] ?? NaN).filter(Number.isFinite);
    if (values.length === 0) continue;
    measures[name] = {
      mean: mean(values),
      ...(values.length > 1 && { se: Math.sqrt(variance(values) / values.length) }),
    };
  }
  const missedTargets = listTargets(condition).flatMap((target) => {
    const summary = measures[target.measure];
    if (!summary) return [];
    const distance = Math.max((target.min ?? -Infinity) - summary.mean, summary.mean - (target.max ?? Infinity));
    return distance > 0
      ? {
          ...target,
          ...summary,
          isSignificant: distance > computeTCriticalValue(replications.length - 1) * (summary.se ?? Infinity),
        }
      : [];
  });
  return { ...condition, replications: replications.length, measures, missedTargets };
}

/** Simulates programmes with a known truth, runs them with the default settings, and compares the results with the truth. */
export async function studyDefaults(options: DefaultsStudyOptions = {}): Promise<DefaultsStudy> {
  const settings = parseInput(defaultsStudySettingsSchema, options, 'settings');
  const conditions = listConditions(settings);
  const tasks = conditions.flatMap((condition) =>
    Array.from({ length: settings.replications ?? getDefaultReplicationCount(condition) }, (_, replication) => ({
      condition,
      seed: settings.seed,
      replication,
    })),
  );
  const results = await mapInParallel(
    { file: resolveThreadFile('defaults-study'), runTask: runProgrammeReplication, stage: 'Simulating' },
    tasks,
    options,
  );
  return {
    settings,
    surveys: await studySurveys(listSurveys(settings), settings, options),
    conditions: conditions.map((condition) =>
      summarizeCondition(
        condition,
        results.filter((_, index) => tasks[index].condition === condition),
      ),
    ),
  };
}
