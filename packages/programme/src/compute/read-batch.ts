import { createHash } from 'node:crypto';
import { buildRoster, hashResponses, type RosterBucket } from '@itemwise/database';
import { checkSamplingColumns } from '@itemwise/estimation';
import { checkResponses, readResponses, type ResponsesDefinition } from '@itemwise/io';
import {
  computeSamplingWeights,
  getCarriedColumn,
  getCategoryLabels,
  getDeclaredItems,
  type Responses,
} from '@itemwise/responses';
import {
  type AssessmentDefinition,
  type Control,
  type FaultInput,
  InputError,
  listReplicateColumns,
  type ResponseRecord,
} from '@itemwise/schemas';
import { listItemDeclarations, listRequiredColumns } from '../assessments/definitions';
import { listItemFaults, listScoreFaults, type WindowContents } from './check-batch';
import { getReadingSettings } from './conform-responses';
import { packBatch, type PackedBatch } from './pack-batch';
import { addSkippedItems, MIN_RECORDS_WITH_EVERY_ITEM, removeAbsentFields } from './records';
import { readSpooledRecords } from './spooled-records';

/** A local file, in-memory records or a file from `extractRecords`, with the name that the client gave. */
export type BatchSource = { name: string } & (
  { path: string } | { records: ResponseRecord[] } | { recordsPath: string }
);

export interface BatchInput {
  source: BatchSource;
  definition: AssessmentDefinition;
  correction: boolean;
  contents: WindowContents;
  /** The number after which records without ids are numbered. */
  lastRowNumber: number;
  /** Whether the batch is analysed at once, so that its definition cannot be revised first. */
  isWholeAnalysis?: boolean;
}

/** The examinees are listed even if there are faults, so that the window's roster can add its own. */
export interface BatchReading {
  faults: FaultInput[];
  roster: RosterBucket[];
  /** By row in the batch. */
  lines: Uint32Array;
  /** Whether the ids are `lastRowNumber` + 1 and so on, or row numbers of a file. */
  idSource: 'column' | 'window' | 'file';
  /** The header of the column that held the ids. */
  idName?: string;
  /** For a vendor's export, the definition that it was read with. */
  exported?: Responses['exported'];
  batch?: PackedBatch;
  /** For a correction, the cells that it holds. A carried value that it does not hold is null. */
  patch?: ResponsePatch;
}

export interface ResponsePatch {
  responses: Responses;
  carried: Map<string, (string | null)[]>;
}

/** The digest excludes keys, so that a duplicate batch is recognised after an adjudication. It is a stored format. */
function computeDigest(responses: Responses): string {
  const header = [
    responses.items.map((item) => [item.name, getCategoryLabels(item)]),
    [...responses.carried.keys()],
    false,
  ];
  const hash = createHash('sha256').update(JSON.stringify(header));
  hashResponses(responses, hash);
  return hash.digest('hex');
}

class BatchReader {
  readonly faults: FaultInput[] = [];
  readonly ids: string[] = [];
  readonly lines: number[] = [];
  hasIdColumn = true;
  idName?: string;
  headerLine = 1;

  constructor(private readonly input: BatchInput) {}

  /** Returns undefined, and adds to `faults`, if the responses cannot be read. */
  async read(records: ResponseRecord[] = [], control: Control = {}): Promise<Responses | undefined> {
    const { source, definition, correction, contents } = this.input;
    const options = this.createOptions();
    try {
      if ('path' in source) return await readResponses(source.path, options, control);
      return checkResponses(correction ? records : addSkippedItems(records, definition, contents), options);
    } catch (error) {
      if (!(error instanceof InputError)) throw error;
      this.faults.push(...error.faults);
      return undefined;
    }
  }

  private createOptions(): ResponsesDefinition {
    const { definition, correction, contents } = this.input;
    const idName = definition.id ?? 'id';
    const batch: ResponsesDefinition['batch'] = {
      partial: correction,
      defersForms: !this.input.isWholeAnalysis,
      earlierItems: contents.items,
      onExaminee: (id, line) => {
        this.ids.push(id);
        this.lines.push(line);
      },
      onHeader: ({ line, names, faults, findColumn }, idColumn) => {
        this.hasIdColumn = idColumn >= 0;
        this.idName = names[idColumn] || undefined;
        this.headerLine = line;
        // Row numbers and unheaded row names depend on the file, so they identify no examinee.
        if (correction && this.idName === undefined)
          faults.addAndThrow({ code: 'correction-needs-id-column', parameters: { column: idName }, line });
        for (const name of correction ? [] : listRequiredColumns(definition)) {
          if (findColumn(name) < 0)
            faults.add({ code: 'carried-column-missing', parameters: { name, availableNames: names }, line });
        }
      },
    };
    const carried = [...listRequiredColumns(definition), ...(definition.visibleColumns ?? []), ...contents.carried];
    if (!correction) return { ...definition, carried, replicateWeights: definition.survey?.replicateWeights, batch };
    const items = listItemDeclarations(definition, contents.items);
    const { missing, id, encoding, format, columnRoles } = definition;
    // A scrambled form's cells can be interpreted only with the form.
    const forms = definition.forms?.some(({ printed }) => printed) ? definition.forms : undefined;
    return { items, forms, missing, id, encoding, format, columnRoles, carried, batch };
  }
}

/** Lists the columns that may be misspelt items: those that the window lacks, in a correction that lacks items. */
function listUnknownColumnFaults({ items, carried }: Responses, { contents }: BatchInput, line: number): FaultInput[] {
  const knownNames = new Set(contents.carried.map((name) => name.toLowerCase()));
  if (items.length >= contents.items.length) return [];
  return [...carried.keys()]
    .filter((name) => !knownNames.has(name.toLowerCase()))
    .map((name) => ({ code: 'item-not-in-window', parameters: { item: name }, line, column: name }));
}

function listColumnFaults(responses: Responses, { definition, contents }: BatchInput): FaultInput[] {
  const { survey, calibration } = definition;
  const replicateColumns = listReplicateColumns(contents.carried, survey?.replicateWeights);
  try {
    for (const column of [...listRequiredColumns(definition), ...replicateColumns]) getCarriedColumn(responses, column);
    computeSamplingWeights(responses, calibration.weight);
    checkSamplingColumns(responses, { ...survey, weight: calibration.weight });
    return [];
  } catch (error) {
    if (error instanceof InputError) return error.faults;
    throw error;
  }
}

async function loadRecords(source: BatchSource): Promise<ResponseRecord[] | undefined> {
  if ('recordsPath' in source) return readSpooledRecords(source.recordsPath);
  return 'records' in source ? source.records : undefined;
}

export async function readBatch(input: BatchInput, control: Control = {}): Promise<BatchReading> {
  const { source, definition, correction, contents, lastRowNumber } = input;
  const reader = new BatchReader(input);
  const records = await loadRecords(source);
  const responses = await reader.read(records, control);
  const { faults, lines, hasIdColumn, headerLine } = reader;
  const isSingle = reader.ids.length === 1;
  const idSource = hasIdColumn ? 'column' : records || isSingle ? 'window' : 'file';
  const ids = idSource === 'window' ? reader.ids.map((_, i) => String(lastRowNumber + i + 1)) : reader.ids;
  const reading: BatchReading = { faults, roster: buildRoster(ids), lines: Uint32Array.from(lines), idSource };
  if (!responses) return reading;

  const { exported } = responses;
  // A vendor's points are never codes, so they are checked only against a calibration.
  faults.push(...listScoreFaults(responses, lines, definition, exported ? { ...contents, examinees: 0 } : contents));
  if (correction) {
    if (!exported) faults.push(...listUnknownColumnFaults(responses, input, headerLine));
    return {
      ...reading,
      patch: removeAbsentFields({ ...responses, reading: getReadingSettings(definition) }, records),
    };
  }
  const infersItems = !getDeclaredItems(definition);
  const omitsOtherItems = infersItems && records !== undefined && ids.length < MIN_RECORDS_WITH_EVERY_ITEM;
  faults.push(...listColumnFaults(responses, input));
  if (infersItems)
    faults.push(
      ...listItemFaults(responses, contents, omitsOtherItems).map((fault) => ({ ...fault, line: headerLine })),
    );
  const batch = packBatch({ ...responses, ids }, contents.items);
  if (omitsOtherItems) batch.layout.omitsOtherItems = true;
  // Two examinees can give the same answers, so one without an id is never a duplicate.
  if (hasIdColumn || !isSingle) batch.digest = computeDigest(responses);
  return { ...reading, batch, exported, idName: exported ? exported.idName : reader.idName };
}
