import { existsSync } from 'node:fs';
import { delimiter, join } from 'node:path';
import axe from 'axe-core';
import { type Browser, chromium, type Page } from 'playwright-core';

export function openBrowser(): Promise<Browser> {
  const executablePath = (process.env.PATH ?? '')
    .split(delimiter)
    .map((directory) => join(directory, 'chromium'))
    .find(existsSync);
  if (!executablePath) throw new Error('This needs "chromium" on the PATH, such as that of the Debian package.');
  return chromium.launch({ executablePath, args: ['--disable-gpu', '--disable-quic'] });
}

/** Waits until the page has content and no loading indicator. */
export async function waitUntilLoaded(page: Page): Promise<void> {
  await page.waitForFunction(
    () => document.querySelector('main :is(h1, h2, [role=alert])') && !document.querySelector('.waiting'),
  );
}

/** Returns the serious and critical violations that axe finds, once the page has loaded. */
export async function listAccessibilityViolations(page: Page): Promise<string[]> {
  await waitUntilLoaded(page);
  if (!(await page.evaluate('"axe" in window'))) await page.evaluate(axe.source);
  const { violations }: axe.AxeResults = await page.evaluate(
    `axe.run({ resultTypes: ['violations'], preload: false })`,
  );
  return violations
    .filter(({ impact }) => impact === 'serious' || impact === 'critical')
    .map(({ id, nodes }) => `${id}: ${nodes[0].html}`);
}

export async function signIn(page: Page, url: string, token: string): Promise<void> {
  await page.goto(url);
  await page.getByRole('button', { name: 'Use a token instead' }).press('Enter');
  await page.getByLabel('Token').fill(token);
  await page.keyboard.press('Enter');
  await page.getByRole('button', { name: 'Sign out' }).waitFor();
}

export interface PageSubjects {
  assessmentId: string;
  windowId: string;
  runId: string;
  item: string;
  examineeId: string;
}

/** Every page of the portal, by its name. */
export function listPages({ assessmentId, windowId, runId, item, examineeId }: PageSubjects): Record<string, string> {
  const assessment = `/assessments/${assessmentId}`;
  const window = `/windows/${windowId}`;
  const [name, id] = [item, examineeId].map(encodeURIComponent);
  return {
    assessments: '/',
    'new assessment': '/assessments/new',
    windows: assessment,
    trends: `${assessment}/trends`,
    'test and scale': `${assessment}/definition`,
    'item bank': `${assessment}/bank`,
    schedule: `${assessment}/settings`,
    overview: window,
    responses: `${window}/responses`,
    items: `${window}/items`,
    item: `${window}/item?name=${name}`,
    adjudicate: `${window}/adjudicate`,
    skills: `${window}/skills`,
    results: `${window}/results`,
    search: `${window}/results?search=${id}`,
    'examinee report': `${window}/examinee?id=${id}`,
    'class reports': `${window}/reports`,
    'group report': `${window}/groups`,
    'technical report': `${window}/technical`,
    'window settings': `${window}/settings`,
    history: `/examinees?id=${id}`,
    runs: '/runs',
    run: `/runs/${runId}`,
    'audit log': '/audit',
    tokens: '/tokens',
    users: '/users',
    account: '/account',
  };
}
