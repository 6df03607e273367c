import { lstatSync, renameSync } from 'node:fs';
import { mkdir, mkdtemp, rm, writeFile } from 'node:fs/promises';
import { dirname, join } from 'node:path';
import { Readable } from 'node:stream';
import { type Control, InputError, type Output, type OutputTable } from '@itemwise/schemas';
import { toPathInputError } from '../source';
import { csvHeader, csvRows } from './write-csv';

type Tables = AsyncIterable<OutputTable> | Iterable<OutputTable>;

async function* generateWorkbook(tables: Tables): AsyncGenerator<Uint8Array> {
  const { generateXlsxBytes } = await import('./write-xlsx');
  yield* generateXlsxBytes(tables);
}

/** An `.xlsx` workbook of one table, which arrives in pages with the same columns. A full sheet continues on the next. */
export function xlsxStream(tables: Tables): Readable {
  return Readable.from(generateWorkbook(tables), { objectMode: false });
}

/** The CSV text of one table, which arrives in pages with the same columns. */
export async function* generateCsvChunks(tables: Tables): AsyncGenerator<string> {
  let isHeaderWritten = false;
  for await (const table of tables) {
    if (!isHeaderWritten) yield csvHeader(table);
    isHeaderWritten = true;
    yield* csvRows(table);
  }
}

/** The text of an output's file, in chunks. */
export function* generateOutputChunks(output: Output): Iterable<string> {
  if ('text' in output) yield output.text;
  else if ('json' in output) yield `${JSON.stringify(output.json, null, 2)}\n`;
  else {
    yield csvHeader(output.table);
    yield* csvRows(output.table);
  }
}

/** A file whose content arrives in chunks, such as a download. */
export interface StreamedOutput {
  stream: () => Promise<AsyncIterable<string | Uint8Array> | Iterable<Uint8Array>>;
}

async function* generateFileContent(
  name: string,
  output: Output | StreamedOutput,
): AsyncGenerator<string | Uint8Array> {
  if ('stream' in output) yield* await output.stream();
  else if ('table' in output && name.endsWith('.xlsx')) yield* generateWorkbook([output.table]);
  else yield* generateOutputChunks(output);
}

/** Performs all `renames`, or rolls back on failure. Synchronous, so that no signal handler runs between two renames. */
function renameAllOrNone(renames: [from: string, to: string][]): void {
  let completedCount = 0;
  try {
    for (; completedCount < renames.length; completedCount++) renameSync(...renames[completedCount]);
  } catch (error) {
    for (const [from, to] of renames.slice(0, completedCount).reverse()) renameSync(to, from);
    throw error;
  }
}

/** Writes all `outputs` to `directory` or none: files are completed in a staging directory, then renamed. */
export async function writeOutputs(
  directory: string,
  outputs: Record<string, Output | StreamedOutput>,
  { signal }: Control = {},
): Promise<void> {
  let createdDirectory: string | undefined;
  let stagingDirectory: string | undefined;
  try {
    createdDirectory = await mkdir(directory, { recursive: true });
    stagingDirectory = await mkdtemp(join(directory, '.writing-'));
    const renames: [string, string][] = [];
    for (const [name, output] of Object.entries(outputs)) {
      const stagedPath = join(stagingDirectory, String(renames.length));
      const targetPath = join(directory, name);
      const existing = lstatSync(targetPath, { throwIfNoEntry: false });
      if (existing?.isDirectory()) throw new InputError({ file: targetPath, code: 'path-is-directory' });
      await writeFile(stagedPath, generateFileContent(name, output), { signal });
      await mkdir(dirname(targetPath), { recursive: true });
      if (existing) renames.push([targetPath, `${stagedPath}.backup`]);
      renames.push([stagedPath, targetPath]);
    }
    signal?.throwIfAborted();
    renameAllOrNone(renames);
  } catch (error) {
    stagingDirectory = createdDirectory ?? stagingDirectory;
    throw toPathInputError(error, directory);
  } finally {
    if (stagingDirectory) await rm(stagingDirectory, { recursive: true, force: true });
  }
}
