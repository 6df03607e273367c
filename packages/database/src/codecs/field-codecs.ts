// Building blocks that map a value with numeric columns to JSON plus a list of arrays, and back.
import * as z from 'zod';
import type { PackedArray } from './packing';
import { parseStoredValue } from './stored-values';

/** Encodes NaN in a column of bytes. */
const NAN_BYTE = 255;
const NAN_BITS = 0x7ff8000000000000n;

export interface FieldCodec<Value> {
  /** Returns the value's JSON, and appends its columns to `arrays`. */
  encode: (value: Value, arrays: PackedArray[]) => unknown;
  /** `name` is the path of the stored field, for error messages. */
  decode: (stored: unknown, arrays: PackedArray[], name: string) => Value;
}

/** For every property of `Value`, optional ones included, its stored name and its codec. */
export type FieldTable<Value> = { [Key in keyof Value]-?: [storedName: string, codec: FieldCodec<Value[Key]>] };

const columnReferenceSchema = z.object({ '#': z.int().min(0) });
const listSchema = z.array(z.unknown());
const recordSchema = z.record(z.string(), z.unknown());

/** Returns bytes if all values are integers from 0 to 254 or NaN. Canonicalises NaN, so that digests are stable. */
function narrowColumn(column: Float64Array): PackedArray {
  const bytes = new Uint8Array(column.length);
  let k = 0;
  for (; k < column.length; k++) {
    const value = column[k];
    bytes[k] = Number.isNaN(value) ? NAN_BYTE : value;
    if (!Number.isNaN(value) && (bytes[k] !== value || value === NAN_BYTE)) break;
  }
  if (k === column.length) return bytes;
  const copy = column.slice();
  const bits = new BigUint64Array(copy.buffer);
  for (k = 0; k < copy.length; k++) if (Number.isNaN(copy[k])) bits[k] = NAN_BITS;
  return copy;
}

function widenColumn(array: PackedArray): Float64Array {
  if (array instanceof Float64Array) return array;
  const column = new Float64Array(array.length);
  for (let k = 0; k < array.length; k++) column[k] = array[k] === NAN_BYTE ? NaN : array[k];
  return column;
}

/** Stores a numeric column as `{ "#": k }`, where k is the index of its array. */
export const columnCodec: FieldCodec<Float64Array> = {
  encode: (column, arrays) => ({ '#': arrays.push(narrowColumn(column)) - 1 }),
  decode(stored, arrays, name) {
    const index = parseStoredValue(columnReferenceSchema, stored, name)['#'];
    if (index >= arrays.length) {
      throw new Error(`Expected an array index below ${arrays.length} in the stored ${name}; received ${index}.`);
    }
    return widenColumn(arrays[index]);
  },
};

export function createJsonCodec<Value>(schema: z.ZodType<Value>): FieldCodec<Value> {
  return { encode: (value) => value, decode: (stored, _, name) => parseStoredValue(schema, stored, name) };
}

export function createOptionalCodec<Value>({ encode, decode }: FieldCodec<Value>): FieldCodec<Value | undefined> {
  return {
    encode: (value, arrays) => (value === undefined ? undefined : encode(value, arrays)),
    decode: (stored, arrays, name) => (stored === undefined ? undefined : decode(stored, arrays, name)),
  };
}

export function createListCodec<Value>({ encode, decode }: FieldCodec<Value>): FieldCodec<Value[]> {
  return {
    encode: (values, arrays) => values.map((value) => encode(value, arrays)),
    decode: (stored, arrays, name) =>
      parseStoredValue(listSchema, stored, name).map((element) => decode(element, arrays, name)),
  };
}

/** Stores the fields in the order of `table`. Decoding rejects a stored name that `table` lacks, so none is dropped. */
export function createObjectCodec<Value extends object>(table: FieldTable<Value>): FieldCodec<Value> {
  const fields = Object.entries(table) as [keyof Value, [string, FieldCodec<unknown>]][];
  const storedNames = new Set(fields.map(([, [storedName]]) => storedName));
  return {
    encode: (value, arrays) =>
      Object.fromEntries(fields.map(([key, [storedName, { encode }]]) => [storedName, encode(value[key], arrays)])),
    decode(stored, arrays, name) {
      const record = parseStoredValue(recordSchema, stored, name);
      const unknownName = Object.keys(record).find((storedName) => !storedNames.has(storedName));
      if (unknownName !== undefined) throw new Error(`The stored ${name} has the unknown field "${unknownName}".`);
      const value: Partial<Record<keyof Value, unknown>> = {};
      for (const [key, [storedName, { decode }]] of fields) {
        const decoded = decode(record[storedName], arrays, `${name}.${storedName}`);
        if (decoded !== undefined) value[key] = decoded;
      }
      return value as Value;
    },
  };
}
