import type { ItemModel } from '@itemwise/model';
import { addInto } from '@itemwise/numerics';
import { chooseThreadCount, getPartition } from '@itemwise/parallel';
import { type Answers, getChunkPriorIndex } from '../e-step/answers';
import { EStepDriver } from '../e-step/driver';
import { splitIntoChunks } from '../e-step/e-step';
import { createExpectations, type Expectations } from '../e-step/expectations';
import type { ItemTable } from '../e-step/item-table';
import type { AdditiveStatistics, EStepKernel, EStepPartition } from '../e-step/kernel';
import { distributeOmissions } from '../e-step/omission-category';
import type { QuadratureGrid } from '../e-step/quadrature-grid';
import { type DomainAnswers, splitByDomain } from './domain-answers';
import { createDomainLikelihoods, tabulateItems } from './domain-tables';
import { ExpectationPropagation } from './expectation-propagation';
import { LatentStatistics } from './latent-statistics';

/** A population's prior. `covariance` is row-major. */
export interface DomainPrior {
  mean: Float64Array;
  covariance: Float64Array;
}

/** The parameters of one E-step: each item's values on its domain's standard scale, and each population's prior. */
interface DomainEStepRequest {
  values: readonly Float64Array[];
  grid: QuadratureGrid;
  priors: readonly DomainPrior[];
}

/** Examinees with the same prior. */
interface DomainChunk {
  domains: DomainAnswers[];
  weights: Float64Array | undefined;
  priorIndex: number;
}

export interface DomainThreadData {
  chunks: DomainChunk[];
  models: Pick<ItemModel, 'item' | 'settings'>[];
  omissionWeights: Answers['omissionWeights'];
}

interface DomainEStepInput extends DomainEStepRequest {
  tables: readonly ItemTable[];
}

/** A worker thread takes about 150 ms to start and warm up, which exceeds the saving on fewer sites than this. */
const MIN_SITES_PER_THREAD = 60_000;

/** The E-step for one chunk. Its `flat` statistics are those of `Expectations`, followed by each population's `LatentStatistics`. */
class DomainKernel implements EStepKernel<DomainEStepInput, AdditiveStatistics> {
  /** Each examinee's cavities from the previous E-step. Sites change little with them, so one sweep then suffices. */
  private cavities: Float64Array | undefined;

  constructor(
    private readonly chunk: DomainChunk,
    private readonly models: readonly ItemModel[],
    private readonly omissionWeights: Answers['omissionWeights'],
  ) {}

  computeStatistics({ tables, grid, priors }: DomainEStepInput): AdditiveStatistics {
    const { models } = this;
    const { domains, weights, priorIndex } = this.chunk;
    const size = domains.length;
    const examineeCount = domains[0].examineeSets.length;
    const { mean, covariance } = priors[priorIndex];
    const likelihoods = createDomainLikelihoods(domains, tables, grid);
    const posterior = new ExpectationPropagation(likelihoods, covariance, grid.spacing);
    const latent = new LatentStatistics(size);
    const hasCavities = this.cavities !== undefined;
    const cavities = (this.cavities ??= new Float64Array(2 * size * examineeCount));
    let logLikelihood = 0;
    for (let i = 0; i < examineeCount; i++) {
      const weight = weights ? weights[i] : 1;
      if (weight === 0 || !posterior.selectExaminee(i, mean)) continue;
      if (hasCavities) posterior.restoreSites(cavities, 2 * size * i);
      else posterior.runSweep();
      posterior.runSweep(cavities, 2 * size * i);
      logLikelihood += weight * posterior.logLikelihood;
      latent.addPosterior(posterior, weight);
      for (let d = 0; d < size; d++) if (posterior.isAnswered[d] === 1) likelihoods[d].accumulate(weight);
    }

    const expectations = createExpectations(models, grid);
    expectations.logLikelihood[0] = logLikelihood;
    domains.forEach(({ items, joint }, d) => {
      const shapes = items.map((j, k) => ({ ...models[j], categories: joint.categoryCounts[k] }));
      const result = createExpectations(shapes, grid);
      likelihoods[d].writeExpectations(result);
      addInto(expectations.examinees, result.examinees);
      items.forEach((j, k) => distributeOmissions(expectations.items[j], result.items[k], this.omissionWeights?.[j]));
    });
    const flat = new Float64Array(expectations.flat.length + priors.length * latent.flat.length);
    flat.set(expectations.flat);
    flat.set(latent.flat, expectations.flat.length + priorIndex * latent.flat.length);
    return { flat };
  }
}

export function createDomainPartition(
  { chunks, omissionWeights }: Omit<DomainThreadData, 'models'>,
  models: readonly ItemModel[],
): EStepPartition<DomainEStepRequest, DomainEStepInput, AdditiveStatistics> {
  return {
    kernels: chunks.map((chunk) => new DomainKernel(chunk, models, omissionWeights)),
    prepareInput(request) {
      const items = models.map((model, j) => ({ model, values: request.values[j] }));
      return { ...request, tables: tabulateItems(items, omissionWeights, request.grid) };
    },
  };
}

/** The E-step of the domain model, on as many threads as the data size justifies, up to `maxThreads`. */
export class DomainEStep implements Disposable {
  private readonly driver: EStepDriver<DomainEStepRequest, DomainEStepInput, AdditiveStatistics>;

  constructor(
    answers: Answers,
    private readonly models: readonly ItemModel[],
    domainItems: readonly (readonly number[])[],
    maxThreads?: number,
  ) {
    const { omissionWeights } = answers;
    const chunks = splitIntoChunks(answers).map((chunk): DomainChunk => ({
      domains: splitByDomain(chunk, models, domainItems),
      weights: chunk.weights?.slice(),
      priorIndex: getChunkPriorIndex(chunk),
    }));
    const siteCount = answers.examineeForms.length * domainItems.length;
    const threadCount = chooseThreadCount(
      Math.min(chunks.length, Math.floor(siteCount / MIN_SITES_PER_THREAD)),
      maxThreads,
    );
    const remoteWorkerData = Array.from({ length: threadCount - 1 }, (_, workerIndex): DomainThreadData => ({
      chunks: getPartition(chunks, workerIndex + 1, threadCount),
      models: models.map(({ item, settings }) => ({ item, settings })),
      omissionWeights,
    }));
    this.driver = new EStepDriver('domain-e-step', remoteWorkerData, () =>
      createDomainPartition({ chunks: getPartition(chunks, 0, threadCount), omissionWeights }, models),
    );
  }

  /** `expectations.examinees` counts an examinee once for each domain that they answered. */
  async run(request: DomainEStepRequest): Promise<{ expectations: Expectations; latent: LatentStatistics[] }> {
    const { flat } = await this.driver.run(request);
    const expectations = createExpectations(this.models, request.grid);
    const latent = request.priors.map(({ mean }) => new LatentStatistics(mean.length));
    let offset = 0;
    for (const part of [expectations, ...latent]) {
      part.flat.set(flat.subarray(offset, offset + part.flat.length));
      offset += part.flat.length;
    }
    return { expectations, latent };
  }

  [Symbol.dispose](): void {
    this.driver[Symbol.dispose]();
  }
}
