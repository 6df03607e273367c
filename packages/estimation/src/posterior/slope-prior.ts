import type { ParameterSpace } from '../calibration/parameter-space';

/** Keeps the factor finite where all slopes are near 0. */
const MEAN_SLOPE_OFFSET = 0.05;

/**
 * Specific to Itemwise. Independent priors on P slopes are informative about their mean magnitude m. Scaling all slopes
 * by c multiplies the prior volume by c^P, while N examinees give an information of at most 2N on log c, so the
 * posterior's slopes would be inflated by up to P / 2N. Keyed slopes' N(0, σ²) priors are therefore multiplied by
 * (exp(m² / 2σ²) / (MEAN_SLOPE_OFFSET + m))^(P − 1), which leaves m with about the prior of one slope. The returned
 * function gives the log of that factor, and adds its gradient to `gradient`. Hierarchical priors need no factor.
 */
export function createMeanSlopePrior({
  lower,
  upper,
  prior,
  priors,
}: ParameterSpace): (point: Float64Array, gradient: Float64Array) => number {
  const slopes = [...lower.keys()].filter((p) => lower[p] === 0 || upper[p] === 0);
  if (priors !== 'weak' || slopes.length < 2) return () => 0;
  const weights = slopes.map((p) => (lower[p] === 0 ? 1 : -1) / slopes.length);
  const [precision] = prior.addPrecision(new Float64Array(1), slopes[0], 1);
  const power = slopes.length - 1;
  return (point, gradient) => {
    let meanMagnitude = 0;
    for (let k = 0; k < slopes.length; k++) meanMagnitude += weights[k] * point[slopes[k]];
    const derivative = power * (precision * meanMagnitude - 1 / (MEAN_SLOPE_OFFSET + meanMagnitude));
    for (let k = 0; k < slopes.length; k++) gradient[slopes[k]] += derivative * weights[k];
    return power * ((precision * meanMagnitude ** 2) / 2 - Math.log(MEAN_SLOPE_OFFSET + meanMagnitude));
  };
}
