// The records of a large JSON request stay in files, so that the API's event loop neither parses nor holds them.
import { readFile, writeFile } from 'node:fs/promises';
import { InputError, parseInput, type ResponseRecord, responseRecordSchema } from '@itemwise/schemas';
import * as z from 'zod';

const submissionSchema = z.object({ records: z.array(responseRecordSchema) });

export interface ExtractedRecords {
  /** The request's body, with `records: []` in each of the calls. */
  body: string;
  /** The file of each call's records, by the call's index. */
  recordsPaths: Map<number, string>;
}

/**
 * Validates the `records` of the calls at `callIndices` in the tRPC body at `path`, and moves them to files beside it.
 * A batch's body has its inputs by index.
 */
export async function extractRecords(request: {
  path: string;
  isBatch: boolean;
  callIndices: number[];
}): Promise<ExtractedRecords> {
  const { path, isBatch, callIndices } = request;
  const text = await readFile(path, 'utf8');
  const body = await Promise.try(() => JSON.parse(text)).catch(({ message: detail }: Error) => {
    throw new InputError({ code: 'malformed-request', parameters: { detail } });
  });
  const recordsPaths = new Map<number, string>();
  for (const index of callIndices) {
    const input = isBatch ? body?.[index] : body;
    const recordsPath = `${path}.${index}`;
    await writeFile(recordsPath, JSON.stringify(parseInput(submissionSchema, input, 'input').records));
    recordsPaths.set(index, recordsPath);
    input.records = [];
  }
  return { body: JSON.stringify(body), recordsPaths };
}

export async function readSpooledRecords(recordsPath: string): Promise<ResponseRecord[]> {
  return JSON.parse(await readFile(recordsPath, 'utf8'));
}
