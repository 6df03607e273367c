#!/usr/bin/env node
import { SOFTWARE_VERSION } from '@itemwise/package-paths';
import {
  COMMAND_CONTEXT,
  describeFault,
  formatMessage,
  InputError,
  isDiskFullError,
  renderMessage,
} from '@itemwise/schemas';
import { Command, CommanderError } from 'commander';

type AddCommands = (program: Command) => void;

/** Each group of commands, and how to load it. To start quickly, only the group that was asked for is loaded. */
const COMMAND_GROUPS: [names: string[], load: () => Promise<AddCommands>][] = [
  [['run', 'serve', 'worker', 'token'], async () => (await import('./commands/service')).addServiceCommands],
  [['calibrate', 'score'], async () => (await import('./commands/calibration')).addCalibrationCommands],
  [
    ['diagnose', 'design', 'validate-q-matrix'],
    async () => (await import('./commands/diagnosis')).addDiagnosisCommands,
  ],
  [['review', 'compare'], async () => (await import('./commands/review')).addReviewCommands],
  [['backup', 'restore'], async () => (await import('./commands/backup')).addBackupCommands],
  [['link'], async () => (await import('./commands/link')).addLinkCommand],
  [['estimate'], async () => (await import('./commands/estimate')).addEstimateCommand],
  [['import'], async () => (await import('./commands/import')).addImportCommand],
  [['simulate'], async () => (await import('./commands/simulation')).addSimulationCommands],
  [['study'], async () => (await import('./commands/study')).addStudyCommand],
];

/** Prints `error`, and returns the exit code: 2 for invalid input or usage, and 1 for anything else. */
function reportFailure(error: unknown): number {
  if (error instanceof CommanderError) return error.exitCode === 0 ? 0 : 2;
  if (error instanceof InputError) {
    for (const fault of error.faults) console.error(describeFault(fault, COMMAND_CONTEXT));
    return 2;
  }
  if (isDiskFullError(error)) console.error(formatMessage(renderMessage({ code: 'storage-full' }), COMMAND_CONTEXT));
  else if (error instanceof Error) console.error(error.name === 'AbortError' ? 'Cancelled.' : error.message || error);
  else console.error(error);
  return 1;
}

async function main(): Promise<void> {
  const program = new Command('itemwise')
    .description('Option-based partial credit scoring and cognitive diagnosis')
    .version(SOFTWARE_VERSION)
    .showHelpAfterError('Add --help for the options.')
    .exitOverride();
  const requestedGroups = COMMAND_GROUPS.filter(([names]) => names.includes(process.argv[2]));
  for (const [, load] of requestedGroups.length > 0 ? requestedGroups : COMMAND_GROUPS) (await load())(program);
  await program.parseAsync();
}

main().catch((error) => (process.exitCode = reportFailure(error)));
