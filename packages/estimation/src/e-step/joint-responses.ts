import { INVALID } from '@itemwise/responses';
import { countKeys } from '@itemwise/numerics';
import type { Answers } from './answers';

/**
 * Responses with adjacent items joined into blocks, so that one table lookup covers several items. Each observed
 * joint response to a block is a row of a prefix tree: row r is row `parents[r]` followed by `categories[r]` on
 * `items[r]`. Row 0 is the empty response, and parents precede their children. Omitted items are absent from a row.
 */
export interface JointResponses {
  /** Examinee i's rows are `rows[starts[i]]` up to, but excluding, `rows[starts[i + 1]]`. */
  starts: Uint32Array;
  rows: Uint32Array;
  parents: number[];
  items: number[];
  categories: number[];
  /** The number of categories of each item. */
  categoryCounts: readonly number[];
  /** Indices of the examinees who omitted an item on their form, in ascending order. Empty with `omittedAs`. */
  examineesWithOmissions: number[];
}

type RowTree = Pick<JointResponses, 'parents' | 'items' | 'categories'>;

export interface JoinOptions {
  /** For each item, the maximum number of joint responses of its block. */
  limits?: readonly number[];
  /** For each item, the category that an omission is recoded to. By default, omissions are skipped. */
  omittedAs?: readonly number[];
}

const MAX_ITEMS_PER_BLOCK = 8;

/** Limits rows per block: tabulating a row pays off from about 40 examinees, and over 300 rows exceed the CPU cache. */
function chooseBlockLimits({ forms, examineeForms }: Answers, itemCount: number): number[] {
  const countsByForm = countKeys(examineeForms, forms.length);
  const countsByItem = new Array<number>(itemCount).fill(0);
  forms.forEach((form, f) => {
    if (countsByForm[f] === 0) return;
    for (let k = 0; k < form.length; k++) countsByItem[form[k]] += countsByForm[f];
  });
  return countsByItem.map((examineeCount) => Math.min(examineeCount / 40, 300));
}

/**
 * A joint response's code is its block's base plus, for each answered item, (category + 1)·stride. Each item has its
 * stride, its block's base, and the item at which its block ends.
 */
interface BlockLayout {
  bases: Int32Array;
  strides: Int32Array;
  ends: Int32Array;
  blockCount: number;
  codeCount: number;
}

function createBlockLayout(categoryCounts: readonly number[], limits: readonly number[]): BlockLayout {
  const bases = new Int32Array(categoryCounts.length);
  const strides = new Int32Array(categoryCounts.length);
  const ends = new Int32Array(categoryCounts.length);
  let blockCount = 0;
  let codeCount = 0;
  for (let first = 0, j = 0; first < categoryCounts.length; first = j) {
    let jointResponseCount = 1;
    let stride = 1;
    do {
      bases[j] = codeCount;
      strides[j] = stride;
      jointResponseCount *= categoryCounts[j];
      stride *= categoryCounts[j++] + 1;
    } while (
      j < categoryCounts.length &&
      j - first < MAX_ITEMS_PER_BLOCK &&
      jointResponseCount * categoryCounts[j] <= Math.min(limits[first], limits[j])
    );
    ends.fill(j, first, j);
    blockCount++;
    codeCount += stride;
  }
  return { bases, strides, ends, blockCount, codeCount };
}

/** The output of `encodeExaminee`. */
interface EncodingState extends BlockLayout, RowTree {
  rows: Uint32Array;
  /** 0 for a code that has no row yet. */
  rowByCode: Uint32Array;
  omittedAs: readonly number[] | undefined;
  examineesWithOmissions: number[];
}

/** Returns the row of `code` in the block that ends at item `end`. Creates it and its prefixes on first use. */
function getOrCreateRow(state: EncodingState, end: number, code: number): number {
  const { bases, strides, rowByCode, parents, items, categories } = state;
  let j = end - 1;
  const response = code - bases[j];
  if (response === 0 || rowByCode[code] > 0) return rowByCode[code];
  while (response < strides[j]) j--;
  parents.push(getOrCreateRow(state, end, bases[j] + (response % strides[j])));
  items.push(j);
  categories.push(Math.floor(response / strides[j]) - 1);
  return (rowByCode[code] = categories.length - 1);
}

/** Writes examinee i's rows to `state.rows` from `writeOffset`, and returns the offset after the last one. */
function encodeExaminee(
  { forms, examineeForms, offsets, cells }: Answers,
  i: number,
  state: EncodingState,
  writeOffset: number,
): number {
  const { bases, strides, ends, rows, rowByCode, omittedAs } = state;
  const form = forms[examineeForms[i]];
  const offset = offsets[i] | 0;
  let code = 0;
  let end = 0;
  let hasOmission = false;
  for (let k = 0, length = form.length | 0; k < length; k++) {
    const j = form[k];
    let cell = cells[(offset + k) | 0];
    if (cell >= INVALID) {
      hasOmission = true;
      if (!omittedAs) continue;
      cell = omittedAs[j];
    }
    if (j >= end) {
      if (end > 0) rows[writeOffset++] = rowByCode[code] || getOrCreateRow(state, end, code);
      code = bases[j];
      end = ends[j];
    }
    code = (code + Math.imul(cell + 1, strides[j])) | 0;
  }
  if (end > 0) rows[writeOffset++] = rowByCode[code] || getOrCreateRow(state, end, code);
  if (hasOmission && !omittedAs) state.examineesWithOmissions.push(i);
  return writeOffset;
}

export function joinResponses(
  answers: Answers,
  categoryCounts: readonly number[],
  options: JoinOptions = {},
): JointResponses {
  const { examineeForms, offsets } = answers;
  const { limits = chooseBlockLimits(answers, categoryCounts.length), omittedAs } = options;
  const blocks = createBlockLayout(categoryCounts, limits);
  const examineeCount = examineeForms.length;
  const starts = new Uint32Array(examineeCount + 1);
  const state: EncodingState = {
    ...blocks,
    rows: new Uint32Array(Math.min(offsets[examineeCount] - offsets[0], examineeCount * blocks.blockCount)),
    rowByCode: new Uint32Array(blocks.codeCount),
    parents: [0],
    items: [0],
    categories: [0],
    omittedAs,
    examineesWithOmissions: [],
  };
  for (let i = 0; i < examineeCount; i++) starts[i + 1] = encodeExaminee(answers, i, state, starts[i] | 0);
  const { rows, parents, items, categories, examineesWithOmissions } = state;
  return { starts, rows, parents, items, categories, categoryCounts, examineesWithOmissions };
}
