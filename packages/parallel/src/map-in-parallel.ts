import { reportProgressAndYield, type Control } from '@itemwise/schemas';
import { chooseThreadCount } from './threads';
import { WorkerPool, type WorkerPoolOptions } from './worker-pool';

export interface ParallelJob<Input, Output> extends Pick<WorkerPoolOptions, 'file' | 'workerData'> {
  /** The same computation as the thread module's, for the calling thread. */
  runTask(input: Input, control: Control): Output | Promise<Output>;
  /** The stage name in progress reports. */
  stage: string;
}

/**
 * Maps `inputs` to outputs in the same order, on up to `control.threads` threads. With one thread it runs on the
 * caller's. The reported fraction is the mean over all tasks. The first failure cancels the remaining tasks.
 */
export async function mapInParallel<Input, Output>(
  job: ParallelJob<Input, Output>,
  inputs: readonly Input[],
  control: Control = {},
): Promise<Output[]> {
  const { file, stage, workerData } = job;
  const threadCount = chooseThreadCount(inputs.length, control.threads);
  await using pool =
    threadCount > 1 ? new WorkerPool<Input, Output>({ file, maxThreads: threadCount, workerData }) : undefined;

  const outputs = new Array<Output>(inputs.length);
  const entries = inputs.entries();
  const runningFractions = new Float64Array(threadCount);
  let completedCount = 0;
  const computeFraction = (): number =>
    runningFractions.reduce((total, fraction) => total + fraction, completedCount) / inputs.length;

  // The lanes share one iterator, so each takes the next input when its task completes.
  async function runLane(lane: number): Promise<void> {
    const taskControl: Control = {
      signal: control.signal,
      threads: 1,
      onProgress({ fraction }) {
        runningFractions[lane] = fraction;
        control.onProgress?.({ stage, fraction: computeFraction() });
      },
    };
    for (const [index, input] of entries) {
      outputs[index] = await (pool ? pool.run(input, taskControl) : job.runTask(input, taskControl));
      runningFractions[lane] = 0;
      completedCount++;
      await reportProgressAndYield(control, stage, computeFraction());
    }
  }

  await Promise.all(Array.from({ length: threadCount }, (_, lane) => runLane(lane)));
  return outputs;
}
