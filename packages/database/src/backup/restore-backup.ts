import { type Control, InputError } from '@itemwise/schemas';
import pg from 'pg';
import { type DatabaseLocation, runSchemaTransaction, withPool } from '../connection';
import {
  applyMigrations,
  findAppliedMigrations,
  lockMigrations,
  type Migration,
  readMigrations,
  RESTORE_MARKER_TABLE,
} from '../migrate';
import { type BackupHeader, type BackupTrailer, readBackupRecords, verifyBackupFile } from './backup-file';
import { type Column, describeTables, listCreatedNames, type Table } from './catalogue';

/** A service writes these as it starts, before anyone has used it. */
const START_UP_TABLES = ['Installation', 'Process', 'Session'];
/** The wire protocol counts a statement's parameters in 16 bits. */
const MAX_PARAMETERS = 32_767;
/**
 * The copy is a new installation, whose jobs cannot mix with the original's in one Redis. Its tasks' leases have
 * expired, so a worker queues them again.
 */
const DETACH_INSTALLATION_SQL = `
  DELETE FROM "Installation";
  DELETE FROM "Process";
  UPDATE "Task" SET "leaseUntil" = to_timestamp(0) WHERE state = 'running'`;

function quoteNames(names: string[]): string {
  return names.map((name) => pg.escapeIdentifier(name)).join(', ');
}

/** Returns the migrations that the backup's database had. Throws if this release lacks one. */
function matchMigrations(file: string, header: BackupHeader, migrations: Migration[]): Migration[] {
  return header.migrations.map(({ name, checksum }) => {
    const migration = migrations.find((candidate) => candidate.name === name && candidate.checksum === checksum);
    if (migration) return migration;
    const parameters = { migration: name, software: header.software };
    throw new InputError({ code: 'backup-migration-unknown', parameters, file });
  });
}

async function rejectUsedDatabase(client: pg.ClientBase, tables: Table[], isEmbedded: boolean): Promise<void> {
  const hasRows = async (source: string): Promise<boolean> =>
    (await client.query(`SELECT FROM ${source} LIMIT 1`)).rowCount !== 0;
  for (const { name } of tables) {
    if (!START_UP_TABLES.includes(name) && (await hasRows(pg.escapeIdentifier(name))))
      throw new InputError({ code: 'restore-target-not-empty', parameters: { table: name } });
  }
  if (!isEmbedded && (await hasRows(`"Process" WHERE "seenAt" > now() - interval '15 seconds'`)))
    throw new InputError({ code: 'restore-target-in-use' });
}

/** Drops what the migrations have created, unless it holds data. */
async function dropUnusedInstallation(client: pg.ClientBase, schema: string, isEmbedded: boolean): Promise<void> {
  const applied = await findAppliedMigrations(client, schema, readMigrations());
  if (applied.length === 0) return;
  const tables = await describeTables(client, applied);
  const tableNames = quoteNames(tables.map(({ name }) => name));
  // The first check rejects a database in use without blocking its queries. The second is free of races.
  await rejectUsedDatabase(client, tables, isEmbedded);
  await client.query(`LOCK ${tableNames}`);
  await rejectUsedDatabase(client, tables, isEmbedded);
  await client.query(`DROP TABLE _prisma_migrations, ${tableNames}`);
  await client.query(`DROP TYPE IF EXISTS ${quoteNames(listCreatedNames(applied, 'TYPE'))}`);
}

/** Tables refer to each other in cycles, so no order of loading satisfies them. Returns the SQL that adds them again. */
async function dropForeignKeys(client: pg.ClientBase, tables: Table[]): Promise<string> {
  const { rows } = await client.query<{ drop: string; add: string }>(
    `SELECT format('ALTER TABLE %s DROP CONSTRAINT %I;', conrelid::regclass, conname) AS drop,
       format('ALTER TABLE %s ADD CONSTRAINT %I %s;', conrelid::regclass, conname, pg_get_constraintdef(oid)) AS add
     FROM pg_constraint WHERE contype = 'f' AND conrelid = ANY($1::regclass[]) ORDER BY oid`,
    [tables.map(({ name }) => pg.escapeIdentifier(name))],
  );
  await client.query(rows.map(({ drop }) => drop).join(''));
  return rows.map(({ add }) => add).join('');
}

async function insertRows(client: pg.ClientBase, { name, columns }: Table, rows: (string | null)[][]): Promise<void> {
  const batchRowCount = Math.floor(MAX_PARAMETERS / columns.length);
  for (let start = 0; start < rows.length; start += batchRowCount) {
    const values: (string | Buffer | null)[] = [];
    const tuples = rows.slice(start, start + batchRowCount).map((row) => {
      const placeholders = row.map((value, index) => {
        values.push(value !== null && columns[index].type === 'bytea' ? Buffer.from(value, 'base64') : value);
        return `$${values.length}`;
      });
      return `(${placeholders.join(',')})`;
    });
    await client.query(
      `INSERT INTO ${pg.escapeIdentifier(name)} (${quoteNames(columns.map((column) => column.name))})
       OVERRIDING SYSTEM VALUE VALUES ${tuples.join(',')}`,
      values,
    );
  }
}

async function loadRows(
  client: pg.ClientBase,
  tables: Table[],
  file: string,
  { rowCount, sequences }: BackupTrailer,
  { signal, onProgress }: Control,
): Promise<void> {
  function throwCorrupt(detail: string): never {
    throw new InputError({ code: 'backup-corrupt', parameters: { detail }, file });
  }
  const findColumn = (table: string, column: string): Column =>
    tables.find(({ name }) => name === table)?.columns.find(({ name }) => name === column) ??
    throwCorrupt(`unknown column ${table}.${column}`);
  const addForeignKeysSql = await dropForeignKeys(client, tables);
  let table: Table | undefined;
  let loadedRowCount = 0;
  for await (const record of readBackupRecords(file, signal)) {
    signal?.throwIfAborted();
    if (record.type === 'table')
      table = { name: record.name, columns: record.columns.map((column) => findColumn(record.name, column)) };
    if (record.type !== 'rows') continue;
    await insertRows(client, table ?? throwCorrupt('rows before the first table'), record.rows);
    loadedRowCount += record.rows.length;
    onProgress?.({ stage: 'Restoring', fraction: loadedRowCount / rowCount });
  }
  if (loadedRowCount !== rowCount) throwCorrupt(`expected ${rowCount} rows; read ${loadedRowCount}`);
  await client.query(addForeignKeysSql);
  for (const { table: name, column, lastValue } of sequences)
    await client.query('SELECT setval($1, $2)', [findColumn(name, column).sequence, lastValue]);
}

/**
 * Restores `file` into a database that holds no Itemwise data, and applies the migrations that the backup lacks.
 * If it is interrupted, the database has no rows, and no service starts on it until a restore has succeeded.
 */
export async function restoreBackup(
  location: DatabaseLocation,
  file: string,
  control: Control = {},
): Promise<{ rowCount: number; createdAt: string }> {
  control.onProgress?.({ stage: 'Checking the backup', fraction: 0 });
  const backup = await verifyBackupFile(file, control.signal);
  const migrations = readMigrations();
  const backupMigrations = matchMigrations(file, backup, migrations);
  await withPool(location, async (pool, schema) => {
    // This commits first, because Postgres cannot use an enum value in the transaction that added it.
    await runSchemaTransaction(pool, schema, async (client) => {
      await lockMigrations(client);
      await dropUnusedInstallation(client, schema, 'directory' in location);
      await applyMigrations(client, schema, backupMigrations);
      await client.query(`CREATE TABLE IF NOT EXISTS ${RESTORE_MARKER_TABLE} ()`);
    });
    await runSchemaTransaction(pool, schema, async (client) => {
      await lockMigrations(client);
      // This fails if a concurrent restore has finished first.
      await client.query(`DROP TABLE ${RESTORE_MARKER_TABLE}`);
      await loadRows(client, await describeTables(client, backupMigrations), file, backup, control);
      await applyMigrations(client, schema, migrations);
      await client.query(DETACH_INSTALLATION_SQL);
      await client.query(`ANALYZE ${quoteNames((await describeTables(client, migrations)).map(({ name }) => name))}`);
      control.signal?.throwIfAborted();
    });
  });
  return { rowCount: backup.rowCount, createdAt: backup.createdAt };
}
