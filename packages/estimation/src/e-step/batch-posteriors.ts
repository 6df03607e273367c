import { DEFAULT_TRUNCATION_THRESHOLD } from './grid-posterior';
import type { JointResponses } from './joint-responses';
import { getLaneOffset, LANE_COUNT } from './joint-table';
import { type LatentTables, LOG_SCALING_FACTOR, TablePosterior, UNDERFLOW_THRESHOLD } from './table-posterior';
import { computeMaxTailMass, TailBounds } from './tail-bounds';

export const MAX_BATCH_SIZE = 256;
/** The truncation threshold as a fraction of the total weight, which is about four times the largest weight or less. */
const MIN_RELATIVE_WEIGHT = DEFAULT_TRUNCATION_THRESHOLD / 4;
/** The same for `TailBounds`. It is lower because a 3PL posterior's left tail falls only as fast as the prior. */
const MIN_RELATIVE_TAIL_MASS = 1e-10;

/** The entries in [`start`, `end`), which all belong to the group of `LANE_COUNT` points that starts at `q`. */
export interface PosteriorSegment {
  q: number;
  start: number;
  end: number;
}

/**
 * The posteriors of consecutive examinees with similar abilities. They are computed one group of points at a time,
 * outwards from a typical mode, so the inner loop reads one table and has no search. An entry holds one examinee's
 * weights on one group of points.
 */
export class BatchPosteriors {
  segments: PosteriorSegment[] = [];
  /** Each entry's examinee, as an index in the batch. */
  members = new Int32Array(0);
  /** `[entry·LANE_COUNT + lane]` is an unnormalised posterior weight. */
  weights = new Float64Array(0);
  /** For each examinee of the batch, the sum of their weights. */
  readonly totals = new Float64Array(MAX_BATCH_SIZE);
  /** The log of a total plus this is the log marginal likelihood minus the responses' `table.logScales`. */
  logScale = 0;

  private readonly posterior = new TablePosterior();
  readonly table = this.posterior.table;
  private starts: Uint32Array = new Uint32Array(0);
  private rows: Uint32Array = new Uint32Array(0);
  /** Undefined if posteriors are log-concave, which gives a cheaper bound. */
  private tailBounds: TailBounds | undefined;

  load(joint: JointResponses, tables: LatentTables): void {
    this.posterior.load(joint, tables);
    this.starts = joint.starts;
    this.rows = joint.rows;
    this.tailBounds = tables.logConcave
      ? undefined
      : new TailBounds(this.table, this.posterior.prior, joint.parents.length);
    const capacity = MAX_BATCH_SIZE * (this.table.stride / LANE_COUNT + 1);
    if (this.members.length >= capacity) return;
    this.members = new Int32Array(capacity);
    this.weights = new Float64Array(capacity * LANE_COUNT);
  }

  /** Computes the posteriors of `size` examinees from index `first`. Returns false if any one's weights underflow. */
  computeBatch(first: number, size: number): boolean {
    this.posterior.computePosterior(first + (size >> 1));
    const centre = (this.posterior.mode + LANE_COUNT / 2) & -LANE_COUNT;
    this.segments = [];
    this.totals.fill(0);
    this.logScale = -LOG_SCALING_FACTOR;
    this.sweepPoints(first, size, centre, LANE_COUNT);
    this.sweepPoints(first, size, centre - LANE_COUNT, -LANE_COUNT);
    for (let n = 0; n < size; n++) if (!(this.totals[n] >= UNDERFLOW_THRESHOLD)) return false;
    return true;
  }

  /** Computes a batch of examinee i alone, with rescaling if the weights underflow. */
  computeSingleton(i: number): void {
    const { posterior } = this;
    this.logScale = posterior.computePosterior(i) - Math.log(posterior.total);
    this.totals[0] = posterior.total;
    this.weights.set(posterior.weights);
    this.members.fill(0, 0, this.table.stride / LANE_COUNT);
    this.segments = [];
    for (let q = posterior.first; q < posterior.end; q += LANE_COUNT)
      this.segments.push({ q, start: q / LANE_COUNT, end: q / LANE_COUNT + 1 });
  }

  /** Appends a segment for each group of points from `firstPoint` on, until no examinee has mass beyond it. */
  private sweepPoints(first: number, size: number, firstPoint: number, step: number): void {
    let start = this.segments.at(-1)?.end ?? 0;
    let end = start + size;
    for (let n = 0; n < size; n++) this.members[start + n] = n;
    for (let q = firstPoint; q >= 0 && q < this.table.stride && start < end; q += step) {
      const segment = { q, start, end };
      this.segments.push(segment);
      start = end;
      end = this.computeSegment(first, segment, step);
    }
  }

  /** Computes a segment's weights. Appends the examinees who need the next segment, and returns the end of that one. */
  private computeSegment(first: number, { q, start, end }: PosteriorSegment, step: number): number {
    const { posterior, starts, rows, members, weights, totals } = this;
    const lane = this.table.getLanes(q);
    const tailBound = this.tailBounds?.getBound(q, step);
    const minRelativeWeight = tailBound ? MIN_RELATIVE_TAIL_MASS : MIN_RELATIVE_WEIGHT;
    const outerLane = step > 0 ? 3 : 0;
    const innerLane = step > 0 ? 2 : 1;
    let nextEnd = end;
    for (let entry = start; entry < end; entry++) {
      const n = members[entry];
      const offset = getLaneOffset(entry);
      const rowStart = starts[first + n];
      const rowEnd = starts[first + n + 1];
      const total = totals[n] + posterior.multiplyRows(lane, q, rowStart, rowEnd, weights, offset);
      totals[n] = total;
      const minWeight = total * minRelativeWeight;
      // The extrapolated weight bounds the next one if the posterior is log-concave.
      const outerWeight = weights[offset + outerLane];
      let tailWeight = (outerWeight / weights[offset + innerLane]) * outerWeight;
      if (tailBound && !(tailWeight > minWeight)) tailWeight = computeMaxTailMass(tailBound, rows, rowStart, rowEnd);
      // Counting without a branch avoids mispredictions.
      members[nextEnd] = n;
      nextEnd += Number(tailWeight > minWeight);
    }
    return nextEnd | 0;
  }
}
