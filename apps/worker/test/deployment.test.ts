// What can be checked of the deployment without a Docker engine.
import { execFile } from 'node:child_process';
import { once } from 'node:events';
import { existsSync, readFileSync, writeFileSync } from 'node:fs';
import { createServer } from 'node:http';
import type { AddressInfo } from 'node:net';
import { join } from 'node:path';
import { promisify } from 'node:util';
import { readSettings } from '@itemwise/service';
import { createTemporaryDirectory, requireDefined } from '@itemwise/testing';
import { describe, expect, onTestFinished, test } from 'vitest';
import { parse } from 'yaml';

const readText = (path: string) => readFileSync(path, 'utf8');
const compose = readText('docker-compose.yml');

/** The services as Compose would have them, with only the passwords set. */
const { services } = parse(
  compose.replace(/\$\{(\w+):([-?])([^}]*)\}/g, (_, name, rule, fallback) => (rule === '?' ? name : fallback)),
  { merge: true },
);

describe('the compose file', () => {
  test('has no password of its own, and does not start without them', () => {
    const uses = compose.match(/\$\{\w*PASSWORD[^}]*\}/g);
    expect(new Set(uses?.map((use) => use.split(':?')[0]))).toEqual(
      new Set(['${POSTGRES_PASSWORD', '${REDIS_PASSWORD']),
    );
    expect(services.postgres.environment.POSTGRES_PASSWORD).toBe('POSTGRES_PASSWORD');
    expect(services.redis.command.join(' ')).toContain('--requirepass REDIS_PASSWORD');
  });

  test.each(['api', 'worker'])('gives the %s settings that reach its servers, and time to stop', (name) => {
    const { environment, stop_grace_period: grace, depends_on: dependencies } = services[name];
    const settings = readSettings(
      Object.fromEntries(Object.entries(environment).map(([key, value]) => [key, String(value ?? '')])),
    );
    expect(settings).toMatchObject({
      database: { url: 'postgresql://itemwise:POSTGRES_PASSWORD@postgres:5432/itemwise' },
      redisUrl: 'redis://:REDIS_PASSWORD@redis:6379',
    });
    expect(parseInt(grace)).toBeGreaterThanOrEqual(settings.graceSeconds + 10);
    for (const server of ['postgres', 'redis']) {
      expect([dependencies[server].condition, services[server].healthcheck.test[0]]).toEqual([
        'service_healthy',
        'CMD',
      ]);
    }
  });

  test('publishes only the API and Prometheus, on loopback, so workers can be many', () => {
    const published = Object.keys(services).flatMap(
      (name) => services[name].ports?.map((port: string) => `${name} ${port}`) ?? [],
    );
    expect(published).toEqual(['api 127.0.0.1:3000:3000', 'prometheus 127.0.0.1:9090:9090']);
  });

  test('keeps what Postgres and Redis hold', () => {
    expect(services.redis.command.join(' ')).toContain('--maxmemory-policy noeviction --appendonly yes');
    expect([services.postgres.volumes, services.redis.volumes]).toEqual([
      ['postgres:/var/lib/postgresql/data'],
      ['redis:/data'],
    ]);
  });
});

test('the image copies files that its context has, and does not run as root', () => {
  const dockerfile = readText(services.api.build.dockerfile);
  const context = readText('.dockerignore').match(/(?<=^!).*/gm);
  const copied = requireDefined(dockerfile.match(/(?<=^COPY )[^-.].*/gm)).flatMap((line) =>
    line.split(' ').slice(0, -1),
  );
  expect(copied.filter((path) => !existsSync(path) || !context?.includes(path.split('/')[0]))).toEqual([]);
  expect(dockerfile.match(/^USER .*/gm)).toEqual(['USER node']);
});

test('the alerts and the docs name metrics that the service has', () => {
  const readMetricNames = (path: string) => new Set(readText(path).match(/(?<=[`'( ])itemwise_[a-z_]+/g));
  const served = readMetricNames('packages/service/src/metrics.ts');
  expect(readMetricNames('docs/operations.md')).toEqual(served);
  expect([...served]).toEqual(expect.arrayContaining([...readMetricNames('infra/prometheus/alerts.yml')]));
});

test('the docs have every setting', () => {
  const settings = requireDefined(readText('packages/service/src/settings.ts').match(/(?<=^ {2})[A-Z_]+(?=:)/gm));
  expect(readText('docs/operations.md').match(/(?<=^\| `)[A-Z_]+/gm)).toEqual(expect.arrayContaining(settings));
});

describe.skipIf(process.platform === 'win32')('scaling from 1 to 8 workers, with 3 running', () => {
  /** What the script asks of Docker. */
  async function runScalingScript(waiting: number | string, runs: number) {
    const metrics = `itemwise_runs_active ${runs}\nitemwise_queue_depth{queue="scoring",state="waiting"} ${waiting}\n`;
    const server = createServer(({ headers }, response) =>
      response.end(headers.authorization === 'Bearer t' ? metrics : ''),
    );
    await once(server.listen(0, '127.0.0.1'), 'listening');
    onTestFinished(() => void server.close());
    const directory = createTemporaryDirectory();
    writeFileSync(join(directory, 'docker'), '#!/bin/sh\nif [ "$2" = ps ]; then seq 3; else echo "$@"; fi\n', {
      mode: 0o755,
    });
    const url = `http://127.0.0.1:${(server.address() as AddressInfo).port}`;
    const env = { PATH: `${directory}:${process.env.PATH}`, METRICS_TOKEN: 't' };
    const { stdout } = await promisify(execFile)('bash', ['infra/scale-workers.sh', '1', '8', url], { env });
    return /worker=(\d+)/.exec(stdout)?.[1];
  }

  test.each([
    { waiting: 9, runs: 1, workers: '5' },
    { waiting: 100, runs: 1, workers: '8' },
    { waiting: 1, runs: 1, workers: undefined },
    { waiting: 0, runs: 0, workers: '1' },
  ])('$waiting jobs in $runs runs: $workers', async ({ waiting, runs, workers }) => {
    expect(await runScalingScript(waiting, runs)).toBe(workers);
  });

  test('a queue that cannot be read changes nothing', async () => {
    await expect(runScalingScript('Nan', 0)).rejects.toMatchObject({ code: 1, stdout: '' });
  });
});
