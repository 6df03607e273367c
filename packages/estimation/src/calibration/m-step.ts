import { clamp, type Derivatives, maximizeNewton, type Objective } from '@itemwise/numerics';
import type { Expectations } from '../e-step/expectations';
import type { QuadratureGrid } from '../e-step/quadrature-grid';
import { evaluateItemObjective } from './item-objective';
import { addMappedDerivatives, computeItemValues, type ParameterSpace } from './parameter-space';
import type { RescalingGradient } from './priors/prior-hierarchy';
import { createRescaledPrior } from './priors/rescaled-prior';

export interface MStepResult {
  next: Float64Array;
  gain: number;
  /** For each coordinate, the square root of the objective's curvature. */
  scales: Float64Array;
}

/** A contiguous range of coordinates that is maximised jointly, and the items that depend on it. */
interface CoordinateBlock {
  first: number;
  size: number;
  items: number[];
  ties: 'specific' | 'shared';
}

function createCoordinateBlocks({ items, sharedCount: commonSize }: ParameterSpace): CoordinateBlock[] {
  const blocks = items.map(({ specific }, j): CoordinateBlock => ({
    first: specific[0]?.coordinateIndex ?? 0,
    size: specific.length,
    items: [j],
    ties: 'specific',
  }));
  const itemsWithSharedCoordinates = [...items.keys()].filter((j) => items[j].shared.length > 0);
  blocks.push({ first: 0, size: commonSize, items: itemsWithSharedCoordinates, ties: 'shared' });
  return blocks.filter(({ size }) => size > 0);
}

/** The block's term of the expected log posterior, with other coordinates fixed. Evaluation writes to `point` and `likelihoodGradient`. */
function createBlockObjective(
  space: ParameterSpace,
  block: CoordinateBlock,
  point: Float64Array,
  likelihoodGradient: Float64Array,
  expectations: Expectations,
  grid: QuadratureGrid,
): Objective {
  const { first } = block;
  return (coordinates, derivatives) => {
    point.set(coordinates, first);
    let value = 0;
    for (const j of block.items) {
      const item = space.items[j];
      const values = computeItemValues(item, point);
      const itemDerivatives: Derivatives = {
        gradient: new Float64Array(values.length),
        curvature: new Float64Array(values.length ** 2),
      };
      value += evaluateItemObjective(
        { model: item.model, values },
        expectations.items[j],
        grid,
        derivatives && itemDerivatives,
      );
      if (derivatives) addMappedDerivatives(item[block.ties], itemDerivatives, derivatives, first);
    }
    if (derivatives) likelihoodGradient.set(derivatives.gradient, first);
    return value + space.prior.evaluateBlock(coordinates, first, derivatives);
  };
}

/** `space.rescalePoint`, except that coordinates at a bound stay there, and others stay within their bounds. */
export function rescaleWithinBounds(
  space: ParameterSpace,
  point: Float64Array,
  shift: number,
  sd: number,
): Float64Array {
  return space
    .rescalePoint(point, shift, sd)
    .map((value, p) => (space.isAtBound(point, p) ? point[p] : clamp(value, space.lower[p], space.upper[p])));
}

/**
 * Parameter expansion (PX-EM; Liu, Rubin & Wu, 1998): maximises over the mean and SD of θ, and rescales the items to
 * match. The objective includes the priors after rescaling, so the posterior mode remains a fixed point.
 */
function applyParameterExpansion(
  space: ParameterSpace,
  point: Float64Array,
  objective: Objective,
): { next: Float64Array; gain: number } {
  const bounds = { lower: Float64Array.of(-Infinity, 0.1), upper: Float64Array.of(Infinity, Infinity) };
  const optimum = maximizeNewton(objective, Float64Array.of(0, 1), bounds);
  return { next: rescaleWithinBounds(space, point, optimum.point[0], optimum.point[1]), gain: optimum.gain };
}

/** Conditionally maximises the expected log posterior in each item's coordinates, then in the shared coordinates. */
export function maximizeItemParameters(
  space: ParameterSpace,
  startPoint: Float64Array,
  expectations: Expectations,
  grid: QuadratureGrid,
): MStepResult & { likelihoodGradient: Float64Array } {
  const likelihoodGradient = new Float64Array(space.size);
  const point = startPoint.slice();
  const scales = new Float64Array(space.size);
  let gain = 0;
  for (const block of createCoordinateBlocks(space)) {
    const { first, size } = block;
    const sliceBlock = (vector: Float64Array): Float64Array => vector.slice(first, first + size);
    const objective = createBlockObjective(space, block, point, likelihoodGradient, expectations, grid);
    const optimum = maximizeNewton(objective, sliceBlock(point), {
      lower: sliceBlock(space.lower),
      upper: sliceBlock(space.upper),
    });
    point.set(optimum.point, first);
    for (let p = 0; p < size; p++) scales[first + p] = Math.sqrt(Math.abs(optimum.curvature[p * size + p])) || 0;
    gain += optimum.gain;
  }
  return { next: point, gain, scales, likelihoodGradient };
}

/** Conditionally maximises the expected log posterior: the items' parameters, then the scale. */
export function runMStep(
  space: ParameterSpace,
  startPoint: Float64Array,
  expectations: Expectations,
  grid: QuadratureGrid,
  scaleObjective: Objective,
  priorGradient?: RescalingGradient,
): MStepResult {
  const {
    next: point,
    gain,
    scales,
    likelihoodGradient,
  } = maximizeItemParameters(space, startPoint, expectations, grid);
  if (!space.rescalable) return { next: point, gain, scales };
  const rescaledPrior = createRescaledPrior(space, point, likelihoodGradient, priorGradient);
  const expanded = applyParameterExpansion(
    space,
    point,
    (scale, derivatives) => scaleObjective(scale, derivatives) + rescaledPrior(scale, derivatives),
  );
  return { next: expanded.next, gain: gain + expanded.gain, scales };
}
