import { statSync } from 'node:fs';
import { join } from 'node:path';
import { writeOutputs } from '@itemwise/io';
import { type Control, InputError, type Progress } from '@itemwise/schemas';
import type { Command } from 'commander';
import { createIntegerParser } from './options';

export interface JobFlags {
  out: string;
  threads?: number;
}

export interface JobResult {
  outputs: Parameters<typeof writeOutputs>[1];
  /** Paragraphs to print on stderr. */
  summary: string[];
  /** If true, the outputs are still written, but the command exits with 1. */
  failed?: boolean;
}

export function addJobOptions(command: Command): Command {
  return command
    .optionsGroup('Output:')
    .option('--out <directory>', 'where the output files go', 'results')
    .option('--threads <n>', 'the most threads to use; as many as help unless stated', createIntegerParser(1));
}

interface ProgressBar {
  show(progress: Progress): void;
  clear(): void;
}

async function createProgressBar(): Promise<ProgressBar> {
  const { default: bars } = await import('cli-progress');
  const bar = new bars.SingleBar(
    { format: '{bar} {percentage}% {stage}', barsize: 30, clearOnComplete: true },
    bars.Presets.shades_classic,
  );
  bar.start(100, 0, { stage: 'Starting' });
  return { show: ({ stage, fraction }) => bar.update(Math.round(100 * fraction), { stage }), clear: () => bar.stop() };
}

/** Runs work with a progress bar on a terminal. The first Ctrl-C cancels it, and a second ends the process. */
export async function withControl<Result>(
  threads: number | undefined,
  work: (control: Control) => Promise<Result>,
): Promise<Result> {
  const abortController = new AbortController();
  const cancel = (): void => (abortController.signal.aborted ? process.exit(1) : abortController.abort());
  const bar = process.stderr.isTTY ? await createProgressBar() : undefined;
  process.on('SIGINT', cancel).on('SIGTERM', cancel);
  try {
    return await work({ signal: abortController.signal, onProgress: bar?.show, threads });
  } finally {
    process.off('SIGINT', cancel).off('SIGTERM', cancel);
    bar?.clear();
  }
}

/** The device and inode, which are the same through any link. Undefined if `path` names no file. */
function getFileIdentity(path: string): string | undefined {
  try {
    const { dev, ino } = statSync(path, { bigint: true });
    return `${dev}:${ino}`;
  } catch {
    return undefined;
  }
}

function checkOutputsDoNotOverwriteInputs(flags: JobFlags, names: string[]): void {
  const argumentPaths = [...process.argv.slice(2), ...Object.values(flags)]
    .flat()
    .filter((value) => typeof value === 'string');
  const inputs = new Set(argumentPaths.map(getFileIdentity).filter((identity) => identity !== undefined));
  const conflictingName = names.find((name) => inputs.has(getFileIdentity(join(flags.out, name)) ?? ''));
  if (conflictingName) throw new InputError({ code: 'output-overwrites-input', parameters: { name: conflictingName } });
}

/** Runs a command's work, writes its outputs all or nothing, and prints its summary. */
export async function runJob(flags: JobFlags, work: (control: Control) => Promise<JobResult>): Promise<void> {
  const { outputs, summary, failed } = await withControl(flags.threads, async (control) => {
    const result = await work(control);
    checkOutputsDoNotOverwriteInputs(flags, Object.keys(result.outputs));
    await writeOutputs(flags.out, result.outputs, control);
    return result;
  });
  console.error([...summary.filter(Boolean), `Wrote ${Object.keys(outputs).join(', ')} to ${flags.out}`].join('\n'));
  if (failed) process.exitCode = 1;
}
