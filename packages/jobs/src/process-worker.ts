import { type ChildProcess, fork, type Serializable } from 'node:child_process';
import { EventEmitter } from 'node:events';
import type { Socket } from 'node:net';
import { getHeapStatistics } from 'node:v8';
import { type PoolWorker, resolveThreadFile } from '@itemwise/parallel';

/** What V8 and the watchdog write to standard error before they end the process. Neither has another channel. */
const OUT_OF_MEMORY_OUTPUT = /out of memory|invalid (array|table) (length|size)|invalid size/i;
const MAX_RETAINED_OUTPUT_LENGTH = 16_384;
/** Tasks allocate mostly typed arrays, which are outside the heap, so a larger young generation gains little. */
const SEMI_SPACE_MEGABYTES = 8;
/** glibc returns a freed block of this size to the system. By default its threshold rises, and freed arrays stay resident. */
const MMAP_THRESHOLD_BYTES = 64 * 1024;

/**
 * Runs a `serveTasks` module in a child process whose resident memory is limited. A thread's `resourceLimits` do not
 * cover ArrayBuffers or nested threads, and one large allocation beyond them aborts the whole process.
 */
export class ProcessWorker extends EventEmitter implements PoolWorker {
  private readonly child: ChildProcess;
  private readonly closed: Promise<unknown>;

  constructor(file: string, memoryLimitBytes: number) {
    super();
    const heapMegabytes = Math.ceil(Math.min(memoryLimitBytes, getHeapStatistics().heap_size_limit) / 1024 ** 2);
    this.child = fork(resolveThreadFile('process-host'), [file, String(memoryLimitBytes), String(process.pid)], {
      execArgv: [`--max-old-space-size=${heapMegabytes}`, `--max-semi-space-size=${SEMI_SPACE_MEGABYTES}`],
      env: { MALLOC_MMAP_THRESHOLD_: String(MMAP_THRESHOLD_BYTES), ...process.env },
      serialization: 'advanced',
      stdio: ['ignore', 'ignore', 'pipe', 'ipc'],
    });
    let output = '';
    this.child.stderr?.on('data', (chunk) => (output = (output + chunk).slice(-MAX_RETAINED_OUTPUT_LENGTH)));
    this.child.on('message', (message) => this.emit('message', message));
    this.child.on('error', (error) => this.emit('error', error));
    this.closed = new Promise((resolve) => this.child.once('close', resolve));
    this.child.once('close', (code, signal) => {
      const hint = signal === 'SIGKILL' ? ', which the operating system sends when it has too little memory' : '';
      const error = new Error(`A worker process exited with ${signal ?? `code ${code}`}${hint}.`);
      const isOutOfMemory = OUT_OF_MEMORY_OUTPUT.test(output);
      this.emit('error', isOutOfMemory ? Object.assign(error, { code: 'ERR_WORKER_OUT_OF_MEMORY' }) : error);
    });
  }

  postMessage(message: unknown): Promise<void> {
    const { promise, resolve } = Promise.withResolvers<undefined>();
    // A write fails only if the process has exited, which `close` reports with its cause.
    this.child.send(message as Serializable, () => resolve(undefined));
    return promise;
  }

  ref(): void {
    for (const handle of this.listHandles()) handle?.ref();
  }

  unref(): void {
    for (const handle of this.listHandles()) handle?.unref();
  }

  async terminate(): Promise<void> {
    this.ref();
    if (this.child.kill('SIGKILL')) await this.closed;
  }

  private listHandles(): (Pick<PoolWorker, 'ref' | 'unref'> | null | undefined)[] {
    return [this.child, this.child.channel, this.child.stderr as Socket | null];
  }
}
