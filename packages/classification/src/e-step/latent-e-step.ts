import {
  type AdditiveStatistics,
  type Answers,
  EStepDriver,
  type EStepKernel,
  type EStepPartition,
} from '@itemwise/estimation';
import { addInto, clamp } from '@itemwise/numerics';
import { chooseThreadCount, getPartition } from '@itemwise/parallel';
import { type Control, reportProgressAndYield } from '@itemwise/schemas';
import { computeYieldInterval } from '../classifiers/assign';
import type { DiagnosticTest } from '../models/diagnostic-test';
import { LANE_COUNT } from './latent-blocks';
import { createLatentPass, type LatentPass } from './latent-pass';
import type { Pruning } from './pruned-pass';
import { createLatentValues, type LatentValues } from '../latent/latent-values';

/** Examinees per batch. */
const BATCH_SIZE = 8 * LANE_COUNT;
/** Minimum examinees × profiles, and minimum examinees, for a chunk to amortise the cost of a thread. */
const MIN_CHUNK_SIZE = { work: 3_000_000, examinees: 5000 };
const MAX_CHUNKS = 8;

export interface LatentWorkload {
  test: DiagnosticTest;
  answers: Answers;
  chunks: [first: number, end: number][];
}

export interface LatentRequest {
  /** The flat values of each mixture component. */
  components: Float64Array[];
  pruning: Pruning;
}

/** The parameters of one E-step, and one thread's buffers for expected counts. */
interface LatentInput {
  components: LatentValues[];
  counts: LatentValues[];
  pruning: Pruning;
}

/** The E-step over attribute profiles, for the examinees in [`first`, `end`). */
class LatentClassKernel implements EStepKernel<LatentInput, AdditiveStatistics> {
  constructor(
    private readonly pass: LatentPass,
    private readonly first: number,
    private readonly end: number,
  ) {}

  /** `flat` holds each component's expected counts in the layout of the values, followed by the log-likelihood. */
  async computeStatistics(
    { components, counts, pruning }: LatentInput,
    signal?: AbortSignal,
  ): Promise<AdditiveStatistics> {
    const { pass, end } = this;
    const batchesPerYield = computeYieldInterval(BATCH_SIZE * components.length * pass.operationsPerExaminee);
    pass.start(components, pruning);
    let logLikelihood = 0;
    for (let first = this.first, batchCount = 1; first < end; first += BATCH_SIZE, batchCount++) {
      if (batchCount % batchesPerYield === 0) await reportProgressAndYield({ signal }, '', 0);
      logLikelihood += pass.add(first, Math.min(end, first + BATCH_SIZE));
    }
    pass.finish(counts);
    const { length } = counts[0].flat;
    const flat = new Float64Array(counts.length * length + 1).fill(logLikelihood);
    counts.forEach((componentCounts, h) => flat.set(componentCounts.flat, h * length));
    return { flat };
  }
}

export interface LatentPartition extends EStepPartition<LatentRequest, LatentInput, AdditiveStatistics> {
  /** Number of distinct ideal response patterns. */
  patternCount: number;
}

/** Creates the kernels for the chunks assigned to one thread. They share one pass and its buffers. */
export function createLatentPartition({ test, answers, chunks }: LatentWorkload): LatentPartition {
  const pass = createLatentPass(test, answers);
  const buffers: { values: LatentValues; counts: LatentValues }[] = [];
  return {
    patternCount: pass.patternCount,
    kernels: chunks.map(([first, end]) => new LatentClassKernel(pass, first, end)),
    prepareInput({ components, pruning }) {
      components.forEach((flat, h) => {
        buffers[h] ??= { values: createLatentValues(test), counts: createLatentValues(test) };
        buffers[h].values.flat.set(flat);
      });
      const active = buffers.slice(0, components.length);
      return { components: active.map(({ values }) => values), counts: active.map(({ counts }) => counts), pruning };
    },
  };
}

/** Chunk boundaries depend on the data size only, so that results are independent of the thread count. */
function splitIntoChunks(examinees: number, profiles: number): LatentWorkload['chunks'] {
  const maxChunkCount = Math.min((examinees * profiles) / MIN_CHUNK_SIZE.work, examinees / MIN_CHUNK_SIZE.examinees);
  const count = 2 ** Math.floor(Math.log2(clamp(maxChunkCount, 1, MAX_CHUNKS)));
  const getBoundary = (chunk: number): number =>
    Math.min(examinees, BATCH_SIZE * Math.ceil((chunk * examinees) / count / BATCH_SIZE));
  return Array.from({ length: count }, (_, chunk) => [getBoundary(chunk), getBoundary(chunk + 1)]);
}

/** Parallel latent class E-step. Chunks are summed in a fixed order, so results are independent of the thread count. */
export class LatentEStep implements Disposable {
  /** Number of distinct ideal response patterns. */
  patternCount = 0;
  private readonly driver: EStepDriver<LatentRequest, LatentInput, AdditiveStatistics>;

  constructor(
    test: DiagnosticTest,
    answers: Answers,
    private readonly control: Control,
  ) {
    const chunks = splitIntoChunks(answers.examineeForms.length, test.space.count);
    const threads = chooseThreadCount(chunks.length, control.threads);
    const [localWorkload, ...remoteWorkloads] = Array.from({ length: threads }, (_, thread) => ({
      test,
      answers,
      chunks: getPartition(chunks, thread, threads),
    }));
    this.driver = new EStepDriver('latent-e-step', remoteWorkloads, () => {
      const partition = createLatentPartition(localWorkload);
      this.patternCount = partition.patternCount;
      return partition;
    });
  }

  /** Returns the flat expected counts of each component, and their sum. */
  async run(
    components: LatentValues[],
    pruning: Pruning,
  ): Promise<{ componentCounts: Float64Array[]; counts: Float64Array; logLikelihood: number }> {
    const request = { components: components.map(({ flat }) => flat), pruning };
    const { flat } = await this.driver.run(request, this.control.signal);
    const counts = new Float64Array(components[0].flat.length);
    const componentCounts = components.map((_, h) => flat.subarray(h * counts.length, (h + 1) * counts.length));
    for (const addend of componentCounts) addInto(counts, addend);
    return { componentCounts, counts, logLikelihood: flat[flat.length - 1] };
  }

  [Symbol.dispose](): void {
    this.driver[Symbol.dispose]();
  }
}
