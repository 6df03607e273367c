import { describeLink, linkCalibrations, linkOutputs } from '@itemwise/estimation';
import { isItemBank, readCalibration } from '@itemwise/io';
import { type Calibration, InputError } from '@itemwise/schemas';
import type { Command } from 'commander';
import { createAnchorItemsOption, createLogisticConstantOption } from '../bank-options';
import { addJobOptions, type JobFlags, runJob } from '../job';

interface LinkFlags extends JobFlags {
  anchorItems?: string[];
  logisticConstant?: number;
  encoding?: string;
}

/** Reads both files. A table takes the other file's scores, options and keys, where it has none of its own. */
async function readCalibrationPair(paths: string[], { logisticConstant, encoding }: LinkFlags): Promise<Calibration[]> {
  const options = { logisticConstant, encoding, allowsUnusedConstant: true };
  const calibrations = await Promise.all(paths.map((path) => readCalibration(path, options)));
  if (logisticConstant !== undefined && !calibrations.some(isItemBank))
    throw new InputError({ code: 'logistic-constant-invalid' });
  return Promise.all(
    calibrations.map(async (calibration, side) =>
      isItemBank(calibration)
        ? readCalibration(paths[side], { ...options, items: calibrations[1 - side].items })
        : calibration,
    ),
  );
}

export function addLinkCommand(program: Command): void {
  const command = program
    .command('link')
    .description('Stocking-Lord, Haebara and mean-sigma constants between two separate calibrations')
    .argument('<old>', 'the calibration or item bank whose scale is kept')
    .argument('<new>', 'the calibration or item bank to put on that scale')
    .addOption(createAnchorItemsOption())
    .addOption(createLogisticConstantOption())
    .option('--encoding <name>', 'of the text files, such as windows-1252; utf-8 unless stated');
  addJobOptions(command).action((oldPath: string, newPath: string, flags: LinkFlags) =>
    runJob(flags, async () => {
      const [oldCalibration, newCalibration] = await readCalibrationPair([oldPath, newPath], flags);
      const constants = linkCalibrations(oldCalibration, newCalibration, flags);
      const note = newCalibration.link
        ? 'The new calibration was anchored, so its anchors already agree. For a cross-check, calibrate it without --anchors.'
        : '';
      return { outputs: linkOutputs(constants), summary: [describeLink(constants), note] };
    }),
  );
}
