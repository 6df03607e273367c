import { createFirstAdminCode } from '@itemwise/programme';
import type { Service } from '@itemwise/service';
import { expect, test, vi } from 'vitest';
import { appRouter } from '../../src/router/app-router';
import { createApiClient, createOrganisation, matchRequestError } from '../harness';

export function defineAccessTests(getService: () => Service) {
  const post = (path: string, body: object, headers: Record<string, string>) =>
    fetch(`${getService().url}/trpc/${path}`, {
      method: 'POST',
      headers: { 'content-type': 'application/json', ...headers },
      body: JSON.stringify(body),
    });
  const readCookie = (response: Response) => response.headers.getSetCookie()[0].split(';')[0];

  test('a link signs the first admin in once, and is offered only until an admin has a token', async () => {
    const { database } = getService().runtime.serviceContext;
    const code = await createFirstAdminCode(database);
    const origin = getService().url;
    const signedIn = await post('session.signIn', { code }, { origin });
    expect(signedIn.headers.get('set-cookie')).toMatch(/HttpOnly.*SameSite=Strict/);
    expect((await post('session.signIn', { code }, { origin })).status).toBe(401);
    const unusedCode = await createFirstAdminCode(database);
    const created = await post(
      'tokens.create',
      { name: 'Office', role: 'admin' },
      { origin, cookie: readCookie(signedIn) },
    );
    expect(created.status).toBe(200);
    expect(await createFirstAdminCode(database)).toBeUndefined();
    expect((await post('session.signIn', { code: unusedCode }, { origin })).status).toBe(401);
  });

  test('a session is valid for same-origin requests only, and ends when its token is revoked', async () => {
    const { api } = await createOrganisation(getService());
    const { id, secret } = await api.tokens.create.mutate({ name: 'Teacher', role: 'analyst' });
    const origin = getService().url;
    expect((await post('session.signIn', { token: secret }, { origin: 'http://127.0.0.1:1' })).status).toBe(403);
    const cookie = readCookie(await post('session.signIn', { token: secret }, { origin }));
    const create = async (headers: Record<string, string>) =>
      (await post('assessments.create', { name: 'A' }, { cookie, ...headers })).status;
    expect(await create({ origin })).toBe(200);
    expect(await create({ origin, 'sec-fetch-site': 'same-site' })).toBe(401);
    expect(await create({ origin: 'https://portal.example.org' })).toBe(401);
    expect(await create({})).toBe(401);

    await api.tokens.revoke.mutate({ tokenId: id });
    expect(await create({ origin })).toBe(401);
    await expect(createApiClient(origin, secret).session.me.query()).rejects.toMatchObject(
      matchRequestError('UNAUTHORIZED', 'token-required'),
    );
    const { entries } = await api.audit.list.query();
    expect(entries.map(({ action, actor }) => `${actor} ${action}`)).toEqual([
      'admin token.revoke',
      'Teacher assessment.create',
      'Teacher session.sign-in',
      'admin token.create',
      'Operator token.create',
    ]);
    expect(JSON.stringify(await getService().runtime.serviceContext.database.prisma.token.findMany())).not.toContain(
      secret,
    );
  });

  test('only listed origins pass CORS, and never with cookies', async () => {
    const sendPreflight = async (origin: string) =>
      (
        await fetch(`${getService().url}/trpc/runs.list`, {
          method: 'OPTIONS',
          headers: { origin, 'access-control-request-method': 'POST' },
        })
      ).headers;
    const allowed = await sendPreflight('https://portal.example.org');
    expect(allowed.get('access-control-allow-origin')).toBe('https://portal.example.org');
    expect(allowed.get('access-control-allow-credentials')).toBeNull();
    expect((await sendPreflight('https://other.example.org')).get('access-control-allow-origin')).toBeNull();
  });

  test('OpenAPI describes every procedure, as a plain HTTP client can call it', async () => {
    const { request, token } = await createOrganisation(getService());
    const { paths } = await (await request('/openapi.json')).json();
    expect(Object.keys(paths)).toEqual(
      expect.arrayContaining(Object.keys(appRouter._def.procedures).map((path) => `/trpc/${path}`)),
    );
    const { requestBody, responses } = paths['/trpc/assessments.create'].post;
    expect(requestBody.content['application/json'].schema.required).toEqual(['name']);
    const authorization = `Bearer ${token}`;
    const { result } = await (await post('assessments.create', { name: 'A' }, { authorization })).json();
    const described = responses[200].content['application/json'].schema.properties.result.properties.data;
    expect(Object.keys(result.data)).toEqual(described.required);
    expect((await (await post('assessments.list', {}, { authorization })).json()).result.data).toEqual([result.data]);
  });

  test("health is not ready while the embedded database's disk is full", async ({ skip }) => {
    const { maintenance } = getService().runtime.serviceContext.database;
    if (!maintenance) return skip();
    vi.spyOn(maintenance, 'hasFreeSpace').mockResolvedValueOnce(false);
    const response = await fetch(`${getService().url}/health`);
    expect([response.status, await response.json()]).toMatchObject([503, { ready: false, disk: false }]);
  });

  test('health needs no token, and metrics give the depth of each queue', async () => {
    const { request, api } = await createOrganisation(getService());
    expect(await (await fetch(`${getService().url}/health`)).json()).toMatchObject({ ready: true });
    expect((await fetch(`${getService().url}/metrics`)).status).toBe(401);
    expect(await (await request('/metrics')).text()).toContain(
      'itemwise_queue_depth{queue="scoring",state="waiting"} 0',
    );
    expect(await api.system.status.query()).toMatchObject({
      queueReachable: true,
      workers: [{ threads: 1, running: 0 }],
    });
  });
}
