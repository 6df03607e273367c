import type { DefinitionPart, Responses } from '@itemwise/responses';
import { type Control, InputError, parseInput, type TestDefinition, type TestDefinitionInput } from '@itemwise/schemas';
import type { z } from 'zod';
import { readFile } from './formats/read-file';
import { createTextDecoder } from './formats/text-decoder';
import { createResponsesParser, parseExport } from './importers/export-parser';
import { createExportReaders } from './importers/read-exports';
import { readDefinitionTables, type TableSource } from './layouts/definition/definition-tables';
import type { ResponsesDefinition } from './layouts/responses/responses-parser';
import type { TableParser } from './layouts/table-reader';
import { bundleSources, openSource, readPrefix, type Source } from './source';

export const MAX_JSON_BYTES = 256 * 1024 ** 2;

/** Reads separated text, an `.xlsx` workbook or a Parquet file with `parser`. */
export function readTable<Result>(source: Source, parser: TableParser<Result>, encoding?: string): Promise<Result> {
  return readFile(source, { parser, encoding }, {});
}

/** Reads and checks responses: a table, wide or long, or a vendor's export, which may be several files or a directory. */
export async function readResponses(
  source: Source | readonly Source[],
  definition: ResponsesDefinition = {},
  control: Control = {},
): Promise<Responses> {
  const parser = createResponsesParser(definition);
  const exportReaders = createExportReaders(definition, control, (recognized) => parseExport(recognized, definition));
  return readFile(await bundleSources(source), { ...exportReaders, parser }, control);
}

export type DefinitionSources = Partial<Record<DefinitionPart, Source>>;

/** Reads and checks a test's definition. The files replace the same parts of `base`, which may be a calibration. */
export async function readDefinition(sources: DefinitionSources, base?: TestDefinitionInput): Promise<TestDefinition> {
  const tables = Object.entries(sources).flatMap(([part, source]): [string, TableSource][] =>
    source === undefined ? [] : [[part, (parser) => readTable(source, parser, base?.encoding)]],
  );
  return readDefinitionTables(Object.fromEntries(tables), base);
}

export async function readJson<Schema extends z.ZodType>(source: Source, schema: Schema): Promise<z.output<Schema>> {
  const { name: file, readChunks } = await openSource(source, MAX_JSON_BYTES);
  const decode = createTextDecoder(file, { code: 'json-not-utf8' });
  const text = decode(await readPrefix(readChunks(), Infinity)) + decode();
  let value: unknown;
  try {
    value = JSON.parse(text);
  } catch (error) {
    throw new InputError({ file, code: 'json-syntax-error', parameters: { detail: (error as Error).message } });
  }
  return parseInput(schema, value, file);
}
