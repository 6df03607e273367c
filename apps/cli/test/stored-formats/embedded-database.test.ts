import { execFileSync } from 'node:child_process';
import { mkdtempDisposable } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { describe } from 'vitest';
import { defineDatabaseTests } from './database-suite';
import { getFixturePath, RELEASES } from './released-fields';
import { readCompressed } from './snapshot';

describe.each(RELEASES)('the embedded database of %s', (release) => {
  defineDatabaseTests(release, 'embedded', async (resources) => {
    const { path } = resources.use(await mkdtempDisposable(join(tmpdir(), 'itemwise-test-')));
    const input = readCompressed(getFixturePath(release, 'embedded.tar.zst'));
    execFileSync('tar', ['--extract', '--file', '-', '--directory', path], { input });
    return { ITEMWISE_DATA_DIR: path };
  });
});
