import { join } from 'node:path';
import type { Page } from 'playwright-core';
import { waitUntilLoaded } from '../../apps/portal/test/browser';
import { ROOT, runProcess } from '../measure';

/** A window's tab, and a text that it shows only if the run has the result in question. */
export interface ResultPage {
  tab: string;
  text: RegExp;
}

/** `npm run bench` builds only the programs. This does nothing if the portal's build is current. */
export async function buildPortal(): Promise<void> {
  await runProcess(process.execPath, [join(ROOT, 'tools/build.ts'), 'portal']);
}

/** From an open window's Responses tab: uploads the file, closes the window, and waits until the result is shown. */
export async function scoreInPortal(page: Page, responsesPath: string, { tab, text }: ResultPage): Promise<void> {
  await page.getByLabel('Responses file').setInputFiles(responsesPath);
  await waitForText(page, /No faults were found/);
  await page.getByRole('button', { name: /^Add .* examinees$/ }).click();
  await waitForText(page, /go on to the next step/);
  await page.getByRole('link', { name: 'go on to the next step' }).click();
  await page.getByRole('button', { name: 'Close and score' }).click();
  await page.getByRole('dialog').getByRole('button', { name: 'Close and score' }).click();
  await waitForText(page, /Review the results, then release them/);
  await page.getByRole('navigation', { name: 'Window' }).getByRole('link', { name: tab }).click();
  await waitForText(page, text);
  await waitUntilLoaded(page);
}

/** Checks on each animation frame. A locator's polling backs off to 500 ms, which would add to the duration. */
async function waitForText(page: Page, text: RegExp): Promise<void> {
  await page.waitForFunction((pattern) => document.querySelector('main')?.textContent.match(pattern), text);
}
