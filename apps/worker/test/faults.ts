// The faults of the fault test. Each takes a random value in [0, 1), which selects its target process or its duration.
import { setTimeout as sleep } from 'node:timers/promises';
import { FairSemaphore } from '@itemwise/parallel';
import type pg from 'pg';
import { expect } from 'vitest';
import type { ServiceProcess } from '../../../bench/service/processes';
import type { Postgres, Redis } from '../../../bench/service/servers';
import type { FaultProxy } from '../../../bench/service/fault-proxy';
import type { Fleet } from './fleet';

export const LEASE_SECONDS = 2;

export type Fault = (randomValue: number) => unknown;

/** Makes `faults` run one at a time. */
export function serializeFaults(faults: Record<string, Fault>): Record<string, Fault> {
  const mutex = new FairSemaphore({ sharedPermits: 1, reservedPermits: 0 });
  const serializeFault = (fault: Fault) => (randomValue: number) => mutex.run('', async () => fault(randomValue));
  return Object.fromEntries(Object.entries(faults).map(([name, fault]) => [name, serializeFault(fault)]));
}

export function createProcessFaults(fleet: Fleet, database: pg.Pool): Record<string, Fault> {
  async function listBusyPids() {
    const sql = `SELECT name FROM "Process" p JOIN "Task" t ON t."processId" = p.id WHERE t.state = 'running'`;
    const { rows } = await database.query(sql).catch(() => ({ rows: [] }));
    return rows.map(({ name }) => Number(name.split(':').at(-1)));
  }

  /** Returns a process that has started. For up to a second, it waits for one that `listPreferredPids` gives. */
  async function findTarget(
    members: ServiceProcess[],
    randomValue: number,
    listPreferredPids?: () => Promise<number[]>,
  ) {
    for (let attempt = 0; ; attempt++, await sleep(50)) {
      const pids = attempt < 20 ? await listPreferredPids?.() : undefined;
      const targets = members.filter(
        (member) => fleet.isAvailable(member) && (pids?.includes(member.child.pid) ?? true),
      );
      if (targets.length > 0) return targets[Math.floor(randomValue * targets.length)];
    }
  }
  const findWorker = (randomValue: number) => findTarget(fleet.workers, randomValue, listBusyPids);

  return {
    'kill a worker': async (randomValue) => fleet.stop(await findWorker(randomValue), 'SIGKILL'),
    'stop a worker': async (randomValue) => expect(await fleet.stop(await findWorker(randomValue), 'SIGTERM')).toBe(0),
    // The worker resumes after its lease has expired.
    async 'freeze a worker'(randomValue) {
      const { child } = await findWorker(randomValue);
      child.kill('SIGSTOP');
      await sleep(2_000 * LEASE_SECONDS);
      child.kill('SIGCONT');
    },
    'kill an API': async (randomValue) => fleet.stop(await findTarget(fleet.apis, randomValue), 'SIGKILL'),
  };
}

function createConnectionFaults(server: string, proxy: FaultProxy): Record<string, Fault> {
  return {
    [`cut the connections to ${server}`]: () => proxy.cutConnections(),
    [`stall the connections to ${server}`]: (randomValue) =>
      proxy.stallConnections(randomValue < 0.5 ? undefined : 2_000 * LEASE_SECONDS * (randomValue - 0.25)),
  };
}

export function createPostgresFaults(postgres: Postgres, proxy: FaultProxy): Record<string, Fault> {
  const restartPostgres = (mode: 'fast' | 'immediate') => async (randomValue: number) => {
    await postgres.stop(mode);
    await sleep(500 * randomValue);
    await postgres.start();
  };
  return {
    ...serializeFaults({ 'crash Postgres': restartPostgres('immediate'), 'restart Postgres': restartPostgres('fast') }),
    ...createConnectionFaults('Postgres', proxy),
    ...serializeFaults({ 'cut the connection after a COMMIT': () => proxy.cutAfterRequest('COMMIT\0') }),
  };
}

export function createRedisFaults(redis: Redis, proxy: FaultProxy): Record<string, Fault> {
  return {
    ...serializeFaults({
      'empty Redis': () => redis.sendCommand('FLUSHALL'),
      // It comes back with jobs that are done, and without those added since.
      async 'restart Redis'(randomValue) {
        await redis.sendCommand('SAVE');
        await sleep(300);
        await redis.kill();
        await sleep(500 * randomValue);
        await redis.start();
      },
    }),
    ...createConnectionFaults('Redis', proxy),
  };
}
