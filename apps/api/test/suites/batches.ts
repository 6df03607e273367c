import { calibrate, score, scoreOutputs } from '@itemwise/library';
import {
  EXPORT_NAMES,
  getExportPath,
  listExpectedResponseRows,
  normalizeMarks,
  readExpectedRows,
} from '../../../../packages/io/test/export-helpers';
import { bundleSources, checkResponses, generateOutputChunks, openSource, xlsxStream } from '@itemwise/io';
import type { Service } from '@itemwise/service';
import { simulate } from '@itemwise/simulation';
import { requireDefined } from '@itemwise/testing';
import { expect, test } from 'vitest';
import { FILE_VARIANTS } from '../../../../packages/io/test/file-variants';
import { createOrganisation, matchInputError, toRecords } from '../harness';

const encodeBase64 = (text: string) => Buffer.from(text).toString('base64');
const ITEMS = 'item,format,options,key,scores\nq1,single,A|B|C,B,\nq2,scored,,,0|1|2\n';

export function defineBatchTests(getService: () => Service) {
  async function createSmallWindow() {
    const organisation = await createOrganisation(getService());
    const definition = await organisation.api.assessments.readDefinition.mutate({
      files: { items: { name: 'items.csv', base64: encodeBase64(ITEMS) } },
    });
    return { ...organisation, ...(await organisation.openWindow(definition)) };
  }
  const countStoredBatches = (windowId: string) =>
    getService().runtime.serviceContext.database.prisma.batch.count({ where: { windowId } });

  test('a preview says how a file was read, a bad file gets its faults by line, and neither is stored', async () => {
    const { upload, windowId } = await createSmallWindow();
    const query = { windowId, name: 'class.csv' };
    expect((await upload('preview', query, 'id;name;Q1;q2\n007;Zoë;b;2\n7;Li;;0\n')).result.data).toMatchObject({
      examinees: 2,
      carried: ['name'],
      items: [
        { name: 'q1', answered: 1, omitted: 1 },
        { name: 'q2', answered: 2 },
      ],
      sample: [
        { id: '007', carried: ['Zoë'], answers: ['B', '2'] },
        { id: '7', answers: ['', '0'] },
      ],
    });
    expect((await upload('upload', query, 'id,q1,q2\n1,A,1\n2,B,7\n3,Z,0\n')).error.data).toMatchObject({
      code: 'BAD_REQUEST',
      faults: [
        { file: 'class.csv', line: 3, column: 'q2' },
        { file: 'class.csv', line: 4, column: 'q1' },
      ],
    });
    expect(await countStoredBatches(windowId)).toBe(0);
  });

  test('sending a batch again changes nothing: at once, in another form, or after a key change', async () => {
    const { api, upload, windowId } = await createSmallWindow();
    const records = [
      { id: 'a', q1: 'A', q2: 1 },
      { id: 'b', q1: 'B', q2: null },
    ];
    const receipts = await Promise.all([1, 2, 3].map(() => api.batches.submit.mutate({ windowId, records })));
    expect(receipts.map(({ duplicate }) => duplicate).sort()).toEqual([false, true, true]);
    await api.adjudications.create.mutate({
      windowId,
      changes: [{ action: 'change-key', item: 'q1', key: ['A'] }],
      reason: 'Misprint',
    });
    expect((await upload('upload', { windowId }, 'id,q1,q2\na,A,1\nb,B,\n')).result.data).toMatchObject({
      duplicate: true,
      batch: { number: 1 },
    });
    expect(await api.windows.get.query({ windowId })).toMatchObject({ batches: 1, examinees: 2 });
    expect(await countStoredBatches(windowId)).toBe(1);
  });

  test('however a table is saved, it is the same batch', async () => {
    const { upload, windowId } = await createSmallWindow();
    const rows = [
      ['id', 'q1', 'q2', 'weight'],
      ['José 李', 'A', '1', '1.25'],
      ['007', 'B', '', '2'],
    ];
    const { batch } = (await upload('upload', { windowId }, FILE_VARIANTS.clean(rows))).result.data;
    for (const [name, save] of Object.entries(FILE_VARIANTS)) {
      const { result } = await upload('upload', { windowId }, await save(rows));
      expect(result?.data, name).toMatchObject({ duplicate: true, batch });
    }
  });

  test('a file as a spreadsheet saves it, and a workbook, are the same batch as the clean file', async () => {
    const { upload, windowId } = await createSmallWindow();
    const send = async (body: BodyInit) => (await upload('upload', { windowId }, body)).result?.data;
    const { batch } = await send('id,q1,q2\nZoë,A,1\n007,B,\n');
    const table = [
      { name: 'id', values: ['Zoë', '007'] },
      { name: 'q1', values: ['A', 'B'] },
      { name: 'q2', values: [1, null] },
    ];
    expect(await send('\ufeffSpring test;;\r\nID;Q1;Q2\r\nZoë; a ;1,0\r\n"007";B;NA\r\n')).toMatchObject({
      duplicate: true,
      batch,
    });
    expect(await send(Buffer.concat(await xlsxStream([table]).toArray()))).toMatchObject({ duplicate: true, batch });
  });

  test.each(EXPORT_NAMES.filter((name) => name !== 'qualtrics'))(
    'a window without items takes them from a %s export',
    async (name) => {
      const { api, upload } = await createOrganisation(getService());
      const { id: assessmentId } = await api.assessments.create.mutate({ name });
      const { id: windowId } = await api.windows.create.mutate({ assessmentId, name: 'First' });
      const source = await openSource(await bundleSources(getExportPath(name)));
      const body = Buffer.concat(await Array.fromAsync(source.readChunks()));
      const { sample } = (await upload('preview', { windowId }, body)).result.data;
      const [first] = listExpectedResponseRows(name);
      expect([sample[0].id, ...sample[0].answers.map((text) => normalizeMarks(text ?? ''))]).toEqual(first);
      // Once the items are declared, a table with a key row needs no importer.
      const noteCode = name === 'remark' ? 'reading-rows-skipped' : 'export-recognized';
      expect((await upload('upload', { windowId }, body)).result.data.notes[0].code).toBe(noteCode);
      expect((await upload('upload', { windowId }, body)).result.data.duplicate).toBe(true);
      expect(
        (await upload('preview', { windowId, correction: 'true' }, body)).result.data.correction.changedCells,
      ).toBe(0);
      if (name === 'moodle-grades') return;
      const { items } = (await api.assessments.version.query({ assessmentId })).definition;
      expect(items.map(({ key }) => key.toSorted().join('|'))).toEqual(
        readExpectedRows(name, 'items')
          .slice(1)
          .map((row) => normalizeMarks(row[3])),
      );
    },
  );

  test('an examinee comes twice only in a correction, even if two batches race', async () => {
    const { api, windowId } = await createSmallWindow();
    const submit = (id: string, q2: number, correction = false) =>
      api.batches.submit.mutate({ windowId, correction, records: [{ id, q1: 'A', q2 }] });
    const raced = await Promise.allSettled([submit('a', 0), submit('a', 1), submit('a', 2)]);
    expect(raced.filter(({ status }) => status === 'rejected')).toMatchObject(
      [0, 1].map(() => ({ reason: matchInputError('examinee-already-in-window', { examinee: 'a', batchNumber: 1 }) })),
    );
    await expect(submit('b', 0, true)).rejects.toMatchObject(
      matchInputError('correction-of-unknown-examinee', { examinee: 'b' }),
    );
    await api.batches.submit.mutate({ windowId, correction: true, records: [{ id: 'a', q1: 'B' }] });
    expect(await api.windows.get.query({ windowId })).toMatchObject({ batches: 2, examinees: 1 });
    expect(await countStoredBatches(windowId)).toBe(2);
  });

  test('a correction needs a named id column, and never uses row numbers or row names', async () => {
    const { api, upload, openWindow, windowId, assessmentId } = await createSmallWindow();
    await upload('upload', { windowId }, 'id,q1,q2\n1,A,0\n2,B,1\n3,C,2\n');
    const query = { windowId, correction: 'true' };
    for (const file of ['student,q1,q2\n3,B,0\n', 'q1,q2\nB,0\n', ',student,q1,q2\n1,3,B,0\n']) {
      for (const procedure of ['preview', 'upload'] as const) {
        expect((await upload(procedure, query, file)).error?.data.faults, file).toMatchObject([
          { code: 'correction-needs-id-column', parameters: { column: 'id' }, line: 1 },
        ]);
      }
    }
    await expect(
      api.batches.submit.mutate({ windowId, correction: true, records: [{ student: '3', q1: 'B', q2: 0 }] }),
    ).rejects.toMatchObject(matchInputError('correction-needs-id-column'));
    expect(await countStoredBatches(windowId)).toBe(1);
    expect((await upload('preview', query, 'ID,q1,q2\n3,B,0\n')).result.data.sample).toMatchObject([{ id: '3' }]);

    const { definition } = await api.assessments.version.query({ assessmentId });
    const records = ['1', '3'].map((student) => ({ student, q1: 'A', q2: 1 }));
    const namedIdWindow = await openWindow({ ...definition, id: 'student' }, records);
    const preview = await upload('preview', { ...query, windowId: namedIdWindow.windowId }, 'student,q1,q2\n3,B,0\n');
    expect(preview.result.data.sample).toMatchObject([{ id: '3' }]);
  });

  test('batches with other scores, columns and corrections give what one file of them all would', async () => {
    const { api, openWindow, close, downloadFile } = await createOrganisation(getService());
    const { responses } = simulate({ seed: 3, examinees: 1_200, items: 6, categories: 3, blanks: 0.05 });
    const all = toRecords(responses).map((record) => ({ ...record, school: 'North' }));
    // The first batch never shows the top score of the first item, and the second has its columns in another order.
    const first = all.filter(({ item01, item1 }) => Number(item01 ?? item1) < 2);
    const second = all.filter((record) => !first.includes(record));
    const corrections = first.slice(0, 300).map(({ id }, i) => ({ ...second[i % second.length], id }));
    const { windowId } = await openWindow({ groups: ['school'] }, first);
    await api.batches.submit.mutate({
      windowId,
      records: second.map((record) => Object.fromEntries(Object.entries(record).reverse())),
    });
    await api.batches.submit.mutate({ windowId, records: corrections, correction: true });
    const runId = await close(windowId);

    const combined = checkResponses([...first.slice(300), ...second, ...corrections], { group: 'school' });
    const { calibration } = await calibrate(combined);
    expect(await api.runs.calibration.query({ runId })).toEqual(JSON.parse(JSON.stringify(calibration)));
    expect(await downloadFile(runId, 'scores.csv')).toBe(
      [...generateOutputChunks(scoreOutputs(await score(combined, calibration))['scores.csv'])].join(''),
    );
  });

  test('a definition that stored responses do not fit is refused, or leaves their window as it is', async () => {
    const { api, windowId, assessmentId } = await createSmallWindow();
    await api.batches.submit.mutate({ windowId, records: [{ id: 'a', q1: 'A', q2: 1, q3: 0 }] });
    const { definition } = await api.assessments.version.query({ assessmentId });
    const longer = {
      ...definition,
      items: [...requireDefined(definition.items), { name: 'q3', format: 'scored' as const }],
    };
    await expect(api.windows.revise.mutate({ windowId, definition: longer })).rejects.toMatchObject(
      matchInputError('definition-incompatible', {
        cause: { code: 'stored-as-carried-column', parameters: { column: 'q3' } },
      }),
    );
    const cuts = [{ level: 'Pass', score: 500 }];
    expect(await api.assessments.revise.mutate({ assessmentId, definition: { ...definition, cuts } })).toMatchObject({
      version: 2,
      windowIds: [windowId],
    });
    expect(await api.assessments.revise.mutate({ assessmentId, definition: longer })).toMatchObject({
      version: 3,
      skippedWindows: [{ windowId, reason: { code: 'definition-incompatible' } }],
      windowIds: [],
    });
    await expect(
      api.assessments.revise.mutate({ assessmentId, definition: { cuts: [...cuts, { level: 'Merit', score: 400 }] } }),
    ).rejects.toMatchObject(matchInputError('invalid-value', { path: 'definition.cuts' }));
  });
}
