import { dot } from '../statistics';
import type { Random } from '../random';
import type { LogDensity } from './log-density';

/** The statistics of one transition. */
export interface NutsTransition {
  /** The mean Metropolis acceptance probability over the trajectory's points. */
  acceptance: number;
  /** The number of leapfrog steps. */
  steps: number;
  divergent: boolean;
}

/** A trajectory has at most 2¹⁰ − 1 steps. */
const MAX_TREE_DEPTH = 10;
/** A larger energy error marks a divergent transition. */
const MAX_ENERGY_ERROR = 1000;
/**
 * Only a nearly standard normal density permits this step size. Two or three steps then turn by `FIXED_TRAJECTORY_LENGTH`,
 * which gives a nearly independent draw, whereas detecting a U-turn would take seven.
 */
const MIN_FIXED_TRAJECTORY_STEP_SIZE = 0.6;
const FIXED_TRAJECTORY_LENGTH = 2;

class Point {
  readonly position: Float64Array;
  readonly gradient: Float64Array;
  logDensity = 0;

  constructor(size: number) {
    this.position = new Float64Array(size);
    this.gradient = new Float64Array(size);
  }

  copy(from: Point): void {
    this.position.set(from.position);
    this.gradient.set(from.gradient);
    this.logDensity = from.logDensity;
  }
}

/** A subtree of the trajectory: the momenta at its ends in build order, the sum of all its momenta, and its proposal. */
class Subtree {
  first: Float64Array;
  last: Float64Array;
  readonly momentumSum: Float64Array;
  readonly proposal: Point;
  /** The log of the sum of exp(−energy error) over its points. */
  logWeight = 0;

  constructor(size: number) {
    this.first = new Float64Array(size);
    this.last = new Float64Array(size);
    this.momentumSum = new Float64Array(size);
    this.proposal = new Point(size);
  }

  initializeLeaf(point: Point, momentum: Float64Array, logWeight: number): void {
    this.first.set(momentum);
    this.last.set(momentum);
    this.momentumSum.set(momentum);
    this.proposal.copy(point);
    this.logWeight = logWeight;
  }

  /** Merges the adjacent subtree `next`. Returns false on a U-turn in the union, or in either part plus one point of the other. */
  merge(next: Subtree): boolean {
    const hasNoUTurn =
      satisfiesNoUTurnCriterion(this.first, next.last, this.momentumSum, next.momentumSum) &&
      satisfiesNoUTurnCriterion(this.first, next.first, this.momentumSum, next.first) &&
      satisfiesNoUTurnCriterion(this.last, next.last, this.last, next.momentumSum);
    for (let p = 0; p < this.last.length; p++) this.momentumSum[p] += next.momentumSum[p];
    this.last.set(next.last);
    const gap = Math.abs(this.logWeight - next.logWeight);
    this.logWeight = Math.max(this.logWeight, next.logWeight) + Math.log1p(Math.exp(-gap));
    return hasNoUTurn;
  }
}

/** The generalized no-U-turn criterion: both end momenta have a positive projection on the total momentum. */
function satisfiesNoUTurnCriterion(
  first: Float64Array,
  last: Float64Array,
  leftMomentumSum: Float64Array,
  rightMomentumSum: Float64Array,
): boolean {
  let firstProjection = 0;
  let lastProjection = 0;
  for (let p = 0; p < first.length; p++) {
    const total = leftMomentumSum[p] + rightMomentumSum[p];
    firstProjection += first[p] * total;
    lastProjection += last[p] * total;
  }
  return firstProjection > 0 && lastProjection > 0;
}

/**
 * The No-U-Turn sampler with multinomial sampling and a unit metric. Any other metric is a `Transform` of the density.
 * From `MIN_FIXED_TRAJECTORY_STEP_SIZE`, it is Hamiltonian Monte Carlo with a fixed trajectory length.
 */
export class NutsSampler {
  readonly current: Point;
  /** The trajectory's backward and forward ends. */
  private readonly ends: { point: Point; momentum: Float64Array }[];
  private readonly trajectory: Subtree;
  /** `subtreeBuffers[d]` holds a subtree of 2^d steps until it is merged. */
  private readonly subtreeBuffers: Subtree[];
  private startEnergy = 0;
  private transition: NutsTransition = { acceptance: 0, steps: 0, divergent: false };

  constructor(
    private readonly density: LogDensity,
    start: Float64Array,
    private readonly random: Random,
  ) {
    const size = start.length;
    this.current = new Point(size);
    this.current.position.set(start);
    this.current.logDensity = density(start, this.current.gradient);
    this.ends = [0, 1].map(() => ({ point: new Point(size), momentum: new Float64Array(size) }));
    this.trajectory = new Subtree(size);
    this.subtreeBuffers = Array.from({ length: MAX_TREE_DEPTH }, () => new Subtree(size));
  }

  /** Moves `current` to the chain's next state. */
  step(stepSize: number): NutsTransition {
    const { current, ends, trajectory, random } = this;
    const { momentum } = ends[0];
    for (let p = 0; p < momentum.length; p++) momentum[p] = random.normal();
    ends[1].momentum.set(momentum);
    for (const { point } of ends) point.copy(current);
    trajectory.initializeLeaf(current, momentum, 0);
    this.startEnergy = dot(momentum, momentum) / 2 - current.logDensity;
    const transition = { acceptance: 0, steps: 0, divergent: false };
    this.transition = transition;
    if (stepSize >= MIN_FIXED_TRAJECTORY_STEP_SIZE) this.sampleFixedTrajectory(stepSize);
    else this.sampleUntilUTurn(stepSize);
    transition.acceptance /= transition.steps;
    return transition;
  }

  private sampleFixedTrajectory(stepSize: number): void {
    const [leaf] = this.subtreeBuffers;
    const stepCount = Math.round(FIXED_TRAJECTORY_LENGTH / stepSize);
    for (let k = 0; k < stepCount; k++) if (!this.leapfrog(leaf, 1, stepSize)) return;
    if (this.random.uniform() < Math.exp(leaf.logWeight)) this.current.copy(leaf.proposal);
  }

  private sampleUntilUTurn(stepSize: number): void {
    const { current, trajectory, random } = this;
    for (let depth = 0, lastEnd = 1; depth < MAX_TREE_DEPTH; depth++) {
      const end = random.integer(2);
      if (end !== lastEnd) [trajectory.first, trajectory.last] = [trajectory.last, trajectory.first];
      lastEnd = end;
      const subtree = this.subtreeBuffers[depth];
      if (!this.buildTree(subtree, depth, end, end === 1 ? stepSize : -stepSize)) break;
      // Biased progressive sampling: favouring the new subtree gives longer moves, and preserves detailed balance.
      if (random.uniform() < Math.exp(subtree.logWeight - trajectory.logWeight)) current.copy(subtree.proposal);
      if (!trajectory.merge(subtree)) break;
    }
  }

  /** Builds a subtree of 2^depth leapfrog steps from `end` into `out`. Returns false on a divergence or a U-turn. */
  private buildTree(out: Subtree, depth: number, end: number, stepSize: number): boolean {
    if (depth === 0) return this.leapfrog(out, end, stepSize);
    const second = this.subtreeBuffers[depth - 1];
    if (!this.buildTree(out, depth - 1, end, stepSize) || !this.buildTree(second, depth - 1, end, stepSize))
      return false;
    if (!out.merge(second)) return false;
    if (this.random.uniform() < Math.exp(second.logWeight - out.logWeight)) out.proposal.copy(second.proposal);
    return true;
  }

  /**
   * A step of split Hamiltonian dynamics (Shahbaba, Lan, Johnson & Neal, 2014). The flow of a standard normal is an exact
   * rotation, so only the rest of the gradient, `gradient + position`, causes an energy error.
   */
  private leapfrog(out: Subtree, end: number, stepSize: number): boolean {
    const { point, momentum } = this.ends[end];
    const { position, gradient } = point;
    // Unlike `stepSize / 2`, this also conserves energy exactly if the normal's mean is not 0.
    const halfStep = Math.tan(stepSize / 2);
    const cosine = Math.cos(stepSize);
    const sine = Math.sin(stepSize);
    for (let p = 0; p < position.length; p++) {
      const midMomentum = momentum[p] + halfStep * (gradient[p] + position[p]);
      momentum[p] = cosine * midMomentum - sine * position[p];
      position[p] = cosine * position[p] + sine * midMomentum;
    }
    point.logDensity = this.density(position, gradient);
    for (let p = 0; p < position.length; p++) momentum[p] += halfStep * (gradient[p] + position[p]);

    const energyError = dot(momentum, momentum) / 2 - point.logDensity - this.startEnergy;
    this.transition.steps++;
    if (!Number.isFinite(energyError) || energyError > MAX_ENERGY_ERROR) {
      this.transition.divergent = true;
      return false;
    }
    this.transition.acceptance += Math.min(1, Math.exp(-energyError));
    out.initializeLeaf(point, momentum, -energyError);
    return true;
  }
}
