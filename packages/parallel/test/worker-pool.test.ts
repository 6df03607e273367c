import { mkdtempDisposableSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { setTimeout } from 'node:timers/promises';
import { chooseThreadCount, getPartition, mapInParallel, OrderedReducer, WorkerPool } from '@itemwise/parallel';
import { build } from 'tsdown';
import { afterAll, beforeAll, describe, expect, onTestFinished, test, vi } from 'vitest';

const directory = mkdtempDisposableSync(join(tmpdir(), 'itemwise-test-'));
const file = join(directory.path, 'tasks.mjs');

beforeAll(async () => {
  const entry = join(import.meta.dirname, 'fixtures/tasks.ts');
  await build({ config: false, entry, outDir: directory.path, fixedExtension: true, dts: false, logLevel: 'silent' });
});
afterAll(() => directory.remove());

function createPool(options = {}) {
  const pool = new WorkerPool({ file, maxThreads: 1, ...options });
  onTestFinished(() => pool.close());
  return pool;
}

const createSharedInteger = () => new Int32Array(new SharedArrayBuffer(4));

/** Waits until `counter[0]` is constant over an interval, as it is once the `spin` task's thread has exited. */
function waitUntilStopped(counter) {
  return vi.waitUntil(async () => Atomics.load(counter, 0) === (await setTimeout(200, counter))[0], 20_000);
}

describe('WorkerPool', () => {
  test('reuses at most maxThreads threads', async () => {
    const pool = createPool({ maxThreads: 2 });
    const threadIds = await Promise.all(Array.from({ length: 10 }, () => pool.run(['getThreadId'])));
    expect(new Set(threadIds).size).toBe(2);
  });

  test('streams chunks to their own task only, and rejects with an error from them', async () => {
    const pool = createPool();
    async function* generateChunks(count, error?) {
      for (let index = 0; index < count; index++) yield await setTimeout(1, index);
      if (error) throw error;
    }
    // This task ends without reading its chunks.
    expect(await pool.run(['echo', 'done'], {}, generateChunks(Infinity))).toBe('done');
    expect(await pool.run(['collectChunks'], {}, generateChunks(4))).toEqual([0, 1, 2, 3]);
    const error = new Error('The connection was lost.');
    await expect(pool.run(['collectChunks'], {}, generateChunks(2, error))).rejects.toBe(error);
    expect(await pool.run(['collectChunks'], {}, generateChunks(0))).toEqual([]);
  });

  test('runs queued tasks in FIFO order', async () => {
    const pool = createPool();
    const outputs = [];
    await Promise.all([0, 1, 2, 3].map(async (value) => outputs.push(await pool.run(['echo', value]))));
    expect(outputs).toEqual([0, 1, 2, 3]);
  });

  test('starts a task while the caller blocks', async () => {
    const latch = createSharedInteger();
    const output = createPool().run(['releaseLatch', latch]);
    expect(Atomics.wait(latch, 0, 0, 20_000)).not.toBe('timed-out');
    expect(await output).toBe('released');
  });

  test.each([
    ['throws', ['throwError', 'Out of range'], 'Out of range'],
    ['exits its thread', ['exitThread', 3], 'exited with code 3'],
    ['has an input that cannot be cloned', ['echo', () => 0], 'could not be cloned'],
  ])('a task that %s fails without affecting the next', async (_, task, message) => {
    const pool = createPool();
    const failure = pool.run(task);
    const next = pool.run(['echo', 1]);
    await expect(failure).rejects.toThrow(message);
    expect(await next).toBe(1);
  });

  test('rejects a task if the thread module fails to load', async () => {
    const pool = createPool({ file: join(directory.path, 'missing.mjs') });
    await expect(pool.run(['echo', 1])).rejects.toThrow('Cannot find module');
  });

  test('throttles progress, and delivers the final update before the output', async () => {
    const fractions = [];
    await createPool().run(['reportProgress', 10_000], { onProgress: ({ fraction }) => fractions.push(fraction) });
    expect(fractions.length).toBeGreaterThan(100);
    expect(fractions.length).toBeLessThanOrEqual(202);
    expect([fractions[0], fractions.at(-1)]).toEqual([0, 1]);
  });

  test('rejects with the error of a progress callback', async () => {
    const onProgress = () => expect.fail('Callback failed');
    await expect(createPool().run(['spin', createSharedInteger()], { onProgress })).rejects.toThrow('Callback failed');
  });

  test('a cancelled task that is queued never runs', async () => {
    const pool = createPool();
    const controller = new AbortController();
    const latch = createSharedInteger();
    const first = pool.run(['getThreadId']);
    const cancelled = pool.run(['releaseLatch', latch], { signal: controller.signal });
    controller.abort(new Error('Cancelled'));
    await expect(cancelled).rejects.toBe(controller.signal.reason);
    expect(await pool.run(['getThreadId'])).toBe(await first);
    expect(latch[0]).toBe(0);
  });

  test('a task that opens a nested pool does not deadlock a full pool', async () => {
    expect(await createPool().run(['runNested', ['runNested', ['echo', 5]]])).toBe(5);
  });

  test.each([
    ['its thread', (task) => task],
    ['its nested threads', (task) => ['runNested', task]],
  ])('cancelling a running task terminates %s, and frees its slot', async (_, wrapTask) => {
    const pool = createPool();
    const controller = new AbortController();
    const counter = createSharedInteger();
    const cancelled = pool.run(wrapTask(['spin', counter]), { signal: controller.signal });
    const next = pool.run(['echo', 1]);
    await vi.waitUntil(() => Atomics.load(counter, 0) !== 0, 20_000);
    controller.abort(new Error('Cancelled'));
    await expect(cancelled).rejects.toBe(controller.signal.reason);
    expect(await next).toBe(1);
    await waitUntilStopped(counter);
  });

  test('replaces a thread after idleTimeoutMs', async () => {
    const pool = createPool({ idleTimeoutMs: 1 });
    const threadId = await pool.run(['getThreadId']);
    await setTimeout(20);
    expect(await pool.run(['getThreadId'])).not.toBe(threadId);
  });

  test('close rejects running, queued and later tasks', async () => {
    const pool = createPool();
    const pending = Promise.allSettled([pool.run(['spin', createSharedInteger()]), pool.run(['echo', 1])]);
    await pool.close();
    expect((await pending).map(({ status }) => status)).toEqual(['rejected', 'rejected']);
    await expect(pool.run(['echo', 1])).rejects.toThrow('closed');
  });
});

describe('mapInParallel', () => {
  const job = { file, runTask: ([, value]) => value, stage: 'Mapping' };

  test('returns outputs in input order when a later task completes first', async () => {
    const latch = createSharedInteger();
    const inputs = [
      ['awaitLatch', latch],
      ['echo', 1],
      ['releaseLatch', latch],
    ];
    expect(await mapInParallel(job, inputs, { threads: 2 })).toEqual(['awaited', 1, 'released']);
  });

  test.each([1, 2])('reports the completed fraction on %i threads', async (threads) => {
    const updates = [];
    const inputs = [0, 1, 2, 3].map((value) => ['echo', value]);
    const outputs = await mapInParallel(job, inputs, { threads, onProgress: (update) => updates.push(update) });
    expect(outputs).toEqual([0, 1, 2, 3]);
    expect(updates).toEqual([0.25, 0.5, 0.75, 1].map((fraction) => ({ stage: 'Mapping', fraction })));
  });

  test('the first failure terminates the other tasks', async () => {
    const counter = createSharedInteger();
    const inputs = [
      ['spin', counter],
      ['throwError', 'Out of range'],
    ];
    await expect(mapInParallel(job, inputs, { threads: 2 })).rejects.toThrow('Out of range');
    await waitUntilStopped(counter);
  });

  test('maps no inputs to no outputs', async () => {
    expect(await mapInParallel(job, [])).toEqual([]);
  });
});

describe('OrderedReducer', () => {
  // The floating-point sum of these chunks depends on their order and grouping.
  const chunks = [1e16, 1, -1e16, 1, 1e16, 1, 1, -1e16, 3];
  const addChunk = (total, chunk) => (total.sum += chunk);

  test.each([1, 2, 3, 4])('the sum on %i threads equals the sequential sum exactly', async (threadCount) => {
    const [local, ...remote] = Array.from({ length: threadCount }, (_, k) => getPartition(chunks, k, threadCount));
    using reducer = new OrderedReducer(file, remote);
    for (const factor of [1, -0.7]) {
      const sumChunks = (values) => ({ sum: values.reduce((total, chunk) => total + factor * chunk, 0) });
      expect(await reducer.reduce(['getChunks', factor], () => sumChunks(local), addChunk)).toEqual(sumChunks(chunks));
    }
  });

  test('a local failure rejects without waiting for the threads', async () => {
    using reducer = new OrderedReducer(file, [chunks]);
    const result = reducer.reduce(['spin', createSharedInteger()], () => expect.fail('Local failure'), addChunk);
    await expect(result).rejects.toThrow('Local failure');
  });
});

test('chooseThreadCount is limited by the tasks and by maxThreads, and is at least 1', () => {
  expect([chooseThreadCount(3, 8), chooseThreadCount(9, 4), chooseThreadCount(0, 4)]).toEqual([3, 4, 1]);
});
