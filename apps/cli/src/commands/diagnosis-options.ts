import type { DiagnosisOptions } from '@itemwise/classification';
import { readJson } from '@itemwise/io';
import type { Responses } from '@itemwise/responses';
import {
  type Control,
  type DiagnosisSettingsInput,
  diagnosisModelSchema,
  diagnosisSettingsSchema,
  InputError,
  type TestDefinition,
} from '@itemwise/schemas';
import { Option, type Command } from 'commander';
import {
  type CalibrationFlags,
  createChoiceOption,
  createSwitchOption,
  type InputFlags,
  readCalibrateOptions,
  readInputs,
} from '../options';
import { readTestCalibration } from '../bank-options';

/** The flags have the names of the settings. */
export type DiagnosisFlags = InputFlags &
  CalibrationFlags &
  DiagnosisSettingsInput & { calibration?: string; anchorDiagnosis?: string[] };

/** The options that fix the profiles and their ideal responses. */
export function addDesignOptions(command: Command, { required = false, table = true } = {}): Command {
  command
    .optionsGroup('Diagnosis:')
    .addOption(
      new Option(
        '--q-matrix <file>',
        'the level of each attribute that each item, option or step needs',
      ).makeOptionMandatory(required),
    )
    .option('--hierarchy <file>', 'which attributes are prerequisites of which')
    .addOption(
      createChoiceOption('--rule <name>', "how an item's attributes combine", diagnosisSettingsSchema.shape.rule),
    );
  return table ? command.option('--ideal-responses <file>', 'your own ideal scores, in place of a rule') : command;
}

export function addDiagnosisOptions(command: Command): Command {
  return addDesignOptions(command)
    .addOption(
      createChoiceOption('--classifier <name>', 'how profiles are found', diagnosisSettingsSchema.shape.classifier),
    )
    .addOption(
      createSwitchOption('--compare', 'run a second classifier too, and estimate consistency; on unless stated'),
    )
    .addOption(
      createSwitchOption(
        '--carelessness',
        'let examinees differ in carelessness, if BIC prefers it; on unless --priors none',
      ),
    )
    .addOption(
      createChoiceOption(
        '--verdicts <kind>',
        "report what each examinee's items assess, or their whole best profile",
        diagnosisSettingsSchema.shape.verdicts,
      ),
    )
    .option('--choose-model', 'calibrate with each model for scored items, and take the best by BIC')
    .option('--validate-q-matrix', 'also find the Q entries that the responses contradict');
}

/** The arguments of `diagnose` and `fitDiagnosis`. */
export async function readDiagnosisInputs(
  path: string,
  flags: DiagnosisFlags,
  control: Control,
): Promise<{ responses: Responses; definition: TestDefinition; options: DiagnosisOptions }> {
  if (flags.qMatrix === undefined) throw new InputError({ code: 'diagnose-needs-q-matrix-option' });
  if (flags.logisticConstant !== undefined && flags.calibration === undefined && !flags.anchors)
    throw new InputError({ code: 'logistic-constant-invalid' });
  const calibration =
    flags.calibration === undefined
      ? undefined
      : await readTestCalibration(path, { ...flags, calibration: flags.calibration }, control);
  const anchorDiagnoses = await Promise.all(
    (flags.anchorDiagnosis ?? []).map((file) => readJson(file, diagnosisModelSchema)),
  );
  const options = { ...(await readCalibrateOptions(flags)), calibration, anchorDiagnoses, ...control };
  return {
    ...(await readInputs(path, calibration ? { ...flags, items: undefined } : flags, control, calibration)),
    options,
  };
}
