import { execFile } from 'node:child_process';
import { mkdtempDisposableSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { fileURLToPath } from 'node:url';
import { onTestFinished } from 'vitest';

export const CLI_PATH = fileURLToPath(new URL('../../../dist/cli.js', import.meta.url));

export interface CommandResult {
  code: number;
  stdout: string;
  stderr: string;
}

/** Runs the built command. */
export function runItemwise(args: string[], env: NodeJS.ProcessEnv = {}): Promise<CommandResult> {
  return new Promise((resolve) => {
    execFile(process.execPath, [CLI_PATH, ...args], { env: { ...process.env, ...env } }, (error, stdout, stderr) =>
      resolve({ code: error ? Number(error.code ?? NaN) : 0, stdout, stderr }),
    );
  });
}

/** Creates an empty directory that is removed when the current test finishes. */
export function createTemporaryDirectory(): string {
  const directory = mkdtempDisposableSync(join(tmpdir(), 'itemwise-test-'));
  onTestFinished(() => directory.remove());
  return directory.path;
}
