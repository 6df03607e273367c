import { solveInPlace } from './cholesky';
import { addInto, clamp, dot } from './statistics';

/** The result of one E-step and M-step from a point. */
export interface EmStep {
  /** The log posterior at the point. */
  objective: number;
  next: Float64Array;
  /** The increase in the M-step's objective. If absent, the last two increases in `objective` decide convergence. */
  gain?: number;
  /** Each coordinate's weight in the residual norm of Anderson acceleration. */
  scales?: Float64Array;
  /** Whether the step used an approximation, such as a coarse grid. EM does not converge on such a step. */
  isApproximate?: boolean;
}

export interface EmProblem<Step extends EmStep> {
  start: Float64Array;
  computeStep(point: Float64Array): Step | Promise<Step>;
  /** Projects the extrapolated `point` onto the feasible set. `emUpdate` is the unaccelerated next point. */
  projectPoint(point: Float64Array, emUpdate: Float64Array): Float64Array;
  tolerance: number;
  maxIterations: number;
}

export interface EmResult<Step extends EmStep> {
  point: Float64Array;
  /** The step taken at `point`. */
  step: Step;
  /** The number of E-steps, including those at rejected extrapolations. */
  iterations: number;
  converged: boolean;
}

interface EmIterate<Step extends EmStep> {
  point: Float64Array;
  step: Step;
}

const ANDERSON_MEMORY = 12;

/** Anderson acceleration: the affine combination of recent updates that minimizes the residual, next − point. */
function extrapolateAnderson(history: readonly EmIterate<EmStep>[]): Float64Array | undefined {
  const { next, scales } = history[history.length - 1].step;
  const residuals = history.map(({ point, step }) =>
    step.next.map((nextValue, p) => (nextValue - point[p]) * (scales?.[p] ?? 1)),
  );
  const count = history.length - 1;
  const residualDifferences = residuals
    .slice(1)
    .map((residual, k) => residual.map((value, p) => value - residuals[k][p]));
  const gram = new Float64Array(count * count);
  for (let k = 0; k < count; k++) {
    for (let l = 0; l <= k; l++)
      gram[k * count + l] = dot(residualDifferences[k], residualDifferences[l]) * (k === l ? 1 + 1e-8 : 1);
  }
  const coefficients = Float64Array.from(residualDifferences, (difference) => dot(difference, residuals[count]));
  if (count === 0 || !solveInPlace(gram, count, coefficients)) return undefined;
  const extrapolated = next.slice();
  for (let k = 0; k < count; k++) {
    addInto(extrapolated, history[k + 1].step.next, -coefficients[k]);
    addInto(extrapolated, history[k].step.next, coefficients[k]);
  }
  return extrapolated;
}

/**
 * EM with Anderson acceleration. An extrapolation that lowers the objective is replaced by the plain EM update.
 * `onProgress` is awaited before each E-step with the estimated completed fraction, and may throw to cancel.
 */
export async function runEm<Step extends EmStep>(
  problem: EmProblem<Step>,
  onProgress?: (fraction: number) => void | Promise<void>,
): Promise<EmResult<Step>> {
  const { tolerance, maxIterations } = problem;
  let iterations = 0;
  let fraction = 0;
  const evaluateIterate = async (point: Float64Array): Promise<EmIterate<Step>> => {
    await onProgress?.(fraction);
    iterations++;
    return { point, step: await problem.computeStep(point) };
  };

  let current = await evaluateIterate(problem.start);
  let history = [current];
  let recentIncreases = [Infinity, Infinity];
  let firstGain: number | undefined;
  for (;;) {
    const { objective, next, isApproximate, gain = Math.max(...recentIncreases) } = current.step;
    const converged = gain < tolerance && !isApproximate && Number.isFinite(objective);
    if (converged || iterations >= maxIterations) {
      await onProgress?.(1);
      return { ...current, iterations, converged };
    }
    // The gain decays about geometrically, so progress is linear in its logarithm.
    if (gain < Infinity) {
      firstGain ??= gain;
      fraction = clamp(Math.log(firstGain / gain) / Math.log(firstGain / tolerance) || 0, fraction, 1);
    }

    const extrapolated = iterations + 1 < maxIterations ? extrapolateAnderson(history) : undefined;
    let candidate = extrapolated && (await evaluateIterate(problem.projectPoint(extrapolated, next)));
    // The tolerance allows for quadrature error in the objective.
    const objectiveTolerance = (isApproximate ? 1e-5 : 1e-10) * Math.abs(objective);
    if (!candidate || !(candidate.step.objective >= objective - objectiveTolerance)) {
      history = [current];
      candidate = await evaluateIterate(next);
    }
    recentIncreases = [recentIncreases[1], candidate.step.objective - objective];
    current = candidate;
    history = [...history.slice(-ANDERSON_MEMORY), current];
  }
}
