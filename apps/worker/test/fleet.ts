import { setTimeout as sleep } from 'node:timers/promises';
import pg from 'pg';
import { API_ARGS, type Environment, ServiceProcess, WORKER_ARGS } from '../../../bench/service/processes';
import type { Postgres } from '../../../bench/service/servers';

export async function executeQuery(postgres: Postgres, sql: string) {
  const client = new pg.Client(postgres.url());
  await client.connect();
  return (await client.query(sql).finally(() => client.end())).rows;
}

/** Keeps 2 APIs and 3 workers running, as a supervisor would. */
export class Fleet {
  readonly apis: ServiceProcess[] = [];
  readonly workers: ServiceProcess[] = [];
  /** Every process started so far. */
  readonly all: ServiceProcess[] = [];
  /** The last log lines of each process that started and then exited without a signal. */
  readonly crashes: string[] = [];
  private readonly signalled = new Set<ServiceProcess>();
  private readonly supervisors: Promise<void>[];
  private closing = false;
  private callCount = 0;

  constructor(private readonly environment: Environment) {
    this.supervisors = [
      ...[0, 1].map((index) => this.supervise(this.apis, index, API_ARGS)),
      ...[0, 1, 2].map((index) => this.supervise(this.workers, index, WORKER_ARGS)),
    ];
  }

  private async supervise(members: ServiceProcess[], index: number, args: string[]) {
    while (!this.closing) {
      const member = (members[index] = new ServiceProcess(args, this.environment));
      this.all.push(member);
      await member.exited;
      if ((await member.started) && !this.signalled.has(member)) this.crashes.push(member.lines.slice(-30).join('\n'));
    }
  }

  stop(member: ServiceProcess, signal: NodeJS.Signals) {
    this.signalled.add(member);
    return member.stop(signal);
  }

  /** Whether `member` has started, and has not been told to stop. */
  isAvailable(member: ServiceProcess) {
    return member.url !== '' && !this.signalled.has(member);
  }

  /** Selects an available API round-robin, as a load balancer would. */
  getNextUrl = () => {
    const available = this.apis.filter((api) => this.isAvailable(api));
    if (available.length === 0) throw new Error('No API is up.');
    return available[this.callCount++ % available.length].url;
  };

  /** Waits until every process is up. */
  async waitUntilReady() {
    while (![...this.apis, ...this.workers].every(({ url }) => url)) await sleep(50);
  }

  async close() {
    this.closing = true;
    await Promise.all([...this.all.map((member) => this.stop(member, 'SIGKILL')), ...this.supervisors]);
  }
}
