import type { Store } from '@itemwise/database';
import { ACTIVE_RUN_STATES, type Queues } from '@itemwise/jobs';
import { QUEUE_NAMES } from '@itemwise/schemas';
import { Gauge, Histogram, Registry } from 'prom-client';
import { createLiveProcessFilter } from './processes';

export interface Metrics {
  registry: Registry;
  calls: Histogram<'procedure' | 'outcome'>;
  tasks: Histogram<'kind' | 'outcome'>;
}

/** Gauges describe the whole installation, and histograms this process. None names an organisation. */
export function createMetrics({ prisma }: Store, queues: Queues): Metrics {
  const registry = new Registry();
  const registers = [registry];
  // A gauge whose query fails reports NaN, so that the other metrics are still collected.
  const addGauge = (name: string, help: string, read: () => Promise<number>): Gauge =>
    new Gauge({
      name,
      help,
      registers,
      async collect() {
        this.set(await read().catch(() => NaN));
      },
    });

  addGauge('itemwise_workers', 'Workers that are running', () =>
    prisma.process.count({ where: { isWorker: true, ...createLiveProcessFilter() } }),
  );
  addGauge('itemwise_runs_active', 'Runs that have not ended', () =>
    prisma.run.count({ where: { state: ACTIVE_RUN_STATES } }),
  );
  addGauge('itemwise_runs_failed', 'Runs that failed and have not been retried', () =>
    prisma.run.count({ where: { state: 'failed' } }),
  );
  addGauge('process_resident_memory_bytes', "This process's memory", async () => process.memoryUsage.rss());
  registry.registerMetric(
    new Gauge({
      name: 'itemwise_queue_depth',
      help: 'Jobs in each queue',
      labelNames: ['queue', 'state'],
      registers: [],
      async collect() {
        for (const queue of QUEUE_NAMES) {
          const depth = await queues.getDepth(queue).catch(() => ({ waiting: NaN, active: NaN }));
          for (const [state, jobCount] of Object.entries(depth)) this.set({ queue, state }, jobCount);
        }
      },
    }),
  );
  return {
    registry,
    calls: new Histogram({
      name: 'itemwise_call_seconds',
      help: 'Time to answer a call',
      labelNames: ['procedure', 'outcome'],
      buckets: [0.01, 0.025, 0.05, 0.1, 0.25, 1, 10, 60],
      registers,
    }),
    tasks: new Histogram({
      name: 'itemwise_task_seconds',
      help: 'Time to do a task',
      labelNames: ['kind', 'outcome'],
      buckets: [0.1, 0.5, 1, 5, 15, 60, 300, 1_800],
      registers,
    }),
  };
}
