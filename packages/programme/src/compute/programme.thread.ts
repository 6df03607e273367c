import { checkDiagnosisDefinition } from '@itemwise/classification';
import { readDefinition } from '@itemwise/io';
import { serveTasks } from '@itemwise/parallel';
import { type Control, InputError } from '@itemwise/schemas';
import { readUserFile } from '../access/user-file';
import { findAssemblyFault } from './assemble-responses';
import { calibrateWindow, planSampling, sampleChain } from './calibrate-window';
import { finishRun } from './finish-run';
import { describeItemBank, readItemBank, writeItemBank } from './item-bank';
import { mergeCorrection } from './merge-correction';
import { readAnalysis } from './read-analysis';
import { readBatch } from './read-batch';
import { scoreRecord } from './score-record';
import { scoreShard } from './score-shard';
import { extractRecords } from './spooled-records';
import { design, simulateAbilities, simulateProfiles } from './test-planning';
import type { ComputationReply, ComputationRequest } from './computation-pool';

const computations = {
  extractRecords,
  readBatch,
  readAnalysis,
  readDefinition: (input: Parameters<typeof readDefinition>) => readDefinition(...input),
  readUserFile,
  checkDiagnosisDefinition,
  scoreRecord,
  mergeCorrection,
  findAssemblyFault,
  planSampling,
  sampleChain,
  calibrateWindow,
  scoreShard,
  finishRun,
  describeItemBank,
  readItemBank,
  writeItemBank,
  design,
  simulateAbilities,
  simulateProfiles,
};

export type Computations = typeof computations;

/** A nested thread reached its heap limit, or the allocator refused a buffer, for which V8's error has no code. */
function isOutOfMemory(error: NodeJS.ErrnoException): boolean {
  if (error.code === 'ERR_WORKER_OUT_OF_MEMORY' || error.code === 'ERR_MEMORY_ALLOCATION_FAILED') return true;
  return error instanceof RangeError && /allocation failed|could not allocate memory/i.test(error.message);
}

async function runComputation(
  { name, input }: ComputationRequest,
  control: Control,
  chunks: AsyncIterable<unknown>,
): Promise<ComputationReply> {
  const computation = computations[name] as (input: unknown, control: Control, chunks: unknown) => Promise<unknown>;
  try {
    return { output: await computation(input, control, chunks) };
  } catch (error) {
    if (error instanceof InputError) return { faults: error.faults };
    if (error instanceof Error && isOutOfMemory(error)) return { isOutOfMemory: true };
    throw error;
  }
}

serveTasks(runComputation);
