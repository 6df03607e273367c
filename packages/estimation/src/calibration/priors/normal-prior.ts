import { addInto, type Derivatives, dot } from '@itemwise/numerics';
import type { BlockDiagonalMatrix } from './block-diagonal';

/** Terms ½·(vector·(point − `center`))² in the log density. They lower the precision, and vanish at `center`. */
interface LowRankCorrection {
  center: Float64Array;
  vectors: readonly Float64Array[];
}

/** A normal prior on the point. Its precision matrix is `precision`, less an optional correction of low rank. */
export class NormalPrior {
  constructor(
    readonly means: Float64Array,
    readonly precision: BlockDiagonalMatrix,
    private readonly correction: LowRankCorrection = { center: means, vectors: [] },
  ) {}

  /** This prior without its low-rank correction, or undefined if it has none. */
  removeCorrection(): NormalPrior | undefined {
    return this.correction.vectors.length > 0 ? new NormalPrior(this.means, this.precision) : undefined;
  }

  /** Adds the precision of `size` coordinates, whole blocks from `first` on, to the square `matrix`, and returns it. */
  addPrecision(matrix: Float64Array, first: number, size: number): Float64Array {
    this.precision.addTo(matrix, first, size);
    for (const vector of this.correction.vectors) {
      for (let p = 0; p < size; p++) {
        const entry = vector[first + p];
        if (entry !== 0) for (let r = 0; r < size; r++) matrix[p * size + r] -= entry * vector[first + r];
      }
    }
    return matrix;
  }

  /**
   * Returns the log density of `coordinates`, whole blocks from `first` on, and adds its derivatives. The low-rank
   * correction couples the blocks, so it is left out.
   */
  evaluateBlock(coordinates: Float64Array, first: number, derivatives?: Derivatives): number {
    const distances = new Float64Array(coordinates.length);
    for (let p = 0; p < distances.length; p++) distances[p] = this.means[first + p] - coordinates[p];
    const gradient = this.precision.multiply(distances, first);
    if (derivatives) addInto(derivatives.gradient, gradient);
    if (derivatives?.curvature) this.precision.addTo(derivatives.curvature, first, coordinates.length);
    return -dot(distances, gradient) / 2;
  }

  /** Returns the log density up to a constant, and adds its gradient to `gradient` if given. */
  computeLogDensity(point: Float64Array, gradient?: Float64Array): number {
    const { center, vectors } = this.correction;
    let value = this.evaluateBlock(point, 0, gradient && { gradient });
    for (const vector of vectors) {
      let projection = 0;
      for (let p = 0; p < point.length; p++) projection += vector[p] * (point[p] - center[p]);
      value += projection ** 2 / 2;
      if (gradient) addInto(gradient, vector, projection);
    }
    return value;
  }
}
