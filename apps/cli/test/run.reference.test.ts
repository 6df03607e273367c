import type { Service } from '@itemwise/service';
import { resolveSharedPath } from '@itemwise/testing';
import { afterAll, beforeAll, test } from 'vitest';
import { createTestDatabase, startTestService, type TestDatabase } from '../../api/test/harness';
import { expectOutputParity, type Job } from './output-parity';

const getDataPath = (path: string) => resolveSharedPath(`data/${path}.csv`);
const jobs: [string, Job][] = [
  ['medical100', { responses: getDataPath('medical100/responses'), files: { items: getDataPath('medical100/items') } }],
  [
    'czmatura',
    {
      responses: getDataPath('czmatura/responses'),
      files: { items: getDataPath('czmatura/items') },
      examineeReports: false,
    },
  ],
  [
    'timss',
    {
      responses: getDataPath('timss/responses'),
      files: { forms: getDataPath('timss/forms'), qMatrix: getDataPath('timss/q-matrix') },
    },
  ],
];

let backend: TestDatabase;
let service: Service;

beforeAll(async () => {
  backend = await createTestDatabase(process.env.TEST_DATABASE_URL ? 'redis' : 'embedded');
  service = await startTestService(backend);
});

afterAll(async () => {
  await service?.close();
  await backend?.remove();
});

// The service's shards are small here, so this also shows that sharding changes no result.
test.for(jobs)('the commands, the library and the service agree on %s', ([, job]) => expectOutputParity(job, service));
