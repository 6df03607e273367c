import { randomBytes } from 'node:crypto';
import fs from 'node:fs';
import fsPromises from 'node:fs/promises';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { isDiskFullError } from '@itemwise/schemas';
import { createTemporaryDirectory } from '@itemwise/testing';
import { tryLock } from 'fs-native-extensions';
import { afterAll, beforeAll, expect, test, vi } from 'vitest';
import { createBackup } from '../src/backup/create-backup';
import { withPool } from '../src/connection';
import { copyDataDirectory } from '../src/embedded/copy-data-directory';
import { EMBEDDED_POSTGRES_MAJOR } from '../src/embedded/data-directory';
import { openStore, type Store } from '../src/store';

vi.mock('node:fs', async (original) => {
  const actualModule = await original<typeof fs>();
  const spiedModule = { ...actualModule, fsyncSync: vi.fn(actualModule.fsyncSync) };
  return { ...spiedModule, default: spiedModule };
});
vi.mock('node:fs/promises', async (original) => {
  const actualModule = await original<typeof fsPromises>();
  const spiedModule = { ...actualModule, readFile: vi.fn(actualModule.readFile), statfs: vi.fn(actualModule.statfs) };
  return { ...spiedModule, default: spiedModule };
});

const POLL_OPTIONS = { timeout: 60_000, interval: 200 };
const directory = fs.mkdtempSync(join(tmpdir(), 'itemwise-test-'));
const onError = vi.fn();
let store: Store;
beforeAll(async () => void (store = await openStore({ directory }, onError)));
afterAll(async () => {
  await store.close();
  fs.rmSync(directory, { recursive: true });
  expect(onError).not.toHaveBeenCalled();
});

const countLogSegments = () => fs.globSync(join(directory, 'postgres/pg_wal/0*')).length;
const listFilesContaining = (root: string, text: string) =>
  fs
    .readdirSync(root, { recursive: true, withFileTypes: true })
    .filter((entry) => entry.isFile() && fs.readFileSync(join(entry.parentPath, entry.name)).includes(text));

/** Fills `count` log segments of 16 MB each. */
async function advanceLog(count: number) {
  for (let index = 0; index < count; index++) {
    await store.prisma.organisation.create({ data: { name: randomBytes(8).toString('hex') } });
    await store.prisma.$executeRaw`SELECT pg_switch_wal()::text`;
  }
}

test('a commit calls fsync', async () => {
  vi.mocked(fs.fsyncSync).mockClear();
  await store.prisma.organisation.create({ data: { name: 'Kept' } });
  expect(fs.fsyncSync).toHaveBeenCalled();
});

test("PGlite's Postgres has the major version of existing data directories, and the settings that a copy needs", async () => {
  const [settings] = await store.prisma.$queryRaw<object[]>`
    SELECT (current_setting('server_version_num')::int / 10000)::text AS major,
      current_setting('wal_level') AS "walLevel", current_setting('full_page_writes') AS "fullPageWrites"`;
  expect(settings).toEqual({ major: EMBEDDED_POSTGRES_MAJOR, walLevel: 'replica', fullPageWrites: 'on' });
});

test('a disk with room for less than two log segments counts as full', async () => {
  expect(await store.maintenance?.hasFreeSpace()).toBe(true);
  const usage = await fsPromises.statfs(directory);
  vi.mocked(fsPromises.statfs).mockResolvedValueOnce({ ...usage, bsize: 4_096, bavail: 8_191 });
  expect(await store.maintenance?.hasFreeSpace()).toBe(false);
});

test('a directory of another major version is rejected unchanged', async () => {
  const other = createTemporaryDirectory();
  fs.mkdirSync(join(other, 'postgres'));
  fs.writeFileSync(join(other, 'postgres/PG_VERSION'), '17\n');
  const expected = { faults: [{ code: 'postgres-major-mismatch', parameters: { storedMajor: '17' } }] };
  await expect(openStore({ directory: other })).rejects.toMatchObject(expected);
  await expect(createBackup({ directory: other }, join(other, 'backup'))).rejects.toMatchObject(expected);
  expect(fs.readdirSync(join(other, 'postgres'))).toEqual(['PG_VERSION']);
});

test('a copy starts again after a checkpoint; its crash recovery is flushed, and finishes an interrupted purge', async () => {
  const { prisma } = store;
  const erasedName = `erased-${randomBytes(8).toString('hex')}`;
  const { readFile } = await vi.importActual<typeof fsPromises>('node:fs/promises');
  // Between reading `pg_control` and copying the log, a checkpoint deletes the segment that it points to.
  vi.mocked(fsPromises.readFile).mockImplementationOnce(async (path) => {
    const controlFile = await readFile(path);
    await advanceLog(1);
    await prisma.$executeRaw`CHECKPOINT`;
    await prisma.organisation.create({ data: { name: erasedName } });
    await prisma.organisation.delete({ where: { name: erasedName } });
    const erasure = { actor: 'admin', action: 'examinee.erase', message: '' };
    await prisma.organisation.update({ where: { name: 'Kept' }, data: { audit: { create: erasure } } });
    vi.mocked(fsPromises.readFile).mockClear();
    return controlFile;
  });
  const copy = createTemporaryDirectory();
  await copyDataDirectory(directory, copy);
  expect(fsPromises.readFile).toHaveBeenCalledTimes(3);

  vi.mocked(fs.fsyncSync).mockClear();
  const recovered = await openStore({ directory: copy });
  try {
    // Recovery flushes every file, and a commit flushes one.
    expect(vi.mocked(fs.fsyncSync).mock.calls.length).toBeGreaterThan(
      fs.globSync(join(copy, 'postgres/base/*/*')).length,
    );
    expect(await recovered.prisma.auditEntry.count()).toBe(1);
    await expect.poll(() => fs.existsSync(join(copy, 'purged')), POLL_OPTIONS).toBe(true);
    expect(listFilesContaining(copy, erasedName)).toEqual([]);
  } finally {
    await recovered.close();
  }
});

test('checkpoints bound the log, except while a backup copies it, and vacuum frees deleted rows', async () => {
  const { prisma } = store;
  const readTableBytes = async () =>
    (await prisma.$queryRaw<{ bytes: number }[]>`SELECT pg_relation_size('"Session"')::int AS bytes`)[0].bytes;
  await prisma.$executeRaw`INSERT INTO "Session" (hash, "expiresAt") SELECT n, now() FROM generate_series(1, 5000) n`;
  expect(await readTableBytes()).toBeGreaterThan(100_000);
  await prisma.session.deleteMany();

  const descriptor = fs.openSync(join(directory, 'checkpoint-lock'), 'r');
  await expect.poll(() => tryLock(descriptor, { shared: true }), POLL_OPTIONS).toBe(true);
  await advanceLog(4);
  await sleep(1_500);
  expect(countLogSegments()).toBeGreaterThanOrEqual(4);
  fs.closeSync(descriptor);
  await expect.poll(countLogSegments, POLL_OPTIONS).toBeLessThanOrEqual(2);

  await advanceLog(13);
  await expect.poll(readTableBytes, POLL_OPTIONS).toBe(0);
  await expect.poll(countLogSegments, POLL_OPTIONS).toBeLessThanOrEqual(3);
});

test('the database does not start on a full disk, and says why', async () => {
  const emptyDirectory = createTemporaryDirectory();
  const fullUsage = { ...(await fsPromises.statfs(emptyDirectory)), bavail: 0 };
  vi.mocked(fsPromises.statfs).mockResolvedValueOnce(fullUsage);
  await expect(openStore({ directory: emptyDirectory }, onError)).rejects.toMatchObject({
    faults: [{ code: 'disk-full' }],
  });
  expect(fs.readdirSync(emptyDirectory)).toEqual(['lock']);
});

test('a disk that fills during a backup or a restore is named as the cause', async () => {
  const location = { directory: createTemporaryDirectory(), temporary: true };
  const fillDisk = withPool(location, async (pool) => {
    const queryError = await pool.query('DO $$ BEGIN RAISE disk_full; END $$').catch((error) => error);
    expect(isDiskFullError(new Error('Wrapped', { cause: queryError }))).toBe(true);
    vi.mocked(fsPromises.statfs).mockResolvedValueOnce({ ...(await fsPromises.statfs(tmpdir())), bavail: 0 });
    throw new Error('Aborted()');
  });
  await expect(fillDisk).rejects.toMatchObject({ faults: [{ code: 'disk-full' }] });
});
