import { closeSync, fsyncSync, openSync } from 'node:fs';

/** Flushes a directory's entries, so that a created or renamed file survives a power failure. */
export function syncDirectory(path: string): void {
  // Windows cannot open a directory, and journals its entries.
  if (process.platform === 'win32') return;
  const descriptor = openSync(path, 'r');
  try {
    fsyncSync(descriptor);
  } finally {
    closeSync(descriptor);
  }
}
