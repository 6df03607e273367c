// Decodes a Parquet file. Posts its layout, and then a row group for each message that it receives.
import { once } from 'node:events';
import { parentPort, workerData } from 'node:worker_threads';
import { parquetMetadata, parquetRead, parquetSchema } from 'hyparquet';
import { compressors } from 'hyparquet-compressors';
import { type Cell, toCellText } from '../../layouts/cells';
import type { ParquetColumn, ParquetLayout } from './read-parquet';

/** The decimal digits that a 32-bit float holds. */
const FLOAT_PRECISION = 7;

function formatParquetValue(value: unknown, isFloat: boolean): string {
  if (value instanceof Date) return (value.toJSON() ?? 'invalid date').replace(/T00:00:00\.000Z$|\.000Z$|Z$/, '');
  if (typeof value === 'number' && !Number.isInteger(value))
    return toCellText(Number(value.toPrecision(isFloat ? FLOAT_PRECISION : 15)));
  if (typeof value !== 'object' || value === null || Array.isArray(value)) return toCellText(value as Cell);
  return JSON.stringify(value, (_, field: unknown) => (typeof field === 'bigint' ? String(field) : field));
}

function encodeColumn(rows: unknown[][], isFloat: boolean): ParquetColumn {
  const texts: string[] = [];
  const codes = new Map<unknown, number>();
  const addText = (value: unknown): number => texts.push(formatParquetValue(value, isFloat)) - 1;
  return { texts, codes: Uint32Array.from(rows, ([value]) => codes.getOrInsertComputed(value, addText)) };
}

async function serveRowGroups(port: NonNullable<typeof parentPort>, file: ArrayBuffer): Promise<void> {
  const metadata = parquetMetadata(file);
  const fields = parquetSchema(metadata).children.map(({ element }) => element);
  const groupSizes = metadata.row_groups.map((group) => Number(group.num_rows));
  port.postMessage({ names: fields.map(({ name }) => name.trim()), groupSizes } satisfies ParquetLayout);
  let rowStart = 0;
  for (const size of groupSizes) {
    await once(port, 'message');
    const columns: ParquetColumn[] = [];
    for (const { name, type } of fields) {
      const onComplete = (rows: unknown[][]): void => void columns.push(encodeColumn(rows, type === 'FLOAT'));
      await parquetRead({
        file,
        metadata,
        compressors,
        columns: [name],
        rowStart,
        rowEnd: rowStart + size,
        onComplete,
      });
    }
    port.postMessage(columns);
    rowStart += size;
  }
}

if (parentPort) await serveRowGroups(parentPort, workerData as ArrayBuffer);
