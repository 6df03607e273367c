// Copies a data directory that another process may be writing, as Postgres's base backup does: the tables, and then the
// write-ahead log. Crash recovery makes the copy consistent, provided that the log reaches back to the checkpoint in
// `pg_control`. A later checkpoint deletes that log, and changes `pg_control`.
import { createReadStream, createWriteStream, existsSync } from 'node:fs';
import { mkdir, open, readdir, readFile, rm } from 'node:fs/promises';
import { join } from 'node:path';
import { pipeline } from 'node:stream/promises';
import { setTimeout as sleep } from 'node:timers/promises';
import { InputError } from '@itemwise/schemas';
import { tryLock } from 'fs-native-extensions';
import { checkPostgresMajor, getCheckpointLockPath, getClusterPath } from './data-directory';

const LOG_DIRECTORY = 'pg_wal';
const MAX_ATTEMPTS = 10;
const LOCK_POLL_INTERVAL_MS = 100;
const LOCK_TIMEOUT_MS = 10_000;

/** Postgres may delete a file at any time, and recovery then repeats the deletion. */
function ignoreMissingFile(error: NodeJS.ErrnoException): void {
  if (error.code !== 'ENOENT') throw error;
}

/** Copies the entries in name order, which is the order of log segments. Skips a subdirectory `LOG_DIRECTORY`. */
async function copyEntries(source: string, target: string, signal?: AbortSignal): Promise<void> {
  await mkdir(target, { recursive: true, mode: 0o700 });
  const entries = await readdir(source, { withFileTypes: true });
  for (const entry of entries.sort((a, b) => (a.name < b.name ? -1 : 1))) {
    const sourcePath = join(source, entry.name);
    const targetPath = join(target, entry.name);
    if (entry.name === LOG_DIRECTORY) continue;
    if (entry.isDirectory()) {
      await copyEntries(sourcePath, targetPath, signal).catch(ignoreMissingFile);
      continue;
    }
    // `copyFile` assumes that the size does not change.
    const file = await open(sourcePath).catch(ignoreMissingFile);
    if (!file) continue;
    const content = createReadStream('', { fd: file, highWaterMark: 1024 ** 2 });
    await pipeline(content, createWriteStream(targetPath, { mode: 0o600 }), { signal });
  }
}

/** Postpones the service's checkpoints until disposal. Without the lock, a copy is as safe, but may need repeating. */
async function postponeCheckpoints(directory: string, signal?: AbortSignal): Promise<AsyncDisposable | undefined> {
  const file = await open(getCheckpointLockPath(directory)).catch(ignoreMissingFile);
  if (!file) return undefined;
  const deadline = performance.now() + LOCK_TIMEOUT_MS;
  while (!tryLock(file.fd, { shared: true }) && performance.now() < deadline && !signal?.aborted)
    await sleep(LOCK_POLL_INTERVAL_MS);
  return file;
}

/** Writes nothing to `directory`, and never blocks the queries of the process that holds it. */
export async function copyDataDirectory(directory: string, copyDirectory: string, signal?: AbortSignal): Promise<void> {
  const source = getClusterPath(directory);
  const target = getClusterPath(copyDirectory);
  if (!existsSync(source)) throw new InputError({ code: 'no-data-directory', parameters: { directory } });
  checkPostgresMajor(directory);
  const readControlFile = (): Promise<Buffer> => readFile(join(source, 'global', 'pg_control'));
  await using resources = new AsyncDisposableStack();
  resources.use(await postponeCheckpoints(directory, signal));
  for (let attempt = 0; attempt < MAX_ATTEMPTS; attempt++) {
    const controlFile = await readControlFile();
    await copyEntries(source, target, signal);
    await copyEntries(join(source, LOG_DIRECTORY), join(target, LOG_DIRECTORY), signal);
    if (controlFile.equals(await readControlFile())) return;
    await rm(target, { recursive: true });
  }
  throw new Error(`A checkpoint interrupted each of ${MAX_ATTEMPTS} attempts to copy ${directory}. Try again.`);
}
