import { mkdirSync, statSync, utimesSync } from 'node:fs';
import { join } from 'node:path';
import { createTemporaryDirectory } from '@itemwise/testing';
import { expect, onTestFinished, test } from 'vitest';
import { lockDataDirectory } from '../src/embedded/directory-lock';

function createFormat1Lock(ageMs: number) {
  const directory = createTemporaryDirectory();
  const path = join(directory, 'lock');
  const renewLock = () => utimesSync(path, new Date(), new Date(Date.now() - ageMs));
  mkdirSync(path);
  renewLock();
  return { directory, path, renewLock };
}

const getLockError = (directory: string) => ({
  faults: [{ code: 'data-directory-locked', parameters: { directory } }],
});

test('the lock has one holder, and is free once released', async () => {
  const directory = createTemporaryDirectory();
  const unlock = await lockDataDirectory(directory);
  await expect(lockDataDirectory(directory)).rejects.toMatchObject(getLockError(directory));
  unlock();
  (await lockDataDirectory(directory))();
});

test('a format-1 lock that its holder keeps renewing is respected', async () => {
  const { directory, path, renewLock } = createFormat1Lock(0);
  const timer = setInterval(renewLock, 200);
  onTestFinished(() => clearInterval(timer));
  await expect(lockDataDirectory(directory)).rejects.toMatchObject(getLockError(directory));
  expect(statSync(path).isDirectory()).toBe(true);
});

test.each([9_500, 3_600_000])('one of two processes takes a format-1 lock abandoned %i ms ago', async (ageMs) => {
  const { directory, path } = createFormat1Lock(ageMs);
  const attempts = await Promise.allSettled([lockDataDirectory(directory), lockDataDirectory(directory)]);
  expect(attempts.filter(({ status }) => status === 'rejected')).toMatchObject([{ reason: getLockError(directory) }]);
  expect(statSync(path).isFile()).toBe(true);
  for (const attempt of attempts) if (attempt.status === 'fulfilled') attempt.value();
});
