import { factorCholeskyInPlace, solveLower, solveUpper } from '../cholesky';
import type { Bounds } from '../newton';
import type { CoordinateBlock, Transform } from './log-density';

/** A block of coordinates, with a positive definite approximation of the log density's negative Hessian in them. */
export interface CurvatureBlock extends CoordinateBlock {
  curvature: Float64Array;
  /** The coordinate that is the logit of a guessing rate, if any. */
  guess?: number;
}

/** Maps an unconstrained t to a bounded coordinate: bound + width·softplus(offset + rate·t). */
interface SoftplusTransform {
  bound: number;
  /** Negative under an upper bound. */
  width: number;
  offset: number;
  rate: number;
  /** At the last `forward` call: the derivative in t of the coordinate, and the derivative of its logarithm. */
  slope: number;
  logSlopeDerivative: number;
}

interface Block {
  /** Unbounded coordinates, then bounded ones, then the guessing coordinate. */
  coordinates: number[];
  /** The Cholesky factor of the curvature, in that order. */
  factor: Float64Array;
  softplusTransforms: (SoftplusTransform | undefined)[];
  /** The guessing coordinate or −1, and the ratio of its odds at the last `forward` call to its odds at the center. */
  guess: number;
  oddsRatio: number;
  buffer: Float64Array;
}

/**
 * The relative ridge added to the curvature of bounded coordinates. It limits the step length along unidentified
 * directions, such as a common shift of a `choose` item's slopes, which only the bounds constrain.
 */
const RIDGE = 0.04;

function softplus(x: number): number {
  return Math.max(x, 0) + Math.log1p(Math.exp(-Math.abs(x)));
}

function factorBlock(
  { first, size, curvature }: CurvatureBlock,
  coordinates: number[],
  addedDiagonal: Float64Array,
): Float64Array {
  const factor = new Float64Array(size * size);
  coordinates.forEach((row, k) => {
    coordinates.forEach((column, l) => (factor[k * size + l] = curvature[(row - first) * size + column - first]));
    factor[k * size + k] += addedDiagonal[row];
  });
  if (!factorCholeskyInPlace(factor, size)) {
    throw new Error(
      `Expected a positive definite curvature at the mode, but the Cholesky factorization of coordinates ${first} to ${first + size - 1} failed.`,
    );
  }
  return factor;
}

/**
 * Maps a standard normal to a block-independent approximation of the posterior that respects the bounds. Within a
 * block it is back substitution on the curvature's Cholesky factor, with a softplus applied to each bounded coordinate
 * as soon as it is solved. Later coordinates condition on the transformed value, so linear ridges stay linear.
 * A softplus as wide as the coordinate's SD is nearly linear a few SDs from the bound, where a logarithm would add skew.
 * Likewise, a 3PL item's slope and intercept condition on the guessing odds, in which their ridge is nearly linear.
 */
export class BlockWhitening implements Transform {
  /** The softplus transforms' contribution to the diagonal of the curvature. */
  readonly addedCurvature: Float64Array;
  /** The image of 0: the mode, moved inside the bounds. */
  private readonly center: Float64Array;
  private readonly blocks: Block[];

  /** `gradient` is the log density's gradient at `mode`, which is 0 except at an active bound. */
  constructor(blocks: readonly CurvatureBlock[], mode: Float64Array, gradient: Float64Array, { lower, upper }: Bounds) {
    this.center = mode.slice();
    this.addedCurvature = new Float64Array(mode.length);
    const isBounded = (p: number): boolean => lower[p] > -Infinity || upper[p] < Infinity;
    this.blocks = blocks.map((block) => {
      const { first, size } = block;
      const blockCoordinates = Array.from({ length: size }, (_, k) => first + k);
      const free = blockCoordinates.filter((p) => !isBounded(p) && p !== block.guess);
      const coordinates = [
        ...free,
        ...blockCoordinates.filter(isBounded),
        ...blockCoordinates.filter((p) => p === block.guess),
      ];
      const unregularizedFactor = factorBlock(block, coordinates, this.addedCurvature);
      const softplusTransforms = coordinates.map((p, k) => {
        if (!isBounded(p)) return undefined;
        // The precision given the other bounded coordinates, with the free ones integrated out.
        const precision = Math.hypot(...unregularizedFactor.subarray(k * size + free.length, k * size + k + 1)) ** 2;
        const side = lower[p] > -Infinity ? 1 : -1;
        const bound = side === 1 ? lower[p] : upper[p];
        const width = side / Math.sqrt(precision + Math.min(0, side * gradient[p]) ** 2);
        const offset = (mode[p] - bound) / width;
        const slope = 1 / (1 + Math.exp(-offset));
        this.center[p] = bound + width * softplus(offset);
        this.addedCurvature[p] = (1 - slope) / (width * slope) ** 2 + RIDGE * precision;
        return { bound, width, offset, rate: 1 / (width * slope), slope: 1, logSlopeDerivative: 0 };
      });
      const factor = factorBlock(block, coordinates, this.addedCurvature);
      return {
        coordinates,
        factor,
        softplusTransforms,
        guess: block.guess ?? -1,
        oddsRatio: 1,
        buffer: new Float64Array(size),
      };
    });
  }

  forward(vector: Float64Array): number {
    const { center } = this;
    let logJacobian = 0;
    for (const block of this.blocks) {
      const { coordinates, factor, softplusTransforms, buffer } = block;
      const size = coordinates.length;
      for (let k = 0; k < size; k++) buffer[k] = vector[coordinates[k]];
      for (let k = size - 1; k >= 0; k--) {
        const p = coordinates[k];
        const softplusTransform = softplusTransforms[k];
        let displacement = buffer[k] / factor[k * size + k];
        if (softplusTransform) {
          const x = softplusTransform.offset + softplusTransform.rate * displacement;
          const softplusValue = softplus(x);
          softplusTransform.slope = softplusTransform.width * softplusTransform.rate * Math.exp(x - softplusValue);
          softplusTransform.logSlopeDerivative = softplusTransform.rate * Math.exp(-softplusValue);
          logJacobian += x - softplusValue;
          displacement = (vector[p] = softplusTransform.bound + softplusTransform.width * softplusValue) - center[p];
        } else vector[p] = center[p] + displacement;
        if (p === block.guess) displacement = (block.oddsRatio = Math.exp(displacement)) - 1;
        for (let l = 0; l < k; l++) buffer[l] -= factor[k * size + l] * displacement;
      }
    }
    return logJacobian;
  }

  backward(gradient: Float64Array): void {
    for (const block of this.blocks) {
      const { coordinates, factor, softplusTransforms, buffer } = block;
      const size = coordinates.length;
      for (let k = 0; k < size; k++) {
        const softplusTransform = softplusTransforms[k];
        let total = 0;
        for (let l = 0; l < k; l++) total -= factor[k * size + l] * buffer[l];
        if (coordinates[k] === block.guess) total *= block.oddsRatio;
        total += gradient[coordinates[k]];
        if (softplusTransform) total = total * softplusTransform.slope + softplusTransform.logSlopeDerivative;
        gradient[coordinates[k]] = buffer[k] = total / factor[k * size + k];
      }
    }
  }

  /** Multiplies `vector` by the transform's derivative at 0, or by its transpose. */
  applyJacobian(vector: Float64Array, transposed: boolean): Float64Array {
    const product = new Float64Array(vector.length);
    for (const { coordinates, factor, buffer } of this.blocks) {
      coordinates.forEach((p, k) => (buffer[k] = vector[p]));
      (transposed ? solveLower : solveUpper)(factor, coordinates.length, buffer);
      coordinates.forEach((p, k) => (product[p] = buffer[k]));
    }
    return product;
  }
}
