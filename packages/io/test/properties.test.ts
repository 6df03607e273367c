import { buffer } from 'node:stream/consumers';
import { definitionOutputs, responsesTable } from '../src/writers/outputs';
import { generateOutputChunks, xlsxStream } from '../src/writers/write-outputs';
import { checkResponses } from '../src/formats/in-memory';
import { countCategories, decodeMarks, INVALID, listPermittedResponses, OMITTED } from '@itemwise/responses';
import { InputError, MARKED_FORMATS } from '@itemwise/schemas';
import { createResponses } from '@itemwise/testing';
import * as fc from 'fast-check';
import { expect, test } from 'vitest';
import { createWorkbook, readDefinitionContent, readResponseContent } from './file-helpers';

const RUNS = { seed: 7, numRuns: 150 };
const RESERVED = ['id', 'form', 'item', 'note'];
const normalizeKey = (text) => text.normalize('NFKC').trim().toLowerCase();

const specialCharacter = fc.constantFrom(...'aB17 ,;\t"\'=-+@.()\né李😀', 'NA', '007', '__proto__');
const text = fc
  .oneof(fc.string({ unit: specialCharacter, maxLength: 5 }), fc.string({ unit: 'grapheme', maxLength: 3 }))
  .map((s) => s.trim());
const label = text.filter(
  (s) => normalizeKey(s) !== '' && !normalizeKey(s).includes('|') && !RESERVED.includes(normalizeKey(s)),
);
const createLabelsArbitrary = (minLength, maxLength) =>
  fc.uniqueArray(label, { minLength, maxLength, selector: normalizeKey });

const scoredItem = fc.record({
  format: fc.constant('scored'),
  scores: fc
    .uniqueArray(fc.integer({ min: -9, max: 30 }), { minLength: 1, maxLength: 4 })
    .map((s) => s.sort((a, b) => a - b).map((n) => n / 3)),
});
const markedItem = fc
  .tuple(
    fc.constantFrom(...MARKED_FORMATS),
    fc.oneof(createLabelsArbitrary(2, 4), fc.shuffledSubarray([...'NA01-'], { minLength: 2 })),
  )
  .chain(([format, options]) =>
    fc.subarray(options, { minLength: 1, maxLength: options.length - 1 }).map((key) => ({ format, options, key })),
  );
const itemList = createLabelsArbitrary(1, 4).chain((names) =>
  fc.tuple(
    ...names.map((name) => fc.oneof(scoredItem, markedItem).map((item) => ({ name, status: 'scored', ...item }))),
  ),
);
const createCellArbitrary = (item) =>
  fc.oneof(
    { weight: 4, arbitrary: fc.nat(countCategories(item) - 1) },
    fc.constantFrom(OMITTED, ...(['single', 'choose', 'elimination'].includes(item.format) ? [INVALID] : [])),
  );
const anyResponses = fc.tuple(itemList, createLabelsArbitrary(1, 5)).chain(([items, ids]) =>
  fc.tuple(...ids.map(() => fc.tuple(text, ...items.map(createCellArbitrary)))).map((rows) => ({
    ...createResponses(
      items,
      rows.map((row) => row.slice(1)),
    ),
    ids,
    carried: new Map([['note', rows.map((row) => row[0])]]),
  })),
);

const toCsv = (output) => [...generateOutputChunks(output)].join('');

test('responses and their items round-trip through CSV and xlsx', async () => {
  const property = fc.asyncProperty(anyResponses, async (responses) => {
    const items = toCsv(definitionOutputs({ items: responses.items })['items.csv']);
    const definition = await readDefinitionContent({ items }, { blank: 'omitted' });
    const table = responsesTable(responses);
    expect(await readResponseContent(toCsv({ table }), definition)).toEqual(responses);
    expect(await readResponseContent(await buffer(xlsxStream([table])), definition)).toEqual(responses);
  });
  await fc.assert(property, RUNS);
});

test('forms, a Q-matrix, a hierarchy and ideal responses round-trip through CSV', async () => {
  const property = fc.asyncProperty(createLabelsArbitrary(8, 8), async (names) => {
    const items = names.slice(0, 3);
    const attributes = names.slice(3, 6);
    const definition = {
      forms: names.slice(6).map((name, f) => ({ name, items: items.slice(f) })),
      qMatrix: { attributes, rows: items.map((item, j) => ({ item, levels: [j, 1, 2 - j] })) },
      hierarchy: [{ prerequisite: attributes[1], attribute: attributes[0] }],
      idealResponses: { attributes, items, rows: [{ levels: [0, 1, 0], scores: [1 / 3, 0, -1] }] },
    };
    const [forms, qMatrix, hierarchy, idealResponses] = Object.values(definitionOutputs(definition)).map(toCsv);
    expect(await readDefinitionContent({ forms, qMatrix, hierarchy, idealResponses })).toEqual(definition);
  });
  await fc.assert(property, RUNS);
});

/** Describes each response independently of the order of examinees, items and options. */
function describeResponses({ items, ids, forms, examineeForms, offsets, cells }) {
  const describeCell = (item, cell) =>
    cell >= INVALID
      ? `code ${cell}`
      : (item.scores?.[cell] ?? decodeMarks(item, listPermittedResponses(item)[cell]).sort());
  return ids
    .flatMap((id, i) =>
      Array.from(forms[examineeForms[i]], (j, k) =>
        JSON.stringify([id, items[j].name, describeCell(items[j], cells[offsets[i] + k])]),
      ),
    )
    .sort();
}

test('the layout, and the order of examinees, items and options, change no response', () => {
  const property = fc.property(anyResponses, fc.gen(), (responses, draw) => {
    const shuffle = (list) => draw(() => fc.shuffledSubarray(list, { minLength: list.length }));
    const [id, , ...columns] = responsesTable(responses);
    const items = shuffle(responses.items).map((item) =>
      item.options ? { ...item, options: shuffle(item.options) } : item,
    );
    const shuffledColumns = shuffle([id, ...columns]);
    const wide = [
      shuffledColumns.map(({ name }) => name),
      ...shuffle(id.values.map((_, i) => shuffledColumns.map(({ values }) => values[i]))),
    ];
    const long = shuffle(
      id.values.flatMap((id, i) => columns.map(({ name, values }) => ({ id, item: name, resp: values[i] }))),
    );
    for (const rows of [wide, long])
      expect(describeResponses(checkResponses(rows, { items }))).toEqual(describeResponses(responses));
  });
  fc.assert(property, RUNS);
});

test('arbitrary bytes give a result or an InputError', async () => {
  const keywords = [
    'id',
    'item',
    'resp',
    'form',
    'format',
    'options',
    'key',
    'scores',
    'single',
    'prerequisite',
    'attribute',
    'responses',
  ];
  const token = fc.constantFrom(...keywords, ...',,,,,;\t\n\n\n\r"\' |01a9', 'A|B', 'NA', 'sep=', '0110');
  const cell = fc.constantFrom(...keywords, '', '0', '1', 'a', 'b', 'A', 'A|B', '0110');
  const table = fc
    .nat(4)
    .chain((n) => fc.array(fc.array(cell, { minLength: n + 1, maxLength: n + 1 }), { maxLength: 4 }));
  const validWorkbook = await createWorkbook({
    Sheet1: [
      ['id', 'a'],
      [1, 0],
    ],
  });
  const bytes = fc.oneof(
    fc.uint8Array(),
    fc.array(token, { maxLength: 40, size: 'max' }).map((tokens) => tokens.join('')),
    { weight: 3, arbitrary: table.map((rows) => rows.join('\n')) },
    fc.tuple(fc.nat(validWorkbook.length - 1), fc.nat(255)).map(([offset, byte]) => validWorkbook.with(offset, byte)),
  );
  const qMatrix = 'item,s\na,1\nb,1\n';
  const definitionWithForms = await readDefinitionContent({ qMatrix, forms: 'form,item\n0,a\n1,b\n' });
  const property = fc.asyncProperty(bytes, async (content) => {
    const parts = ['items', 'forms', 'qMatrix', 'hierarchy', 'idealResponses'];
    const attempts = [
      readResponseContent(content),
      readResponseContent(content, definitionWithForms),
      ...parts.map((part) => readDefinitionContent({ qMatrix, [part]: content })),
    ];
    for (const { status, reason } of await Promise.allSettled(attempts)) {
      if (status === 'rejected') expect(reason).toBeInstanceOf(InputError);
    }
  });
  await fc.assert(property, { ...RUNS, numRuns: 400 });
});
