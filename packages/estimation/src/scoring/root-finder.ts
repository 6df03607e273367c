// Solves estimating functions of θ that are tabulated on a uniform grid, on the standard scale.
import { type FittedItem, listReportedSlopes } from '@itemwise/model';
import type { IntervalAbilities, Population } from '@itemwise/schemas';
import { computeModeBound, createUniformGrid } from '../e-step/quadrature-grid';

/** Values are interpolated between nodes by a quintic polynomial through the six nearest nodes. */
const STENCIL_SIZE = 6;
/** Node spacing times the largest absolute slope. The interpolation error is then about 10⁻⁷. */
const SPACING_FACTOR = 0.3;
/** Half the 95% quantile of χ² with 1 degree of freedom. */
const INTERVAL_LOG_LIKELIHOOD_DROP = 1.920729410347062;

/** The derivative of a (weighted or quasi-) log-likelihood in θ. */
export interface EstimatingFunction {
  /** Returns the value at node q, and sets `precision`. */
  evaluate(q: number): number;
  /** The inverse of the estimate's variance, at the node evaluated last. */
  readonly precision: number;
}

export const ABILITY_COLUMNS = ['theta', 'se', 'lower', 'upper'] as const;

export function allocateAbilities(examineeCount: number, includeIntervals: boolean): IntervalAbilities {
  const createColumn = (): Float64Array => new Float64Array(examineeCount);
  const abilities = { theta: createColumn(), se: createColumn() };
  return includeIntervals ? { ...abilities, lower: createColumn(), upper: createColumn() } : abilities;
}

/** Replaces `STENCIL_SIZE` evenly spaced values with Newton's divided differences, in place. */
function computeDividedDifferences(values: Float64Array): void {
  for (let order = 1; order < STENCIL_SIZE; order++) {
    for (let k = STENCIL_SIZE - 1; k >= order; k--) values[k] = (values[k] - values[k - 1]) / order;
  }
}

function interpolatePolynomial(differences: Float64Array, position: number): number {
  let value = 0;
  for (let k = STENCIL_SIZE - 1; k >= 0; k--) value = differences[k] + (position - k) * value;
  return value;
}

/** Finds the root between stencil positions 2 and 3 by regula falsi, and returns its fractional position. */
function findCentralRoot(differences: Float64Array): number {
  let lower = 2;
  let upper = 3;
  let lowerValue = interpolatePolynomial(differences, lower);
  let upperValue = interpolatePolynomial(differences, upper);
  let position = lower;
  for (let iteration = 0; iteration < 30 && lowerValue > upperValue; iteration++) {
    const previousPosition = position;
    position = lower + ((upper - lower) * lowerValue) / (lowerValue - upperValue);
    if (Math.abs(position - previousPosition) < 1e-11) break;
    const value = interpolatePolynomial(differences, position);
    if (value > 0) {
      lower = position;
      lowerValue = value;
    } else {
      upper = position;
      upperValue = value;
    }
  }
  return position;
}

export class RootFinder {
  readonly nodes: Float64Array;
  readonly spacing: number;
  /** Roots are sought between these nodes. Two extra nodes beyond each keep the stencil within the grid. */
  readonly minNode = 2;
  readonly maxNode: number;
  /** The bound on |θ|, in population SDs. */
  private readonly bound: number;
  private readonly functionValues = new Float64Array(STENCIL_SIZE);
  private readonly precisions = new Float64Array(STENCIL_SIZE);

  /** `items` are on the standard scale. Results are on the scale of `population`. */
  constructor(
    items: readonly FittedItem[],
    minBound: number,
    private readonly population: Population,
  ) {
    const maxSlope = Math.max(1, ...items.flatMap(listReportedSlopes).map(Math.abs));
    this.bound = Math.max(minBound, computeModeBound(items) + 2);
    this.spacing = 1 / Math.min(50, Math.ceil(maxSlope / SPACING_FACTOR + 4));
    this.nodes = createUniformGrid(this.spacing, this.bound + 1.5 * this.spacing).nodes;
    this.maxNode = this.nodes.length - 3;
  }

  /**
   * Writes the root of `estimating` to index i of `output`. If there is none within the bounds, θ is the bound and the
   * standard error is NaN. With `startingNode`, it is the root that ascent from that node reaches.
   */
  solve(estimating: EstimatingFunction, output: IntervalAbilities, i: number, startingNode?: number): void {
    const { nodes, spacing, functionValues, precisions, minNode, maxNode } = this;
    const { mean, sd } = this.population;
    const q = startingNode === undefined ? this.bisect(estimating) : this.ascend(estimating, startingNode);
    let root = q < minNode ? -this.bound : this.bound;
    output.se[i] = NaN;
    if (q >= minNode && q < maxNode) {
      for (let k = 0; k < STENCIL_SIZE; k++) {
        functionValues[k] = estimating.evaluate(q - 2 + k);
        precisions[k] = estimating.precision;
      }
      computeDividedDifferences(functionValues);
      computeDividedDifferences(precisions);
      const position = findCentralRoot(functionValues);
      root = nodes[q - 2] + position * spacing;
      output.se[i] = sd / Math.sqrt(interpolatePolynomial(precisions, position));
    }
    output.theta[i] = mean + sd * root;
    if (output.lower) output.lower[i] = mean + sd * this.findIntervalEnd(estimating, root, q, -1);
    if (output.upper) output.upper[i] = mean + sd * this.findIntervalEnd(estimating, root, q + 1, 1);
  }

  /** Returns the last node at which `estimating` is positive, or `minNode - 1` if there is none. */
  private bisect(estimating: EstimatingFunction): number {
    let lower = this.minNode - 1;
    let upper = this.maxNode + 1;
    while (upper - lower > 1) {
      const middle = (lower + upper) >> 1;
      if (estimating.evaluate(middle) > 0) lower = middle;
      else upper = middle;
    }
    return lower;
  }

  private ascend(estimating: EstimatingFunction, startingNode: number): number {
    let q = startingNode;
    if (estimating.evaluate(q) > 0) while (q < this.maxNode && estimating.evaluate(q + 1) > 0) q++;
    else while (q >= this.minNode && !(estimating.evaluate(q) > 0)) q--;
    return q;
  }

  /**
   * Integrates `estimating`, taken as linear between nodes, from `root` in `direction` until the log-likelihood has
   * dropped by `INTERVAL_LOG_LIKELIHOOD_DROP`. Returns the bound if it never does. `firstNode` is the next beyond `root`.
   */
  private findIntervalEnd(estimating: EstimatingFunction, root: number, firstNode: number, direction: 1 | -1): number {
    let remainingDrop = INTERVAL_LOG_LIKELIHOOD_DROP;
    let position = root;
    let dropRate = 0;
    for (let q = firstNode; q >= this.minNode && q <= this.maxNode; q += direction) {
      const width = Math.abs(this.nodes[q] - position);
      const nextDropRate = -direction * estimating.evaluate(q);
      const drop = (width * (dropRate + nextDropRate)) / 2;
      if (drop >= remainingDrop) {
        const finalDropRate = Math.sqrt(dropRate ** 2 + (2 * remainingDrop * (nextDropRate - dropRate)) / width);
        return position + (direction * 2 * remainingDrop) / (dropRate + finalDropRate);
      }
      remainingDrop -= drop;
      position = this.nodes[q];
      dropRate = nextDropRate;
    }
    return direction * this.bound;
  }
}
