// Compares with TAM and R's survey package, on the simulated sample of fixtures/tam-regression.R.
import { checkResponses, estimate, readCalibration } from '@itemwise/library';
import { describe, expect, test } from 'vitest';
import { GroupEstimator } from '../src/regression/group-estimates';
import { readSamplingDesign } from '../src/regression/sampling-design';
import reference from './fixtures/tam-regression.json' with { type: 'json' };

const { columns } = reference;
const covariates = ['ses', 'age', 'girl', 'track'];
const responses = checkResponses(
  reference.responses.map((answers, i) => ({
    ...Object.fromEntries([...covariates, 'weight'].map((name) => [name, columns[name][i]])),
    ...Object.fromEntries([...answers].map((answer, j) => [`q${j + 1}`, answer])),
  })),
  { covariates, weight: 'weight' },
);
const bank = ['item,a,b', ...reference.items.a.map((a, j) => `q${j + 1},${a},${reference.items.b[j]}`)].join('\n');
const calibration = await readCalibration({ name: 'bank.csv', bytes: Buffer.from(bank) });

function expectClose(actual, expected, tolerance) {
  expect(actual).toHaveLength(expected.length);
  actual.forEach((value, k) => expect(Math.abs(value - expected[k])).toBeLessThan(tolerance));
}

describe('the latent regression', () => {
  test("has TAM's coefficients and errors on given items", async () => {
    const { regression } = (await estimate(responses, { calibration, covariates })).estimates;
    const { estimates, errors, diagonalErrors } = reference.fixed;
    expect(regression.map(({ term }) => term)).toEqual([
      'intercept',
      'ses',
      'age',
      'girl',
      'track=general',
      'track=vocational',
    ]);
    expectClose(
      regression.map((row) => row.estimate / row.se),
      estimates.map((value, k) => value / regression[k].se),
      0.03,
    );
    expectClose(
      regression.map(({ se }, k) => se / errors[k]),
      errors.map(() => 1),
      0.01,
    );
    expect(regression[3].se / diagonalErrors[2]).toBeCloseTo(1, 1);
  });

  test("has TAM's weighted coefficients", async () => {
    const { regression } = (await estimate(responses, { calibration, covariates, weight: 'weight' })).estimates;
    expectClose(
      regression.slice(1).map((row) => row.estimate),
      reference.fixed.weightedEstimates.slice(1),
      0.003,
    );
  });

  test("has the standardised coefficients of TAM's joint fit when it calibrates the items", async () => {
    const { regression } = (await estimate(responses, { covariates, model: '2pl' })).estimates;
    expectClose(
      regression.slice(1).map((row) => row.estimate),
      reference.standardized,
      0.01,
    );
  });
});

describe('group errors equal those of the survey package', () => {
  const values = Float64Array.from(columns.value);
  const groups = { indices: Uint32Array.from(columns.girl), count: 2 };
  const methods = {
    brr: 'brr',
    fay: 'fay',
    jk1: 'jackknife',
    jkn: 'jackknife',
    jkPaired: 'jackknife',
    jk2: 'jackknife',
  };

  function createExaminees(schoolRatios = [], areRatios = false) {
    const replicates = schoolRatios.map((ratios, r) => [
      `rw${r + 1}`,
      columns.school.map((school, i) => ratios[school - 1] * (areRatios ? 1 : columns.weight[i])),
    ]);
    const carried = [['school', columns.school], ['weight', columns.weight], ...replicates];
    return {
      ids: columns.school.map((_, i) => String(i)),
      carried: new Map(carried.map(([name, column]) => [name, column.map(String)])),
    };
  }

  test.for(Object.keys(reference.groups))('%s', (name) => {
    const expected = reference.groups[name];
    const settings = {
      weight: 'weight',
      cluster: name === 'clusters' ? 'school' : undefined,
      replicateWeights: methods[name] && 'rw',
    };
    for (const areRatios of [false, true]) {
      const design = readSamplingDesign(createExaminees(expected.schoolRatios, areRatios), settings);
      expect(design.summary.method).toBe(methods[name] ?? name);
      expect(design.units.count).toBe(name === 'examinees' ? values.length : 24);
      // Identical sets have no imputation variance.
      const result = new GroupEstimator(design, groups).estimateGroups([values, values], [0]);
      const select = (getValue) => result.groups.map(getValue);
      expectClose(
        select(({ mean }) => mean.estimate),
        expected.means,
        1e-6,
      );
      expectClose(
        select(({ mean }) => mean.se),
        expected.errors,
        1e-6,
      );
      expectClose(
        select(({ levels }) => levels[1].estimate),
        expected.shares,
        1e-6,
      );
      expectClose(
        select(({ levels }) => levels[1].se),
        expected.shareErrors,
        1e-6,
      );
      expectClose(
        select(({ sd }) => sd.estimate),
        expected.sds,
        1e-6,
      );
      expectClose(
        select(({ sd }) => sd.se),
        expected.sdErrors,
        1e-3,
      );
      expect(result.differences[0].se).toBeCloseTo(expected.differenceError, 6);
    }
  });

  test.for([
    ['fay', { replicateMethod: 'brr' }, 'replicate-method-contradicted'],
    ['jk1', { replicateMethod: 'fay' }, 'replicate-method-contradicted'],
    ['brr', { replicateMethod: 'jackknife' }, 'replicate-method-contradicted'],
    ['brr', { weight: undefined }, 'replicate-weights-mismatch'],
    ['brr', { replicateWeights: 'r' }, 'replicate-columns-missing'],
    ['brr', { replicateWeights: undefined, replicateMethod: 'brr' }, 'replicate-method-needs-weights'],
  ])('%s weights are refused with %j', ([name, settings, code]) => {
    const examinees = createExaminees(reference.groups[name].schoolRatios);
    expect(() => readSamplingDesign(examinees, { weight: 'weight', replicateWeights: 'rw', ...settings })).toThrow(
      expect.objectContaining({ faults: [expect.objectContaining({ code })] }),
    );
  });
});
