// Whole commands, from start to exit, on usual and unusual shapes.
import { existsSync } from 'node:fs';
import { join } from 'node:path';
import { createShapeArgs, FIVE_CATEGORIES, timePeerFit } from '../fitting';
import { createOutputDirectory, getDataset, timeCommand, timeNode, type Timing } from '../measure';
import { recordResult } from '../record';

const WITHOUT_ERRORS = ['--standard-errors', 'off'];
const ALL_MODELS = 'graded,gpcm,3pl,single,subset,elimination,choose,true-false';

const SHAPES: [work: string, data: (string | number)[], flags?: string[]][] = [
  ['2,000 × 40 graded', createShapeArgs(2000, 40, '--categories', 5)],
  ['100,000 × 40, 5% blanks', [...FIVE_CATEGORIES, '--blanks', 0.05]],
  ['100,000 on 200 forms', createShapeArgs(100_000, 1010, '--forms', 200, '--common-items', 10)],
  [
    '20,000 with 60 of 600 items each',
    createShapeArgs(20_000, 600, '--items-each', 60),
    ['--blank', 'not-administered'],
  ],
  ['2,000 × 1,500', createShapeArgs(2000, 1500)],
  ['20,000 × 40, all formats mixed', createShapeArgs(20_000, 40, '--model', ALL_MODELS)],
  ['20,000 × 20 with 10 options', createShapeArgs(20_000, 20, '--model', 'subset', '--options', 10)],
];

function timeCalibrate(directory: string, outputDirectory: string, ...flags: string[]): Promise<Timing> {
  const forms = existsSync(join(directory, 'forms.csv')) ? ['--forms', join(directory, 'forms.csv')] : [];
  return timeCommand([
    'calibrate',
    join(directory, 'responses.csv'),
    '--items',
    join(directory, 'items.csv'),
    ...forms,
    '--out',
    outputDirectory,
    ...flags,
  ]);
}

function timeScore(directory: string, outputDirectory: string): Promise<Timing> {
  return timeCommand([
    'score',
    join(directory, 'responses.csv'),
    '--calibration',
    join(outputDirectory, 'calibration.json'),
    '--out',
    outputDirectory,
  ]);
}

export default async function runSuite(): Promise<void> {
  const outputDirectory = createOutputDirectory();
  const interfaceName = 'command';
  const small = await timeCalibrate(await getDataset(...createShapeArgs(200, 20)), outputDirectory);
  recordResult({
    workload: 'calibrate, 200 × 20',
    interfaceName,
    ...small,
    peer: { name: "Node's start-up", ...(await timeNode(['--eval', '0'])), target: 1 / 4 },
  });

  const standardDataset = await getDataset('--model', 'graded', ...FIVE_CATEGORIES);
  const openMx = { ...(await timePeerFit('openmx', 'graded', standardDataset)), name: "OpenMx's fit" };
  const withoutErrors = await timeCalibrate(standardDataset, outputDirectory, ...WITHOUT_ERRORS);
  recordResult({
    workload: 'calibrate without errors, 100,000 × 40',
    interfaceName,
    ...withoutErrors,
    peer: { ...openMx, target: 5 },
  });
  recordResult({
    workload: 'calibrate, 100,000 × 40',
    interfaceName,
    ...(await timeCalibrate(standardDataset, outputDirectory)),
    peer: { ...openMx, target: 1 },
  });
  recordResult({
    workload: 'score, 100,000 × 40',
    interfaceName,
    ...(await timeScore(standardDataset, outputDirectory)),
  });

  const anchors = ['--anchors', join(standardDataset, 'true-calibration.json')];
  recordResult({
    workload: 'calibrate on anchors, 100,000 × 40',
    interfaceName,
    ...(await timeCalibrate(standardDataset, outputDirectory, ...anchors)),
  });

  const million = await getDataset(...createShapeArgs(1_000_000, 40, '--categories', 5));
  const large = await timeCalibrate(million, outputDirectory, ...WITHOUT_ERRORS);
  recordResult({
    workload: 'calibrate without errors, 1,000,000 × 40',
    interfaceName,
    ...large,
    note: `${(large.seconds / withoutErrors.seconds).toFixed(1)} times as long as 100,000`,
  });
  recordResult({
    workload: 'calibrate, 1,000,000 × 40',
    interfaceName,
    ...(await timeCalibrate(million, outputDirectory)),
  });
  recordResult({
    workload: 'score, 1,000,000 × 40',
    interfaceName,
    ...(await timeScore(million, outputDirectory)),
  });

  for (const [workload, datasetArgs, flags = []] of SHAPES) {
    const directory = await getDataset(...datasetArgs);
    recordResult({
      workload: `calibrate, ${workload}`,
      interfaceName,
      ...(await timeCalibrate(directory, outputDirectory, ...flags)),
    });
    recordResult({
      workload: `score, ${workload}`,
      interfaceName,
      ...(await timeScore(directory, outputDirectory)),
    });
  }
}
