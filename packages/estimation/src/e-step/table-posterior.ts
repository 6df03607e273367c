import { addInto } from '@itemwise/numerics';
import type { JointResponses } from './joint-responses';
import { getLaneOffset, JointTable, LANE_COUNT } from './joint-table';
import { DEFAULT_TRUNCATION_THRESHOLD, type GridPosterior } from './grid-posterior';

/** Weighted latent points, such as quadrature nodes or attribute profiles, and each item's probabilities at them. */
export interface LatentTables {
  prior: Float64Array;
  /** For each item, `[q·C + c]` is the probability of category c at point q. */
  probabilities: readonly Float64Array[];
  /** Whether the points are ordered and every posterior is log-concave on them. Negligible tails are then skipped. */
  logConcave: boolean;
}

/** The initial value of each product. It nearly doubles the test length at which products underflow. */
const SCALING_FACTOR = 2 ** 900;
export const LOG_SCALING_FACTOR = Math.log(SCALING_FACTOR);
export const UNDERFLOW_THRESHOLD = 1e-250;

/** Posteriors from a table of each joint response's likelihood at each point. One instance can be loaded many times. */
export class TablePosterior implements GridPosterior {
  weights: Float64Array = new Float64Array(0);
  first = 0;
  end = 0;
  total = 0;
  /** The index of the point with the largest weight. */
  mode = 0;
  readonly table = new JointTable();
  /** The prior's weights times `SCALING_FACTOR`, padded to `table.stride`. */
  prior: Float64Array = new Float64Array(0);

  private pointCount = 0;
  private stride = 0;
  private logConcave = false;
  private starts: Uint32Array = new Uint32Array(0);
  private rows: Uint32Array = new Uint32Array(0);

  constructor(private readonly truncationThreshold: number = DEFAULT_TRUNCATION_THRESHOLD) {}

  load(joint: JointResponses, { prior, probabilities, logConcave }: LatentTables): void {
    const pointCount = prior.length;
    this.table.load(joint, probabilities, pointCount);
    const { stride } = this.table;
    this.starts = joint.starts;
    this.rows = joint.rows;
    this.logConcave = logConcave;
    this.pointCount = pointCount;
    this.stride = stride;
    this.mode = pointCount >> 1;
    this.weights = new Float64Array(stride);
    this.prior = new Float64Array(stride);
    addInto(this.prior, prior, SCALING_FACTOR);
  }

  /**
   * Computes examinee i's posterior, and returns the log marginal likelihood minus the responses' `table.logScales`.
   * The search starts at the previous examinee's mode, but the result does not depend on the starting point.
   */
  computePosterior(i: number): number {
    const rowStart = this.starts[i];
    const rowEnd = this.starts[i + 1];
    let logScale = -LOG_SCALING_FACTOR;
    if (!(this.logConcave && this.searchFromPreviousMode(rowStart, rowEnd))) {
      for (let q = 0; q < this.stride; q += LANE_COUNT) this.multiplyLanes(q, rowStart, rowEnd);
      if (this.findMode(0, this.stride) < UNDERFLOW_THRESHOLD) logScale += this.multiplyWithRescaling(rowStart, rowEnd);
      if (this.logConcave) this.expandSupport(0, this.stride, rowStart, rowEnd);
      else this.trimSupport();
    }
    let total = 0;
    for (let q = this.first; q < this.end; q++) total += this.weights[q];
    this.total = total;
    return Math.log(total) + logScale;
  }

  /**
   * Writes the weights of the group of points that starts at q to `output` from `offset`, and returns their sum.
   * `lane` is `table.getLanes(q)`.
   */
  multiplyRows(
    lane: Float64Array,
    q: number,
    rowStart: number,
    rowEnd: number,
    output: Float64Array,
    offset: number,
  ): number {
    const { rows, prior } = this;
    let w0 = prior[q];
    let w1 = prior[q + 1];
    let w2 = prior[q + 2];
    let w3 = prior[q + 3];
    for (let e = rowStart | 0; e < rowEnd; e = (e + 1) | 0) {
      const row = getLaneOffset(rows[e]);
      w0 *= lane[row];
      w1 *= lane[row + 1];
      w2 *= lane[row + 2];
      w3 *= lane[row + 3];
    }
    output[offset] = w0;
    output[offset + 1] = w1;
    output[offset + 2] = w2;
    output[offset + 3] = w3;
    return w0 + w1 + w2 + w3;
  }

  private multiplyLanes(q: number, rowStart: number, rowEnd: number): void {
    this.multiplyRows(this.table.getLanes(q), q, rowStart, rowEnd, this.weights, q);
  }

  /** The fallback for products that underflow: rescales after each row. Returns the log of the total divisor. */
  private multiplyWithRescaling(rowStart: number, rowEnd: number): number {
    const { table, rows, stride, weights } = this;
    weights.set(this.prior);
    let logScale = 0;
    for (let e = rowStart; e < rowEnd; e++) {
      for (let q = 0; q < stride; q++)
        weights[q] *= table.getLanes(q & -LANE_COUNT)[rows[e] * LANE_COUNT + (q % LANE_COUNT)];
      const peak = this.findMode(0, stride);
      if (peak >= 1 || peak === 0) continue;
      for (let q = 0; q < stride; q++) weights[q] *= SCALING_FACTOR;
      logScale -= LOG_SCALING_FACTOR;
    }
    return logScale;
  }

  private findMode(first: number, end: number): number {
    const { weights } = this;
    let mode = first;
    for (let q = first + 1; q < end; q++) if (weights[q] > weights[mode]) mode = q;
    this.mode = mode;
    return weights[mode];
  }

  /** Excludes the points at either end whose weights are below the truncation threshold. All weights must be computed. */
  private trimSupport(): void {
    const { weights } = this;
    const minWeight = weights[this.mode] * this.truncationThreshold;
    let first = 0;
    let end = this.pointCount;
    while (weights[first] < minWeight) first++;
    while (weights[end - 1] < minWeight) end--;
    this.first = first & -LANE_COUNT;
    this.end = end;
  }

  /** Hill-climbs from the previous mode, then expands the support. Returns false if the weights underflow. */
  private searchFromPreviousMode(rowStart: number, rowEnd: number): boolean {
    const { weights, stride } = this;
    let first = this.mode & -LANE_COUNT;
    let end = first + LANE_COUNT;
    this.multiplyLanes(first, rowStart, rowEnd);
    for (; end < stride && weights[end - 1] >= weights[end - 2]; end += LANE_COUNT)
      this.multiplyLanes(end, rowStart, rowEnd);
    while (first > 0 && weights[first] >= weights[first + 1])
      this.multiplyLanes((first -= LANE_COUNT), rowStart, rowEnd);
    if (this.findMode(first, end) < UNDERFLOW_THRESHOLD) return false;
    this.expandSupport(first, end, rowStart, rowEnd);
    return true;
  }

  /** Expands the range around the mode until log-concavity bounds the next weight below the truncation threshold. */
  private expandSupport(computedFirst: number, computedEnd: number, rowStart: number, rowEnd: number): void {
    const { weights, stride } = this;
    const minWeight = weights[this.mode] * this.truncationThreshold;
    let first = this.mode & -LANE_COUNT;
    let end = first + LANE_COUNT;
    for (; end < stride && (weights[end - 1] / weights[end - 2]) * weights[end - 1] > minWeight; end += LANE_COUNT) {
      if (end >= computedEnd) this.multiplyLanes(end, rowStart, rowEnd);
    }
    while (first > 0 && (weights[first] / weights[first + 1]) * weights[first] > minWeight) {
      first -= LANE_COUNT;
      if (first < computedFirst) this.multiplyLanes(first, rowStart, rowEnd);
    }
    this.first = first;
    this.end = Math.min(end, this.pointCount);
  }
}
