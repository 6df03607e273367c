import { solveInPlace } from './cholesky';
import { clamp, dot } from './statistics';

/** Buffers that an objective adds its derivatives to. `curvature` is a positive definite approximation of −Hessian. */
export interface Derivatives {
  gradient: Float64Array;
  /** Row-major, with both triangles. */
  curvature?: Float64Array;
}

export type Objective = (point: Float64Array, derivatives?: Derivatives) => number;

export interface Bounds {
  lower: Float64Array;
  upper: Float64Array;
}

export interface NewtonResult {
  point: Float64Array;
  /** The increase in the objective. */
  gain: number;
  /** The curvature at the last point where it was computed. */
  curvature: Float64Array;
}

const MAX_ITERATIONS = 8;
const MAX_STEP_HALVINGS = 20;
const MAX_STEP_LENGTH = 3;
/** A step shorter than this in the maximum norm is accepted without evaluating the objective. */
const MAX_UNCHECKED_STEP_LENGTH = 0.02;

/** Maximizes the quadratic model by an active-set method: a coordinate that reaches its bound is fixed there. */
function solveBoundedQuadratic(
  point: Float64Array,
  gradient: Float64Array,
  curvature: Float64Array,
  { lower, upper }: Bounds,
): Float64Array {
  const size = point.length;
  const target = point.slice();
  let freeIndices = [...point.keys()].filter((p) => (gradient[p] < 0 ? point[p] > lower[p] : point[p] < upper[p]));
  while (freeIndices.length > 0) {
    const count = freeIndices.length;
    const matrix = new Float64Array(count * count);
    const step = new Float64Array(count);
    for (let k = 0; k < count; k++) {
      const row = freeIndices[k] * size;
      step[k] = gradient[freeIndices[k]];
      for (let p = 0; p < size; p++) step[k] -= curvature[row + p] * (target[p] - point[p]);
      for (let l = 0; l <= k; l++) matrix[k * count + l] = curvature[row + freeIndices[l]];
      // A relative ridge keeps a singular matrix positive definite despite rounding.
      matrix[k * count + k] *= 1 + 1e-10;
    }
    if (!solveInPlace(matrix, count, step)) break;
    const limits = freeIndices.map((p, k) => (step[k] < 0 ? lower[p] : upper[p]));
    const stepFractions = freeIndices.map((p, k) => (step[k] === 0 ? Infinity : (limits[k] - target[p]) / step[k]));
    const minStepFraction = Math.min(1, ...stepFractions);
    freeIndices.forEach(
      (p, k) => (target[p] = stepFractions[k] === minStepFraction ? limits[k] : target[p] + minStepFraction * step[k]),
    );
    if (minStepFraction === 1) break;
    freeIndices = freeIndices.filter((_, k) => stepFractions[k] !== minStepFraction);
  }
  return target;
}

/** Box-constrained Newton ascent with step halving, for at most `MAX_ITERATIONS` iterations. */
export function maximizeNewton(objective: Objective, start: Float64Array, bounds: Bounds): NewtonResult {
  const size = start.length;
  const gradient = new Float64Array(size);
  const curvature = new Float64Array(size * size);
  const evaluate = (trialPoint: Float64Array): number =>
    objective(trialPoint, { gradient: gradient.fill(0), curvature: curvature.fill(0) });
  let point = start;
  let value = evaluate(point);
  let gain = 0;
  for (let iteration = 0; iteration < MAX_ITERATIONS; iteration++) {
    const previousPoint = point;
    const target = solveBoundedQuadratic(previousPoint, gradient, curvature, bounds);
    const step = target.map((coordinate, p) => coordinate - previousPoint[p]);
    const length = Math.max(...step.map(Math.abs));
    if (length < MAX_UNCHECKED_STEP_LENGTH) return { point: target, gain: gain + dot(gradient, step) / 2, curvature };

    let stepFraction = Math.min(1, MAX_STEP_LENGTH / length);
    let trialValue = -Infinity;
    for (let halvings = 0; halvings < MAX_STEP_HALVINGS && !(trialValue >= value); halvings++, stepFraction /= 2) {
      point =
        stepFraction === 1
          ? target
          : step.map((delta, p) => clamp(previousPoint[p] + stepFraction * delta, bounds.lower[p], bounds.upper[p]));
      trialValue = evaluate(point);
    }
    if (!(trialValue >= value)) return { point: previousPoint, gain, curvature };
    gain += trialValue - value;
    if (trialValue - value < 1e-9) break;
    value = trialValue;
  }
  return { point, gain, curvature };
}
