import { simulate } from '@itemwise/simulation';
import { expect, test } from 'vitest';
import { toRecords } from '../harness';
import type { SteppedService } from '../stepped-service';
import { CHANGE_KEY, DEFINITION, DISTRACTOR, ITEMS, openReleasedScenario, openScenario, RECORDS } from './scenario';

const encodeText = (text: string) => ({ name: 'bank.csv', base64: Buffer.from(text).toString('base64') });
const listRoles = ({ items }, name: string) => items.find(({ item }) => item === name)?.history.map(({ role }) => role);

/** Sequences that change an assessment's item bank. */
export function defineBankSequences(getService: () => SteppedService) {
  test('the bank follows releases and rollbacks, and shows drift that is only reported', async () => {
    const { responses } = simulate({ seed: 3, examinees: 600, items: 12, categories: 2 });
    const names = responses.items.map(({ name }) => name);
    const records = toRecords(responses);
    const firstRecords = records.map(({ [names[11]]: newItem, ...record }) => record);
    // The second item becomes much easier.
    const secondRecords = records.map(({ [names[0]]: retiredItem, ...record }, i) =>
      i % 4 > 0 ? { ...record, [names[1]]: 1 } : record,
    );
    const calibration = { drift: 'report' as const, anchorItems: names.slice(0, 10) };
    const { api, assessmentId, addWindow, release } = await openScenario(getService(), { calibration }, firstRecords);
    const getBank = () => api.banks.get.query({ assessmentId });
    expect([(await getBank()).items, await api.banks.download.query({ assessmentId })]).toEqual([[], null]);
    expect(await api.banks.link.query({ runId: (await release()).runId })).toBeNull();
    const firstBank = await getBank();

    const second = await addWindow(secondRecords);
    const { runId } = await second.release();
    const bank = await getBank();
    expect([0, 1, 2, 10, 11].map((j) => listRoles(bank, names[j]))).toEqual([
      ['estimated'],
      ['estimated', 'drifted'],
      ['estimated', 'anchor'],
      ['estimated', 'estimated'],
      ['estimated'],
    ]);
    expect(bank.items[1].history[1].shift).toBeGreaterThan(0.1);
    expect((await api.banks.link.query({ runId })).methods).toHaveLength(3);
    const repeat = await api.runs.repeat.mutate({ runId });
    await second.getStatus();
    expect([(await api.runs.get.query(repeat)).reproduced, await getBank()]).toEqual([true, bank]);

    await second.rollBack();
    expect(await getBank()).toEqual(firstBank);
    await api.releases.create.mutate({ runId });
    expect(await getBank()).toEqual(bank);
    await second.rollBack();
    await api.windows.delete.mutate({ windowId: second.windowId });
    expect(await getBank()).toEqual(firstBank);
  });

  test('a key change replaces the item in the bank, and keeps the history of the others', async () => {
    const { api, assessmentId, addWindow } = await openReleasedScenario(getService());
    const second = await addWindow(RECORDS);
    const link = await api.banks.link.query({ runId: (await second.release()).runId });
    // The same examinees are on the same scale.
    for (const { slope, intercept } of link.methods)
      expect([slope, intercept]).toEqual([expect.closeTo(1, 1), expect.closeTo(0, 1)]);
    await second.adjudicate(CHANGE_KEY);
    expect(await api.banks.link.query({ runId: (await second.release()).runId })).toEqual(link);
    const bank = await api.banks.get.query({ assessmentId });
    expect(bank.items[0].history[1]).toMatchObject({ role: 'changed', key: [DISTRACTOR] });
    expect(listRoles(bank, ITEMS[1].name)).toEqual(['estimated', 'anchor']);
  });

  test('a downloaded bank gives another assessment the same scale, and one on another scale is refused', async () => {
    const source = await openReleasedScenario(getService());
    const file = encodeText(await source.api.banks.download.query({ assessmentId: source.assessmentId }));
    const { api, assessmentId, release, readResults } = await openScenario(
      getService(),
      DEFINITION,
      RECORDS.slice(0, 100),
    );
    await api.banks.upload.mutate({ assessmentId, file });
    await release();
    for (const { id, scaleScore } of Object.values(await readResults()))
      expect(scaleScore).toBe(source.original[id].scaleScore);
    expect(listRoles(await api.banks.get.query({ assessmentId }), ITEMS[0].name)).toEqual(['uploaded', 'anchor']);
    await expect(api.banks.upload.mutate({ assessmentId, file: encodeText('item,a,b\nother,1,0') })).rejects.toThrow(
      /no item in common/,
    );
    const shiftedRows = ITEMS.map(({ name }) => `${name},1,3`);
    await expect(
      api.banks.upload.mutate({ assessmentId, file: encodeText(['item,a,b', ...shiftedRows].join('\n')) }),
    ).rejects.toThrow(/different scales/);
  });
}
