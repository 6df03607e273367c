import { describeItemAnalysis, itemAnalysisOutputs } from '@itemwise/item-analysis';
import {
  calibrationOutputs,
  createScoreTableOutputs,
  describeCalibration,
  describeReportingRules,
  describeScores,
  resolveReportingRules,
  scoreOutputs,
} from '@itemwise/estimation';
import {
  describeScoreProblems,
  findResponseProblems,
  fitModels,
  isCalibrationUnreliable,
  scoreExaminees,
} from '@itemwise/pipeline';
import { COMMAND_CONTEXT, listWarnings } from '@itemwise/schemas';
import type { Command } from 'commander';
import { checkModelNotOverridden, readTestCalibration } from '../bank-options';
import { addReportOptions, createRequestedReports, type ReportFlags } from '../report';
import { addJobOptions, type JobFlags, runJob } from '../job';
import {
  addCalibrationOptions,
  addColumnOptions,
  addDifOptions,
  addInputOptions,
  addEstimatorOption,
  addOmissionOverrideOptions,
  type CalibrationFlags,
  type InputFlags,
  readCalibrateOptions,
  readInputs,
  RESPONSES_DESCRIPTION,
  type ScoringFlags,
} from '../options';
import { addReportingOptions, readReportingSettings, type ReportingFlags } from '../reporting-options';

export function addCalibrationCommands(program: Command): void {
  const calibrateCommand = program
    .command('calibrate')
    .description('estimate item parameters')
    .argument('<responses>', RESPONSES_DESCRIPTION);
  addInputOptions(calibrateCommand).option('--q-matrix <file>', 'names the items, if there is no items file');
  addReportOptions(
    addJobOptions(addReportingOptions(addCalibrationOptions(addDifOptions(addColumnOptions(calibrateCommand))))),
  ).action((path: string, flags: InputFlags & CalibrationFlags & ReportingFlags & JobFlags & ReportFlags) =>
    runJob(flags, async (control) => {
      const options = await readCalibrateOptions(flags);
      const reportingSettings = readReportingSettings(flags, options.anchors?.reporting);
      const settings = { ...options, ...reportingSettings };
      const { responses } = await readInputs(path, flags, control);
      checkModelNotOverridden(responses, options.anchors, flags);
      const result = await fitModels(responses, { calibration: { settings }, itemAnalysis: true }, control);
      const { calibration, itemAnalysis } = result;
      return {
        outputs: {
          ...calibrationOutputs(result),
          ...itemAnalysisOutputs(itemAnalysis),
          ...(await createRequestedReports(
            path,
            { ...flags, ...reportingSettings },
            responses,
            { calibration },
            control,
          )),
        },
        summary: [
          describeCalibration(result, COMMAND_CONTEXT),
          describeReportingRules(resolveReportingRules(calibration)),
          describeItemAnalysis(itemAnalysis, COMMAND_CONTEXT),
        ],
        failed: isCalibrationUnreliable(calibration),
      };
    }),
  );

  const scoreCommand = program
    .command('score')
    .description('score examinees on a saved calibration')
    .argument('<responses>', RESPONSES_DESCRIPTION)
    .requiredOption('--calibration <file>', 'the calibration.json or item bank to score on');
  addInputOptions(scoreCommand).option('--group <column>', 'a column of groups for the reports');
  addReportOptions(
    addJobOptions(addReportingOptions(addOmissionOverrideOptions(addEstimatorOption(scoreCommand)))),
  ).action(
    (
      path: string,
      flags: InputFlags & ScoringFlags & ReportingFlags & JobFlags & ReportFlags & { calibration: string },
    ) =>
      runJob(flags, async (control) => {
        const calibration = await readTestCalibration(path, flags, control);
        const { responses } = await readInputs(path, { ...flags, items: undefined }, control, calibration);
        const reportingSettings = readReportingSettings(flags, calibration.reporting);
        const settings = { ...flags, ...reportingSettings };
        const scores = await scoreExaminees(responses, calibration, { ...settings, ...control });
        // The calibration's own score table holds only under its saved rules.
        const needsTable = scores.rules.scoring === 'summed' || Object.values(reportingSettings).some(Boolean);
        const problems = [
          ...findResponseProblems(responses, calibration, flags.notReached),
          ...listWarnings(calibration),
        ];
        const warning = calibration.converged
          ? ''
          : '  Warning: The calibration did not converge. Do not rely on these scores.';
        return {
          outputs: {
            ...scoreOutputs(scores),
            ...(needsTable && createScoreTableOutputs(calibration, scores.rules)),
            ...(await createRequestedReports(path, settings, responses, { calibration, scores }, control)),
          },
          summary: [
            describeScores(scores),
            warning,
            describeReportingRules(scores.rules),
            describeScoreProblems(problems, COMMAND_CONTEXT),
          ],
          failed: isCalibrationUnreliable(calibration),
        };
      }),
  );
}
