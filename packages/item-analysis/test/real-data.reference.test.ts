import { readDefinition, readResponses } from '@itemwise/io';
import { decodeMarks, listPermittedResponses } from '@itemwise/responses';
import type { MarkedItem } from '@itemwise/schemas';
import { resolveSharedPath } from '@itemwise/testing';
import { expect, it } from 'vitest';
import { analyseItems } from '../src/analyse-items';
import { calibrate } from '@itemwise/estimation';

async function calibrateDataSet(name: string, group?: string) {
  const definition = await readDefinition(
    { items: resolveSharedPath(`data/${name}/items.csv`) },
    name === 'icar16' ? { missing: ['0'] } : {},
  );
  const responses = await readResponses(resolveSharedPath(`data/${name}/responses.csv`), definition);
  return { responses, calibration: (await calibrate(responses, { standardErrors: false, group })).calibration };
}

it('flags Item49 of msatb for gender', async () => {
  const { responses, calibration } = await calibrateDataSet('msatb', 'gender');
  const item = analyseItems(responses, calibration).items.find(({ item }) => item === 'Item49');
  expect(item?.dif?.[0].mantelHaenszel?.etsClass).toMatch(/[BC]/);
  expect(item?.flags.map(({ code }) => code)).toContain('dif');
});

it.each([
  ['medical100', 95, 4],
  ['msatb', 20, 0],
  ['hci', 18, 0],
  ['icar16', 16, 0],
])(
  'restores the keys of %s, whatever wrong key each item is given',
  async (name, minRestored, maxFalsePositives) => {
    const { responses, calibration } = await calibrateDataSet(name);
    const falsePositives = analyseItems(responses, calibration).items.filter(({ suggestedKey }) => suggestedKey);
    expect(falsePositives.length).toBeLessThanOrEqual(maxFalsePositives);
    const restored = calibration.items.filter((item, j) => {
      const marked = item as MarkedItem;
      const keys = listPermittedResponses(marked).map((marks) => decodeMarks(marked, marks));
      return keys.every((key) => {
        if (key.join() === marked.key.join()) return true;
        const items = calibration.items.with(j, { ...item, key } as typeof item);
        return analyseItems(responses, { ...calibration, items }).items[j].suggestedKey?.join() === marked.key.join();
      });
    });
    expect(restored.length).toBeGreaterThanOrEqual(minRestored);
  },
  300_000,
);
