import { spawn } from 'node:child_process';
import { createHash } from 'node:crypto';
import { existsSync, mkdirSync, readFileSync, renameSync, rmSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { fileURLToPath, pathToFileURL } from 'node:url';
import type * as Itemwise from '@itemwise/library';
import type { SimulationSettingsInput } from '@itemwise/simulation';

export const ROOT = fileURLToPath(new URL('..', import.meta.url));
export const CACHE_DIRECTORY = join(ROOT, '.cache/bench');
export const COMMAND = join(ROOT, 'dist/cli.js');
/** Multiplies the sample sizes of the suites `dimensions` and `features`, for a quick trial. */
export const SIZE_FACTOR = Number(process.env.BENCH_SIZE_FACTOR ?? 1);
const RSCRIPT = process.env.RSCRIPT ?? 'Rscript';

export interface Timing {
  seconds: number;
  /** The process's peak resident memory. */
  megabytes?: number;
  logLikelihood?: number;
}

/** Runs `program` to completion, and returns its standard output and wall-clock duration. */
export function runProcess(
  program: string,
  args: string[],
  env: NodeJS.ProcessEnv = {},
): Promise<{ output: string; seconds: number }> {
  return new Promise((resolve, reject) => {
    const startTime = performance.now();
    const child = spawn(program, args, { env: { ...process.env, ...env }, stdio: ['ignore', 'pipe', 'pipe'] });
    let output = '';
    let stderr = '';
    child.stdout.on('data', (chunk) => {
      output += chunk;
    });
    child.stderr.on('data', (chunk) => {
      stderr += chunk;
    });
    child.on('error', reject).on('close', (code) => {
      if (code === 0) resolve({ output, seconds: (performance.now() - startTime) / 1000 });
      else reject(new Error(`${program} exited with ${code}:\n${stderr}`));
    });
  });
}

/** Repeats `measure` and returns the result with the median duration. A run of 3 seconds or more is not repeated. */
export async function measureMedian<Result extends Timing>(measure: () => Promise<Result>): Promise<Result> {
  const results = [await measure()];
  const repeatCount = results[0].seconds < 1 ? 5 : results[0].seconds < 3 ? 3 : 1;
  while (results.length < repeatCount) results.push(await measure());
  return results.sort((left, right) => left.seconds - right.seconds)[repeatCount >> 1];
}

const hashText = (text: string): string => createHash('sha256').update(text).digest('hex').slice(0, 12);

/** The cached output directory of `itemwise simulate` with `args`. */
export async function getDataset(...args: (string | number)[]): Promise<string> {
  const directory = join(CACHE_DIRECTORY, hashText(args.join(' ')));
  if (!existsSync(directory)) {
    await runProcess(process.execPath, [COMMAND, 'simulate', ...args.map(String), '--out', `${directory}.part`]);
    renameSync(`${directory}.part`, directory);
  }
  return directory;
}

/** `getDataset` with examinees in `groups`, which the command takes only from a settings file. */
export function getGroupedDataset(
  groups: SimulationSettingsInput['groups'],
  ...args: (string | number)[]
): Promise<string> {
  const settings = JSON.stringify({ groups });
  const settingsPath = join(createOutputDirectory('settings'), `${hashText(settings)}.json`);
  writeFileSync(settingsPath, settings);
  return getDataset(...args, '--settings', settingsPath);
}

/** Creates an empty output directory in the cache. */
export function createOutputDirectory(name: string = 'out'): string {
  const directory = join(CACHE_DIRECTORY, name);
  rmSync(directory, { recursive: true, force: true });
  mkdirSync(directory, { recursive: true });
  return directory;
}

export const MEMORY_REPORTER_PATH = join(ROOT, 'bench/report-memory.cjs');

/** Times a Node process with `args`, from start to exit. */
export function timeNode(args: string[], env?: NodeJS.ProcessEnv): Promise<Timing> {
  return measureMedian(async () => {
    const { output, seconds } = await runProcess(process.execPath, ['--require', MEMORY_REPORTER_PATH, ...args], env);
    return { seconds, megabytes: Number(output.trim().split('\n').at(-1)) };
  });
}

/** The whole command, from start to exit. */
export function timeCommand(args: string[], env?: NodeJS.ProcessEnv): Promise<Timing> {
  return timeNode([COMMAND, ...args], env);
}

type TimeOperation = <Result>(operation: () => Result | Promise<Result>) => Promise<Result>;

export type LibraryOperation<Input, Extra extends object = object> = (
  itemwise: typeof Itemwise,
  timed: TimeOperation,
  input: Input,
) => Promise<Extra | undefined> | Promise<void>;

/**
 * Calls the built library in a new process, so that JIT compilation is included. Only calls wrapped in `timed` are
 * measured. `operation` is serialized as source text, so it can reference only its arguments.
 */
export function timeLibrary<Input, Extra extends object>(
  input: Input,
  operation: LibraryOperation<Input, Extra>,
): Promise<Timing & Partial<Extra>> {
  const script = `
    import * as itemwise from ${JSON.stringify(pathToFileURL(join(ROOT, 'dist/index.js')))};
    const __name = (named) => named; // tsx wraps named functions in this
    let seconds = 0;
    const timed = async (operation) => {
      const startTime = performance.now();
      const result = await operation();
      seconds += (performance.now() - startTime) / 1000;
      return result;
    };
    const extra = await (${operation})(itemwise, timed, ${JSON.stringify(input)});
    console.log(JSON.stringify({ seconds, megabytes: process.resourceUsage().maxRSS / 1024, ...extra }));`;
  return measureMedian(async () =>
    JSON.parse((await runProcess(process.execPath, ['--input-type=module', '--eval', script])).output),
  );
}

/** Runs an R script in `bench/peers`, which prints a `Timing` as JSON on its last line. */
export async function timePeer<Result extends Timing = Timing>(script: string, ...args: string[]): Promise<Result> {
  const { output } = await runProcess(RSCRIPT, [join(ROOT, 'bench/peers', script), ...args]).catch((error) => {
    throw new Error(`R with the peers is needed; docs/benchmarks.md says how to install it. ${error.message}`);
  });
  return JSON.parse(output.trim().split('\n').at(-1) ?? '');
}

export function readJsonFile<Value>(path: string): Value {
  return JSON.parse(readFileSync(path, 'utf8'));
}
