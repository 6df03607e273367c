import { existsSync, statSync } from 'node:fs';
import { mkdtempDisposable, rename, writeFile } from 'node:fs/promises';
import { dirname, join } from 'node:path';
import { SOFTWARE_VERSION } from '@itemwise/package-paths';
import { type Control, InputError } from '@itemwise/schemas';
import pg from 'pg';
import { type DatabaseLocation, runSchemaTransaction, withPool } from '../connection';
import { findAppliedMigrations, readMigrations, rejectUnfinishedRestore } from '../migrate';
import { syncDirectory } from '../sync-directory';
import {
  BACKUP_FORMAT,
  BACKUP_FORMAT_VERSION,
  type BackupRecord,
  type BackupTrailer,
  writeBackupFile,
} from './backup-file';
import { describeTables, type Table } from './catalogue';

const MAX_BATCH_BYTES = 2 * 1024 ** 2;
const MAX_BATCH_ROWS = 1_000;

export interface BackupOptions extends Control {
  /** Whether to replace an existing file. */
  overwrite?: boolean;
}

/** Returns how many of the table's largest row fit in `MAX_BATCH_BYTES`. Neither size function reads TOASTed values. */
async function computeBatchRowCount(client: pg.ClientBase, { name, columns }: Table): Promise<number> {
  const sizes = columns.map(({ name: column, type }) => {
    const sizeFunction = type === 'text' || type === 'bytea' ? 'octet_length' : 'pg_column_size';
    return `coalesce(${sizeFunction}(${pg.escapeIdentifier(column)}), 0)`;
  });
  const { rows } = await client.query<{ bytes: number | null }>(
    `SELECT max(${sizes.join(' + ')}) AS bytes FROM ${pg.escapeIdentifier(name)}`,
  );
  return Math.min(MAX_BATCH_ROWS, Math.ceil(MAX_BATCH_BYTES / (rows[0].bytes ?? 1)));
}

async function* readRowBatches(client: pg.ClientBase, table: Table): AsyncGenerator<(string | null)[][]> {
  const text = `FETCH ${await computeBatchRowCount(client, table)} FROM backup_rows`;
  const columns = table.columns.map(({ name, type }) => pg.escapeIdentifier(name) + (type === 'bytea' ? '' : '::text'));
  await client.query(
    `DECLARE backup_rows NO SCROLL CURSOR FOR SELECT ${columns.join(', ')} FROM ${pg.escapeIdentifier(table.name)}`,
  );
  for (;;) {
    const { rows } = await client.query<(string | Buffer | null)[]>({ text, rowMode: 'array' });
    if (rows.length === 0) break;
    yield rows.map((row) => row.map((value) => (Buffer.isBuffer(value) ? value.toString('base64') : value)));
  }
  await client.query('CLOSE backup_rows');
}

/** A sequence is outside the snapshot, so its value is at least that of any row in it. */
async function readSequences(client: pg.ClientBase, tables: Table[]): Promise<BackupTrailer['sequences']> {
  const sequences: BackupTrailer['sequences'] = [];
  for (const { name: table, columns } of tables) {
    for (const { name: column, sequence } of columns.filter((candidate) => candidate.sequence !== null)) {
      const { rows } = await client.query<{ last_value: string }>(`SELECT last_value FROM ${sequence} WHERE is_called`);
      if (rows.length > 0) sequences.push({ table, column, lastValue: rows[0].last_value });
    }
  }
  return sequences;
}

/** Writes one snapshot of the database, at whichever migration it has reached. Returns the number of rows. */
async function writeSnapshot(client: pg.ClientBase, schema: string, path: string, control: Control): Promise<number> {
  await client.query('SET TRANSACTION ISOLATION LEVEL REPEATABLE READ, READ ONLY');
  await rejectUnfinishedRestore(client);
  const migrations = await findAppliedMigrations(client, schema, readMigrations());
  if (migrations.length === 0) throw new InputError({ code: 'no-installation', parameters: { schema } });
  const tables = await describeTables(client, migrations);
  // A migration must wait, because a table that it rewrites looks empty to an earlier snapshot.
  await client.query(`LOCK ${tables.map(({ name }) => pg.escapeIdentifier(name)).join(', ')} IN ACCESS SHARE MODE`);
  let rowCount = 0;
  async function* readRecords(): AsyncGenerator<BackupRecord> {
    for (const [index, table] of tables.entries()) {
      control.onProgress?.({ stage: 'Writing the backup', fraction: index / tables.length });
      yield { type: 'table', name: table.name, columns: table.columns.map(({ name }) => name) };
      for await (const rows of readRowBatches(client, table)) {
        rowCount += rows.length;
        yield { type: 'rows', rows };
      }
    }
    yield { type: 'end', rowCount, sequences: await readSequences(client, tables) };
  }
  const header = {
    format: BACKUP_FORMAT,
    formatVersion: BACKUP_FORMAT_VERSION,
    software: SOFTWARE_VERSION,
    createdAt: new Date().toISOString(),
    migrations: migrations.map(({ name, checksum }) => ({ name, checksum })),
  } as const;
  await writeBackupFile(path, header, readRecords(), control.signal);
  return rowCount;
}

function checkOutputPath(file: string, overwrite: boolean): void {
  if (!existsSync(dirname(file))) throw new InputError({ code: 'backup-directory-missing', file });
  const existing = statSync(file, { throwIfNoEntry: false });
  if (existing && !existing.isFile()) throw new InputError({ code: 'backup-path-not-a-file', file });
  if (existing && !overwrite) throw new InputError({ code: 'backup-exists', file });
}

/**
 * Writes a backup to `file`, which appears only when it is complete. Returns the number of rows. An embedded database
 * is read from a temporary copy beside `file`, because the service holds its lock and its only session.
 */
export async function createBackup(
  location: DatabaseLocation,
  file: string,
  { overwrite = false, ...control }: BackupOptions = {},
): Promise<number> {
  checkOutputPath(file, overwrite);
  await using workDirectory = await mkdtempDisposable(`${file}.partial-`);
  let source = location;
  if ('directory' in location) {
    const { copyDataDirectory } = await import('../embedded/copy-data-directory');
    control.onProgress?.({ stage: 'Copying the database', fraction: 0 });
    await copyDataDirectory(location.directory, workDirectory.path, control.signal);
    source = { directory: workDirectory.path, temporary: true };
  }
  const partialPath = join(workDirectory.path, 'backup');
  const rowCount = await withPool(source, (pool, schema) =>
    runSchemaTransaction(pool, schema, (client) => writeSnapshot(client, schema, partialPath, control)),
  );
  checkOutputPath(file, overwrite);
  // Exclusive creation fails if another process has taken the name since the check.
  if (!overwrite) await writeFile(file, '', { flag: 'wx', mode: 0o600 });
  await rename(partialPath, file);
  syncDirectory(dirname(file));
  return rowCount;
}
