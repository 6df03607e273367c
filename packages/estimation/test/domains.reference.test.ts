// Real tests from CDM and sirt. `Rscript fixtures/domain-data.R DIRECTORY` exports them; then set DOMAIN_DATA=DIRECTORY.
import { readFileSync } from 'node:fs';
import { checkResponses } from '@itemwise/library';
import { describe, expect, test } from 'vitest';
import { calibrate, fitDomainModel } from '../src';
import { compareExactModels, convertToExactModel, maximizeExactLikelihood } from './domain-quadrature';

const directory = process.env.DOMAIN_DATA;

async function fitExportedTest(name, nodeCount) {
  const { model, domains, rows, mirt } = JSON.parse(readFileSync(`${directory}/${name}.json`, 'utf8'));
  const names = domains.map((_, j) => `q${j}`);
  const responses = checkResponses([names, ...rows.map((row) => row.map((score) => score ?? ''))], {
    items: names.map((item) => ({ name: item, format: 'scored' })),
  });
  const settings = { model, priors: 'none', slopes: 'free', omitCalibration: 'ignore', standardErrors: false };
  const { calibration } = await calibrate(responses, settings);
  const fitted = await fitDomainModel(
    responses,
    calibration,
    new Map(names.map((item, j) => [item, `D${domains[j]}`])),
  );
  const approximate = convertToExactModel(fitted, responses, model);
  const exact = await maximizeExactLikelihood(responses, approximate, nodeCount);
  expect([fitted.converged, exact.converged]).toEqual([true, true]);
  console.log(name, compareExactModels(approximate, exact));
  return { approximate, exact, mirt };
}

describe.skipIf(!directory)('correlated domains on real data', { timeout: 300_000 }, () => {
  test.each(['students-2', 'big5-2', 'read-2'])('%s agrees with quadrature and with mirt', async (name) => {
    const { approximate, exact, mirt } = await fitExportedTest(name, 61);
    const { correlation, slope } = compareExactModels(approximate, exact);
    expect(correlation).toBeLessThan(0.01);
    expect(slope).toBeLessThan(0.03);
    // mirt may reverse a dimension.
    expect(Math.abs(Math.abs(approximate.correlations[0]) - Math.abs(mirt.correlation))).toBeLessThan(0.01);
    for (const [j, { values }] of approximate.items.entries())
      expect(Math.abs(Math.abs(values[0]) - Math.abs(mirt.slopes[j]))).toBeLessThan(0.03);
  });

  test.each([
    ['students-3', 29],
    ['big5-3', 29],
    ['ecpe-3', 29],
    ['read-3', 51],
  ])('%s agrees with quadrature', async (name, nodeCount) => {
    const { approximate, exact } = await fitExportedTest(name, nodeCount);
    const { correlation, slope } = compareExactModels(approximate, exact);
    expect(correlation).toBeLessThan(0.01);
    expect(slope).toBeLessThan(0.03);
  });
});
