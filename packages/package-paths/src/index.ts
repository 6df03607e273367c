import { readFileSync } from 'node:fs';
import { join } from 'node:path';

/** This module runs from `packages/package-paths/src` in a checkout, and from `dist` once it is bundled. */
const PACKAGE_ROOT = join(import.meta.dirname, import.meta.filename.endsWith('.ts') ? '../../..' : '..');

/** Resolves `path` against the root of the published package. */
export function resolvePackagePath(path: string): string {
  return join(PACKAGE_ROOT, path);
}

export const SOFTWARE_VERSION: string = JSON.parse(readFileSync(resolvePackagePath('package.json'), 'utf8')).version;
