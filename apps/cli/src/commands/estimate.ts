import { createSurveyOutputs, describeCalibration, describeSurvey } from '@itemwise/estimation';
import {
  describeScoreProblems,
  estimateSurvey,
  findResponseProblems,
  isCalibrationUnreliable,
} from '@itemwise/pipeline';
import {
  COMMAND_CONTEXT,
  listWarnings,
  MAX_PLAUSIBLE_VALUES,
  REPLICATE_METHODS,
  type SurveySettingsInput,
} from '@itemwise/schemas';
import { type Command, Option } from 'commander';
import { checkModelNotOverridden, readTestCalibration } from '../bank-options';
import { addJobOptions, type JobFlags, runJob } from '../job';
import {
  addCalibrationOptions,
  addColumnOptions,
  addInputOptions,
  type CalibrationFlags,
  createIntegerParser,
  createListParser,
  type InputFlags,
  readCalibrateOptions,
  readInputs,
  RESPONSES_DESCRIPTION,
} from '../options';
import { addReportingOptions, readReportingSettings, type ReportingFlags } from '../reporting-options';

type EstimateFlags = InputFlags &
  CalibrationFlags &
  ReportingFlags &
  JobFlags &
  SurveySettingsInput & { calibration?: string };

function addSurveyOptions(command: Command): Command {
  const parseColumns = createListParser(String);
  return command
    .optionsGroup('Population estimates:')
    .option('--calibration <file>', 'a calibration or an item bank; the items are estimated unless stated')
    .option('--covariates <columns>', 'the columns to regress ability on, between commas', parseColumns)
    .option('--categorical <columns>', 'covariates whose numbers are codes of categories', parseColumns)
    .option('--numeric <columns>', 'covariates whose numbers are quantities', parseColumns)
    .option('--plausible-values <n>', `from 2 to ${MAX_PLAUSIBLE_VALUES}; 10 unless stated`, createIntegerParser(2))
    .option('--cluster <column>', 'a column of sampled units, such as schools')
    .option('--replicate-weights <prefix>', 'what the headers of replicate weights have before their number')
    .addOption(
      new Option('--replicate-method <name>', 'how they were made; recognised unless stated').choices(
        REPLICATE_METHODS,
      ),
    );
}

export function addEstimateCommand(program: Command): void {
  const command = program
    .command('estimate')
    .description('latent regression, plausible values and group estimates')
    .argument('<responses>', RESPONSES_DESCRIPTION);
  addJobOptions(
    addReportingOptions(addCalibrationOptions(addSurveyOptions(addColumnOptions(addInputOptions(command))))),
  ).action((path: string, flags: EstimateFlags) =>
    runJob(flags, async (control) => {
      const options = await readCalibrateOptions(flags);
      const saved =
        flags.calibration === undefined
          ? undefined
          : await readTestCalibration(path, { ...flags, calibration: flags.calibration }, control);
      const reportingSettings = readReportingSettings(flags, (saved ?? options.anchors)?.reporting);
      const { responses } = await readInputs(path, saved ? { ...flags, items: undefined } : flags, control, saved);
      checkModelNotOverridden(responses, options.anchors, flags);
      const result = await estimateSurvey(responses, {
        ...options,
        ...reportingSettings,
        ...control,
        ...(saved && { calibration: saved, logisticConstant: undefined }),
      });
      const { calibration, estimates } = result;
      const calibrationSummary = saved
        ? describeScoreProblems(
            [...findResponseProblems(responses, saved, flags.notReached), ...listWarnings(saved)],
            COMMAND_CONTEXT,
          )
        : describeCalibration(result, COMMAND_CONTEXT);
      return {
        outputs: { ...createSurveyOutputs(result), ...(!saved && { 'calibration.json': { json: calibration } }) },
        summary: [calibrationSummary, describeSurvey(estimates, COMMAND_CONTEXT)],
        failed: !estimates.converged || isCalibrationUnreliable(calibration),
      };
    }),
  );
}
