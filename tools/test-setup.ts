import { execFileSync } from 'node:child_process';
import type { TestProject } from 'vitest/node';

/** Vitest's global setup. Commands and worker threads run from `dist`, so it must match the source under test. */
export function setup({ name, config }: TestProject): void {
  const steps = ['client', 'programs', 'template', ...(name === 'browser' ? ['portal'] : [])];
  execFileSync(process.execPath, ['tools/build.ts', ...steps], { cwd: config.root, stdio: 'inherit' });
}
