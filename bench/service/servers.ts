// Private Postgres and Redis instances, from Debian's packages, for benchmarks and fault-injection tests.
import { type ChildProcess, execFile, spawn } from 'node:child_process';
import { randomInt } from 'node:crypto';
import { once } from 'node:events';
import { mkdtempSync, readdirSync, rmSync } from 'node:fs';
import { createServer } from 'node:net';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { promisify } from 'node:util';

const POSTGRES_VERSIONS = '/usr/lib/postgresql';

const execFileAsync = promisify(execFile);

/** Picks a port below the ephemeral range, so that no connection takes it while its server restarts. */
async function findFreePort(): Promise<number> {
  const port = randomInt(20_000, 32_000);
  const server = createServer().listen(port, '127.0.0.1');
  const isFree = await once(server, 'listening').then(Boolean, () => false);
  if (!isFree) return findFreePort();
  await once(server.close(), 'close');
  return port;
}

export function getPostgresProgramPath(name: string): string {
  return join(POSTGRES_VERSIONS, String(Math.max(...readdirSync(POSTGRES_VERSIONS).map(Number))), 'bin', name);
}

/** Postgres refuses to run as root. */
async function runAsPostgres(...command: string[]): Promise<string> {
  const [program, ...args] = process.getuid?.() === 0 ? ['runuser', '-u', 'postgres', '--', ...command] : command;
  return (await execFileAsync(program, args, { cwd: '/' })).stdout.trim();
}

export class Postgres {
  private running = false;

  private constructor(
    readonly directory: string,
    private readonly port: number,
  ) {}

  static async create(): Promise<Postgres> {
    const directory = await runAsPostgres('mktemp', '-d', '/tmp/itemwise-postgres.XXXXXX');
    const options = ['--username', 'itemwise', '--auth', 'trust', '--encoding', 'UTF8', '--no-sync'];
    await runAsPostgres(getPostgresProgramPath('initdb'), '--pgdata', directory, ...options);
    const postgres = new Postgres(directory, await findFreePort());
    await postgres.start();
    return postgres;
  }

  url(database: string = 'postgres'): string {
    return `postgresql://itemwise@127.0.0.1:${this.port}/${database}`;
  }

  private runPgCtl(...args: string[]): Promise<string> {
    return runAsPostgres(getPostgresProgramPath('pg_ctl'), ...args, '--pgdata', this.directory, '--wait', '--silent');
  }

  async start(): Promise<void> {
    this.running = true;
    const options = `-h 127.0.0.1 -p ${this.port} -k ${this.directory}`;
    await this.runPgCtl('start', '--log', join(this.directory, 'log'), '--options', options);
  }

  /** `immediate` is a crash: the next start recovers from the write-ahead log. */
  async stop(mode: 'fast' | 'immediate'): Promise<void> {
    if (this.running) await this.runPgCtl('stop', '--mode', mode);
    this.running = false;
  }

  async remove(): Promise<void> {
    await this.stop('immediate');
    rmSync(this.directory, { recursive: true, force: true });
  }
}

export class Redis {
  readonly url: string;
  private readonly directory = mkdtempSync(join(tmpdir(), 'itemwise-redis-'));
  private readonly socket = join(this.directory, 'socket');
  private child?: ChildProcess;

  private constructor(private readonly port: number) {
    this.url = `redis://127.0.0.1:${port}`;
  }

  static async create(): Promise<Redis> {
    const redis = new Redis(await findFreePort());
    await redis.start();
    return redis;
  }

  get pid(): number | undefined {
    return this.child?.pid;
  }

  /** Starts the server, which loads the snapshot of its last `SAVE`. */
  start(): Promise<void> {
    const { port, directory: dir, socket: unixsocket } = this;
    const settings = { bind: '127.0.0.1', port, dir, unixsocket, save: '', 'maxmemory-policy': 'noeviction' };
    const args = Object.entries(settings).flatMap(([name, value]) => [`--${name}`, String(value)]);
    const child = spawn('redis-server', args, { stdio: ['ignore', 'pipe', 'inherit'] });
    this.child = child;
    return new Promise((resolve, reject) => {
      let log = '';
      child.stdout.on('data', (chunk) => {
        log += chunk;
        if (/ready to accept connections/i.test(log)) resolve();
      });
      child.on('error', reject).on('close', () => reject(new Error(`Redis did not start:\n${log}`)));
    });
  }

  async sendCommand(name: 'FLUSHALL' | 'SAVE'): Promise<void> {
    await execFileAsync('redis-cli', ['-e', '-s', this.socket, name]);
  }

  async kill(): Promise<void> {
    if (this.child?.kill('SIGKILL')) await once(this.child, 'close');
  }

  async remove(): Promise<void> {
    await this.kill();
    rmSync(this.directory, { recursive: true, force: true });
  }
}
