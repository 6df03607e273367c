// Drives a built command as its users do, so that the same code runs a released build and the current one.
import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { createInterface } from 'node:readline';
import { setTimeout as sleep } from 'node:timers/promises';
import { createTRPCUntypedClient, httpLink } from '@trpc/client';

const RUN_TIMEOUT_MS = 150_000;

export type Environment = Record<string, string>;
export type ApiClient = ReturnType<typeof createApiClient>;

/** The fields that the callers use. Responses are untyped, because each release has its own router type. */
export interface ApiResponse {
  id: string;
  runId: string;
  baselineRunId: string | null;
  state: string;
  secret: string;
  release: { id: string; runId: string } | null;
  flags: { key: string; code?: string; item?: string; message: string; acknowledged: boolean }[];
  entries: ApiResponse[];
}

/** Starts `command serve` on a free loopback port. Disposal sends SIGTERM, and waits for the process to exit. */
export async function startServiceProcess(command: string, environment: Environment) {
  const defaults = { ITEMWISE_PORT: '0', ITEMWISE_THREADS: '1', ITEMWISE_LOG_LEVEL: 'error' };
  const child = spawn(process.execPath, [command, 'serve'], {
    env: { ...defaults, ...environment },
    stdio: ['ignore', 'pipe', 'inherit'],
  });
  const exited = once(child, 'exit');
  for await (const line of createInterface(child.stdout)) {
    const url = /http:\/\/\S+/.exec(line)?.[0];
    if (!url) continue;
    return {
      url,
      child,
      exited,
      async [Symbol.asyncDispose]() {
        child.kill('SIGCONT');
        child.kill('SIGTERM');
        await exited;
      },
    };
  }
  throw new Error(`Expected "serve" to print its URL; it exited with code ${(await exited)[0]}.`);
}

export function createApiClient(url: string, token: string) {
  const headers = { authorization: `Bearer ${token}` };
  const client = createTRPCUntypedClient({ links: [httpLink({ url: `${url}/trpc`, headers })] });
  const query = async <Output = ApiResponse>(procedure: string, input?: unknown) =>
    (await client.query(procedure, input)) as Output;
  return {
    query,
    mutate: async (procedure: string, input: unknown) => (await client.mutation(procedure, input)) as ApiResponse,
    async download(path: string) {
      const response = await fetch(url + path, { headers });
      if (!response.ok) throw new Error(`Expected status 200 for ${path}; received ${response.status}.`);
      return Buffer.from(await response.arrayBuffer());
    },
    async waitForRun(runId: string, expectedState = 'succeeded') {
      const signal = AbortSignal.timeout(RUN_TIMEOUT_MS);
      for (;;) {
        const run = await query('runs.get', { runId });
        if (run.state === expectedState) return run;
        if (run.state !== 'queued' && run.state !== 'running') {
          throw new Error(`Expected the run state "${expectedState}"; received ${JSON.stringify(run)}.`);
        }
        await sleep(100, undefined, { signal });
      }
    },
  };
}
