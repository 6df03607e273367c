// The layout of the embedded database's data directory, and the checks that need no Postgres.
import { readFileSync } from 'node:fs';
import { statfs } from 'node:fs/promises';
import { join } from 'node:path';
import { InputError } from '@itemwise/schemas';

/** The major version of PGlite's Postgres. Changing it makes every existing data directory unreadable. */
export const EMBEDDED_POSTGRES_MAJOR = '19';
/** Two write-ahead log segments. */
const MIN_FREE_BYTES = 32 * 1024 ** 2;

/** Postgres's own directory. */
export function getClusterPath(directory: string): string {
  return join(directory, 'postgres');
}

/** A backup holds a shared lock on this file while it copies the cluster, which postpones checkpoints. */
export function getCheckpointLockPath(directory: string): string {
  return join(directory, 'checkpoint-lock');
}

/** Throws if another major version created the cluster, which records it in `PG_VERSION`. */
export function checkPostgresMajor(directory: string): void {
  const storedMajor = readFileSync(join(getClusterPath(directory), 'PG_VERSION'), 'utf8').trim();
  if (storedMajor === EMBEDDED_POSTGRES_MAJOR) return;
  const parameters = { directory, storedMajor, expectedMajor: EMBEDDED_POSTGRES_MAJOR };
  throw new InputError({ code: 'postgres-major-mismatch', parameters });
}

export async function hasFreeSpace(directory: string): Promise<boolean> {
  const { bavail, bsize } = await statfs(directory);
  return bavail * bsize >= MIN_FREE_BYTES;
}

/** Postgres aborts, or never returns, if its start or its crash recovery runs out of disk space. */
export async function requireFreeSpace(directory: string): Promise<void> {
  if (await hasFreeSpace(directory)) return;
  throw new InputError({ code: 'disk-full', parameters: { directory, minMegabytes: MIN_FREE_BYTES / 1024 ** 2 } });
}
