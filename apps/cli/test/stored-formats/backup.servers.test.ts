import { execFileSync } from 'node:child_process';
import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { CLI_PATH, createTemporaryDirectory, runItemwise } from '@itemwise/testing';
import { expect, test } from 'vitest';
import { expectReleasedAnswers } from './database-suite';
import { getFixturePath, readSnapshot, RELEASES } from './released-fields';
import { createServerDatabase } from './server-database';
import { startServiceProcess } from './service-process';
import { type DatabaseSnapshot, readCompressed } from './snapshot';

test.each(RELEASES)(
  "a backup of %s's data directory leaves it unchanged, and is migrated as it restores",
  async (release) => {
    const directory = createTemporaryDirectory();
    const input = readCompressed(getFixturePath(release, 'embedded.tar.zst'));
    execFileSync('tar', ['--extract', '--file', '-', '--directory', directory], { input });
    const readControlFile = () => readFileSync(join(directory, 'postgres/global/pg_control'));
    const controlFile = readControlFile();
    const file = join(createTemporaryDirectory(), 'backup');
    expect(await runItemwise(['backup', file], { DATABASE_URL: '', ITEMWISE_DATA_DIR: directory })).toMatchObject({
      code: 0,
    });
    expect(readControlFile()).toEqual(controlFile);

    await using database = await createServerDatabase();
    expect(await runItemwise(['restore', file], { DATABASE_URL: database.url })).toMatchObject({ code: 0 });
    await using service = await startServiceProcess(CLI_PATH, { DATABASE_URL: database.url });
    const { tokens, queries } = readSnapshot<DatabaseSnapshot>(release, 'embedded');
    await expectReleasedAnswers(service.url, tokens, queries);
  },
);
