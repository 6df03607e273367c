import { execFileSync } from 'node:child_process';
import { describe } from 'vitest';
import { defineDatabaseTests } from './database-suite';
import { getFixturePath, RELEASES } from './released-fields';
import { createServerDatabase } from './server-database';

describe.each(RELEASES)('the Postgres dump of %s', (release) => {
  defineDatabaseTests(release, 'postgres', async (resources) => {
    const { url } = resources.use(await createServerDatabase());
    const dumpPath = getFixturePath(release, 'postgres.dump');
    execFileSync('pg_restore', ['--no-owner', '--single-transaction', '--dbname', url, dumpPath]);
    return { DATABASE_URL: url };
  });
});
