import { checkResponses, estimate } from '@itemwise/library';
import { formatGroupLabel } from '@itemwise/schemas';
import { afterAll, beforeAll, expect, test } from 'vitest';
import { createApiClient, createOrganisation, createTestDatabase, matchInputError, startTestService } from './harness';
import { createSchoolFixture } from './school-fixture';

const fixture = await createSchoolFixture();
const records = fixture.records.map((record, i) => ({
  ...record,
  books: i % 5,
  ...Object.fromEntries([1, 2, 3, 4].map((r) => [`jk${r}`, i % 4 === r - 1 ? 0 : 4 / 3])),
}));
const { items, groups, cuts } = fixture.definition;
const survey = { group: 'class', covariates: ['books'], replicateWeights: 'jk', plausibleValues: 5 };
const definition = { items, groups, cuts, survey };

let testDatabase, service, owner, windowId;

async function createViewer(scope, summaryOnly = false) {
  const { secret } = await owner.api.tokens.create.mutate({ name: 'Viewer', role: 'viewer', scope, summaryOnly });
  const api = createApiClient(service.url, secret);
  return {
    api,
    getEstimates: async () => (await api.results.estimates.query({ windowId })).estimates,
    download: (name) => owner.request(`/files/windows/${windowId}/${name}`, {}, secret),
  };
}

const getEstimates = async () => (await owner.api.results.estimates.query({ windowId })).estimates;
const downloadValues = async () => (await owner.request(`/files/windows/${windowId}/plausible-values.csv`)).text();
const listShown = ({ groupNames, groups: figures }) => groupNames.filter((_, g) => figures[g]).map(formatGroupLabel);

beforeAll(async () => {
  testDatabase = await createTestDatabase('embedded');
  service = await startTestService(testDatabase);
  owner = await createOrganisation(service);
  ({ windowId } = await owner.createReleasedWindow(definition, records));
});

afterAll(async () => {
  await service?.close();
  await testDatabase?.remove();
});

test("a run has the library's estimates", async () => {
  const calibration = await (await owner.request(`/files/windows/${windowId}/calibration.json`)).json();
  const labelled = records.map((record) => ({ ...record, class: `${record.school} · ${record.class}` }));
  const expected = await estimate(checkResponses(labelled, { items, ...survey }), { ...survey, calibration });
  const { overall, groups: figures, differences, regression, sampling } = await getEstimates();
  expect(expected.estimates).toMatchObject({ overall, groups: figures, differences, regression });
  expect(sampling).toEqual({ method: 'jackknife', count: 4 });
});

test('viewers get the estimates of the groups whose figures they see, and no regression', async () => {
  const scope = [{ school: 'Birch Grove' }];
  for (const viewer of await Promise.all([createViewer(null), createViewer(null, true), createViewer(scope)])) {
    const estimates = await viewer.getEstimates();
    const { entries } = await viewer.api.results.groups.query({ windowId, column: 'class' });
    const shown = entries.filter(({ figures }) => figures).map(formatGroupLabel);
    expect(shown.length).toBeLessThan(entries.length);
    expect(estimates.groupNames.map(formatGroupLabel)).toEqual(entries.map(formatGroupLabel));
    expect(listShown(estimates)).toEqual(shown);
    expect(estimates.regression).toEqual([]);
    expect(estimates.differences).toHaveLength((shown.length * (shown.length - 1)) / 2);
    for (const { group, reference, estimate: difference } of estimates.differences)
      expect(difference).toBeCloseTo(
        estimates.groups[group].mean.estimate - estimates.groups[reference].mean.estimate,
        9,
      );
    expect((await viewer.download('estimates.json')).status).toBe(403);
  }
});

test('only those who see every examinee can export plausible values', async () => {
  const viewers = await Promise.all([
    createViewer(null),
    createViewer(null, true),
    createViewer([{ school: 'Alder Park' }]),
  ]);
  const downloads = await Promise.all(viewers.map((viewer) => viewer.download('plausible-values.csv')));
  expect(downloads.map(({ status }) => status)).toEqual([200, 403, 403]);
  expect(await downloads[0].text()).toMatch(/^\W?id,pv1,pv2,pv3,pv4,pv5\s+pupil-000,-?\d/);
});

test('a batch or a definition is refused if the responses lack the replicate weights', async () => {
  const { jk4, ...incomplete } = { ...records[0], id: 'late' };
  await expect(owner.api.batches.submit.mutate({ windowId, records: [incomplete] })).rejects.toMatchObject(
    matchInputError('carried-column-missing'),
  );
  const revised = { ...definition, survey: { replicateWeights: 'rw' } };
  await expect(owner.api.windows.revise.mutate({ windowId, definition: revised, reason: 'Test' })).rejects.toThrow(
    /rw1/,
  );
});

test('a hold and an erasure leave the examinee out at once', async () => {
  const changes = [{ action: 'withhold', examinee: 'pupil-001' }];
  await owner.api.adjudications.create.mutate({ windowId, changes, reason: 'Under review' });
  expect((await getEstimates()).examinees).toBe(records.length - 1);
  expect(await downloadValues()).toContain('pupil-001,,,,,');
  await owner.api.examinees.erase.mutate({ examineeId: 'pupil-002' });
  expect(await downloadValues()).not.toContain('pupil-002');
  expect((await getEstimates()).examinees).toBe(records.length - 2);
});

test('other settings change no score, and a fault in the sample leaves the run its other results', async () => {
  const before = await owner.listAllResults({ windowId });
  const revised = { ...definition, survey: { numeric: ['medical'] } };
  const { runId } = await owner.api.windows.revise.mutate({ windowId, definition: revised, reason: 'Test' });
  await owner.waitForSuccess(runId);
  expect(await owner.listAllResults({ runId })).toEqual(before);
  expect(await owner.api.results.estimates.query({ runId })).toMatchObject({
    estimates: null,
    faults: [{ code: 'covariate-not-numeric' }],
  });
});
