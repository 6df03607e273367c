import { joinClasses } from '../e-step/join-tree';
import type { ProfileSpace } from '../q-matrix/profiles';

/**
 * Returns a function that adds an examinee's marginal level probabilities to `out[attribute][level][examinee]`. It
 * marginalises onto each half of the attributes first, so the cost per profile is independent of the attribute count.
 */
export function createLevelAccumulator(
  { attributes, count, levels }: ProfileSpace,
  out: Float64Array[][],
): (profiles: Uint32Array, masses: Float64Array, examinee: number) => void {
  const attributeIndices = [...attributes.keys()];
  const [first, second] = [
    attributeIndices.slice(0, attributeIndices.length >> 1),
    attributeIndices.slice(attributeIndices.length >> 1),
  ].map((half) => {
    const extractLevels = (k: number): Uint16Array =>
      new Uint16Array(count).map((_, t) => levels[t * attributeIndices.length + k]);
    const partByProfile = half.reduce<Uint16Array>(
      (parts, k) => joinClasses(parts, extractLevels(k)).profileClasses,
      new Uint16Array(count),
    );
    // For each part, the columns to which its sum is added.
    const columns: Float64Array[][] = [];
    partByProfile.forEach((part, t) => {
      columns[part] ??= half.map((k) => out[k][levels[t * attributeIndices.length + k]]);
    });
    return { partByProfile, columns, sums: new Float64Array(columns.length) };
  });
  const halves = [first, second];
  return (profiles, masses, examinee) => {
    for (let n = 0; n < profiles.length; n++) {
      if (masses[n] === 0) continue;
      first.sums[first.partByProfile[profiles[n]]] += masses[n];
      second.sums[second.partByProfile[profiles[n]]] += masses[n];
    }
    for (const { columns, sums } of halves) {
      for (let part = 0; part < sums.length; part++) {
        if (sums[part] === 0) continue;
        for (const column of columns[part]) column[examinee] += sums[part];
        sums[part] = 0;
      }
    }
  };
}
