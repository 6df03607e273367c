import type { ProfileTrie } from './profile-trie';

/** Some of an examinee's profiles in ascending order, and their costs, in buffers that the next call overwrites. */
export interface ProfileCosts {
  profiles: Uint32Array;
  costs: Float64Array;
}

/** A search is abandoned after this many nodes per profile, beyond which summing every profile's cost is faster. */
const MAX_NODES_PER_PROFILE = 1 / 4;
/** A level is stored in a byte. */
const MAX_CHILD_COUNT = 256;

/**
 * Depth-first branch and bound for the profiles of low cost. The bound of a node is the sum, over the partitions, of the
 * least term that a profile under the node can have, plus the least constant of those profiles.
 */
export class ProfileSearch {
  /** For each node, the least constant under it. */
  private readonly minConstants: Float64Array;
  /** For each state, its least term, and then the increase of that over its parent's. */
  private readonly increments: Float64Array;
  /** At `depth·MAX_CHILD_COUNT + child`: the bounds, without constants, of the children along the current path. */
  private readonly termBounds: Float64Array;
  private readonly profiles: Uint32Array;
  private readonly costs: Float64Array;
  private readonly costByProfile: Float64Array;
  private foundCount = 0;
  private remainingNodeCount = 0;
  private margin = 0;
  /** The least cost found so far, plus the margin. */
  private ceiling = Infinity;

  constructor(
    private readonly trie: ProfileTrie,
    constants?: Float64Array,
  ) {
    const { childStarts, firstLeaf, leafProfiles, stateParents } = trie;
    const minConstants = new Float64Array(firstLeaf + leafProfiles.length).fill(Infinity);
    for (let leaf = 0; leaf < leafProfiles.length; leaf++)
      minConstants[firstLeaf + leaf] = constants?.[leafProfiles[leaf]] ?? 0;
    for (let node = firstLeaf - 1; node >= 0; node--) {
      for (let child = childStarts[node]; child < childStarts[node + 1]; child++)
        minConstants[node] = Math.min(minConstants[node], minConstants[child]);
    }
    this.minConstants = minConstants;
    this.increments = new Float64Array(stateParents.length);
    this.termBounds = new Float64Array((trie.strides.length + 1) * MAX_CHILD_COUNT);
    this.profiles = new Uint32Array(leafProfiles.length);
    this.costs = new Float64Array(leafProfiles.length);
    this.costByProfile = new Float64Array(leafProfiles.length);
  }

  /** Returns exactly the profiles whose cost is within `margin` of the least, or undefined if the search is abandoned. */
  findProfiles(terms: Float64Array, margin: number): ProfileCosts | undefined {
    const { profiles, costs, costByProfile } = this;
    this.loadTerms(terms);
    this.foundCount = 0;
    this.remainingNodeCount = Math.ceil(MAX_NODES_PER_PROFILE * profiles.length);
    this.margin = margin;
    this.ceiling = Infinity;
    this.visitNode(0, 0, 0);
    if (this.remainingNodeCount < 0) return undefined;
    let count = 0;
    for (let n = 0; n < this.foundCount; n++)
      if (costByProfile[profiles[n]] <= this.ceiling) profiles[count++] = profiles[n];
    const sortedProfiles = profiles.subarray(0, count).sort();
    for (let n = 0; n < count; n++) costs[n] = costByProfile[profiles[n]];
    return { profiles: sortedProfiles, costs: costs.subarray(0, count) };
  }

  /** Sets `increments`, and the bound of the root. */
  private loadTerms(terms: Float64Array): void {
    const { stateParents, stateTerms } = this.trie;
    const increments = this.increments.fill(Infinity);
    let rootBound = 0;
    for (let state = increments.length - 1; state >= 0; state--) {
      const parent = stateParents[state];
      if (stateTerms[state] >= 0) increments[state] = terms[stateTerms[state]];
      if (parent < 0) rootBound += increments[state];
      else if (increments[state] < increments[parent]) increments[parent] = increments[state];
    }
    for (let state = increments.length - 1; stateParents[state] >= 0; state--) {
      const parentMinimum = increments[stateParents[state]];
      increments[state] = parentMinimum < Infinity ? increments[state] - parentMinimum : 0;
    }
    this.termBounds[0] = rootBound;
  }

  /** Visits `node`, whose bound without the constant is `termBounds[slot]`. */
  private visitNode(node: number, depth: number, slot: number): void {
    const { minConstants, increments, termBounds } = this;
    const { childStarts, firstLeaf, leafProfiles, enteredStates, strides, origins } = this.trie;
    if (node >= firstLeaf) {
      const profile = leafProfiles[node - firstLeaf];
      const cost = termBounds[slot] + minConstants[node];
      this.profiles[this.foundCount++] = profile;
      this.costByProfile[profile] = cost;
      if (cost + this.margin < this.ceiling) this.ceiling = cost + this.margin;
      return;
    }
    const firstChild = childStarts[node];
    const childCount = childStarts[node + 1] - firstChild;
    this.remainingNodeCount -= childCount;
    if (this.remainingNodeCount < 0) return;
    const firstSlot = (depth + 1) * MAX_CHILD_COUNT;
    const stride = strides[depth];
    let best = 0;
    let bestBound = Infinity;
    for (let c = 0, e = (Math.imul(firstChild, stride) + origins[depth]) | 0; c < childCount; c++) {
      let bound = termBounds[slot];
      for (const end = (e + stride) | 0; e < end; e++) bound += increments[enteredStates[e]];
      termBounds[firstSlot + c] = bound;
      bound += minConstants[firstChild + c];
      if (bound >= bestBound) continue;
      best = c;
      bestBound = bound;
    }
    if (bestBound > this.ceiling) return;
    // The best child goes first, to lower the ceiling early.
    this.visitNode(firstChild + best, depth + 1, firstSlot + best);
    for (let c = 0; c < childCount; c++) {
      if (c !== best && termBounds[firstSlot + c] + minConstants[firstChild + c] <= this.ceiling)
        this.visitNode(firstChild + c, depth + 1, firstSlot + c);
    }
  }
}
