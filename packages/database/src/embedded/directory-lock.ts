import { closeSync, openSync, rmdirSync, statSync } from 'node:fs';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { InputError } from '@itemwise/schemas';
import { tryLock } from 'fs-native-extensions';

const POLL_INTERVAL_MS = 100;
/** How long to wait for a holder that is about to exit. */
const LOCK_TIMEOUT_MS = 2_000;
/** A format-1 lock whose modification time has not changed for this long has no running holder. */
const STALE_LOCK_MS = 10_000;

/**
 * The first release locks by creating a directory at `path`, and updates its modification time every second. Removes
 * that directory once it is stale. Returns false if its holder is running.
 */
async function removeFormat1Lock(path: string): Promise<boolean> {
  const initial = statSync(path, { throwIfNoEntry: false });
  if (!initial?.isDirectory()) return true;
  const staleAt = Math.min(initial.mtimeMs, Date.now()) + STALE_LOCK_MS;
  while (Date.now() < staleAt) {
    await sleep(POLL_INTERVAL_MS);
    const current = statSync(path, { throwIfNoEntry: false });
    if (!current?.isDirectory()) return true;
    if (current.mtimeMs !== initial.mtimeMs) return false;
  }
  try {
    rmdirSync(path);
  } catch (error) {
    // Another starting process has removed the directory, and may have created the lock file.
    if (!['ENOENT', 'ENOTDIR'].includes((error as NodeJS.ErrnoException).code ?? '')) throw error;
  }
  return true;
}

/**
 * Takes an exclusive operating-system lock on `directory/lock`, and returns the function that releases it. The lock
 * lasts while the process is busy or suspended, and ends with the process.
 *
 * The file is never deleted: two processes could then lock different files of that name. It also stops the first
 * release, which cannot create its lock directory there.
 */
export async function lockDataDirectory(directory: string): Promise<() => void> {
  const path = join(directory, 'lock');
  if (await removeFormat1Lock(path)) {
    const descriptor = openSync(path, 'a+', 0o600);
    const deadline = performance.now() + LOCK_TIMEOUT_MS;
    do {
      if (tryLock(descriptor)) return () => closeSync(descriptor);
      await sleep(POLL_INTERVAL_MS);
    } while (performance.now() < deadline);
    closeSync(descriptor);
  }
  throw new InputError({ code: 'data-directory-locked', parameters: { directory } });
}
