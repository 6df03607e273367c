export function sum(values: ArrayLike<number>): number {
  let total = 0;
  for (let k = 0; k < values.length; k++) total += values[k];
  return total;
}

export function dot(left: ArrayLike<number>, right: ArrayLike<number>): number {
  let total = 0;
  for (let k = 0; k < left.length; k++) total += left[k] * right[k];
  return total;
}

export function mean(values: ArrayLike<number>): number {
  return sum(values) / values.length;
}

/** Sample covariance, with denominator n − 1. */
export function covariance(left: ArrayLike<number>, right: ArrayLike<number>): number {
  const leftMean = mean(left);
  const rightMean = mean(right);
  let total = 0;
  for (let k = 0; k < left.length; k++) total += (left[k] - leftMean) * (right[k] - rightMean);
  return total / (left.length - 1);
}

export function variance(values: ArrayLike<number>): number {
  return covariance(values, values);
}

export function correlation(left: ArrayLike<number>, right: ArrayLike<number>): number {
  return covariance(left, right) / Math.sqrt(variance(left) * variance(right));
}

/** The type 7 quantile (R's default) of values sorted in ascending order. */
export function quantile(sorted: ArrayLike<number>, probability: number): number {
  const position = (sorted.length - 1) * probability;
  const lowerIndex = Math.floor(position);
  return sorted[lowerIndex] + (position - lowerIndex) * (sorted[Math.ceil(position)] - sorted[lowerIndex]);
}

/** One-based ranks. Ties get their mean rank. */
export function computeRanks(values: ArrayLike<number>): Float64Array {
  const order = Uint32Array.from(values, (_, k) => k).sort((k, l) => values[k] - values[l]);
  const result = new Float64Array(values.length);
  for (let first = 0, last = 0; first < order.length; first = ++last) {
    while (last + 1 < order.length && values[order[last + 1]] === values[order[first]]) last++;
    for (let k = first; k <= last; k++) result[order[k]] = (first + last) / 2 + 1;
  }
  return result;
}

/** Σw² / Σw, the factor by which weights inflate a variance. For weights of mean 1 it is Kish's design effect. */
export function computeKishFactor(weights: Float64Array | undefined): number {
  return weights ? dot(weights, weights) / sum(weights) : 1;
}

/** Divides `weights` by their Kish factor, so that they sum to the effective sample size, (Σw)² / Σw². */
export function scaleToEffectiveSampleSize(weights: Float64Array | undefined): Float64Array | undefined {
  if (!weights) return undefined;
  // Dividing by `computeKishFactor` would round differently, and so change every seeded MCMC draw.
  const scale = sum(weights) / dot(weights, weights) || 0;
  return weights.map((weight) => weight * scale);
}

export function logistic(x: number): number {
  return 1 / (1 + Math.exp(-x));
}

export function logit(probability: number): number {
  return Math.log(probability / (1 - probability));
}

export function clamp(value: number, lower: number, upper: number): number {
  return Math.min(upper, Math.max(lower, value));
}

/** Adds `factor` times `addend` to `total`. */
export function addInto(total: Float64Array, addend: ArrayLike<number>, factor: number = 1): void {
  for (let k = 0; k < addend.length; k++) total[k] += factor * addend[k];
}
