import { compressArtefact, writeArtefact } from '@itemwise/database';
import type { Service } from '@itemwise/service';
import { requireDefined } from '@itemwise/testing';
import type { AnyTRPCProcedure } from '@trpc/server';
import { afterAll, beforeAll, expect, test } from 'vitest';
import * as z from 'zod';
import { appRouter } from '../src/router/app-router';
import type { ProcedureMeta } from '../src/router/base';
import { DEFINITION } from './calls';
import { findReplyViolations } from './checked-fetch';
import { createOrganisation, createTestDatabase, startTestService, type TestDatabase } from './harness';
import { createSchoolFixture } from './school-fixture';

let testDatabase: TestDatabase;
let service: Service;
beforeAll(async () => {
  testDatabase = await createTestDatabase('embedded');
  service = await startTestService(testDatabase, undefined, { ITEMWISE_LOG_LEVEL: 'silent' });
});
afterAll(async () => {
  await service?.close();
  await testDatabase?.remove();
});

/** Finds the subschemas that accept anything, as `z.custom` and transforms do. A message's `parameters` may. */
function listUntypedPaths(node: unknown, path = ''): string[] {
  if (typeof node !== 'object' || node === null || /\.(default|parameters\.additionalProperties)$/.test(path))
    return [];
  const entries = Object.entries(node).filter(([key]) => key !== '$schema');
  if (entries.length === 0) return Array.isArray(node) || path.endsWith('.properties') ? [] : [path];
  return entries.flatMap(([key, child]) => listUntypedPaths(child, `${path}.${key}`));
}

test.each(Object.entries(appRouter._def.procedures))('%s has an output schema', (_name, procedure) => {
  const { output, meta } = (procedure as unknown as AnyTRPCProcedure)._def as {
    output?: z.ZodType;
    meta?: ProcedureMeta;
  };
  const schema = meta?.event ?? output;
  expect(schema).toBeInstanceOf(z.ZodType);
  if (schema instanceof z.ZodVoid) return;
  const jsonSchema = z.toJSONSchema(requireDefined(schema), { io: 'output', unrepresentable: 'any' });
  expect(listUntypedPaths(jsonSchema)).toEqual([]);
  // A reference would be relative to the schema, which is not the root of the OpenAPI document.
  expect(JSON.stringify(jsonSchema)).not.toContain('"$ref"');
});

test('what an analysis makes matches the document', async () => {
  const { api, createReleasedWindow } = await createOrganisation(service);
  const { definition, records } = await createSchoolFixture();
  const { runId } = await createReleasedWindow(definition, records);
  const outputs = {
    'runs.calibration': await api.runs.calibration.query({ runId }),
    'runs.review': await api.runs.review.query({ runId }),
    'runs.diagnosis': await api.runs.diagnosis.query({ runId }),
    'planning.design': await api.planning.design.mutate({ definition }),
  };
  for (const [name, data] of Object.entries(outputs)) {
    expect(data).not.toBeNull();
    expect(findReplyViolations(`/trpc/${name}`, 200, { result: { data } })).toEqual([]);
    expect(findReplyViolations(`/trpc/${name}`, 200, { result: { data: {} } })).not.toEqual([]);
  }

  const review = requireDefined(outputs['runs.review']);
  const withUndefinedStatistic = { ...review, reliability: { ...review.reliability, marginal: null } };
  const { database } = service.runtime.serviceContext;
  await writeArtefact(database, runId, 'review', compressArtefact(JSON.stringify(withUndefinedStatistic)));
  expect(await api.runs.review.query({ runId })).toEqual(withUndefinedStatistic);
});

test('every kind of error matches the document', async () => {
  const { token, createToken, openWindow } = await createOrganisation(service);
  const viewerToken = await createToken('viewer');
  const { windowId } = await openWindow(DEFINITION);
  async function postAndGetStatus(
    path: string,
    body: object | string,
    bearer = token,
    contentType = 'application/json',
  ) {
    const response = await fetch(service.url + path, {
      method: 'POST',
      headers: { authorization: `Bearer ${bearer}`, 'content-type': contentType },
      body: typeof body === 'string' ? body : JSON.stringify(body),
    });
    expect(findReplyViolations(path, response.status, await response.json()), path).toEqual([]);
    return response.status;
  }
  expect(await postAndGetStatus('/trpc/assessments.create', { name: 5 })).toBe(400);
  expect(await postAndGetStatus('/trpc/assessments.create', '{')).toBe(400);
  expect(
    await postAndGetStatus(
      `/trpc/batches.upload?windowId=${windowId}`,
      'id,a\nx,1,2',
      token,
      'application/octet-stream',
    ),
  ).toBe(400);
  expect(await postAndGetStatus('/trpc/assessments.list', {}, 'unknown')).toBe(401);
  expect(await postAndGetStatus('/trpc/tokens.list', {}, viewerToken)).toBe(403);
  expect(await postAndGetStatus('/trpc/windows.get', { windowId: crypto.randomUUID() })).toBe(404);
  expect(await postAndGetStatus('/trpc/no.procedure', {})).toBe(404);
  expect(await postAndGetStatus('/no-route', {})).toBe(404);
  expect(await postAndGetStatus('/trpc/results.summary', { windowId })).toBe(409);
  expect(await postAndGetStatus('/trpc/results.page', { search: 'x'.repeat(300_000) }, viewerToken)).toBe(413);
  expect(await postAndGetStatus('/trpc/assessments.list', '<list/>', token, 'text/xml')).toBe(415);

  const statuses = new Set<number>();
  for (let attempt = 0; attempt < 100 && !statuses.has(429); attempt++) {
    const response = await fetch(`${service.url}/trpc/session.signIn`, {
      method: 'POST',
      headers: { origin: service.url, 'content-type': 'application/json' },
      body: '{"token":"unknown"}',
    });
    statuses.add(response.status);
    expect(findReplyViolations('/trpc/session.signIn', response.status, await response.json())).toEqual([]);
  }
  expect([...statuses]).toEqual([401, 429]);

  const { prisma } = service.runtime.serviceContext.database;
  await prisma.$executeRaw`ALTER TABLE "Assessment" ADD CONSTRAINT failing CHECK (false) NOT VALID`;
  expect(await postAndGetStatus('/trpc/assessments.create', { name: 'A' })).toBe(500);
});
