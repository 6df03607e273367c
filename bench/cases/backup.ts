// Backup and restore of one large released window, from Postgres to the embedded database and back.
import { statSync } from 'node:fs';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { createShapeArgs } from '../fitting';
import { COMMAND, createOutputDirectory, getDataset, MEMORY_REPORTER_PATH, runProcess } from '../measure';
import { recordResult } from '../record';
import { Client } from '../service/client';
import { closeAndRelease, loadWindow, withInstallation } from '../service/installation';
import { type Environment, SERVE_ARGS, ServiceProcess } from '../service/processes';

const EXAMINEES = Number(process.env.BENCH_EXAMINEES ?? 200_000);
const ITEM_COUNT = 40;
const READ_INTERVAL_MS = 50;

/** Runs the command once. `describeLoad` runs beside it, until `isRunning` returns false. */
async function recordCommand(
  workload: string,
  [command, file]: ['backup' | 'restore', string],
  environment: Environment,
  describeLoad?: (isRunning: () => boolean) => Promise<string>,
): Promise<void> {
  let isRunning = true;
  const args = ['--require', MEMORY_REPORTER_PATH, COMMAND, command, file];
  const [{ output, seconds }, load] = await Promise.all([
    runProcess(process.execPath, args, { DATABASE_URL: '', ...environment }).finally(() => (isRunning = false)),
    describeLoad?.(() => isRunning),
  ]);
  recordResult({
    workload: `${workload}, ${EXAMINEES.toLocaleString('en')} × ${ITEM_COUNT}`,
    interfaceName: 'command',
    seconds,
    megabytes: Number(output),
    note: [`${(statSync(file).size / 1e6).toFixed(1)} MB file`, load].filter(Boolean).join('; '),
  });
}

export default async function runSuite(): Promise<void> {
  const dataset = await getDataset(...createShapeArgs(EXAMINEES, ITEM_COUNT, '--categories', 2));
  const directory = createOutputDirectory('backup');
  const serverFile = join(directory, 'postgres.backup');
  const embeddedFile = join(directory, 'embedded.backup');
  const embedded = { ITEMWISE_DATA_DIR: join(directory, 'data') };
  await withInstallation(async ({ client, startWorker, databaseUrl }) => {
    await startWorker();
    const { windowId } = await loadWindow(client, dataset);
    await closeAndRelease(client, windowId);
    const { secret } = await client.api.tokens.create.mutate({ name: 'Reader', role: 'viewer' });
    await recordCommand('Back up Postgres', ['backup', serverFile], { DATABASE_URL: databaseUrl });
    await recordCommand('Restore into the embedded database', ['restore', serverFile], embedded);

    const service = await new ServiceProcess(SERVE_ARGS, embedded).waitUntilReady();
    try {
      const { api } = new Client(() => service.url, secret);
      await api.results.page.query({ windowId });
      await recordCommand(
        'Back up the running embedded service',
        ['backup', embeddedFile],
        embedded,
        async (isRunning) => {
          let maxMilliseconds = 0;
          for (; isRunning(); await sleep(READ_INTERVAL_MS)) {
            const startTime = performance.now();
            await api.results.page.query({ windowId });
            maxMilliseconds = Math.max(maxMilliseconds, performance.now() - startTime);
          }
          return `slowest page of results meanwhile ${maxMilliseconds.toFixed(0)} ms`;
        },
      );
    } finally {
      await service.stop();
    }
    const url = new URL(databaseUrl);
    url.searchParams.set('schema', 'copy');
    await recordCommand('Restore into Postgres', ['restore', embeddedFile], { DATABASE_URL: url.href });
  });
}
