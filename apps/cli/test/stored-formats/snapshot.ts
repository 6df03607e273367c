// A snapshot records what a released build answered, in a form that a later build's answers can be compared with.
import { createHash } from 'node:crypto';
import { readFileSync, writeFileSync } from 'node:fs';
import { extname } from 'node:path';
import { constants, zstdCompressSync, zstdDecompressSync } from 'node:zlib';
import Papa from 'papaparse';
import { readSheet } from 'read-excel-file/node';

export type Role = 'admin' | 'analyst' | 'viewer';
export type ResponseRecord = Record<string, string>;

export interface DatabaseSnapshot {
  tokens: Record<Role | 'revoked', string>;
  queries: { role: Role; procedure: string; input: unknown; output: unknown }[];
  downloads: { path: string; content: unknown }[];
  /** Examinees whom the released build scored after the database had been archived. */
  lateSubmissions: { windowId: string; record: ResponseRecord; instantResult: unknown; storedResult: unknown }[];
  /** Windows that have both acknowledged and unacknowledged flags, each with the run that raised them. */
  flaggedRuns: { windowId: string; runId: string }[];
}

/** Each entry holds a command's arguments, relative to the fixture directory, and its output files by name. */
export type CommandSnapshot = { args: string[]; outputs: Record<string, unknown> }[];

function indexColumnsByName([header, ...rows]: unknown[][]) {
  return Object.fromEntries(header.map((name, index) => [String(name), rows.map((row) => row[index])]));
}

/** Decodes a table to its columns by name, JSON to its value, and any other file to its SHA-256 digest. */
export async function decodeFile(name: string, bytes: Buffer): Promise<unknown> {
  switch (extname(name)) {
    case '.csv':
      return indexColumnsByName(Papa.parse<string[]>(bytes.toString(), { skipEmptyLines: true }).data);
    case '.xlsx':
      return indexColumnsByName(await readSheet(bytes));
    case '.json':
      return JSON.parse(bytes.toString());
    default:
      return createHash('sha256').update(bytes).digest('hex');
  }
}

export function writeCompressed(path: string, content: string | Buffer) {
  const params = {
    [constants.ZSTD_c_compressionLevel]: 19,
    [constants.ZSTD_c_enableLongDistanceMatching]: 1,
    [constants.ZSTD_c_windowLog]: 26,
  };
  writeFileSync(path, zstdCompressSync(content, { params }));
}

export function readCompressed(path: string) {
  return zstdDecompressSync(readFileSync(path));
}
