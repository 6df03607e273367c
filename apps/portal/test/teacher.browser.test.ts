// One ordered scenario of signing in and of a teacher's work, behind a TLS proxy and with a local OpenID provider.
import { mkdtempDisposableSync, utimesSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { getExamineeName } from '@itemwise/schemas';
import type { Service } from '@itemwise/service';
import { requireDefined } from '@itemwise/testing';
import type { Browser, Page } from 'playwright-core';
import { afterAll, afterEach, beforeAll, expect, test } from 'vitest';
import { createOrganisation, createTestDatabase, startTestService } from '../../api/test/harness';
import { createSchoolFixture, HIDDEN_VALUE } from '../../api/test/school-fixture';
import { listAccessibilityViolations, openBrowser, signIn, waitUntilLoaded } from './browser';
import { startProvider, startTlsProxy } from './local-servers';

const ORGANISATION = 'Schools';
const PASSWORD = 'three unrelated words';
const ACCOUNTS = {
  teacher: {
    email: 'teacher@example.org',
    name: 'Teacher',
    groups: ['staff'],
    itemwise_scope: ['school=Alder Park;class=4B', 'school=Birch Grove;class=4A'],
  },
  visitor: { email: 'visitor@example.org', groups: ['parents'] },
};

const resources = new AsyncDisposableStack();
const pageErrors: string[] = [];
let service: Service;
let owner: Awaited<ReturnType<typeof createOrganisation>>;
let browser: Browser;
let origin: string;
let windowId: string;
let admin: Page;
let teacher: Page;

async function openPage() {
  const context = await browser.newContext({ ignoreHTTPSErrors: true, reducedMotion: 'reduce' });
  context.setDefaultTimeout(60_000);
  context.on('weberror', (error) => pageErrors.push(error.error().message));
  return context.newPage();
}

const followLink = (page: Page, name: string) => page.getByRole('link', { name, exact: true }).first().press('Enter');
const pressButton = (page: Page, name: string) => page.getByRole('button', { name, exact: true }).last().press('Enter');
const waitForText = (page: Page, text: string | RegExp) => page.getByText(text).first().waitFor();
const readColumn = (page: Page, table: string, heading: string) =>
  page.getByRole('table', { name: table, exact: true }).locator(`td[data-heading="${heading}"]`).allInnerTexts();
const pollColumn = (...args: Parameters<typeof readColumn>) =>
  expect.poll(() => readColumn(...args), { timeout: 30_000 });
const expireSessions = (email: string) =>
  service.runtime.serviceContext.database.prisma.session.deleteMany({ where: { user: { email } } });

async function signInThroughProvider(page: Page, account: string) {
  await page.goto(origin);
  await followLink(page, "Sign in with your organisation's account");
  await followLink(page, account);
}

beforeAll(async () => {
  origin = await startTlsProxy(resources, () => service.url);
  const testDatabase = resources.adopt(await createTestDatabase('embedded'), ({ remove }) => remove());
  service = await startTestService(testDatabase, undefined, {
    ...(await startProvider(resources, origin, ACCOUNTS)),
    ITEMWISE_PUBLIC_URL: origin,
    ITEMWISE_TRUSTED_PROXIES: '127.0.0.1',
    ITEMWISE_OIDC_ORGANISATION: ORGANISATION,
    ITEMWISE_OIDC_ROLES: 'staff=viewer',
  });
  resources.defer(service.close);
  owner = await createOrganisation(service, ORGANISATION);
  const { definition, records } = await createSchoolFixture();
  ({ windowId } = await owner.createReleasedWindow(definition, records));
  browser = resources.use(await openBrowser());
  [admin, teacher] = [await openPage(), await openPage()];
});

afterEach(() => expect(pageErrors.splice(0)).toEqual([]));
afterAll(() => resources.disposeAsync());

test("the provider's claims admit a teacher to their own classes, and refuse others", async () => {
  const visitor = await openPage();
  await signInThroughProvider(visitor, 'visitor');
  await waitForText(visitor, 'You have no access to Itemwise yet');
  await signInThroughProvider(teacher, 'teacher');
  await pollColumn(teacher, 'Your groups in Test, Spring', 'Class').toEqual(['Alder Park · 4B', 'Birch Grove · 4A']);
  expect(await teacher.context().cookies(origin)).toMatchObject([
    { name: 'itemwise_session', secure: true, httpOnly: true },
  ]);
  expect((await requireDefined(await teacher.reload()).allHeaders())['strict-transport-security']).toMatch(/^max-age/);
  expect(await listAccessibilityViolations(teacher)).toEqual([]);
});

test('the class page lists pupils by name, sorts them, and is as it was after Back', async () => {
  const results = await owner.listAllResults({ windowId, within: { school: 'Alder Park', class: '4B' } });
  await followLink(teacher, 'Alder Park · 4B');
  await pollColumn(teacher, 'Examinees', 'Name').toHaveLength(34);
  expect(await readColumn(teacher, 'Comparison', 'Group')).toEqual(['4B', 'Alder Park', 'Everyone']);
  const familyNames = (await readColumn(teacher, 'Examinees', 'Name')).map((name) => name.split(' ')[1]);
  expect(familyNames).toEqual(familyNames.toSorted(new Intl.Collator().compare));
  await pressButton(teacher, 'Score');
  await pressButton(teacher, 'Score');
  const scores = results
    .map(({ scaleScore }) => requireDefined(scaleScore))
    .sort((a, b) => b - a)
    .map(String);
  await pollColumn(teacher, 'Examinees', 'Score').toEqual(scores);
  await pollColumn(teacher, 'Items that differ most', 'Item').toHaveLength(6);
  expect(await listAccessibilityViolations(teacher)).toEqual([]);

  const name = requireDefined(getExamineeName(results[0]).displayName);
  await followLink(teacher, name);
  await teacher.getByRole('heading', { name }).waitFor();
  await waitForText(teacher, 'Pass starts at 468');
  expect(await teacher.content()).not.toContain(HIDDEN_VALUE);
  expect(
    await teacher.locator('.iw-examinee .iw-scroll').evaluate((region) => region.scrollHeight - region.clientHeight),
  ).toBe(0);
  await pressButton(teacher, 'Back');
  await pollColumn(teacher, 'Examinees', 'Score').toEqual(scores);

  await teacher.setViewportSize({ width: 375, height: 700 });
  expect(await teacher.evaluate('document.documentElement.scrollWidth')).toBe(375);
  await followLink(teacher, 'Reports to print');
  await waitForText(teacher, '34 reports');
  expect((await teacher.pdf()).toString('latin1').match(/\/Type \/Page\b/g)).toHaveLength(34);
});

test("a class's comparison is not clipped at laptop width, and a teacher's Groups start on their class", async () => {
  const cuts = ['Approaching', 'Proficient', 'Advanced'].map((level, index) => ({ level, score: 400 + 100 * index }));
  const { definition, records } = await createSchoolFixture();
  const other = await createOrganisation(service);
  const window = await other.createReleasedWindow({ ...definition, cuts }, records);
  const scope = [{ school: 'Alder Park', class: '4B' }];
  const { secret } = await other.api.tokens.create.mutate({ name: 'Teacher', role: 'viewer', scope });
  const page = await openPage();
  await signIn(page, `${origin}/windows/${window.windowId}/groups`, secret);
  await page.getByRole('heading', { name: 'Results by class' }).waitFor();
  await followLink(page, 'Alder Park · 4B');
  const table = page.getByRole('table', { name: 'Comparison', exact: true });
  expect(await table.evaluate(({ parentElement: region }) => region.scrollWidth - region.clientWidth)).toBe(0);
  await page.close();
});

test('a summary viewer who follows a link to individual results is sent to the groups', async () => {
  const { secret } = await owner.api.tokens.create.mutate({ name: 'Board', role: 'viewer', summaryOnly: true });
  const page = await openPage();
  await signIn(page, `${origin}/windows/${windowId}/results`, secret);
  await waitForText(page, 'This page shows individual results');
  expect(await page.getByLabel('Find an examinee').count()).toBe(0);
  await page.close();
});

test('choosing a class keeps its school, and Back keeps the page', async () => {
  await signIn(admin, `${origin}/windows/${windowId}/results`, owner.token);
  await admin.getByLabel('Class').selectOption('Alder Park · 4B');
  await pollColumn(admin, 'Results', 'School').toEqual(new Array(20).fill('Alder Park'));
  await pressButton(admin, 'Next');
  await pollColumn(admin, 'Results', 'Name').toHaveLength(14);
  const names = await readColumn(admin, 'Results', 'Name');
  await followLink(admin, names[0]);
  await admin.getByRole('heading', { name: names[0] }).waitFor();
  await admin.goBack();
  await pollColumn(admin, 'Results', 'Name').toEqual(names);
});

test("another school's reports cannot be printed while the chosen one's load", async () => {
  await followLink(admin, 'Reports to print');
  await waitForText(admin, '34 reports');
  const { promise: isReleased, resolve: releaseRequest } = Promise.withResolvers();
  await admin.route('**/results.page*', (route) => isReleased.then(() => route.continue()), { times: 1 });
  await admin.getByLabel('School').selectOption('Birch Grove');
  await waitForText(admin, 'Finding the reports');
  expect(await admin.locator('.iw-examinee').count()).toBe(0);
  releaseRequest(true);
  await waitForText(admin, '59 reports');
});

test("a teacher's search works straight after another run is released", async () => {
  const page = await teacher.context().newPage();
  await page.goto(`${origin}/windows/${windowId}/results`);
  await pollColumn(page, 'Results', 'Name').toHaveLength(20);
  await owner.release((await owner.api.runs.start.mutate({ windowId })).runId);
  const [response] = await Promise.all([
    page.waitForResponse('**/results.page*lukasz*'),
    page.getByLabel('Find an examinee').fill('lukasz'),
  ]);
  expect(response.status()).toBe(200);
  await page.close();
});

test('a file that changes after it is chosen is named as the cause', async () => {
  using directory = mkdtempDisposableSync(join(tmpdir(), 'itemwise-upload-test-'));
  const path = join(directory.path, 'late.csv');
  const record = { ...(await createSchoolFixture()).records[0], id: 'late' };
  writeFileSync(path, [Object.keys(record), Object.values(record)].join('\n'));
  await followLink(admin, 'Responses');
  await admin.getByLabel('Responses file').setInputFiles(path);
  await waitForText(admin, 'No faults were found');
  utimesSync(path, 0, new Date(Date.now() + 60_000));
  await pressButton(admin, 'Add 1 examinee');
  await waitForText(admin, 'late.csv has changed or moved');
});

test('a draft adjudication survives a look at one examinee', async () => {
  await admin.goto(`${origin}/windows/${windowId}/adjudicate?item=map_scale`);
  await admin.getByLabel('C', { exact: true }).check();
  await pressButton(admin, 'Preview the change');
  await admin.locator('table a[href*="/examinee?"]').first().press('Enter');
  await waitForText(admin, 'Your score');
  await pressButton(admin, 'Back');
  await waitForText(admin, 'Who would be affected');
});

test('a double click creates one token', async () => {
  await followLink(admin, 'Tokens');
  await pressButton(admin, 'New token');
  await admin.getByLabel('Name').fill('Export job');
  await admin.getByLabel('Role').selectOption('analyst');
  await admin.getByRole('button', { name: 'Create token' }).dblclick();
  await waitForText(admin, 'Copy the token');
  expect((await owner.api.tokens.list.query()).filter(({ name }) => name === 'Export job')).toHaveLength(1);
});

test('an invited user chooses a password, and their form survives signing in again', async () => {
  await followLink(admin, 'Users');
  await pressButton(admin, 'Add a user');
  await admin.getByLabel('Name', { exact: true }).fill('Analyst');
  await admin.getByLabel('Email address', { exact: true }).fill('analyst@example.org');
  await admin.getByLabel('Role').selectOption('analyst');
  await pressButton(admin, 'Add user');
  await admin
    .getByRole('row', { name: 'analyst@example.org' })
    .getByRole('button', { name: 'New link' })
    .press('Enter');
  await pressButton(admin, 'Make link');
  const analyst = await openPage();
  await analyst.goto(await admin.getByLabel('Invitation link').inputValue());
  await analyst.getByLabel('Choose a password').fill(PASSWORD);
  expect(await listAccessibilityViolations(analyst)).toEqual([]);
  await analyst.keyboard.press('Enter');

  await followLink(analyst, 'Test');
  await pressButton(analyst, 'New window');
  await analyst.getByLabel('Name').fill('Autumn');
  await analyst.getByLabel('Time zone').selectOption('Asia/Kolkata');
  await waitUntilLoaded(analyst);
  await expireSessions('analyst@example.org');
  await pressButton(analyst, 'Create window');
  await pressButton(analyst, 'Use a password instead');
  await analyst.getByLabel('Password').fill(PASSWORD);
  await analyst.keyboard.press('Enter');
  await pressButton(analyst, 'Create window');
  await analyst.getByRole('heading', { name: 'Autumn' }).waitFor();
});

test('narrowing a scope and removing a user take effect at once', async () => {
  const row = admin.getByRole('row', { name: 'teacher@example.org' });
  await row.getByRole('button', { name: 'Edit' }).press('Enter');
  await pressButton(admin, 'Remove group 1');
  expect(await listAccessibilityViolations(admin)).toEqual([]);
  await pressButton(admin, 'Save');
  await admin.getByRole('dialog').waitFor({ state: 'detached' });
  await teacher.reload();
  await waitForText(teacher, 'Nobody matches');
  await followLink(teacher, 'Home');
  await pollColumn(teacher, 'Your groups in Test, Spring', 'Class').toEqual(['Birch Grove · 4A']);

  await expireSessions('teacher@example.org');
  await followLink(teacher, 'Birch Grove · 4A');
  await followLink(teacher, "Sign in with your organisation's account");
  await pollColumn(teacher, 'Examinees', 'Name').toHaveLength(30);

  await waitUntilLoaded(teacher);
  await row.getByRole('button', { name: 'Remove' }).press('Enter');
  await admin.getByRole('dialog').getByRole('button', { name: 'Remove' }).press('Enter');
  await row.waitFor({ state: 'detached' });
  await followLink(teacher, 'Search and export');
  await teacher.getByRole('heading', { name: 'Sign in' }).waitFor();
  expect(await teacher.getByRole('table').count()).toBe(0);
});
