import { addInto, clamp, dot, solveInPlace } from '@itemwise/numerics';
import { computePairProduct, type CorrelationPrior } from './correlation-prior';
import { createMatrix, invertMatrix, multiplyMatrices, multiplyVector } from './matrices';

/** The log-likelihood's derivatives in the covariance matrix Σ, which currently has a unit diagonal. */
export interface CovarianceDerivatives {
  totalWeight: number;
  /** A change Δ in Σ changes the log-likelihood by tr(`gradient`·Δ) − `totalWeight` / 4·tr((`information`·Δ)²). */
  gradient: Float64Array;
  information: Float64Array;
}

/** For each domain, the derivatives of the log prior in a change of that domain's origin, or of its unit. */
export interface RescalingDerivatives {
  gradient: Float64Array;
  curvature: Float64Array;
}

const MAX_NEWTON_STEPS = 30;
const MAX_STEP_HALVINGS = 30;
const NEWTON_TOLERANCE = 1e-7;
/** Added to the curvature per examinee, so that a domain without information has a finite step. */
const RIDGE = 1e-4;
/** The most that one step multiplies or divides a domain's variance by. */
const MAX_VARIANCE_RATIO = 2;

/** The log-likelihood as a quadratic in the changes of the correlations, followed by those of the domains' SDs. */
function createQuadraticModel(
  matrix: Float64Array,
  correlationPairs: readonly [number, number][],
  { totalWeight, gradient, information }: CovarianceDerivatives,
  scalePrior: RescalingDerivatives,
): { linear: Float64Array; curvature: Float64Array } {
  const size = scalePrior.gradient.length;
  // Each parameter changes Σ by u·vᵀ + v·uᵀ. The vectors are unit vectors, and then the rows of Σ.
  const vectors = Array.from({ length: 2 * size }, (_, k) =>
    k < size ? new Float64Array(size).with(k, 1) : matrix.subarray((k - size) * size, (k - size + 1) * size),
  );
  const pairs = [...correlationPairs, ...Array.from({ length: size }, (_, d): [number, number] => [d, size + d])];
  const transformed = vectors.map((vector) => multiplyVector(information, vector));
  const products = createMatrix(2 * size, (k, l) => dot(vectors[k], transformed[l]));
  const linear = Float64Array.from(pairs, ([d, k]) => 2 * dot(vectors[k], gradient.subarray(d * size)));
  const curvature = createMatrix(
    pairs.length,
    (k, l) => totalWeight * (computePairProduct(products, 2 * size, pairs[k], pairs[l]) + (k === l ? RIDGE : 0)),
  );
  for (let d = 0, k = correlationPairs.length; d < size; d++, k++) {
    linear[k] += scalePrior.gradient[d];
    curvature[k * (pairs.length + 1)] += scalePrior.curvature[d];
  }
  return { linear, curvature };
}

/**
 * A Fisher scoring step for the correlations, with the SDs profiled out and the exact prior. EM's own step shrinks with
 * the square of Σ's smallest eigenvalue, so it stalls at correlations near 1. `scales` are as in `EmStep`.
 */
export function updateCorrelations(
  correlations: Float64Array,
  prior: CorrelationPrior,
  derivatives: CovarianceDerivatives,
  scalePrior: RescalingDerivatives,
): { next: Float64Array; scales: Float64Array } {
  const matrix = prior.createCorrelationMatrix(correlations);
  const { linear, curvature } = createQuadraticModel(matrix, prior.pairs, derivatives, scalePrior);
  const size = linear.length;
  const applyChange = (change: Float64Array): Float64Array => correlations.map((value, k) => value + change[k]);
  const evaluate = (change: Float64Array): number =>
    dot(linear, change) -
    dot(change, multiplyVector(curvature, change)) / 2 +
    prior.computeLogDensity(applyChange(change));

  let change = new Float64Array(size);
  let value = evaluate(change);
  for (let count = 0; count < MAX_NEWTON_STEPS; count++) {
    const priorDerivatives = prior.computeDerivatives(applyChange(change));
    const gradient = linear.slice();
    addInto(gradient, multiplyVector(curvature, change), -1);
    addInto(gradient, priorDerivatives.gradient);
    const step = gradient.slice();
    const solveNewtonStep = (commonCurvature: number): boolean => {
      const total = curvature.slice();
      for (let k = 0; k < correlations.length; k++)
        for (let l = 0; l <= k; l++) total[k * size + l] += priorDerivatives.getCurvature(k, l) + commonCurvature;
      return solveInPlace(total, size, step);
    };
    if (!solveNewtonStep(priorDerivatives.commonCurvature) && !solveNewtonStep(0)) break;
    const previousValue = value;
    for (let halvings = 0; halvings < MAX_STEP_HALVINGS; halvings++) {
      const trial = change.map((entry, k) => entry + step[k] / 2 ** halvings);
      const trialValue = evaluate(trial);
      if (!(trialValue >= value)) continue;
      change = trial;
      value = trialValue;
      break;
    }
    if (value - previousValue < NEWTON_TOLERANCE) break;
  }
  return { next: applyChange(change), scales: correlations.map((_, k) => Math.sqrt(curvature[k * (size + 1)])) };
}

/** Solves (`totalWeight`·`variance`⁻¹ + diag(`prior.curvature`))·x = that first term·`emStep` + `prior.gradient`. */
function addPriorToStep(
  emStep: Float64Array,
  variance: Float64Array,
  totalWeight: number,
  prior: RescalingDerivatives,
): Float64Array {
  const size = emStep.length;
  const curvature = invertMatrix(variance, size).map((entry) => entry * totalWeight);
  const step = multiplyVector(curvature, emStep);
  addInto(step, prior.gradient);
  prior.curvature.forEach((entry, d) => (curvature[d * (size + 1)] += entry));
  return solveInPlace(curvature, size, step) ? step : step.fill(0);
}

/** Parameter expansion for the origins: each domain's mean, from the sum `scores` of the derivatives in the means. */
export function estimateDomainShifts(
  matrix: Float64Array,
  scores: Float64Array,
  totalWeight: number,
  shiftPrior: RescalingDerivatives,
): Float64Array {
  const emStep = multiplyVector(matrix, scores).map((entry) => entry / totalWeight);
  return addPriorToStep(emStep, matrix, totalWeight, shiftPrior);
}

/**
 * Parameter expansion for the units: each domain's SD. These are EM's steps, because the items' M-step, from the same
 * E-step, supplies the rest of a Newton step.
 */
export function estimateDomainSds(
  correlations: Float64Array,
  prior: CorrelationPrior,
  { totalWeight, gradient }: CovarianceDerivatives,
  scalePrior: RescalingDerivatives,
): Float64Array {
  const size = scalePrior.gradient.length;
  const matrix = prior.createCorrelationMatrix(correlations);
  const total = gradient.slice();
  prior.computeDerivatives(correlations).gradient.forEach((derivative, k) => {
    const [d, e] = prior.pairs[k];
    for (const index of [d * size + e, e * size + d]) total[index] += derivative / 2;
    for (const index of [d, e]) total[index * (size + 1)] -= (derivative * correlations[k]) / 2;
  });
  const product = multiplyMatrices(multiplyMatrices(matrix, total, size), matrix, size);
  const emStep = scalePrior.gradient.map((_, d) => product[d * (size + 1)] / totalWeight);
  const variance = matrix.map((entry) => entry ** 2 / 2);
  return addPriorToStep(emStep, variance, totalWeight, scalePrior).map((step) =>
    Math.sqrt(clamp(1 + 2 * step, 1 / MAX_VARIANCE_RATIO, MAX_VARIANCE_RATIO)),
  );
}
