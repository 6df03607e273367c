import { randomBytes, randomUUID } from 'node:crypto';
import { readdirSync, readFileSync, statSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { zstdCompressSync, zstdDecompressSync } from 'node:zlib';
import { createTemporaryDirectory, requireDefined } from '@itemwise/testing';
import pg from 'pg';
import { expect, onTestFinished, test } from 'vitest';
import { Prisma } from '../src/generated/client';
import { createBackup, openStore, restoreBackup } from '../src/index';
import { readMigrations } from '../src/migrate';

const NAME = 'quote " backslash \\ newline \n separator \u2028 brace {,} NULL 𝜃';

async function createDatabase() {
  const name = `itemwise_${randomUUID().replaceAll('-', '')}`;
  const client = new pg.Client(process.env.TEST_DATABASE_URL);
  await client.connect();
  await client.query(`CREATE DATABASE ${name}`);
  onTestFinished(
    async () => void (await client.query(`DROP DATABASE ${name} WITH (FORCE)`).finally(() => client.end())),
  );
  return { url: Object.assign(new URL(requireDefined(process.env.TEST_DATABASE_URL)), { pathname: name }).href };
}

async function openTestStore(location: { url: string }) {
  const store = await openStore(location);
  onTestFinished(store.close);
  return store.prisma;
}

/** A database with awkward text, enough rows for several batches, and another application's table. */
async function createBackedUpDatabase() {
  const source = await createDatabase();
  const prisma = await openTestStore(source);
  await prisma.$executeRaw`CREATE TABLE "Invoice" AS SELECT 1 AS id`;
  const { id: organisationId } = await prisma.organisation.create({ data: { name: NAME } });
  const createEntry = () => ({ organisationId, actor: '', action: NAME, examineeIds: [NAME, '', 'NULL'] });
  await prisma.auditEntry.createMany({
    data: Array.from({ length: 2_500 }, () => ({ ...createEntry(), message: randomBytes(16).toString('hex') })),
  });
  await prisma.auditEntry.delete({ where: { id: 2_500 } });
  const directory = createTemporaryDirectory();
  const file = join(directory, 'backup');
  await createBackup(source, file);
  return { source, prisma, directory, file, createEntry };
}

function matchFault(code: string) {
  return { faults: [{ code }] };
}

test('a backup has every table of ours, is private, and restores into an unused installation', async () => {
  const { source, prisma, directory, file, createEntry } = await createBackedUpDatabase();
  const lines = zstdDecompressSync(readFileSync(file)).toString().trimEnd().split('\n');
  const tableNames = lines
    .map((line) => JSON.parse(line))
    .flatMap(({ type, name }) => (type === 'table' ? [name] : []));
  expect(tableNames.sort()).toEqual(Object.values(Prisma.ModelName).sort());
  expect(statSync(file).mode & 0o777).toBe(0o600);

  await expect(createBackup(source, file)).rejects.toMatchObject(matchFault('backup-exists'));
  const content = readFileSync(file);
  await expect(createBackup(source, file, { overwrite: true, signal: AbortSignal.abort() })).rejects.toThrow(/abort/);
  expect(readFileSync(file).equals(content)).toBe(true);
  await createBackup(source, file, { overwrite: true });
  expect(readFileSync(file).equals(content)).toBe(false);
  expect(readdirSync(directory)).toEqual(['backup']);

  const target = { url: `${source.url}?schema=copy` };
  const restored = await openTestStore(target);
  await restored.process.create({ data: { id: randomUUID(), name: 'api', isWorker: false, threads: 1, software: '' } });
  await expect(restoreBackup(target, file)).rejects.toMatchObject(matchFault('restore-target-in-use'));
  await restored.process.updateMany({ data: { seenAt: new Date(0) } });
  await restoreBackup(target, file);
  const query = { include: { audit: { orderBy: { id: 'asc' } } } } as const;
  expect(await restored.organisation.findMany(query)).toEqual(await prisma.organisation.findMany(query));
  expect(await restored.auditEntry.create({ data: { ...createEntry(), message: '' } })).toMatchObject({ id: 2_501 });

  await expect(restoreBackup(target, file)).rejects.toMatchObject(matchFault('restore-target-not-empty'));
  expect(await restored.auditEntry.count()).toBe(2_500);
  // The foreign keys are back.
  await restored.organisation.deleteMany();
  expect(await restored.auditEntry.count()).toBe(0);
});

test('a damaged file changes nothing, and an interrupted restore can be repeated', async () => {
  const { directory, file } = await createBackedUpDatabase();
  const target = await createDatabase();
  const content = readFileSync(file);
  const text = zstdDecompressSync(content).toString();
  const flipBit = (offset: number) => content.map((byte, index) => (index === offset ? byte ^ 1 : byte));
  const cases: [Uint8Array | string, string][] = [
    ['', 'backup-truncated'],
    ['id,a,b\n', 'not-a-backup'],
    [zstdCompressSync('{}\n'), 'not-a-backup'],
    [content.subarray(0, 20), 'backup-truncated'],
    [content.subarray(0, content.length >> 1), 'backup-truncated'],
    [content.subarray(0, -1), 'backup-truncated'],
    [zstdCompressSync(text.replace(/\{"type":"end".*\n/, '')), 'backup-truncated'],
    [flipBit(content.length >> 1), 'backup-corrupt'],
    [flipBit(content.length - 1), 'backup-corrupt'],
    [zstdCompressSync(text.replace('"formatVersion":1', '"formatVersion":2')), 'backup-format-unsupported'],
    [zstdCompressSync(text.replace('_programme', '_later')), 'backup-migration-unknown'],
  ];
  const damagedFile = join(directory, 'damaged');
  await expect(restoreBackup(target, damagedFile)).rejects.toMatchObject(matchFault('backup-not-found'));
  for (const [damagedContent, code] of cases) {
    writeFileSync(damagedFile, damagedContent);
    await expect(restoreBackup(target, damagedFile), code).rejects.toMatchObject(matchFault(code));
  }
  await expect(createBackup(target, join(directory, 'empty'))).rejects.toMatchObject(matchFault('no-installation'));

  const controller = new AbortController();
  const onProgress = ({ fraction }: { fraction: number }) => void (fraction > 0.5 && controller.abort());
  await expect(restoreBackup(target, file, { signal: controller.signal, onProgress })).rejects.toThrow(/abort/);
  await expect(openStore(target)).rejects.toMatchObject(matchFault('restore-unfinished'));
  await restoreBackup(target, file);
  expect(await (await openTestStore(target)).auditEntry.count()).toBe(2_499);
});

test('a file in format version 1 restores', async () => {
  const [{ name, checksum }] = readMigrations();
  const id = '01900000-0000-7000-8000-000000000000';
  const lines = [
    `{"format":"itemwise-backup","formatVersion":1,"software":"0.1.0","createdAt":"2027-01-02T00:00:00.000Z","migrations":[{"name":"${name}","checksum":"${checksum}"}]}`,
    '{"type":"table","name":"Organisation","columns":["id","name","createdAt"]}',
    `{"type":"rows","rows":[["${id}","Board","2027-01-01 12:00:00.5+00"]]}`,
    '{"type":"end","rowCount":1,"sequences":[{"table":"AuditEntry","column":"id","lastValue":"7"}]}',
  ];
  const file = join(createTemporaryDirectory(), 'backup');
  writeFileSync(file, zstdCompressSync(`${lines.join('\n')}\n`));
  const target = await createDatabase();
  await restoreBackup(target, file);
  expect(await (await openTestStore(target)).organisation.findMany()).toEqual([
    { id, name: 'Board', createdAt: new Date('2027-01-01T12:00:00.500Z') },
  ]);
});
