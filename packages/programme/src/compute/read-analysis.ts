import type { AssessmentDefinition, Control } from '@itemwise/schemas';
import { checkAssessmentDefinition } from '../assessments/definitions';
import type { PreparedBatch } from '../batches/prepare-batch';
import { createBatchError } from './check-batch';
import { type BatchSource, readBatch } from './read-batch';

export interface AnalysisInput {
  definition: AssessmentDefinition;
  source: BatchSource;
}

export interface AnalysisReading {
  batch: PreparedBatch;
  /** With the items and forms of a vendor's export. */
  definition: AssessmentDefinition;
  idName?: string;
  isExport: boolean;
}

/** Reads the only batch of an analysis. Throws an `InputError` with all its faults. */
export async function readAnalysis(input: AnalysisInput, control: Control): Promise<AnalysisReading> {
  const { source } = input;
  const definition = checkAssessmentDefinition(input.definition);
  const contents = { examinees: 0, items: [], carried: [] };
  const { batch, faults, roster, exported, idName } = await readBatch(
    { source, definition, correction: false, contents, lastRowNumber: 0, isWholeAnalysis: true },
    control,
  );
  if (!batch || faults.length > 0) throw createBatchError(source.name, faults);
  return {
    batch: { ...batch, name: source.name, correction: false, roster, replaces: [] },
    definition: { ...definition, ...exported?.definition },
    idName,
    isExport: exported !== undefined,
  };
}
