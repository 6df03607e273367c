import type { ItemModel } from '@itemwise/model';
import { addInto, sortIndicesByKey } from '@itemwise/numerics';
import type { Population } from '@itemwise/schemas';
import type { QuadratureGrid } from './quadrature-grid';
import { type ItemTable, tabulateItem } from './item-table';
import { type Answers, listPopulations, selectAnswers, sliceAnswers } from './answers';
import { ChunkKernel } from './chunk-kernel';
import type { Expectations, TabulatedItems } from './expectations';
import type { EStepPartition } from './kernel';
import { appendOmissionCategories } from './omission-category';
import { TableWorkspace } from './table-kernel';

const CELLS_PER_CHUNK = 2_000_000;

function splitBySize(answers: Answers): Answers[] {
  const examineeCount = answers.examineeForms.length;
  const minChunkCount = Math.ceil((answers.offsets[examineeCount] - answers.offsets[0]) / CELLS_PER_CHUNK);
  const chunkCount = minChunkCount > 1 ? minChunkCount + (minChunkCount % 2) : 1;
  const getChunkStart = (chunk: number): number => Math.round((chunk * examineeCount) / chunkCount);
  return Array.from({ length: chunkCount }, (_, chunk) =>
    sliceAnswers(answers, getChunkStart(chunk), getChunkStart(chunk + 1)),
  );
}

/** Splits examinees into chunks of bounded work, each with one prior. The result is independent of the thread count. */
export function splitIntoChunks(answers: Answers): Answers[] {
  if (!answers.priors) return splitBySize(answers);
  const { examineePriors, populations } = answers.priors;
  const { order, starts } = sortIndicesByKey(examineePriors, populations.length);
  return populations.flatMap((_, g) =>
    starts[g] < starts[g + 1] ? splitBySize(selectAnswers(answers, order.subarray(starts[g], starts[g + 1]))) : [],
  );
}

/** The parameters of one E-step: each item's values on the standard scale, and the grid. */
export interface EStepRequest {
  values: readonly Float64Array[];
  grid: QuadratureGrid;
  /** Overrides `priors.populations` of the answers. */
  populations?: readonly Population[];
}

/** The item response E-step, on one thread and at least one chunk. `OMITTED` and `INVALID` cells are ignored. */
export class EStep implements EStepPartition<EStepRequest, TabulatedItems, Expectations> {
  /** The item tables of the last run, without omission categories. The next run overwrites them. */
  tables: ItemTable[] = [];
  readonly kernels: readonly ChunkKernel[];
  private readonly populations: readonly Population[];
  private readonly omissionWeights: Answers['omissionWeights'];

  constructor(
    chunks: readonly Answers[],
    private readonly models: readonly ItemModel[],
  ) {
    const workspace = new TableWorkspace();
    this.kernels = chunks.map((chunk) => new ChunkKernel(chunk, models, workspace));
    this.populations = listPopulations(chunks[0]);
    this.omissionWeights = chunks[0].omissionWeights;
  }

  prepareInput({ values, grid, populations = this.populations }: EStepRequest): TabulatedItems {
    const { models } = this;
    this.tables = models.map((model, j) => tabulateItem({ model, values: values[j] }, grid, this.tables[j]));
    return { models, tables: appendOmissionCategories(this.tables, this.omissionWeights, grid), grid, populations };
  }

  /** Runs all chunks synchronously, as the gradient evaluations of MCMC require. */
  run(values: readonly Float64Array[], grid: QuadratureGrid): Expectations {
    const { kernels } = this;
    const input = this.prepareInput({ values, grid });
    const total = kernels[0].computeStatistics(input);
    for (let k = 1; k < kernels.length; k++) addInto(total.flat, kernels[k].computeStatistics(input).flat);
    return total;
  }
}
