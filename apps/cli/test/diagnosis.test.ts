import { existsSync, readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { createTemporaryDirectory, readRecords, runItemwise } from '@itemwise/testing';

test('designs a test, diagnoses on its own ideal responses, and classifies a later examinee without refitting', async () => {
  const directory = createTemporaryDirectory();
  const resolvePath = (path: string) => join(directory, path);
  const runSuccessfully = async (...args: string[]) => expect(await runItemwise(args)).toMatchObject({ code: 0 });
  await runSuccessfully('simulate', '--attributes', '1,2', '--items', '10', '--examinees', '200', '--out', directory);
  await runSuccessfully('design', '--q-matrix', resolvePath('q-matrix.csv'), '--out', resolvePath('design'));
  expect(JSON.parse(readFileSync(resolvePath('design/design.json'), 'utf8'))).toMatchObject({
    identifiable: true,
    profileCount: 6,
  });

  const table = [
    '--q-matrix',
    resolvePath('design/dichotomous-q-matrix.csv'),
    '--ideal-responses',
    resolvePath('design/dichotomous-ideal-responses.csv'),
  ];
  await runSuccessfully('diagnose', resolvePath('responses.csv'), ...table, '--out', resolvePath('first'));
  const profiles = readRecords(resolvePath('first/profiles.csv'));
  expect(Object.keys(profiles[0]).slice(0, 5)).toEqual(['id', 'A1', 'A2', 'tied', 'probability']);

  const lines = readFileSync(resolvePath('responses.csv'), 'utf8').split('\n');
  writeFileSync(resolvePath('one.csv'), `${lines[0]}\n${lines[8]}\n`);
  await runSuccessfully(
    'diagnose',
    resolvePath('one.csv'),
    '--diagnosis',
    resolvePath('first/diagnosis.json'),
    '--out',
    resolvePath('later'),
  );
  expect(readRecords(resolvePath('later/profiles.csv'))).toEqual([profiles[7]]);
});

test('a bad Q-matrix exits with 2, names its line, and writes nothing', async () => {
  const directory = createTemporaryDirectory();
  writeFileSync(join(directory, 'q.csv'), 'item,a,b\ni1,1,1\ni2,0,0\n');
  const { code, stderr } = await runItemwise([
    'design',
    '--q-matrix',
    join(directory, 'q.csv'),
    '--out',
    join(directory, 'out'),
  ]);
  expect([code, existsSync(join(directory, 'out'))]).toEqual([2, false]);
  expect(stderr).toMatch(/line 3.*"i2"/);
});
