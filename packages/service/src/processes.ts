// The registry of running processes, and of the queue backend that they must share.
import { randomUUID } from 'node:crypto';
import { hostname } from 'node:os';
import { type DatabaseClient, type Prisma, runTransaction, type Store } from '@itemwise/database';
import { startPeriodicTask } from '@itemwise/jobs';
import { SOFTWARE_VERSION } from '@itemwise/package-paths';
import { InputError } from '@itemwise/schemas';
import type { ServiceSettings } from './settings';

const HEARTBEAT_INTERVAL_MS = 5_000;

export function createLiveProcessFilter(): Prisma.ProcessWhereInput {
  return { seenAt: { gt: new Date(Date.now() - 3 * HEARTBEAT_INTERVAL_MS) } };
}

/** A queue's address, without its password. */
function describeQueueAddress({ redisUrl }: ServiceSettings): string {
  if (!redisUrl) return 'Postgres';
  const { hostname: host, port, pathname } = new URL(redisUrl);
  return `Redis at ${host === 'localhost' ? '127.0.0.1' : host}:${port || 6379}/${pathname.slice(1) || 0}`;
}

/**
 * Returns the installation's id, or throws if the database records another queue. An API that starts while nothing
 * else runs may record a new one.
 */
export function joinInstallation(
  { prisma, embedded }: Store,
  settings: ServiceSettings,
  isApi: boolean,
): Promise<string> {
  const queue = describeQueueAddress(settings);
  return runTransaction(prisma, async (tx: DatabaseClient) => {
    await tx.installation.createMany({ data: { queue }, skipDuplicates: true });
    // The data directory's lock guarantees that no other process uses an embedded database.
    if (embedded) await tx.process.deleteMany();
    const recorded = await tx.installation.findFirstOrThrow();
    if (recorded.queue === queue) return recorded.id;
    if (isApi && (await tx.process.count({ where: createLiveProcessFilter() })) === 0) {
      return (await tx.installation.update({ where: { one: true }, data: { queue } })).id;
    }
    throw new InputError({ code: 'queue-mismatch', parameters: { recordedQueue: String(recorded.queue), queue } });
  });
}

/** Sends heartbeats to the process registry until `unregister` is called. */
export function registerProcess(
  { prisma }: Store,
  { isWorker, threads }: { isWorker: boolean; threads: number },
  onError: (error: unknown) => void,
): { id: string; unregister(): Promise<void> } {
  const id = randomUUID();
  const create = { id, name: `${hostname()}:${process.pid}`, isWorker, threads, software: SOFTWARE_VERSION };
  const sendHeartbeat = async (): Promise<void> =>
    void (await prisma.process.upsert({ where: { id }, create, update: { seenAt: new Date() } }));
  const stop = startPeriodicTask(HEARTBEAT_INTERVAL_MS, sendHeartbeat, onError);
  return {
    id,
    async unregister() {
      await stop();
      await prisma.process.deleteMany({ where: { id } }).catch(onError);
    },
  };
}
