import { once } from 'node:events';
import { createServer } from 'node:net';
import { onTestFinished, test } from 'vitest';
import { createTestDatabase } from '../../api/test/harness';
import { runGuide } from './run-guide';

async function findFreePort() {
  await using server = createServer().listen(0, '127.0.0.1');
  await once(server, 'listening');
  return server.address().port;
}

test('the commands in deployment.md do what it says', async () => {
  const database = await createTestDatabase('redis');
  onTestFinished(() => database.remove());
  await runGuide('deployment.md', {
    ...database.environment,
    ITEMWISE_PORT: String(await findFreePort()),
    ITEMWISE_PUBLIC_URL: 'https://results.example.org',
    ITEMWISE_TRUSTED_PROXIES: '127.0.0.1',
  });
});
