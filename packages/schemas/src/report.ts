import * as z from 'zod';
import type { Calibration } from './calibration';
import type { DiagnosisModel, DiagnosisSummary } from './diagnosis';
import type { ExamineeResult, Figures, GroupSummary, RunSummary } from './programme/results';
import { reportingSettingsSchema } from './reporting-rules';
import type { TestReview } from './review';
import { calibrationSettingsSchema } from './settings';

/** The maximum number of examinee reports in one file. */
export const MAX_EXAMINEE_REPORTS = 10_000;

/** An unstated scale or cut is that of the scores, or else of the calibration. */
export const reportSettingsSchema = reportingSettingsSchema.omit({ scoring: true }).extend({
  title: z.string().default('Test report'),
  /** The column to summarise results by. */
  group: calibrationSettingsSchema.shape.group,
  /** The column of sampling weights. Unstated, it is the calibration's, if the examinees have it. */
  weight: calibrationSettingsSchema.shape.weight,
  /** Whether to keep each examinee's result, for their own reports. */
  examinees: z.boolean().default(false),
});

export type ReportSettingsInput = z.input<typeof reportSettingsSchema>;

/** The part of a run's summary that reports use. */
export type ScoreSummary = Pick<RunSummary, 'examinees' | 'scored' | 'figures' | 'reporting' | 'histogram'> &
  Partial<Pick<RunSummary, 'cutAccuracy'>>;

/** A group's totals of sampling weights, from which its proportions follow. Without weights, they are its counts. */
export function getWeightedTotals(figures: Figures, scored: number): NonNullable<Figures['weighted']> {
  const { weighted, levels, attributes } = figures;
  return weighted ?? { totalWeight: scored, effectiveCount: scored, levels, attributes };
}

/** The weighted proportion of a group's scored examinees at the performance level with index `level`, or NaN if unknown. */
export function getLevelProportion(
  { figures, scored }: Pick<GroupSummary, 'figures' | 'scored'>,
  level: number,
): number {
  if (!figures) return NaN;
  const { levels, totalWeight } = getWeightedTotals(figures, scored);
  return levels[level] / totalWeight;
}

/** The standard error of a group's mean scale score, with Kish's effective sample size. Null if it has no SD. */
export function computeMeanError({ figures, scored }: Pick<GroupSummary, 'figures' | 'scored'>): number | null {
  if (!figures || figures.sdScaleScore === null) return null;
  return figures.sdScaleScore / Math.sqrt(getWeightedTotals(figures, scored).effectiveCount);
}

/** Results by the values of one column. */
export interface Grouping {
  column: string;
  groups: GroupSummary[];
  /** How many groups the column has, if `groups` holds only the first. */
  groupCount?: number;
}

export interface ReportedDiagnosis {
  model: Pick<
    DiagnosisModel,
    'converged' | 'profileCount' | 'qMatrix' | 'hierarchy' | 'rules' | 'validation' | 'latentClasses' | 'fit' | 'link'
  >;
  summary: DiagnosisSummary;
}

/** The input of all reports, as plain JSON. A report omits the sections that it has no data for. */
export interface ReportData {
  title: string;
  calibration?: Calibration;
  review?: TestReview;
  scores?: ScoreSummary;
  diagnosis?: ReportedDiagnosis;
  groupings?: Grouping[];
  examinees?: ExamineeResult[];
}
