/** One examinee's posterior: `weights[q] / total` for q in [`first`, `end`), and negligible elsewhere. */
export interface GridPosterior {
  readonly weights: Float64Array;
  first: number;
  end: number;
  total: number;
}

/** Points below this fraction of the posterior's maximum are skipped. The log-likelihood error is about 10⁻⁹ per examinee. */
export const DEFAULT_TRUNCATION_THRESHOLD = 1e-7;

export function computePosteriorMean({ weights, first, end, total }: GridPosterior, nodes: Float64Array): number {
  let sum = 0;
  for (let q = first; q < end; q++) sum += weights[q] * nodes[q];
  return sum / total;
}

export function computePosteriorSd(
  { weights, first, end, total }: GridPosterior,
  nodes: Float64Array,
  mean: number,
): number {
  let sum = 0;
  for (let q = first; q < end; q++) sum += weights[q] * (nodes[q] - mean) * (nodes[q] - mean);
  return Math.sqrt(sum / total);
}

export const MOMENT_COUNT = 3;

/** Adds `weight`·E[θᵏ] to `moments[MOMENT_COUNT·priorIndex + k]`, for k = 0, 1, 2. */
export function addPosteriorMoments(
  moments: Float64Array,
  priorIndex: number,
  { weights, first, end, total }: GridPosterior,
  nodes: Float64Array,
  weight: number,
): void {
  let mass = 0;
  let sum = 0;
  let sumOfSquares = 0;
  for (let q = first; q < end; q++) {
    mass += weights[q];
    sum += weights[q] * nodes[q];
    sumOfSquares += weights[q] * nodes[q] ** 2;
  }
  const offset = MOMENT_COUNT * priorIndex;
  const scale = weight / total;
  moments[offset] += scale * mass;
  moments[offset + 1] += scale * sum;
  moments[offset + 2] += scale * sumOfSquares;
}
