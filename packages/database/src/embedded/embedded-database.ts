import { existsSync, mkdirSync, readdirSync, readFileSync, renameSync, rmSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { PGlite } from '@electric-sql/pglite';
import { resolvePackagePath } from '@itemwise/package-paths';
import type pg from 'pg';
import { syncDirectory } from '../sync-directory';
import { checkPostgresMajor, getClusterPath, requireFreeSpace } from './data-directory';
import { lockDataDirectory } from './directory-lock';
import { DurableFileSystem, syncFile } from './durable-file-system';
import { createStreamFactory } from './pglite-bridge';

export interface EmbeddedDatabase {
  connection: pg.PoolConfig;
  close(): Promise<void>;
}

/** Reads the archive of an empty database, which the build writes. */
export function readTemplateArchive(): Blob {
  return new Blob([readFileSync(resolvePackagePath('dist/postgres.tar.gz'))], { type: 'application/gzip' });
}

/** Creates the database at a temporary path and renames it to `path`, so that initialisation is atomic. */
async function initialiseDatabase(path: string): Promise<void> {
  const temporaryPath = `${path}.new`;
  rmSync(temporaryPath, { recursive: true, force: true });
  await (await PGlite.create(temporaryPath, { loadDataDir: readTemplateArchive() })).close();
  for (const entry of readdirSync(temporaryPath, { recursive: true, withFileTypes: true })) {
    (entry.isFile() ? syncFile : syncDirectory)(join(entry.parentPath, entry.name));
  }
  syncDirectory(temporaryPath);
  renameSync(temporaryPath, path);
  syncDirectory(dirname(path));
}

/** Opens Postgres in this process. If `durable` is true, a commit returns only after fsync. */
export async function openEmbeddedDatabase(directory: string, durable: boolean): Promise<EmbeddedDatabase> {
  mkdirSync(directory, { recursive: true, mode: 0o700 });
  const unlock = await lockDataDirectory(directory);
  try {
    await requireFreeSpace(directory);
    const path = getClusterPath(directory);
    if (existsSync(path)) checkPostgresMajor(directory);
    else await initialiseDatabase(path);
    // The queue's SQL names its tables without a schema, and shares the one session. A recycled log segment would keep
    // erased rows.
    const settings = [
      'search_path=bullmq,public',
      'timezone=UTC',
      `fsync=${durable}`,
      'wal_sync_method=fsync',
      'wal_recycle=off',
    ];
    const startParams = [...PGlite.defaultStartParams, ...settings.flatMap((setting) => ['-c', setting])];
    const database = await PGlite.create({ fs: new DurableFileSystem(path), startParams });
    return {
      connection: { stream: createStreamFactory(database), user: 'postgres', ssl: false },
      close: () => database.close().finally(unlock),
    };
  } catch (error) {
    unlock();
    // PGlite's errors do not name a full disk as their cause.
    await requireFreeSpace(directory);
    throw error;
  }
}
