import { createFirstAdminCode, mapClaims, restoreAdmin, signInWithClaims } from '@itemwise/programme';
import { readSettings, type Service } from '@itemwise/service';
import { requireDefined } from '@itemwise/testing';
import { createTRPCClient, httpLink } from '@trpc/client';
import { afterAll, beforeAll, expect, test } from 'vitest';
import { startApi } from '../src/http/server';
import type { AppRouter } from '../src/router-type';
import {
  type Api,
  createTestDatabase,
  matchInputError,
  matchRequestError,
  startTestService,
  type TestDatabase,
} from './harness';

const PASSWORD = 'a long passphrase é';
const CLASS_4B = { school: 'Alder Park', class: '4B' };
const UNAUTHORIZED = { data: { code: 'UNAUTHORIZED' } };
const PROVIDER_ENVIRONMENT = {
  ITEMWISE_OIDC_ISSUER: 'http://127.0.0.1:1',
  ITEMWISE_OIDC_CLIENT_ID: 'itemwise',
  ITEMWISE_OIDC_ROLE_CLAIM: 'access.roles',
  ITEMWISE_OIDC_ROLES: 'teachers=viewer, board=summary-viewer, cn=office=admin',
};

let testDatabase: TestDatabase;
let service: Service;
let admin: Api;
let clientCount = 0;

/** A client that keeps its session cookie, and that the trusted proxy header gives an address of its own. */
function createBrowserClient(): Api {
  const headers = { origin: service.url, cookie: '', 'x-forwarded-for': `192.0.2.${++clientCount}` };
  const link = httpLink({
    url: `${service.url}/trpc`,
    headers: () => headers,
    async fetch(url, options) {
      const response = await fetch(url, options as RequestInit);
      headers.cookie = response.headers.getSetCookie()[0]?.split(';')[0] ?? headers.cookie;
      return response;
    },
  });
  return createTRPCClient<AppRouter>({ links: [link] });
}

const getCode = ({ invitationPath }: { invitationPath: string | null }) => requireDefined(invitationPath).split('#')[1];
const getDatabase = () => service.runtime.serviceContext.database;
const importUsers = (text: string) =>
  admin.users.import.mutate({ file: { name: 'users.csv', base64: Buffer.from(text).toString('base64') } });

async function createTeacher(email: string) {
  const user = await admin.users.create.mutate({ email, name: 'Teacher', role: 'viewer', scope: [CLASS_4B] });
  const client = createBrowserClient();
  await client.session.acceptInvitation.mutate({ code: getCode(user), password: PASSWORD });
  return { user, client };
}

beforeAll(async () => {
  testDatabase = await createTestDatabase('embedded');
  service = await startTestService(testDatabase, { startApi }, { ITEMWISE_TRUSTED_PROXIES: '127.0.0.1' });
  admin = createBrowserClient();
});

afterAll(async () => {
  await service?.close();
  await testDatabase?.remove();
});

test("the first admin's link is void while an admin's invitation is pending", async () => {
  const code = requireDefined(await createFirstAdminCode(getDatabase()));
  const { id } = await restoreAdmin(getDatabase(), 'pending@example.org', 'Default');
  await expect(createBrowserClient().session.checkLink.mutate({ code })).rejects.toThrow();
  expect(await createFirstAdminCode(getDatabase())).toBeUndefined();
  await getDatabase().prisma.user.delete({ where: { id } });
});

test("the first link makes one admin's account", async () => {
  const [code, unusedCode] = [await createFirstAdminCode(getDatabase()), await createFirstAdminCode(getDatabase())];
  const account = { name: 'Office', email: 'Office@Example.org', password: PASSWORD };
  expect(await admin.session.checkLink.mutate({ code: requireDefined(code) })).toBeNull();
  expect(await admin.session.createFirstAdmin.mutate({ ...account, code: requireDefined(code) })).toMatchObject({
    role: 'admin',
    email: 'office@example.org',
  });
  await expect(
    createBrowserClient().session.createFirstAdmin.mutate({
      ...account,
      email: 'b@example.org',
      code: requireDefined(unusedCode),
    }),
  ).rejects.toMatchObject(UNAUTHORIZED);
  expect(await createFirstAdminCode(getDatabase())).toBeUndefined();
});

test('an invitation works once, and changes to a user apply to their open session', async () => {
  const { user, client } = await createTeacher('teacher@example.org');
  await expect(client.session.checkLink.mutate({ code: getCode(user) })).rejects.toMatchObject(UNAUTHORIZED);
  const credential = { email: ' TEACHER@example.org', password: PASSWORD.normalize('NFD') };
  expect(await client.session.signIn.mutate(credential)).toMatchObject({ scope: [CLASS_4B] });
  await admin.users.update.mutate({ userId: user.id, summaryOnly: true });
  expect(await client.session.me.query()).toMatchObject({ scope: [CLASS_4B], summaryOnly: true });
  await admin.users.remove.mutate({ userId: user.id });
  await expect(client.session.me.query()).rejects.toMatchObject(UNAUTHORIZED);
  await expect(client.session.signIn.mutate(credential)).rejects.toMatchObject(UNAUTHORIZED);
  const { entries } = await admin.audit.list.query({ userId: user.id, category: 'sign-ins' });
  expect(entries.map(({ message }) => message)).toEqual([
    'Signed in with a password.',
    'Signed in with an invitation.',
  ]);
});

test('a viewer needs a stated scope, other roles can have none, and an admin cannot demote themselves', async () => {
  const user = { email: 'other@example.org', name: 'Other' };
  await expect(admin.users.create.mutate({ ...user, role: 'viewer' })).rejects.toMatchObject(
    matchInputError('viewer-needs-scope'),
  );
  await expect(admin.tokens.create.mutate({ name: 'A', role: 'analyst', scope: [CLASS_4B] })).rejects.toMatchObject(
    matchInputError('scope-needs-viewer'),
  );
  for (const scope of [[], [{}]])
    await expect(admin.users.create.mutate({ ...user, scope })).rejects.toMatchObject(matchInputError('invalid-value'));
  const userId = requireDefined((await admin.session.me.query()).userId);
  await expect(admin.users.update.mutate({ userId, role: 'analyst' })).rejects.toMatchObject(
    matchRequestError('CONFLICT', 'own-access-not-editable'),
  );
});

test('a new password ends the other sessions', async () => {
  const { client } = await createTeacher('changer@example.org');
  const other = createBrowserClient();
  await other.session.signIn.mutate({ email: 'changer@example.org', password: PASSWORD });
  await client.session.changePassword.mutate({ currentPassword: PASSWORD, password: 'another passphrase' });
  expect(await client.session.me.query()).toMatchObject({ hasPassword: true });
  await expect(other.session.me.query()).rejects.toMatchObject(UNAUTHORIZED);
});

test('failed sign-ins are limited by account and by address', async () => {
  const getOutcome = (attempt: Promise<unknown>) =>
    attempt.then(
      () => 'OK',
      ({ data }) => data.code,
    );
  const countRefusals = async (attempts: Promise<unknown>[]) =>
    (await Promise.all(attempts.map(getOutcome))).filter((code) => code === 'TOO_MANY_REQUESTS').length;
  const credential = { email: 'nobody@example.org', password: 'wrong' };
  expect(
    await countRefusals(Array.from({ length: 13 }, () => createBrowserClient().session.signIn.mutate(credential))),
  ).toBe(3);
  const client = createBrowserClient();
  expect(
    await countRefusals(Array.from({ length: 52 }, () => client.session.signIn.mutate({ token: 'iw_wrong' }))),
  ).toBe(2);
  expect(
    await getOutcome(createBrowserClient().session.signIn.mutate({ email: 'office@example.org', password: PASSWORD })),
  ).toBe('OK');
});

test('a file adds users with a row per group, and a fault changes nothing', async () => {
  await admin.assessments.create.mutate({ name: 'Test', definition: { groups: ['school', 'class', 'gender'] } });
  const header = '\ufeffEmail;Name;Role;School;Class\r\n';
  const { created } = await importUsers(
    `${header}a@example.org;A;viewer;Alder Park;4A\r\nA@example.org;;;Alder Park;4B\r\nb@example.org;B;Summary viewer;*;\r\nc@example.org;C;analyst;;\r\n`,
  );
  expect(created).toMatchObject([
    {
      name: 'A',
      scope: [
        { School: 'Alder Park', Class: '4A' },
        { School: 'Alder Park', Class: '4B' },
      ],
    },
    { role: 'viewer', summaryOnly: true, scope: null },
    { role: 'analyst', scope: null },
  ]);
  expect(await importUsers(`${header}a@example.org;A;viewer;Birch;\r\nc@example.org;C;analyst;;\r\n`)).toEqual({
    created: [],
    updated: 1,
  });
  await expect(importUsers(`${header}d@example.org;D;admin;;\r\ne@example.org;E;viewer;;\r\n`)).rejects.toMatchObject({
    data: { faults: [{ code: 'user-file-missing-scope', line: 3 }] },
  });
  await expect(importUsers('email,gender\nd@example.org,F\n')).rejects.toMatchObject(
    matchInputError('user-file-unknown-column'),
  );
  expect((await admin.users.list.query({ search: 'd@example' })).entries).toEqual([]);
});

test('an operator restores a removed admin', async () => {
  const { user } = await createTeacher('restored@example.org');
  await admin.users.remove.mutate({ userId: user.id });
  const code = getCode(await restoreAdmin(getDatabase(), user.email, 'Default'));
  expect(await createBrowserClient().session.acceptInvitation.mutate({ code, password: PASSWORD })).toMatchObject({
    role: 'admin',
    scope: null,
    userId: user.id,
  });
});

test('claims map to the highest role, and a viewer without a valid scope gets none', () => {
  const mapping = requireDefined(readSettings(PROVIDER_ENVIRONMENT).provider);
  const mapRoles = (roles: string[], scope?: unknown) =>
    mapClaims({ iss: 'issuer', sub: '1', access: { roles }, itemwise_scope: scope }, mapping);
  expect(mapRoles(['teachers', 'cn=office'], 'school=A')).toEqual({ role: 'admin', scope: null, summaryOnly: false });
  expect(mapRoles(['board'], '*')).toEqual({ role: 'viewer', scope: null, summaryOnly: true });
  expect(mapRoles(['teachers'], ['school=Alder Park; class=4B', { school: 'B' }])?.scope).toEqual([
    CLASS_4B,
    { school: 'B' },
  ]);
  for (const scope of [undefined, '', [], [{}], 'Alder Park']) expect(mapRoles(['teachers'], scope)).toBeUndefined();
  expect(mapRoles(['pupils'], '*')).toBeUndefined();
});

test("claims undo neither an admin's changes nor a removal, and cannot take over an account", async () => {
  const mapping = requireDefined(readSettings(PROVIDER_ENVIRONMENT).provider);
  const signIn = async (claims: object = {}) => {
    const teacher = { iss: 'issuer', sub: '1', email: 'sso@example.org', access: { roles: ['teachers'] } };
    return (await signInWithClaims(getDatabase(), { ...teacher, itemwise_scope: '*', ...claims }, mapping)).actor;
  };
  const userId = requireDefined((await signIn()).userId);
  expect((await signIn({ itemwise_scope: 'school=B' })).scope).toEqual([{ school: 'B' }]);
  await admin.users.update.mutate({ userId, scope: [CLASS_4B] });
  expect((await signIn()).scope).toEqual([CLASS_4B]);
  await expect(signIn({ sub: '2' })).rejects.toMatchObject({ reason: { code: 'provider-user-has-no-access' } });
  await expect(signIn({ sub: '3', email: 'office@example.org', email_verified: false })).rejects.toMatchObject({
    reason: { code: 'provider-email-unverified' },
  });
  await admin.users.remove.mutate({ userId });
  await expect(signIn()).rejects.toMatchObject({ reason: { code: 'provider-user-has-no-access' } });
});
