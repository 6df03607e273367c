import { open, readdir, stat } from 'node:fs/promises';
import { basename, dirname, join } from 'node:path';
import { InputError, LIMITS, type Message } from '@itemwise/schemas';

/** A file's path, or its name and content. */
export type Source = string | { name: string; bytes: Uint8Array | AsyncIterable<Uint8Array> };

const CHUNK_BYTES = 64 * 1024;
const READ_BUFFER_BYTES = 16 * CHUNK_BYTES;

const PATH_ERROR_MESSAGES: Record<string, Message | undefined> = {
  ENOENT: { code: 'path-not-found' },
  ENOTDIR: { code: 'path-parent-not-directory' },
  EISDIR: { code: 'path-is-directory' },
  EEXIST: { code: 'path-is-file' },
  EACCES: { code: 'path-permission-denied' },
  EPERM: { code: 'path-not-permitted' },
  EBUSY: { code: 'path-busy' },
  EROFS: { code: 'path-read-only' },
  ENAMETOOLONG: { code: 'path-too-long' },
};

/** Converts a file system `error` caused by the path `file` to an `InputError`. Returns other errors unchanged. */
export function toPathInputError(error: unknown, file: string): unknown {
  const message = PATH_ERROR_MESSAGES[(error as NodeJS.ErrnoException | undefined)?.code ?? ''];
  return message ? new InputError({ file, ...message }) : error;
}

export interface OpenSource {
  name: string;
  /** The size in bytes. Defined only for a source that can be read more than once. */
  size?: number;
  /** Yields the content in chunks of at most `CHUNK_BYTES`. */
  readChunks(): AsyncGenerator<Uint8Array, void>;
}

async function* readFileChunks(path: string): AsyncGenerator<Uint8Array> {
  try {
    await using file = await open(path);
    for (;;) {
      const { buffer, bytesRead } = await file.read(Buffer.allocUnsafe(READ_BUFFER_BYTES), 0, READ_BUFFER_BYTES);
      if (bytesRead === 0) return;
      yield buffer.subarray(0, bytesRead);
    }
  } catch (error) {
    throw toPathInputError(error, path);
  }
}

async function getSourceSize(source: Source): Promise<number | undefined> {
  if (typeof source !== 'string') return source.bytes instanceof Uint8Array ? source.bytes.length : undefined;
  const stats = await stat(source).catch((error: unknown) => Promise.reject(toPathInputError(error, source)));
  return stats.isFile() ? stats.size : undefined;
}

export async function openSource(source: Source, maxBytes: number = LIMITS.fileBytes): Promise<OpenSource> {
  const name = typeof source === 'string' ? source : source.name;
  const checkSize = (byteCount: number): void => {
    if (byteCount > maxBytes) throw new InputError({ file: name, code: 'file-too-large', parameters: { maxBytes } });
  };
  const size = await getSourceSize(source);
  checkSize(size ?? 0);
  async function* readChunks(): AsyncGenerator<Uint8Array, void> {
    const bytes = typeof source === 'string' ? readFileChunks(source) : source.bytes;
    let byteCount = 0;
    for await (const block of bytes instanceof Uint8Array ? [bytes] : bytes) {
      byteCount += block.length;
      checkSize(byteCount);
      for (let offset = 0; offset < block.length; offset += CHUNK_BYTES)
        yield block.subarray(offset, offset + CHUNK_BYTES);
    }
  }
  return { name, size, readChunks };
}

/** Consumes `chunks` until the total exceeds `maxBytes` or the iterator ends. */
export async function readPrefix(chunks: AsyncIterator<Uint8Array, void>, maxBytes: number): Promise<Buffer> {
  const prefixChunks: Uint8Array[] = [];
  for (let byteCount = 0; byteCount <= maxBytes;) {
    const { done, value } = await chunks.next();
    if (done) break;
    prefixChunks.push(value);
    byteCount += value.length;
  }
  return Buffer.concat(prefixChunks);
}

async function listDirectoryFiles(source: Source): Promise<string[] | undefined> {
  if (typeof source !== 'string' || !(await stat(source).catch(() => undefined))?.isDirectory()) return undefined;
  const names = (await readdir(source).catch((error: unknown) => Promise.reject(toPathInputError(error, source))))
    .filter((name) => /\.xml$/i.test(name))
    .sort();
  return names.length > 0 ? names.map((name) => join(source, name)) : undefined;
}

/** Packs several files, or a directory's XML files, into one zip archive. Returns a single file unchanged. */
export async function bundleSources(input: Source | readonly Source[]): Promise<Source> {
  const sources = [input].flat();
  if (sources.length === 0) throw new InputError({ code: 'table-empty' });
  const files = sources.length > 1 ? sources : await listDirectoryFiles(sources[0]);
  if (!files) return sources[0];
  const entries: Record<string, Uint8Array> = {};
  let byteCount = 0;
  for (const [index, file] of files.entries()) {
    const { name, readChunks } = await openSource(file, LIMITS.unpackedXlsxBytes);
    const bytes = await readPrefix(readChunks(), Infinity);
    byteCount += bytes.length;
    if (byteCount > LIMITS.unpackedXlsxBytes)
      throw new InputError({ file: name, code: 'xlsx-too-large', parameters: { maxBytes: LIMITS.unpackedXlsxBytes } });
    // An archive's entries are selected by their extensions.
    const entryName = /^[^.].*\.(xml|csv|tsv|txt|xlsx)$/i.test(basename(name)) ? basename(name) : `${index + 1}.txt`;
    entries[entryName in entries ? `${index + 1}/${entryName}` : entryName] = bytes;
  }
  const { zipSync } = await import('fflate');
  const [first] = files;
  return { name: dirname(typeof first === 'string' ? first : first.name), bytes: zipSync(entries, { level: 0 }) };
}
