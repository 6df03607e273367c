import { type Control, InputError, LIMITS } from '@itemwise/schemas';
import type { TableParser } from '../layouts/table-reader';
import { openSource, readPrefix, type Source } from '../source';
import type { Archive } from './archive';
import { readCsv } from './csv/read-csv';
import { rejectUnsupportedFile } from './file-kinds';
import { createTextDecoder } from './text-decoder';

/** Large enough to detect the separator of a file with the maximum number of columns. */
const PREFIX_BYTES = 192 * 1024;
const ZIP_SIGNATURE = 'PK\x03\x04';
const PARQUET_SIGNATURE = 'PAR1\x15';

export interface FileReaders<Result> {
  parser: TableParser<Result>;
  encoding?: string;
  /** Returns a reader for the whole text, if `prefix` starts a document that is not a table. */
  findDocumentReader?(file: string, prefix: string): ((text: string) => Result) | undefined;
  /** Reads a zip archive that is not a workbook. */
  readArchive?(file: string, archive: Archive): Promise<Result>;
}

/** Identifies the file's format by its content, and passes it to one of `readers`. */
export async function readFile<Result>(
  source: Source,
  readers: FileReaders<Result>,
  control: Control,
): Promise<Result> {
  control.signal?.throwIfAborted();
  const { parser, encoding } = readers;
  const openedSource = await openSource(source);
  const { name: file, size = 0 } = openedSource;
  const chunks = openedSource.readChunks();
  try {
    const prefix = await readPrefix(chunks, PREFIX_BYTES);
    const signature = prefix.toString('latin1', 0, PARQUET_SIGNATURE.length);
    if (signature === PARQUET_SIGNATURE) {
      const { readParquet } = await import('./parquet/read-parquet');
      return await readParquet(file, Buffer.concat([prefix, await readPrefix(chunks, Infinity)]), parser, control);
    }
    if (signature.startsWith(ZIP_SIGNATURE)) {
      const { checkArchiveSize, createArchiveError, openArchive } = await import('./archive');
      checkArchiveSize(file, size);
      const archive = await openArchive(
        file,
        Buffer.concat([prefix, await readPrefix(chunks, LIMITS.unpackedXlsxBytes)]),
      );
      if (archive.paths.includes('xl/workbook.xml'))
        return await (await import('./xlsx/read-xlsx')).readXlsx(file, archive, parser, control);
      if (!readers.readArchive) throw createArchiveError(file);
      return await readers.readArchive(file, archive);
    }
    const decode = createTextDecoder(file, { code: 'csv-not-utf8' }, encoding);
    let prefixText: string;
    try {
      prefixText = decode(prefix);
    } catch (error) {
      rejectUnsupportedFile(file, prefix);
      throw error;
    }
    const readDocument = readers.findDocumentReader?.(file, prefixText);
    if (readDocument) {
      const remainder = await readPrefix(chunks, LIMITS.documentBytes - prefix.length);
      if (prefix.length + remainder.length > LIMITS.documentBytes)
        throw new InputError({ file, code: 'file-too-large', parameters: { maxBytes: LIMITS.documentBytes } });
      return readDocument(prefixText + decode(remainder) + decode());
    }
    rejectUnsupportedFile(file, prefix);
    return await readCsv(openedSource, { text: prefixText, byteCount: prefix.length, decode }, chunks, parser, control);
  } finally {
    await chunks.return();
  }
}
