import { addInto } from '../statistics';
import { factorCholeskyInPlace, solveLower, solveUpper } from '../cholesky';
import type { CoordinateBlock, Transform } from './log-density';

/** Each covariance estimate is shrunk towards the identity with the weight of this many draws. */
const PRIOR_SAMPLE_SIZE = 5;
const GEOMETRIC_MEAN_ITERATIONS = 10;

function createIdentityMatrix(size: number): Float64Array {
  return Float64Array.from({ length: size * size }, (_, index) => Number(index % (size + 1) === 0));
}

function invertMatrix(matrix: Float64Array, size: number): Float64Array {
  const factor = matrix.slice();
  factorCholeskyInPlace(factor, size);
  const rows = createIdentityMatrix(size);
  for (let p = 0; p < size; p++) {
    const row = rows.subarray(p * size, (p + 1) * size);
    solveLower(factor, size, row);
    solveUpper(factor, size, row);
  }
  return rows;
}

/** The M with M·right·M = left, which is the geometric mean of `left` and the inverse of `right`. */
function computeGeometricMean(left: Float64Array, right: Float64Array, size: number): Float64Array {
  const averageWithInverse = (from: Float64Array, inverted: Float64Array): Float64Array =>
    invertMatrix(inverted, size).map((value, index) => (value + from[index]) / 2);
  for (let k = 0; k < GEOMETRIC_MEAN_ITERATIONS; k++)
    [left, right] = [averageWithInverse(left, right), averageWithInverse(right, left)];
  return left;
}

class RunningCovariance {
  private count = 0;
  private readonly sums: Float64Array;
  private readonly products: Float64Array;

  constructor(private readonly size: number) {
    this.sums = new Float64Array(size);
    this.products = createIdentityMatrix(size).map((value) => value * PRIOR_SAMPLE_SIZE);
  }

  observe(vector: Float64Array): void {
    const { size, products } = this;
    this.count++;
    addInto(this.sums, vector);
    for (let p = 0; p < size; p++) for (let r = 0; r < size; r++) products[p * size + r] += vector[p] * vector[r];
  }

  estimate(): Float64Array {
    const { size, sums, count } = this;
    return this.products.map(
      (product, index) =>
        (product - (sums[Math.floor(index / size)] * sums[index % size]) / count) / (count + PRIOR_SAMPLE_SIZE),
    );
  }
}

/**
 * A block-diagonal linear transform, adapted during warm-up. A block's covariance is the geometric mean of the
 * positions' covariance and the inverse of the gradients' covariance. For a normal density their sampling errors cancel,
 * so a few dozen draws suffice; otherwise it is a compromise between heavy tails and regions of high curvature.
 */
export class AdaptiveMetric implements Transform {
  private readonly blocks: (CoordinateBlock & {
    factor: Float64Array;
    positions: RunningCovariance;
    gradients: RunningCovariance;
  })[];

  constructor(blocks: readonly CoordinateBlock[]) {
    this.blocks = blocks.map(({ first, size }) => ({
      first,
      size,
      factor: createIdentityMatrix(size),
      positions: new RunningCovariance(size),
      gradients: new RunningCovariance(size),
    }));
  }

  forward(vector: Float64Array): number {
    for (const { first, size, factor } of this.blocks) {
      for (let p = size - 1; p >= 0; p--) {
        let total = 0;
        for (let r = 0; r <= p; r++) total += factor[p * size + r] * vector[first + r];
        vector[first + p] = total;
      }
    }
    return 0;
  }

  backward(gradient: Float64Array): void {
    for (const { first, size, factor } of this.blocks) {
      for (let p = 0; p < size; p++) {
        let total = 0;
        for (let r = p; r < size; r++) total += factor[r * size + p] * gradient[first + r];
        gradient[first + p] = total;
      }
    }
  }

  /** Accumulates a position and its gradient in the transform's output space, which `update` does not change. */
  observe(position: Float64Array, gradient: Float64Array): void {
    const image = position.slice();
    this.forward(image);
    for (const { first, size, factor, positions, gradients } of this.blocks) {
      positions.observe(image.subarray(first, first + size));
      const blockGradient = gradient.slice(first, first + size);
      solveUpper(factor, size, blockGradient);
      gradients.observe(blockGradient);
    }
  }

  /** Re-estimates the metric from all observations. Returns the position with the same image that `position` had. */
  update(position: Float64Array): Float64Array {
    const newPosition = position.slice();
    this.forward(newPosition);
    for (const block of this.blocks) {
      const { first, size } = block;
      const factor = computeGeometricMean(block.positions.estimate(), block.gradients.estimate(), size);
      if (factorCholeskyInPlace(factor, size)) block.factor = factor;
      solveLower(block.factor, size, newPosition.subarray(first, first + size));
    }
    return newPosition;
  }
}
