import { type Answers, getChunkPriorIndex } from './answers';
import { createExpectations, type Expectations, type ItemShape, type TabulatedItems } from './expectations';
import { joinResponses } from './joint-responses';
import type { EStepKernel } from './kernel';
import { distributeOmissions } from './omission-category';
import { addPosteriorMoments } from './grid-posterior';
import { createNormalPrior } from './quadrature-grid';
import { StatisticKernel } from './statistic-kernel';
import { TableKernel, type TableWorkspace } from './table-kernel';

/** With fewer examinees per form, computing each form's normalising constant costs more than the sufficient statistic saves. */
const MIN_EXAMINEES_PER_FORM = 20;

/** The E-step for one chunk, by the fastest kernel that applies, with the chunk's prior and its omission categories. */
export class ChunkKernel implements EStepKernel<TabulatedItems, Expectations> {
  private readonly kernel: StatisticKernel | TableKernel;
  private readonly priorIndex: number;
  private readonly omissionWeights: Answers['omissionWeights'];
  /** `models`, with any omission categories counted. */
  private readonly shapes: ItemShape[];

  constructor(chunk: Answers, models: readonly ItemShape[], workspace: TableWorkspace) {
    this.priorIndex = getChunkPriorIndex(chunk);
    this.omissionWeights = chunk.omissionWeights;
    this.shapes = models.map(({ logLinear, logConcave, categories }, j) => ({
      logLinear,
      logConcave,
      categories: chunk.omissionWeights?.[j] ? categories + 1 : categories,
    }));
    const joint = joinResponses(
      chunk,
      this.shapes.map(({ categories }) => categories),
    );
    const useStatistic =
      models.every(({ logLinear }) => logLinear) &&
      chunk.forms.length * MIN_EXAMINEES_PER_FORM <= chunk.examineeForms.length;
    this.kernel = useStatistic ? new StatisticKernel(chunk, joint) : new TableKernel(joint, chunk.weights, workspace);
  }

  /** `input.tables` must include the omission categories. The result has only the categories of `input.models`. */
  computeStatistics(input: TabulatedItems): Expectations {
    const { priorIndex, omissionWeights } = this;
    const { models, grid, populations } = input;
    const chunkGrid = { ...grid, ...createNormalPrior(grid, populations[priorIndex]) };
    const result = this.kernel.computeStatistics({ ...input, models: this.shapes, grid: chunkGrid });
    const mass = { weights: result.examinees, first: 0, end: grid.nodes.length, total: 1 };
    addPosteriorMoments(result.moments, priorIndex, mass, grid.nodes, 1);
    if (!omissionWeights) return result;
    const expectations = createExpectations(models, grid, populations.length);
    for (const field of ['logLikelihood', 'examinees', 'moments'] as const) expectations[field].set(result[field]);
    expectations.items.forEach((item, j) => distributeOmissions(item, result.items[j], omissionWeights[j]));
    return expectations;
  }
}
