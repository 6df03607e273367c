// Starts assessments from vendors' exports, in Chromium against the built command.
import { readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import type { Browser, Page } from 'playwright-core';
import { afterAll, beforeAll, expect, test } from 'vitest';
import { getExportPath } from '../../../packages/io/test/export-helpers';
import { openBrowser } from './browser';
import { startEmbeddedService } from './embedded-service';

const service = startEmbeddedService();
let browser: Browser;
let page: Page;
let origin: string;

const waitForText = (text: string | RegExp) => page.getByText(text).first().waitFor();
const readFirstRow = () =>
  page.getByRole('table', { name: 'The first examinees' }).locator('tbody tr').first().locator('td').allInnerTexts();

async function dropFiles(paths: string[]) {
  await page.goto(origin);
  await waitForText('Start from an export');
  const files = paths.map((path) => [path.split('/').at(-1), readFileSync(path, 'utf8')]);
  await page.evaluate(`{
    const dataTransfer = new DataTransfer();
    for (const [name, text] of ${JSON.stringify(files)}) dataTransfer.items.add(new File([text], name));
    document.body.dispatchEvent(new DragEvent('drop', { dataTransfer, bubbles: true, cancelable: true }));
  }`);
  await waitForText(/^Read as /);
}

async function createAssessment() {
  await page.getByRole('button', { name: 'Create the assessment' }).click();
  await page.waitForURL(/\/windows\//);
}

beforeAll(async () => {
  browser = await openBrowser();
  const link = await service.readSignInLink();
  origin = new URL(link).origin;
  page = await browser.newPage();
  page.setDefaultTimeout(60_000);
  await page.goto(link);
  await page.getByLabel('Your name').fill('Office');
  await page.getByLabel('Email address').fill('office@example.org');
  await page.getByLabel('Choose a password').fill('three unrelated words');
  await page.getByRole('button', { name: 'Create account' }).click();
  await waitForText('Start from an export');
});

afterAll(async () => {
  await browser?.close();
  await service.stop();
});

test('columns can be reassigned before the assessment is made', async () => {
  await dropFiles([getExportPath('canvas-classic')]);
  expect((await readFirstRow()).slice(-5)).toEqual([
    '12',
    'A hexagon',
    '10,000',
    'Nine',
    'It has no corners|It is round',
  ]);
  await page.getByText('Reassign columns').click();
  await page.getByLabel('name', { exact: true }).selectOption('id');
  await waitForText('The ids are in "name"');
  await page.getByLabel('501: What is half of 18?').selectOption('ignored');
  await waitForText('24 examinees and 4 items');
  await page.getByLabel('section', { exact: true }).selectOption('group');
  await waitForText('24 examinees and 4 items');
  expect((await readFirstRow())[0]).toBe('Student 1');
  await createAssessment();
});

test("a proxy's 413 is shown as such", async () => {
  await dropFiles([getExportPath('canvas-classic')]);
  const reply = { status: 413, contentType: 'text/html', body: '<h1>Request Entity Too Large</h1>' };
  await page.route('**/analyses.submit*', (route) => route.fulfill(reply), { times: 1 });
  await page.getByRole('button', { name: 'Create the assessment' }).click();
  expect(await page.getByRole('alert').innerText()).toMatch(/proxy .* too large/);
});

test('a directory of QTI results is one export', async () => {
  const path = getExportPath('qti-results');
  await dropFiles(
    readdirSync(path)
      .filter((name) => name.endsWith('.xml'))
      .map((name) => join(path, name)),
  );
  expect(await readFirstRow()).toEqual(['s001', 'C', 'D', 'D', 'D', 'BC']);
  await createAssessment();
});

test("a downloaded CSV file starts with a byte-order mark, and has the export's raw scores", async () => {
  await dropFiles([getExportPath('zipgrade')]);
  await waitForText("Every raw score agrees with the export's points.");
  await createAssessment();
  await page.getByRole('button', { name: 'Release results' }).waitFor();
  const windowId = page.url().split('/').at(-1);
  const runs = await page.request.get(`${origin}/trpc/runs.list?input=${JSON.stringify({ windowId })}`);
  const [{ id }] = (await runs.json()).result.data.entries;
  const bytes = await (await page.request.get(`${origin}/files/${id}/scores.csv`)).body();
  const [header, , second] = bytes
    .toString()
    .split('\n')
    .map((line) => line.split(','));
  expect([header[0], second[header.indexOf('raw_score')]]).toEqual(['\ufeffid', '3']);
});

test('a column in doubt is settled in the preview', async () => {
  const rows = Array.from({ length: 20 }, (_, i) => [
    `s${i}`,
    ...[1, 2, 3, 4, 5].map((j) => ((i + 3) >> (j - 1)) & 1),
    30 + (i % 7),
  ]);
  const buffer = Buffer.from(['id,q1,q2,q3,q4,q5,Minutes', ...rows].join('\n'));
  await page.goto(origin);
  await page.getByLabel('Export', { exact: true }).setInputFiles({ name: 'quiz.csv', mimeType: 'text/csv', buffer });
  await page.getByLabel('The column "Minutes" is').selectOption('ignored');
  await waitForText('Kept with the results, and not scored: Minutes.');
  await createAssessment();
});
