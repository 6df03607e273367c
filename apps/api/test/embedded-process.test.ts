import { cpSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { readDefinition } from '@itemwise/library';
import { createTemporaryDirectory } from '@itemwise/testing';
import { expect, onTestFinished, test } from 'vitest';
import { Client } from '../../../bench/service/client';
import { createAdminToken, SERVE_ARGS, ServiceProcess } from '../../../bench/service/processes';

test('embedded, it survives kill -9, stops cleanly, and is restored from a copy', { timeout: 360_000 }, async () => {
  const [directory, copy] = ['data', 'copy'].map((name) => join(createTemporaryDirectory(), name));
  let service: ServiceProcess;
  const startServer = (data: string) => {
    const started = (service = new ServiceProcess(SERVE_ARGS, { ITEMWISE_DATA_DIR: data, ITEMWISE_THREADS: '1' }));
    onTestFinished(async () => void (await started.stop('SIGKILL')));
    return started.waitUntilReady();
  };
  const client = new Client(() => service.url, await createAdminToken({ ITEMWISE_DATA_DIR: directory }));
  const { api } = client;

  const killed = await startServer(directory);
  const definition = await readDefinition({ items: 'examples/items.csv' });
  const { id: assessmentId } = await api.assessments.create.mutate({ name: 'Fractions', definition });
  const [scoring, open] = await Promise.all(
    ['Spring', 'Autumn'].map(async (name) => (await api.windows.create.mutate({ assessmentId, name })).id),
  );
  const file = readFileSync('examples/responses.csv', 'utf8');
  await client.upload({ windowId: scoring }, file);
  const { runId } = await api.windows.close.mutate({ windowId: scoring });
  const { batch } = await client.upload({ windowId: open }, file);
  await killed.stop('SIGKILL');

  const restarted = await startServer(directory);
  expect((await api.batches.list.query({ windowId: open })).entries).toEqual([batch]);
  // The run that was cut off gives what an undisturbed one gives, on the batch that was acknowledged last.
  const resumed = await client.waitForRun(runId);
  const undisturbed = await client.waitForRun((await api.windows.close.mutate({ windowId: open })).runId);
  expect(resumed).toMatchObject({ state: 'succeeded', digest: undisturbed.digest });
  const results = await client.downloadFile(resumed.id, 'results.csv');
  expect(results.match(/^P\d+/gm)).toEqual(file.match(/^P\d+/gm));
  expect(await restarted.stop('SIGTERM')).toBe(0);

  cpSync(directory, copy, { recursive: true });
  await startServer(copy);
  expect(await client.downloadFile(resumed.id, 'results.csv')).toBe(results);
});
