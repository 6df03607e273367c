// Calls every procedure and route as every unauthorized caller.
import { hasRole, type Role, ROLES } from '@itemwise/schemas';
import type { Service } from '@itemwise/service';
import { simulate } from '@itemwise/simulation';
import { requireDefined } from '@itemwise/testing';
import type { AnyTRPCProcedure } from '@trpc/server';
import { strFromU8, unzipSync } from 'fflate';
import { symbols } from 'pino';
import { afterAll, beforeAll, describe, expect, test, vi } from 'vitest';
import * as z from 'zod';
import { appRouter } from '../src/router/app-router';
import { type Call, CALLS, DEFINITION, OPEN_ROUTES, PUBLIC_CALLS, RECORD, type ResourceIds, ROUTES } from './calls';
import { fetchAndCheckReply } from './checked-fetch';
import {
  createApiClient,
  createOrganisation,
  createTestDatabase,
  startTestService,
  type TestDatabase,
} from './harness';

type Headers = Record<string, string>;

const PROCEDURES = appRouter._def.procedures as unknown as Record<string, AnyTRPCProcedure>;
const NAME = 'Hidden exam';
/** Pupil i is in group i mod 3. `RECORD`'s is the second, which holds the examinee that the calls name. */
const GROUPS = [
  { school: 'Other school', class: '4A' },
  { school: RECORD.school, class: RECORD.class },
  { school: RECORD.school, class: '4B' },
];
/** Viewers who must not see that examinee, each with the index of the group that they may see. */
const RESTRICTED_VIEWERS = [
  { name: 'a viewer of another school', permissions: { scope: [{ school: GROUPS[0].school }] }, groupIndex: 0 },
  { name: 'a viewer of another class', permissions: { scope: [GROUPS[2]] }, groupIndex: 2 },
  { name: 'a summary viewer', permissions: { summaryOnly: true }, groupIndex: -1 },
];
const restrictedTokens = new Map<string, string>();

let testDatabase: TestDatabase;
let service: Service;
let owner: Awaited<ReturnType<typeof createOrganisation>>;
let resourceIds: ResourceIds;
/** A window that has been scored and not released. */
let unreleased: ResourceIds;
const tokens = {} as Record<Role | 'outsider' | 'revoked', string>;
const cookies = {} as Record<'admin' | 'revoked', string>;
const log: string[] = [];

const createBearerHeader = (token: string) => ({ authorization: `Bearer ${token}` });

async function sendRequest(path: string, init: RequestInit) {
  const response = await fetchAndCheckReply(service.url + path, init);
  const bytes = await response.bytes();
  const isWorkbook = bytes.length > 0 && response.headers.get('content-type')?.includes('spreadsheetml');
  const text = (isWorkbook ? Object.values(unzipSync(bytes)) : [bytes]).map((file) => strFromU8(file)).join('');
  // A subscription is refused within its stream.
  const streamed = /^event: serialized-error\ndata: (.*)/m.exec(text);
  return { status: streamed ? JSON.parse(streamed[1]).data.httpStatus : response.status, text, response };
}

/** Builds a request for each combination of id fields and HTTP method. */
function buildRequests(path: string, { idFieldSets, input, body }: Call, ids: ResourceIds) {
  const { type } = PROCEDURES[path]._def;
  return idFieldSets.flatMap((idFields) => {
    const fields = { ...input, ...Object.fromEntries(idFields.map((field) => [field, ids[field]])) };
    const get = {
      idFields,
      method: 'GET',
      path: `/trpc/${path}?input=${encodeURIComponent(JSON.stringify(fields))}`,
    };
    const post = {
      idFields,
      method: 'POST',
      path: `/trpc/${path}`,
      body: JSON.stringify(fields),
      type: 'application/json',
    };
    const upload = {
      ...post,
      path: `/trpc/${path}?${new URLSearchParams(fields)}`,
      body,
      type: 'application/octet-stream',
    };
    return { query: [get, post], subscription: [get], mutation: [body ? upload : post] }[type];
  });
}

interface Target {
  name: string;
  role: Role;
  buildRequests(ids: ResourceIds): { idFields: string[]; method: string; path: string; body?: string; type?: string }[];
}

const TARGETS: Target[] = [
  ...Object.entries(ROUTES).flatMap(([route, files]) =>
    files.map(({ role, name = '' }) => ({
      name: route.replace(':name', name),
      role,
      buildRequests: ({ runId, windowId }: ResourceIds) =>
        ['GET', 'HEAD'].map((method) => ({
          idFields: ['runId', 'windowId'].filter((field) => route.includes(`:${field}`)),
          method,
          path: route.replace(':runId', runId).replace(':windowId', windowId).replace(':name', name),
        })),
    })),
  ),
  ...Object.entries(CALLS).map(([name, call]) => ({
    name,
    role: call.role,
    buildRequests: (ids: ResourceIds) => buildRequests(name, call, ids),
  })),
];

async function callTarget({ buildRequests }: Target, headers: Headers, ids = resourceIds) {
  const responses = [];
  for (const { idFields, method, path, body, type } of buildRequests(ids)) {
    const init = { method, body, headers: { ...headers, ...(type && { 'content-type': type }) } };
    responses.push({ idFields, ...(await sendRequest(path, init)) });
  }
  return responses;
}

const collectStatuses = async (...args: Parameters<typeof callTarget>) => [
  ...new Set((await callTarget(...args)).map(({ status }) => status)),
];

function signIn(credential: object, origin = service.url) {
  const headers = { 'content-type': 'application/json', origin };
  return sendRequest('/trpc/session.signIn', { method: 'POST', headers, body: JSON.stringify(credential) });
}

beforeAll(async () => {
  testDatabase = await createTestDatabase('redis');
  service = await startTestService(testDatabase, undefined, { ITEMWISE_LOG_LEVEL: 'debug' });
  const stream = Reflect.get(service.runtime.log, symbols.streamSym);
  vi.spyOn(stream, 'write').mockImplementation((line) => log.push(String(line)));

  owner = await createOrganisation(service);
  const { api } = owner;
  const { cells } = simulate({ seed: 3, examinees: 150, items: 4, categories: 2 }).responses;
  const records = Array.from({ length: 150 }, (_, i) => {
    const [a, b, c, d] = cells.subarray(4 * i);
    return { ...GROUPS[i % 3], id: `pupil-${i}`, name: `Person-${i}`, birth_date: `Confidential-${i}`, a, b, c, d };
  });
  const viewerToken = await api.tokens.create.mutate({ name: 'Hidden token', role: 'viewer' });
  resourceIds = {
    ...(await owner.createReleasedWindow(DEFINITION, records)),
    tokenId: viewerToken.id,
    userId: (await api.users.create.mutate({ email: 'hidden@example.org', name: 'Hidden user', role: 'analyst' })).id,
    examineeId: 'pupil-7',
  };
  await api.assessments.update.mutate({ assessmentId: resourceIds.assessmentId, name: NAME });
  const second = await owner.openWindow(DEFINITION, records.slice(10));
  unreleased = { ...resourceIds, ...second, runId: await owner.close(second.windowId), examineeId: 'pupil-17' };

  for (const role of ROLES) tokens[role] = await owner.createToken(role);
  for (const { name, permissions } of RESTRICTED_VIEWERS)
    restrictedTokens.set(name, (await api.tokens.create.mutate({ name, role: 'viewer', ...permissions })).secret);
  tokens.outsider = (await createOrganisation(service)).token;
  const revokedToken = await api.tokens.create.mutate({ name: 'Doomed', role: 'admin' });
  tokens.revoked = revokedToken.secret;
  for (const caller of ['admin', 'revoked'] as const) {
    cookies[caller] = (await signIn({ token: tokens[caller] })).response.headers.getSetCookie()[0].split(';')[0];
  }
  await createApiClient(service.url, tokens.revoked).tokens.list.query();
  await api.tokens.revoke.mutate({ tokenId: revokedToken.id });
});

afterAll(async () => {
  await service?.close();
  await testDatabase?.remove();
});

describe('the access table is complete', () => {
  test('it has every procedure', () => {
    expect([...Object.keys(CALLS), ...PUBLIC_CALLS].sort()).toEqual(Object.keys(PROCEDURES).sort());
  });

  test('it has every route', () => {
    const others = service.routes.filter((route) => !OPEN_ROUTES.test(route) && !route.endsWith(' /trpc/:path'));
    expect(others.sort()).toEqual(
      Object.keys(ROUTES)
        .flatMap((route) => [`GET ${route}`, `HEAD ${route}`])
        .sort(),
    );
  });

  test.each(Object.keys(CALLS))('it has every id that %s takes', (path) => {
    const { inputs, meta } = PROCEDURES[path]._def;
    const schema = (meta as { query?: z.ZodType }).query ?? inputs[0];
    const { properties = {} } = schema
      ? z.toJSONSchema(schema as z.ZodType, { io: 'input', unrepresentable: 'any' })
      : {};
    const ids = Object.keys(properties).filter((field) => /Ids?$/.test(field) && field !== 'lastEventId');
    expect(new Set(CALLS[path].idFieldSets.flat())).toEqual(new Set(ids));
  });
});

describe.each(TARGETS)('$name', (target) => {
  test('refuses no token, an unknown one, a revoked one and its session', async () => {
    const revokedSession = { cookie: cookies.revoked, origin: service.url };
    for (const headers of [{}, createBearerHeader('iw_unknown'), createBearerHeader(tokens.revoked), revokedSession]) {
      expect(await collectStatuses(target, headers)).toEqual([401]);
    }
  });

  test("refuses a session's cookie from another site's page", async () => {
    const pages: Headers[] = [{ origin: 'https://portal.example.org' }, { 'sec-fetch-site': 'cross-site' }];
    for (const page of pages) expect(await collectStatuses(target, { cookie: cookies.admin, ...page })).toEqual([401]);
  });

  test.each(ROLES.filter((role) => !hasRole(role, target.role)))('refuses the role %s', async (role) => {
    expect(await collectStatuses(target, createBearerHeader(tokens[role]))).toEqual([403]);
  });

  test.each(RESTRICTED_VIEWERS)(
    'shows $name no individual outside the scope, and no hidden column',
    async ({ name, groupIndex }) => {
      const headers = { ...createBearerHeader(requireDefined(restrictedTokens.get(name))), origin: service.url };
      const responses = await callTarget(target, headers);
      for (const { status, text } of responses) {
        expect(target.role === 'viewer' ? [200, 403, 404, 409] : [403]).toContain(status);
        expect(text).not.toMatch(/Confidential|birth_date/);
        expect([...text.matchAll(/(?:pupil|Person)-(\d+)/g)].filter(([, i]) => Number(i) % 3 !== groupIndex)).toEqual(
          [],
        );
      }
      if (!responses.some(({ idFields }) => idFields.includes('examineeId'))) return;
      const responsesForNobody = await callTarget(target, headers, { ...resourceIds, examineeId: 'nobody' });
      expect(responses.map(({ text }) => text)).toEqual(responsesForNobody.map(({ text }) => text));
    },
  );

  test('gives another organisation nothing', async () => {
    for (const { idFields, status, text } of await callTarget(target, {
      ...createBearerHeader(tokens.outsider),
      origin: service.url,
    })) {
      // Examinee ids are not scoped to an organisation: another organisation gets an empty history.
      const namesResource = idFields.some((field) => field !== 'examineeId' || target.name === 'examinees.erase');
      // A token has no password to change.
      expect(status).toBe(namesResource ? 404 : target.name === 'session.changePassword' ? 409 : 200);
      for (const secret of [...Object.values(resourceIds), 'Hidden']) expect(text).not.toContain(secret);
    }
  });
});

test.each(RESTRICTED_VIEWERS.slice(0, 2))(
  'no search or filter tells $name of anything else',
  async ({ name, groupIndex }) => {
    const { results } = createApiClient(service.url, restrictedTokens.get(name));
    const { windowId } = resourceIds;
    const filters = [
      { search: 'pupil-148' },
      { search: 'Person-148' },
      { search: `Confidential-${groupIndex}` },
      { group: { column: 'name', value: 'Person-148' } },
      { within: GROUPS[1] },
    ];
    for (const filter of filters)
      expect(await results.page.query({ windowId, ...filter, limit: 1 })).toEqual({ entries: [], nextCursor: null });
    expect((await results.page.query({ windowId, search: 'person', limit: 1_000 })).entries).toHaveLength(50);
  },
);

test('none of that changed anything', async () => {
  expect((await owner.api.audit.list.query({ category: 'changes' })).entries[0].message).toBe(
    'Revoked the admin token "Doomed".',
  );
});

test('signing in needs a valid credential, from our own page', async () => {
  for (const credential of [
    { token: '' },
    { token: tokens.revoked },
    { code: tokens.admin },
    { code: cookies.admin.split('=')[1] },
  ]) {
    expect((await signIn(credential)).status).toBe(401);
  }
  expect((await signIn({ token: tokens.admin }, 'https://portal.example.org')).status).toBe(403);
  expect(
    (await sendRequest('/trpc/session.me', { headers: { cookie: cookies.admin, origin: service.url } })).status,
  ).toBe(200);
});

test('each call of a batch is checked for itself', async () => {
  const { text } = await sendRequest('/trpc/session.me,tokens.list?batch=1&input={}', {
    headers: createBearerHeader(tokens.viewer),
  });
  expect(JSON.parse(text)).toMatchObject([
    { result: { data: { role: 'viewer' } } },
    { error: { data: { code: 'FORBIDDEN' } } },
  ]);
});

test('only an admin may turn on automatic release', async () => {
  const change = { assessmentId: resourceIds.assessmentId, autoRelease: true };
  await expect(createApiClient(service.url, tokens.analyst).assessments.update.mutate(change)).rejects.toThrow(
    /role admin/,
  );
});

test('viewers see no results before a release, nor after it is rolled back', async () => {
  const readers = TARGETS.filter(
    ({ name, role }) => role === 'viewer' && /^(results\.|\/files)/.test(name) && name !== 'results.ownGroups',
  );
  const listVisibleTargets = async () => {
    const visibleTargets = [];
    for (const target of readers) {
      for (const { idFields, status, text } of await callTarget(
        target,
        createBearerHeader(tokens.viewer),
        unreleased,
      )) {
        // The examinee's history across assessments holds the other, released window.
        const all = target.name === 'results.history' && idFields.length === 1;
        if (
          all
            ? text.includes(unreleased.runId)
            : status === 200 && !/^{"result":{"data":(\[]|{"groups":\[],.*)}}$/.test(text)
        )
          visibleTargets.push(target.name);
      }
    }
    return [...new Set(visibleTargets)];
  };
  expect(await listVisibleTargets()).toEqual([]);
  const { id: releaseId } = await owner.release(unreleased.runId);
  expect(await listVisibleTargets()).toEqual(readers.map(({ name }) => name));
  await owner.api.releases.rollBack.mutate({ releaseId });
  expect(await listVisibleTargets()).toEqual([]);
});

// So the refusals above were of the caller, and not of a mistake in the request.
test.each(TARGETS)('$name accepts its minimum role', async (target) => {
  const [{ status, text }] = await callTarget(target, {
    ...createBearerHeader(tokens[target.role]),
    origin: service.url,
  });
  expect([200, 409], text).toContain(status);
});

test('the log holds no token, session, examinee or response', async () => {
  const { windowId } = await owner.openWindow(DEFINITION);
  const refused = await owner.upload(
    'upload',
    { windowId },
    'id,school,class,a,b,c,d\npupil-bad,Hidden Hill,4A,1,0,1,Hidden answer',
  );
  expect(refused.error.message).toContain('Hidden answer');
  const headers = { 'content-type': 'application/json' };
  expect(
    (await owner.request('/trpc/batches.submit', { method: 'POST', headers, body: '{"pupil-bad": Hidden' })).status,
  ).toBe(400);

  for (const path of PUBLIC_CALLS)
    await sendRequest(`/trpc/${path}`, { method: 'POST', headers, body: '{"code": "Hidden"}' });

  expect(new Set(log.map((line) => JSON.parse(line).procedure))).toEqual(
    new Set([...Object.keys(PROCEDURES), undefined]),
  );
  expect(log.filter((line) => /iw[si]?_|pupil-|Hidden/.test(line))).toEqual([]);
});
