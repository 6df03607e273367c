// TCP keep-alive misses a proxy or server that accepts bytes and never answers, and a query timeout would also end long
// queries that are healthy. So a silent connection is checked through another.
import type { Socket } from 'node:net';
import { setTimeout as sleep } from 'node:timers/promises';
import pg from 'pg';

const PROBES_PER_TIMEOUT = 8;
const REPLY_GRACE_MS = 1_000;

type ClientInternals = pg.ClientBase & { connection: { stream: Socket }; readyForQuery: boolean; processID: number };

/** Whether the backend `pid` is executing a statement. Undefined if the server cannot be asked. */
async function isBackendWorking(url: string, pid: number, timeoutMs: number): Promise<boolean | undefined> {
  const client = new pg.Client({ connectionString: url, connectionTimeoutMillis: timeoutMs, query_timeout: timeoutMs });
  client.on('error', () => {});
  try {
    await client.connect();
    const sql = `SELECT FROM pg_stat_activity WHERE pid = $1 AND pid <> pg_backend_pid()
      AND state NOT LIKE 'idle%' AND wait_event_type IS DISTINCT FROM 'Client'`;
    return (await client.query(sql, [pid])).rowCount === 1;
  } catch {
    return undefined;
  } finally {
    void client.end().catch(() => {});
  }
}

/**
 * Destroys the socket of `client` when a query has had no reply and the server is not working on it, or has had none
 * for `timeoutMs` and the server cannot be asked.
 *
 * @param isDirect Whether the client's process id is known to be the server's, and not a pooler's.
 */
export function detectStalls(client: pg.ClientBase, url: string, timeoutMs: number, isDirect: () => boolean): void {
  const internals = client as ClientInternals;
  const socket = internals.connection.stream;
  const intervalMs = timeoutMs / PROBES_PER_TIMEOUT;
  const countBytes = (): number => socket.bytesRead + socket.bytesWritten;
  let lastByteCount = 0;
  let silentSince = 0;

  async function checkConnection(): Promise<void> {
    if (socket.writableEnded) return void socket.destroy();
    if (internals.readyForQuery) return;
    if (countBytes() !== lastByteCount) silentSince = performance.now();
    lastByteCount = countBytes();
    const isWorking = isDirect() ? await isBackendWorking(url, internals.processID, intervalMs) : undefined;
    // The reply to a query that has just ended may still be in transit.
    if (isWorking === false) await sleep(Math.min(intervalMs, REPLY_GRACE_MS));
    if (countBytes() !== lastByteCount) return;
    if (isWorking) silentSince = performance.now();
    if (isWorking === false || performance.now() - silentSince >= timeoutMs)
      socket.destroy(new Error('The connection to Postgres stalled: a query had no reply.'));
    else socket.setTimeout(intervalMs);
  }

  socket.setTimeout(intervalMs).on('timeout', () => void checkConnection());
}
