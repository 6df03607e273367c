// The other models and sizes that a peer can fit, and scoring.
import { compareFit, createShapeArgs, FIVE_CATEGORIES, timePeerFit } from '../fitting';
import { getDataset, timeLibrary } from '../measure';
import { recordResult } from '../record';

export default async function runSuite(): Promise<void> {
  await compareFit('2PL, 50,000 × 100', 'graded', createShapeArgs(50_000, 100, '--categories', 2), { openmx: 20 });
  for (const model of ['graded', 'gpcm', 'pcm'] as const) {
    await compareFit(`${model}, 2,000 × 40`, model, createShapeArgs(2000, 40, '--categories', 5), { mirt: 10 });
  }
  await compareFit('Single choice, 2,000 × 40', 'single', createShapeArgs(2000, 40), { mirt: 10 });
  await compareFit('2PL, 2,000 × 40', 'graded', createShapeArgs(2000, 40, '--categories', 2), { mirt: 10 });

  const directory = await getDataset('--model', 'graded', ...FIVE_CATEGORIES);
  for (const estimator of ['eap', 'map', 'wle', 'ml'] as const) {
    const timing = await timeLibrary({ directory, estimator }, async (itemwise, timed, input) => {
      const responses = await itemwise.readResponses(`${input.directory}/responses.csv`);
      const { calibration } = await itemwise.calibrate(responses, { standardErrors: false });
      await timed(() => itemwise.score(responses, calibration, { estimator: input.estimator }));
      return {};
    });
    const peer =
      estimator === 'eap' ? { ...(await timePeerFit('mirt', 'graded', directory, 'eap')), target: 50 } : undefined;
    recordResult({
      workload: `${estimator.toUpperCase()} scores, graded, 100,000 × 40`,
      interfaceName: 'library',
      ...timing,
      peer,
    });
  }
}
