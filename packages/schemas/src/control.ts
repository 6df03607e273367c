export interface Progress {
  /** A short description of the current stage. */
  stage: string;
  /** The completed proportion of the stage, from 0 to 1. */
  fraction: number;
}

/** Cancellation, progress reporting and thread count for a long computation. None of them changes a result. */
export interface Control {
  signal?: AbortSignal;
  onProgress?: (progress: Progress) => void;
  /** The maximum number of threads. By default, it depends on the size of the problem. */
  threads?: number;
}

/** Reports progress. If there is a `signal`, yields to the event loop, and throws if it has been aborted. */
export async function reportProgressAndYield(control: Control, stage: string, fraction: number): Promise<void> {
  control.onProgress?.({ stage, fraction });
  if (control.signal) await new Promise((resolve) => setImmediate(resolve));
  control.signal?.throwIfAborted();
}
