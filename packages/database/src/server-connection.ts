// Connections to a Postgres server, direct or through a pooler, whatever defaults the URL, role or server sets.
import { InputError, parseInput } from '@itemwise/schemas';
import pg from 'pg';
import * as z from 'zod';
import { detectStalls } from './stall-detection';

export const DEFAULT_SCHEMA = 'public';
/** Postgres truncates longer identifiers. */
const MAX_IDENTIFIER_BYTES = 63;

/** The settings that Prisma's adapter, `pg`'s parsers and our SQL depend on. */
const REQUIRED_SETTINGS = {
  timezone: 'UTC',
  datestyle: 'ISO',
  bytea_output: 'hex',
  extra_float_digits: '1',
  client_encoding: 'UTF8',
  standard_conforming_strings: 'on',
};
const TRANSACTION_MODE = 'ISOLATION LEVEL READ COMMITTED, READ WRITE';

const socketTimeoutSchema = z.object({ socket_timeout: z.coerce.number().int().min(1).max(86_400).default(120) });

interface SessionOptions {
  url: string;
  schema: string;
  timeoutMs: number;
}

function formatSettings(scope: 'SESSION' | 'LOCAL', { schema, timeoutMs }: SessionOptions): string {
  // The timeout frees the locks of a process that is frozen, or whose connection has stalled.
  const settings = { search_path: schema, idle_in_transaction_session_timeout: String(timeoutMs) };
  return Object.entries({ ...REQUIRED_SETTINGS, ...settings })
    .map(([name, value]) => `SET ${scope} ${name} = ${pg.escapeLiteral(value)}`)
    .join('; ');
}

function readParameters(url: string): URLSearchParams {
  // `URL` rejects the form `postgres://user@/database?host=/socket`, which `pg` accepts.
  return new URLSearchParams(/\?.*/.exec(url)?.[0]);
}

/** Returns the `schema` parameter of a connection URL. */
export function readSchemaName(url: string): string {
  const schema = readParameters(url).get('schema') || DEFAULT_SCHEMA;
  if (Buffer.byteLength(schema) > MAX_IDENTIFIER_BYTES || schema.includes('"'))
    throw new InputError({ code: 'invalid-schema-name', parameters: { schema, maxBytes: MAX_IDENTIFIER_BYTES } });
  return schema;
}

/** A pooler reports a process id of its own at start-up, since it may run each transaction in another session. */
export async function isBehindPooler(client: pg.ClientBase): Promise<boolean> {
  const { rows } = await client.query<{ pid: number }>('SELECT pg_backend_pid() AS pid');
  return rows[0].pid !== (client as pg.ClientBase & { processID: number }).processID;
}

type QueryCallback = (error: unknown, result?: pg.QueryResult) => void;

/** Makes `client` start each transaction with `beginSql`, and run each other statement in such a transaction. */
function wrapQueriesInTransactions(client: pg.ClientBase, beginSql: string): void {
  const sendQuery = client.query.bind(client);
  let isInTransaction = false;
  async function sendQueryInTransaction(query: string | pg.QueryConfig, values?: unknown[]): Promise<pg.QueryResult> {
    const text = typeof query === 'string' ? query : query.text;
    if (text === 'BEGIN') {
      isInTransaction = true;
      // `pg` returns a result for each statement.
      return [await sendQuery(beginSql)].flat()[0];
    }
    if (isInTransaction) {
      isInTransaction = text !== 'COMMIT' && text !== 'ROLLBACK';
      return sendQuery(query, values);
    }
    try {
      await sendQuery(beginSql);
      const result = await sendQuery(query, values);
      await sendQuery('COMMIT');
      return result;
    } catch (error) {
      await sendQuery('ROLLBACK').catch(() => {});
      throw error;
    }
  }
  Object.assign(client, {
    // `Pool.query` passes a callback.
    query(query: string | pg.QueryConfig, values?: unknown[], callback?: QueryCallback) {
      const result = sendQueryInTransaction(query, values);
      return callback ? void result.then((value) => callback(undefined, value), callback) : result;
    },
  });
}

/** Applies the settings to the session or, behind a pooler, to each transaction, so that no other client inherits them. */
async function configureClient(client: pg.ClientBase, options: SessionOptions): Promise<void> {
  // An error event before the pool's own listener is attached would end the process.
  client.on('error', () => {});
  let isDirect = false;
  detectStalls(client, options.url, options.timeoutMs, () => isDirect);
  isDirect = !(await isBehindPooler(client));
  if (!isDirect) {
    wrapQueriesInTransactions(client, `BEGIN ${TRANSACTION_MODE}; ${formatSettings('LOCAL', options)}`);
    return;
  }
  await client.query(
    `SET SESSION CHARACTERISTICS AS TRANSACTION ${TRANSACTION_MODE}; ${formatSettings('SESSION', options)}`,
  );
}

/** The pool awaits `onConnect`, although its type declaration does not say so. */
type ServerPoolConfig = Omit<pg.PoolConfig, 'onConnect'> & { onConnect(client: pg.ClientBase): Promise<void> };

/** Returns the settings of a pool in whose SQL unqualified names refer to `schema`. */
export function createServerPoolConfig(url: string, schema: string): ServerPoolConfig {
  const parameters = Object.fromEntries(readParameters(url));
  const timeoutMs = 1000 * parseInput(socketTimeoutSchema, parameters, 'DATABASE_URL').socket_timeout;
  return {
    connectionString: url,
    keepAlive: true,
    keepAliveInitialDelayMillis: 10_000,
    connectionTimeoutMillis: Math.min(30_000, timeoutMs),
    onConnect: (client) => configureClient(client, { url, schema, timeoutMs }),
  };
}
