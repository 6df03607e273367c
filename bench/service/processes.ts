// The built command's `serve` and `worker`, as real processes.
import { type ChildProcess, spawn } from 'node:child_process';
import { createInterface } from 'node:readline';
import { COMMAND, runProcess } from '../measure';

export type Environment = Record<string, string>;

export const SERVE_ARGS = ['serve', '--port', '0'];
export const API_ARGS = [...SERVE_ARGS, '--no-worker'];
export const WORKER_ARGS = ['worker', '--port', '0'];

/** Removes inherited service settings, so that the process connects only to the servers in `environment`. */
function isolateEnvironment(environment: Environment): NodeJS.ProcessEnv {
  const serviceVariables = Object.keys(process.env).filter((name) =>
    /^(ITEMWISE_|DATABASE_URL|REDIS_URL|PG)/.test(name),
  );
  return { ...process.env, ...Object.fromEntries(serviceVariables.map((name) => [name, undefined])), ...environment };
}

export class ServiceProcess {
  /** Empty before start-up and after exit. */
  url = '';
  /** All lines of stdout and stderr. */
  readonly lines: string[] = [];
  /** Resolves to true at start-up, or to false if the process exits first. */
  readonly started: Promise<boolean>;
  /** Its exit code, or the signal that ended it. */
  readonly exited: Promise<number | string>;
  readonly child: ChildProcess;

  constructor(args: string[], environment: Environment) {
    const child = spawn(process.execPath, [COMMAND, ...args], {
      env: isolateEnvironment(environment),
      stdio: ['ignore', 'pipe', 'pipe'],
    });
    this.child = child;
    this.exited = new Promise((resolve) =>
      child.on('close', (code, signal) => {
        this.url = '';
        resolve(signal ?? Number(code));
      }),
    );
    this.started = new Promise((resolve) => {
      void this.exited.then(() => resolve(false));
      for (const input of [child.stdout, child.stderr]) {
        createInterface({ input }).on('line', (line) => {
          this.lines.push(line);
          if (!line.includes('"msg":"started"')) return;
          this.url = (JSON.parse(line) as { url: string }).url;
          resolve(true);
        });
      }
    });
  }

  async waitUntilReady(): Promise<this> {
    if (await this.started) return this;
    throw new Error(`The process did not start:\n${this.lines.join('\n')}`);
  }

  stop(signal: NodeJS.Signals = 'SIGTERM'): Promise<number | string> {
    this.child.kill(signal);
    return this.exited;
  }
}

/** An admin's token. */
export async function createAdminToken(environment: Environment, organisation: string = 'Default'): Promise<string> {
  const args = [COMMAND, 'token', 'create', '--role', 'admin', '--organisation', organisation];
  return (await runProcess(process.execPath, args, isolateEnvironment(environment))).output.trim();
}
