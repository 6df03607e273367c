// Sequences of operations whose outcome an admin reads from the Overview, a dialog or a form.
import type { Browser, Page } from 'playwright-core';
import { afterAll, afterEach, beforeAll, expect, test } from 'vitest';
import {
  CHANGE_KEY,
  DEFINITION,
  DROP_ITEM,
  ITEMS,
  KEY_ANSWERS,
  LATE_RECORDS,
  openReleasedScenario,
  openScenario,
  RECORDS,
  type Scenario,
} from '../../api/test/sequences/scenario';
import { startSteppedService, type SteppedService } from '../../api/test/stepped-service';
import { listAccessibilityViolations, openBrowser, signIn, waitUntilLoaded } from './browser';

let stepped: SteppedService;
let browser: Browser;
let page: Page;
const pageErrors: string[] = [];

beforeAll(async () => {
  [stepped, browser] = await Promise.all([startSteppedService('embedded'), openBrowser()]);
});
afterEach(async () => {
  await page?.close();
  expect(pageErrors.splice(0)).toEqual([]);
});
afterAll(() => Promise.all([browser?.close(), stepped?.close()]));

async function openPage({ token }: Scenario, path: string) {
  await stepped.finishRuns();
  page = await browser.newPage({ reducedMotion: 'reduce' });
  page.on('pageerror', (error) => pageErrors.push(error.message));
  await signIn(page, stepped.service.url + path, token);
}

async function finishRunsAndReload() {
  await stepped.finishRuns();
  await page.reload();
}

const waitForText = (text: string | RegExp) => page.getByText(text).first().waitFor();
const pressButton = (name: string) => page.getByRole('button', { name, exact: true }).last().press('Enter');

/** Opens a dialog, waits for `expectedText` in it, and confirms it. */
async function confirmDialog(label: string, submit: string, expectedText: string | RegExp) {
  await pressButton(label);
  const dialog = page.getByRole('dialog');
  await dialog.getByText(expectedText).waitFor();
  await dialog.getByRole('button', { name: submit, exact: true }).press('Enter');
  await dialog.waitFor({ state: 'detached' });
}

test('after two rollbacks, the Overview offers only the late examinees, and its dialog says so', async () => {
  const scenario = await openReleasedScenario(stepped);
  const { windowId, adjudicate, submit, release, readResults, original } = scenario;
  await adjudicate(DROP_ITEM);
  await release();
  const dropped = await readResults();
  await submit(LATE_RECORDS.slice(0, 10));
  await release();
  await openPage(scenario, `/windows/${windowId}`);
  await confirmDialog('Roll back', 'Roll back', 'Results are removed for 10 examinees.');
  await finishRunsAndReload();
  const changedCount = RECORDS.filter(({ id }) =>
    ['rawScore', 'scaleScore'].some((field) => dropped[id][field] !== original[id][field]),
  ).length;
  await confirmDialog('Roll back', 'Roll back', `differs from before for ${changedCount} examinees`);
  await finishRunsAndReload();
  await waitForText('10 examinees without a released result');
  expect(await listAccessibilityViolations(page)).toEqual([]);
  await confirmDialog('Release results', 'Release', /^Results are added for 10 examinees\.$/);
  await waitForText('Results are released');
  expect(await readResults()).toMatchObject(original);
});

test('after a rollback and a late upload, the Overview releases the late examinees, and shows a hold', async () => {
  const scenario = await openReleasedScenario(stepped);
  const { windowId, adjudicate, submit, release, rollBack, readResults, original } = scenario;
  await adjudicate(DROP_ITEM);
  await adjudicate({ action: 'withhold', examinee: '5' });
  await release();
  await rollBack();
  await submit(LATE_RECORDS.slice(0, 10));
  await openPage(scenario, `/windows/${windowId}`);
  await waitForText('Withheld: 1 result.');
  await confirmDialog('Release results', 'Release', /^Results are added for 10 examinees\.$/);
  expect(await readResults()).toMatchObject({ ...original, 5: { status: 'withheld' }, 310: { status: 'scored' } });
});

test('the rollback dialog says that a withdrawal stays pending', async () => {
  const scenario = await openReleasedScenario(stepped);
  const { api, windowId, submit, release } = scenario;
  await submit(LATE_RECORDS.slice(0, 10));
  await release();
  const { entries } = await api.batches.list.query({ windowId });
  await api.batches.withdraw.mutate({ batchId: entries.find(({ late }) => late).id });
  await release();
  await openPage(scenario, `/windows/${windowId}`);
  await confirmDialog('Roll back', 'Roll back', 'A withdrawn batch stays withdrawn');
  await finishRunsAndReload();
  await waitForText('The withdrawal of batch 2');
});

test('the Overview shows a key change whose run was cancelled, and the dialog names the passes that it loses', async () => {
  const scenario = await openReleasedScenario(stepped);
  const { api, windowId, adjudicate } = scenario;
  await api.runs.cancel.mutate({ runId: (await adjudicate(CHANGE_KEY)).runId });
  await openPage(scenario, `/windows/${windowId}`);
  await waitForText(`which changes item "${ITEMS[0].name}"`);
  await pressButton('Retry');
  await waitForText('You can leave this page');
  await finishRunsAndReload();
  await confirmDialog('Release results', 'Release', /passes become fails/);
  await waitForText('Results are released');
});

test('a correction after closing is previewed cell by cell, and is in what the Overview releases', async () => {
  const scenario = await openScenario(stepped);
  const { windowId, close, readResults } = scenario;
  await close();
  await openPage(scenario, `/windows/${windowId}/responses`);
  await page.getByLabel('This is a correction').check();
  const buffer = Buffer.from(`id,name,${Object.keys(KEY_ANSWERS)}\n7,Renamed,${Object.values(KEY_ANSWERS)}\n`);
  await page.getByLabel('Responses file').setInputFiles({ name: 'correction.csv', mimeType: 'text/csv', buffer });
  await page.getByRole('row', { name: '7 name Pupil 6 Renamed' }).waitFor();
  await pressButton('Correct 1 examinee');
  await page.getByRole('link', { name: 'go on to the next step' }).press('Enter');
  await finishRunsAndReload();
  await confirmDialog('Release results', 'Release', 'Results are added for 300 examinees.');
  expect((await readResults())[7].rawScore).toBe(ITEMS.length);
});

test("the window's lower button keeps a changed closing time, a past one needs confirming, and a stale form is refused", async () => {
  const scenario = await openScenario(stepped, DEFINITION, null);
  const { api, windowId } = scenario;
  await openPage(scenario, `/windows/${windowId}/settings`);
  const closingTime = page.getByLabel('Closes', { exact: true });
  await closingTime.fill('2020-06-30T17:00');
  expect(
    await page.getByLabel('Close the window now').evaluate((input: HTMLInputElement) => input.validity.valid),
  ).toBe(false);
  await closingTime.fill('2099-06-30T17:00');
  await pressButton('Save for this window');
  await waitForText('Upload the responses');
  expect((await api.windows.get.query({ windowId })).closesAt).toBe('2099-06-30T17:00:00.000Z');

  await page.goto(`${stepped.service.url}/windows/${windowId}/settings`);
  await closingTime.fill('2098-06-30T17:00');
  await api.windows.update.mutate({ windowId, name: 'Renamed' });
  await pressButton('Save');
  await waitForText('has changed since you last read it');
});

test("the assessment's forms name the windows that keep their cut, show a schedule's times, and use their own words", async () => {
  const scenario = await openReleasedScenario(stepped);
  const makeUp = await scenario.addWindow(RECORDS.slice(0, 8));
  await makeUp.release();
  await openPage(scenario, `/assessments/${scenario.assessmentId}/definition`);
  await page.getByLabel('Spread (SD)').fill('0');
  await page.locator('form').evaluate((form: HTMLFormElement) => (form.noValidate = true));
  await pressButton('Save as a new version');
  await waitForText('The setting "Spread (SD)" must be above 0.');
  await page.getByLabel('Spread (SD)').fill('90');
  await pressButton('Save as a new version');
  await page.getByRole('link', { name: 'Later' }).press('Enter');
  await waitForText('This window does not have the changes to the setting "Spread (SD)"');
  for (const tab of ['items', 'technical', 'adjudicate']) {
    await page.goto(`${stepped.service.url}/windows/${makeUp.windowId}/${tab}`);
    await waitUntilLoaded(page);
    expect(await page.getByRole('alert').allInnerTexts(), tab).toEqual([]);
    if (tab === 'items') await waitForText('This window has no item review');
  }

  await page.goto(`${stepped.service.url}/assessments/${scenario.assessmentId}/settings`);
  await page.getByLabel('Rescore').selectOption('other');
  await page.getByLabel('Cron expression').fill('30 2');
  await waitForText('A schedule has five');
  await page.getByLabel('Cron expression').fill('30 2 1 1 *');
  await waitForText(/^Next: (1 Jan \d{4}, 02:30(; )?){3}$/);
});

test("the item bank shows an item's history, and can be downloaded and uploaded", async () => {
  const scenario = await openReleasedScenario(stepped);
  const { runId } = await (await scenario.addWindow(RECORDS)).release();
  await openPage(scenario, `/assessments/${scenario.assessmentId}/bank`);
  const download = page.waitForEvent('download');
  await pressButton('Download');
  await page.getByLabel('Item parameters').setInputFiles(await (await download).path());
  await pressButton('Upload');
  await waitForText('Remove the uploaded bank');
  await page.getByRole('link', { name: ITEMS[0].name }).click();
  await waitForText('The uploaded bank');
  await page.getByRole('row', { name: /Later Anchor/ }).waitFor();
  expect(await listAccessibilityViolations(page)).toEqual([]);
  await page.goto(`${stepped.service.url}/runs/${runId}`);
  await page.getByRole('row', { name: /Stocking-Lord/ }).waitFor();
});

test('a queued run says that no worker is running, until it has ended', async () => {
  const scenario = await openReleasedScenario(stepped);
  await openPage(scenario, `/windows/${scenario.windowId}`);
  await scenario.adjudicate(DROP_ITEM);
  await page.reload();
  await waitForText('No worker is running');
  await stepped.finishRuns();
  await page.getByText('No worker is running').waitFor({ state: 'detached' });
  await waitUntilLoaded(page);
});
