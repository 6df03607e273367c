import { once } from 'node:events';
import { Worker } from 'node:worker_threads';
import { resolveThreadFile } from '@itemwise/parallel';
import { type Control, InputError, reportProgressAndYield } from '@itemwise/schemas';
import { type TableParser, TableReader } from '../../layouts/table-reader';

/** A row group is decoded whole. */
const MAX_GROUP_CELLS = 100_000_000;
const MAX_CELLS = 2 ** 30;
/** The decoder can loop for ever on a damaged page, so it runs in a thread with a budget of CPU time. */
const BASE_CPU_MICROSECONDS = 2e6;
const CPU_MICROSECONDS_PER_UNIT = 10;
const WATCHDOG_INTERVAL_MS = 250;

export interface ParquetLayout {
  names: string[];
  groupSizes: number[];
}

/** Row r holds `texts[codes[r]]`. */
export interface ParquetColumn {
  texts: string[];
  codes: Uint32Array;
}

/** Reads a Parquet file a row group at a time. A null is a blank, a list holds marks, and `line` counts rows from 1. */
export async function readParquet<Result>(
  file: string,
  bytes: Uint8Array,
  parser: TableParser<Result>,
  control: Control,
): Promise<Result> {
  const createUnreadableError = (): InputError => new InputError({ file, code: 'parquet-unreadable' });
  const { buffer } = new Uint8Array(bytes);
  const worker = new Worker(resolveThreadFile('parquet'), { workerData: buffer, transferList: [buffer], execArgv: [] });
  const failure = new AbortController();
  worker.on('error', () => failure.abort());
  /** The file's bytes, and the cells that have been requested. */
  let workUnits = bytes.length;
  const checkBudget = async (): Promise<void> => {
    const { user } = await worker.cpuUsage();
    if (user > BASE_CPU_MICROSECONDS + CPU_MICROSECONDS_PER_UNIT * workUnits) failure.abort();
  };
  // `cpuUsage` rejects while the thread is starting or has ended.
  const watchdog = setInterval(() => void checkBudget().catch(() => {}), WATCHDOG_INTERVAL_MS);
  const signal = AbortSignal.any([failure.signal, control.signal ?? failure.signal]);
  async function receiveMessage<Message>(): Promise<Message> {
    try {
      return (await once(worker, 'message', { signal }))[0] as Message;
    } catch {
      control.signal?.throwIfAborted();
      throw createUnreadableError();
    }
  }

  try {
    const { names, groupSizes } = await receiveMessage<ParquetLayout>();
    const rowCount = groupSizes.reduce((sum, size) => sum + size, 0);
    if (names.length === 0 || !groupSizes.every((size) => size >= 0)) throw createUnreadableError();
    if (rowCount * names.length > MAX_CELLS || groupSizes.some((size) => size * names.length > MAX_GROUP_CELLS))
      throw new InputError({ file, code: 'parquet-too-large', parameters: { maxCount: MAX_GROUP_CELLS } });
    const reader = new TableReader(parser, { file, inMemory: true });
    const cells = [...names];
    reader.push(cells, 1);
    let line = 0;
    for (const size of groupSizes) {
      workUnits += size * names.length;
      worker.postMessage(null);
      const columns = await receiveMessage<ParquetColumn[]>();
      if (columns.length !== names.length || columns.some(({ codes }) => codes.length !== size))
        throw createUnreadableError();
      for (let r = 0; r < size; r++) {
        for (let k = 0; k < cells.length; k++) cells[k] = columns[k].texts[columns[k].codes[r]];
        reader.push(cells, ++line);
      }
      await reportProgressAndYield(control, 'Reading', line / (rowCount || 1));
    }
    return reader.finish();
  } finally {
    clearInterval(watchdog);
    await worker.terminate();
  }
}
