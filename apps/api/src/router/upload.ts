import { createWriteStream } from 'node:fs';
import { mkdtempDisposable, readdir, rm, stat } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { pipeline } from 'node:stream/promises';
import type { RequestContext } from './base';

const DIRECTORY_PREFIX = 'itemwise-upload-';
const MAX_UPLOAD_AGE_MS = 6 * 3_600_000;

export interface Upload {
  /** The first `headBytes` bytes of the body. */
  head: Buffer;
  /** A temporary file with the remaining bytes. */
  path: string;
}

/** Creates a directory that `deleteStaleUploads` deletes if this process does not. */
export function createUploadDirectory(): ReturnType<typeof mkdtempDisposable> {
  return mkdtempDisposable(join(tmpdir(), DIRECTORY_PREFIX));
}

/** Spools the body to a temporary file for the duration of `callback`, so that a slow client never blocks a thread. */
export async function withUpload<Result>(
  upload: RequestContext['upload'],
  headBytes: number,
  callback: (upload: Upload) => Promise<Result>,
): Promise<Result> {
  await using directory = await createUploadDirectory();
  const head: Buffer[] = [];
  async function* readFileChunks(): AsyncGenerator<Buffer> {
    let bytesRead = 0;
    for await (const chunk of upload.readChunks(headBytes)) {
      const remainingHeadBytes = Math.max(0, headBytes - bytesRead);
      if (remainingHeadBytes > 0) head.push(chunk.subarray(0, remainingHeadBytes));
      bytesRead += chunk.length;
      yield chunk.subarray(remainingHeadBytes);
    }
  }
  const path = join(directory.path, 'responses');
  await pipeline(readFileChunks(), createWriteStream(path));
  return await callback({ head: Buffer.concat(head), path });
}

/** Deletes the temporary directories of interrupted uploads. Ignores errors, such as those for other users' directories. */
export async function deleteStaleUploads(): Promise<void> {
  const directories = (await readdir(tmpdir()))
    .filter((name) => name.startsWith(DIRECTORY_PREFIX))
    .map((name) => join(tmpdir(), name));
  await Promise.allSettled(
    directories.map(async (directory) => {
      if (Date.now() - (await stat(directory)).mtimeMs > MAX_UPLOAD_AGE_MS) await rm(directory, { recursive: true });
    }),
  );
}
