import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { mkdtempSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { createInterface } from 'node:readline';
import { CLI_PATH } from '@itemwise/testing';

/** Starts the built command's `serve` on an empty embedded database. */
export function startEmbeddedService() {
  const directory = mkdtempSync(join(tmpdir(), 'itemwise-portal-'));
  const service = spawn(process.execPath, [CLI_PATH, 'serve', '--port', '0'], {
    env: { PATH: process.env.PATH, ITEMWISE_DATA_DIR: directory, ITEMWISE_THREADS: '1', ITEMWISE_LOG_LEVEL: 'error' },
    stdio: ['ignore', 'pipe', 'inherit'],
  });
  const stopped = once(service, 'exit');
  return {
    async readSignInLink() {
      for await (const line of createInterface(service.stdout)) {
        const link = /http\S+\/sign-in#\S+/.exec(line)?.[0];
        if (link) return link;
      }
      throw new Error('The service exited without printing a sign-in link.');
    },
    async stop() {
      service.kill();
      await stopped;
      rmSync(directory, { recursive: true, force: true });
    },
  };
}
