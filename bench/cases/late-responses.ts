// Late examinees, sent one per call into a released window with automatic release. Its cost is in CPU time and bytes.
import { setTimeout as sleep } from 'node:timers/promises';
import pg from 'pg';
import { createShapeArgs } from '../fitting';
import { getDataset } from '../measure';
import { recordResult } from '../record';
import { closeAndRelease, loadWindow, withInstallation } from '../service/installation';

const EXAMINEES = Number(process.env.BENCH_EXAMINEES ?? 200_000);
const LATE_EXAMINEES = 1_000;
const ITEM_COUNT = 40;
const MAX_MEGABYTES = 20;
const MAX_CPU_SECONDS = 60;

async function getDatabaseMegabytes(url: string): Promise<number> {
  const client = new pg.Client(url);
  await client.connect();
  const { rows } = await client
    .query('SELECT pg_database_size(current_database()) AS bytes')
    .finally(() => client.end());
  return Number(rows[0].bytes) / 1e6;
}

export default async function runSuite(): Promise<void> {
  const directory = await getDataset(...createShapeArgs(EXAMINEES, ITEM_COUNT, '--categories', 2));
  await withInstallation(async ({ client, startWorker, getCpuSeconds, databaseUrl }) => {
    const { api } = client;
    await startWorker();
    const { assessmentId, windowId } = await loadWindow(client, directory, { cuts: [{ level: 'Pass', score: 480 }] });
    await closeAndRelease(client, windowId);
    await api.assessments.update.mutate({ assessmentId, autoRelease: true });
    const { items = [] } = (await api.assessments.version.query({ assessmentId })).definition;

    const megabytesBefore = await getDatabaseMegabytes(databaseUrl);
    const cpuSecondsBefore = getCpuSeconds();
    for (let index = 0; index < LATE_EXAMINEES; index++) {
      const answers = items.map(({ name }, j) => [name, (index >> (j % 10)) & 1]);
      await api.batches.submit.mutate({ windowId, records: [{ id: `late-${index}`, ...Object.fromEntries(answers) }] });
    }
    while ((await api.windows.status.query({ windowId })).state !== 'released') await sleep(500);
    const { examinees } = await api.results.summary.query({ windowId });
    if (examinees !== EXAMINEES + LATE_EXAMINEES)
      throw new Error(`Expected ${EXAMINEES + LATE_EXAMINEES} released examinees; received ${examinees}.`);
    const seconds = getCpuSeconds() - cpuSecondsBefore;
    const megabytes = (await getDatabaseMegabytes(databaseUrl)) - megabytesBefore;
    const releaseCount = (await api.releases.list.query({ windowId })).length - 1;
    const verdict = seconds < MAX_CPU_SECONDS && megabytes < MAX_MEGABYTES ? 'met' : '**missed**';
    recordResult({
      workload: `${LATE_EXAMINEES.toLocaleString('en')} late calls into ${EXAMINEES.toLocaleString('en')} × ${ITEM_COUNT}`,
      interfaceName: 'API',
      seconds,
      note: `CPU time; ${megabytes.toFixed(1)} MB, ${releaseCount} releases; under ${MAX_CPU_SECONDS} s and ${MAX_MEGABYTES} MB: ${verdict}`,
    });
  });
}
