// The options that name a calibration or an item bank.
import { isModelOverridden, matchAnchors, mergeCalibrations } from '@itemwise/estimation';
import { isItemBank, readCalibration, readDefinition, selectBankItems } from '@itemwise/io';
import type { Responses } from '@itemwise/responses';
import {
  type Calibration,
  calibrationSettingsSchema,
  COMMAND_CONTEXT,
  type Control,
  formatMessage,
  InputError,
  renderMessage,
} from '@itemwise/schemas';
import { type Command, InvalidArgumentError, Option } from 'commander';
import type { CalibrationFlags, InputFlags } from './options';

export function createLogisticConstantOption(): Option {
  return new Option('--logistic-constant <1|1.7>', "the D of an item bank's D·a·(θ − b); 1 unless stated").argParser(
    (text) => {
      if (['1', '1.7', '1.702'].includes(text)) return Number(text);
      throw new InvalidArgumentError('It must be 1, 1.7 or 1.702.');
    },
  );
}

export function createAnchorItemsOption(): Option {
  return new Option('--anchor-items <names>', 'the anchors, between commas; all common items unless stated').argParser(
    (text, previous: string[] = []) => [...previous, ...text.split(',').map((name) => name.trim())],
  );
}

export function addAnchorOptions(command: Command): Command {
  return command
    .option(
      '--anchors <file>',
      'a calibration or an item bank, whose items fix the scale; repeatable',
      (path, previous: string[] = []) => [...previous, path],
    )
    .addOption(createAnchorItemsOption())
    .addOption(
      new Option('--drift <action>', 'what is done with anchors that have drifted; release unless stated').choices(
        calibrationSettingsSchema.shape.drift.unwrap().options,
      ),
    );
}

/** The logistic constant also applies to the bank that is written, so a file need not be one that it applies to. */
export async function readAnchors(flags: CalibrationFlags & InputFlags): Promise<Calibration | undefined> {
  const { anchors: paths = [], logisticConstant, encoding } = flags;
  if (paths.length === 0) {
    const name = (['anchorItems', 'drift'] as const).find((setting) => flags[setting] !== undefined);
    if (name) throw new InputError({ code: 'setting-needs-anchors', parameters: { name } });
    return undefined;
  }
  const { items } = await readDefinition({ items: flags.items }, { encoding });
  const options = { logisticConstant, items, encoding, allowsUnusedConstant: true };
  return mergeCalibrations(await Promise.all(paths.map((path) => readCalibration(path, options))));
}

/** Throws an `InputError` if `--model` would have no effect. The calibration itself only warns, and not of `graded`. */
export function checkModelNotOverridden(
  { items }: Responses,
  anchors: Calibration | undefined,
  { model, anchorItems }: CalibrationFlags,
): void {
  if (!model || !anchors) return;
  if (isModelOverridden(items, matchAnchors(items, anchors, anchorItems).anchors, { ...anchors.settings, model }))
    throw new InputError({ code: 'model-overridden-by-anchors', parameters: { model } });
}

/**
 * Reads `--calibration`. Of an item bank, it keeps the items of the test in `responsesPath`, and takes marked items'
 * options and keys from `--items`.
 */
export async function readTestCalibration(
  responsesPath: string,
  flags: InputFlags & { calibration: string },
  control: Control,
): Promise<Calibration> {
  const { logisticConstant, encoding, id, format, missing, frequency, blank } = flags;
  const definition = await readDefinition({ items: flags.items }, { encoding, id, format, missing, frequency, blank });
  const saved = await readCalibration(flags.calibration, { logisticConstant, items: definition.items, encoding });
  if (!isItemBank(saved)) {
    if (flags.items !== undefined) throw new InputError({ code: 'items-option-with-calibration' });
    return saved;
  }
  const calibration = await selectBankItems(
    saved,
    responsesPath,
    await readDefinition({ forms: flags.forms }, definition),
    control,
  );
  if (definition.items?.some(({ domain }) => domain))
    console.error(formatMessage(renderMessage({ code: 'item-bank-without-domains' }), COMMAND_CONTEXT));
  const names = new Set(calibration.items.map(({ name }) => name));
  const items = saved.items.flatMap(({ name }) => (names.has(name) ? [] : name));
  if (items.length > 0)
    console.error(formatMessage(renderMessage({ code: 'item-bank-subset', parameters: { items } }), COMMAND_CONTEXT));
  return calibration;
}
