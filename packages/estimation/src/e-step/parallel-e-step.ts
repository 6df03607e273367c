import type { ItemModel } from '@itemwise/model';
import { chooseThreadCount, getPartition } from '@itemwise/parallel';
import type { Item, ModelSettings } from '@itemwise/schemas';
import type { Answers } from './answers';
import { EStepDriver } from './driver';
import { EStep, type EStepRequest, splitIntoChunks } from './e-step';
import type { Expectations, TabulatedItems } from './expectations';

export interface EStepThreadData {
  chunks: Answers[];
  models: { item: Item; settings: ModelSettings }[];
}

/** A worker thread takes about 150 ms to start and warm up, which exceeds the saving on fewer cells than these. */
const MIN_CELLS_PER_THREAD = { tables: 4_000_000, statistic: 15_000_000 };

/**
 * Copies a chunk, with only its own cells, to a SharedArrayBuffer. Transferring a buffer instead would make V8 check
 * every typed array in the process for detachment from then on.
 */
function copyToSharedMemory({
  forms,
  examineeForms,
  offsets,
  cells,
  weights,
  priors,
  omissionWeights,
}: Answers): Answers {
  const first = offsets[0];
  const end = offsets[examineeForms.length];
  const sharedCells = new Uint16Array(new SharedArrayBuffer(2 * (end - first)));
  sharedCells.set(cells.subarray(first, end));
  return {
    forms,
    examineeForms: examineeForms.slice(),
    offsets: offsets.map((offset) => offset - first),
    cells: sharedCells,
    weights: weights?.slice(),
    priors: priors && { ...priors, examineePriors: priors.examineePriors.slice() },
    omissionWeights,
  };
}

/** Starts the item response E-step on as many threads as the data size justifies, up to `maxThreads`. */
export function startParallelEStep(
  answers: Answers,
  models: readonly ItemModel[],
  maxThreads?: number,
): EStepDriver<EStepRequest, TabulatedItems, Expectations> {
  const chunks = splitIntoChunks(answers);
  const minCellsPerThread = MIN_CELLS_PER_THREAD[models.every(({ logLinear }) => logLinear) ? 'statistic' : 'tables'];
  const threadCount = chooseThreadCount(
    Math.min(chunks.length, Math.floor(answers.cells.length / minCellsPerThread)),
    maxThreads,
  );
  const remoteWorkerData = Array.from({ length: threadCount - 1 }, (_, workerIndex): EStepThreadData => ({
    chunks: getPartition(chunks, workerIndex + 1, threadCount).map(copyToSharedMemory),
    models: models.map(({ item, settings }) => ({ item, settings })),
  }));
  return new EStepDriver('e-step', remoteWorkerData, () => new EStep(getPartition(chunks, 0, threadCount), models));
}
