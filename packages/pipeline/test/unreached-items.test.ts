import { calibrate, checkResponses, score } from '@itemwise/library';
import { simulateDomainRecords } from '@itemwise/testing';
import { expect, test } from 'vitest';

const { items: domainItems, records } = simulateDomainRecords({
  seed: 1,
  examinees: 200,
  correlation: 1,
  itemsPerDomain: 7,
});
const items = domainItems.map(({ domain, ...item }) => item);
const { calibration } = await calibrate(checkResponses(records, { items }));
/** The first row leaves the last 8 items blank, and the second leaves 8 blank before the last. */
const rows = [0, 1].map((shift) => ({
  ...records[shift],
  ...Object.fromEntries(items.slice(-8 - shift, items.length - shift).map(({ name }) => [name, ''])),
}));
const responses = checkResponses(rows, calibration);

test('unreached items lower the score, but neither the posterior nor the upper end of the interval', async () => {
  const scores = await score(responses, calibration);
  const reached = await score(responses, calibration, { notReached: 'not-administered' });
  expect(scores.theta[0]).toBeLessThan(reached.theta[0] - 0.2);
  expect(scores.scaleLower[0]).toBeLessThan(reached.scaleLower[0]);
  expect(scores.scaleUpper).toEqual(reached.scaleUpper);
  expect(scores.abilities.posterior.theta).toEqual(reached.theta);
});

test('a trailing run of blanks keeps the interval of its raw score under summed scoring', async () => {
  const wrongRows = rows.map((row) =>
    Object.fromEntries(Object.entries(row).map(([name, answer]) => [name, answer || 'B'])),
  );
  const [scores, expected] = await Promise.all(
    [responses, checkResponses(wrongRows, calibration)].map((each) => score(each, calibration, { scoring: 'summed' })),
  );
  expect(scores.scaleUpper).toEqual(expected.scaleUpper);
});
