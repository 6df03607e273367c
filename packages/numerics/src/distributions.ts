import incompleteGamma from '@stdlib/math-base-special-gammainc';
import cdf from '@stdlib/stats-base-dists-normal-cdf';
import inverseCdf from '@stdlib/stats-base-dists-normal-quantile';

export function normalCdf(z: number): number {
  return cdf(z, 0, 1);
}

/** Computed from 2p − 1, so the absolute error grows in the tails: it exceeds 10⁻¹⁰ below about p = 10⁻⁷. */
export function normalQuantile(probability: number): number {
  return inverseCdf(probability, 0, 1);
}

/** P(χ² ≥ `chiSquare`) for `df` > 0, from the upper incomplete gamma function, which is accurate far into the tail. */
export function chiSquareSurvival(chiSquare: number, df: number): number {
  if (chiSquare === Infinity) return 0;
  return incompleteGamma(Math.max(0, chiSquare) / 2, df / 2, true, true);
}

/** The 97.5% quantile of Student's t, by its Cornish-Fisher expansion. It is 11% low at `df` = 1, and 1% at 2. */
export function computeTCriticalValue(df: number): number {
  const z = normalQuantile(0.975);
  const coefficients = [
    (z ** 2 + 1) / 4,
    (5 * z ** 4 + 16 * z ** 2 + 3) / 96,
    (3 * z ** 6 + 19 * z ** 4 + 17 * z ** 2 - 15) / 384,
    (79 * z ** 8 + 776 * z ** 6 + 1482 * z ** 4 - 1920 * z ** 2 - 945) / 92160,
  ];
  return z * coefficients.reduce((total, coefficient, k) => total + coefficient / df ** (k + 1), 1);
}
