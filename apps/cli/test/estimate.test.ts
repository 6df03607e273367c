import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { createRandom, logistic, mean } from '@itemwise/numerics';
import { createTemporaryDirectory, readRecords, runItemwise } from '@itemwise/testing';
import { expect, test } from 'vitest';

/** A file with semicolons and decimal commas, whose covariate and replicate weights look like items. */
function writeResponses(directory) {
  const random = createRandom(1);
  const itemNames = Array.from({ length: 12 }, (_, j) => `v${j + 1}`);
  const rows = Array.from({ length: 480 }, (_, i) => {
    const [team, v20, ses] = [i % 2, random.integer(2), random.normal()];
    const theta = 0.7 * team + 0.4 * ses - 0.35 + 0.8 * random.normal();
    const replicates = [0, 1, 2, 3].map((r) => (Math.floor(i / 60) >> 1 === r ? 2 * (Math.floor(i / 60) % 2) : 1));
    const answers = itemNames.map((_, j) => Number(random.uniform() < logistic(1.3 * (theta + 1 - j / 6))));
    return [`p${i}`, team, ses.toFixed(2).replace('.', ','), v20, ...answers, ...replicates];
  });
  const path = join(directory, 'responses.csv');
  const header = ['id', 'team', 'ses', 'v20', ...itemNames, 'r1', 'r2', 'r3', 'r4'];
  writeFileSync(path, [header, ...rows].map((row) => row.join(';')).join('\n'));
  return path;
}

test('estimate writes group estimates that follow from its plausible values, and repeats them on its calibration', async () => {
  const directory = createTemporaryDirectory();
  const args = [
    'estimate',
    writeResponses(directory),
    '--group',
    'team',
    '--covariates',
    'ses,v20',
    '--replicate-weights',
    'r',
  ];
  args.push('--plausible-values', '3', '--cut', 'Pass=500');
  const { code, stderr } = await runItemwise([...args, '--out', join(directory, 'first')]);
  expect(code, stderr).toBe(0);
  expect(stderr).toContain('4 replicate weights (jackknife)');
  const readOutput = (name, run = 'first') => readRecords(join(directory, run, name));
  expect(readOutput('regression.csv').map(({ term }) => term)).toEqual(['intercept', 'team=1', 'ses', 'v20']);
  const values = readOutput('plausible-values.csv');
  expect(Object.keys(values[0])).toEqual(['id', 'pv1', 'pv2', 'pv3']);
  const groups = readOutput('group-estimates.csv');
  expect(groups.map(({ group }) => group)).toEqual(['0', '1']);
  groups.forEach((row, team) => {
    const draws = values.filter((_, i) => i % 2 === team).flatMap(({ pv1, pv2, pv3 }) => [pv1, pv2, pv3].map(Number));
    expect(Number(row.mean)).toBeCloseTo(mean(draws), 8);
    expect(Number(row.share_Pass)).toBeCloseTo(mean(draws.map((draw) => Math.round(100 * draw) >= 0)), 8);
  });
  expect(Number(readOutput('group-differences.csv')[0].difference)).toBeCloseTo(groups[1].mean - groups[0].mean, 8);

  const saved = ['--calibration', join(directory, 'first', 'calibration.json'), '--out', join(directory, 'second')];
  expect((await runItemwise([...args, ...saved])).code).toBe(0);
  expect(readOutput('group-estimates.csv', 'second')).toEqual(groups);
  expect(await runItemwise([...args, ...saved, '--priors', 'none'])).toMatchObject({
    code: 2,
    stderr: expect.stringContaining('--priors'),
  });
});
