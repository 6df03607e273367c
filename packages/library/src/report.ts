import * as pipeline from '@itemwise/pipeline';
import { type Outputs, type ReportData, reportSettingsSchema } from '@itemwise/schemas';
import { CONTROL_SETTING_NAMES, withStrictSettings } from './strict-settings';

export type { Analysed, ReportOptions } from '@itemwise/pipeline';
export type { ReportData, ReportSettingsInput } from '@itemwise/schemas';

/** `report.html`, with `group-report.html` if there are groups, and `examinee-reports.html` if there are examinees. */
export async function reportOutputs(data: ReportData): Promise<Outputs> {
  // Imported on demand, because the plotting library is slow to load.
  const reports = await import('@itemwise/reports');
  return reports.reportOutputs(data);
}

export const prepareReport: typeof pipeline.prepareReport = withStrictSettings(
  pipeline.prepareReport,
  2,
  reportSettingsSchema,
  ['omitCredit', 'notReached', 'minimumAnswers', 'scoring'],
  CONTROL_SETTING_NAMES,
);
export const reportData: typeof pipeline.reportData = withStrictSettings(pipeline.reportData, 1, reportSettingsSchema);
