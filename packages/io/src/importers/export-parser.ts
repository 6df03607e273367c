import { checkDefinition, type Responses } from '@itemwise/responses';
import { InputError, renderMessage, type TestDefinition } from '@itemwise/schemas';
import { createLayoutParser, type ResponsesDefinition } from '../layouts/responses/responses-parser';
import { type TableParser, TableReader } from '../layouts/table-reader';
import { type ConvertedExport, convertExport } from './convert-export';
import { compareWithVendorPoints } from './points-check';
import { openTableExport, type RecognizedExport } from './registry';

/** Reads the converted table as any other, so that an export and its clean equivalent give the same result. */
export function parseConvertedExport(file: string, converted: ConvertedExport, input: ResponsesDefinition): Responses {
  const { names, rows, definition, columns } = converted;
  if (!definition.items) {
    const parameters = { questions: columns.slice(0, 20).map(({ question }) => question.name) };
    throw new InputError({ file, code: 'export-no-key', parameters });
  }
  const reader = new TableReader(createLayoutParser({ ...input, ...definition }, true), { file, inMemory: true });
  reader.push(names, 1);
  for (const { cells, line } of rows) reader.push(cells, line);
  const responses = reader.finish();
  const notes = [...converted.notes, ...compareWithVendorPoints(converted, responses)].map(renderMessage);
  const exported = { definition, idName: converted.idName };
  return { ...responses, notes: [...notes, ...(responses.notes ?? [])], exported };
}

/** Without declared items, a later batch is read with the items of the earlier ones. */
function getStatedDefinition(input: ResponsesDefinition): TestDefinition {
  const definition = checkDefinition(input);
  const earlierItems = input.batch?.earlierItems ?? [];
  if (definition.items || earlierItems.length === 0) return definition;
  const items = earlierItems.map((item) => (item.format === 'scored' ? { ...item, scores: undefined } : item));
  return { ...definition, items };
}

export function parseExport(recognized: RecognizedExport, input: ResponsesDefinition): Responses {
  const isLaterBatch = Boolean(input.batch?.earlierItems?.length);
  return parseConvertedExport(
    recognized.file,
    convertExport(recognized, getStatedDefinition(input), isLaterBatch),
    input,
  );
}

/** Creates a parser for a vendor's export, or else for responses in the wide, long or answer-string layout. */
export function createResponsesParser(input: ResponsesDefinition = {}): TableParser<Responses> {
  return {
    ...createLayoutParser(input),
    openRawTable(rows, { file }) {
      const consumer = openTableExport(file, rows, getStatedDefinition(input));
      return consumer && { consumeRow: consumer.consumeRow, finish: () => parseExport(consumer.finish(), input) };
    },
  };
}
