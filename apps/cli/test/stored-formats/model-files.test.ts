import { execFile } from 'node:child_process';
import { mkdtempDisposableSync, readFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { promisify } from 'node:util';
import { readCalibration, readDiagnosis } from '@itemwise/library';
import { CLI_PATH } from '@itemwise/testing';
import { describe, expect, test } from 'vitest';
import { getFixturePath, listDifferences, readSnapshot, RELEASES } from './released-fields';
import { type CommandSnapshot, decodeFile } from './snapshot';

describe.each(RELEASES)('the model files of %s', (release) => {
  test.each([
    ['calibration-em.json', readCalibration],
    ['calibration-mcmc.json', readCalibration],
    ['calibration-anchored.json', readCalibration],
    ['diagnosis.json', readDiagnosis],
    ['diagnosis-gdd.json', readDiagnosis],
  ])('%s is read with every field', async (name, readModel) => {
    const path = getFixturePath(release, name);
    // A later release may upgrade the format as it reads.
    const expected = JSON.parse(readFileSync(path, 'utf8'), (key, value) =>
      key === 'formatVersion' ? undefined : value,
    );
    expect(listDifferences(await readModel(path), expected)).toEqual([]);
  });

  const invocations = readSnapshot<CommandSnapshot>(release, 'commands');
  test.each(invocations.map((invocation) => [invocation.args.join(' '), invocation] as const))(
    '%s writes the released columns',
    async (_, { args, outputs }) => {
      using directory = mkdtempDisposableSync(join(tmpdir(), 'itemwise-test-'));
      const cwd = getFixturePath(release);
      await promisify(execFile)(process.execPath, [CLI_PATH, ...args, '--out', directory.path], { cwd });
      expect(Object.keys(outputs)).toContain(args[0] === 'score' ? 'scores.csv' : 'profiles.csv');
      for (const [name, expected] of Object.entries(outputs)) {
        const actual = await decodeFile(name, readFileSync(join(directory.path, name)));
        expect(listDifferences(actual, expected, 0, name)).toEqual([]);
      }
    },
  );
});
