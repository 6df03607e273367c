import { once } from 'node:events';
import { mkdirSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { PGlite } from '@electric-sql/pglite';
import { migrateDatabase, readMigrations } from '../src/migrate';
import { createTemporaryDirectory } from '@itemwise/testing';
import pg from 'pg';
import { afterAll, beforeAll, expect, test } from 'vitest';
import { readTemplateArchive } from '../src/embedded/embedded-database';
import { createStreamFactory } from '../src/embedded/pglite-bridge';

let database: PGlite;
let connection: pg.PoolConfig;
let pool: pg.Pool;

beforeAll(async () => {
  database = await PGlite.create({ loadDataDir: readTemplateArchive() });
  connection = { stream: createStreamFactory(database), user: 'postgres' };
  pool = new pg.Pool(connection);
  await pool.query('CREATE TABLE note (n int PRIMARY KEY)');
});
afterAll(async () => {
  await pool.end();
  await database.close();
});

const readNotes = async () => (await pool.query('SELECT n FROM note ORDER BY n')).rows.map(({ n }) => n);

test('each concurrent query receives its own result or error', async () => {
  const divisors = Array.from({ length: 200 }, (_, k) => k % 7);
  const runDivision = (n: number) =>
    pool.query('SELECT 420 / $1::int AS q', [n]).then(
      ({ rows }) => rows[0].q,
      ({ code }) => code,
    );
  expect(await Promise.all(divisors.map(runDivision))).toEqual(divisors.map((n) => (n === 0 ? '22012' : 420 / n)));
});

test('a large binary value round-trips', async () => {
  const bytes = Buffer.from(Uint8Array.from({ length: 900_000 }, (_, k) => k * 31));
  expect((await pool.query('SELECT $1::bytea AS b', [bytes])).rows[0].b.equals(bytes)).toBe(true);
});

test('concurrent transactions commit and roll back independently', async () => {
  await Promise.all(
    Array.from({ length: 30 }, async (_, n) => {
      const client = await pool.connect();
      await client.query('BEGIN');
      await client.query('INSERT INTO note VALUES ($1)', [n]);
      await client.query(n % 3 === 0 ? 'COMMIT' : 'ROLLBACK');
      client.release();
    }),
  );
  expect(await readNotes()).toEqual([0, 3, 6, 9, 12, 15, 18, 21, 24, 27]);
});

test('destroying a connection rolls back its transaction and releases the session', async () => {
  const client = await pool.connect();
  await client.query('BEGIN; INSERT INTO note VALUES (99)');
  const pendingRead = readNotes();
  client.release(true);
  expect(await pendingRead).not.toContain(99);
});

test('a listener receives a notification from another connection', async () => {
  const listener = new pg.Client(connection);
  await listener.connect();
  await listener.query('LISTEN news');
  const notification = once(listener, 'notification');
  await pool.query("SELECT pg_notify('news', $1)", ['closed']);
  expect(await notification).toMatchObject([{ channel: 'news', payload: 'closed' }]);
  await listener.end();
});

test('migrations apply once and atomically, and reject a newer database or a changed checksum', async () => {
  const writeMigrations = (...scripts: string[]) => {
    const directory = createTemporaryDirectory();
    scripts.forEach((sql, k) => {
      mkdirSync(join(directory, `${k}_step`));
      writeFileSync(join(directory, `${k}_step`, 'migration.sql'), sql);
    });
    return readMigrations(directory);
  };
  const [first, second] = ['CREATE TABLE first ();\n', 'CREATE TABLE second ();\n'];
  await expect(migrateDatabase(pool, 'public', writeMigrations(first, 'NONSENSE'))).rejects.toThrow(/syntax/);
  const both = writeMigrations(first, second);
  expect(await Promise.all([migrateDatabase(pool, 'public', both), migrateDatabase(pool, 'public', both)])).toEqual(
    expect.arrayContaining([['0_step', '1_step'], []]),
  );
  expect(await migrateDatabase(pool, 'public', writeMigrations(first.replace('\n', '\r\n'), second))).toEqual([]);
  await expect(migrateDatabase(pool, 'public', writeMigrations(first))).rejects.toThrow(/later release/);
  await expect(migrateDatabase(pool, 'public', writeMigrations(first, 'CREATE TABLE other ()'))).rejects.toThrow(
    /was edited/,
  );
});
