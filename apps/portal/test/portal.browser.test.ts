// One ordered scenario, in Chromium against the built command and its embedded service.
import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import type { Browser, Page } from 'playwright-core';
import { afterAll, afterEach, beforeAll, expect, test } from 'vitest';
import { FILE_VARIANTS } from '../../../packages/io/test/file-variants';
import { listAccessibilityViolations, listPages, openBrowser, signIn } from './browser';
import { startEmbeddedService } from './embedded-service';

const getExamplePath = (name: string) => join(import.meta.dirname, '../../../examples', name);
const [header, ...pupils] = readFileSync(getExamplePath('responses.csv'), 'utf8')
  .trim()
  .split(/\r?\n/)
  .map((line) => line.split(','));
/** Markup, and characters that mean something in an address. */
const SPECIAL_CHARACTER_ID = '<b>Zoë</b> 100%25 a/b?c#d&e';
pupils[0][0] = SPECIAL_CHARACTER_ID;
const getAnswer = (pupil: string[]) => pupil[header.indexOf('map_scale')];
const createCsvFile = (rows: string[][]) => ({
  name: 'spring.csv',
  mimeType: 'text/csv',
  buffer: Buffer.from([header, ...rows].join('\n')),
});

const service = startEmbeddedService();

let browser: Browser;
let page: Page;
let link: string;
let origin: string;
const subjects = { assessmentId: '', windowId: '', runId: '', item: 'map_scale', examineeId: SPECIAL_CHARACTER_ID };
/** Uncaught errors, breaches of the content security policy, and requests to other origins. */
const pageErrors: string[] = [];

async function newPage() {
  const opened = await browser.newPage({ reducedMotion: 'reduce' });
  opened.setDefaultTimeout(60_000);
  opened.on('pageerror', (error) => pageErrors.push(error.message));
  opened.on('request', (request) => new URL(request.url()).origin === origin || pageErrors.push(request.url()));
  await opened.exposeFunction('breached', (directive: string) => pageErrors.push(directive));
  await opened.addInitScript(
    `addEventListener('securitypolicyviolation', (event) => breached(event.violatedDirective))`,
  );
  return opened;
}

const getButton = (name: string) => page.getByRole('button', { name, exact: true });
const getField = (label: string) => page.getByLabel(label, { exact: true });
const followLink = (name: string) => page.getByRole('link', { name, exact: true }).first().press('Enter');
const pressButton = (name: string) => getButton(name).last().press('Enter');
const waitForText = (text: string | RegExp) => page.getByText(text).first().waitFor();
const readTile = (label: string) => page.locator(`dt:text-is("${label}") + dd`).innerText();
const getLastPathSegment = () => new URL(page.url()).pathname.split('/').at(-1) ?? '';

async function expectAccessible(name: string) {
  expect(await listAccessibilityViolations(page), name).toEqual([]);
}

async function releaseResults() {
  await pressButton('Release results');
  await pressButton('Release');
  await waitForText('Results are released');
}

/** The released results, as rows of results.csv by id. */
async function downloadReleasedResults() {
  await followLink('Results');
  const [download] = await Promise.all([page.waitForEvent('download'), followLink('results.csv')]);
  const [names, ...rows] = readFileSync(await download.path(), 'utf8')
    .trim()
    .split(/\r?\n/)
    .map((line) => line.split(','));
  await followLink('Overview');
  return new Map(rows.map((row) => [row[0], Object.fromEntries(names.map((name, c) => [name, row[c]]))]));
}

beforeAll(async () => {
  browser = await openBrowser();
  link = await service.readSignInLink();
  origin = new URL(link).origin;
  page = await newPage();
});

afterEach(() => expect(pageErrors.splice(0)).toEqual([]));

afterAll(async () => {
  await browser?.close();
  await service.stop();
});

test('the printed link makes the first admin account, in an empty installation', async () => {
  await page.goto(`${origin}/sign-in#wrong`);
  await waitForText('This link no longer works');
  await expectAccessible('sign-in');
  await page.goto(link);
  await getField('Your name').fill('Office');
  await getField('Email address').fill('office@example.org');
  await getField('Choose a password').fill('three unrelated words');
  await pressButton('Create account');
  await getButton('Load the example').waitFor();
  expect(page.url()).toBe(`${origin}/`);
  expect(await page.evaluate('document.cookie')).toBe('');
  await expectAccessible('empty installation');
});

test('an assessment is made from files, and given a window', async () => {
  await followLink('Start from your own files');
  await getField('Name').fill('Mathematics');
  await getField('Items').setInputFiles(getExamplePath('items.csv'));
  await getField('Q-matrix').setInputFiles(getExamplePath('q-matrix.csv'));
  await getField('Hierarchy').setInputFiles(getExamplePath('hierarchy.csv'));
  await waitForText('The test has 30 items, a Q-matrix of 30 items by 3 skills and 2 prerequisites.');
  await pressButton('Add a cut score');
  await page.keyboard.type('Pass');
  await page.keyboard.press('Tab');
  await page.keyboard.type('480');
  await getField('Report by').fill('school');
  await pressButton('Create assessment');
  await pressButton('New window');
  subjects.assessmentId = getLastPathSegment();
  await page.keyboard.type('Spring');
  await getField('Time zone').selectOption('Asia/Tokyo');
  await getField('Closes').fill('2099-06-30T17:00');
  await expectAccessible('dialog');
  await pressButton('Create window');
  await waitForText(/closes 30 Jun 2099, 17:00/);
  subjects.windowId = getLastPathSegment();
});

test('a faulty file is refused by its line, and a good one is previewed and stored', async () => {
  await followLink('Upload responses');
  await getField('Responses file').setInputFiles(
    createCsvFile(pupils.with(2, pupils[2].with(header.indexOf('map_scale'), 'Z'))),
  );
  const fault = page.getByRole('table', { name: 'Faults' }).locator('tbody td');
  await fault.first().waitFor();
  expect((await fault.allInnerTexts()).slice(0, 3)).toEqual(['spring.csv', '4', 'map_scale']);
  await expectAccessible('faults');

  // As Excel saves it in much of Europe, under a title.
  const lines = [['Spring test'], [], header, ...pupils].map((cells) => `${cells.join(';')}\r\n`);
  await getField('Responses file').setInputFiles({
    ...createCsvFile([]),
    buffer: Buffer.from(`\ufeff${lines.join('')}`),
  });
  expect([await readTile('Examinees'), await readTile('Items')]).toEqual(['600', '30']);
  await waitForText(SPECIAL_CHARACTER_ID);
  await expectAccessible('preview');
  await pressButton('Add 600 examinees');
  await followLink('go on to the next step');
  await waitForText('600 examinees so far');
});

test('however that file is saved, it is known as the same responses', async () => {
  await followLink('Responses');
  const known = page.getByText('The window has these responses already');
  for (const [name, save] of Object.entries(FILE_VARIANTS)) {
    await getField('Responses file').setInputFiles({
      ...createCsvFile([]),
      buffer: Buffer.from(await save([header, ...pupils])),
    });
    await expect.poll(() => known.count(), { message: name, timeout: 20_000 }).toBe(1);
    await getField('Responses file').setInputFiles([]);
    await known.waitFor({ state: 'detached' });
  }
  await followLink('Overview');
});

test('the run finds the wrong key, whose change moves the right pupils, until it is rolled back', async () => {
  await pressButton('Close and score');
  await page.getByRole('dialog').getByRole('button', { name: 'Close and score' }).press('Enter');
  await waitForText('Likely miskey');
  await releaseResults();
  const before = await downloadReleasedResults();

  await followLink('Review the items');
  await page.getByRole('table', { name: '30 items, flagged ones first' }).getByRole('link').first().press('Enter');
  await page.getByRole('heading', { name: 'map_scale' }).waitFor();
  await followLink('Change the key');
  expect(await getField('C').isChecked()).toBe(true);
  await pressButton('Preview the change');
  expect(await readTile('Raw score changes')).toBe(
    String(pupils.filter((pupil) => /^[BC]$/.test(getAnswer(pupil))).length),
  );
  await expectAccessible('who is affected');
  await getField('Reason').fill('The key was wrong');
  await pressButton('Apply and rescore');
  await waitForText('The result differs from before');
  await releaseResults();

  const after = await downloadReleasedResults();
  const gain = (id: string) => Number(after.get(id)?.raw_score) - Number(before.get(id)?.raw_score);
  expect(pupils.map(([id]) => gain(id))).toEqual(pupils.map((pupil) => ({ B: -1, C: 1 })[getAnswer(pupil)] ?? 0));

  await pressButton('Roll back');
  await page.getByRole('dialog').getByRole('button', { name: 'Roll back' }).press('Enter');
  await waitForText('Rolled back');
  await waitForText('Release 1, by');
  expect(await downloadReleasedResults()).toEqual(before);
  await followLink('Release 2');
  subjects.runId = getLastPathSegment();

  await page.goto(`${origin}/windows/${subjects.windowId}/results`);
  await getField('Find an examinee').fill('zoë');
  await page.waitForFunction(() => document.querySelectorAll('tbody tr').length === 1);
  await followLink(SPECIAL_CHARACTER_ID);
  await page.getByRole('heading', { name: `Report for ${SPECIAL_CHARACTER_ID}` }).waitFor();
  expect(await page.locator('.iw-score').innerText()).toBe(before.get(SPECIAL_CHARACTER_ID)?.scale_score);
  await waitForText('What to learn next');
});

test('every page passes axe, and fits a phone', async () => {
  await page.setViewportSize({ width: 375, height: 700 });
  const smallClass = `/windows/${subjects.windowId}/reports?in.school=Elm+Island`;
  for (const [name, buildHref] of Object.entries({ ...listPages(subjects), 'class reports': smallClass })) {
    await page.goto(origin + buildHref);
    await expectAccessible(name);
    expect(await page.getByRole('alert').allInnerTexts(), name).toEqual([]);
    expect(await page.evaluate('document.documentElement.scrollWidth <= innerWidth'), name).toBe(true);
  }
  await page.goto(origin + smallClass);
  await waitForText('7 reports');
  expect((await page.pdf()).toString('latin1').match(/\/Type \/Page\b/g)).toHaveLength(7);
}, 600_000);

test('a viewer is offered released results only, until their token is revoked', async () => {
  const admin = page;
  await page.goto(`${origin}/tokens`);
  await pressButton('New token');
  await page.keyboard.type('Teachers');
  await getField('Whose results').selectOption('all');
  await pressButton('Create token');
  const token = await page.getByRole('textbox', { name: 'New token' }).inputValue();

  page = await newPage();
  await signIn(page, `${origin}/windows/${subjects.windowId}/groups`, token);
  await waitForText(/so that nobody can be picked out: Elm Island/);
  const availableActions = (name: string) => page.getByRole('navigation', { name }).getByRole('link').allInnerTexts();
  expect([await availableActions('Main'), await availableActions('Window')]).toEqual([
    ['Assessments', 'Examinees'],
    ['Overview', 'Results', 'Groups'],
  ]);
  await page.goto(`${origin}/windows/${subjects.windowId}/items`);
  await waitForText('This page is for analysts');

  await admin.getByRole('row', { name: 'Teachers' }).getByRole('button', { name: 'Revoke' }).click();
  await admin.getByRole('dialog').getByRole('button', { name: 'Revoke' }).click();
  await admin.getByText(/^Revoked/).waitFor();
  await followLink('Results');
  await page.getByRole('heading', { name: 'Sign in' }).waitFor();
  page = admin;
});

test('once its assessment is deleted, the installation offers the example again', async () => {
  await page.goto(`${origin}/assessments/${subjects.assessmentId}/settings`);
  await pressButton('Delete assessment');
  await page.keyboard.type('Mathematics\n');
  await pressButton('Load the example');
  await waitForText('Likely miskey');
});

test('a run is followed live, cancelled and retried', async () => {
  await followLink('Settings');
  await page.getByText('Reading and analysis').press('Enter');
  await getField('Estimation').selectOption('mcmc');
  await pressButton('Save for this window');
  await page.locator('progress[value]').waitFor();
  await pressButton('Cancel the run');
  await pressButton('Retry');
  await page.locator('progress[value]').waitFor();
  await expectAccessible('progress');
  await pressButton('Cancel the run');
  await waitForText('It was cancelled');
});

test('the scoring method and a raw cut are saved in the definition', async () => {
  await page.goto(`${origin}/assessments/new`);
  await getField('Name').fill('Licensure');
  await getField('Score examinees by').selectOption('Their raw score');
  await pressButton('Add a cut score');
  await getField('Level 2').fill('Pass');
  await getField('Level 2 starts at').fill('18');
  await getField('Unit of cut 1').selectOption('Raw score');
  await pressButton('Create assessment');
  await getButton('New window').first().waitFor();
  await followLink('Test and scale');
  const labels = ['Score examinees by', 'Level 2 starts at', 'Unit of cut 1'];
  expect(await Promise.all(labels.map((label) => getField(label).inputValue()))).toEqual(['summed', '18', 'raw:']);
});
