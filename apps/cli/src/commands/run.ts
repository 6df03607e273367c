import { existsSync } from 'node:fs';
import { basename, join } from 'node:path';
import { mergeReportingSettings } from '@itemwise/estimation';
import { checkStatedModel } from '@itemwise/model';
import { isLinkInDoubt } from '@itemwise/pipeline';
import { type AnalysisRequest, type AnalysisResult, runLocalAnalysis } from '@itemwise/programme';
import {
  type AssessmentDefinition,
  assessmentDefinitionSchema,
  type Control,
  InputError,
  MAX_EXAMINEE_REPORTS,
  type Outputs,
  parseInput,
} from '@itemwise/schemas';
import { type JobFlags, type JobResult, runJob } from '../job';
import { formatNotes, readCalibrateOptions, readDefinitionFromFlags, type ScoringFlags } from '../options';
import type { ReportFlags } from '../report';
import { readReportingSettings, type ReportingFlags } from '../reporting-options';
import type { DiagnosisFlags } from './diagnosis-options';

export type RunFlags = DiagnosisFlags &
  ScoringFlags &
  ReportingFlags &
  ReportFlags &
  JobFlags & { server?: string; personFit?: boolean };

/** The files with a row or a page for each examinee that only some runs write. */
const OPTIONAL_RESULT_FILES = ['examinee-reports.html', 'person-fit.csv', 'profiles.csv', 'subscores.csv'];

type Analyser = (request: AnalysisRequest, control: Control) => Promise<AnalysisResult>;

/** Each section of the definition takes its own settings from the flags. */
async function readAssessmentDefinition(flags: RunFlags): Promise<AssessmentDefinition> {
  const { anchors, ...options } = await readCalibrateOptions(flags);
  const savedRules = anchors?.reporting;
  const { scoring, ...reporting } = mergeReportingSettings(readReportingSettings(flags, savedRules), savedRules);
  const settings = { ...options, scoring };
  const { group, notReached, minimumAnswers, personFit } = flags;
  const sections = (['calibration', 'scoring', 'diagnosis', 'review'] as const).map((name) => {
    const { shape } = assessmentDefinitionSchema.shape[name].unwrap();
    return [name, Object.fromEntries(Object.entries(settings).filter(([setting]) => Object.hasOwn(shape, setting)))];
  });
  const definition = {
    ...(await readDefinitionFromFlags(flags)),
    ...Object.fromEntries(sections),
    ...reporting,
    anchors,
    notReached,
    minimumAnswers,
    groups: group === undefined ? [] : [group],
    personFit,
  };
  return parseInput(assessmentDefinitionSchema, definition, 'settings');
}

async function createExamineeReports(title: string, { summary, listExaminees }: AnalysisResult): Promise<Outputs> {
  if (summary.examinees > MAX_EXAMINEE_REPORTS) {
    throw new InputError({ code: 'too-many-examinee-reports', parameters: { limit: MAX_EXAMINEE_REPORTS } });
  }
  const { reportOutputs } = await import('@itemwise/reports');
  const groupings = summary.groups.map(({ column }) => ({ column, groups: [] }));
  const name = 'examinee-reports.html';
  return {
    [name]: (await reportOutputs({ title, scores: summary, examinees: await listExaminees(), groupings }))[name],
  };
}

async function analyseFile(analyse: Analyser, path: string, flags: RunFlags, control: Control): Promise<JobResult> {
  const title = flags.title?.trim() || basename(path);
  const onRead: AnalysisRequest['onRead'] = (notes, { items }) => {
    for (const note of formatNotes(notes)) console.error(note);
    // A definition cannot tell a stated `graded` from the default.
    checkStatedModel(items, { model: flags.model });
  };
  const result = await analyse({ path, title, definition: await readAssessmentDefinition(flags), onRead }, control);
  const outputs = {
    // results.csv and results.xlsx repeat columns of scores.csv and profiles.csv.
    ...Object.fromEntries(Object.entries(result.files).filter(([name]) => !name.startsWith('results.'))),
    ...(flags.examineeReports && (await createExamineeReports(title, result))),
  };
  const staleNames = OPTIONAL_RESULT_FILES.filter((name) => !(name in outputs) && existsSync(join(flags.out, name)));
  const staleNote = `From an earlier run, and possibly outdated: ${staleNames.join(', ')} in ${flags.out}`;
  return {
    outputs,
    summary: [result.description, staleNames.length > 0 ? staleNote : ''],
    failed: !result.converged || isLinkInDoubt(result.flags),
  };
}

/** Analyses the responses at `path` in this process, or on the service at `--server`. */
export async function runAnalysisCommand(path: string, flags: RunFlags): Promise<void> {
  const runWith = (analyse: Analyser): Promise<void> =>
    runJob(flags, (control) => analyseFile(analyse, path, flags, control));
  const { server } = flags;
  if (server === undefined) return runWith(runLocalAnalysis);
  const { translateServiceErrors } = await import('./service-client');
  const { runRemoteAnalysis } = await import('./service-run');
  return translateServiceErrors(server, () =>
    runWith((request, control) => runRemoteAnalysis(server, request, control)),
  );
}
