import { addAbortListener, type EventEmitter } from 'node:events';
import { Worker } from 'node:worker_threads';
import type { Control } from '@itemwise/schemas';
import type { ChunkMessage, TaskMessage, TaskRequest } from './serve-tasks';

/** The part of `Worker` that a pool uses. */
export interface PoolWorker extends Pick<EventEmitter, 'on'> {
  /** May return a promise that resolves when the message has been written, which gives chunks backpressure. */
  postMessage(message: unknown): Promise<void> | void;
  ref(): void;
  unref(): void;
  terminate(): Promise<unknown>;
}

export interface WorkerPoolOptions {
  /** The path of a module that calls `serveTasks`, usually from `resolveThreadFile`. */
  file: string;
  maxThreads: number;
  /** Threads to start at once, so that their start-up overlaps the caller's own preparation. The default is 0. */
  initialThreads?: number;
  /** Cloned into each thread when it starts. */
  workerData?: unknown;
  /** A thread that is idle for this long exits, which frees its memory. By default, threads live until `close`. */
  idleTimeoutMs?: number;
  /** Starts a worker other than a thread, such as a `ProcessWorker`. */
  createWorker?(file: string): PoolWorker;
  /** A worker whose process has more resident memory after a task exits, so that the next task does not inherit it. */
  maxIdleBytes?: number;
}

interface PendingTask<Input, Output> {
  input: Input;
  control: Control;
  chunks?: AsyncIterable<unknown>;
  resolve(output: Output): void;
  reject(reason: unknown): void;
}

interface PoolThread<Input, Output> {
  worker: PoolWorker;
  task?: PendingTask<Input, Output>;
  idleTimer?: NodeJS.Timeout;
}

/**
 * Runs tasks in FIFO order on up to `maxThreads` threads, which start on demand. Each pool owns its threads, so a task
 * that opens a pool of its own cannot deadlock, and terminating its thread terminates the nested threads too.
 *
 * It uses `node:worker_threads` directly because the E-step opens a pool for a fit that lasts under a second: loading
 * a pool library in the caller and again in each thread would be a measurable part of that.
 */
export class WorkerPool<Input, Output> implements AsyncDisposable {
  private readonly threads = new Set<PoolThread<Input, Output>>();
  private readonly queue = new Set<PendingTask<Input, Output>>();
  private isClosed = false;

  constructor(private readonly options: WorkerPoolOptions) {
    for (let n = 0; n < (options.initialThreads ?? 0); n++) this.startThread();
  }

  /**
   * Runs one task. If a thread is available, `input` is posted before this returns, so the caller may then block.
   * Aborting `control.signal` dequeues the task or terminates its thread, and rejects with the signal's reason.
   * A thrown error arrives as a structured clone, without its subclass or custom fields. `chunks` are posted
   * one at a time while the task runs, so that neither side holds them all. An error from them rejects the task.
   */
  async run(input: Input, control: Control = {}, chunks?: AsyncIterable<unknown>): Promise<Output> {
    const { signal } = control;
    signal?.throwIfAborted();
    if (this.isClosed) throw new Error('The worker pool is closed.');
    const { promise, resolve, reject } = Promise.withResolvers<Output>();
    const task = { input, control, chunks, resolve, reject };
    const subscription = signal && addAbortListener(signal, () => this.cancelTask(task, signal.reason));
    this.queue.add(task);
    this.dispatchTasks();
    return promise.finally(() => subscription?.[Symbol.dispose]());
  }

  /** Rejects all queued and running tasks, and resolves when their threads have exited. */
  async close(): Promise<void> {
    this.isClosed = true;
    const reason = new Error('The worker pool is closed.');
    for (const task of this.queue) task.reject(reason);
    this.queue.clear();
    await Promise.all(Array.from(this.threads, (thread) => this.terminateThread(thread, reason)));
  }

  [Symbol.asyncDispose](): Promise<void> {
    return this.close();
  }

  private dispatchTasks(): void {
    for (const task of this.queue) {
      // Tasks that share an aborted signal are cancelled one at a time, and must not start in between.
      if (task.control.signal?.aborted) continue;
      const idleThread = this.threads.values().find((thread) => !thread.task);
      if (!idleThread && this.threads.size >= this.options.maxThreads) return;
      this.queue.delete(task);
      try {
        this.assignTask(idleThread ?? this.startThread(), task);
      } catch (error) {
        task.reject(error);
      }
    }
  }

  private assignTask(thread: PoolThread<Input, Output>, task: PendingTask<Input, Output>): void {
    void thread.worker.postMessage({ input: task.input, threads: task.control.threads } satisfies TaskRequest<Input>);
    thread.task = task;
    thread.worker.ref();
    clearTimeout(thread.idleTimer);
    if (task.chunks) this.postChunks(thread, task, task.chunks).catch((error) => this.cancelTask(task, error));
  }

  private async postChunks(
    thread: PoolThread<Input, Output>,
    task: PendingTask<Input, Output>,
    chunks: AsyncIterable<unknown>,
  ): Promise<void> {
    for await (const chunk of chunks) {
      if (thread.task !== task) return;
      await thread.worker.postMessage({ chunk } satisfies ChunkMessage);
    }
    if (thread.task === task) await thread.worker.postMessage({ chunk: null } satisfies ChunkMessage);
  }

  private startThread(): PoolThread<Input, Output> {
    const { file, workerData, createWorker } = this.options;
    const worker = createWorker?.(file) ?? new Worker(file, { workerData, execArgv: [] });
    const thread: PoolThread<Input, Output> = { worker };
    thread.worker
      .on('message', (message: TaskMessage<Output>) => this.handleMessage(thread, message))
      .on('error', (error) => void this.terminateThread(thread, error))
      .on('exit', (code) => void this.terminateThread(thread, new Error(`A worker thread exited with code ${code}.`)));
    this.threads.add(thread);
    this.markIdle(thread);
    return thread;
  }

  private handleMessage(thread: PoolThread<Input, Output>, message: TaskMessage<Output>): void {
    const { task } = thread;
    if (!task) return;
    if ('progress' in message) {
      try {
        task.control.onProgress?.(message.progress);
      } catch (error) {
        void this.terminateThread(thread, error);
      }
      return;
    }
    if ('error' in message) task.reject(message.error);
    else task.resolve(message.output);
    this.markIdle(thread);
    if (message.residentBytes > (this.options.maxIdleBytes ?? Infinity)) void this.terminateThread(thread);
    this.dispatchTasks();
  }

  /** An idle thread does not keep the process alive. */
  private markIdle(thread: PoolThread<Input, Output>): void {
    const { idleTimeoutMs } = this.options;
    thread.task = undefined;
    thread.worker.unref();
    if (idleTimeoutMs === undefined) return;
    thread.idleTimer = setTimeout(() => void this.terminateThread(thread), idleTimeoutMs).unref();
  }

  private cancelTask(task: PendingTask<Input, Output>, reason: unknown): void {
    this.queue.delete(task);
    task.reject(reason);
    for (const thread of this.threads) if (thread.task === task) void this.terminateThread(thread, reason);
  }

  /** Removes `thread` from the pool, and rejects its running task, if any, with `reason`. */
  private async terminateThread(thread: PoolThread<Input, Output>, reason?: unknown): Promise<void> {
    if (!this.threads.delete(thread)) return;
    clearTimeout(thread.idleTimer);
    thread.task?.reject(reason);
    thread.task = undefined;
    this.dispatchTasks();
    await thread.worker.terminate();
  }
}
