// Limits a tRPC request's calls and bytes, before they are buffered.
import { createWriteStream } from 'node:fs';
import { join } from 'node:path';
import { Readable } from 'node:stream';
import { finished, pipeline } from 'node:stream/promises';
import { hasRole, InputError, LIMITS } from '@itemwise/schemas';
import type { FastifyReply, FastifyRequest } from 'fastify';
import { ApiError } from '../errors';
import { MAX_JSON_BYTES } from '../router/base';
import { createUploadDirectory } from '../router/upload';
import type { Admission } from './admission';

const MAX_BATCHED_CALLS = 20;
/** A body up to this size needs no quota, so that small calls pass while large ones are refused. */
const MAX_UNMETERED_BYTES = 64 * 1024;
/** No viewer's procedure has a large input. */
const MAX_VIEWER_JSON_BYTES = 256 * 1024;
/** The records of a larger body are parsed off the event loop. */
const MAX_INLINE_RECORDS_BYTES = 256 * 1024;

export interface JsonBody {
  stream: Readable;
  /** The files of the `records` that were moved out of the body, by the call's index. */
  recordsPaths?: Map<number, string>;
}

function isBatch({ query }: FastifyRequest): boolean {
  return (query as { batch?: string }).batch === '1';
}

function listProcedures({ params }: FastifyRequest): string[] {
  return (params as { path: string }).path.split(',');
}

export function reserveCalls(request: FastifyRequest, { reserveQuota }: Admission): void {
  const procedures = listProcedures(request);
  if (procedures.length > MAX_BATCHED_CALLS) {
    const parameters = { callCount: procedures.length, limit: MAX_BATCHED_CALLS };
    throw new ApiError('BAD_REQUEST', { code: 'too-many-batched-calls', parameters });
  }
  reserveQuota(procedures.includes('runs.progress') ? 'streams' : 'calls', procedures.length);
}

/** Yields the body, and calls `onSize` with its size: first the declared one, and then whenever more has arrived. */
async function* readMeteredChunks(
  request: FastifyRequest,
  onSize: (totalBytes: number, addedBytes: number) => void,
): AsyncGenerator<Buffer> {
  let knownBytes = Number(request.headers['content-length'] ?? 0);
  let receivedBytes = 0;
  try {
    onSize(knownBytes, knownBytes);
    // Keep the connection open on an error, so that the client receives the response.
    for await (const chunk of request.raw.iterator({ destroyOnReturn: false }) as AsyncIterable<Buffer>) {
      receivedBytes += chunk.length;
      if (receivedBytes > knownBytes) onSize(receivedBytes, receivedBytes - knownBytes);
      knownBytes = Math.max(knownBytes, receivedBytes);
      yield chunk;
    }
  } catch (error) {
    if (!request.raw.readableAborted) throw error;
    throw new ApiError('CLIENT_CLOSED_REQUEST', { code: 'client-disconnected' });
  } finally {
    request.raw.resume();
  }
}

/** Yields an upload's body within the caller's limits. Its first `headBytes` count as JSON. */
export function readUploadChunks(
  request: FastifyRequest,
  { reserveQuota }: Admission,
  headBytes: number,
): AsyncIterable<Buffer> {
  if (headBytes > MAX_UNMETERED_BYTES) reserveQuota('jsonBytes', headBytes);
  return readMeteredChunks(request, (totalBytes, addedBytes) => {
    if (totalBytes - headBytes > LIMITS.fileBytes)
      throw new InputError({ code: 'upload-too-large', parameters: { maxBytes: LIMITS.fileBytes } });
    reserveQuota('uploadBytes', addedBytes);
  });
}

/** Reads a JSON body within the caller's limits. */
export async function readJsonBody(
  request: FastifyRequest,
  reply: FastifyReply,
  admission: Admission,
): Promise<JsonBody> {
  const { actor, reserveQuota, serviceContext } = admission;
  const maxBytes = actor && hasRole(actor.role, 'analyst') ? MAX_JSON_BYTES : MAX_VIEWER_JSON_BYTES;
  const callIndices = listProcedures(request).flatMap((name, index) => (name === 'batches.submit' ? index : []));
  let size = 0;
  let reservedBytes = 0;
  const chunks = readMeteredChunks(request, (totalBytes) => {
    size = totalBytes;
    if (size > maxBytes)
      throw new ApiError('PAYLOAD_TOO_LARGE', { code: 'json-body-too-large', parameters: { maxBytes } });
    if (size <= MAX_UNMETERED_BYTES) return;
    reserveQuota('jsonBytes', size - reservedBytes);
    reservedBytes = size;
  });
  const head: Buffer[] = [];
  // Fastify compares `receivedEncodedLength` with the declared length.
  const createStream = (bytes: Buffer): Readable =>
    Object.assign(Readable.from([bytes], { objectMode: false }), { receivedEncodedLength: size });
  while (callIndices.length === 0 || size <= MAX_INLINE_RECORDS_BYTES) {
    const { done, value } = await chunks.next();
    if (done) return { stream: createStream(Buffer.concat(head)) };
    head.push(value);
  }

  const directory = await createUploadDirectory();
  void finished(reply.raw)
    .catch(() => {})
    .then(() => directory.remove())
    // `deleteStaleUploads` deletes it later.
    .catch(() => {});
  const path = join(directory.path, 'body');
  async function* readAllChunks(): AsyncGenerator<Buffer> {
    yield* head;
    yield* chunks;
  }
  await pipeline(readAllChunks(), createWriteStream(path));
  const input = { path, isBatch: isBatch(request), callIndices };
  const { body, recordsPaths } = await serviceContext.threads.run('extractRecords', input);
  return { stream: createStream(Buffer.from(body)), recordsPaths };
}
