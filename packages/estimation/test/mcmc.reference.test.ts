import { calibrate, readDefinition, readResponses } from '@itemwise/library';
import { mean } from '@itemwise/numerics';
import { readRecords, resolveSharedPath } from '@itemwise/testing';
import { expect, test } from 'vitest';

test("msatb: the posterior is Stan's, within four Monte Carlo errors of the difference", async () => {
  const definition = await readDefinition({ items: resolveSharedPath('data/msatb/items.csv') });
  const responses = await readResponses(resolveSharedPath('data/msatb/responses-complete.csv'), definition);
  const { calibration } = await calibrate(responses, {
    method: 'mcmc',
    priors: 'weak',
    slopes: 'free',
    optionPairs: false,
  });
  expect(calibration.converged).toBe(true);
  expect(calibration.posterior.divergences).toBe(0);

  const rows = readRecords(resolveSharedPath('reference/msatb-independent-posterior.csv'));
  expect(rows).toHaveLength(160);
  const ratios = rows.map((row) => {
    const actual = calibration.items
      .find(({ name }) => name === row.item)
      .parameters.find(({ name }) => name === row.parameter);
    const error = Math.sqrt(row.sd ** 2 / row.ess_bulk + actual.se ** 2 / actual.essBulk);
    expect(Math.abs(actual.estimate - row.mean), `${row.item} ${row.parameter}`).toBeLessThan(4 * error);
    expect(Math.abs(actual.se - row.sd), `${row.item} ${row.parameter}`).toBeLessThan(4 * error);
    return actual.se / row.sd;
  });
  expect(Math.abs(mean(ratios) - 1)).toBeLessThan(0.02);
});
