import { addInto, dot } from '@itemwise/numerics';
import { type Control, reportProgressAndYield } from '@itemwise/schemas';
import { startParallelEStep } from '../e-step/parallel-e-step';
import type { EmFit } from '../calibration/fit-by-em';
import { computeLogPosteriorGradient } from '../calibration/gradient';
import type { ParameterSpace } from '../calibration/parameter-space';
import { type CovarianceFunction, findActiveBounds, invertInformation } from './covariance';
import { computeCompleteInformation } from './information';
import { computeItemCouplings, type ItemCoupling } from './item-couplings';

/** A block-diagonal matrix on the item-specific coordinates: a square, row-major block for each item. */
type BlockDiagonal = Float64Array[];

/** The matrix vector·vectorᵀ / divisor. */
interface RankOneTerm {
  vector: Float64Array;
  divisor: number;
}

/** A direction gets a rank-one term only if coupling between items changes its information by more than this fraction. */
const MIN_COUPLING = 0.03;
const MATCHING_ITERATIONS = 6;
/** The maximum change in any coordinate in a finite difference. */
const MAX_DIFFERENCE_STEP = 1e-5;

const getFirstCoordinate = (space: ParameterSpace, j: number): number =>
  space.items[j].specific[0]?.coordinateIndex ?? 0;

function multiplyBlock(block: Float64Array, vector: Float64Array): Float64Array {
  return vector.map((_, p) => dot(vector, block.subarray(p * vector.length)));
}

function multiplyStructured(
  space: ParameterSpace,
  blocks: BlockDiagonal,
  terms: readonly RankOneTerm[],
  vector: Float64Array,
): Float64Array {
  const product = new Float64Array(space.size);
  blocks.forEach((block, j) => {
    const first = getFirstCoordinate(space, j);
    product.set(multiplyBlock(block, vector.subarray(first, first + space.items[j].specific.length)), first);
  });
  for (const term of terms) addInto(product, term.vector, dot(term.vector, vector) / term.divisor);
  return product;
}

/** Restricts blocks on the items' values to their item-specific coordinates, and adds the prior precision. */
function extractSpecificBlocks(space: ParameterSpace, valueBlocks: BlockDiagonal): BlockDiagonal {
  return space.items.map(({ specific, offsets }, j) => {
    const block = Float64Array.from(
      specific.flatMap((row) =>
        specific.map((column) => valueBlocks[j][row.valueIndex * offsets.length + column.valueIndex]),
      ),
    );
    space.prior.addPrecision(block, getFirstCoordinate(space, j), specific.length);
    return block;
  });
}

function invertBlocks(
  space: ParameterSpace,
  blocks: BlockDiagonal,
  isAtBound: readonly boolean[],
): BlockDiagonal | undefined {
  const inverses: BlockDiagonal = [];
  for (const [j, { specific }] of space.items.entries()) {
    const inverse = invertInformation(
      blocks[j].slice(),
      specific.map(({ coordinateIndex }) => isAtBound[coordinateIndex]),
    );
    if (!inverse) return undefined;
    inverses.push(blocks[j].map((_, k) => inverse(Math.floor(k / specific.length), k % specific.length)));
  }
  return inverses;
}

/**
 * Returns the weakly identified directions, in which items' errors are correlated. A shift, scaling or polynomial
 * distortion of the ability scale changes the likelihood little if all items' parameters change accordingly.
 */
function computeWeakDirections(
  { space, point }: EmFit,
  couplings: ItemCoupling[],
  completeInverse: BlockDiagonal,
): Float64Array[] {
  const { byMean, bySd } = space.computeRescalingBasis(point);
  const distortionDirections = couplings[0].distortionGradients.map((_, k) => {
    const gradient = new Float64Array(space.size);
    space.items.forEach(({ specific }, j) => {
      for (const { valueIndex, coordinateIndex } of specific)
        gradient[coordinateIndex] = couplings[j].distortionGradients[k][valueIndex];
    });
    return multiplyStructured(space, completeInverse, [], gradient);
  });
  return [byMean.fill(0, 0, space.sharedCount), bySd.fill(0, 0, space.sharedCount), ...distortionDirections];
}

/** Multiplies the observed information by each direction, as a finite difference of the gradient (one E-step each). */
async function multiplyByInformation(
  fit: EmFit,
  directions: Float64Array[],
  control: Control,
): Promise<Float64Array[]> {
  const { space, point, grid } = fit;
  const baseGradient = computeLogPosteriorGradient(space, point, fit.expectations, grid);
  using eStep = startParallelEStep(
    fit.answers,
    space.items.map(({ model }) => model),
    control.threads,
  );
  const products: Float64Array[] = [];
  for (const direction of directions) {
    await reportProgressAndYield(control, 'Standard errors', products.length / directions.length);
    const step = MAX_DIFFERENCE_STEP / direction.reduce((maximum, value) => Math.max(maximum, Math.abs(value)), 0);
    const perturbedPoint = point.map((value, p) => value + step * direction[p]);
    const perturbedGradient = computeLogPosteriorGradient(
      space,
      perturbedPoint,
      await eStep.run({ values: space.getItemValues(perturbedPoint), grid }),
      grid,
    );
    products.push(perturbedGradient.map((value, p) => (baseGradient[p] - value) / step));
  }
  return products;
}

/** Gram–Schmidt under the inner product that `blocks` defines. Linearly dependent directions are dropped. */
function orthonormalizeDirections(
  space: ParameterSpace,
  blocks: BlockDiagonal,
  directions: Float64Array[],
): Float64Array[] {
  const basis: Float64Array[] = [];
  for (const direction of directions) {
    const weighted = multiplyStructured(space, blocks, [], direction);
    const initialSquaredNorm = dot(direction, weighted);
    for (const basisVector of basis) addInto(direction, basisVector, -dot(basisVector, weighted));
    const residualSquaredNorm = dot(direction, multiplyStructured(space, blocks, [], direction));
    if (residualSquaredNorm > 1e-6 * initialSquaredNorm)
      basis.push(direction.map((value) => value / Math.sqrt(residualSquaredNorm)));
  }
  return basis;
}

/**
 * Approximates the covariance for tests too large for the dense information matrix (an original method). The
 * information is modelled as block-diagonal minus a few rank-one terms, chosen to match each item's block and the
 * product with each weakly identified direction. The inverse follows by symmetric rank-one (SR1) updates. For the
 * shared coordinates, this is the exact Schur complement.
 */
export async function computeStructuredCovariance(
  fit: EmFit,
  control: Control,
): Promise<CovarianceFunction | undefined> {
  const { space } = fit;
  const isAtBound = findActiveBounds(fit);
  const maskCoordinates = (vector: Float64Array, first: number): Float64Array =>
    vector.map((value, p) => (isAtBound[p] || p < first ? 0 : value));
  const complete = computeCompleteInformation(fit);
  const completeBlocks = extractSpecificBlocks(space, complete);
  const completeInverse = invertBlocks(space, completeBlocks, isAtBound);
  if (!completeInverse) return undefined;
  const couplings = computeItemCouplings(fit);
  const weakDirections = orthonormalizeDirections(
    space,
    completeBlocks,
    computeWeakDirections(fit, couplings, completeInverse),
  );
  const unitVectors = [...Array(space.sharedCount).keys()]
    .filter((p) => !isAtBound[p])
    .map((p) => new Float64Array(space.size).with(p, 1));
  const directions = [...weakDirections, ...unitVectors];
  const products = await multiplyByInformation(fit, directions, control);
  const diagonal = extractSpecificBlocks(
    space,
    complete.map((block, j) => {
      const size = space.items[j].offsets.length;
      return block.map(
        (entry, k) => entry - couplings[j].missingInformation[Math.max(k, (k % size) * size + Math.floor(k / size))],
      );
    }),
  );

  let blocks = diagonal;
  let coupled = [...weakDirections.keys()];
  for (let iteration = 0; iteration < MATCHING_ITERATIONS; iteration++) {
    const terms: RankOneTerm[] = [];
    coupled = coupled.filter((d) => {
      const vector = multiplyStructured(space, blocks, terms, weakDirections[d]);
      addInto(vector, products[d], -1);
      const divisor = -dot(vector, weakDirections[d]);
      return -divisor > MIN_COUPLING && terms.push({ vector: maskCoordinates(vector, space.sharedCount), divisor });
    });
    blocks = diagonal.map((block, j) => {
      const first = getFirstCoordinate(space, j);
      const size = space.items[j].specific.length;
      return block.map((entry, k) =>
        terms.reduce(
          (total, { vector, divisor }) =>
            total - (vector[first + Math.floor(k / size)] * vector[first + (k % size)]) / divisor,
          entry,
        ),
      );
    });
  }

  const inverse = invertBlocks(space, blocks, isAtBound);
  if (!inverse) return undefined;
  const terms: RankOneTerm[] = [];
  for (const d of [...coupled, ...unitVectors.map((_, k) => weakDirections.length + k)]) {
    const vector = directions[d].slice();
    addInto(vector, multiplyStructured(space, inverse, terms, products[d]), -1);
    const divisor = dot(vector, products[d]);
    if (!(divisor > 0)) return undefined;
    terms.push({ vector, divisor });
  }
  const itemByCoordinate = new Int32Array(space.size).fill(-1);
  space.items.forEach(({ specific }, j) => {
    for (const { coordinateIndex } of specific) itemByCoordinate[coordinateIndex] = j;
  });
  return (first, second) => {
    const j = itemByCoordinate[first];
    const blockEntry =
      j >= 0 && j === itemByCoordinate[second]
        ? inverse[j][
            (first - getFirstCoordinate(space, j)) * space.items[j].specific.length +
              second -
              getFirstCoordinate(space, j)
          ]
        : 0;
    return terms.reduce((total, { vector, divisor }) => total + (vector[first] * vector[second]) / divisor, blockEntry);
  };
}
