import { InputError, type Item, type RenderedMessage, type TestDefinition } from '@itemwise/schemas';

/** A cell that holds marks outside the format's permitted set. It counts as an omission. */
export const INVALID = 0xfffe;
/** A blank cell on the examinee's own form. Any cell below `INVALID` is a category. */
export const OMITTED = 0xffff;

/**
 * The validated response matrix, stored sparsely: examinee i has one cell for each item of `forms[examineeForms[i]]`, in that
 * order, starting at `cells[offsets[i]]`. An item outside that list was not administered.
 */
export interface Responses {
  items: Item[];
  ids: string[];
  /** The distinct sets of administered items, each as ascending indices into `items`. */
  forms: Uint16Array[];
  examineeForms: Uint32Array;
  /** Length: the number of examinees + 1. */
  offsets: Uint32Array;
  cells: Uint16Array;
  /** Every column that is neither the id nor an item, `form` included, as text. */
  carried: Map<string, string[]>;
  /** The explicit parsing options. A calibration stores them, and scoring reuses them. */
  reading: Pick<TestDefinition, 'forms' | 'blank' | 'missing' | 'id'>;
  /** What the reader decided on its own, such as which column holds the ids. */
  notes?: RenderedMessage[];
  /** For a vendor's export: the definition that it was read with, and the header of its id column. */
  exported?: { definition: Pick<TestDefinition, 'items' | 'forms' | 'blank' | 'id'>; idName?: string };
}

/** Returns the rows at the indices `examinees`, in that order. */
export function selectExaminees(responses: Responses, examinees: ArrayLike<number>): Responses {
  const selected = Array.from(examinees);
  const offsets = new Uint32Array(selected.length + 1);
  for (const [n, i] of selected.entries())
    offsets[n + 1] = offsets[n] + responses.offsets[i + 1] - responses.offsets[i];
  const cells = new Uint16Array(offsets[selected.length]);
  selected.forEach((i, n) =>
    cells.set(responses.cells.subarray(responses.offsets[i], responses.offsets[i + 1]), offsets[n]),
  );
  return {
    ...responses,
    ids: selected.map((i) => responses.ids[i]),
    examineeForms: Uint32Array.from(selected, (i) => responses.examineeForms[i]),
    offsets,
    cells,
    carried: new Map([...responses.carried].map(([name, values]) => [name, selected.map((i) => values[i])])),
  };
}

/** Returns the carried column `name`. An exact match takes precedence over a case-insensitive one. */
export function getCarriedColumn(responses: Pick<Responses, 'carried'>, name: string): string[] {
  const names = [...responses.carried.keys()];
  const matchedName = responses.carried.has(name)
    ? name
    : names.find((other) => other.toLowerCase() === name.toLowerCase());
  const column = matchedName === undefined ? undefined : responses.carried.get(matchedName);
  if (column) return column;
  throw new InputError({ code: 'carried-column-missing', parameters: { name, availableNames: names } });
}

/** Parses `column` as finite, non-negative weights, without normalizing them. */
export function parseWeights(responses: Pick<Responses, 'ids' | 'carried'>, column: string): Float64Array {
  return Float64Array.from(getCarriedColumn(responses, column), (text, i) => {
    const weight = text === '' ? NaN : Number(text);
    if (weight >= 0 && weight < Infinity) return weight;
    throw new InputError({ code: 'weight-invalid', parameters: { examineeId: responses.ids[i], text }, column });
  });
}

/** Sampling weights from `column`, normalized to a mean of 1 so that they sum to the sample size. */
export function computeSamplingWeights(responses: Responses, column: string | undefined): Float64Array | undefined {
  if (column === undefined) return undefined;
  const weights = parseWeights(responses, column);
  const mean = weights.reduce((sum, weight) => sum + weight, 0) / weights.length;
  if (!(mean > 0)) throw new InputError({ code: 'weights-all-zero', column });
  return weights.map((weight) => weight / mean);
}
