import type { JointResponses } from './joint-responses';

/** Latent points are processed in groups of four, which keeps running products in registers. */
export const LANE_COUNT = 4;

/**
 * Returns `row`·`LANE_COUNT`. The mask changes no offset of a buffer that fits in memory, and proves to V8 that adding
 * a lane cannot overflow or be negative, which removes a third of the time of the inner loops.
 */
export function getLaneOffset(row: number): number {
  return (row << 2) & 0x3ffffffc;
}

/** A pool of buffers, one per group of `LANE_COUNT` points, laid out as `[row·LANE_COUNT + lane]`. Allocated lazily. */
export class LaneBuffers {
  /** The buffers in use, indexed by their first point divided by `LANE_COUNT`. */
  active: (Float64Array | undefined)[] = [];
  private readonly freeList: Float64Array[] = [];
  private length = 0;

  reset(rowCount: number, stride: number): void {
    for (const buffer of this.active) if (buffer) this.freeList.push(buffer);
    this.active = new Array(stride / LANE_COUNT).fill(undefined);
    this.length = rowCount * LANE_COUNT;
  }

  /** Returns an uninitialized buffer for the group of points that starts at q. */
  acquireBuffer(q: number): Float64Array {
    const reusable = this.freeList.pop();
    const buffer = reusable && reusable.length >= this.length ? reusable : new Float64Array(this.length);
    this.active[q / LANE_COUNT] = buffer;
    return buffer;
  }
}

/**
 * The likelihood of each joint response at each latent point. Examinees of similar ability read the same few points,
 * so each group of points is contiguous in memory and is tabulated on first use.
 */
export class JointTable {
  /** The point count, padded to a multiple of `LANE_COUNT`. */
  stride = 0;
  /** Each category's probabilities are scaled to a maximum of 1. `[item][category]` is the log of the divisor. */
  logScales: Float64Array[] = [];

  private readonly buffers = new LaneBuffers();
  private parents: readonly number[] = [];
  /** The scaled probabilities, by item, category and point. `scaledOffsets[r]` locates row r's last response. */
  private scaled: Float64Array = new Float64Array(0);
  private scaledOffsets: Int32Array = new Int32Array(0);

  /** `probabilities[item][q·C + c]` is the probability of category c at point q. */
  load(joint: JointResponses, probabilities: readonly Float64Array[], pointCount: number): void {
    const { parents, items, categories, categoryCounts } = joint;
    const stride = LANE_COUNT * Math.ceil(pointCount / LANE_COUNT);
    this.stride = stride;
    let length = 0;
    const itemOffsets: number[] = [];
    for (const categoryCount of categoryCounts) {
      itemOffsets.push(length);
      length += categoryCount * stride;
    }
    const scaled = this.scaled.length === length ? this.scaled.fill(0) : new Float64Array(length);
    this.scaled = scaled;
    this.logScales = categoryCounts.map((categoryCount, j) =>
      scaleCategories(probabilities[j], categoryCount, scaled, itemOffsets[j], stride),
    );
    this.parents = parents;
    const scaledOffsets = new Int32Array(parents.length);
    this.scaledOffsets = scaledOffsets;
    for (let r = 1; r < scaledOffsets.length; r++) scaledOffsets[r] = itemOffsets[items[r]] + categories[r] * stride;
    this.buffers.reset(parents.length, stride);
  }

  /** Returns a buffer in which `[row·LANE_COUNT + lane]` is the row's likelihood at point q + lane. */
  getLanes(q: number): Float64Array {
    return this.buffers.active[q >> 2] ?? this.tabulateLanes(q);
  }

  private tabulateLanes(q: number): Float64Array {
    const { parents, scaledOffsets, scaled } = this;
    const lane = this.buffers.acquireBuffer(q).fill(1, 0, LANE_COUNT);
    for (let r = 1; r < scaledOffsets.length; r++) {
      const row = getLaneOffset(r);
      const parent = getLaneOffset(parents[r]);
      const offset = scaledOffsets[r] + q;
      lane[row] = lane[parent] * scaled[offset];
      lane[row + 1] = lane[parent + 1] * scaled[offset + 1];
      lane[row + 2] = lane[parent + 2] * scaled[offset + 2];
      lane[row + 3] = lane[parent + 3] * scaled[offset + 3];
    }
    return lane;
  }
}

/** Writes an item's scaled probabilities to `scaled[itemOffset + c·stride + q]`, and returns each category's log maximum. */
function scaleCategories(
  probabilities: Float64Array,
  categoryCount: number,
  scaled: Float64Array,
  itemOffset: number,
  stride: number,
): Float64Array {
  const logPeaks = new Float64Array(categoryCount);
  for (let c = 0; c < categoryCount; c++) {
    let peak = Number.MIN_VALUE * 2 ** 60;
    for (let sourceOffset = c; sourceOffset < probabilities.length; sourceOffset += categoryCount)
      if (probabilities[sourceOffset] > peak) peak = probabilities[sourceOffset];
    const scale = 1 / peak;
    for (
      let sourceOffset = c, targetOffset = itemOffset + c * stride;
      sourceOffset < probabilities.length;
      sourceOffset += categoryCount
    )
      scaled[targetOffset++] = probabilities[sourceOffset] * scale;
    logPeaks[c] = Math.log(peak);
  }
  return logPeaks;
}
