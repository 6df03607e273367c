import { mkdtempDisposableSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { ProcessWorker } from '@itemwise/jobs';
import { WorkerPool } from '@itemwise/parallel';
import { build } from 'tsdown';
import { afterAll, beforeAll, expect, onTestFinished, test, vi } from 'vitest';

const MEMORY_LIMIT_BYTES = 192 * 1024 ** 2;
const directory = mkdtempDisposableSync(join(tmpdir(), 'itemwise-test-'));

beforeAll(async () => {
  const entry = join(import.meta.dirname, '../../parallel/test/fixtures/tasks.ts');
  await build({ config: false, entry, outDir: directory.path, fixedExtension: true, dts: false, logLevel: 'silent' });
});
afterAll(() => directory.remove());

function createPool(options = {}) {
  const createWorker = (path) => new ProcessWorker(path, MEMORY_LIMIT_BYTES);
  const pool = new WorkerPool({ file: join(directory.path, 'tasks.mjs'), maxThreads: 1, createWorker, ...options });
  onTestFinished(() => pool.close());
  return pool;
}

test.each([
  ['the heap', ['fillHeap']],
  ['ArrayBuffers', ['fillBuffers']],
  ["a nested thread's ArrayBuffers", ['runNested', ['fillBuffers']]],
])('a task that exhausts its memory with %s fails alone', async (_, task) => {
  const pool = createPool();
  const [failed, queued] = await Promise.allSettled([pool.run(task), pool.run(['echo', Uint16Array.of(1, 2)])]);
  expect(failed).toMatchObject({ reason: { code: 'ERR_WORKER_OUT_OF_MEMORY' } });
  expect(queued).toMatchObject({ value: Uint16Array.of(1, 2) });
});

test('a process is reused, unless a task has left it with more than maxIdleBytes', async () => {
  const pool = createPool({ maxIdleBytes: MEMORY_LIMIT_BYTES / 2 });
  const pid = await pool.run(['getPid']);
  expect(await pool.run(['fillBuffers', 4])).toBe(pid);
  expect(await pool.run(['getPid'])).not.toBe(pid);
});

test('cancelling a task that never yields ends its process', async () => {
  const pool = createPool();
  const pid = await pool.run(['getPid']);
  const controller = new AbortController();
  const control = { signal: controller.signal, onProgress: () => controller.abort() };
  await expect(pool.run(['spin', new Int32Array(1)], control)).rejects.toMatchObject({ name: 'AbortError' });
  await vi.waitFor(() => expect(() => process.kill(pid, 0)).toThrow('ESRCH'), 20_000);
});
