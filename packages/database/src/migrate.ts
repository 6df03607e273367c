import { createHash, randomUUID } from 'node:crypto';
import { readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { resolvePackagePath } from '@itemwise/package-paths';
import { InputError } from '@itemwise/schemas';
import pg from 'pg';
import { runSchemaTransaction } from './connection';
import { DEFAULT_SCHEMA } from './server-connection';

export interface Migration {
  name: string;
  sql: string;
  checksum: string;
}

/** Prisma's advisory lock and migration table are used, so that `prisma migrate` sees the same applied migrations. */
const MIGRATION_LOCK_KEY = 72707369;
const CREATE_MIGRATION_TABLE_SQL = `
  CREATE TABLE IF NOT EXISTS _prisma_migrations (
    id varchar(36) PRIMARY KEY,
    checksum varchar(64) NOT NULL,
    finished_at timestamptz,
    migration_name varchar(255) NOT NULL,
    logs text,
    rolled_back_at timestamptz,
    started_at timestamptz NOT NULL DEFAULT now(),
    applied_steps_count integer NOT NULL DEFAULT 0
  )`;
/** The SQLSTATE codes `duplicate_table` and `duplicate_object`. */
const DUPLICATE_NAME_CODES = ['42P07', '42710'];
/** In the first migration's `logs`, this marks an installation whose processes honour `?schema=`. */
const SCHEMA_MARKER = 'Opened in the schema that DATABASE_URL names.';

/** Exists from the start of a restore until it has succeeded. */
export const RESTORE_MARKER_TABLE = '_itemwise_unfinished_restore';

/** Reads this release's migrations, in order. */
export function readMigrations(directory: string = resolvePackagePath('prisma/migrations')): Migration[] {
  const names = readdirSync(directory).filter((name) => /^\d/.test(name));
  return names.sort().map((name) => {
    // A checkout on Windows may have converted the line endings.
    const sql = readFileSync(join(directory, name, 'migration.sql'), 'utf8').replaceAll('\r\n', '\n');
    return { name, sql, checksum: createHash('sha256').update(sql).digest('hex') };
  });
}

interface MigrationRecord {
  name: string;
  checksum: string;
  logs: string | null;
  isFinished: boolean;
}

async function readMigrationRecords(client: pg.ClientBase, schema: string): Promise<MigrationRecord[]> {
  // The catalogue is readable without privileges on `schema`.
  const { rowCount } = await client.query(
    `SELECT FROM pg_class c JOIN pg_namespace n ON n.oid = c.relnamespace
     WHERE n.nspname = $1 AND c.relname = '_prisma_migrations'
       AND (n.nspname = current_schema() OR has_schema_privilege(n.oid, 'USAGE') AND has_table_privilege(c.oid, 'SELECT'))`,
    [schema],
  );
  if (rowCount === 0) return [];
  const { rows } = await client.query<MigrationRecord>(
    `SELECT migration_name AS name, checksum, logs, finished_at IS NOT NULL AS "isFinished"
     FROM ${pg.escapeIdentifier(schema)}._prisma_migrations ORDER BY migration_name`,
  );
  return rows;
}

/** The first release ignored `?schema=`. Throws if its data is in `public`, where an empty `schema` would hide it. */
async function rejectIgnoredSchema(client: pg.ClientBase, schema: string, firstMigration: Migration): Promise<void> {
  const records = await readMigrationRecords(client, DEFAULT_SCHEMA);
  if (records.some(({ name, logs }) => name === firstMigration.name && logs !== SCHEMA_MARKER))
    throw new InputError({ code: 'installation-in-public-schema', parameters: { schema } });
}

/** Returns those of `migrations` that `schema` has. Throws if it records any other. */
export async function findAppliedMigrations(
  client: pg.ClientBase,
  schema: string,
  migrations: Migration[],
): Promise<Migration[]> {
  const records = await readMigrationRecords(client, schema);
  const applied = migrations.filter(({ name }) => records.some((record) => record.isFinished && record.name === name));
  if (applied.length === 0 && schema !== DEFAULT_SCHEMA) await rejectIgnoredSchema(client, schema, migrations[0]);
  for (const { name, checksum, isFinished } of records) {
    const migration = migrations.find((candidate) => candidate.name === name);
    if (!migration) {
      // A later release has all of our migrations, and its own sort after them.
      const mayBeLater = applied.length === migrations.length && applied.every((known) => known.name < name);
      const parameters = { schema, migration: name };
      throw new InputError(
        mayBeLater ? { code: 'unknown-later-migration', parameters } : { code: 'foreign-migration', parameters },
      );
    }
    if (isFinished && checksum !== migration.checksum)
      throw new InputError({ code: 'migration-edited', parameters: { migration: name } });
  }
  return applied;
}

export async function rejectUnfinishedRestore(client: pg.ClientBase): Promise<void> {
  const { rowCount } = await client.query(
    'SELECT FROM pg_tables WHERE schemaname = current_schema() AND tablename = $1',
    [RESTORE_MARKER_TABLE],
  );
  if (rowCount !== 0) throw new InputError({ code: 'restore-unfinished' });
}

/** Waits for other processes' migrations, and excludes them until the transaction ends. */
export async function lockMigrations(client: pg.ClientBase): Promise<void> {
  await client.query(`SELECT pg_advisory_xact_lock(${MIGRATION_LOCK_KEY})`);
}

/** Applies the pending `migrations`, in a transaction that has called `lockMigrations`. Returns their names. */
export async function applyMigrations(
  client: pg.ClientBase,
  schema: string,
  migrations: Migration[],
): Promise<string[]> {
  const applied = await findAppliedMigrations(client, schema, migrations);
  const pending = migrations.filter((migration) => !applied.includes(migration));
  if (applied.length === 0)
    await client.query(`CREATE SCHEMA IF NOT EXISTS ${pg.escapeIdentifier(schema)}; ${CREATE_MIGRATION_TABLE_SQL}`);
  for (const { name, sql, checksum } of pending) {
    await client.query(sql).catch((error: pg.DatabaseError) => {
      if (!DUPLICATE_NAME_CODES.includes(error.code ?? '')) throw error;
      throw new InputError({ code: 'schema-name-conflict', parameters: { schema, detail: error.message } });
    });
    await client.query(
      `INSERT INTO _prisma_migrations (id, checksum, migration_name, finished_at, applied_steps_count)
       VALUES ($1, $2, $3, now(), 1)`,
      [randomUUID(), checksum, name],
    );
  }
  await client.query('UPDATE _prisma_migrations SET logs = $1 WHERE migration_name = $2 AND logs IS NULL', [
    SCHEMA_MARKER,
    migrations[0].name,
  ]);
  return pending.map(({ name }) => name);
}

/** Applies the pending migrations in one transaction, and returns their names. */
export function migrateDatabase(
  pool: pg.Pool,
  schema: string = DEFAULT_SCHEMA,
  migrations: Migration[] = readMigrations(),
): Promise<string[]> {
  return runSchemaTransaction(pool, schema, async (client) => {
    await lockMigrations(client);
    await rejectUnfinishedRestore(client);
    return applyMigrations(client, schema, migrations);
  });
}
