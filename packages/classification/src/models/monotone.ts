import { dot, sum } from '@itemwise/numerics';

// Maximum-likelihood score distributions for an item's classes, subject to class means that are monotone in a partial
// order. A class's profile log-likelihood is concave in its mean, so this is isotonic regression with a convex loss,
// solved by recursive partitioning: pool a set, split off the upper set of maximum gradient, and recurse on both parts.

/** Finds the root of a decreasing function on (`low`, `high`) by Newton's method, safeguarded by bisection. */
function findDecreasingRoot(
  evaluate: (x: number) => [value: number, slope: number],
  low: number,
  high: number,
  start: number,
): number {
  const tolerance = 1e-14 * (high - low);
  let x = start;
  for (let step = 0; step < 200; step++) {
    const [value, slope] = evaluate(x);
    if (value > 0) low = x;
    else high = x;
    const newton = x - value / slope;
    if (Math.abs(newton - x) <= tolerance || high - low <= tolerance) break;
    x = newton > low && newton < high ? newton : (low + high) / 2;
  }
  return x;
}

/**
 * The maximum-likelihood distribution with a given mean is count_s / (n + λ·(score_s − mean)). Returns the λ that
 * normalises it, which is also the derivative of the log-likelihood in the mean, and `curvature` = dλ/dmean.
 */
function solveLagrangeMultiplier(
  counts: Float64Array,
  scores: number[],
  mean: number,
): { lambda: number; curvature: number } {
  const total = sum(counts);
  let first = 0;
  let second = 0;
  const evaluate = (lambda: number): [number, number] => {
    let value = 0;
    first = 0;
    second = 0;
    for (let s = 0; s < scores.length; s++) {
      const deviation = scores[s] - mean;
      const denominator = total + lambda * deviation;
      value += (counts[s] * deviation) / denominator;
      first += counts[s] / (denominator * denominator);
      second += (counts[s] * deviation * deviation) / (denominator * denominator);
    }
    return [value, -second];
  };
  const lambda = findDecreasingRoot(
    evaluate,
    -total / (scores[scores.length - 1] - mean),
    total / (mean - scores[0]),
    0,
  );
  return { lambda, curvature: (-total * first) / second };
}

/** Finds the upper set with the maximum total gain (a maximum-weight closure), as the source side of a minimum cut. */
function findMaxWeightUpperSet(
  gains: number[],
  dominates: (upper: number, lower: number) => boolean,
  tolerance: number,
): Set<number> {
  const residualGains = [...gains];
  const residualCapacity = gains.map((_, u) => gains.map((_, v) => (u !== v && dominates(v, u) ? Infinity : 0)));
  for (;;) {
    const predecessors = new Map(
      residualGains.flatMap((gain, u): [number, number][] => (gain > tolerance ? [[u, -1]] : [])),
    );
    let end = -1;
    for (const u of predecessors.keys()) {
      if (residualGains[u] < -tolerance) {
        end = u;
        break;
      }
      residualCapacity[u].forEach(
        (capacity, v) => capacity > tolerance && !predecessors.has(v) && predecessors.set(v, u),
      );
    }
    if (end < 0) return new Set(predecessors.keys());
    const path = [end];
    for (let u = predecessors.get(end) ?? -1; u >= 0; u = predecessors.get(u) ?? -1) path.unshift(u);
    const flow = Math.min(
      residualGains[path[0]],
      -residualGains[end],
      ...path.slice(1).map((v, n) => residualCapacity[path[n]][v]),
    );
    residualGains[path[0]] -= flow;
    residualGains[end] += flow;
    path.slice(1).forEach((v, n) => {
      residualCapacity[path[n]][v] -= flow;
      residualCapacity[v][path[n]] += flow;
    });
  }
}

/**
 * Converts positive counts `rows[class][score]` to probabilities, in place. `dominates` is a partial order in which a
 * class dominates only classes of lower index. If it is omitted, the means are unconstrained.
 */
export function fitIsotonicDistributions(
  rows: Float64Array[],
  scores: number[],
  dominates?: (upper: number, lower: number) => boolean,
): void {
  const totals = rows.map(sum);
  const means = rows.map((row, c) => dot(row, scores) / totals[c]);
  const setMean = (c: number, mean: number): void => {
    const lambda = mean === means[c] ? 0 : solveLagrangeMultiplier(rows[c], scores, mean).lambda;
    for (let s = 0; s < scores.length; s++) rows[c][s] /= totals[c] + lambda * (scores[s] - mean);
    const total = sum(rows[c]);
    for (let s = 0; s < scores.length; s++) rows[c][s] /= total;
    if (lambda === 0) return;
    // λ is ill-conditioned if an extreme score has a count near 0. That score's probability absorbs the error in the
    // mean.
    const end = lambda > 0 ? 0 : scores.length - 1;
    const actualMean = dot(rows[c], scores);
    const correction = (mean - actualMean) / (scores[end] - actualMean);
    if (rows[c][end] * (1 - correction) + correction <= 0) return;
    for (let s = 0; s < scores.length; s++) rows[c][s] = rows[c][s] * (1 - correction) + (s === end ? correction : 0);
  };
  const fitClassSet = (set: number[]): void => {
    if (
      !dominates ||
      !set.some((upper) => set.some((lower) => lower < upper && means[upper] < means[lower] && dominates(upper, lower)))
    ) {
      return set.forEach((c) => setMean(c, means[c]));
    }
    const solveMultipliers = (mean: number): ReturnType<typeof solveLagrangeMultiplier>[] =>
      set.map((c) => solveLagrangeMultiplier(rows[c], scores, mean));
    const weight = sum(set.map((c) => totals[c]));
    const pooledMean = findDecreasingRoot(
      (mean) =>
        solveMultipliers(mean).reduce(
          ([value, slope], { lambda, curvature }) => [value + lambda, slope + curvature],
          [0, 0],
        ),
      scores[0],
      scores[scores.length - 1],
      sum(set.map((c) => totals[c] * means[c])) / weight,
    );
    const gains = solveMultipliers(pooledMean).map(({ lambda }) => lambda);
    const upperSet = findMaxWeightUpperSet(
      gains,
      (u, v) => dominates(set[u], set[v]),
      1e-9 * Math.max(...gains.map(Math.abs)),
    );
    if (upperSet.size === 0 || upperSet.size === set.length) return set.forEach((c) => setMean(c, pooledMean));
    fitClassSet(set.filter((_, n) => upperSet.has(n)));
    fitClassSet(set.filter((_, n) => !upperSet.has(n)));
  };
  fitClassSet([...rows.keys()]);
}
