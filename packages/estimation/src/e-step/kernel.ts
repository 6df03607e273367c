/** Expected sufficient statistics. Those of disjoint sets of examinees are combined by adding their `flat` arrays. */
export interface AdditiveStatistics {
  flat: Float64Array;
}

/**
 * Computes the E-step for one chunk of examinees. There are four implementations: `StatisticKernel` for log-linear
 * items, `TableKernel` for any item model, `DomainKernel` for correlated domains, and `LatentClassKernel` for
 * attribute profiles.
 */
export interface EStepKernel<Input, Statistics extends AdditiveStatistics> {
  /** Returns newly allocated statistics. A kernel whose chunk can take long yields, and observes `signal`. */
  computeStatistics(input: Input, signal?: AbortSignal): Statistics | Promise<Statistics>;
}

/** The kernels of the consecutive chunks that one thread processes. */
export interface EStepPartition<Request, Input, Statistics extends AdditiveStatistics> {
  /** At least one. */
  readonly kernels: readonly EStepKernel<Input, Statistics>[];
  /** Computes, once per E-step, the input that all kernels share. `request` must be structured-cloneable. */
  prepareInput(request: Request): Input;
}
