import { addInto } from '@itemwise/numerics';
import { OrderedReducer, resolveThreadFile, serveTasks } from '@itemwise/parallel';
import type { AdditiveStatistics, EStepPartition } from './kernel';

/** Serves one partition to an `EStepDriver`. Call it once, at the top level of a `NAME.thread.ts`. */
export function serveEStepPartition<Request, Input>(
  partition: EStepPartition<Request, Input, AdditiveStatistics>,
): void {
  serveTasks(async (request: Request) => {
    const input = partition.prepareInput(request);
    const chunkResults: Float64Array[] = [];
    for (const kernel of partition.kernels) chunkResults.push((await kernel.computeStatistics(input)).flat);
    return chunkResults;
  });
}

/** Runs E-step kernels on several threads. Chunks are summed in order, so the thread count changes no result. */
export class EStepDriver<Request, Input, Statistics extends AdditiveStatistics> implements Disposable {
  private readonly reducer: OrderedReducer<unknown, Request, Float64Array>;
  private readonly localPartition: EStepPartition<Request, Input, Statistics>;

  /**
   * @param threadName The `NAME` of the `NAME.thread.ts` that creates a partition from its `workerData`.
   * @param remoteWorkerData The `workerData` of each partition after the first, in order.
   * @param createLocalPartition Creates the first partition, which runs on the calling thread.
   */
  constructor(
    threadName: string,
    remoteWorkerData: readonly unknown[],
    createLocalPartition: () => EStepPartition<Request, Input, Statistics>,
  ) {
    this.reducer = new OrderedReducer(resolveThreadFile(threadName), remoteWorkerData);
    this.localPartition = createLocalPartition();
  }

  /** Returns the sum of all chunks' statistics. */
  run(request: Request, signal?: AbortSignal): Promise<Statistics> {
    const reduceLocal = async (): Promise<Statistics> => {
      const input = this.localPartition.prepareInput(request);
      const [firstKernel, ...otherKernels] = this.localPartition.kernels;
      const total = await firstKernel.computeStatistics(input, signal);
      for (const kernel of otherKernels) addInto(total.flat, (await kernel.computeStatistics(input, signal)).flat);
      return total;
    };
    return this.reducer.reduce(request, reduceLocal, (total, chunkResult) => addInto(total.flat, chunkResult), signal);
  }

  [Symbol.dispose](): void {
    this.reducer.close();
  }
}
