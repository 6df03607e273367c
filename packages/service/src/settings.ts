import { availableParallelism, totalmem } from 'node:os';
import { type DatabaseLocation, PART_ROWS } from '@itemwise/database';
import { parseInput } from '@itemwise/schemas';
import * as z from 'zod';
import { type ProviderSettings, readProviderSettings } from './provider-settings';

export interface ServiceSettings {
  database: DatabaseLocation;
  /** Without it, the queue lives in Postgres. */
  redisUrl?: string;
  host: string;
  port: number;
  /** The service's public origin, behind a reverse proxy. */
  publicUrl?: string;
  /** The addresses or CIDR ranges of reverse proxies, whose `X-Forwarded-For` gives the client's address. */
  trustedProxies: string[];
  provider?: ProviderSettings;
  corsOrigins: string[];
  logLevel: string;
  /** How many tasks of each queue a worker does at once, and how many threads a calibration may use. */
  threads: number;
  /** A task is reassigned when its lease has not been renewed for this long. */
  leaseSeconds: number;
  /** The graceful shutdown timeout. */
  graceSeconds: number;
  shardRows: number;
  /** The resident memory that one computation's process may have. */
  taskMemoryBytes: number;
}

const createIntegerSchema = (minimum: number, maximum: number): z.ZodCoercedNumber =>
  z.coerce.number().int().min(minimum).max(maximum);
const originSchema = z.url({ protocol: /^https?$/ }).transform((url) => new URL(url).origin);

/** Three quarters of the container's or the machine's memory, so that one task fails before the kernel kills any. */
const DEFAULT_TASK_MEMORY_MB = Math.floor(
  (0.75 * Math.min(process.constrainedMemory() || Infinity, totalmem())) / 1024 ** 2,
);

const environmentSchema = z.object({
  DATABASE_URL: z
    .string()
    .regex(/^postgres(ql)?:\/\//, 'must start with postgres://')
    .optional(),
  REDIS_URL: z
    .string()
    .regex(/^rediss?:\/\//, 'must start with redis:// or rediss://')
    .optional(),
  ITEMWISE_DATA_DIR: z.string().default('itemwise-data'),
  ITEMWISE_HOST: z.string().default('127.0.0.1'),
  ITEMWISE_PORT: createIntegerSchema(0, 65_535).default(3000),
  ITEMWISE_PUBLIC_URL: originSchema.optional(),
  ITEMWISE_TRUSTED_PROXIES: z
    .string()
    .transform((list) => list.split(',').map((address) => address.trim()))
    .pipe(z.array(z.union([z.ipv4(), z.ipv6(), z.cidrv4(), z.cidrv6()], 'must be an IP address or a CIDR range')))
    .default([]),
  ITEMWISE_CORS_ORIGINS: z
    .string()
    .transform((list) => list.split(',').map((origin) => origin.trim()))
    .pipe(z.array(originSchema))
    .default([]),
  ITEMWISE_LOG_LEVEL: z.enum(['silent', 'error', 'warn', 'info', 'debug']).default('info'),
  ITEMWISE_THREADS: createIntegerSchema(1, 256).default(Math.min(4, availableParallelism())),
  ITEMWISE_LEASE_SECONDS: createIntegerSchema(1, 3_600).default(30),
  ITEMWISE_GRACE_SECONDS: createIntegerSchema(0, 86_400).default(20),
  ITEMWISE_TASK_MEMORY_MB: createIntegerSchema(128, 2 ** 24).default(DEFAULT_TASK_MEMORY_MB),
  ITEMWISE_SHARD_ROWS: createIntegerSchema(1, 1_000_000).default(200 * PART_ROWS),
});

/** An empty variable counts as one that is not set. */
export function readSettings(environment: NodeJS.ProcessEnv = process.env): ServiceSettings {
  const nonEmptyVariables = Object.fromEntries(Object.entries(environment).filter(([, value]) => value !== ''));
  const variables = parseInput(environmentSchema, nonEmptyVariables, 'environment');
  return {
    database: variables.DATABASE_URL ? { url: variables.DATABASE_URL } : { directory: variables.ITEMWISE_DATA_DIR },
    redisUrl: variables.REDIS_URL,
    host: variables.ITEMWISE_HOST,
    port: variables.ITEMWISE_PORT,
    publicUrl: variables.ITEMWISE_PUBLIC_URL,
    trustedProxies: variables.ITEMWISE_TRUSTED_PROXIES,
    provider: readProviderSettings(nonEmptyVariables),
    corsOrigins: variables.ITEMWISE_CORS_ORIGINS,
    logLevel: variables.ITEMWISE_LOG_LEVEL,
    threads: variables.ITEMWISE_THREADS,
    leaseSeconds: variables.ITEMWISE_LEASE_SECONDS,
    graceSeconds: variables.ITEMWISE_GRACE_SECONDS,
    taskMemoryBytes: variables.ITEMWISE_TASK_MEMORY_MB * 1024 ** 2,
    shardRows: Math.ceil(variables.ITEMWISE_SHARD_ROWS / PART_ROWS) * PART_ROWS,
  };
}
