// MCMC: CPU time for a given precision. Its slow parts run only when these variables are set.
//   CMDSTAN               CmdStan's directory. One chain of Stan takes about a quarter of an hour.
//   MCMC_RESPONSES        Select-all responses without blanks, beside their items.csv, in place of simulated ones.
//   MCMC_LONG_RESPONSES   A long test's responses, beside their items.csv, for the whole command with its defaults.
import { dirname, join } from 'node:path';
import type { Calibration } from '@itemwise/schemas';
import { createShapeArgs } from '../fitting';
import {
  COMMAND,
  createOutputDirectory,
  getDataset,
  readJsonFile,
  ROOT,
  runProcess,
  timeCommand,
  timeLibrary,
  timePeer,
  type Timing,
} from '../measure';
import { recordResult } from '../record';

const DRAWS = 1000;
const SEEDS = [1, 2, 3, 4, 5];

const getItemsPath = (responses: string): string => join(dirname(responses), 'items.csv');

/** The minimum bulk ESS per CPU second of one chain on Stan's model, including EM, warm-up, diagnostics and checks. */
async function measureEssRate(responses: string, seed: number): Promise<number> {
  const files = { responses, items: getItemsPath(responses) };
  const { rate = NaN } = await timeLibrary({ files, seed, draws: DRAWS }, async (itemwise, timed, input) => {
    const definition = await itemwise.readDefinition({ items: input.files.items });
    const responses = await itemwise.readResponses(input.files.responses, definition);
    const settings = { method: 'mcmc', priors: 'weak', slopes: 'free', optionPairs: false, chains: 1 } as const;
    const before = process.cpuUsage();
    const { calibration } = await timed(() =>
      itemwise.calibrate(responses, { ...settings, seed: input.seed, draws: input.draws }),
    );
    const { user, system } = process.cpuUsage(before);
    return { rate: (calibration.posterior?.essBulk ?? NaN) / ((user + system) / 1e6) };
  });
  return rate;
}

async function measureStanEssRate(responses: string): Promise<number> {
  const model = join(ROOT, 'bench/peers/option-model.stan');
  const { ess, seconds } = await timePeer<Timing & { ess: number }>(
    'stan.R',
    model,
    responses,
    getItemsPath(responses),
    String(DRAWS),
  );
  return ess / seconds;
}

async function recordCommands(workload: string, responses: string): Promise<void> {
  const outputDirectory = createOutputDirectory();
  const calibrationPath = join(outputDirectory, 'calibration.json');
  const calibrate = [
    'calibrate',
    responses,
    '--items',
    getItemsPath(responses),
    '--method',
    'mcmc',
    '--out',
    outputDirectory,
  ];
  const { seconds } = await runProcess(process.execPath, [COMMAND, ...calibrate]);
  const { posterior } = readJsonFile<Calibration>(calibrationPath);
  const note = `R-hat up to ${posterior?.rhat?.toFixed(3)}; least bulk ESS ${posterior?.essBulk?.toFixed(0)}; ${posterior?.divergences} divergences`;
  recordResult({ workload: `calibrate by MCMC with defaults, ${workload}`, interfaceName: 'command', seconds, note });
  const scoring = await timeCommand(['score', responses, '--calibration', calibrationPath, '--out', outputDirectory]);
  recordResult({ workload: `score over posterior draws, ${workload}`, interfaceName: 'command', ...scoring });
}

export default async function runSuite(): Promise<void> {
  const { CMDSTAN, MCMC_RESPONSES, MCMC_LONG_RESPONSES } = process.env;
  const simulateResponses = async (...data: (string | number)[]): Promise<string> =>
    join(await getDataset(...data), 'responses.csv');
  const responses =
    MCMC_RESPONSES ??
    (await simulateResponses(...createShapeArgs(1350, 20, '--model', 'subset', '--option-pairs', 'off')));
  const rates: number[] = [];
  for (const seed of SEEDS) rates.push(await measureEssRate(responses, seed));
  const rate = rates.sort((left, right) => left - right)[SEEDS.length >> 1];
  recordResult({
    workload: 'CPU time to a least bulk ESS of 100, select-all items',
    interfaceName: 'library',
    seconds: 100 / rate,
    ...(CMDSTAN && { peer: { name: 'Stan', seconds: 100 / (await measureStanEssRate(responses)), target: 75 } }),
    note: `${rate.toFixed(0)} ESS per CPU second, the median of ${SEEDS.length} seeds`,
  });

  await recordCommands('1,000 × 20 3PL', await simulateResponses(...createShapeArgs(1000, 20, '--model', '3pl')));
  if (MCMC_LONG_RESPONSES) await recordCommands('the long test', MCMC_LONG_RESPONSES);
}
