import { type Attribute, InputError, LIMITS } from '@itemwise/schemas';

/** The set of permissible attribute profiles. */
export interface ProfileSpace {
  attributes: Attribute[];
  prerequisites: number[][];
  count: number;
  /** Profile t has attribute k at `levels[t·K + k]`. */
  levels: Uint8Array;
}

export function createProfileSpace(
  attributes: Attribute[],
  prerequisites: number[][],
  profiles: number[][],
): ProfileSpace {
  const levels = new Uint8Array(profiles.length * attributes.length);
  profiles.forEach((profile, t) => levels.set(profile, t * attributes.length));
  return { attributes, prerequisites, count: profiles.length, levels };
}

/**
 * Enumerates the profiles in which every attribute above level 0 has all its prerequisites above level 0. The order is
 * lexicographic, and the proportions in a saved model depend on it.
 */
export function enumerateProfiles(attributes: Attribute[], prerequisites: number[][]): ProfileSpace {
  const profiles: number[][] = [];
  const profile: number[] = [];
  // `prerequisites` is transitively closed, so every valid prefix extends to a valid profile.
  const extendProfile = (k: number): void => {
    if (k === attributes.length) {
      if (profiles.push([...profile]) <= LIMITS.profiles) return;
      throw new InputError({ code: 'too-many-profiles', parameters: { limit: LIMITS.profiles } });
    }
    const lacksPrerequisite = prerequisites[k].some((l) => l < k && profile[l] === 0);
    const isRequired = prerequisites.some((ancestors, l) => l < k && profile[l] > 0 && ancestors.includes(k));
    for (let level = Number(isRequired); level <= (lacksPrerequisite ? 0 : attributes[k].topLevel); level++) {
      profile[k] = level;
      extendProfile(k + 1);
    }
  };
  extendProfile(0);
  return createProfileSpace(attributes, prerequisites, profiles);
}

export function getProfile({ attributes, levels }: ProfileSpace, t: number): number[] {
  return Array.from(levels.subarray(t * attributes.length, (t + 1) * attributes.length));
}
