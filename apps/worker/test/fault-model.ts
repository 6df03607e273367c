// Connects the model-based test's operations to a fleet that fails. The model needs each mutation to take effect exactly
// once, and runs to wait until it lets them proceed. Both are arranged through a direct connection to Postgres.
import assert from 'node:assert/strict';
import { setTimeout as sleep } from 'node:timers/promises';
import type { AppRouter } from '@itemwise/api';
import { createTRPCClient, getUntypedClient, type Operation } from '@trpc/client';
import { observable } from '@trpc/server/observable';
import type pg from 'pg';
import type { Client } from '../../../bench/service/client';
import type { Api } from '../../api/test/harness';
import type { ProgrammeSystem } from '../../api/test/model/invariants';
import { isTransientError, retryUntilResponse } from './fault-scenario';

const POLL_INTERVAL_MS = 100;

/** While its organisation is in "RunGate", a task cannot be leased. Its job is lost, and recovery requeues it. */
export const RUN_GATE_SQL = `
  CREATE TABLE "RunGate" ("organisationId" uuid PRIMARY KEY);
  CREATE VIEW "OrganisationRun" AS SELECT r.id, r.state, r.failure, a."organisationId"
    FROM "Run" r JOIN "Window" w ON w.id = r."windowId" JOIN "Assessment" a ON a.id = w."assessmentId";
  CREATE FUNCTION check_run_gate() RETURNS trigger LANGUAGE plpgsql AS $$ BEGIN
    RETURN CASE WHEN NOT EXISTS (SELECT FROM "OrganisationRun" r JOIN "RunGate" USING ("organisationId") WHERE r.id = NEW."runId") THEN NEW END;
  END $$;
  CREATE TRIGGER run_gate BEFORE UPDATE ON "Task" FOR EACH ROW WHEN (OLD.state = 'waiting' AND NEW.state = 'running')
    EXECUTE FUNCTION check_run_gate()`;

/** Reads what a mutation would have returned, for those whose output an operation uses. */
const OUTPUT_READERS: Record<string, (api: Api, input) => Promise<unknown>> = {
  'assessments.create': async (api) => (await api.assessments.list.query())[0],
  'windows.create': async (api, { assessmentId }) => (await api.windows.list.query({ assessmentId })).at(-1),
  'adjudications.create': (api, { windowId }) => api.windows.get.query({ windowId }),
  'runs.repeat': async (api) => ({ runId: (await api.runs.list.query({ limit: 1 })).entries[0].id }),
  async 'releases.create'(api, { runId }) {
    const { windowId } = await api.runs.get.query({ runId });
    return (await api.releases.list.query({ windowId })).find((release) => release.runId === runId);
  },
  async 'batches.submit'(api, input) {
    const receipt = await api.batches.submit.mutate(input);
    assert.ok(receipt.duplicate, 'A batch that is sent again must be a duplicate');
    return { ...receipt, duplicate: false };
  },
};

export interface CallCounts {
  answered: number;
  /** Mutations that took effect although their response was lost. */
  recovered: number;
}

export async function createFaultTolerantSystem(
  clients: Record<'admin' | 'analyst' | 'viewer', Client>,
  options: { organisation: string; database: pg.Pool; counts: CallCounts; signal: AbortSignal },
): Promise<ProgrammeSystem> {
  const { organisation, database, counts, signal } = options;
  const retry = <Result>(call: () => Promise<Result>) => retryUntilResponse(call, signal);
  const queryRows = async (sql: string, ...values: unknown[]) => (await retry(() => database.query(sql, values))).rows;
  async function waitForNoRows(sql: string, value: unknown) {
    while ((await queryRows(sql, value)).length > 0) await sleep(POLL_INTERVAL_MS, undefined, { signal });
  }
  const [{ id: organisationId }] = await queryRows('SELECT id FROM "Organisation" WHERE name = $1', organisation);
  const closeGate = () => queryRows('INSERT INTO "RunGate" VALUES ($1) ON CONFLICT DO NOTHING', organisationId);

  async function countChanges() {
    const sql = `SELECT count(*) FROM "AuditEntry" WHERE "organisationId" = $1 AND action NOT LIKE 'results.%'`;
    return (await queryRows(sql, organisationId))[0].count;
  }

  /** A lost request's COMMIT may still be in a stalled connection. */
  async function waitForOpenTransactions() {
    const [{ xid }] = await queryRows('SELECT pg_current_xact_id() AS xid');
    await waitForNoRows('SELECT WHERE pg_snapshot_xmin(pg_current_snapshot()) < $1::xid8', xid);
  }

  /** Sends a mutation again only if the audit log shows that it had no effect. */
  async function callExactlyOnce({ api }: Client, { type, path, input }: Operation) {
    const client = getUntypedClient(api);
    if (type === 'query') return retry(() => client.query(path, input));
    const changeCount = await countChanges();
    for (; ; await sleep(POLL_INTERVAL_MS, undefined, { signal })) {
      try {
        return await client.mutation(path, input);
      } catch (error) {
        if (!isTransientError(error)) throw error;
      }
      await waitForOpenTransactions();
      if ((await countChanges()) === changeCount) continue;
      counts.recovered++;
      return retry(async () => OUTPUT_READERS[path]?.(api, input));
    }
  }

  function wrapClient(client: Client) {
    const sendOperation = ({ op }) =>
      observable((observer) => {
        callExactlyOnce(client, op).then((data) => {
          counts.answered++;
          observer.next({ result: { data } });
          observer.complete();
        }, observer.error);
      });
    return createTRPCClient<AppRouter>({ links: [() => sendOperation] });
  }

  await closeGate();
  return {
    admin: wrapClient(clients.admin),
    analyst: wrapClient(clients.analyst),
    viewer: wrapClient(clients.viewer),
    async finishRuns() {
      const selectRuns = 'SELECT failure FROM "OrganisationRun" WHERE "organisationId" = $1 AND state';
      await queryRows('DELETE FROM "RunGate" WHERE "organisationId" = $1', organisationId);
      await waitForNoRows(`${selectRuns} IN ('queued', 'running')`, organisationId);
      await closeGate();
      assert.deepEqual(await queryRows(`${selectRuns} = 'failed'`, organisationId), [], 'A fault failed a run');
    },
  };
}
