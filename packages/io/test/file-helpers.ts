import { readDefinition, readResponses } from '../src/read';
import { InputError } from '@itemwise/schemas';
import writeWorkbook from 'write-excel-file/node';

export const createSource = (content, name = 'responses.csv') => ({ name, bytes: Buffer.from(content) });

export const readResponseContent = (content, definition?) => readResponses(createSource(content), definition);

export const readDefinitionContent = (parts, base?) =>
  readDefinition(
    Object.fromEntries(Object.entries(parts).map(([part, content]) => [part, createSource(content, `${part}.csv`)])),
    base,
  );

/** The faults of the `InputError` with which `promise` rejects. */
export async function getFaults(promise) {
  const error = await promise.then(
    () => new Error('The input was accepted.'),
    (thrown) => thrown,
  );
  if (error instanceof InputError) return error.faults;
  throw error;
}

/** A source that streams `content` in chunks of `chunkSize` bytes. */
export function createChunkedSource(content, chunkSize) {
  const bytes = Buffer.from(content);
  async function* generateChunks() {
    for (let offset = 0; offset < bytes.length; offset += chunkSize) yield bytes.subarray(offset, offset + chunkSize);
  }
  return { name: 'responses.csv', bytes: generateChunks() };
}

/** A workbook from an independent writer, with one sheet per entry of `sheets`. */
export const createWorkbook = (sheets) =>
  writeWorkbook(Object.entries(sheets).map(([sheet, data]) => ({ sheet, data }))).toBuffer();
