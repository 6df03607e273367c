import { execFile, spawn } from 'node:child_process';
import { once } from 'node:events';
import { existsSync, mkdirSync, readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { promisify } from 'node:util';
import { resolvePackagePath } from '@itemwise/package-paths';
import { issueToken } from '@itemwise/service';
import { CLI_PATH, createTemporaryDirectory, requireDefined, runItemwise } from '@itemwise/testing';
import { expect, onTestFinished, test } from 'vitest';
import { type Backend, createApiClient, createTestDatabase, startTestService, waitUntil } from '../../api/test/harness';

const getExamplePath = (name: string) => resolvePackagePath(`examples/${name}.csv`);

function spawnCommand(args: string[], environment: NodeJS.ProcessEnv) {
  const child = spawn(process.execPath, [CLI_PATH, ...args], { env: { ...process.env, ...environment } });
  const output = { stdout: '', stderr: '' };
  child.stdout.on('data', (text) => (output.stdout += text));
  child.stderr.on('data', (text) => (output.stderr += text));
  onTestFinished(() => void child.kill('SIGKILL'));
  const exited = once(child, 'exit');
  return { output, stop: () => (child.kill('SIGTERM'), exited) };
}

test.for<Backend>(['redis', 'postgres'])(
  'an API and a worker serve the command, with the queue in %s',
  async (backend) => {
    const testEnvironment = await createTestDatabase(backend);
    onTestFinished(() => testEnvironment.remove());
    const environment = { REDIS_URL: '', ITEMWISE_LOG_LEVEL: 'debug', ...testEnvironment.environment };
    const api = spawnCommand(['serve', '--port', '0', '--no-worker'], environment);
    await waitUntil(async () => expect(api.output.stdout).toMatch(/\/sign-in#\S+\n/));
    const [url] = requireDefined(/http:\/\/127.0.0.1:\d+/.exec(api.output.stdout));
    const worker = spawnCommand(['worker', '--threads', '1'], environment);
    const otherQueue = { ...environment, REDIS_URL: backend === 'redis' ? '' : process.env.TEST_REDIS_URL };
    expect(await runItemwise(['worker'], otherQueue)).toMatchObject({
      code: 2,
      stderr: expect.stringMatching(/This database's queue is in/),
    });

    const admin = (await runItemwise(['token', 'create', '--role', 'admin', '--organisation', 'Board'], environment))
      .stdout;
    const { stdout: token } = await runItemwise(
      ['token', 'create', '--role', 'analyst', '--organisation', 'Board', '--server', url],
      {
        ITEMWISE_TOKEN: admin,
      },
    );
    expect(token).toMatch(/^iw_\S+\n$/);
    const directory = createTemporaryDirectory();
    const out = join(directory, 'out');
    const run = (responses: string, ...extraArguments: string[]) =>
      runItemwise(['run', responses, '--server', url, '--out', out, ...extraArguments], { ITEMWISE_TOKEN: token });

    // The first file cannot be read, and the second cannot be calibrated.
    for (const [text, message] of [
      ['id,a,b\npupil-1,1,0\npupil-1,0,1\n', /bad.csv, line 3.*pupil-1/],
      ['id,a,b\npupil-1,1,0\n', /item|examinee/],
    ] as const) {
      writeFileSync(join(directory, 'bad.csv'), text);
      expect(await run(join(directory, 'bad.csv'))).toMatchObject({ code: 2, stderr: expect.stringMatching(message) });
    }
    expect([existsSync(out), await createApiClient(url, token.trim()).assessments.list.query()]).toEqual([false, []]);
    expect(
      await run(getExamplePath('responses'), '--items', getExamplePath('items'), '--examinee-reports'),
    ).toMatchObject({
      code: 0,
      stderr: expect.stringMatching(/Scored 600 examinees[^]*examinee-reports.html/),
    });

    expect(await Promise.all([api.stop(), worker.stop()])).toEqual([
      [0, null],
      [0, null],
    ]);
    const logs = api.output.stderr + worker.output.stderr;
    expect(
      logs
        .trim()
        .split('\n')
        .map((line) => JSON.parse(line).msg),
    ).toEqual(expect.arrayContaining(['started', 'call', 'task', 'stopping']));
    expect(logs).not.toMatch(/iws?_|pupil-1|P1001/);
  },
);

test('the client in the docs goes through a whole window', async () => {
  const testEnvironment = await createTestDatabase('redis');
  const service = await startTestService(testEnvironment);
  onTestFinished(() => service.close().then(testEnvironment.remove));
  const script = resolvePackagePath('.cache/documented-client.ts');
  mkdirSync(resolvePackagePath('.cache'), { recursive: true });
  writeFileSync(
    script,
    requireDefined(/```ts\n([^]*?)```/.exec(readFileSync(resolvePackagePath('docs/api.md'), 'utf8')))[1],
  );
  const token = await issueToken(service.runtime.serviceContext.database, { role: 'admin' });
  const env = { ...process.env, ITEMWISE_URL: service.url, ITEMWISE_TOKEN: token };
  const { stdout } = await promisify(execFile)(process.execPath, ['--import', 'tsx', script], {
    cwd: resolvePackagePath('.'),
    env,
  });
  expect(stdout).toMatch(/^P\d+ \d+ → \d+ (Below|Pass)\n[^]*Released 600 results/);
});
