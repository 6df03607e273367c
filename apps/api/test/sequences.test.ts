import { readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { pruneUnreleasedRuns } from '@itemwise/programme';
import { afterAll, beforeAll, describe, expect, test } from 'vitest';
import { defineBankSequences } from './sequences/banks';
import { defineBatchSequences } from './sequences/batches';
import { defineDefinitionSequences } from './sequences/definitions';
import { defineReleaseSequences } from './sequences/releases';
import { DEFINITION, DROP_ITEM, ITEMS, LATE_RECORDS, openReleasedScenario, RECORDS } from './sequences/scenario';
import { defineSkillSequences } from './sequences/skills';
import { defineSubscoreSequences } from './sequences/subscores';
import { startSteppedService, type SteppedService } from './stepped-service';

let stepped: SteppedService;
beforeAll(async () => void (stepped = await startSteppedService('embedded')));
afterAll(() => stepped?.close());

test('after an erasure, no file of the database names the examinee, and the counts agree', async () => {
  const person = { ...RECORDS[0], id: 'qzx-4711', name: 'Wilhelmina Qzx', school: 'Qzx Home' };
  const records = RECORDS.map((record) => ({ ...record, school: 'North' }));
  const { api, viewer, windowId, adjudicate, release, downloadFile } = await openReleasedScenario(
    stepped,
    { ...DEFINITION, groups: ['school'] },
    records,
  );
  await api.batches.submit.mutate({ windowId, name: 'qzx.csv', records: [person] });
  const { runId } = await release();
  await adjudicate({ action: 'withhold', examinee: person.id }, { reason: 'Ms Qzx is under inquiry' });
  expect((await viewer.results.groups.query({ windowId, column: 'school' })).entries).toHaveLength(2);
  const listFilesWithName = () =>
    readdirSync(stepped.environment.ITEMWISE_DATA_DIR, { recursive: true, withFileTypes: true })
      .filter((entry) => entry.isFile() && /qzx[- .]/i.test(readFileSync(join(entry.parentPath, entry.name), 'latin1')))
      .map(({ parentPath, name }) => join(parentPath, name));
  expect(listFilesWithName()).toContainEqual(expect.stringContaining('pg_wal'));

  await api.examinees.erase.mutate({ examineeId: person.id });
  expect(listFilesWithName()).toEqual([]);
  expect((await viewer.results.groups.query({ windowId, column: 'school' })).entries).toMatchObject([
    { value: 'North' },
  ]);
  expect(await viewer.results.summary.query({ windowId })).toMatchObject({ examinees: 300, scored: 300 });
  expect(await downloadFile(runId, 'report.html')).not.toMatch(/Qzx Home/);
});

test('a run is reproduced after a late examinee who did not reach the last items', async () => {
  const { api, submit, release, waitForSuccess, finishRuns } = await openReleasedScenario(stepped);
  await submit([{ ...LATE_RECORDS[0], ...Object.fromEntries(ITEMS.slice(-3).map(({ name }) => [name, null])) }]);
  const { runId } = await api.runs.repeat.mutate({ runId: (await release()).runId });
  await finishRuns();
  expect(await waitForSuccess(runId)).toMatchObject({ reproduced: true });
});

test('runs that were never released are pruned after 30 days, unless a kept run uses them', async () => {
  const { api, windowId, submit, adjudicate, release, finishRuns, readResults, getStatus } =
    await openReleasedScenario(stepped);
  const { runId: unusedRunId } = await api.runs.start.mutate({ windowId });
  await adjudicate(DROP_ITEM);
  await finishRuns();
  await submit(LATE_RECORDS);
  await release();
  const results = await readResults();
  const listRunIds = async () => (await api.runs.list.query({ windowId })).entries.map(({ id }) => id);
  const pruneAfter = (days: number) =>
    pruneUnreleasedRuns(stepped.service.runtime.serviceContext, new Date(Date.now() + days * 86_400_000));
  await pruneAfter(29);
  expect(await listRunIds()).toContain(unusedRunId);
  await pruneAfter(31);
  expect(await listRunIds()).toHaveLength(3);
  expect([await readResults(), (await getStatus()).state]).toEqual([results, 'released']);
});

describe('releases', () => defineReleaseSequences(() => stepped));
describe('batches', () => defineBatchSequences(() => stepped));
describe('skills', () => defineSkillSequences(() => stepped));
describe('subscores', () => defineSubscoreSequences(() => stepped));
describe('definitions', () => defineDefinitionSequences(() => stepped));
describe('item banks', () => defineBankSequences(() => stepped));
