import { getLaneOffset, type JointTable, LANE_COUNT } from './joint-table';

/** An upper bound on a posterior's mass on a range of points is `priorMass` times the product of its rows' maxima. */
export interface TailBound {
  priorMass: number;
  /** Each row's largest likelihood in the range. */
  rowMaxima: Float64Array;
}

/**
 * Bounds the tails of posteriors that may have several modes. A row joins several items, so its likelihood usually
 * peaks near the posterior's mode and falls in the tails, where the bound is then tight.
 */
export class TailBounds {
  private readonly ascending: TailBound[] = [];
  private readonly descending: TailBound[] = [];

  /** `prior` has `table.stride` weights. */
  constructor(
    private readonly table: JointTable,
    private readonly prior: Float64Array,
    private readonly rowCount: number,
  ) {}

  /** The bound for the groups of points that start at q + step, q + 2·step and so on. `step` is ±`LANE_COUNT`. */
  getBound(q: number, step: number): TailBound {
    const cache = step > 0 ? this.ascending : this.descending;
    return (cache[q / LANE_COUNT] ??= this.computeBound(q + step, step));
  }

  private computeBound(q: number, step: number): TailBound {
    const { table, prior, rowCount } = this;
    if (q < 0 || q >= table.stride) return { priorMass: 0, rowMaxima: new Float64Array(rowCount) };
    const outer = this.getBound(q, step);
    return {
      priorMass: outer.priorMass + prior[q] + prior[q + 1] + prior[q + 2] + prior[q + 3],
      rowMaxima: extendRowMaxima(outer.rowMaxima, table.getLanes(q)),
    };
  }
}

/** Each row's largest value in `outerMaxima` and `lane`. A separate function, so that V8 optimizes its loop once. */
function extendRowMaxima(outerMaxima: Float64Array, lane: Float64Array): Float64Array {
  const maxima = new Float64Array(outerMaxima.length);
  for (let r = 0; r < maxima.length; r++) {
    const row = getLaneOffset(r);
    maxima[r] = Math.max(outerMaxima[r], lane[row], lane[row + 1], lane[row + 2], lane[row + 3]);
  }
  return maxima;
}

/** The bound for the examinee whose rows are `rows[e]` for e in [`start`, `end`). */
export function computeMaxTailMass(
  { priorMass, rowMaxima }: TailBound,
  rows: Uint32Array,
  start: number,
  end: number,
): number {
  let mass = priorMass;
  for (let e = start | 0; e < end; e++) mass *= rowMaxima[rows[e]];
  return mass;
}
