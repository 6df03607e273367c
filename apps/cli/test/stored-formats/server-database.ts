import { randomUUID } from 'node:crypto';
import pg from 'pg';

/** Creates an empty database on the server at `TEST_DATABASE_URL`. Disposal drops it. */
export async function createServerDatabase() {
  const serverUrl = process.env.TEST_DATABASE_URL;
  if (!serverUrl) throw new Error('Expected TEST_DATABASE_URL to be set. Run "source .ci/servers.sh".');
  const name = `itemwise_${randomUUID().replaceAll('-', '')}`;
  const client = new pg.Client(serverUrl);
  await client.connect();
  await client.query(`CREATE DATABASE ${name}`);
  return {
    url: Object.assign(new URL(serverUrl), { pathname: name }).href,
    async [Symbol.asyncDispose]() {
      await client.query(`DROP DATABASE ${name} WITH (FORCE)`).finally(() => client.end());
    },
  };
}
