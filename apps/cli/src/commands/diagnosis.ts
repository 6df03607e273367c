import {
  describeDesign,
  describeDiagnosis,
  describeValidation,
  designOutputs,
  designTest,
  diagnosisOutputs,
  validateQMatrix,
  validationOutputs,
} from '@itemwise/classification';
import { readJson } from '@itemwise/io';
import {
  describeScoreProblems,
  findResponseProblems,
  fitModels,
  isLinkInDoubt,
  scoreBatch,
  summarizeResults,
} from '@itemwise/pipeline';
import type { Responses } from '@itemwise/responses';
import {
  COMMAND_CONTEXT,
  type Control,
  type DiagnosisModel,
  diagnosisModelSchema,
  type DiagnosisResult,
  listWarnings,
} from '@itemwise/schemas';
import { Option, type Command } from 'commander';
import { addJobOptions, type JobFlags, runJob } from '../job';
import {
  addCalibrationOptions,
  addColumnOptions,
  addInputOptions,
  readDefinitionFromFlags,
  readInputs,
  RESPONSES_DESCRIPTION,
} from '../options';
import { addReportOptions, createRequestedReports, type ReportFlags } from '../report';
import { addDesignOptions, addDiagnosisOptions, type DiagnosisFlags, readDiagnosisInputs } from './diagnosis-options';

/** The options that a saved diagnosis fixes, and that therefore conflict with `--diagnosis`. */
const SAVED_DIAGNOSIS_CONFLICTS = [
  ...['items', 'qMatrix', 'hierarchy', 'idealResponses', 'rule', 'classifier', 'compare', 'chooseModel'],
  ...['validateQMatrix', 'calibration', 'model', 'priors', 'slopes', 'optionPairs', 'method', 'anchors', 'omitCredit'],
  ...[
    'population',
    'omitCalibration',
    'carelessness',
    'verdicts',
    'anchorDiagnosis',
    'anchorItems',
    'drift',
    'logisticConstant',
  ],
];

/** Reads the responses, and fits a diagnosis to them or reads the one that `--diagnosis` names. */
async function loadOrFitDiagnosis(
  path: string,
  flags: DiagnosisFlags & { diagnosis?: string },
  control: Control,
): Promise<{ responses: Responses; model: DiagnosisModel }> {
  if (flags.diagnosis !== undefined) {
    const model = await readJson(flags.diagnosis, diagnosisModelSchema);
    const { responses } = await readInputs(path, flags, control, model);
    return { responses, model };
  }
  const { responses, definition, options } = await readDiagnosisInputs(path, flags, control);
  const calibration = options.calibration && { saved: options.calibration };
  const { diagnosis } = await fitModels(
    responses,
    { calibration, diagnosis: { definition, settings: options } },
    control,
  );
  return { responses, model: diagnosis };
}

async function runDiagnosis(
  path: string,
  flags: DiagnosisFlags,
  control: Control,
): Promise<{ responses: Responses; diagnosis: DiagnosisResult }> {
  const { responses, model } = await loadOrFitDiagnosis(path, flags, control);
  const { profiles } = await scoreBatch(
    responses,
    { notReached: flags.notReached, minimumAnswers: flags.minimumAnswers, profiles: { model } },
    control,
  );
  const { diagnosis } = await summarizeResults([{ profiles }], { diagnosis: { model, columns: flags } });
  return { responses, diagnosis: { ...diagnosis, profiles } };
}

export function addDiagnosisCommands(program: Command): void {
  const diagnoseCommand = program
    .command('diagnose')
    .description("find each examinee's level of each attribute")
    .argument('<responses>', RESPONSES_DESCRIPTION);
  addDiagnosisOptions(addColumnOptions(addInputOptions(diagnoseCommand)))
    .option('--calibration <file>', 'the calibration.json that GDD-P uses, in place of calibrating')
    .option(
      '--anchor-diagnosis <file>',
      'an earlier diagnosis.json that fixes the common items, so that skills can be compared; repeatable',
      (file, files: string[] = []) => [...files, file],
    )
    .addOption(
      new Option('--diagnosis <file>', 'a saved diagnosis.json to classify on, without refitting').conflicts(
        SAVED_DIAGNOSIS_CONFLICTS,
      ),
    );
  addReportOptions(addJobOptions(addCalibrationOptions(diagnoseCommand))).action(
    (path: string, flags: DiagnosisFlags & JobFlags & ReportFlags) =>
      runJob(flags, async (control) => {
        const { responses, diagnosis } = await runDiagnosis(path, flags, control);
        const { calibration, converged } = diagnosis.model;
        const problems = findResponseProblems(responses, calibration, flags.notReached);
        return {
          outputs: {
            ...diagnosisOutputs(diagnosis),
            ...(await createRequestedReports(path, flags, responses, { diagnosis }, control)),
          },
          summary: [describeDiagnosis(diagnosis, COMMAND_CONTEXT), describeScoreProblems(problems, COMMAND_CONTEXT)],
          failed: !converged || (calibration !== undefined && isLinkInDoubt(listWarnings(calibration))),
        };
      }),
  );

  const designCommand = program
    .command('design')
    .description('list profiles and ideal responses, and say whether the test tells the profiles apart')
    .optionsGroup('Input:')
    .option('--items <file>', "each item's format and scores")
    .option('--forms <file>', 'the items on each form');
  addJobOptions(addDesignOptions(designCommand, { required: true })).action((flags: DiagnosisFlags & JobFlags) =>
    runJob(flags, async () => {
      const design = designTest(await readDefinitionFromFlags(flags), flags);
      return { outputs: designOutputs(design), summary: [describeDesign(design)] };
    }),
  );

  const validateCommand = program
    .command('validate-q-matrix')
    .description('find the Q entries that the responses contradict')
    .argument('<responses>', RESPONSES_DESCRIPTION);
  addJobOptions(addDesignOptions(addInputOptions(validateCommand), { required: true, table: false })).action(
    (path: string, flags: DiagnosisFlags & JobFlags) =>
      runJob(flags, async (control) => {
        const { responses, definition } = await readInputs(path, flags, control);
        const validation = await validateQMatrix(responses, definition, { rule: flags.rule, ...control });
        return { outputs: validationOutputs(validation), summary: [describeValidation(validation)] };
      }),
  );
}
