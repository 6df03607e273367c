import type { Hash } from 'node:crypto';
import { deflateRawSync, inflateRawSync } from 'node:zlib';
import { type Responses, selectExaminees } from '@itemwise/responses';
import { type Item, itemSchema, testDefinitionSchema } from '@itemwise/schemas';
import * as z from 'zod';
import { type Bytes, packValue, unpackValue } from './packing';
import { parseStoredText, parseStoredValue } from './stored-values';

/** Parts are small, so that reading one class's scattered responses decodes few bytes. */
const MAX_PART_ROWS = 1_024;
/** Batches' stored digests cover parts of this size, so it must not change. */
const MAX_HASHED_PART_ROWS = 5_120;
/** Keeps a part under 1 MB. Digests depend on it too. */
const MAX_PART_CELLS = 400_000;
/** Holds a usual part. Every part allocates this much, and larger allocations trigger full garbage collections. */
const INFLATE_CHUNK_BYTES = 128 * 1024;

/** The metadata common to all parts of a batch. */
export interface BatchLayout {
  items: Item[];
  carried: string[];
  reading: Responses['reading'];
  /** Whether an item that only other batches have counts as omitted, instead of not administered. */
  omitsOtherItems?: boolean;
}

/** The batch's rows from `start` (inclusive) to `end` (exclusive). */
export interface ResponsePart {
  start: number;
  end: number;
  bytes: Bytes;
}

export interface UnpackedResponses {
  responses: Responses;
  /** Each examinee's row in the batch. Erasure leaves gaps. */
  rows: Uint32Array;
  /** For each of the part's forms, its index among the batch's forms. */
  batchFormIndices: Uint32Array;
}

const layoutSchema = z.object({
  items: z.array(itemSchema),
  carried: z.array(z.string()),
  reading: testDefinitionSchema.pick({ forms: true, blank: true, missing: true, id: true }),
  omitsOtherItems: z.boolean().optional(),
});

const fieldsSchema = z.object({ ids: z.array(z.string()), carried: z.array(z.array(z.string())) });

/** The arrays of a part, in the order of `packRange`. */
const arraysSchema = z.tuple([
  z.instanceof(Uint32Array),
  z.instanceof(Uint32Array),
  z.instanceof(Uint16Array),
  z.instanceof(Uint16Array),
  z.instanceof(Uint32Array),
  z.instanceof(Uint16Array),
]);

export function parseBatchLayout(text: string): BatchLayout {
  return parseStoredText(layoutSchema, text, 'batch layout');
}

export function getBatchLayout({ items, carried, reading }: Responses): BatchLayout {
  return { items, carried: [...carried.keys()], reading };
}

/** Packs examinees `from` (inclusive) to `to` (exclusive), with only the forms that they use. */
function packRange(
  responses: Responses,
  from: number,
  to: number,
  rows: Uint32Array,
  batchFormIndices?: Uint32Array,
): Bytes {
  const usedForms = [...new Set(responses.examineeForms.subarray(from, to))].sort((f, g) => f - g);
  const localFormIndices = new Map(usedForms.map((form, local) => [form, local]));
  const fields: z.input<typeof fieldsSchema> = {
    ids: responses.ids.slice(from, to),
    carried: [...responses.carried.values()].map((values) => values.slice(from, to)),
  };
  return packValue(fields, [
    rows,
    Uint32Array.from(usedForms, (form) => batchFormIndices?.[form] ?? form),
    Uint16Array.from(usedForms, (form) => responses.forms[form].length),
    Uint16Array.from(usedForms.flatMap((form) => [...responses.forms[form]])),
    responses.examineeForms.slice(from, to).map((form) => localFormIndices.get(form) ?? 0),
    responses.cells.subarray(responses.offsets[from], responses.offsets[to]),
  ]);
}

const deflatePart = (packed: Bytes): Bytes => deflateRawSync(packed, { level: 1 });

function* packParts(responses: Responses, maxRowCount: number): Generator<ResponsePart> {
  const { ids, offsets } = responses;
  for (let start = 0, end = 0; start < ids.length; start = end) {
    while (end < ids.length && end - start < maxRowCount && offsets[end] - offsets[start] < MAX_PART_CELLS) end++;
    const rows = new Uint32Array(end - start).map((_, k) => start + k);
    yield { start, end, bytes: packRange(responses, start, end, rows) };
  }
}

export function packResponses(responses: Responses): ResponsePart[] {
  return Array.from(packParts(responses, MAX_PART_ROWS), (part) => ({ ...part, bytes: deflatePart(part.bytes) }));
}

/** Updates `hash` with the uncompressed parts, which unlike the compressed bytes are the same on every machine. */
export function hashResponses(responses: Responses, hash: Hash): void {
  for (const { bytes } of packParts(responses, MAX_HASHED_PART_ROWS)) hash.update(bytes);
}

export function unpackResponses(bytes: Uint8Array, layout: BatchLayout): UnpackedResponses {
  const packed = unpackValue(inflateRawSync(bytes, { chunkSize: INFLATE_CHUNK_BYTES }));
  const fields = parseStoredValue(fieldsSchema, packed.fields, 'response part');
  const [rows, batchFormIndices, formLengths, formItems, examineeForms, cells] = parseStoredValue(
    arraysSchema,
    packed.arrays,
    'response part',
  );
  const forms: Uint16Array[] = [];
  let offset = 0;
  for (const length of formLengths) {
    forms.push(formItems.slice(offset, offset + length));
    offset += length;
  }
  const offsets = new Uint32Array(rows.length + 1);
  for (let i = 0; i < rows.length; i++) offsets[i + 1] = offsets[i] + formLengths[examineeForms[i]];
  const carried = new Map(layout.carried.map((name, k) => [name, fields.carried[k]]));
  const { items, reading } = layout;
  return {
    responses: { items, ids: fields.ids, forms, examineeForms, offsets, cells, carried, reading },
    rows,
    batchFormIndices,
  };
}

/** Repacks a part without the batch's row `row`. */
export function removeResponseRow(bytes: Uint8Array, layout: BatchLayout, row: number): Bytes {
  const { responses, rows, batchFormIndices } = unpackResponses(bytes, layout);
  const keptIndices = [...rows.keys()].filter((i) => rows[i] !== row);
  const keptRows = rows.filter((other) => other !== row);
  return deflatePart(
    packRange(selectExaminees(responses, keptIndices), 0, keptIndices.length, keptRows, batchFormIndices),
  );
}
