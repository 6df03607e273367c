import type { CalibrateOptions } from '@itemwise/estimation';
import { readDefinition, readResponses } from '@itemwise/io';
import { checkModelApplies } from '@itemwise/model';
import { getCarriedColumn, type Responses } from '@itemwise/responses';
import {
  BLANK_RULES,
  type BlankRule,
  type CalibrationSettingsInput,
  calibrationSettingsSchema,
  COMMAND_CONTEXT,
  type Control,
  formatMessage,
  getPopulationColumn,
  listSurveyColumns,
  type ModelName,
  type RenderedMessage,
  RESPONSE_FORMATS,
  type ScoringSettingsInput,
  scoringSettingsSchema,
  type SurveyColumns,
  type TestDefinition,
  type TestDefinitionInput,
} from '@itemwise/schemas';
import { InvalidArgumentError, Option, type Command } from 'commander';
import type * as z from 'zod';
import { addAnchorOptions, createLogisticConstantOption, readAnchors } from './bank-options';

/** Describes the responses argument. */
export const RESPONSES_DESCRIPTION = "a CSV, xlsx or Parquet table, wide or long, or a vendor's export";

export function createIntegerParser(minimum: number): (text: string) => number {
  return (text) => {
    if (/^\d+$/.test(text) && Number(text) >= minimum) return Number(text);
    throw new InvalidArgumentError(`It must be a whole number of ${minimum} or more.`);
  };
}

/** An option whose choices and default are those of a setting. The default itself is left to the setting's schema. */
export function createChoiceOption(flags: string, description: string, setting: z.ZodDefault<z.ZodEnum>): Option {
  const choices = setting.unwrap().options.map(String);
  return new Option(flags, `${description}; ${String(setting.def.defaultValue)} unless stated`).choices(choices);
}

/** An option that is `on` or `off`, and reaches the action as a boolean. */
export function createSwitchOption(flag: string, description: string): Option {
  return new Option(`${flag} <on|off>`, description).argParser((text) => {
    if (text === 'on' || text === 'off') return text === 'on';
    throw new InvalidArgumentError('It must be on or off.');
  });
}

export function createListParser<Value>(parse: (text: string) => Value): (text: string) => Value[] {
  return (text) => text.split(',').map((part) => parse(part.trim()));
}

/** The files and rules that say how responses are read. The Q-matrix's options are the diagnosis commands'. */
export interface InputFlags extends SurveyColumns {
  items?: string;
  forms?: string;
  qMatrix?: string;
  hierarchy?: string;
  idealResponses?: string;
  blank?: BlankRule;
  missing?: string[];
  id?: string;
  format?: TestDefinition['format'];
  encoding?: string;
  frequency?: string;
  ignore?: string[];
  logisticConstant?: number;
  weight?: string;
  population?: string;
  model?: ModelName;
}

export function addFileReadingOptions(command: Command): Command {
  return command
    .optionsGroup('Input:')
    .option('--id <column>', 'the column that identifies examinees, if it is not "id"')
    .addOption(
      new Option('--format <name>', 'the layout of the responses; recognised unless stated').choices(RESPONSE_FORMATS),
    )
    .option('--encoding <name>', 'of the text files, such as windows-1252; utf-8 unless stated');
}

export const formatNotes = (notes: RenderedMessage[] = []): string[] =>
  notes.map((note) => formatMessage(note, COMMAND_CONTEXT));

export function addInputOptions(command: Command): Command {
  command.optionsGroup('Input:').option('--items <file>', "each item's format, options, key and scores");
  return addFileReadingOptions(command)
    .option('--forms <file>', 'the items on each form, and their order on scrambled versions')
    .addOption(new Option('--blank <meaning>', "what a blank on the examinee's own form means").choices(BLANK_RULES))
    .option('--missing <codes>', 'further codes that mean a blank, between commas', (codes) =>
      codes.split(',').map((code) => code.trim()),
    )
    .option('--ignore <columns>', 'columns that are not items, between commas', createListParser(String))
    .option('--frequency <column>', 'a column that counts the examinees whom each row stands for')
    .addOption(createLogisticConstantOption());
}

export function addColumnOptions(command: Command): Command {
  return command
    .optionsGroup('Input:')
    .option('--group <column>', 'a column of groups to compare')
    .option('--weight <column>', 'a column of sampling weights');
}

export function addDifOptions(command: Command): Command {
  return command
    .optionsGroup('Review:')
    .option('--reference-group <value>', 'the group that DIF compares the others with; the largest unless stated')
    .addOption(
      createSwitchOption('--purify', 'match examinees again without the items that show DIF; on unless stated'),
    );
}

/** The test's definition. What the flags leave open comes from `base`, such as a calibration. */
export function readDefinitionFromFlags(flags: InputFlags, base: TestDefinitionInput = {}): Promise<TestDefinition> {
  const { items, forms, qMatrix, hierarchy, idealResponses, blank = base.blank, id = base.id } = flags;
  const missing = flags.missing ? [...(base.missing ?? []), ...flags.missing] : base.missing;
  const { format, encoding, frequency } = flags;
  const columnRoles = flags.ignore && Object.fromEntries(flags.ignore.map((name) => [name, 'ignored' as const]));
  const settings = { blank, missing, id, format, encoding, frequency, columnRoles };
  return readDefinition({ items, forms, qMatrix, hierarchy, idealResponses }, { ...base, ...settings });
}

export async function readInputs(
  path: string,
  flags: InputFlags,
  control: Control,
  base?: TestDefinitionInput,
): Promise<{ definition: TestDefinition; responses: Responses }> {
  const definition = await readDefinitionFromFlags(flags, base);
  const { weight, replicateWeights } = flags;
  const carried = [getPopulationColumn(flags) ?? [], listSurveyColumns(flags)].flat();
  const responses = await readResponses(path, { ...definition, weight, replicateWeights, carried }, control);
  if (!responses.exported) for (const name of flags.ignore ?? []) getCarriedColumn(responses, name);
  for (const note of formatNotes(responses.notes)) console.error(note);
  // Calibration cannot tell a stated `graded` from the default, so it does not check that model.
  if (flags.model) checkModelApplies(responses.items, { model: flags.model });
  return { definition: { ...definition, ...responses.exported?.definition }, responses };
}

/** The flags have the names of the settings. */
export interface CalibrationFlags extends CalibrationSettingsInput {
  anchors?: string[];
}

export function addModelOptions(command: Command): Command {
  const { model, priors, slopes } = calibrationSettingsSchema.shape;
  return command
    .optionsGroup('Calibration:')
    .addOption(
      createChoiceOption(
        '--model <name>',
        'the item model; rasch, 2pl and 3pl also score marked items right or wrong',
        model,
      ),
    )
    .addOption(createChoiceOption('--priors <kind>', 'none gives maximum likelihood', priors))
    .addOption(createChoiceOption('--slopes <kind>', 'whether slopes must follow the key', slopes))
    .addOption(createSwitchOption('--option-pairs', "pair terms in marked items' model; on unless stated"));
}

function createMinimumAnswersOption(): Option {
  return new Option('--minimum-answers <n>', 'the fewest answers that earn a score').argParser(createIntegerParser(1));
}

export function addCalibrationOptions(command: Command): Command {
  const { omitCredit, omitCalibration, notReached } = calibrationSettingsSchema.shape;
  return addAnchorOptions(addModelOptions(command))
    .option('--population <column>', 'groups with their own mean and SD, or none; the forms unless stated')
    .addOption(createChoiceOption('--omit-credit <rule>', 'what an omitted item earns', omitCredit))
    .addOption(createChoiceOption('--omit-calibration <rule>', 'how calibration counts an omission', omitCalibration))
    .addOption(createChoiceOption('--not-reached <meaning>', 'what the blanks after the last answer mean', notReached))
    .addOption(createMinimumAnswersOption())
    .addOption(
      createChoiceOption('--method <name>', 'how parameters are estimated', calibrationSettingsSchema.shape.method),
    )
    .addOption(createSwitchOption('--standard-errors', "the parameters' standard errors; on unless stated"))
    .option('--max-iterations <n>', 'the most EM iterations; 500 unless stated', createIntegerParser(1))
    .option('--chains <n>', 'MCMC chains; 4 unless stated', createIntegerParser(1))
    .option('--draws <n>', 'draws kept from each chain; 1000 unless stated', createIntegerParser(1))
    .option('--seed <n>', 'the same seed gives the same result; 1 unless stated', createIntegerParser(0));
}

/** The options of `calibrate`. Its schema ignores the flags that are not settings. */
export async function readCalibrateOptions(flags: CalibrationFlags): Promise<CalibrateOptions> {
  return { ...flags, anchors: await readAnchors(flags) };
}

export type ScoringFlags = ScoringSettingsInput;

export function addEstimatorOption(command: Command): Command {
  return command
    .optionsGroup('Scoring:')
    .addOption(
      createChoiceOption('--estimator <name>', 'how abilities are estimated', scoringSettingsSchema.shape.estimator),
    );
}

/** The options that override a saved calibration's rules for blanks. */
export function addOmissionOverrideOptions(command: Command): Command {
  const { omitCredit, notReached } = scoringSettingsSchema.shape;
  const createOverrideOption = (flags: string, description: string, choices: string[]): Option =>
    new Option(flags, `${description}; as in the calibration unless stated`).choices(choices);
  return command
    .addOption(createOverrideOption('--omit-credit <rule>', 'what an omitted item earns', omitCredit.unwrap().options))
    .addOption(
      createOverrideOption(
        '--not-reached <meaning>',
        'what the blanks after the last answer mean',
        notReached.unwrap().options,
      ),
    )
    .addOption(createMinimumAnswersOption());
}
