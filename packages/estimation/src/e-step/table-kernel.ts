import { addInto, clamp, sortIndicesByKey } from '@itemwise/numerics';
import { BatchPosteriors, MAX_BATCH_SIZE, type PosteriorSegment } from './batch-posteriors';
import { addExpectedCounts, createExpectations, type Expectations, type TabulatedItems } from './expectations';
import type { EStepKernel } from './kernel';
import type { JointResponses } from './joint-responses';
import { sumOverAnswers } from './joint-sums';
import { getLaneOffset, LANE_COUNT, LaneBuffers } from './joint-table';
import type { LatentTables } from './table-posterior';

interface ExpectedCounts {
  logLikelihood: number;
  /** The expected number of examinees at each point. */
  examinees: Float64Array;
  /** For each item, `[q·C + c]` is the expected number of examinees at point q who responded in category c. */
  counts: Float64Array[];
}

/** Buffers that several kernels on one thread can share. */
export class TableWorkspace {
  readonly posteriors = new BatchPosteriors();
  /** For each examinee of the batch, the factor that converts posterior weights to expected counts. */
  readonly scales = new Float64Array(MAX_BATCH_SIZE);
  /** Expected counts, in the same layout as `JointTable`. */
  readonly counts = new LaneBuffers();
}

/** The number of bins in the counting sort by ability. */
const ABILITY_BIN_COUNT = 256;
const MIN_BATCH_SIZE = 16;
/** An examinee's expected count on a group of points is skipped below this. */
const MIN_EXPECTED_COUNT = 1e-11;

/** Sorts examinees by approximate ability: the mean slope of their responses' log probabilities at the central point. */
function orderByAbility(joint: JointResponses, { prior, probabilities }: LatentTables): Uint32Array {
  const { starts, categoryCounts } = joint;
  const middle = prior.length >> 1;
  const slopes = probabilities.map((table, j) => {
    const getLogProbability = (q: number, c: number): number => Math.log(table[q * categoryCounts[j] + c]);
    return Array.from({ length: categoryCounts[j] }, (_, c) =>
      clamp(getLogProbability(middle + 1, c) - getLogProbability(middle - 1, c) || 0, -9, 9),
    );
  });
  const keys = sumOverAnswers(joint, slopes);
  let maxAbsoluteKey = 1e-9;
  for (let i = 0; i < keys.length; i++) {
    keys[i] /= starts[i + 1] - starts[i] || 1;
    maxAbsoluteKey = Math.max(maxAbsoluteKey, Math.abs(keys[i]));
  }
  const bins = new Uint32Array(keys.length);
  for (let i = 0; i < keys.length; i++) bins[i] = ((keys[i] / maxAbsoluteKey + 1) * (ABILITY_BIN_COUNT - 1)) / 2;
  return sortIndicesByKey(bins, ABILITY_BIN_COUNT).order;
}

/** Copies examinee i's rows to `target` from `offset`, and returns the offset after the last one. */
function copyRows({ starts, rows }: JointResponses, i: number, target: Uint32Array, offset: number): number {
  for (let e = starts[i] | 0, end = starts[i + 1] | 0; e < end; e++) target[offset++] = rows[e];
  return offset;
}

/** The same responses, with the examinees in the given order. */
function reorderExaminees(joint: JointResponses, order: Uint32Array): JointResponses {
  const starts = new Uint32Array(joint.starts.length);
  const rows = new Uint32Array(joint.rows.length);
  for (let n = 0; n < order.length; n++) starts[n + 1] = copyRows(joint, order[n], rows, starts[n] | 0);
  const { parents, items, categories, categoryCounts } = joint;
  // A spread would give the result another hidden class, which deoptimizes the inner loops.
  return { starts, rows, parents, items, categories, categoryCounts, examineesWithOmissions: [] };
}

/** The E-step for any item models. It accumulates expected counts by joint response. */
export class TableKernel implements EStepKernel<TabulatedItems, Expectations> {
  /** The first run sorts examinees by ability, so that those of a batch have mass on the same points. */
  private isOrdered = false;

  constructor(
    private joint: JointResponses,
    private weights?: Float64Array,
    private readonly workspace: TableWorkspace = new TableWorkspace(),
  ) {}

  computeStatistics({ models, tables, grid, populations }: TabulatedItems): Expectations {
    const { logLikelihood, examinees, counts } = this.computeExpectedCounts({
      prior: grid.weights,
      probabilities: tables.map(({ probabilities }) => probabilities),
      logConcave: models.every(({ logConcave }) => logConcave),
    });
    const expectations = createExpectations(models, grid, populations.length);
    expectations.logLikelihood[0] += logLikelihood;
    addInto(expectations.examinees, examinees);
    counts.forEach((table, j) => addExpectedCounts(expectations.items[j], table, grid));
    return expectations;
  }

  private computeExpectedCounts(tables: LatentTables): ExpectedCounts {
    if (!this.isOrdered) {
      const order = orderByAbility(this.joint, tables);
      const originalWeights = this.weights;
      this.joint = reorderExaminees(this.joint, order);
      this.weights = originalWeights && Float64Array.from(order, (i) => originalWeights[i]);
      this.isOrdered = true;
    }
    const { joint, workspace } = this;
    const { table } = workspace.posteriors;
    workspace.posteriors.load(joint, tables);
    workspace.counts.reset(joint.parents.length, table.stride);
    const pointCount = tables.prior.length;
    const examinees = new Float64Array(table.stride);
    let logLikelihood = this.accumulateExaminees(examinees);

    const counts = joint.categoryCounts.map((size) => new Float64Array(size * table.stride));
    workspace.counts.active.forEach((lane, group) => lane && this.marginalizeRows(lane, group * LANE_COUNT, counts));
    for (let j = 0; j < counts.length; j++) logLikelihood += sumRowDotProducts(counts[j], table.logScales[j]);
    return {
      logLikelihood,
      examinees: examinees.subarray(0, pointCount),
      counts: counts.map((itemCounts, j) => itemCounts.subarray(0, pointCount * joint.categoryCounts[j])),
    };
  }

  /** Returns the log-likelihood minus the table's `logScales`. */
  private accumulateExaminees(examinees: Float64Array): number {
    const { posteriors } = this.workspace;
    const examineeCount = this.joint.starts.length - 1;
    // With about one batch per point, the modes of a batch are close together.
    const batchSize = clamp(Math.floor(examineeCount / examinees.length), MIN_BATCH_SIZE, MAX_BATCH_SIZE) | 0;
    let logLikelihood = 0;
    for (let first = 0; first < examineeCount; first += batchSize) {
      const size = Math.min(batchSize, examineeCount - first) | 0;
      if (posteriors.computeBatch(first, size)) logLikelihood += this.accumulateBatch(first, size, examinees);
      else {
        for (let i = first; i < first + size; i++) {
          posteriors.computeSingleton(i);
          logLikelihood += this.accumulateBatch(i, 1, examinees);
        }
      }
    }
    return logLikelihood;
  }

  /** Accumulates the current batch, of `size` examinees from index `first`, and returns its log-likelihood. */
  private accumulateBatch(first: number, size: number, examinees: Float64Array): number {
    const { weights } = this;
    const { starts } = this.joint;
    const { posteriors, scales } = this.workspace;
    const { totals, logScale, segments } = posteriors;
    let logLikelihood = 0;
    for (let n = 0, i = first; n < size; n++, i++) {
      const weight = starts[i] === starts[i + 1] ? 0 : weights ? weights[i] : 1;
      scales[n] = weight === 0 ? 0 : weight / totals[n];
      if (weight !== 0) logLikelihood += weight * (Math.log(totals[n]) + logScale);
    }
    for (const segment of segments) this.accumulateSegment(first, segment, examinees);
    return logLikelihood;
  }

  /** Adds each entry's expected counts to its examinee's rows and to `examinees`. */
  private accumulateSegment(first: number, { q, start, end }: PosteriorSegment, examinees: Float64Array): void {
    const { posteriors, scales, counts } = this.workspace;
    const { weights, members } = posteriors;
    const { rows, starts } = this.joint;
    const lane = counts.active[q >> 2] ?? counts.acquireBuffer(q).fill(0);
    for (let entry = start; entry < end; entry++) {
      const n = members[entry];
      const offset = getLaneOffset(entry);
      const scale = scales[n];
      const w0 = weights[offset] * scale;
      const w1 = weights[offset + 1] * scale;
      const w2 = weights[offset + 2] * scale;
      const w3 = weights[offset + 3] * scale;
      if (w0 + w1 + w2 + w3 < MIN_EXPECTED_COUNT) continue;
      examinees[q] += w0;
      examinees[q + 1] += w1;
      examinees[q + 2] += w2;
      examinees[q + 3] += w3;
      const rowEnd = starts[first + n + 1] | 0;
      for (let e = starts[first + n] | 0; e < rowEnd; e = (e + 1) | 0) {
        const row = getLaneOffset(rows[e]);
        lane[row] += w0;
        lane[row + 1] += w1;
        lane[row + 2] += w2;
        lane[row + 3] += w3;
      }
    }
  }

  /** Adds each row's counts, for the group of points that starts at q, to its last item and to its parent row. */
  private marginalizeRows(lane: Float64Array, q: number, counts: Float64Array[]): void {
    const { parents, items, categories, categoryCounts } = this.joint;
    for (let r = parents.length - 1; r > 0; r--) {
      const itemCounts = counts[items[r]];
      const size = categoryCounts[items[r]];
      const row = getLaneOffset(r);
      const parent = getLaneOffset(parents[r]);
      const offset = q * size + categories[r];
      itemCounts[offset] += lane[row];
      itemCounts[offset + size] += lane[row + 1];
      itemCounts[offset + 2 * size] += lane[row + 2];
      itemCounts[offset + 3 * size] += lane[row + 3];
      lane[parent] += lane[row];
      lane[parent + 1] += lane[row + 1];
      lane[parent + 2] += lane[row + 2];
      lane[parent + 3] += lane[row + 3];
    }
  }
}

/** The sum over a matrix's rows of their dot products with `vector`. */
function sumRowDotProducts(matrix: Float64Array, vector: Float64Array): number {
  let total = 0;
  for (let offset = 0; offset < matrix.length; offset += vector.length)
    for (let c = 0; c < vector.length; c++) total += matrix[offset + c] * vector[c];
  return total;
}
