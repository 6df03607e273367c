import type { Store, TaskKind } from '@itemwise/database';
import { QUEUE_NAMES, type QueueName } from '@itemwise/schemas';
import {
  type BackendFactory,
  createRedisBackend,
  type FlowNestedLeafJob,
  FlowProducer,
  type IQueueBackend,
  Queue,
  Worker,
} from 'bullmq';
import { Redis } from 'ioredis';
import { type Dispatch, type Job, QUEUE_BY_TASK_KIND } from './dispatch';
import { openPostgresBackend } from './postgres-backend';
import { settlesWithin } from './timers';

const CLOSE_TIMEOUT_MS = 3_000;
const CONNECT_TIMEOUT_MS = 30_000;
/** Longer than the 10 seconds for which BullMQ may block on a connection. */
const MAX_REDIS_TIMEOUT_MS = 15_000;
/** BullMQ's limit. */
const MAX_PRIORITY = 2 ** 21 - 1;
/** States of a job that is pending or active. */
const LIVE_STATES = ['waiting', 'prioritized', 'delayed', 'active'];

/** The backend-specific part of the queues: Redis or Postgres. */
interface Backend {
  factory: BackendFactory<IQueueBackend, unknown>;
  producerConnection: unknown;
  workerConnection: unknown;
  isConnected(): boolean;
  close(): Promise<void>;
}

/** A Redis connection that has awaited a reply for this long has stalled, and is replaced. */
function getRedisTimeoutMs(leaseSeconds: number): number {
  return Math.min(MAX_REDIS_TIMEOUT_MS, 2_000 * leaseSeconds);
}

async function connectRedisBackend(url: string, { leaseSeconds, onError }: QueueOptions): Promise<Backend> {
  const socketTimeout = getRedisTimeoutMs(leaseSeconds);
  // While Redis is unavailable, producers fail fast and rely on recovery, and workers retry.
  const producer = new Redis(url, {
    enableOfflineQueue: false,
    maxRetriesPerRequest: 1,
    commandTimeout: 10_000,
    socketTimeout,
  });
  const worker = new Redis(url, { maxRetriesPerRequest: null, lazyConnect: true, socketTimeout });
  const close = async (): Promise<void> => [producer, worker].forEach((client) => client.disconnect());
  for (const client of [producer, worker]) client.on('error', onError);
  if (!(await settlesWithin(CONNECT_TIMEOUT_MS, new Promise((resolve) => producer.once('ready', resolve))))) {
    await close();
    throw new Error(`Redis at ${new URL(url).host} did not answer within ${CONNECT_TIMEOUT_MS / 1000} seconds.`);
  }
  const isConnected = (): boolean => producer.status === 'ready';
  return {
    factory: createRedisBackend as Backend['factory'],
    producerConnection: producer,
    workerConnection: worker,
    isConnected,
    close,
  };
}

async function connectPostgresBackend(database: Store): Promise<Backend> {
  const { pool, factory } = await openPostgresBackend(database);
  const close = (): Promise<void> => pool.end();
  return {
    factory: factory as Backend['factory'],
    producerConnection: pool,
    workerConnection: pool,
    isConnected: () => true,
    close,
  };
}

export interface QueueOptions {
  database: Store;
  redisUrl?: string;
  /** The key prefix that isolates installations in one Redis. */
  prefix: string;
  leaseSeconds: number;
  onError(error: Error): void;
}

export interface Consumer {
  /** Stops fetching jobs, and resolves when the active jobs have finished. */
  close(): Promise<void>;
}

type AnyQueue = Queue<unknown, void, string, unknown, void, string, IQueueBackend, unknown>;

/** The BullMQ queues. A job contains only a task id, and is removed when it finishes. */
export class Queues {
  private readonly queues: Record<QueueName, AnyQueue>;
  private readonly flows: FlowProducer<IQueueBackend, unknown>;

  private constructor(
    private readonly backend: Backend,
    private readonly options: QueueOptions,
  ) {
    const { prefix, onError } = options;
    const shared = { connection: backend.producerConnection, prefix };
    const createQueue = (name: QueueName): AnyQueue => new Queue(name, shared, backend.factory);
    this.queues = { calibration: createQueue('calibration'), scoring: createQueue('scoring') };
    this.flows = new FlowProducer(shared, backend.factory);
    this.flows.on('error', onError);
    for (const name of QUEUE_NAMES) this.queues[name].on('error', onError);
  }

  static async open(options: QueueOptions): Promise<Queues> {
    const { redisUrl, database } = options;
    const queues = new Queues(
      await (redisUrl ? connectRedisBackend(redisUrl, options) : connectPostgresBackend(database)),
      options,
    );
    await Promise.all([queues.flows, ...Object.values(queues.queues)].map((client) => client.waitUntilReady()));
    return queues;
  }

  async add({ jobs, parent }: Dispatch): Promise<void> {
    const toFlowNode = ({ id, taskId, kind, priority, delayMs }: Job): FlowNestedLeafJob => ({
      name: kind,
      queueName: QUEUE_BY_TASK_KIND[kind],
      data: { taskId },
      opts: {
        jobId: id,
        priority: Math.min(priority, MAX_PRIORITY),
        delay: delayMs,
        removeOnComplete: true,
        removeOnFail: true,
        removeDependencyOnFailure: true,
      },
    });
    const children = jobs.map(toFlowNode);
    if (parent) await this.flows.add({ ...toFlowNode(parent), children });
    else if (children.length > 0) await this.flows.addBulk(children);
  }

  async hasLiveJob(kind: TaskKind, jobId: string): Promise<boolean> {
    return LIVE_STATES.includes(await this.queues[QUEUE_BY_TASK_KIND[kind]].getJobState(jobId));
  }

  /** Counts the queue's waiting and active jobs. */
  async getDepth(name: QueueName): Promise<{ waiting: number; active: number }> {
    const { waiting, prioritized, active } = await this.queues[name].getJobCounts('waiting', 'prioritized', 'active');
    return { waiting: waiting + prioritized, active };
  }

  async isReachable(): Promise<boolean> {
    return this.backend.isConnected() && this.getDepth('scoring').then(Boolean, () => false);
  }

  consume(name: QueueName, concurrency: number, handleTask: (taskId: string) => Promise<void>): Consumer {
    const { leaseSeconds } = this.options;
    const leaseMs = leaseSeconds * 1000;
    const worker = new Worker<{ taskId: string }, void, string, IQueueBackend, number, unknown>(
      name,
      ({ data }) => handleTask(data.taskId),
      {
        connection: this.backend.workerConnection,
        prefix: this.options.prefix,
        concurrency,
        lockDuration: leaseMs,
        stalledInterval: leaseMs,
        // Postgres limits a task's attempts, so the queue's own limit is effectively disabled.
        maxStalledCount: 1_000,
        runRetryDelay: 1_000,
        // An idle worker blocks for this many seconds, which must not look like a stall.
        drainDelay: getRedisTimeoutMs(leaseSeconds) / 3_000,
      },
      this.backend.factory,
    );
    return worker.on('error', this.options.onError);
  }

  async close(): Promise<void> {
    await settlesWithin(
      CLOSE_TIMEOUT_MS,
      Promise.all([this.flows, ...Object.values(this.queues)].map((client) => client.close())),
    );
    await settlesWithin(CLOSE_TIMEOUT_MS, this.backend.close());
  }
}
