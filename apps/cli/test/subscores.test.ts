import { readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { checkResponses } from '@itemwise/io';
import { correlation, mean, sum } from '@itemwise/numerics';
import { calibrateItems, prepareReport, scoreExaminees } from '@itemwise/pipeline';
import { reportOutputs } from '@itemwise/reports';
import {
  createTemporaryDirectory,
  DOMAIN_NAMES,
  readRecords,
  runItemwise,
  simulateDomainRecords,
} from '@itemwise/testing';
import { expect, test } from 'vitest';

const toCsv = (records) => [Object.keys(records[0]), ...records.map(Object.values)].join('\n');

async function calibrateAndScore({ items, records }, getDomain) {
  const out = createTemporaryDirectory();
  const [itemsPath, responsesPath] = ['items.csv', 'responses.csv'].map((name) => join(out, name));
  const rows = items.map((item, j) => ({
    item: item.name,
    format: 'single',
    options: 'A|B|C|D',
    key: 'A',
    Domain: getDomain(item, j),
  }));
  writeFileSync(itemsPath, toCsv(rows));
  writeFileSync(responsesPath, toCsv(records));
  const calibration = await runItemwise(['calibrate', responsesPath, '--items', itemsPath, '--out', out]);
  const flags = [
    '--calibration',
    join(out, 'calibration.json'),
    '--group',
    'school',
    '--examinee-reports',
    '--out',
    out,
  ];
  if (calibration.code === 0) expect(await runItemwise(['score', responsesPath, ...flags])).toMatchObject({ code: 0 });
  return {
    ...calibration,
    read: (name) => (name.endsWith('.csv') ? readRecords(join(out, name)) : readFileSync(join(out, name), 'utf8')),
  };
}

async function fitAndScore({ items, records }, definition = {}) {
  const responses = checkResponses(records, { items, ...definition });
  const { calibration } = await calibrateItems(responses, { model: '2pl', standardErrors: false });
  return { responses, calibration, scores: await scoreExaminees(responses, calibration) };
}

test('a domain column gives subscores and their reports, and leaves the overall scores as they are', async () => {
  const data = simulateDomainRecords({ seed: 2, examinees: 400, correlation: 0.5 });
  const { read, stderr } = await calibrateAndScore(data, ({ domain }, j) => (j < 3 ? domain : domain.toUpperCase()));
  expect(stderr).toMatch(/Algebra: reliability 0\.\d\d; adds value/);
  expect(read('scores.csv')).toEqual((await calibrateAndScore(data, () => '')).read('scores.csv'));

  const domains = read('domains.csv');
  expect(Object.keys(domains[0])).toEqual(['domain', 'reliability', 'adds_value', ...DOMAIN_NAMES]);
  const getTruth = (d) => data.abilities.map((theta) => theta[d]);
  expect(Math.abs(domains[0].Geometry - correlation(getTruth(0), getTruth(1)))).toBeLessThan(0.08);
  const subscores = read('subscores.csv');
  DOMAIN_NAMES.forEach((name, d) => {
    const countRight = (record) =>
      sum(data.items.map((item) => Number(item.domain === name && record[item.name] === 'A')));
    expect(subscores.map((row) => Number(row[`${name}_raw`]))).toEqual(data.records.map(countRight));
    const isCovered = subscores.map((row, i) =>
      Number(Math.abs(row[`${name}_theta`] - getTruth(d)[i]) < 1.96 * row[`${name}_se`]),
    );
    expect(Math.abs(mean(isCovered) - 0.95)).toBeLessThan(0.04);
    expect(Number(subscores[0][`${name}_scale_score`])).toBe(Math.round(500 + 100 * subscores[0][`${name}_theta`]));
  });
  expect(read('examinee-reports.html')).toMatch(/The parts of the test[^]*A strength/);
  expect(read('group-report.html')).toContain('Mean score in each part of the test');
  expect(read('report.html')).toContain('Correlations between the domains');
});

test('a single domain gets a warning, and more than 20 are rejected', async () => {
  const data = simulateDomainRecords({ seed: 3, examinees: 40, correlation: 0.5, itemsPerDomain: 7 });
  expect(await calibrateAndScore(data, () => 'All')).toMatchObject({
    code: 0,
    stderr: expect.stringContaining('no subscores for All'),
  });
  expect(await calibrateAndScore(data, ({ name }) => name)).toMatchObject({
    code: 2,
    stderr: expect.stringContaining('21 domains'),
  });
});

test('examinees get no subscores of domains that are one dimension', async () => {
  const { responses, calibration, scores } = await fitAndScore(
    simulateDomainRecords({ seed: 4, examinees: 300, correlation: 1 }),
  );
  const data = await prepareReport(responses, { calibration, scores }, { examinees: true });
  expect(data.scores.reporting.domains.map(({ addsValue }) => addsValue)).toEqual([false, false, false]);
  expect((await reportOutputs(data))['examinee-reports.html'].text).not.toContain('The parts of the test');
});

test('under 5% of examinees with a flat profile are told of a strength or a weakness', async () => {
  const { calibration } = await fitAndScore(simulateDomainRecords({ seed: 5, examinees: 1000, correlation: 0.6 }));
  const { items, records } = simulateDomainRecords({ seed: 6, examinees: 2000, correlation: 1 });
  const { subscores } = await scoreExaminees(checkResponses(records, { items }), calibration);
  const rate = mean(records.map((_, i) => Number(subscores.some(({ contrast }) => contrast[i] !== 0))));
  expect(rate).toBeLessThan(0.05);
});

test("a gap between schools is not drawn towards their other domains'", async () => {
  const data = simulateDomainRecords({ seed: 7, examinees: 3000, correlation: 0.8, schoolGap: 0.5 });
  const { responses, calibration, scores } = await fitAndScore(data);
  const [north, south] = (await prepareReport(responses, { calibration, scores, review: {} }, { group: 'school' }))
    .groupings[0].groups;
  DOMAIN_NAMES.forEach((_, d) => {
    const truth = data.abilities.map((theta) => theta[d]);
    const sd = Math.sqrt(mean(truth.map((theta) => (theta - mean(truth)) ** 2)));
    const expectedGap = (200 * mean(truth.map((theta, i) => (i % 2 ? -theta : theta)))) / sd;
    const gap = north.figures.domains[d].meanScaleScore - south.figures.domains[d].meanScaleScore;
    expect(Math.abs(gap - expectedGap)).toBeLessThan(5);
  });
});

test('an examinee who was given none of a domain has no subscore in it', async () => {
  const { items, records } = simulateDomainRecords({ seed: 8, examinees: 200, correlation: 0.5 });
  for (const { name, domain } of items) if (domain === 'Data') records[0][name] = '';
  const { scores } = await fitAndScore({ items, records }, { blank: 'not-administered' });
  const { name, ...columns } = scores.subscores[2];
  expect(Object.values(columns).map((column) => column[0])).toEqual([NaN, NaN, NaN, NaN, NaN, NaN]);
  expect(scores.subscores[0].theta[0]).toBeTypeOf('number');
});

test('growth in one domain is not taken for drift, and a changed item still is', async () => {
  const { calibration: anchors } = await fitAndScore(
    simulateDomainRecords({ seed: 9, examinees: 1500, correlation: 0.7, itemsPerDomain: 8 }),
  );
  const { items, records } = simulateDomainRecords({
    seed: 10,
    examinees: 3000,
    correlation: 0.7,
    itemsPerDomain: 8,
    schoolGap: 1.2,
  });
  const north = records
    .filter(({ school }) => school === 'North')
    .map((record, i) => (i % 2 ? { ...record, q5: 'A' } : record));
  const { calibration } = await calibrateItems(checkResponses(north, { items }), { model: '2pl', anchors });
  expect(calibration.link.released.map(({ item }) => item)).toEqual(['q5']);
  calibration.domainModel.means.forEach((value, d) => expect(Math.abs(value - (d === 0 ? 0.6 : 0))).toBeLessThan(0.12));
});
