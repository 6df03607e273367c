import { Readable } from 'node:stream';
import { ProcessWorker } from '@itemwise/jobs';
import { FairSemaphore, resolveThreadFile, WorkerPool } from '@itemwise/parallel';
import { type Control, type Fault, InputError, type Message } from '@itemwise/schemas';
import type { Computations } from './programme.thread';

/** A worker that is idle for this long exits, which frees its memory. */
const IDLE_TIMEOUT_MS = 20_000;
/** A worker that holds more after a task exits too, unless API calls would wait the 0.3 seconds that another takes to start. */
const MAX_IDLE_BYTES = 300 * 1024 ** 2;
/** In each lane, how many further organisations are served at once while others hold every thread. */
const RESERVED_PERMITS = 4;

export type ComputationName = keyof Computations;

/** The computations of API calls queue in lanes, so that one kind never waits for another. */
type Lane = 'upload' | 'summary' | 'analysis';

/** A computation that is not listed is an `analysis`. */
const LANE_BY_COMPUTATION: Partial<Record<ComputationName, Lane | 'none'>> = {
  extractRecords: 'upload',
  readBatch: 'upload',
  readAnalysis: 'upload',
  mergeCorrection: 'upload',
  checkDiagnosisDefinition: 'upload',
  scoreRecord: 'summary',
  finishRun: 'summary',
  // Its caller holds a transaction, which must not wait in a queue.
  findAssemblyFault: 'none',
};

export interface ComputationRequest {
  name: ComputationName;
  input: unknown;
}

/** Structured cloning drops an error's class and fields, so these are returned as values. */
export type ComputationReply = { output: unknown } | { faults: Fault[] } | { isOutOfMemory: true };

/** A computation ran out of memory, or threw an error other than an `InputError`. */
export class ComputationError extends Error {
  constructor(
    readonly reason: Message & { code: 'computation-failed' | 'out-of-memory' },
    cause?: Error,
  ) {
    super(cause?.message ?? reason.code, { cause });
  }
}

export interface ComputationRunner {
  run<Name extends ComputationName>(
    name: Name,
    input: Parameters<Computations[Name]>[0],
    control?: Control,
    /** For a computation that streams part of its input. */
    chunks?: AsyncIterable<unknown> & Parameters<Computations[Name]>[2],
  ): Promise<Awaited<ReturnType<Computations[Name]>>>;
}

export interface ComputationPoolOptions {
  /** How many computations of each lane one organisation may have at once. */
  threads: number;
  /** The limit on the resident memory of each computation's process. */
  memoryLimitBytes: number;
  servesRequests: boolean;
}

type Pool = WorkerPool<ComputationRequest, ComputationReply>;

/** Runs computations off the event loop. Cancelling one ends its worker. `run` never queues: its caller has a slot. */
export class ComputationPool implements ComputationRunner {
  /** Reads uploads and performs tasks, so that a run reuses the memory that its upload has just needed. */
  private readonly mainPool: Pool;
  /** Separate, so that a cancelled analysis never ends the idle worker that the next upload would use. */
  private readonly analysisPool: Pool;
  private readonly lanes = new Map<Lane, FairSemaphore>();

  constructor(private readonly options: ComputationPoolOptions) {
    const { memoryLimitBytes, servesRequests } = options;
    const poolOptions = {
      file: resolveThreadFile('programme'),
      maxThreads: Infinity,
      idleTimeoutMs: IDLE_TIMEOUT_MS,
      createWorker: (file: string) => new ProcessWorker(file, memoryLimitBytes),
      maxIdleBytes: Math.min(servesRequests ? Infinity : MAX_IDLE_BYTES, memoryLimitBytes / 2),
    };
    this.mainPool = new WorkerPool(poolOptions);
    this.analysisPool = new WorkerPool(poolOptions);
  }

  run: ComputationRunner['run'] = (name, input, control = {}, chunks) =>
    this.runOnPool(this.mainPool, { name, input }, control, chunks);

  /** A runner for one API request. It queues fairly between organisations, and stops when `requestSignal` aborts. */
  createRequestRunner(organisationId: string, requestSignal: AbortSignal): ComputationRunner {
    return {
      run: (name, input, control, chunks) => {
        const lane = LANE_BY_COMPUTATION[name] ?? 'analysis';
        // A run's summary is stored, and other requests may be waiting for it.
        const signal = name === 'finishRun' ? undefined : requestSignal;
        const pool = lane === 'analysis' ? this.analysisPool : this.mainPool;
        const compute = (): Promise<never> => this.runOnPool(pool, { name, input }, { ...control, signal }, chunks);
        if (lane === 'none') return compute();
        const permits = { sharedPermits: this.options.threads, reservedPermits: RESERVED_PERMITS };
        const semaphore = this.lanes.getOrInsertComputed(lane, () => new FairSemaphore(permits));
        return semaphore.run(organisationId, compute, signal);
      },
    };
  }

  async close(): Promise<void> {
    await Promise.all([this.mainPool.close(), this.analysisPool.close()]);
  }

  private async runOnPool<Output>(
    pool: Pool,
    request: ComputationRequest,
    control: Control,
    chunks?: AsyncIterable<unknown>,
  ): Promise<Output> {
    const chunkStream = chunks && Readable.from(chunks, { highWaterMark: 1 });
    const reply = await pool
      .run(request, control, chunkStream)
      .catch((cause: NodeJS.ErrnoException): ComputationReply => {
        control.signal?.throwIfAborted();
        // An error in reading the chunks, such as a lost connection, is not the computation's.
        if (cause === chunkStream?.errored) throw cause;
        if (cause.code === 'ERR_WORKER_OUT_OF_MEMORY') return { isOutOfMemory: true };
        throw new ComputationError({ code: 'computation-failed', parameters: { detail: cause.message } }, cause);
      });
    if ('faults' in reply) throw new InputError(reply.faults);
    if ('output' in reply) return reply.output as Output;
    const limitMegabytes = Math.round(this.options.memoryLimitBytes / 1024 ** 2);
    throw new ComputationError({ code: 'out-of-memory', parameters: { limitMegabytes } });
  }
}
