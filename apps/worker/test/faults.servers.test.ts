// FAULTS=250 gives a long version, and FAULT_SEED other faults and operations. With FAULT_QUEUE=postgres, there is no Redis.
import { setTimeout as sleep } from 'node:timers/promises';
import { openStore } from '@itemwise/database';
import { createRandom } from '@itemwise/numerics';
import { issueToken } from '@itemwise/service';
import { createTemporaryDirectory } from '@itemwise/testing';
import * as fc from 'fast-check';
import pg from 'pg';
import { expect, onTestFailed, onTestFinished, test, vi } from 'vitest';
import { Client } from '../../../bench/service/client';
import { createOversizedTest, OVERSIZED_LIMIT_MB } from '../../../bench/service/oversized-test';
import { Postgres, Redis } from '../../../bench/service/servers';
import { createSequenceArbitrary, runSequence } from '../../api/test/model/sequences';
import { createFaultTolerantSystem, RUN_GATE_SQL } from './fault-model';
import { FaultProxy } from '../../../bench/service/fault-proxy';
import { createMcmcScenario, readOutcome, retryUntilResponse, runScenario } from './fault-scenario';
import { createPostgresFaults, createProcessFaults, createRedisFaults, LEASE_SECONDS, serializeFaults } from './faults';
import { Fleet } from './fleet';

/** By default, one of each kind. */
const FAULT_COUNT = Number(process.env.FAULTS ?? 14);
const SEED = Number(process.env.FAULT_SEED ?? 1);
const USES_REDIS = process.env.FAULT_QUEUE !== 'postgres';
const MAX_CONCURRENT_FAULTS = 4;
/** A fault waits for this many answered calls on average, so that the operations progress on a machine of any speed. */
const CALLS_PER_FAULT = 8;
const FAULTS_PER_SCENARIO = 125;
const MAX_PRINTED_LOG_LINES = 200;
const STEP_COUNT = 30;
const MODEL_ORGANISATIONS = ['North', 'South', 'East'];
/** The test fails if no call is answered for this long. */
const PROGRESS_TIMEOUT_MS = 180_000;

/** The copies of a fault in each round after the first. Those that restart nothing cost less, and are more frequent. */
function getFaultWeight(kind: string) {
  return /^(cut|empty) /.test(kind) ? 4 : kind.startsWith('stall ') ? 2 : 1;
}

/** Samples fault kinds without replacement, in rounds. */
function scheduleFaults(kinds: string[]) {
  const random = createRandom(SEED);
  const remainingKinds = [...kinds];
  return Array.from({ length: FAULT_COUNT }, () => {
    if (remainingKinds.length === 0)
      remainingKinds.push(...kinds.flatMap((kind) => Array(getFaultWeight(kind)).fill(kind)));
    const [kind] = remainingKinds.splice(random.integer(remainingKinds.length), 1);
    return { kind, callCount: random.integer(2 * CALLS_PER_FAULT), randomValue: random.uniform() };
  });
}

/** Starts the servers, their proxies and the fleet. */
async function startInstallation() {
  const postgres = await Postgres.create();
  onTestFinished(() => postgres.remove());
  const redis = await Redis.create();
  onTestFinished(() => redis.remove());
  const [postgresProxy, redisProxy] = await Promise.all([postgres.url(), redis.url].map(FaultProxy.start));
  onTestFinished(() => [postgresProxy, redisProxy].forEach((proxy) => proxy.close()));

  await using resources = new AsyncDisposableStack();
  const store = resources.adopt(await openStore({ url: postgres.url() }), (opened) => opened.close());
  const tokens: Record<string, string> = {};
  for (const organisation of [...MODEL_ORGANISATIONS, 'Sampling', 'Oversized']) {
    for (const role of ['admin', 'analyst', 'viewer'] as const)
      tokens[`${organisation} ${role}`] = await issueToken(store, { role, organisation });
  }
  const database = new pg.Pool({ connectionString: postgres.url() }).on('error', () => {});
  onTestFinished(() => database.end());
  await database.query(RUN_GATE_SQL);

  const fleet = new Fleet({
    DATABASE_URL: `${postgresProxy.url}?socket_timeout=${3 * LEASE_SECONDS}`,
    ...(USES_REDIS && { REDIS_URL: redisProxy.url }),
    ITEMWISE_THREADS: '1',
    ITEMWISE_SHARD_ROWS: '256',
    ITEMWISE_LEASE_SECONDS: String(LEASE_SECONDS),
    ITEMWISE_TASK_MEMORY_MB: String(OVERSIZED_LIMIT_MB),
    ITEMWISE_LOG_LEVEL: 'debug',
    NODE_COMPILE_CACHE: createTemporaryDirectory(),
  });
  onTestFinished(() => fleet.close());
  onTestFailed(() => {
    const entries = fleet.all.flatMap(({ lines }) => lines).filter((line) => !line.includes('"level":"debug"'));
    const sortedEntries = entries.map((line) => line.replace(/^\{"level":"\w+",/, '')).sort();
    console.error(sortedEntries.slice(-MAX_PRINTED_LOG_LINES).join('\n'));
  });
  await fleet.waitUntilReady();
  const faults = {
    ...createProcessFaults(fleet, database),
    ...createPostgresFaults(postgres, postgresProxy),
    ...(USES_REDIS && createRedisFaults(redis, redisProxy)),
  };
  const createClient = (organisation: string, role = 'admin') =>
    new Client(fleet.getNextUrl, tokens[`${organisation} ${role}`]);
  return { fleet, database, faults, createClient, tokens: Object.values(tokens) };
}

/** Returns a fault that starts a run which exhausts its memory. That run must fail, and say why. */
async function createMemoryFault(client: Client, signal: AbortSignal) {
  const { api } = client;
  const { definition, records } = createOversizedTest();
  const { id: assessmentId } = await api.assessments.create.mutate({ name: 'Oversized', definition });
  const { id: windowId } = await api.windows.create.mutate({ assessmentId, name: 'Spring' });
  await api.batches.submit.mutate({ windowId, records });
  return async () => {
    const { runId } = await retryUntilResponse(() => api.runs.start.mutate({ windowId }), signal);
    const run = await retryUntilResponse(() => client.waitForRun(runId), signal);
    expect(run).toMatchObject({ state: 'failed', failureReason: { code: 'out-of-memory' } });
  };
}

test(
  `${FAULT_COUNT} faults lose nothing and double nothing`,
  { timeout: 400_000 + 30_000 * FAULT_COUNT },
  async (context) => {
    const { fleet, database, faults, createClient, tokens } = await startInstallation();
    const finished = new AbortController();
    onTestFinished(() => finished.abort());
    const signal = AbortSignal.any([context.signal, finished.signal]);
    const memoryFault = await createMemoryFault(createClient('Oversized'), signal);
    Object.assign(faults, serializeFaults({ 'exhaust the memory of a task': memoryFault }));

    // The model has neither uploads nor MCMC, so one organisation repeats a scenario that it first runs without faults.
    const scenario = createMcmcScenario();
    const samplingClient = createClient('Sampling');
    const baseline = await readOutcome(await runScenario(samplingClient, 'Quiet', scenario, signal), signal);
    expect(baseline.runs.map(({ state }) => state)).toEqual(Array(3).fill('succeeded'));

    const counts = { faults: 0, operations: 0, scenarios: 0, answered: 0, recovered: 0 };
    let isInjectingFaults = true;

    async function repeatScenario() {
      for (; isInjectingFaults; await sleep(200, undefined, { signal })) {
        if (counts.faults < counts.scenarios * FAULTS_PER_SCENARIO) continue;
        const execution = await runScenario(samplingClient, `Test ${counts.scenarios++}`, scenario, signal);
        const { windowId, receipts } = execution;
        const { entries } = await retryUntilResponse(() => samplingClient.api.batches.list.query({ windowId }), signal);
        expect(entries.reverse()).toEqual(receipts.map(({ batch }) => batch));
        expect(await readOutcome(execution, signal)).toEqual(baseline);
      }
    }

    async function repeatSequences(organisation: string, index: number) {
      const [admin, analyst, viewer] = ['admin', 'analyst', 'viewer'].map((role) => createClient(organisation, role));
      const system = await createFaultTolerantSystem(
        { admin, analyst, viewer },
        { organisation, database, counts, signal },
      );
      for (let seed = 1e6 * SEED + 1e4 * index; isInjectingFaults; seed++) {
        const [commands] = await fc.sample(createSequenceArbitrary(STEP_COUNT), { seed, numRuns: 1 });
        // Once the faults have ended, the remaining operations are skipped.
        for (const command of commands) command.check = () => isInjectingFaults && ++counts.operations > 0;
        await runSequence(system, commands, seed % 3 > 0);
      }
    }

    async function injectFaults() {
      const activeFaults = new Set<Promise<unknown>>();
      const failure = Promise.withResolvers<never>();
      for (const { kind, callCount, randomValue } of scheduleFaults(Object.keys(faults))) {
        const expectedCount = counts.answered + callCount;
        const isDue = () => counts.answered >= expectedCount && activeFaults.size < MAX_CONCURRENT_FAULTS;
        await Promise.race([failure.promise, vi.waitUntil(isDue, { timeout: PROGRESS_TIMEOUT_MS, interval: 20 })]);
        const fault = Promise.try(faults[kind], randomValue).catch(failure.reject);
        activeFaults.add(fault);
        void fault.then(() => activeFaults.delete(fault));
        if (++counts.faults % 50 === 0) console.info(`Seed ${SEED}: ${JSON.stringify(counts)}`);
      }
      await Promise.race([failure.promise, Promise.all(activeFaults)]);
      isInjectingFaults = false;
    }

    await Promise.all([injectFaults(), repeatScenario(), ...MODEL_ORGANISATIONS.map(repeatSequences)]);

    // Every process is ready again.
    await fleet.waitUntilReady();
    for (const { url } of [...fleet.apis, ...fleet.workers])
      await expect.poll(async () => (await fetch(`${url}/health`)).status, { timeout: 60_000 }).toBe(200);
    expect(fleet.crashes).toEqual([]);
    const logs = fleet.all.flatMap(({ lines }) => lines);
    expect(logs.filter((line) => ['pupil-', ...tokens].some((secret) => line.includes(secret)))).toEqual([]);
    const tasks = logs.filter((line) => line.includes('"msg":"task"')).map((line) => JSON.parse(line));
    const retakenCount = tasks.filter(({ attempts }) => attempts > 1).length;
    expect(retakenCount, 'tasks that a fault interrupted').toBeGreaterThan(0);
    console.info(`Seed ${SEED} passed: ${JSON.stringify({ ...counts, tasks: tasks.length, retaken: retakenCount })}`);
  },
);
