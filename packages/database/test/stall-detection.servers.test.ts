import pg from 'pg';
import { expect, onTestFinished, test } from 'vitest';
import { FaultProxy } from '../../../bench/service/fault-proxy';
import { createServerPoolConfig } from '../src/server-connection';

test('a stalled connection fails its query and is replaced, and a slow query does not', async () => {
  const proxy = await FaultProxy.start(process.env.TEST_DATABASE_URL);
  const pool = new pg.Pool(createServerPoolConfig(`${proxy.url}?socket_timeout=2`, 'public')).on('error', () => {});
  onTestFinished(() => pool.end().then(() => proxy.close()));
  await pool.query('SELECT pg_sleep(3)');
  await proxy.stallConnections();
  await expect(pool.query('SELECT 1')).rejects.toThrow('stalled');
  expect((await pool.query('SELECT 1')).rowCount).toBe(1);
});
