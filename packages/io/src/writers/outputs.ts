import {
  BLANK_CODES,
  complementEliminationMarks,
  createBlankCodePredicate,
  decodeMarks,
  FaultList,
  getCategoryLabels,
  INVALID,
  listPermittedResponses,
  OMITTED,
  type Responses,
} from '@itemwise/responses';
import {
  createQMatrixTable,
  createTable,
  type Item,
  type MarkedItem,
  type Outputs,
  type OutputTable,
  type TestDefinition,
} from '@itemwise/schemas';
import { ItemEncoder } from '../layouts/responses/item-encoder';

/** Formats `marks` as a parenthesized list, which is unambiguous for any option labels. */
const formatMarkList = (item: MarkedItem, marks: number): string => `(${decodeMarks(item, marks).join('|')})`;

/** Returns a function from a response code to the simplest text that `ItemEncoder` parses back to that code. */
function createCellWriter(item: Item, missing: string[] | undefined): (code: number) => string {
  const encoder = new ItemEncoder(item, { faults: new FaultList(), isBlankCode: createBlankCodePredicate(missing) });
  const labels = getCategoryLabels(item);
  const texts: (string | undefined)[] = [];
  const blanks = BLANK_CODES.map((text) => text.toUpperCase());
  const omitted = blanks.find((text) => encoder.parseCell(text, 0) === OMITTED) ?? '';
  const formatCategory = (code: number): string => {
    if (item.format === 'scored' || encoder.parseCell(labels[code], 0) === code) return labels[code];
    return formatMarkList(item, complementEliminationMarks(item, listPermittedResponses(item)[code]));
  };
  // Marking every option is invalid in each format that has invalid responses.
  const invalid = item.format === 'scored' ? omitted : formatMarkList(item, 2 ** item.options.length - 1);
  return (code) => (code === OMITTED ? omitted : code === INVALID ? invalid : (texts[code] ??= formatCategory(code)));
}

/** Responses as a wide table: `NA` for an omission, and an empty cell for an item that was not administered. */
export function responsesTable(responses: Responses): OutputTable {
  const { items, ids, forms, examineeForms, offsets, cells, carried, reading } = responses;
  const writers = items.map((item) => createCellWriter(item, reading.missing));
  const columns = items.map((item, j) => {
    const emptyIsResponse = item.format === 'elimination' || item.format === 'true-false';
    return { name: item.name, values: new Array<string>(ids.length).fill(emptyIsResponse ? writers[j](OMITTED) : '') };
  });
  for (let i = 0; i < ids.length; i++) {
    const form = forms[examineeForms[i]];
    for (let k = 0; k < form.length; k++) columns[form[k]].values[i] = writers[form[k]](cells[offsets[i] + k]);
  }
  const carriedColumns = [...carried].map(([name, values]) => ({ name, values }));
  return [{ name: reading.id ?? 'id', values: ids }, ...carriedColumns, ...columns];
}

/** The files that `readDefinition` reads, for the parts that the definition has. */
export function definitionOutputs({ items, forms, qMatrix, hierarchy, idealResponses }: TestDefinition): Outputs {
  const tables: Record<string, OutputTable | undefined> = {
    'items.csv':
      items &&
      createTable(items, {
        item: (item) => item.name,
        format: (item) => item.format,
        options: (item) => (item.format === 'scored' ? null : item.options.join('|')),
        key: (item) => (item.format === 'scored' ? null : item.key.join('|')),
        scores: (item) => (item.format === 'scored' ? item.scores?.join('|') : null),
        model: (item) => item.model,
        status: (item) => item.status,
        ...(items.some(({ domain }) => domain) && { domain: (item) => item.domain }),
      }),
    'forms.csv':
      forms &&
      createTable(
        forms.flatMap((form) => form.items.map((item) => ({ form, item }))),
        // `responsesTable` writes responses in the test's own order, so the forms' scrambling is not written.
        {
          form: (row) => row.form.name,
          item: (row) => row.item,
          ...(forms.some(({ unmapped }) => unmapped) && { unmapped: (row) => (row.form.unmapped ? 'yes' : null) }),
        },
      ),
    'q-matrix.csv': qMatrix && createQMatrixTable(qMatrix),
    'hierarchy.csv':
      hierarchy &&
      createTable(hierarchy, { prerequisite: (link) => link.prerequisite, attribute: (link) => link.attribute }),
    'ideal-responses.csv': idealResponses && [
      ...idealResponses.attributes.map((name, k) => ({ name, values: idealResponses.rows.map((r) => r.levels[k]) })),
      ...idealResponses.items.map((name, j) => ({ name, values: idealResponses.rows.map((r) => String(r.scores[j])) })),
    ],
  };
  return Object.fromEntries(Object.entries(tables).flatMap(([name, table]) => (table ? [[name, { table }]] : [])));
}
