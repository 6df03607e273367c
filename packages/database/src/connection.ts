import pg from 'pg';
import { requireFreeSpace } from './embedded/data-directory';
import { createServerPoolConfig, DEFAULT_SCHEMA, readSchemaName } from './server-connection';

/** A Postgres server's URL, or an embedded database's data directory. A temporary database skips fsync. */
export type DatabaseLocation = { url: string } | { directory: string; temporary?: boolean };

/** An open database, before any migration. */
export interface DatabaseConnection {
  /** The schema of Itemwise's tables. */
  schema: string;
  /** Creates a pool, which the caller must end, in whose SQL unqualified names refer to `schema`. */
  createPool(schema: string, maxConnections?: number): pg.Pool;
  close(): Promise<void>;
}

/** `onError` receives the errors of idle connections. */
export async function connectToDatabase(
  location: DatabaseLocation,
  onError: (error: Error) => void = () => {},
): Promise<DatabaseConnection> {
  function createPool(config: pg.PoolConfig, max?: number): pg.Pool {
    // A checked-out connection that breaks fails its next query. Without a listener it would also end the process.
    return new pg.Pool({ ...config, max }).on('error', onError).on('connect', (client) => client.on('error', () => {}));
  }
  if ('url' in location) {
    return {
      schema: readSchemaName(location.url),
      createPool: (schema, max) => createPool(createServerPoolConfig(location.url, schema), max),
      close: async () => {},
    };
  }
  const { openEmbeddedDatabase } = await import('./embedded/embedded-database');
  const { connection, close } = await openEmbeddedDatabase(location.directory, !location.temporary);
  // The one session's search path has both our schema and the queue's.
  return { schema: DEFAULT_SCHEMA, createPool: (_schema, max) => createPool(connection, max), close };
}

/** Opens the database for the duration of `operation`, without migrating it. */
export async function withPool<Result>(
  location: DatabaseLocation,
  operation: (pool: pg.Pool, schema: string) => Promise<Result>,
): Promise<Result> {
  await using resources = new AsyncDisposableStack();
  const { schema, createPool, close } = await connectToDatabase(location);
  resources.defer(close);
  const pool = createPool(schema);
  resources.defer(() => pool.end());
  return await operation(pool, schema).catch(async (error: unknown) => {
    // PGlite's errors do not name a full disk as their cause.
    if ('directory' in location) await requireFreeSpace(location.directory);
    throw error;
  });
}

/** Runs `operation` in one transaction on `schema`, which no `statement_timeout` of the URL or the server interrupts. */
export async function runSchemaTransaction<Result>(
  pool: pg.Pool,
  schema: string,
  operation: (client: pg.ClientBase) => Promise<Result>,
): Promise<Result> {
  const client = await pool.connect();
  try {
    await client.query('BEGIN');
    await client.query(
      `SET LOCAL search_path = ${pg.escapeIdentifier(schema)}; SET LOCAL statement_timeout = 0; SET LOCAL lock_timeout = 0`,
    );
    const result = await operation(client);
    await client.query('COMMIT');
    client.release();
    return result;
  } catch (error) {
    await client.query('ROLLBACK').catch(() => {});
    client.release(true);
    throw error;
  }
}
