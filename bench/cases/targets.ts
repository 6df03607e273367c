// The item response engine's speed targets: fits beside the fastest peer, and commands beside `BASELINE_CHECKOUT`.
import { join } from 'node:path';
import type { Calibration, ScoredModel } from '@itemwise/schemas';
import { timeBaselineCommand } from '../baseline';
import { createShapeArgs, type Peer, PEER_MODEL_OPTIONS, timeFit, timePeerFit } from '../fitting';
import { createOutputDirectory, getDataset, readJsonFile, timeCommand } from '../measure';
import { recordResult } from '../record';

const PEER_SPEED_UP = 20;
const MCMC_SPEED_UP = 4;
/** Up to this size JIT compilation is most of a first fit's time, so a later fit is timed too. */
const MAX_WARM_EXAMINEES = 10_000;
const WARM_UP_FIT_COUNT = 5;

interface FitCase {
  name: string;
  model: ScoredModel | 'single';
  /** The fastest of OpenMx, TAM and mirt on this model. */
  peer: Peer;
  datasetArgs: (string | number)[];
  shapes: Shape[];
}

type Shape = [examineeCount: number, itemCount: number];

const USUAL_SHAPES: Shape[] = [
  [10_000, 40],
  [100_000, 40],
];

const FIT_CASES: FitCase[] = [
  { name: 'Graded', model: 'graded', peer: 'openmx', datasetArgs: ['--categories', 5], shapes: USUAL_SHAPES },
  {
    name: 'Graded with 5% blanks',
    model: 'graded',
    peer: 'openmx',
    datasetArgs: ['--categories', 5, '--blanks', 0.05],
    shapes: [[100_000, 40]],
  },
  {
    name: 'Graded with three categories',
    model: 'graded',
    peer: 'openmx',
    datasetArgs: ['--categories', 3],
    shapes: [
      [20_000, 120],
      [150_000, 18],
    ],
  },
  { name: '2PL', model: 'graded', peer: 'openmx', datasetArgs: ['--categories', 2], shapes: USUAL_SHAPES },
  { name: 'Rasch', model: 'pcm', peer: 'tam', datasetArgs: ['--categories', 2], shapes: USUAL_SHAPES },
  { name: '3PL', model: '3pl', peer: 'openmx', datasetArgs: [], shapes: USUAL_SHAPES },
  { name: 'GPCM', model: 'gpcm', peer: 'openmx', datasetArgs: ['--categories', 5], shapes: USUAL_SHAPES },
  { name: 'Nominal', model: 'single', peer: 'openmx', datasetArgs: [], shapes: USUAL_SHAPES },
];

const formatShape = (shape: Shape): string => shape.map((count) => count.toLocaleString('en')).join(' × ');

function createCalibrateArgs(directory: string, outputDirectory: string, ...flags: string[]): string[] {
  const inputs = [join(directory, 'responses.csv'), '--items', join(directory, 'items.csv')];
  return ['calibrate', ...inputs, '--out', outputDirectory, ...flags];
}

async function recordFit({ name, model, peer, datasetArgs }: FitCase, shape: Shape): Promise<void> {
  const directory = await getDataset('--model', model, ...createShapeArgs(...shape, ...datasetArgs));
  const options = { ...(model !== 'single' && { model }), ...PEER_MODEL_OPTIONS };
  for (const isWarm of shape[0] <= MAX_WARM_EXAMINEES ? [false, true] : [false]) {
    recordResult({
      workload: `${name}, ${formatShape(shape)}${isWarm ? ', in a warm process' : ''}`,
      interfaceName: 'library',
      ...(await timeFit(directory, options, isWarm ? WARM_UP_FIT_COUNT : 0)),
      peer: { ...(await timePeerFit(peer, model, directory, ...(isWarm ? ['warm'] : []))), target: PEER_SPEED_UP },
    });
  }
}

/** Standard errors cost no more than the fit if the command takes at most twice as long with them. */
async function recordStandardErrors(shape: Shape, includeBaseline: boolean = false): Promise<void> {
  const directory = await getDataset('--model', '3pl', ...createShapeArgs(...shape));
  const args = createCalibrateArgs(directory, createOutputDirectory(), '--model', '3pl');
  const baseline = includeBaseline ? await timeBaselineCommand(args) : undefined;
  recordResult({
    workload: `calibrate --model 3pl, ${formatShape(shape)}`,
    interfaceName: 'command',
    ...(await timeCommand(args)),
    peer: { name: 'Without errors', ...(await timeCommand([...args, '--standard-errors', 'off'])), target: 1 / 2 },
    note: baseline && `${baseline.name} takes ${baseline.seconds.toFixed(2)} seconds`,
  });
}

async function recordSampling(shape: Shape, target?: number): Promise<void> {
  const outputDirectory = createOutputDirectory();
  const args = createCalibrateArgs(await getDataset(...createShapeArgs(...shape)), outputDirectory, '--method', 'mcmc');
  const describeEss = (): string => {
    const { posterior } = readJsonFile<Calibration>(join(outputDirectory, 'calibration.json'));
    return `${posterior?.essBulk?.toFixed(0)} and ${posterior?.essTail?.toFixed(0)}`;
  };
  const baseline = await timeBaselineCommand(args, target);
  const baselineEss = baseline ? `, against ${describeEss()}` : '';
  const timing = await timeCommand(args);
  recordResult({
    workload: `calibrate --method mcmc, graded, ${formatShape(shape)}`,
    interfaceName: 'command',
    ...timing,
    peer: baseline,
    note: `least bulk and tail ESS ${describeEss()}${baselineEss}`,
  });
}

async function recordScoring(shapes: Shape[]): Promise<void> {
  const getGradedDataset = (shape: Shape): Promise<string> =>
    getDataset('--model', 'graded', ...createShapeArgs(...shape, '--categories', 5));
  const calibrationDirectory = createOutputDirectory('calibration');
  const calibrateArgs = createCalibrateArgs(await getGradedDataset(shapes[0]), calibrationDirectory);
  // Both versions read the baseline's format, so the baseline writes the calibration if there is one.
  if (!(await timeBaselineCommand(calibrateArgs))) await timeCommand(calibrateArgs);
  for (const shape of shapes) {
    const responses = join(await getGradedDataset(shape), 'responses.csv');
    const calibration = join(calibrationDirectory, 'calibration.json');
    const args = ['score', responses, '--calibration', calibration, '--out', createOutputDirectory()];
    recordResult({
      workload: `score, ${formatShape(shape)}`,
      interfaceName: 'command',
      ...(await timeCommand(args)),
      peer: await timeBaselineCommand(args),
    });
  }
}

export default async function runSuite(): Promise<void> {
  for (const fitCase of FIT_CASES) for (const shape of fitCase.shapes) await recordFit(fitCase, shape);
  await recordStandardErrors([3000, 60]);
  await recordStandardErrors([30_000, 60], true);
  await recordStandardErrors([300_000, 60]);
  await recordSampling([300, 15]);
  await recordSampling([3000, 33], MCMC_SPEED_UP);
  await recordScoring([
    [10_000, 40],
    [1_000_000, 40],
  ]);
}
