// A packed value is a 4-byte length, a JSON header of that length, and the bytes of its typed arrays, little-endian.
// Stored values must open in every later release: a change here needs a new format version and a reader for the old.
import * as z from 'zod';
import { parseStoredText } from './stored-values';

const PACKED_FORMAT_VERSION = 1;
const LENGTH_BYTES = 4;
const ARRAY_TYPES = { Uint8Array, Uint16Array, Uint32Array, Float64Array };

export type PackedArray = Uint8Array | Uint16Array | Uint32Array | Float64Array;
export type Bytes = Uint8Array<ArrayBuffer>;

const headerSchema = z.object({
  format: z.literal(PACKED_FORMAT_VERSION),
  fields: z.unknown(),
  /** Each array's type and byte length. */
  arrays: z.array(z.tuple([z.enum(['Uint8Array', 'Uint16Array', 'Uint32Array', 'Float64Array']), z.int().min(0)])),
});

export function packValue(fields: unknown, arrays: PackedArray[]): Bytes {
  const header: z.input<typeof headerSchema> = {
    format: PACKED_FORMAT_VERSION,
    fields,
    arrays: arrays.map((array) => [array[Symbol.toStringTag], array.byteLength]),
  };
  const json = Buffer.from(JSON.stringify(header));
  const length = Buffer.alloc(LENGTH_BYTES);
  length.writeUInt32LE(json.length);
  const blobs = arrays.map((array) => new Uint8Array(array.buffer, array.byteOffset, array.byteLength));
  return Buffer.concat([length, json, ...blobs]);
}

/** The inverse of `packValue`. The caller parses `fields` with its own schema. */
export function unpackValue(packed: Uint8Array): { fields: unknown; arrays: PackedArray[] } {
  const bytes = Buffer.from(packed.buffer, packed.byteOffset, packed.byteLength);
  let offset = LENGTH_BYTES + bytes.readUInt32LE(0);
  const header = parseStoredText(headerSchema, bytes.toString('utf8', LENGTH_BYTES, offset), 'packed header');
  const expectedLength = header.arrays.reduce((total, [, byteLength]) => total + byteLength, offset);
  if (bytes.length !== expectedLength) {
    throw new Error(`Expected a packed value of ${expectedLength} bytes; received ${bytes.length}.`);
  }
  const arrays: PackedArray[] = [];
  for (const [type, byteLength] of header.arrays) {
    // The copy aligns the array to its element size.
    arrays.push(new ARRAY_TYPES[type](new Uint8Array(bytes.subarray(offset, offset + byteLength)).buffer));
    offset += byteLength;
  }
  return { fields: header.fields, arrays };
}
