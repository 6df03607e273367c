import { checkDefinition } from '@itemwise/responses';
import {
  type Control,
  InputError,
  type Outputs,
  type RenderedMessage,
  renderMessage,
  type TestDefinition,
  type TestDefinitionInput,
} from '@itemwise/schemas';
import type { Archive } from '../formats/archive';
import { type FileReaders, readFile } from '../formats/read-file';
import { identifyUnknownTable } from '../layouts/responses/unknown-exports';
import { bundleSources, type Source } from '../source';
import { convertExport } from './convert-export';
import { createExportOutputs } from './export-outputs';
import { parseConvertedExport } from './export-parser';
import { findTextImporter, mergeExports, openTableExport, type RecognizedExport } from './registry';

/** An archive's result documents if it has any, and otherwise its tables. */
function listExportPaths({ paths }: Archive): string[] {
  const visible = paths.filter((path) => !/(^|\/)(\.|__MACOSX|imsmanifest\.xml$)/.test(path));
  const documents = visible.filter((path) => /\.xml$/i.test(path));
  return documents.length > 0 ? documents : visible.filter((path) => /\.(csv|tsv|txt|xlsx)$/i.test(path));
}

/** Readers that accept only a vendor's export. */
function createSingleFileReaders<Result>(
  definition: TestDefinition,
  convert: (recognized: RecognizedExport) => Result,
): FileReaders<Result> {
  return {
    encoding: definition.encoding,
    parser: {
      expectedHeaders: [],
      openRawTable(rows, { file }) {
        const consumer = openTableExport(file, rows, { format: definition.format });
        return consumer && { consumeRow: consumer.consumeRow, finish: () => convert(consumer.finish()) };
      },
      open(header) {
        const kind = identifyUnknownTable(header, [...header.names.keys()]) ?? 'plain';
        return header.faults.addAndThrow({ code: 'layout-unknown-table', parameters: { kind } });
      },
    },
    findDocumentReader(file, prefix) {
      const importer = findTextImporter(prefix, definition);
      return (
        importer &&
        ((text) => convert({ file, format: importer.format, content: importer.readDocument({ file, text }) }))
      );
    },
  };
}

/** Readers for an export in one file or in an archive, which pass it to `convert`. */
export function createExportReaders<Result>(
  input: TestDefinitionInput,
  control: Control,
  convert: (recognized: RecognizedExport) => Result,
): FileReaders<Result> {
  const definition = checkDefinition(input);
  async function readArchive(file: string, archive: Archive): Promise<Result> {
    if (archive.paths.includes('mimetype') || archive.paths.includes('[Content_Types].xml'))
      throw new InputError({ file, code: 'file-kind-unsupported', parameters: { kind: 'office' } });
    const readers = createSingleFileReaders(definition, (recognized) => recognized);
    const exports: RecognizedExport[] = [];
    for (const path of listExportPaths(archive))
      exports.push(await readFile({ name: `${file}/${path}`, bytes: await archive.readBytes(path) }, readers, control));
    if (exports.length === 0) throw new InputError({ file, code: 'xlsx-unreadable' });
    return convert(mergeExports(file, exports));
  }
  return { ...createSingleFileReaders(definition, convert), readArchive };
}

export interface ImportResult {
  /** `responses.csv`, and `items.csv` and `forms.csv` where the export gives them. */
  outputs: Outputs;
  /** What was taken for what. */
  notes: RenderedMessage[];
}

/** Converts a vendor's export, which may be several files or a directory, to the standard tables. */
export async function importResponses(
  source: Source | readonly Source[],
  settings: Pick<TestDefinitionInput, 'format' | 'encoding' | 'id'> = {},
  control: Control = {},
): Promise<ImportResult> {
  const readers = createExportReaders(settings, control, (recognized): ImportResult => {
    const converted = convertExport(recognized, checkDefinition(settings));
    if (!converted.definition.items)
      return { outputs: createExportOutputs(converted), notes: converted.notes.map(renderMessage) };
    const { items, notes = [] } = parseConvertedExport(recognized.file, converted, settings);
    // The observed scores are declared, so that the written table passes the checks for missing codes.
    const declared = items.map((item) =>
      item.format === 'scored' && item.scores.length === 0 ? { ...item, scores: undefined } : item,
    );
    return {
      outputs: createExportOutputs({ ...converted, definition: { ...converted.definition, items: declared } }),
      notes,
    };
  });
  return readFile(await bundleSources(source), readers, control);
}
