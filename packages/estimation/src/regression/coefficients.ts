import { addOuterProduct, dot } from '@itemwise/numerics';
import type { DimensionEstimates, Population } from '@itemwise/schemas';
import type { Term } from './covariates';
import { addSparseOuterProduct } from './design-matrix';
import type { LatentRegression } from './latent-regression';
import type { SamplingDesign } from './sampling-design';

/** The terms that are reported, each with its column in the design matrix. The first group's is the intercept. */
export type ReportedTerm = Term & { column: number };

/** The lower triangle of the sampling covariance of the log-likelihood's gradient, plus the prior's precision. */
function computeGradientCovariance(
  regression: LatentRegression,
  { weights, units, replicates }: SamplingDesign,
): Float64Array {
  const { gradients, priorPrecisions, problem } = regression;
  const size = priorPrecisions.length;
  const matrix = new Float64Array(size * size);
  if (replicates) {
    replicates.weights.forEach((column, r) => {
      const changes = gradients.map((gradient, i) => gradient * (column[i] / weights[i] - 1) || 0);
      addOuterProduct(matrix, size, problem.design.sumRows(changes), 0, replicates.scales[r]);
    });
  } else {
    problem.design.forEachLevelTotal(units, gradients, (_, columns, totals) =>
      addSparseOuterProduct(matrix, columns, totals, units.count / (units.count - 1)),
    );
  }
  priorPrecisions.forEach((precision, p) => (matrix[p * (size + 1)] += precision));
  return matrix;
}

function computeQuadraticForm(lowerTriangle: Float64Array, vector: Float64Array): number {
  let total = 0;
  vector.forEach((value, p) => {
    const row = lowerTriangle.subarray(p * vector.length, p * vector.length + p + 1);
    total += value * (2 * dot(row, vector) - row[p] * value);
  });
  return total;
}

/**
 * Converts the coefficients to the θ scale of `population` and to the covariates' units, with the first group as the
 * reference. Errors come from the observed information or, with a complex `sampling` design, from a sandwich estimate.
 */
export function reportCoefficients(
  regression: LatentRegression,
  terms: readonly ReportedTerm[],
  population: Population,
  sampling?: SamplingDesign,
): DimensionEstimates['regression'] {
  const { coefficients, problem } = regression;
  const gradientCovariance = sampling && computeGradientCovariance(regression, sampling);
  return terms.map(({ name, column, scale }) => {
    const contrast = new Float64Array(coefficients.length).with(column, population.sd / scale);
    if (column === 0) for (const term of terms) contrast[term.column] -= (population.sd * term.centre) / term.scale;
    else if (column < problem.design.groups.count) contrast[0] = -population.sd;
    const solved = regression.solve(contrast);
    return {
      term: name,
      estimate: dot(contrast, coefficients) + (column === 0 ? population.mean : 0),
      se: Math.sqrt(gradientCovariance ? computeQuadraticForm(gradientCovariance, solved) : dot(contrast, solved)),
    };
  });
}
