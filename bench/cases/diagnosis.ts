// The classifiers beside CDM.
import { join } from 'node:path';
import type { DiagnosisOptions } from '@itemwise/library';
import { createOutputDirectory, getDataset, timeCommand, timeLibrary, timePeer, type Timing } from '../measure';
import { recordResult } from '../record';

const DINA = ['--attributes', '1,1,1,1,1,1,1', '--items', 35, '--rule', 'conjunctive', '--slippage', 0.15];

export default async function runSuite(): Promise<void> {
  const directory = await getDataset(...DINA, '--examinees', 100_000);
  const size = '100,000 × 35, 128 profiles';
  const timeClassifier = (settings: DiagnosisOptions): ReturnType<typeof timeLibrary> =>
    timeLibrary({ directory, settings }, async (itemwise, timed, { directory, settings }) => {
      const definition = await itemwise.readDefinition({ qMatrix: `${directory}/q-matrix.csv` });
      const responses = await itemwise.readResponses(`${directory}/responses.csv`, definition);
      const calibration =
        settings.classifier === 'gdd'
          ? (await itemwise.calibrate(responses, { standardErrors: false })).calibration
          : undefined;
      const model = await timed(() =>
        itemwise.fitDiagnosis(responses, definition, { ...settings, calibration, compare: false }),
      );
      await timed(() => itemwise.classify(responses, model));
      return { logLikelihood: model.logLikelihood };
    });
  recordResult({
    workload: `GDD, ${size}`,
    interfaceName: 'library',
    ...(await timeClassifier({ classifier: 'gdd' })),
    peer: { ...(await timePeer<Timing>('cdm.R', 'gdd', directory)), name: 'CDM::gdd', target: 20 },
    note: 'Itemwise also estimates the abilities, which CDM is given',
  });
  recordResult({
    workload: `DINA, ${size}`,
    interfaceName: 'library',
    ...(await timeClassifier({ rule: 'conjunctive', carelessness: false, priors: 'weak' })),
    peer: { ...(await timePeer<Timing>('cdm.R', 'dina', directory)), name: 'CDM::din', target: 20 },
    note: 'fit and classification; Itemwise with its weak prior',
  });
  recordResult({ workload: `The default diagnosis, ${size}`, interfaceName: 'library', ...(await timeClassifier({})) });

  const getInputArgs = (data: string): string[] => [
    join(data, 'responses.csv'),
    '--q-matrix',
    join(data, 'q-matrix.csv'),
  ];
  const small = getInputArgs(await getDataset('--attributes', '1,2,4', '--items', 35));
  const careless = getInputArgs(await getDataset('--attributes', '1,2,4', '--noise', 'person', '--examinees', 10_000));
  const optionDirectory = await getDataset('--attributes', '1,1,1,1,1', '--items', 20, '--q-rows', 'multi-mark');
  const commands: [work: string, args: string[]][] = [
    ['diagnose with both classifiers, 1,000 × 35, 30 profiles', ['diagnose', ...small]],
    [`diagnose with both classifiers, ${size}`, ['diagnose', ...getInputArgs(directory)]],
    ...['hamming', 'rule-space', 'ahm'].map((classifier): [string, string[]] => [
      `diagnose by ${classifier} alone, ${size}`,
      ['diagnose', ...getInputArgs(directory), '--classifier', classifier, '--compare', 'off'],
    ]),
    ['diagnose with levels of carelessness, 10,000 × 35, 30 profiles', ['diagnose', ...careless]],
    [
      'diagnose option by option, 1,000 × 20, 32 profiles',
      ['diagnose', ...getInputArgs(optionDirectory), '--items', join(optionDirectory, 'items.csv')],
    ],
    ['validate-q-matrix, 1,000 × 35, 30 profiles', ['validate-q-matrix', ...small]],
    [`validate-q-matrix, ${size}`, ['validate-q-matrix', ...getInputArgs(directory)]],
    ['design, 35 items, 128 profiles', ['design', ...getInputArgs(directory).slice(1)]],
  ];
  for (const [workload, args] of commands)
    recordResult({
      workload,
      interfaceName: 'command',
      ...(await timeCommand([...args, '--out', createOutputDirectory()])),
    });
}
