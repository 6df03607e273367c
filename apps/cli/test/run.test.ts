import { existsSync, readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { resolvePackagePath } from '@itemwise/package-paths';
import type { Service } from '@itemwise/service';
import { createTemporaryDirectory, runItemwise } from '@itemwise/testing';
import { afterAll, beforeAll, expect, test } from 'vitest';
import { createTestDatabase, startTestService, type TestDatabase } from '../../api/test/harness';
import { expectOutputParity } from './output-parity';

const getExamplePath = (name: string) => resolvePackagePath(`examples/${name}.csv`);

let testDatabase: TestDatabase;
let service: Service;

beforeAll(async () => {
  testDatabase = await createTestDatabase('embedded');
  service = await startTestService(testDatabase);
});

afterAll(async () => {
  await service?.close();
  await testDatabase?.remove();
});

test('the commands, the library and the service write the same files', async () => {
  const job = {
    responses: getExamplePath('responses'),
    files: {
      items: getExamplePath('items'),
      qMatrix: getExamplePath('q-matrix'),
      hierarchy: getExamplePath('hierarchy'),
    },
    group: 'school',
  };
  expect(await expectOutputParity(job, service)).toEqual(
    expect.arrayContaining(['scores.csv', 'profiles.csv', 'report.html', 'group-report.html', 'examinee-reports.html']),
  );
});

test('they write the same files with MCMC, another estimator, credit for omissions and cuts', async () => {
  const directory = createTemporaryDirectory();
  const simulation = ['--examinees', '150', '--items', '6', '--model', 'graded,single', '--blanks', '0.1'];
  expect(await runItemwise(['simulate', ...simulation, '--out', directory])).toMatchObject({ code: 0 });
  const job = {
    responses: join(directory, 'responses.csv'),
    files: { items: join(directory, 'items.csv') },
    calibration: { method: 'mcmc', chains: 2, draws: 600 },
    scoring: { estimator: 'ml', omitCredit: 'chance' },
    reporting: {
      flags: ['--scale', '50,10', '--raw-cut', 'Pass=3', '--cut', 'Merit=62'],
      settings: {
        scale: { mean: 50, sd: 10 },
        rawCuts: [{ level: 'Pass', score: 3 }],
        cuts: [{ level: 'Merit', score: 62 }],
      },
    },
  };
  expect(await expectOutputParity(job, service)).toContain('draws.csv');
});

test('run exits with 2 on invalid input, and writes no output', async () => {
  const directory = createTemporaryDirectory();
  const out = join(directory, 'out');
  const items = join(directory, 'items.csv');
  writeFileSync(items, 'item,format,options,key\nq1,single,A|B,C\n');
  const run = (...args: string[]) => runItemwise(['run', ...args, '--out', out], { ITEMWISE_TOKEN: '' });
  expect(await run('absent.csv')).toMatchObject({
    code: 2,
    stderr: expect.stringMatching(/absent.csv: there is no such file/),
  });
  expect(await run(getExamplePath('responses'), '--items', items)).toMatchObject({
    code: 2,
    stderr: expect.stringMatching(/items.csv, line 2/),
  });
  const responses = join(directory, 'responses.csv');
  writeFileSync(responses, 'id,q1,q2,q3\n1,1,0,1\n1,0,1,1\n');
  expect(await run(responses)).toMatchObject({
    code: 2,
    stderr: expect.stringMatching(/responses.csv, line 3, column id/),
  });
  expect(await run(getExamplePath('responses'), '--server', 'http://127.0.0.1:1')).toMatchObject({
    code: 2,
    stderr: expect.stringMatching(/ITEMWISE_TOKEN/),
  });
  expect(existsSync(out)).toBe(false);
});

test('a worker needs a database of its own', async () => {
  expect(await runItemwise(['worker'], { DATABASE_URL: '' })).toMatchObject({
    code: 2,
    stderr: expect.stringMatching(/needs DATABASE_URL/),
  });
});

test('in a small class, a key that almost nobody chose is flagged', async () => {
  const directory = createTemporaryDirectory();
  const [header, keyRow, ...rows] = readFileSync(getExamplePath('quiz'), 'utf8').split('\n');
  const keys = keyRow.split(',').with(header.split(',').indexOf('Q8'), 'B');
  const responses = join(directory, 'quiz.csv');
  writeFileSync(responses, [header, keys.join(), ...rows].join('\n'));
  expect(await runItemwise(['run', responses, '--out', directory])).toMatchObject({ code: 0 });
  expect(readFileSync(join(directory, 'item-analysis.csv'), 'utf8')).toMatch(/^Q8,.*very-hard/m);
});

test('run names the per-examinee files that an earlier run left', async () => {
  const directory = createTemporaryDirectory();
  writeFileSync(join(directory, 'examinee-reports.html'), '');
  const { stderr } = await runItemwise(['run', getExamplePath('quiz'), '--out', directory]);
  expect(stderr).toContain('possibly outdated: examinee-reports.html in');
});
