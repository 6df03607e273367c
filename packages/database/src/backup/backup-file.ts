// A backup is one checksummed zstd frame of JSON lines: a header; for each table, its description and then batches of
// its rows; and a trailer. A value is null, base64 for `bytea`, or else Postgres's text form.
import { createReadStream, createWriteStream } from 'node:fs';
import { stat } from 'node:fs/promises';
import { pipeline as connectStreams } from 'node:stream';
import { pipeline } from 'node:stream/promises';
import { constants, createZstdCompress, createZstdDecompress } from 'node:zlib';
import { InputError } from '@itemwise/schemas';
import * as z from 'zod';

export const BACKUP_FORMAT = 'itemwise-backup';
export const BACKUP_FORMAT_VERSION = 1;
const CHUNK_BYTES = 256 * 1024;
const NEWLINE = 0x0a;

const formatSchema = z.object({ format: z.literal(BACKUP_FORMAT), formatVersion: z.int() });
const headerSchema = formatSchema.extend({
  software: z.string(),
  createdAt: z.iso.datetime(),
  migrations: z.array(z.object({ name: z.string(), checksum: z.string() })).min(1),
});
const trailerSchema = z.object({
  type: z.literal('end'),
  rowCount: z.int(),
  sequences: z.array(z.object({ table: z.string(), column: z.string(), lastValue: z.string() })),
});
const recordSchema = z.discriminatedUnion('type', [
  z.object({ type: z.literal('table'), name: z.string(), columns: z.array(z.string()) }),
  z.object({ type: z.literal('rows'), rows: z.array(z.array(z.string().nullable())) }),
  trailerSchema,
]);

export type BackupHeader = z.output<typeof headerSchema>;
export type BackupTrailer = z.output<typeof trailerSchema>;
export type BackupRecord = z.output<typeof recordSchema>;

/** Creates `path`, readable by its owner alone, and flushes it. */
export async function writeBackupFile(
  path: string,
  header: BackupHeader,
  records: AsyncIterable<BackupRecord>,
  signal?: AbortSignal,
): Promise<void> {
  async function* formatLines(): AsyncGenerator<string> {
    yield `${JSON.stringify(header)}\n`;
    for await (const record of records) yield `${JSON.stringify(record)}\n`;
  }
  await pipeline(
    formatLines,
    createZstdCompress({ chunkSize: CHUNK_BYTES, params: { [constants.ZSTD_c_checksumFlag]: 1 } }),
    createWriteStream(path, { flags: 'wx', mode: 0o600, flush: true }),
    { signal },
  );
}

/** `readline` would also split at U+2028, which JSON leaves unescaped. */
async function* readLines(file: string, signal?: AbortSignal): AsyncGenerator<Buffer> {
  // An error of either stream surfaces in the iteration.
  const chunks: AsyncIterable<Buffer> = connectStreams(
    createReadStream(file, { highWaterMark: CHUNK_BYTES, signal }),
    createZstdDecompress({ chunkSize: CHUNK_BYTES }),
    () => {},
  );
  const pending: Buffer[] = [];
  try {
    for await (const chunk of chunks) {
      let start = 0;
      for (let end = chunk.indexOf(NEWLINE); end >= 0; end = chunk.indexOf(NEWLINE, start)) {
        yield Buffer.concat([...pending.splice(0), chunk.subarray(start, end)]);
        start = end + 1;
      }
      pending.push(chunk.subarray(start));
    }
  } catch (error) {
    const { code, message } = error as NodeJS.ErrnoException;
    if (code === 'ZSTD_error_prefix_unknown') throw new InputError({ code: 'not-a-backup', file });
    if (code === 'Z_BUF_ERROR') throw new InputError({ code: 'backup-truncated', file });
    if (!String(code).startsWith('ZSTD_')) throw error;
    throw new InputError({ code: 'backup-corrupt', parameters: { detail: message }, file });
  }
}

function parseLine<Value>(schema: z.ZodType<Value>, line: Buffer | undefined): Value | undefined {
  try {
    return schema.parse(JSON.parse(String(line)));
  } catch {
    return undefined;
  }
}

/** Reads all of `file`, and throws an `InputError` unless it is a complete backup that matches its checksum. */
export async function verifyBackupFile(file: string, signal?: AbortSignal): Promise<BackupHeader & BackupTrailer> {
  if (!(await stat(file).catch(() => undefined))?.isFile()) throw new InputError({ code: 'backup-not-found', file });
  let firstLine: Buffer | undefined;
  let lastLine: Buffer | undefined;
  for await (lastLine of readLines(file, signal)) firstLine ??= lastLine;
  const formatVersion = parseLine(formatSchema, firstLine)?.formatVersion;
  if (formatVersion !== undefined && formatVersion > BACKUP_FORMAT_VERSION)
    throw new InputError({ code: 'backup-format-unsupported', parameters: { formatVersion }, file });
  const header = parseLine(headerSchema, firstLine);
  if (!header) throw new InputError({ code: 'not-a-backup', file });
  const trailer = parseLine(trailerSchema, lastLine);
  if (!trailer) throw new InputError({ code: 'backup-truncated', file });
  return { ...header, ...trailer };
}

/** Yields the records after the header. */
export async function* readBackupRecords(file: string, signal?: AbortSignal): AsyncGenerator<BackupRecord> {
  let lineNumber = 0;
  for await (const line of readLines(file, signal)) {
    if (++lineNumber === 1) continue;
    const record = parseLine(recordSchema, line);
    if (!record)
      throw new InputError({ code: 'backup-corrupt', parameters: { detail: `invalid line ${lineNumber}` }, file });
    yield record;
  }
}
