import { readFileSync } from 'node:fs';
import { calibrate } from '@itemwise/estimation';
import { checkResponses } from '@itemwise/io';
import { mean } from '@itemwise/numerics';
import { simulate, type SimulationSettingsInput } from '@itemwise/simulation';
import { describe, expect, it } from 'vitest';
import { reviewTest } from '../src/review-test';

/** `MODEL_FIT_CASES` may name another output of fixtures/model-fit.R. */
const CASES = JSON.parse(
  readFileSync(process.env.MODEL_FIT_CASES ?? new URL('fixtures/model-fit.json', import.meta.url), 'utf8'),
);
/** With more than the default, each design's rejection rate is printed. */
const REPLICATIONS = Number(process.env.MODEL_FIT_REPLICATIONS ?? 4);

async function fitAndReview(responses, settings = {}) {
  const { calibration } = await calibrate(responses, { standardErrors: false, threads: 1, ...settings });
  return (await reviewTest(responses, calibration)).modelFit;
}

describe('model fit', () => {
  it.each(CASES)('agrees with mirt: $name', async ({ rows, groups, model, chiSquare, df, rmsea, srmsr }) => {
    const records = rows.split(' ').map((row, i) => ({
      ...Object.fromEntries([...row].map((score, j) => [`q${j}`, score])),
      ...(groups && { group: `g${groups[i]}` }),
    }));
    const items = [...rows.split(' ', 1)[0]].map((_, j) => ({ name: `q${j}`, format: 'scored' as const }));
    const settings = { model, priors: 'none', slopes: 'free', population: groups ? 'group' : undefined };
    const fit = await fitAndReview(checkResponses(records, { items }), settings);
    expect(fit.df).toBe(df);
    expect(fit.chiSquare / chiSquare).toBeCloseTo(1, 3);
    expect(fit.rmsea).toBeCloseTo(rmsea, 4);
    expect(fit.srmsr).toBeCloseTo(srmsr, 4);
  });

  const unequalGroups = [
    { name: 'a', mean: -0.6 },
    { name: 'b', mean: 0.6 },
  ];
  it.each<[string, SimulationSettingsInput, object?]>([
    ['2PL, 100 × 20', { examinees: 100, items: 20, categories: 2 }],
    ['2PL, 1,000 × 30', { examinees: 1000, items: 30, categories: 2 }],
    ['3PL, 1,000 × 20', { examinees: 1000, items: 20, model: '3pl' }, { model: '3pl' }],
    ['graded, 300 × 15', { examinees: 300, items: 15 }],
    ['single choice, 500 × 20', { examinees: 500, items: 20, model: 'single' }],
    ['select-all, 500 × 12', { examinees: 500, items: 12, model: 'subset' }],
    ['20% missing', { examinees: 500, items: 15, blanks: 0.2 }, { omitCalibration: 'ignore' }],
    ['three forms', { examinees: 900, items: 35, forms: 3, commonItems: 5, categories: 2 }],
    ['two populations', { examinees: 600, items: 15, categories: 2, groups: unequalGroups }, { population: 'group' }],
  ])(
    'is calibrated under the default priors: %s',
    { timeout: 30_000 * REPLICATIONS },
    async (name, design, settings) => {
      const fits = [];
      for (let seed = 1; seed <= REPLICATIONS; seed++)
        fits.push(await fitAndReview(simulate({ ...design, seed }).responses, settings));
      const meanZ = mean(fits.map(({ chiSquare, df }) => (chiSquare - df) / Math.sqrt(2 * df)));
      if (REPLICATIONS > 4) console.log(name, { meanZ, rejectionRate: mean(fits.map(({ p }) => Number(p < 0.05))) });
      expect(Math.abs(meanZ)).toBeLessThan(0.2 + 3 / Math.sqrt(REPLICATIONS));
    },
  );

  it('uses 100 items of a longer test, and is absent for a small class', async () => {
    const long = simulate({ examinees: 400, items: 130, categories: 2 });
    expect((await reviewTest(long.responses, long.calibration)).modelFit).toMatchObject({ items: 100, df: 4850 });
    expect(await fitAndReview(simulate({ examinees: 40, items: 10 }).responses)).toBeUndefined();
  });
});
