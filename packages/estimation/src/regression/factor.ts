/** A categorical variable: examinee i has the level `indices[i]`, below `count`. */
export interface Factor {
  indices: Uint32Array;
  count: number;
}

/** Numbers the distinct `values` in the order of their first occurrence. */
export function createFactor<Level>(values: ArrayLike<Level>): Factor & { levels: Level[] } {
  const indexByLevel = new Map<Level, number>();
  const indices = new Uint32Array(values.length);
  for (let i = 0; i < values.length; i++) indices[i] = indexByLevel.getOrInsert(values[i], indexByLevel.size);
  return { indices, count: indexByLevel.size, levels: [...indexByLevel.keys()] };
}

/** Returns the sum of `values` at each level. With `multipliers`, each value is multiplied by its examinee's. */
export function sumByLevel({ indices, count }: Factor, values: Float64Array, multipliers?: Float64Array): Float64Array {
  const totals = new Float64Array(count);
  if (multipliers) for (let i = 0; i < indices.length; i++) totals[indices[i]] += values[i] * multipliers[i];
  else for (let i = 0; i < indices.length; i++) totals[indices[i]] += values[i];
  return totals;
}

/** Returns Σw² / Σw at each level, or 1 where the weights are all 0. See `computeKishFactor`. */
export function computeKishFactors(factor: Factor, weights: Float64Array): Float64Array {
  const totals = sumByLevel(factor, weights);
  return sumByLevel(factor, weights, weights).map((sumOfSquares, level) => sumOfSquares / totals[level] || 1);
}
