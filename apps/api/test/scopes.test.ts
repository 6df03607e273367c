import { readFileSync } from 'node:fs';
import { mean } from '@itemwise/numerics';
import { formatGroupLabel, type Scope } from '@itemwise/schemas';
import type { Service } from '@itemwise/service';
import { requireDefined } from '@itemwise/testing';
import { afterAll, beforeAll, expect, test } from 'vitest';
import {
  createApiClient,
  createOrganisation,
  createTestDatabase,
  matchInputError,
  matchRequestError,
  startTestService,
  type TestDatabase,
} from './harness';
import { createSchoolFixture, HIDDEN_VALUE } from './school-fixture';

const ALDER_4B = { school: 'Alder Park', class: '4B' };
const NOT_FOUND = { data: { code: 'NOT_FOUND' } };
const { definition, records } = await createSchoolFixture();
const EAST_SITE = requireDefined(records.find(({ school }) => school.endsWith('east site'))).school;
const pupils = records.filter((record) => record.school === ALDER_4B.school && record.class === ALDER_4B.class);

let testDatabase: TestDatabase;
let service: Service;
let owner: Awaited<ReturnType<typeof createOrganisation>>;
let windowId: string;
let assessmentId: string;
let scoreById: Map<string, number>;

async function createViewer(scope: Scope | null, summaryOnly = false) {
  const { secret } = await owner.api.tokens.create.mutate({
    name: 'Viewer',
    role: 'viewer',
    scope,
    summaryOnly,
    allowNewGroups: true,
  });
  const api = createApiClient(service.url, secret);
  return {
    api,
    downloadFile: (name: string) => owner.request(`/files/windows/${windowId}/${name}`, {}, secret),
    listIds: async (filter: object = {}) =>
      (await api.results.page.query({ windowId, limit: 1_000, ...filter })).entries.map(({ id }) => id),
    listGroups: async (column: string, filter: object = {}) =>
      (await api.results.groups.query({ windowId, column, ...filter })).entries,
  };
}

const getIds = (members: { id: string }[]) => members.map(({ id }) => id);
const computeMeanScore = (members: { id: string }[]) =>
  mean(members.map(({ id }) => requireDefined(scoreById.get(id))));

beforeAll(async () => {
  testDatabase = await createTestDatabase('embedded');
  service = await startTestService(testDatabase);
  owner = await createOrganisation(service);
  ({ windowId, assessmentId } = await owner.createReleasedWindow(definition, records));
  scoreById = new Map(
    (await owner.listAllResults({ windowId })).map(({ id, scaleScore }) => [id, requireDefined(scaleScore)]),
  );
});

afterAll(async () => {
  await service?.close();
  await testDatabase?.remove();
});

test('a class of one school is not the same class of another, and gender crosses both', async () => {
  const { entries } = await owner.api.results.groups.query({ windowId, column: 'class', value: '4B' });
  expect(entries.map(({ parents, examinees }) => [parents, examinees])).toEqual([
    [['Alder Park'], 34],
    [['Birch Grove'], 25],
    [[EAST_SITE], 2],
  ]);
  expect(entries[0].figures?.meanScaleScore).toBeCloseTo(computeMeanScore(pupils), 9);
  const genders = await owner.api.results.groups.query({ windowId, column: 'gender' });
  expect(genders.entries.map(formatGroupLabel)).toEqual(['F', 'M']);
  await expect(
    owner.api.results.trend.query({ assessmentId, group: { column: 'class', value: '4B' } }),
  ).rejects.toMatchObject(matchInputError('ambiguous-group'));
});

test("a teacher gets their class's pupils, and only the totals of the levels above", async () => {
  const { api, listIds, listGroups, downloadFile } = await createViewer([ALDER_4B]);
  expect(await listIds()).toEqual(getIds(pupils));
  expect(await listIds({ within: { school: 'Birch Grove' } })).toEqual([]);
  expect((await (await downloadFile('results.csv')).text()).match(/pupil-\d+/g)).toEqual(getIds(pupils));
  expect((await listGroups('class')).map(formatGroupLabel)).toEqual(['Alder Park · 4B']);
  expect(await listGroups('school')).toMatchObject([{ value: 'Alder Park', scored: 62, figures: {} }]);
  const girls = pupils.filter(({ gender }) => gender === 'F');
  expect((await listGroups('gender'))[0]).toMatchObject({
    scored: girls.length,
    figures: { meanScaleScore: expect.closeTo(computeMeanScore(girls), 9) },
  });
  expect(await api.results.group.query({ windowId, within: ALDER_4B })).toMatchObject({
    group: { scored: 34 },
    enclosing: [{ scored: 62 }],
    whole: { scored: 180 },
  });
  expect(await api.results.ownGroups.query()).toMatchObject([{ windowId, groups: [{ value: '4B' }] }]);
  await expect(api.results.group.query({ windowId, within: { ...ALDER_4B, class: '4A' } })).rejects.toMatchObject(
    NOT_FOUND,
  );
  await expect(api.results.itemDifferences.query({ windowId, within: { school: 'Alder Park' } })).rejects.toMatchObject(
    NOT_FOUND,
  );
  expect(await api.results.trend.query({ assessmentId, within: { school: 'Birch Grove' } })).toEqual([]);
});

test("a school's total is hidden from a teacher who could subtract their class from it", async () => {
  const within = { school: EAST_SITE, class: '4A' };
  const { api, listGroups } = await createViewer([within]);
  expect(await listGroups('school')).toMatchObject([{ scored: 33, figures: null }]);
  expect(await api.results.trend.query({ assessmentId, within: { school: EAST_SITE } })).toMatchObject([
    { mean: null },
  ]);
});

test.each([[{ class: '4B' }], [{ gender: 'F' }], [{ ...ALDER_4B, teacher: 'Lee' }], [{ school: 'Nowhere' }]])(
  'the path %j names no single group, and grants nothing',
  async (path) => {
    const { listIds, listGroups, downloadFile } = await createViewer([path]);
    expect([await listIds(), await listGroups('class'), await listGroups('gender')]).toEqual([[], [], []]);
    expect((await downloadFile('results.xlsx')).status).toBe(200);
    expect(await (await downloadFile('results.csv')).text()).not.toContain('pupil-');
  },
);

test('viewers neither see nor search a hidden column', async () => {
  const { api, listIds, downloadFile } = await createViewer(null);
  const { carried } = await api.results.get.query({ windowId, examineeId: pupils[0].id });
  expect(carried.map(({ column }) => column).sort()).toEqual(['First_name', 'Last_name', 'class', 'gender', 'school']);
  expect(await (await downloadFile('results.csv')).text()).not.toMatch(/medical|confidential/);
  expect(await listIds({ search: HIDDEN_VALUE })).toEqual([]);
  expect(await owner.listAllResults({ windowId, search: HIDDEN_VALUE })).toHaveLength(180);
  for (const value of [records[0].medical, 'absent'])
    await expect(listIds({ group: { column: 'medical', value } })).rejects.toMatchObject(
      matchInputError('unknown-summary-column'),
    );
});

test.each([
  ["o'brien, lukasz", 'Łukasz', 'O’Brien'],
  ['SOREN weiss', 'Søren', 'Weiß'],
  ['novak,dorde', 'Đorđe', 'Novák'],
  ['aylin obrien', 'Aylın', 'O’Brien'],
])('the search "%s" finds %s %s', async (search, givenName, familyName) => {
  const expected = records.filter(({ First_name, Last_name }) => First_name === givenName && Last_name === familyName);
  expect(expected).toHaveLength(1);
  expect(getIds(await owner.listAllResults({ windowId, search }))).toEqual(getIds(expected));
});

test('group search folds letters too', async () => {
  const { entries } = await owner.api.results.groups.query({ windowId, column: 'class', search: '4b, cierna' });
  expect(entries.map(formatGroupLabel)).toEqual([`${EAST_SITE} · 4B`]);
});

test('a summary viewer gets no individual, and no group that would reveal a small one', async () => {
  const { api, listIds, listGroups, downloadFile } = await createViewer(null, true);
  const hidden = (await listGroups('class')).filter(({ figures }) => !figures);
  expect(hidden.map(({ scored }) => scored)).toEqual([25, 4, 31, 2]);
  await expect(listIds()).rejects.toMatchObject(matchRequestError('FORBIDDEN', 'individuals-forbidden'));
  await expect(listGroups('gender', { within: { school: 'Birch Grove' } })).rejects.toMatchObject(
    matchRequestError('FORBIDDEN', 'crossed-filter-forbidden'),
  );
  expect(await api.results.trend.query({ assessmentId, within: { school: 'Birch Grove', class: '4B' } })).toMatchObject(
    [{ mean: null }],
  );
  expect((await downloadFile('results.csv')).status).toBe(403);
});

test("item differences equal a count of the class's answers", async () => {
  const { api } = await createViewer([ALDER_4B]);
  const differences = await api.results.itemDifferences.query({ windowId, within: ALDER_4B });
  const items = requireDefined(definition.items).filter((item) => item.format === 'single');
  const checked = differences.filter(({ item }) => items.some(({ name }) => name === item));
  expect(checked.length).toBeGreaterThan(0);
  for (const { item, proportion, overallProportion, wrongOption } of checked) {
    const [key] = requireDefined(items.find(({ name }) => name === item)).key;
    const getShare = (members: Record<string, string>[], option: string) =>
      mean(members.filter((member) => member[item] !== '').map((member) => Number(member[item] === option)));
    expect([proportion, overallProportion]).toEqual(
      [pupils, records].map((members) => expect.closeTo(getShare(members, key), 6)),
    );
    if (wrongOption) expect(wrongOption.proportion).toBeCloseTo(getShare(pupils, wrongOption.label), 9);
  }
});

test('a make-up window does not replace the main window among own groups', async () => {
  const { api } = await createViewer([ALDER_4B]);
  const { id: makeUpId } = await owner.api.windows.create.mutate({ assessmentId, name: 'Make-up' });
  const absentees = pupils.slice(2, 4).map((pupil, index) => ({ ...pupil, id: `absentee-${index}` }));
  await owner.api.batches.submit.mutate({ windowId: makeUpId, records: absentees });
  const { id: releaseId } = await owner.release((await owner.api.windows.close.mutate({ windowId: makeUpId })).runId);
  expect(await api.results.ownGroups.query()).toMatchObject([
    { windowId: makeUpId, groups: [{ examinees: 2 }] },
    { windowId, groups: [{ examinees: 34 }] },
  ]);
  await owner.api.releases.rollBack.mutate({ releaseId });
  await owner.api.windows.delete.mutate({ windowId: makeUpId });
});

test("another school's later releases do not hide a teacher's own groups", async () => {
  const { api } = await createViewer([ALDER_4B]);
  const { definition } = await owner.api.assessments.version.query({ assessmentId });
  const other = await owner.api.assessments.create.mutate({ name: 'Another school', definition });
  for (let number = 0; number < 12; number++) {
    const { id } = await owner.api.windows.create.mutate({ assessmentId: other.id, name: `Window ${number}` });
    const batch = records.slice(0, number === 0 ? 60 : 2).map((record) => ({ ...record, school: 'Cedar Hill' }));
    await owner.api.batches.submit.mutate({ windowId: id, records: batch });
    await owner.release((await owner.api.windows.close.mutate({ windowId: id })).runId);
  }
  expect(await api.results.ownGroups.query()).toMatchObject([{ windowId, groups: [{ value: '4B' }] }]);
  await owner.api.assessments.delete.mutate({ assessmentId: other.id });
});

test("a format-1 run's pooled groups and search terms are upgraded", async () => {
  const { prisma } = service.runtime.serviceContext.database;
  const { runId, ...summary } = await owner.api.results.summary.query({ windowId });
  const groups = summary.groups.map(({ column, values }) => ({ column, values }));
  await prisma.run.update({ where: { id: runId }, data: { summary: { ...summary, groups } } });
  await prisma.groupSummary.updateMany({ data: { parents: [], parts: [], searchText: '' } });
  const terms = records
    .flatMap(Object.values)
    .join('\t')
    .toLowerCase()
    .normalize('NFD')
    .replace(/\p{Mark}/gu, '');
  await prisma.resultPart.updateMany({ data: { terms: `\t${terms}\t` } });
  const { listIds } = await createViewer([ALDER_4B]);
  expect(await listIds()).toEqual(getIds(pupils));

  const search = 'obrien weiss dorde lukasz soren aylin'.split(' ');
  const countMatches = () =>
    Promise.all(search.map(async (word) => (await owner.listAllResults({ windowId, search: word })).length));
  expect(await countMatches()).toEqual([0, 0, 0, 0, 0, 0]);
  const migration = readFileSync('prisma/migrations/20270110000000_access/migration.sql', 'utf8');
  await prisma.$executeRawUnsafe(migration.slice(migration.indexOf('UPDATE "ResultPart"')));
  expect(await countMatches()).toEqual([11, 11, 17, 17, 17, 17]);
});

test('the audit log records who read whose results, until the examinee is erased', async () => {
  const { id: examineeId, First_name, Last_name } = pupils[1];
  const { api, downloadFile } = await createViewer([ALDER_4B]);
  await api.results.get.query({ windowId, examineeId });
  await (await downloadFile('results.csv')).text();
  expect((await owner.api.audit.list.query({ category: 'reads', limit: 2 })).entries).toMatchObject([
    { actor: 'Viewer', action: 'results.export' },
    { actor: 'Viewer', action: 'results.read', examineeIds: [examineeId] },
  ]);
  expect(await owner.api.examinees.identify.query({ examineeId })).toMatchObject([
    { names: [`${First_name} ${Last_name}`] },
  ]);
  await owner.api.examinees.erase.mutate({ examineeId });
  expect(JSON.stringify(await owner.api.audit.list.query({ limit: 1_000 }))).not.toContain(examineeId);
});

test('hiding a column takes effect before the next release', async () => {
  await owner.api.windows.revise.mutate({
    windowId,
    definition: { ...definition, visibleColumns: ['first_name', 'medical'] },
  });
  const { api } = await createViewer([ALDER_4B]);
  const { carried } = await api.results.get.query({ windowId, examineeId: pupils[0].id });
  expect(carried.map(({ column }) => column).sort()).toEqual(['First_name', 'class', 'gender', 'school']);
});

test("a release's note, which may name anyone, is kept from a viewer with a scope", async () => {
  const { runId } = await owner.api.runs.start.mutate({ windowId });
  await owner.waitForSuccess(runId);
  await owner.api.releases.create.mutate({ runId, note: 'Appeal by pupil-000' });
  const { api } = await createViewer([ALDER_4B]);
  expect([
    await api.windows.get.query({ windowId }),
    ...(await api.windows.list.query({ assessmentId })),
  ]).toMatchObject([{ release: { runId, note: '' } }, { release: { runId, note: '' } }]);
});

test('without an items file, a visible column is not read as an item', async () => {
  const { windowId } = await owner.openWindow({ visibleColumns: ['house', 'absent'] });
  const { result } = await owner.upload('preview', { windowId }, 'id,house,q1,q2\na,1,0,1\nb,0,1,1');
  expect(result.data).toMatchObject({ carried: ['house'], items: [{ name: 'q1' }, { name: 'q2' }] });
});
