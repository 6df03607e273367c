import { checkResponses } from '@itemwise/library';
import { mean, variance } from '@itemwise/numerics';
import { simulateDomainRecords } from '@itemwise/testing';
import { expect, test } from 'vitest';
import { prepareReport } from '../src';

test('a domain of five items gives groups their true means', async () => {
  const design = { seed: 3, examinees: 4000, correlation: 0.6, itemsPerDomain: 5, schoolGap: 1.5 };
  const { items, records, abilities } = simulateDomainRecords(design);
  const { groupings } = await prepareReport(checkResponses(records, { items }), {}, { group: 'school', threads: 1 });
  const thetas = abilities.map(([theta]) => theta);
  groupings[0].groups.forEach(({ figures }, g) => {
    const groupMean = mean(thetas.filter((_, i) => i % 2 === g));
    const expected = 500 + (100 * (groupMean - mean(thetas))) / Math.sqrt(variance(thetas));
    const { meanScaleScore, meanSe } = figures.domains[0];
    expect(Math.abs(meanScaleScore - expected)).toBeLessThan(1.96 * meanSe);
  });
});
