import { InputError } from '@itemwise/schemas';
import type { ProfileSpace } from '../q-matrix/profiles';
import type { Condensation } from './item-model';

export const MAX_CLASSES = 256;

/** The equivalence classes of profiles under one item. Profiles in a class have the same score distribution. */
export interface Partition {
  /** The key of each class, in ascending order. */
  keys: number[];
  /** The class index of each profile. */
  profileClasses: Uint8Array;
  /** Indices of the attributes that determine the class. */
  support: number[];
}

export function partitionByKey(keyByProfile: Float64Array, support: number[], item: string): Partition {
  const keys = [...new Set(keyByProfile)].sort((a, b) => a - b);
  if (keys.length > MAX_CLASSES) {
    throw new InputError({
      code: 'too-many-item-classes',
      parameters: { item, classCount: keys.length, limit: MAX_CLASSES },
    });
  }
  const classes = new Map(keys.map((key, c) => [key, c]));
  const profileClasses = new Uint8Array(keyByProfile.length);
  for (let t = 0; t < keyByProfile.length; t++) profileClasses[t] = classes.get(keyByProfile[t]) ?? 0;
  return { keys, profileClasses, support };
}

/** Indices of the positive entries of a Q row. */
export function listRequiredAttributes(row: readonly number[]): number[] {
  return [...row.keys()].filter((k) => row[k] > 0);
}

export function partitionByCondensation(
  space: ProfileSpace,
  condensation: Condensation,
  row: readonly number[],
  item: string,
): Partition {
  const { count, levels } = space;
  const support = listRequiredAttributes(row);
  const keyByProfile = new Float64Array(count);
  support.forEach((k, n) => {
    const weight = condensation.getWeight(row[k], n);
    for (let t = 0; t < count; t++) if (levels[t * row.length + k] >= row[k]) keyByProfile[t] += weight;
  });
  for (let t = 0; t < count; t++) keyByProfile[t] = condensation.toKey(keyByProfile[t], support.length);
  return partitionByKey(keyByProfile, support, item);
}
