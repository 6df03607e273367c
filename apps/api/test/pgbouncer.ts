import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { chmodSync, mkdtempDisposableSync, writeFileSync } from 'node:fs';
import { type AddressInfo, createServer } from 'node:net';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import pg from 'pg';
import { vi } from 'vitest';

async function findFreePort() {
  await using server = createServer().listen(0, '127.0.0.1');
  await once(server, 'listening');
  return (server.address() as AddressInfo).port;
}

/**
 * Starts PgBouncer in transaction mode before the database at `databaseUrl`. It discards the session's state after every
 * transaction if `resetSessions` is true, so that any reliance on that state fails.
 */
export async function startPgBouncer(databaseUrl: string, { resetSessions = true, poolSize = 4 } = {}) {
  const target = new URL(databaseUrl);
  const port = await findFreePort();
  const directory = mkdtempDisposableSync(join(tmpdir(), 'itemwise-pgbouncer-'));
  chmodSync(directory.path, 0o755);
  const password = target.password && `password=${decodeURIComponent(target.password)}`;
  const configPath = join(directory.path, 'pgbouncer.ini');
  const config = [
    '[databases]',
    `* = host=${target.hostname} port=${target.port || 5432} user=${target.username} ${password}`,
    '[pgbouncer]',
    'listen_addr = 127.0.0.1',
    `listen_port = ${port}`,
    'unix_socket_dir =',
    'auth_type = any',
    'pool_mode = transaction',
    `default_pool_size = ${poolSize}`,
    `server_reset_query_always = ${Number(resetSessions)}`,
  ];
  writeFileSync(configPath, config.join('\n'));
  // PgBouncer refuses to run as root.
  const userArgs = process.getuid?.() === 0 ? ['--user', 'nobody'] : [];
  const child = spawn('pgbouncer', ['--quiet', ...userArgs, configPath], {
    env: { PATH: `${process.env.PATH}:/usr/sbin` },
    stdio: 'inherit',
  });
  await once(child, 'spawn');
  const exited = once(child, 'exit');
  const url = Object.assign(new URL(databaseUrl), { host: `127.0.0.1:${port}` }).href;
  await vi.waitFor(() => new pg.Client(url).connect().then((client) => client.end()), 30_000);
  return {
    url,
    async [Symbol.asyncDispose]() {
      child.kill('SIGKILL');
      await exited;
      directory.remove();
    },
  };
}
