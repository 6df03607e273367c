import { type Consumer, findStarvedTaskId, startPeriodicTask } from '@itemwise/jobs';
import type { QueueName } from '@itemwise/schemas';
import type { Runtime } from '@itemwise/service';

const RESERVED_SLOTS = 4;
const POLL_INTERVAL_MS = 250;

/**
 * Consumes a queue with `threads` slots. BullMQ never pre-empts a job, so while those are all busy, `RESERVED_SLOTS`
 * more take tasks directly from Postgres, for organisations that have none running.
 */
export function consumeFairly(
  { queues, serviceContext, settings, warn }: Runtime,
  name: QueueName,
  handleTask: (taskId: string) => Promise<void>,
): Consumer {
  let sharedCount = 0;
  let reservedCount = 0;
  let isClosing = false;
  const consumer = queues.consume(name, settings.threads, (taskId) => {
    sharedCount++;
    return handleTask(taskId).finally(() => sharedCount--);
  });

  async function startStarvedTask(): Promise<void> {
    if (sharedCount < settings.threads || reservedCount >= RESERVED_SLOTS) return;
    const taskId = await findStarvedTaskId(serviceContext.database.prisma, name);
    if (!taskId || isClosing) return;
    reservedCount++;
    void handleTask(taskId).finally(() => reservedCount--);
  }

  const stopPolling = startPeriodicTask(POLL_INTERVAL_MS, startStarvedTask, warn);
  return {
    async close() {
      isClosing = true;
      await Promise.all([consumer.close(), stopPolling()]);
    },
  };
}
