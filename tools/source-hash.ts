import { createHash } from 'node:crypto';
import { globSync, readFileSync } from 'node:fs';

/** Hashes the names and contents of the files that match the glob `patterns`. */
export function hashFiles(patterns: string[]): string {
  const hash = createHash('sha256');
  for (const path of globSync(patterns, { exclude: ['**/generated/**'] }).sort()) {
    hash.update(`${path}\0`).update(readFileSync(path));
  }
  return hash.digest('hex');
}
