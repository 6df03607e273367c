import { createWriteStream } from 'node:fs';
import { Writable } from 'node:stream';
import { calibrate, checkResponses } from '@itemwise/library';
import type { Service } from '@itemwise/service';
import { afterAll, beforeAll, expect, test, vi } from 'vitest';
import {
  createOrganisation,
  createTestDatabase,
  matchInputError,
  startTestService,
  type TestDatabase,
} from './harness';

vi.mock(import('node:fs'), async (original) => {
  const actualModule = await original();
  return { ...actualModule, createWriteStream: vi.fn(actualModule.createWriteStream) };
});

let testDatabase: TestDatabase;
let service: Service;

beforeAll(async () => {
  testDatabase = await createTestDatabase('embedded');
  service = await startTestService(testDatabase);
});
afterAll(async () => {
  await service.close();
  await testDatabase.remove();
});

const ITEM_NAMES = Array.from({ length: 12 }, (_, j) => `q${j + 1}`);
/** A pseudo-random number from 0 to 1 for each examinee and item. */
const hashCell = (i: number, j: number) => Math.abs(Math.sin(i * 12.9898 + j * 78.233) * 43758.5453) % 1;
const isRight = (i: number, j: number) => hashCell(i, j) < 0.25 + 0.07 * (i % 10);
const createRecords = (
  getCell: (i: number, j: number) => number | null,
  getDetails: (i: number) => object = () => ({}),
) =>
  Array.from({ length: 80 }, (_, i) => ({
    id: `s${i}`,
    ...getDetails(i),
    ...Object.fromEntries(ITEM_NAMES.map((name, j) => [name, getCell(i, j)])),
  }));

test('a run refuses a booklet that lacks an item, until the definition says what its blanks mean', async () => {
  const { api, openWindow, waitForEnd, waitForSuccess } = await createOrganisation(service);
  const records = createRecords(
    (i, j) => (i < 20 && j === 3 ? null : Number(isRight(i, j))),
    (i) => ({ booklet: i < 20 ? 'B' : 'A' }),
  );
  const { windowId } = await openWindow({}, records);
  expect(await waitForEnd((await api.windows.close.mutate({ windowId })).runId)).toMatchObject({
    faults: [{ code: 'layout-undeclared-forms', parameters: { form: 'B', item: 'q4' } }],
  });
  await waitForSuccess(
    (await api.windows.revise.mutate({ windowId, definition: { blank: 'not-administered' } })).runId,
  );
});

test('a run refuses option numbers that came in batches too small to show it', async () => {
  const { api, openWindow, waitForEnd } = await createOrganisation(service);
  const records = createRecords((i, j) => 1 + ((j + (isRight(i, j) ? 0 : 1 + Math.floor(3 * hashCell(j, i)))) % 4));
  const { windowId } = await openWindow({}, records.slice(0, 1));
  await api.batches.submit.mutate({ windowId, records: records.slice(1) });
  expect(await waitForEnd((await api.windows.close.mutate({ windowId })).runId)).toMatchObject({
    faults: [{ code: 'layout-option-numbers' }],
  });
});

test('a scope that would grant nothing is refused, unless its groups are said to be new', async () => {
  const { api, createReleasedWindow } = await createOrganisation(service);
  const createToken = (path: Record<string, string>, allowNewGroups?: boolean) =>
    api.tokens.create.mutate({ name: 'Teacher', role: 'viewer', scope: [path], allowNewGroups });
  await createToken({ school: 'Before any assessment' });
  const getDetails = (i: number) => ({ school: i < 40 ? 'Alder' : 'Birch', class: i < 60 ? '4A' : '4B' });
  await createReleasedWindow(
    { groups: ['school', 'class'] },
    createRecords((i, j) => Number(isRight(i, j)), getDetails),
  );

  for (const path of [{ School: 'Alder' }, { class: '4A', school: 'Birch' }, { class: '4B' }]) await createToken(path);
  await expect(createToken({ shcool: 'Alder' })).rejects.toMatchObject(matchInputError('scope-unknown-column'));
  await expect(createToken({ class: '4A' })).rejects.toMatchObject(
    matchInputError('scope-names-no-group', { groupCount: 2 }),
  );
  const noGroup = matchInputError('scope-names-no-group', { groupCount: 0 });
  for (const path of [{ school: 'alder' }, { school: 'Alder', class: '4B' }])
    await expect(createToken(path)).rejects.toMatchObject(noGroup);
  await createToken({ school: 'Cedar' }, true);

  const user = { email: 'teacher@example.org', name: 'Teacher', scope: [{ school: 'Cedar' }] };
  await expect(api.users.create.mutate(user)).rejects.toMatchObject(noGroup);
  const { id: userId } = await api.users.create.mutate({ ...user, allowNewGroups: true });
  await api.users.update.mutate({ userId, scope: [...user.scope, { school: 'Alder' }] });
  await expect(api.users.update.mutate({ userId, scope: [{ school: 'Elm' }] })).rejects.toMatchObject(noGroup);
  const file = { name: 'users.csv', base64: btoa('email,role,school\nhead@example.org,viewer,Elm') };
  await expect(api.users.import.mutate({ file })).rejects.toMatchObject(noGroup);
  expect((await api.users.import.mutate({ file, allowNewGroups: true })).created).toHaveLength(1);
});

test('a stated graded model that fits no item is refused, but a definition that has it by default is not', async () => {
  const { api } = await createOrganisation(service);
  const items = [{ name: 'q1', format: 'single' as const, options: ['A', 'B'], key: ['A'] }];
  const calibration = { model: 'graded' as const };
  await expect(
    api.assessments.create.mutate({ name: 'Test', definition: { items, calibration } }),
  ).rejects.toMatchObject(matchInputError('model-fits-no-item'));
  await expect(calibrate(checkResponses([{ q1: 'A' }], { items }), calibration)).rejects.toMatchObject({
    faults: [{ code: 'model-fits-no-item' }],
  });
  const { id: assessmentId } = await api.assessments.create.mutate({ name: 'Test', definition: { items } });
  const { definition } = await api.assessments.version.query({ assessmentId });
  await api.assessments.revise.mutate({ assessmentId, definition: { ...definition, lowestLevel: 'Fail' } });
});

test('an upload to a full disk names the cause, and can be sent again', async () => {
  const { openWindow, upload } = await createOrganisation(service);
  const { windowId } = await openWindow({});
  const sendFile = () => upload('upload', { windowId }, 'id,q1,q2\na,1,0\nb,0,1');
  const storageFull = { error: { data: { httpStatus: 503, reason: { code: 'storage-full' } } } };
  const failWrite = (error: Error) =>
    vi
      .mocked(createWriteStream)
      .mockImplementationOnce(() => new Writable({ write: (_chunk, _encoding, callback) => callback(error) }) as never);
  failWrite(Object.assign(new Error('no space left on device'), { code: 'ENOSPC' }));
  expect(await sendFile()).toMatchObject(storageFull);
  failWrite(new Error('An error that does not name its cause'));
  vi.spyOn(service.runtime.serviceContext.database.maintenance, 'hasFreeSpace').mockResolvedValueOnce(false);
  expect(await sendFile()).toMatchObject(storageFull);
  expect(await sendFile()).toMatchObject({ result: { data: { duplicate: false } } });
});
