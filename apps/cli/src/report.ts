import { basename } from 'node:path';
import { type Analysed, prepareReport, type ReportOptions } from '@itemwise/pipeline';
import type { Responses } from '@itemwise/responses';
import type { Control, Outputs } from '@itemwise/schemas';
import type { Command } from 'commander';

export interface ReportFlags extends Omit<ReportOptions, keyof Control | 'examinees'> {
  report?: boolean;
  examineeReports?: boolean;
}

export function addReportOptions(command: Command): Command {
  return command
    .optionsGroup('Output:')
    .option('--report', 'also write report.html and, with --group, group-report.html')
    .option('--examinee-reports', 'also write those, and a printable page for each examinee')
    .option('--title <text>', "the reports' title; the file's name unless stated");
}

/** The reports that the flags ask for, on the responses read from `path`. */
export async function createRequestedReports(
  path: string,
  flags: ReportFlags,
  responses: Responses,
  analysed: Analysed,
  control: Control,
): Promise<Outputs> {
  const { report, examineeReports: examinees, title = basename(path) } = flags;
  if (!report && !examinees) return {};
  // Imported on demand, because the plotting library is slow to load.
  const { reportOutputs } = await import('@itemwise/reports');
  return reportOutputs(await prepareReport(responses, analysed, { ...flags, title, examinees, ...control }));
}
