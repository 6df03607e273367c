import { setImmediate } from 'node:timers/promises';
import { FairSemaphore } from '@itemwise/parallel';
import { expect, test } from 'vitest';

/** A call's key is the first letter of its name. */
function createCalls(sharedPermits: number, reservedPermits: number) {
  const semaphore = new FairSemaphore({ sharedPermits, reservedPermits });
  const active = new Map<string, () => void>();
  return {
    start: (name: string, signal?: AbortSignal) =>
      semaphore.run(name[0], () => new Promise<void>((resolve) => active.set(name, resolve)), signal),
    finish: (name: string) => (active.get(name)(), active.delete(name)),
    listActive: async () => (await setImmediate(), [...active.keys()]),
  };
}

test('one key takes only the shared permits, and other keys take one reserved permit each', async () => {
  const { start, finish, listActive } = createCalls(2, 2);
  for (const name of ['a1', 'a2', 'a3', 'b1', 'b2', 'c1', 'd1']) void start(name);
  expect(await listActive()).toEqual(['a1', 'a2', 'b1', 'c1']);
  finish('a1');
  expect(await listActive()).toEqual(['a2', 'b1', 'c1', 'd1']);
  for (const name of ['b1', 'c1', 'd1']) finish(name);
  expect(await listActive()).toEqual(['a2', 'b2']);
  finish('b2');
  expect(await listActive()).toEqual(['a2', 'a3']);
});

test('an aborted call leaves the queue', async () => {
  const { start, finish, listActive } = createCalls(1, 0);
  const controller = new AbortController();
  void start('a1');
  const aborted = start('a2', controller.signal);
  void start('a3');
  controller.abort(new Error('Abandoned'));
  await expect(aborted).rejects.toThrow('Abandoned');
  await listActive();
  finish('a1');
  expect(await listActive()).toEqual(['a3']);
});
