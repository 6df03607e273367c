import { readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { createTemporaryDirectory, readRecords, resolveSharedPath, runItemwise } from '@itemwise/testing';
import { describe, expect, test } from 'vitest';

const logLikelihoods = JSON.parse(readFileSync(resolveSharedPath('reference/log-likelihoods.json'), 'utf8'));
const getDataPath = (path) => resolveSharedPath(`data/${path}`);
const MAXIMUM_LIKELIHOOD_FLAGS = ['--priors', 'none', '--population', 'none'];

async function runSuccessfully(...args) {
  const { code, stderr } = await runItemwise(args);
  expect(code, stderr).toBe(0);
}

async function runCalibration(name, responses, ...flags) {
  const out = createTemporaryDirectory();
  await runSuccessfully('calibrate', getDataPath(responses), '--slopes', 'free', '--out', out, ...flags);
  const { logLikelihood } = JSON.parse(readFileSync(join(out, 'calibration.json'), 'utf8'));
  expect(Math.abs(logLikelihood - logLikelihoods[name])).toBeLessThan(0.05);
  return out;
}

function expectParameters(out, name) {
  const actual = readRecords(join(out, 'parameters.csv'));
  const expected = readRecords(resolveSharedPath(`reference/${name}-parameters.csv`));
  expect(actual.map((row) => [row.item, row.parameter])).toEqual(expected.map((row) => [row.item, row.parameter]));
  expected.forEach((row, k) => {
    expect(Math.abs(actual[k].estimate - row.estimate)).toBeLessThan(0.01);
    if (row.se) expect(Math.abs(actual[k].se / row.se - 1)).toBeLessThan(0.02);
  });
}

async function expectAbilities(out, name, responses, estimator) {
  await runSuccessfully(
    'score',
    getDataPath(responses),
    '--calibration',
    join(out, 'calibration.json'),
    '--estimator',
    estimator,
    '--out',
    out,
  );
  const actual = readRecords(join(out, 'scores.csv'));
  const expected = readRecords(resolveSharedPath(`reference/${name}-scores.csv`));
  expect(expected).toHaveLength(300);
  expected.forEach((row, i) => {
    expect(Math.abs(actual[i].theta - row[estimator])).toBeLessThan(0.005);
    // Programs define WLE's standard error in different ways.
    if (estimator !== 'wle') expect(Math.abs(actual[i].se - row[`${estimator}_se`])).toBeLessThan(0.005);
  });
}

test.each(['graded', 'gpcm'])('czmatura, %s, agrees with mirt', async (model) => {
  const name = `czmatura-${model}`;
  const out = await runCalibration(
    name,
    'czmatura/responses.csv',
    '--items',
    getDataPath('czmatura/items.csv'),
    '--model',
    model,
    ...MAXIMUM_LIKELIHOOD_FLAGS,
  );
  expectParameters(out, name);
  for (const estimator of ['eap', 'map', 'wle']) await expectAbilities(out, name, 'czmatura/responses.csv', estimator);
});

test.each([
  ['msatb-independent', 'off'],
  ['msatb-pairs', 'on'],
])('%s agrees with direct calculation', async (name, pairs) => {
  const out = await runCalibration(
    name,
    'msatb/responses-complete.csv',
    '--items',
    getDataPath('msatb/items.csv'),
    '--option-pairs',
    pairs,
    '--priors',
    'weak',
  );
  expectParameters(out, name);
  await expectAbilities(out, name, 'msatb/responses-complete.csv', 'eap');
});

describe('log-likelihoods', () => {
  test('hci-single', () =>
    runCalibration(
      'hci-single',
      'hci/responses.csv',
      '--items',
      getDataPath('hci/items.csv'),
      ...MAXIMUM_LIKELIHOOD_FLAGS,
    ));
  test('ecpe-2pl', () => runCalibration('ecpe-2pl', 'ecpe/responses.csv', ...MAXIMUM_LIKELIHOOD_FLAGS));
  test('timss-graded', () =>
    runCalibration(
      'timss-graded',
      'timss/responses.csv',
      '--q-matrix',
      getDataPath('timss/q-matrix.csv'),
      '--forms',
      getDataPath('timss/forms.csv'),
      ...MAXIMUM_LIKELIHOOD_FLAGS,
    ));
  test('msatb-true-false', async () => {
    const items = join(createTemporaryDirectory(), 'items.csv');
    writeFileSync(items, readFileSync(getDataPath('msatb/items.csv'), 'utf8').replaceAll('subset', 'true-false'));
    await runCalibration(
      'msatb-true-false',
      'msatb/responses-complete.csv',
      '--items',
      items,
      '--option-pairs',
      'off',
      ...MAXIMUM_LIKELIHOOD_FLAGS,
    );
  });
});

test('timss without its forms is refused', async () => {
  const { code, stderr } = await runItemwise([
    'calibrate',
    getDataPath('timss/responses.csv'),
    '--q-matrix',
    getDataPath('timss/q-matrix.csv'),
    '--out',
    createTemporaryDirectory(),
  ]);
  expect([code, stderr]).toEqual([2, expect.stringMatching(/--forms.*--blank/)]);
});
