import { calibrate, checkResponses } from '@itemwise/library';
import { simulateDomainRecords } from '@itemwise/testing';
import { expect, test } from 'vitest';

test('anchors, and those of domains, match items in another letter case', async () => {
  const design = { examinees: 200, correlation: 0.5, itemsPerDomain: 5 };
  const [first, second] = [1, 2].map((seed) => simulateDomainRecords({ ...design, seed }));
  const { items } = first;
  const { calibration: anchors } = await calibrate(checkResponses(first.records, { items }));
  const link = async (declarations) =>
    (await calibrate(checkResponses(second.records, { items: declarations }), { anchors })).calibration;
  const swapCase = (name) => (name === name.toUpperCase() ? name.toLowerCase() : name.toUpperCase());

  const expected = await link(items);
  const actual = await link(items.map((item, j) => (j % 2 ? { ...item, name: swapCase(item.name) } : item)));
  expect(actual.items[1].name).not.toBe(expected.items[1].name);
  expect(JSON.stringify(actual).toLowerCase()).toBe(JSON.stringify(expected).toLowerCase());
});
