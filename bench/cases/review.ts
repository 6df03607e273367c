import { join } from 'node:path';
import type { SimulationSettingsInput } from '@itemwise/simulation';
import { createOutputDirectory, getDataset, timeCommand, timeLibrary, timePeer, type Timing } from '../measure';
import { recordResult } from '../record';

type Step = 'analysis' | 'dif' | 'review' | 'persons' | 'both';

/** Uses the generating parameters as the calibration: the cost does not depend on their values. */
function timeStep(step: Step, settings: SimulationSettingsInput): Promise<Timing> {
  return timeLibrary({ step, settings }, async (itemwise, timed, { step, settings }) => {
    const { responses, calibration } = itemwise.simulate({ ...settings, groups: [{ name: 'a' }, { name: 'b' }] });
    if (step === 'analysis') await timed(() => itemwise.analyseItems(responses, calibration));
    if (step === 'dif') await timed(() => itemwise.analyseItems(responses, calibration, { group: 'group', seed: 1 }));
    if (step === 'review' || step === 'both') await timed(() => itemwise.reviewTest(responses, calibration));
    if (step === 'persons' || step === 'both') await timed(() => itemwise.personFit(responses, calibration));
    return undefined;
  });
}

export default async function runSuite(): Promise<void> {
  const cases: [string, Step, SimulationSettingsInput][] = [
    ['Item analysis, 100,000 × 40 graded', 'analysis', { examinees: 100_000, items: 40 }],
    ['Item analysis with DIF, 100,000 × 40 graded', 'dif', { examinees: 100_000, items: 40 }],
    ['Review, 2,500 × 100 select-all', 'review', { examinees: 2500, items: 100, model: 'subset' }],
    ['Review, 1,000,000 × 40 graded', 'review', { examinees: 1_000_000, items: 40 }],
    ['Review, 5,000 × 1,500 right/wrong', 'review', { examinees: 5000, items: 1500, categories: 2 }],
    ['Review, 50,000 × 60 of 600 graded', 'review', { examinees: 50_000, items: 600, itemsEach: 60 }],
    ['Review with C2, 5,000 × 100 graded', 'review', { examinees: 5000, items: 100 }],
    ['Person fit, 1,000,000 × 40 graded', 'persons', { examinees: 1_000_000, items: 40 }],
  ];
  for (const [workload, step, settings] of cases)
    recordResult({ workload, interfaceName: 'library', ...(await timeStep(step, settings)) });

  const examinees = 20_000;
  const items = 40;
  const workload = 'Item fit, Q3 and person fit, 20,000 × 40 graded';
  const directory = await getDataset('--examinees', examinees, '--items', items);
  const peer = { name: 'mirt', ...(await timePeer('review.R', directory)) };
  recordResult({
    workload,
    interfaceName: 'library',
    ...(await timeStep('both', { examinees, items })),
    peer: { ...peer, target: 10 },
  });
  // mirt's M2 needs memory of the order of the fourth power of the item count, so the test is short.
  const modelFitSettings = { examinees: 5000, items: 40, categories: 2 };
  const modelFitDirectory = await getDataset('--examinees', 5000, '--items', 40, '--categories', 2);
  recordResult({
    workload: 'M2 (ours with the whole review), 5,000 × 40 right/wrong',
    interfaceName: 'library',
    ...(await timeStep('review', modelFitSettings)),
    peer: { ...(await timePeer('model-fit.R', modelFitDirectory)), name: 'mirt', target: 20 },
  });
  const command = [
    'review',
    join(directory, 'responses.csv'),
    '--calibration',
    join(directory, 'true-calibration.json'),
  ];
  recordResult({
    workload,
    interfaceName: 'command',
    ...(await timeCommand([...command, '--out', createOutputDirectory()])),
    peer,
  });
  recordResult({
    workload: 'compare three models with five folds, 20,000 × 40',
    interfaceName: 'command',
    ...(await timeCommand(['compare', join(directory, 'responses.csv'), '--out', createOutputDirectory()])),
  });
}
