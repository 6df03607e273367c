import { type Control, LIMITS, reportProgressAndYield } from '@itemwise/schemas';
import { TOO_MANY_EXAMINEES } from '../../layouts/responses/examinee-index';
import { type TableParser, TableReader } from '../../layouts/table-reader';
import type { OpenSource } from '../../source';
import type { ChunkDecoder } from '../text-decoder';
import { normalizeLineEndings, RowSplitter } from './row-splitter';
import { detectSeparator } from './separator';

const PROGRESS_INTERVAL_BYTES = 1024 ** 2;
const LINE_FEED = 10;
const CARRIAGE_RETURN = 13;
const SPACE = 32;

/** Whether more than `maxLineCount` lines contain data. Scans bytes, which is much faster than parsing rows. */
async function exceedsLineCount(source: OpenSource, separator: string, maxLineCount: number): Promise<boolean> {
  const separatorByte = separator.charCodeAt(0);
  let lineCount = 0;
  let isLineCounted = false;
  const countLines = (chunk: Buffer): void => {
    const lineEnd = chunk.includes(LINE_FEED) ? LINE_FEED : CARRIAGE_RETURN;
    for (let offset = 0; offset < chunk.length; offset++) {
      if (isLineCounted) {
        offset = chunk.indexOf(lineEnd, offset);
        if (offset < 0) return;
        isLineCounted = false;
      } else if (chunk[offset] > SPACE && chunk[offset] !== separatorByte) {
        isLineCounted = true;
        lineCount++;
      }
    }
  };
  for await (const chunk of source.readChunks()) {
    countLines(Buffer.from(chunk.buffer, chunk.byteOffset, chunk.length));
    if (lineCount > maxLineCount) return true;
  }
  return false;
}

/** Parses delimited text. `prefix` is what was already consumed from `chunks`, with its decoder. */
export async function readCsv<Result>(
  source: OpenSource,
  prefix: { text: string; byteCount: number; decode: ChunkDecoder },
  chunks: AsyncIterable<Uint8Array>,
  parser: TableParser<Result>,
  control: Control,
): Promise<Result> {
  const { text: prefixText, decode } = prefix;
  // Excel reads and writes a first line such as `sep=;`.
  const separatorDirective = /^"?sep=([,;\t|])"?(?=[\r\n])/i.exec(prefixText);
  const separator = separatorDirective?.[1] ?? detectSeparator(normalizeLineEndings(prefixText));
  const reader = new TableReader(parser, { file: source.name, separator });
  const splitter = new RowSplitter(reader, separator);
  splitter.push(prefixText.slice(separatorDirective?.[0].length), false);

  let bytesRead = prefix.byteCount;
  let bytesReported = 0;
  let isLimitChecked = false;
  for await (const chunk of chunks) {
    const columnCount = reader.examineeWidth;
    if (columnCount && !isLimitChecked && (source.size ?? 0) > columnCount * LIMITS.examinees) {
      isLimitChecked = true;
      const exceedsLimit = await exceedsLineCount(source, separator, LIMITS.examinees + reader.headerLine);
      if (exceedsLimit) reader.faults.addAndThrow(TOO_MANY_EXAMINEES);
    }
    splitter.push(decode(chunk), false);
    bytesRead += chunk.length;
    if (bytesRead < bytesReported + PROGRESS_INTERVAL_BYTES) continue;
    bytesReported = bytesRead;
    await reportProgressAndYield(control, 'Reading', source.size ? bytesRead / source.size : 0);
  }
  splitter.push(decode(), true);
  return reader.finish();
}
