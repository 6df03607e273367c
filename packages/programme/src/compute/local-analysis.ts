// An analysis in one process: the computations of a run in order, without the database and the queue between them.
import { gunzipSync } from 'node:zlib';
import { checkDiagnosisDefinition } from '@itemwise/classification';
import { PART_ROWS, type ResultPart, unpackResults } from '@itemwise/database';
import { generateCsvChunks, type StreamedOutput } from '@itemwise/io';
import { getExamineeResult } from '@itemwise/pipeline';
import type {
  AssessmentDefinition,
  BatchPreview,
  Control,
  ExamineeResult,
  OutputTable,
  RunFlag,
  RunSummary,
} from '@itemwise/schemas';
import { checkRunSettings } from '../assessments/runnable-definition';
import type { StoredResponses } from '../batches/stored-responses';
import { requireFound } from '../context';
import { listTableBuilders, type TableBuilder } from '../results/result-tables';
import { type Artefacts, decodeJsonArtefact, FIT_FILE_PREFIX, RUN_FILE_PREFIX } from '../runs/artefacts';
import { calibrateWindow } from './calibrate-window';
import { finishRun } from './finish-run';
import { readAnalysis } from './read-analysis';
import { scoreShard } from './score-shard';

export interface AnalysisRequest {
  path: string;
  title: string;
  definition: AssessmentDefinition;
  /** Called once the file is read. `definition` has the items of a vendor's export. Throwing cancels the analysis. */
  onRead(notes: BatchPreview['notes'], definition: AssessmentDefinition): void;
}

/** What the API gives of a run that has succeeded. */
export interface AnalysisResult {
  converged: boolean;
  flags: RunFlag[];
  description: string;
  summary: RunSummary;
  files: Record<string, StreamedOutput>;
  listExaminees(): Promise<ExamineeResult[]>;
}

function createTableFile(buildTable: TableBuilder, parts: ResultPart[], summary: RunSummary): StreamedOutput {
  async function* generateTables(): AsyncGenerator<OutputTable> {
    for (const { bytes } of parts) yield buildTable(unpackResults(bytes), summary);
  }
  return { stream: async () => generateCsvChunks(generateTables()) };
}

function listArtefactFiles(artefacts: Artefacts, prefix: string): [string, StreamedOutput][] {
  return Object.entries(artefacts)
    .filter(([name]) => name.startsWith(prefix))
    .map(([name, bytes]) => [name.slice(prefix.length), { stream: async () => [gunzipSync(bytes)] }]);
}

async function readStoredResponses(
  { path, definition: statedDefinition, onRead }: AnalysisRequest,
  control: Control,
): Promise<{ definition: AssessmentDefinition; stored: StoredResponses }> {
  const source = { name: path, path };
  const { batch, definition } = await readAnalysis({ definition: statedDefinition, source }, control);
  onRead(batch.preview.notes, definition);
  const parts = batch.parts.map(({ bytes }) => ({ layout: 0, firstRow: 0, bytes }));
  return {
    definition: checkRunSettings(definition),
    stored: { layouts: [batch.layout], parts, from: 0, to: batch.examinees, replaced: [] },
  };
}

/** Gives the results of `submitAnalysis`, and stores nothing. `files` has no workbook. */
export async function runLocalAnalysis(request: AnalysisRequest, control: Control): Promise<AnalysisResult> {
  const { title } = request;
  const { definition, stored } = await readStoredResponses(request, control);
  if (definition.qMatrix) checkDiagnosisDefinition({ definition, settings: definition.diagnosis });
  const { artefacts, converged, flags } = await calibrateWindow(
    { stored, definition, earlier: [], earlierDiagnoses: [], unlinkedItems: [], isSelfAnchored: false },
    control,
  );
  const basis = {
    definition,
    floors: [],
    withheld: [],
    calibration: requireFound(decodeJsonArtefact(artefacts, 'calibration'), 'calibration'),
    model: decodeJsonArtefact(artefacts, 'diagnosis'),
  };
  const partIndices = Array.from({ length: Math.ceil(stored.to / PART_ROWS) }, (_, index) => index);
  const parts = await scoreShard({ basis, stored, partIndices }, control);
  const finishInput = {
    basis,
    stored: definition.survey && stored,
    holds: new Set<string>(),
    changes: null,
    fitDescription: decodeJsonArtefact(artefacts, 'fitDescription') ?? '',
    report: { title, review: decodeJsonArtefact(artefacts, 'review') },
  };
  const { summary, artefacts: runArtefacts } = await finishRun(finishInput, control, [parts]);
  return {
    converged,
    flags,
    description: decodeJsonArtefact(runArtefacts, 'description') ?? '',
    summary,
    files: Object.fromEntries([
      ...[...listTableBuilders(definition, summary)]
        .filter(([name]) => name.endsWith('.csv'))
        .map(([name, buildTable]) => [name, createTableFile(buildTable, parts, summary)]),
      ...listArtefactFiles(artefacts, FIT_FILE_PREFIX),
      ...listArtefactFiles(runArtefacts, RUN_FILE_PREFIX),
    ]),
    listExaminees: async () =>
      parts.flatMap(({ bytes }) => {
        const results = unpackResults(bytes);
        return Array.from(results.rows, (_, i) => getExamineeResult(results, i, summary.reporting));
      }),
  };
}
