/** Returns the frequency of each key in [0, `keyCount`). */
export function countKeys(keys: ArrayLike<number>, keyCount: number): Uint32Array {
  const counts = new Uint32Array(keyCount);
  if (keyCount === 1) return counts.fill(keys.length);
  for (let i = 0; i < keys.length; i++) counts[keys[i]]++;
  return counts;
}

/** Stable counting sort of the indices of `keys`. Those with key k are `order.subarray(starts[k], starts[k + 1])`. */
export function sortIndicesByKey(
  keys: ArrayLike<number>,
  keyCount: number,
): { order: Uint32Array; starts: Uint32Array } {
  const starts = new Uint32Array(keyCount + 1);
  starts.set(countKeys(keys, keyCount), 1);
  for (let k = 0; k < keyCount; k++) starts[k + 1] += starts[k];
  const nextOffsets = starts.slice();
  const order = new Uint32Array(keys.length);
  for (let i = 0; i < keys.length; i++) order[nextOffsets[keys[i]]++] = i;
  return { order, starts };
}
