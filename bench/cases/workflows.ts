// Whole jobs: `run`, a large window, a diagnosis with many profiles, and a G-DINA fit. Each is beside its reference.
import { join } from 'node:path';
import { timeBaselineCommand } from '../baseline';
import { createShapeArgs } from '../fitting';
import { createOutputDirectory, getDataset, timeCommand, timeLibrary, timePeer, type Timing } from '../measure';
import { recordResult } from '../record';
import { loadWindow, waitForSuccess, withInstallation } from '../service/installation';
import {
  EXAMINEES,
  formatLimitNote,
  formatSize,
  getGradedDataset,
  measureDuration,
  REPORTING,
} from '../service/large-window';
import { ProcessTreeMemory } from '../service/process-tree-memory';

function getDiagnosisDataset(attributeCount: number, ...args: (string | number)[]): Promise<string> {
  const attributes = Array(attributeCount).fill(1).join();
  return getDataset('--attributes', attributes, '--most-needs', 3, '--population', 'higher-order', ...args);
}

async function timeLocalRun(): Promise<void> {
  const directory = await getDataset(...createShapeArgs(200, 20));
  const inputs = [join(directory, 'responses.csv'), '--items', join(directory, 'items.csv')];
  const args = ['run', ...inputs, '--out', createOutputDirectory()];
  const timing = await timeCommand(args);
  recordResult({
    workload: 'run, 200 × 20',
    interfaceName: 'command',
    ...timing,
    peer: await timeBaselineCommand(args, 2),
    note: formatLimitNote(timing.megabytes ?? Infinity, 400, 'MB'),
  });
}

async function timeGdinaFit(): Promise<void> {
  const directory = await getDiagnosisDataset(5, '--rule', 'saturated', ...createShapeArgs(20_000, 30));
  const timing = await timeLibrary(directory, async (itemwise, timed, input) => {
    const definition = await itemwise.readDefinition({ qMatrix: `${input}/q-matrix.csv` });
    const responses = await itemwise.readResponses(`${input}/responses.csv`, definition);
    const { logLikelihood } = await timed(() =>
      itemwise.fitDiagnosis(responses, definition, {
        rule: 'saturated',
        priors: 'none',
        slopes: 'free',
        compare: false,
      }),
    );
    return { logLikelihood };
  });
  recordResult({
    workload: 'G-DINA, 20,000 × 30, five attributes',
    interfaceName: 'library',
    ...timing,
    peer: { ...(await timePeer('cdm.R', 'gdina', directory)), name: 'CDM::gdina', target: 20 },
  });
}

/** Times the computation of a run in one process, without the database. */
function timeAnalysis(directory: string): Promise<Timing> {
  return timeLibrary(directory, async (itemwise, timed, input) => {
    const definition = await itemwise.readDefinition({ items: `${input}/items.csv` });
    const responses = await itemwise.readResponses(`${input}/responses.csv`, definition);
    await timed(async () => {
      const { calibration } = await itemwise.calibrate(responses);
      const review = await itemwise.reviewTest(responses, calibration);
      const scores = await itemwise.score(responses, calibration);
      await itemwise.reportOutputs(await itemwise.prepareReport(responses, { calibration, review, scores }));
    });
    return undefined;
  });
}

async function timeLargeWindow(): Promise<void> {
  const directory = await getGradedDataset(EXAMINEES);
  const inProcess = await timeAnalysis(directory);
  await withInstallation(async ({ client, startWorker }) => {
    const worker = await startWorker();
    const { windowId } = await loadWindow(client, directory, REPORTING);
    using memory = new ProcessTreeMemory(worker.child.pid);
    const { seconds } = await measureDuration(async () =>
      waitForSuccess(client, await client.api.windows.close.mutate({ windowId })),
    );
    recordResult({
      workload: `close to stored results, ${formatSize(EXAMINEES)}`,
      interfaceName: 'API',
      seconds,
      megabytes: memory.peakTotal,
      peer: { name: 'the same in process', ...inProcess, target: 1 / 1.3 },
      note: [
        `the worker with its child processes, ${formatLimitNote(memory.peakTotal, 600, 'MB')}`,
        `the largest of them ${Math.round(memory.peakSingle)} MB`,
        `in process ${Math.round(inProcess.megabytes ?? NaN)} MB`,
      ].join('; '),
    });
  });
}

async function timeLargeDiagnosis(): Promise<void> {
  const directory = await getDiagnosisDataset(15, ...createShapeArgs(100_000, 60));
  const inputs = [join(directory, 'responses.csv'), '--q-matrix', join(directory, 'q-matrix.csv')];
  const args = ['diagnose', ...inputs, '--out', createOutputDirectory()];
  recordResult({
    workload: 'diagnose, 100,000 × 60, 32,768 profiles',
    interfaceName: 'command',
    ...(await timeCommand(args)),
    peer: await timeBaselineCommand(args, 5),
  });
}

export default async function runSuite(): Promise<void> {
  await timeLocalRun();
  await timeGdinaFit();
  await timeLargeWindow();
  await timeLargeDiagnosis();
}
