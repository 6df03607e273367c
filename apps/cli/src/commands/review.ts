import {
  candidateModels,
  comparisonOutputs,
  describeComparison,
  describePersonFit,
  describeReview,
  personFitOutputs,
  reviewOutputs,
} from '@itemwise/item-analysis';
import { checkModelApplies } from '@itemwise/model';
import { describeScoreProblems, fitModels, isCalibrationUnreliable, scoreBatch } from '@itemwise/pipeline';
import type { Responses } from '@itemwise/responses';
import {
  COMMAND_CONTEXT,
  type ComparisonSettingsInput,
  InputError,
  listWarnings,
  type ModelSettings,
  modelSettingsSchema,
  type ReviewSettingsInput,
  MODEL_NAMES,
  type ModelName,
} from '@itemwise/schemas';
import type { FalseAlarmOptions } from '@itemwise/simulation';
import { InvalidArgumentError, type Command } from 'commander';
import { readTestCalibration } from '../bank-options';
import { addJobOptions, type JobFlags, runJob } from '../job';
import {
  addColumnOptions,
  addDifOptions,
  addInputOptions,
  createChoiceOption,
  createIntegerParser,
  createSwitchOption,
  type InputFlags,
  readInputs,
  RESPONSES_DESCRIPTION,
} from '../options';

function addReviewCommand(program: Command): void {
  const command = program
    .command('review')
    .description('check items and examinees against a calibration: flags, fit, DIF and reliability')
    .argument('<responses>', RESPONSES_DESCRIPTION)
    .requiredOption('--calibration <file>', 'the calibration.json or item bank to check');
  addColumnOptions(addInputOptions(command))
    .optionsGroup('Review:')
    .option(
      '--sample <n>',
      'the most examinees for fit, Q3 and curves; 5,000 to 100,000 unless stated',
      createIntegerParser(100),
    )
    .option('--seed <n>', 'picks that sample; 1 unless stated', createIntegerParser(0));
  addJobOptions(addDifOptions(command)).action(
    (path: string, flags: InputFlags & ReviewSettingsInput & JobFlags & { calibration: string }) =>
      runJob(flags, async (control) => {
        const calibration = await readTestCalibration(path, flags, control);
        const { responses } = await readInputs(path, { ...flags, items: undefined }, control, calibration);
        const { review } = await fitModels(responses, { calibration: { saved: calibration }, review: flags }, control);
        const { fit } = await scoreBatch(responses, { fit: { calibration } }, control);
        const warning = calibration.converged
          ? ''
          : 'Warning: The calibration did not converge. Do not rely on its fit.';
        return {
          outputs: { ...reviewOutputs(review), ...personFitOutputs(fit) },
          summary: [
            describeReview(review, COMMAND_CONTEXT),
            describePersonFit(fit),
            warning,
            describeScoreProblems(listWarnings(calibration), COMMAND_CONTEXT),
          ],
          failed: isCalibrationUnreliable(calibration),
        };
      }),
  );
}

interface CompareFlags extends InputFlags, JobFlags, ComparisonSettingsInput, Partial<Omit<ModelSettings, 'model'>> {
  models?: ModelName[];
}

function parseModelList(text: string): ModelName[] {
  return text.split(',').map((name) => {
    const model = MODEL_NAMES.find((candidate) => candidate === name.trim());
    if (model) return model;
    throw new InvalidArgumentError(`Each must be one of ${MODEL_NAMES.join(', ')}.`);
  });
}

function listCandidatesFromFlags(
  { models, optionPairs, priors, slopes }: CompareFlags,
  responses: Responses,
): ModelSettings[] {
  for (const model of models ?? []) checkModelApplies(responses.items, { model });
  return candidateModels(responses, { priors, slopes }).flatMap((candidate) =>
    (models ?? [candidate.model]).map((model) => ({
      ...candidate,
      model,
      optionPairs: optionPairs ?? candidate.optionPairs,
    })),
  );
}

function addCompareCommand(program: Command): void {
  const { priors, slopes } = modelSettingsSchema.shape;
  const command = program
    .command('compare')
    .description('compare item models by AIC, BIC and held-out likelihood')
    .argument('<responses>', RESPONSES_DESCRIPTION);
  addInputOptions(command)
    .option('--q-matrix <file>', 'names the items, if there is no items file')
    .option('--weight <column>', 'a column of sampling weights')
    .optionsGroup('Comparison:')
    .option('--models <names>', 'item models, between commas; all that suit unless stated', parseModelList)
    .addOption(createSwitchOption('--option-pairs', "pair terms in marked items' model; both ways unless stated"))
    .addOption(createChoiceOption('--priors <kind>', 'none gives maximum likelihood', priors))
    .addOption(createChoiceOption('--slopes <kind>', 'whether slopes must follow the key', slopes))
    .option('--folds <n>', 'folds of held-out examinees, or 0 for none; 5 unless stated', createIntegerParser(0))
    .option('--max-iterations <n>', 'the most EM iterations; 500 unless stated', createIntegerParser(1))
    .option('--seed <n>', 'deals examinees into folds; 1 unless stated', createIntegerParser(0));
  addJobOptions(command).action((path: string, flags: CompareFlags) =>
    runJob(flags, async (control) => {
      if (flags.logisticConstant !== undefined) throw new InputError({ code: 'logistic-constant-invalid' });
      const { responses } = await readInputs(path, flags, control);
      const settings = { ...flags, candidates: listCandidatesFromFlags(flags, responses) };
      const { comparison } = await fitModels(responses, { comparison: settings }, control);
      return {
        outputs: comparisonOutputs(comparison),
        summary: [describeComparison(comparison)],
        failed: comparison.models.some(({ converged }) => !converged),
      };
    }),
  );
}

export function addReviewCommands(program: Command): void {
  addReviewCommand(program);
  addCompareCommand(program);
}

export function addReviewStudies(study: Command): void {
  const command = study
    .command('false-alarms')
    .description('how often the DIF and fit tests reject sound items')
    .option('--replications <n>', 'data sets for each condition; 100 unless stated', createIntegerParser(1))
    .option('--examinees <n>', 'in each data set; 2000 unless stated', createIntegerParser(200))
    .option('--gap <sd>', "between the two groups' mean abilities; 0.5 unless stated", Number)
    .option('--seed <n>', 'the same seed gives the same result; 1 unless stated', createIntegerParser(0));
  addJobOptions(command).action((flags: FalseAlarmOptions & JobFlags) =>
    runJob(flags, async (control) => {
      const { describeFalseAlarms, createFalseAlarmOutputs, studyFalseAlarms } = await import('@itemwise/simulation');
      const result = await studyFalseAlarms({ ...flags, ...control });
      return { outputs: createFalseAlarmOutputs(result), summary: [describeFalseAlarms(result)] };
    }),
  );
}
