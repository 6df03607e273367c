import { pipeline } from 'node:stream';
import { crc32, createInflateRaw } from 'node:zlib';
import { InputError, LIMITS } from '@itemwise/schemas';
import yauzl from 'yauzl';

const MAX_ENTRY_COUNT = 200_000;
/** Each chunk is a round trip to the thread pool, so the default of 16 KB is slow. */
const INFLATE_CHUNK_BYTES = 256 * 1024;

/** A zip archive whose entries are inflated on demand. */
export interface Archive {
  paths: string[];
  /** Yields the entry's content, and verifies its size and checksum. */
  readChunks(path: string): AsyncGenerator<Buffer, void>;
  readBytes(path: string): Promise<Buffer>;
}

export function checkArchiveSize(file: string, byteCount: number): void {
  if (byteCount <= LIMITS.unpackedXlsxBytes) return;
  throw new InputError({ file, code: 'xlsx-too-large', parameters: { maxBytes: LIMITS.unpackedXlsxBytes } });
}

export const createArchiveError = (file: string): InputError => new InputError({ file, code: 'xlsx-unreadable' });

export async function openArchive(file: string, bytes: Buffer): Promise<Archive> {
  checkArchiveSize(file, bytes.length);
  const entries = new Map<string, yauzl.Entry>();
  let zip: yauzl.ZipFile;
  try {
    zip = await yauzl.fromBufferPromise(bytes, { validateEntrySizes: false });
    if (zip.entryCount > MAX_ENTRY_COUNT) throw createArchiveError(file);
    for await (const entry of zip.eachEntry()) entries.set(entry.fileName, entry);
  } catch {
    throw createArchiveError(file);
  }
  const textEntries = entries.values().filter(({ fileName }) => /\.(xml|rels|csv|tsv|txt)$/i.test(fileName));
  checkArchiveSize(
    file,
    textEntries.reduce((sum, entry) => sum + entry.uncompressedSize, 0),
  );

  async function* readChunks(path: string): AsyncGenerator<Buffer, void> {
    const entry = entries.get(path);
    if (!entry) throw createArchiveError(file);
    checkArchiveSize(file, entry.uncompressedSize);
    let checksum = 0;
    let byteCount = 0;
    try {
      const stored = await zip.openReadStreamPromise(entry, { decodeFileData: false });
      // An error destroys the last stream, which the loop then throws.
      const content = entry.isCompressed()
        ? pipeline(stored, createInflateRaw({ chunkSize: INFLATE_CHUNK_BYTES }), () => {})
        : stored;
      for await (const chunk of content as AsyncIterable<Buffer>) {
        byteCount += chunk.length;
        if (byteCount > entry.uncompressedSize) throw createArchiveError(file);
        checksum = crc32(chunk, checksum);
        yield chunk;
      }
    } catch {
      throw createArchiveError(file);
    }
    if (checksum !== entry.crc32) throw createArchiveError(file);
  }
  const readBytes = async (path: string): Promise<Buffer> => Buffer.concat(await Array.fromAsync(readChunks(path)));
  return { paths: [...entries.keys()], readChunks, readBytes };
}
