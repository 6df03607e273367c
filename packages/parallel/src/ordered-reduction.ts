import { WorkerPool } from './worker-pool';

/**
 * A repeated map-reduce over partitioned data. The caller holds the first partition, and each other partition stays on
 * a thread of its own. A partition consists of chunks, whose results are accumulated in chunk order, so a
 * floating-point sum is the same for any thread count.
 */
export class OrderedReducer<Partition, Request, ChunkResult> implements Disposable {
  private readonly pools: WorkerPool<Request, ChunkResult[]>[];

  /**
   * @param file The thread module, which reads its partition from `workerData` and returns a result per chunk.
   * @param remotePartitions The partitions after the caller's, in order.
   */
  constructor(file: string, remotePartitions: readonly Partition[]) {
    this.pools = remotePartitions.map(
      (workerData) => new WorkerPool({ file, maxThreads: 1, initialThreads: 1, workerData }),
    );
  }

  /** Sends `request` to the threads, runs `reduceLocal` meanwhile, and accumulates the remote chunks into its result. */
  async reduce<Total>(
    request: Request,
    reduceLocal: () => Total | Promise<Total>,
    accumulate: (total: Total, chunkResult: ChunkResult) => void,
    signal?: AbortSignal,
  ): Promise<Total> {
    const remoteResults = Promise.all(this.pools.map((pool) => pool.run(request, { signal })));
    const [total, partitions] = await Promise.all([Promise.try(reduceLocal), remoteResults]);
    for (const chunkResult of partitions.flat()) accumulate(total, chunkResult);
    return total;
  }

  /** Terminates the threads without waiting for them to exit. */
  close(): void {
    for (const pool of this.pools) void pool.close();
  }

  [Symbol.dispose](): void {
    this.close();
  }
}
