import { utimesSync } from 'node:fs';
import { join } from 'node:path';
import { CLI_PATH, createTemporaryDirectory, runItemwise } from '@itemwise/testing';
import { expect, test } from 'vitest';
import { createApiClient, startServiceProcess } from './service-process';

const CREATE_TOKEN = ['token', 'create', '--role', 'admin'];

test('a suspended service keeps its data directory from "serve" and "token create", and a killed one frees it', async () => {
  const directory = createTemporaryDirectory();
  const environment = { ITEMWISE_DATA_DIR: directory, ITEMWISE_PORT: '0' };
  const token = (await runItemwise(CREATE_TOKEN, environment)).stdout.trim();
  const refusal = { code: 2, stdout: '', stderr: expect.stringContaining(directory) };

  await using first = await startServiceProcess(CLI_PATH, environment);
  const api = createApiClient(first.url, token);
  await api.mutate('assessments.create', { name: 'Before' });
  expect(await runItemwise(CREATE_TOKEN, environment)).toMatchObject(refusal);

  // To other processes, a suspended service is the same as one whose event loop is blocked. The lock's age is irrelevant.
  first.child.kill('SIGSTOP');
  utimesSync(join(directory, 'lock'), 0, 0);
  expect(await runItemwise(CREATE_TOKEN, environment)).toMatchObject(refusal);
  expect(await runItemwise(['serve'], environment)).toMatchObject(refusal);
  first.child.kill('SIGCONT');
  // The service closes idle connections as it resumes, which can reset the first request.
  await expect.poll(() => api.query('assessments.list'), { timeout: 60_000 }).toHaveLength(1);
  await api.mutate('assessments.create', { name: 'After' });
  first.child.kill('SIGKILL');
  await first.exited;

  await using second = await startServiceProcess(CLI_PATH, environment);
  const restarted = createApiClient(second.url, token);
  expect(await restarted.query('assessments.list')).toMatchObject([{ name: 'After' }, { name: 'Before' }]);
  expect(await restarted.query('tokens.list')).toHaveLength(1);
});
