import type { Service } from '@itemwise/service';
import { afterAll, beforeAll, describe } from 'vitest';
import { type Backend, createTestDatabase, startTestService, type TestDatabase } from '../harness';
import { defineAccessTests } from './access';
import { defineAdjudicationTests } from './adjudication';
import { defineBatchTests } from './batches';
import { definePlanningTests } from './planning';
import { defineRecoveryTests } from './recovery';
import { defineResultTests } from './results';
import { defineRunTests } from './runs';
import { defineWindowTests } from './windows';

/** Every test of the service, on one backend. Each test has an organisation of its own. */
export function describeService(backend: Backend) {
  let testDatabase: TestDatabase;
  let service: Service;
  beforeAll(async () => {
    testDatabase = await createTestDatabase(backend);
    service = await startTestService(testDatabase);
  });
  afterAll(async () => {
    await service?.close();
    await testDatabase?.remove();
  });
  const getService = () => service;
  // The sign-in link needs an installation with no admin yet.
  describe('access', () => defineAccessTests(getService));
  describe('batches', () => defineBatchTests(getService));
  describe('runs', () => defineRunTests(getService));
  describe('results', () => defineResultTests(getService));
  describe('adjudication', () => defineAdjudicationTests(getService));
  describe('windows', () => defineWindowTests(getService));
  describe('planning', () => definePlanningTests(getService));
  describe('recovery', () =>
    defineRecoveryTests(getService, async (components, overrides) => {
      await service.close();
      return (service = await startTestService(testDatabase, components, overrides));
    }));
}
