import { solveInPlace } from '@itemwise/numerics';

/** The affine function `constant` + Σ_n `coefficients[n]`·x[`indices[n]`], with `indices` in ascending order. */
export interface AffineForm {
  constant: number;
  indices: number[];
  coefficients: number[];
}

const MAX_ITERATIONS = 60;
const FINAL_BARRIER = 1e-10;
/** The iteration stops when the Newton step changes the objective by less than this, at the final barrier. */
const GAIN_TOLERANCE = 1e-9;
/** A step covers at most this fraction of the distance to the boundary. */
const BOUNDARY_FRACTION = 0.995;

function evaluateLinearPart({ indices, coefficients }: AffineForm, point: Float64Array): number {
  let value = 0;
  for (let n = 0; n < indices.length; n++) value += coefficients[n] * point[indices[n]];
  return value;
}

/**
 * Maximises Σ_i `weights[i]`·log `forms[i]`(x) by a primal-dual interior-point method, and returns the forms' values at
 * the maximum. A form of weight 0 is an inequality constraint. Every form must be positive at `start`.
 */
export function maximizeWeightedLogs(forms: AffineForm[], weights: Float64Array, start: Float64Array): Float64Array {
  const size = start.length;
  const values = Float64Array.from(forms, (form) => form.constant + evaluateLinearPart(form, start));
  let barrier = (0.01 * weights.reduce((total, weight) => total + weight)) / forms.length;
  const duals = values.map((value, i) => (weights[i] + barrier) / value);
  const matrix = new Float64Array(size * size);
  const step = new Float64Array(size);
  const valueSteps = new Float64Array(forms.length);
  const dualSteps = new Float64Array(forms.length);
  for (let iteration = 0; iteration < MAX_ITERATIONS; iteration++) {
    matrix.fill(0);
    step.fill(0);
    for (let i = 0; i < forms.length; i++) {
      const { indices, coefficients } = forms[i];
      for (let n = 0; n < indices.length; n++) {
        const scaled = coefficients[n] / values[i];
        step[indices[n]] += scaled * (weights[i] + barrier);
        for (let m = 0; m <= n; m++) matrix[indices[n] * size + indices[m]] += scaled * duals[i] * coefficients[m];
      }
    }
    if (!solveInPlace(matrix, size, step)) break;
    let length = 1;
    let gain = 0;
    for (let i = 0; i < forms.length; i++) {
      valueSteps[i] = evaluateLinearPart(forms[i], step);
      dualSteps[i] = (weights[i] + barrier - duals[i] * valueSteps[i]) / values[i] - duals[i];
      gain += (duals[i] * valueSteps[i] ** 2) / values[i];
      if (valueSteps[i] < 0) length = Math.min(length, (-BOUNDARY_FRACTION * values[i]) / valueSteps[i]);
      if (dualSteps[i] < 0) length = Math.min(length, (-BOUNDARY_FRACTION * duals[i]) / dualSteps[i]);
    }
    for (let i = 0; i < forms.length; i++) {
      values[i] += length * valueSteps[i];
      duals[i] += length * dualSteps[i];
    }
    if (barrier <= FINAL_BARRIER && gain < GAIN_TOLERANCE) break;
    barrier = Math.max(FINAL_BARRIER, barrier * Math.max(0.02, 1 - length));
  }
  return values;
}
