import { formatDecimal } from '@itemwise/schemas';
import { expect, test } from 'vitest';
import { createOrganisation, createTestDatabase, startTestService } from '../../api/test/harness';
import { createSchoolFixture } from '../../api/test/school-fixture';
import { listAccessibilityViolations, openBrowser, signIn } from './browser';

test('an analyst turns population estimates on in the settings, and reads them under Groups', async () => {
  await using resources = new AsyncDisposableStack();
  const testDatabase = resources.adopt(await createTestDatabase('embedded'), ({ remove }) => remove());
  const service = await startTestService(testDatabase);
  resources.defer(service.close);
  const owner = await createOrganisation(service);
  const { definition, records } = await createSchoolFixture();
  const { windowId } = await owner.createReleasedWindow({ items: definition.items, cuts: definition.cuts }, records);
  const { secret } = await owner.api.tokens.create.mutate({ name: 'Analyst', role: 'analyst' });
  const page = await resources.use(await openBrowser()).newPage();
  page.setDefaultTimeout(60_000);
  await signIn(page, service.url, secret);

  await page.goto(`${service.url}/windows/${windowId}/settings`);
  await page.getByLabel('Estimate the population').check();
  await page.getByLabel('Column of groups to estimate').fill('gender');
  await page.getByLabel('Column of sampled clusters').fill('school');
  expect(await listAccessibilityViolations(page)).toEqual([]);
  await page.getByRole('button', { name: 'Save for this window' }).click();
  await page.waitForURL(`**/windows/${windowId}`);
  const [run] = (await owner.api.runs.list.query({ windowId })).entries;
  await owner.waitForSuccess(run.id);

  await page.goto(`${service.url}/windows/${windowId}/groups`);
  const table = page.getByRole('table', { name: 'Population estimates' });
  await table.waitFor();
  const { estimates } = await owner.api.results.estimates.query({ runId: run.id });
  expect(estimates.sampling).toEqual({ method: 'clusters', count: 4 });
  expect(await table.locator('td[data-heading="Mean"]').allInnerTexts()).toEqual(
    [estimates.overall, ...estimates.groups].map(
      ({ mean }) => `${formatDecimal(500 + 100 * mean.estimate, 1)} (${formatDecimal(100 * mean.se, 1)})`,
    ),
  );
  expect(await listAccessibilityViolations(page)).toEqual([]);
});
