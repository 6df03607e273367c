import { addInto, dot, factorCholeskyInPlace, solveLower, sum } from '@itemwise/numerics';
import type { Expectations } from '../../e-step/expectations';
import type { QuadratureGrid } from '../../e-step/quadrature-grid';
import { evaluateItemObjective } from '../item-objective';
import { addMappedDerivatives, computeItemValues, type ParameterSpace } from '../parameter-space';
import { BlockDiagonalMatrix, type MatrixBlock } from './block-diagonal';
import type { NormalPrior } from './normal-prior';

/** A quadratic approximation of the expected log-likelihood at `point`. It is 0 in the shared coordinates. */
export interface LikelihoodApproximation {
  point: Float64Array;
  gradient: Float64Array;
  curvature: BlockDiagonalMatrix;
  /** Whether each coordinate is at a bound that the posterior's gradient points beyond. */
  isConstrained: boolean[];
  /** I / (I + 1), where I is the mean test information of an examinee. */
  reliability: number;
}

/** The derivatives of the Laplace approximation to the log marginal likelihood, in the prior's means. */
export interface EvidenceDerivatives {
  gradient: Float64Array;
  curvature: BlockDiagonalMatrix;
}

/** This curvature makes a constrained coordinate an exact observation of its bound. */
const CONSTRAINT_CURVATURE = 1e9;

export function approximateLikelihood(
  space: ParameterSpace,
  point: Float64Array,
  expectations: Expectations,
  grid: QuadratureGrid,
): LikelihoodApproximation {
  const gradient = new Float64Array(space.size);
  const blocks: MatrixBlock[] = Array.from({ length: space.sharedCount }, (_, first) => ({
    first,
    size: 1,
    entries: new Float64Array(1),
  }));
  let information = 0;
  for (const [j, item] of space.items.entries()) {
    const { model, specific } = item;
    const values = computeItemValues(item, point);
    const derivatives = { gradient: new Float64Array(values.length), curvature: new Float64Array(values.length ** 2) };
    evaluateItemObjective({ model, values }, expectations.items[j], grid, derivatives);
    // The curvature along a shift of θ is the item's information, summed over examinees.
    const shift = model.rescale(values, 1, 1);
    addInto(shift, values, -1);
    for (let p = 0; p < shift.length; p++)
      if (shift[p] !== 0) information += shift[p] * dot(shift, derivatives.curvature.subarray(p * shift.length));
    if (specific.length === 0) continue;
    const first = specific[0].coordinateIndex;
    const size = specific.length;
    const entries = new Float64Array(size * size);
    addMappedDerivatives(
      specific,
      derivatives,
      { gradient: gradient.subarray(first, first + size), curvature: entries },
      first,
    );
    blocks.push({ first, size, entries });
  }
  const posteriorGradient = gradient.slice();
  space.prior.computeLogDensity(point, posteriorGradient);
  return {
    point,
    gradient,
    curvature: new BlockDiagonalMatrix(blocks),
    isConstrained: Array.from(
      point,
      (value, p) => value === (posteriorGradient[p] < 0 ? space.lower[p] : space.upper[p]),
    ),
    reliability: information / (information + sum(expectations.examinees)),
  };
}

/**
 * Integrates each item's parameters out (Laplace's method). With prior precision Λ and posterior covariance
 * C = (H + Λ)⁻¹, the gradient is Λ·(mode − mean) and the curvature is Λ − Λ·C·Λ. The blocks of `prior` must equal
 * those of the likelihood.
 */
export function computeEvidenceDerivatives(
  likelihood: LikelihoodApproximation,
  prior: NormalPrior,
): EvidenceDerivatives {
  const gradient = prior.precision.multiply(likelihood.point.map((value, p) => value - prior.means[p]));
  const blocks = prior.precision.blocks.map(({ first, size, entries: precision }, b): MatrixBlock => {
    const factor = likelihood.curvature.blocks[b].entries.slice();
    addInto(factor, precision);
    const residual = new Float64Array(size);
    for (let p = 0; p < size; p++) {
      if (likelihood.isConstrained[first + p]) factor[p * (size + 1)] += CONSTRAINT_CURVATURE;
      residual[p] = likelihood.gradient[first + p] - gradient[first + p];
    }
    const entries = new Float64Array(size * size);
    // The factorization fails on a coordinate with neither a prior nor a likelihood term, which gives no evidence.
    if (!factorCholeskyInPlace(factor, size)) return { first, size, entries };
    solveLower(factor, size, residual);
    // Row p becomes column p of L⁻¹·Λ.
    const columns = precision.slice();
    for (let p = 0; p < size; p++) {
      const row = p * size;
      for (let k = 0; k < size; k++) {
        let total = columns[row + k];
        for (let l = 0; l < k; l++) total -= factor[k * size + l] * columns[row + l];
        columns[row + k] = total / factor[k * size + k];
        gradient[first + p] += columns[row + k] * residual[k];
      }
      for (let r = 0; r <= p; r++) {
        let total = precision[row + r];
        for (let k = 0; k < size; k++) total -= columns[row + k] * columns[r * size + k];
        entries[row + r] = entries[r * size + p] = total;
      }
    }
    return { first, size, entries };
  });
  return { gradient, curvature: new BlockDiagonalMatrix(blocks) };
}
