import { setTimeout as sleep } from 'node:timers/promises';
import type { AppRouter } from '@itemwise/api';
import { hasEnded, type Receipt, type RunView } from '@itemwise/schemas';
import { createTRPCClient, httpLink, type TRPCClient, TRPCClientError } from '@trpc/client';

const POLL_INTERVAL_MS = 200;

/** A service client for one token. `address` is called per request, because a restarted process has a new port. */
export class Client {
  readonly api: TRPCClient<AppRouter>;

  constructor(
    private readonly address: () => string,
    readonly token: string,
  ) {
    const link = httpLink({ url: '/trpc', fetch: (path, init) => this.send(String(path), init as RequestInit) });
    this.api = createTRPCClient<AppRouter>({ links: [link] });
  }

  private send(path: string, init: RequestInit = {}): Promise<Response> {
    const headers = { ...init.headers, authorization: `Bearer ${this.token}` };
    return fetch(this.address() + path, { ...init, headers, duplex: 'half' } as RequestInit);
  }

  /** Throws a `TRPCClientError` for an error status. */
  async request(path: string, init?: RequestInit): Promise<Response> {
    const response = await this.send(path, init);
    if (response.ok) return response;
    throw TRPCClientError.from(await response.json());
  }

  async upload(query: Record<string, string>, body: BodyInit): Promise<Receipt> {
    const init = { method: 'POST', headers: { 'content-type': 'application/octet-stream' }, body };
    return (await (await this.request(`/trpc/batches.upload?${new URLSearchParams(query)}`, init)).json()).result.data;
  }

  async downloadFile(runId: string, name: string): Promise<string> {
    return (await this.request(`/files/${runId}/${name}`)).text();
  }

  /** Waits for a run to end. */
  async waitForRun(runId: string | null, pollIntervalMs: number = POLL_INTERVAL_MS): Promise<RunView> {
    for (; ; await sleep(pollIntervalMs)) {
      const run = await this.api.runs.get.query({ runId: runId ?? '' });
      if (hasEnded(run.state)) return run;
    }
  }
}
