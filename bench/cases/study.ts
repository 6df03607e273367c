// The whole of the GDD-P paper's study.
import { createOutputDirectory, timeCommand } from '../measure';
import { recordResult } from '../record';

export default async function runSuite(): Promise<void> {
  recordResult({
    workload: 'study gdd-p: 1,080 data sets, five classifiers',
    interfaceName: 'command',
    ...(await timeCommand(['study', 'gdd-p', '--out', createOutputDirectory()])),
    note: 'the target is 300 seconds',
  });
}
