import { Readable } from 'node:stream';
import { parentPort } from 'node:worker_threads';
import type { Control, Progress } from '@itemwise/schemas';

/**
 * Computes one task. On a pool thread `control` has no `signal`, since cancellation terminates the thread. `chunks`
 * yields those that were passed to `WorkerPool.run`.
 */
export type TaskHandler<Input, Output> = (
  input: Input,
  control: Control,
  chunks: AsyncIterable<unknown>,
) => Output | Promise<Output>;

/** The message from a `WorkerPool` to one of its threads. */
export interface TaskRequest<Input> {
  input: Input;
  threads?: number;
}

/** Follows the `TaskRequest` of a task that has chunks. The last one's `chunk` is null. */
export interface ChunkMessage {
  chunk: unknown;
}

/** The messages from a thread to its `WorkerPool`: any number of progress updates, then an output or an error. */
export type TaskMessage<Output> =
  { progress: Progress } | (({ output: Output } | { error: unknown }) & { residentBytes: number });

/** Within a stage, a smaller change in the completed fraction is not sent to the parent thread. */
const MIN_PROGRESS_INCREMENT = 0.005;

/** Runs `handler` on each task that a `WorkerPool` sends. Call it once, at the top level of a `NAME.thread.ts`. */
export function serveTasks<Input, Output>(handler: TaskHandler<Input, Output>): void {
  // A `ProcessWorker` has an IPC channel instead of a port.
  const postMessage = (message: TaskMessage<Output>): void =>
    parentPort ? parentPort.postMessage(message) : void process.send?.(message);

  let chunks: Readable;

  async function handleRequest({ input, threads }: TaskRequest<Input>): Promise<void> {
    chunks = new Readable({ objectMode: true, read() {} });
    let lastSent: Progress | undefined;
    const onProgress = (progress: Progress): void => {
      const increment = progress.stage === lastSent?.stage ? Math.abs(progress.fraction - lastSent.fraction) : 1;
      if (increment < MIN_PROGRESS_INCREMENT && progress.fraction < 1) return;
      lastSent = progress;
      postMessage({ progress });
    };
    try {
      postMessage({
        output: await handler(input, { threads, onProgress }, chunks),
        residentBytes: process.memoryUsage.rss(),
      });
    } catch (error) {
      postMessage({ error, residentBytes: process.memoryUsage.rss() });
    }
  }

  (parentPort ?? process).on('message', (message: TaskRequest<Input> | ChunkMessage) =>
    'chunk' in message ? chunks.push(message.chunk) : void handleRequest(message),
  );
}
