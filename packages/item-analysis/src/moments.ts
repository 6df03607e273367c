import { dot, sum } from '@itemwise/numerics';

/** The mean and variance of `values`, each of which has a weight. The divisor is the total weight. */
export function computeWeightedMoments(
  values: ArrayLike<number>,
  weights: ArrayLike<number>,
): { total: number; mean: number; variance: number } {
  const total = sum(weights);
  const mean = dot(values, weights) / total;
  let sumOfSquares = 0;
  for (let k = 0; k < values.length; k++) sumOfSquares += weights[k] * (values[k] - mean) ** 2;
  return { total, mean, variance: sumOfSquares / total };
}

/** Removes undefined and non-finite fields, because JSON cannot represent them. */
export function omitMissingFields<Fields extends object>(fields: Fields): Partial<Fields> {
  const entries = Object.entries(fields).filter(([, value]) =>
    typeof value === 'number' ? Number.isFinite(value) : value !== undefined,
  );
  return Object.fromEntries(entries) as Partial<Fields>;
}
