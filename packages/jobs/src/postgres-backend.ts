// BullMQ's Postgres backend, in the installation's own schema, and without LISTEN behind a pooler.
import { hash } from 'node:crypto';
import { setTimeout as sleep } from 'node:timers/promises';
import { DEFAULT_SCHEMA, isBehindPooler, type Store } from '@itemwise/database';
import { type BackendFactory, PostgresConnection, PostgresQueueBackend, runMigrations } from 'bullmq';
import type pg from 'pg';

const MAX_CONNECTIONS = 6;
const POLL_INTERVAL_MS = 100;

/** A transaction pooler would leave a LISTEN in a session that other clients then use. */
class PollingQueueBackend extends PostgresQueueBackend {
  override waitForJob(): Promise<null> {
    return sleep(POLL_INTERVAL_MS, null);
  }
}

/** BullMQ accepts only simple identifiers of at most 63 characters. */
function getQueueSchema(schema: string): string {
  if (schema === DEFAULT_SCHEMA) return 'bullmq';
  return `bullmq_${/^\w{1,56}$/.test(schema) ? schema : hash('sha256', schema).slice(0, 16)}`;
}

/** Applies the queue's migrations. The caller must end `pool`. */
export async function openPostgresBackend(
  database: Store,
): Promise<{ pool: pg.Pool; factory: BackendFactory<PostgresQueueBackend, pg.Pool> }> {
  const schema = getQueueSchema(database.schema);
  const pool = database.createPool(schema, MAX_CONNECTIONS);
  try {
    const client = await pool.connect();
    using resources = new DisposableStack();
    resources.defer(() => client.release());
    await runMigrations(client, schema);
    const QueueBackend =
      !database.embedded && (await isBehindPooler(client)) ? PollingQueueBackend : PostgresQueueBackend;
    // Given a pool, BullMQ assumes its default schema.
    return {
      pool,
      factory: (name, options) =>
        new QueueBackend(Object.assign(new PostgresConnection(pool), { schema }), name, options),
    };
  } catch (error) {
    await pool.end();
    throw error;
  }
}
