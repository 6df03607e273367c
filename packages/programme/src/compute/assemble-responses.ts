import { isDeepStrictEqual } from 'node:util';
import { recodeResponses, type Responses, selectExaminees } from '@itemwise/responses';
import { type AssessmentDefinition, type Fault, InputError } from '@itemwise/schemas';
import { type BatchLayout, unpackResponses } from '@itemwise/database';
import { mergeLayoutItems } from '../assessments/definitions';
import type { StoredResponses } from '../batches/stored-responses';
import { applyFormRules, getReadingSettings, haveSameFormRules, omitMissingCodes } from './conform-responses';

export interface AssembledResponses {
  responses: Responses;
  /** Each examinee's row in the window. */
  rows: Float64Array;
}

/** The most cells to reserve on the assumption that the remaining parts are like the current one. */
const MAX_RESERVED_CELLS = 2 ** 28;

interface DecodedPart {
  responses: Responses;
  rows: number[];
  /** The first row of the part's batch, and the index of each of its forms in that batch. */
  firstRow: number;
  batchFormIndices: Uint32Array;
}

/** Recodes a part's responses to `items`, as if they had been read under `reading`. */
function conformPart(
  responses: Responses,
  layout: BatchLayout,
  items: Responses['items'],
  reading: Responses['reading'],
): Responses {
  const hasSameCodes = isDeepStrictEqual(layout.reading.missing, reading.missing);
  const recoded = recodeResponses(
    hasSameCodes ? responses : omitMissingCodes(responses, reading.missing, items),
    items,
  );
  if (haveSameFormRules(layout.reading, reading) && !layout.omitsOtherItems) return recoded;
  const storedNames = new Set(layout.items.map(({ name }) => name));
  return applyFormRules(recoded, reading, ({ name }) => layout.omitsOtherItems ?? storedNames.has(name));
}

function* decodeParts(
  { layouts, parts, from, to, rows: selectedRows, replaced }: StoredResponses,
  items: Responses['items'],
  reading: Responses['reading'],
): Generator<DecodedPart> {
  const replacedRows = new Set(replaced);
  const selection = selectedRows && new Set(selectedRows);
  const isSelected = (row: number): boolean =>
    row >= from && row < to && !replacedRows.has(row) && (selection?.has(row) ?? true);
  for (const { layout, firstRow, bytes } of parts) {
    const { responses: unpacked, rows: batchRows, batchFormIndices } = unpackResponses(bytes, layouts[layout]);
    const rows: number[] = [];
    const indices: number[] = [];
    for (let i = 0; i < batchRows.length; i++) {
      if (!isSelected(firstRow + batchRows[i])) continue;
      rows.push(firstRow + batchRows[i]);
      indices.push(i);
    }
    const selected = indices.length === batchRows.length ? unpacked : selectExaminees(unpacked, indices);
    yield { responses: conformPart(selected, layouts[layout], items, reading), rows, firstRow, batchFormIndices };
  }
}

/** Decodes the parts, and moves their cells to one array as it goes, so that a window's cells are never held twice. */
function decodeAndJoinCells(
  stored: StoredResponses,
  items: Responses['items'],
  reading: Responses['reading'],
): { parts: DecodedPart[]; cells: Uint16Array } {
  const parts: DecodedPart[] = [];
  let cells = new Uint16Array(0);
  let cellCount = 0;
  for (const part of decodeParts(stored, items, reading)) {
    const partCells = part.responses.cells;
    if (cellCount + partCells.length > cells.length) {
      const expectedCount = Math.min(partCells.length * (stored.parts.length - parts.length), MAX_RESERVED_CELLS);
      const grown = new Uint16Array(2 * cellCount + Math.max(partCells.length, expectedCount));
      grown.set(cells.subarray(0, cellCount));
      cells = grown;
    }
    cells.set(partCells, cellCount);
    cellCount += partCells.length;
    parts.push({ ...part, responses: { ...part.responses, cells: new Uint16Array(0) } });
  }
  return { parts, cells: cells.subarray(0, cellCount) };
}

/** Returns the distinct forms in use, in batch order, and for each part a map from its form indices to the new ones. */
function joinForms(parts: DecodedPart[]): { forms: Uint16Array[]; indices: Uint32Array[] } {
  const uses = parts.flatMap(({ responses, firstRow, batchFormIndices }, partIndex) =>
    [...new Set(responses.examineeForms)].map((form) => ({
      partIndex,
      form,
      firstRow,
      formIndex: batchFormIndices[form] ?? form,
    })),
  );
  const forms: Uint16Array[] = [];
  const formIndexByKey = new Map<string, number>();
  const indices = parts.map(({ responses }) => new Uint32Array(responses.forms.length));
  for (const { partIndex, form } of uses.sort((a, b) => a.firstRow - b.firstRow || a.formIndex - b.formIndex)) {
    const items = parts[partIndex].responses.forms[form];
    const key = items.join();
    const index = formIndexByKey.get(key) ?? forms.push(items) - 1;
    formIndexByKey.set(key, index);
    indices[partIndex][form] = index;
  }
  return { forms, indices };
}

/** Concatenates stored batches into one response matrix on the definition's items. A single batch is returned unchanged. */
export function assembleResponses(stored: StoredResponses, definition: AssessmentDefinition): AssembledResponses {
  const items = mergeLayoutItems(stored.layouts, definition);
  const reading = getReadingSettings(definition);
  const { parts, cells } = decodeAndJoinCells(stored, items, reading);
  const { forms, indices } = joinForms(parts);
  const examineeCount = parts.reduce((total, { rows }) => total + rows.length, 0);
  const rows = new Float64Array(examineeCount);
  const examineeForms = new Uint32Array(examineeCount);
  const offsets = new Uint32Array(examineeCount + 1);
  const ids = new Array<string>(examineeCount).fill('');
  // Column names are case-insensitive. A column is blank for the rows of a batch that lacks it.
  const columns = new Map<string, [string, string[]]>();
  for (const name of stored.layouts.flatMap(({ carried }) => carried)) {
    if (!columns.has(name.toLowerCase()))
      columns.set(name.toLowerCase(), [name, new Array<string>(examineeCount).fill('')]);
  }

  let first = 0;
  parts.forEach(({ responses, rows: partRows }, partIndex) => {
    rows.set(partRows, first);
    for (let i = 0; i < partRows.length; i++) {
      ids[first + i] = responses.ids[i];
      examineeForms[first + i] = indices[partIndex][responses.examineeForms[i]];
      offsets[first + i + 1] = offsets[first] + responses.offsets[i + 1];
    }
    for (const [name, values] of responses.carried) {
      const [, joined] = columns.get(name.toLowerCase()) ?? [name, []];
      for (let i = 0; i < partRows.length; i++) joined[first + i] = values[i];
    }
    first += partRows.length;
  });
  return {
    responses: { items, ids, forms, examineeForms, offsets, cells, carried: new Map(columns.values()), reading },
    rows,
  };
}

/** Returns the first reason why a stored response is invalid under `definition`, if there is one. */
export function findAssemblyFault({
  stored,
  definition,
}: {
  stored: StoredResponses;
  definition: AssessmentDefinition;
}): Fault | undefined {
  try {
    // Decoding a part checks it, so none is kept.
    decodeParts(stored, mergeLayoutItems(stored.layouts, definition), getReadingSettings(definition)).forEach(() => {});
    return undefined;
  } catch (error) {
    if (error instanceof InputError) return error.faults[0];
    throw error;
  }
}
