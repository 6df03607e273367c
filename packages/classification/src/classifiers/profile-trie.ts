import { sortIndicesByKey, sum } from '@itemwise/numerics';
import { joinClasses } from '../e-step/join-tree';
import type { Partition } from '../models/partition';
import type { ProfileSpace } from '../q-matrix/profiles';

/**
 * The profiles as a prefix tree, in which each depth fixes one attribute. Node 0 is the root, and the leaves come last.
 * A partition's _state_ at a node is the levels fixed so far among its supporting attributes. State p is the initial
 * state of partition p. Nodes and states are numbered after their parents.
 */
export interface ProfileTrie {
  /** The children of node n are the nodes from `childStarts[n]` to `childStarts[n + 1]` − 1. */
  childStarts: Int32Array;
  firstLeaf: number;
  /** The profile of each leaf, at `node − firstLeaf`. */
  leafProfiles: Uint32Array;
  /** A child of a node at depth d enters `strides[d]` states, which start at `child·strides[d] + origins[d]`. */
  enteredStates: Uint16Array;
  strides: Int32Array;
  origins: Int32Array;
  /** −1 for an initial state. */
  stateParents: Int32Array;
  /** The index of the state's cost term if the state determines the class, and −1 otherwise. */
  stateTerms: Int32Array;
}

/** Orders the attributes greedily, so that items are determined early, which tightens the bounds near the root. */
function orderAttributes({ attributes }: ProfileSpace, partitions: readonly Partition[]): number[] {
  const order: number[] = [];
  while (order.length < attributes.length) {
    const supports = partitions.map(({ support }) => support.filter((k) => !order.includes(k)));
    const gains = attributes.map((_, k) =>
      order.includes(k) ? -1 : sum(supports.map((support) => (support.includes(k) ? 1 / support.length : 0))),
    );
    order.push(gains.indexOf(Math.max(...gains)));
  }
  return order;
}

/**
 * Class c of partition p has the cost term `termStarts[p] + c`. Returns undefined if the partitions have more than
 * `maxStateCount` states, which is at most 65,536, or if a class depends on attributes outside the support, as it may in
 * a table of ideal responses.
 */
export function buildProfileTrie(
  space: ProfileSpace,
  partitions: readonly Partition[],
  termStarts: readonly number[],
  maxStateCount: number,
): ProfileTrie | undefined {
  const { attributes, count, levels } = space;
  const order = orderAttributes(space, partitions);
  const columns = order.map((k) => new Uint16Array(count).map((_, t) => levels[t * attributes.length + k]));
  // A radix sort, into the lexicographic order of `columns`.
  const leafProfiles = columns.reduceRight<Uint32Array>(
    (profiles, column) =>
      sortIndicesByKey(
        profiles.map((t) => column[t]),
        2 ** 8,
      ).order.map((n) => profiles[n]),
    new Uint32Array(count).map((_, t) => t),
  );
  const stateParents = partitions.map(() => -1);
  const stateByProfile = partitions.map((_, p) => new Uint16Array(count).fill(p));
  const childStarts: number[] = [];
  const enteredStates: number[] = [];
  const strides = new Int32Array(order.length);
  const origins = new Int32Array(order.length);
  let nodeCount = 1;
  /** Whether each leaf is the first of a node at the current depth. */
  const startsNode = new Uint8Array(count).fill(1, 0, 1);
  for (const [depth, column] of columns.entries()) {
    const affectedStates = stateByProfile.filter((_, p) => partitions[p].support.includes(order[depth]));
    for (const states of affectedStates) {
      const { profileClasses, left } = joinClasses(states, column);
      if (stateParents.length + left.length > maxStateCount) return undefined;
      for (let t = 0; t < count; t++) states[t] = stateParents.length + profileClasses[t];
      stateParents.push(...left);
    }
    strides[depth] = affectedStates.length;
    origins[depth] = enteredStates.length - nodeCount * affectedStates.length;
    for (let leaf = 0; leaf < count; leaf++) {
      const t = leafProfiles[leaf];
      if (startsNode[leaf]) childStarts.push(nodeCount);
      else if (column[t] === column[leafProfiles[leaf - 1]]) continue;
      startsNode[leaf] = 1;
      for (const states of affectedStates) enteredStates.push(states[t]);
      nodeCount++;
    }
  }
  const stateTerms = new Int32Array(stateParents.length).fill(-1);
  for (const [p, { profileClasses }] of partitions.entries()) {
    const states = stateByProfile[p];
    for (let t = 0; t < count; t++) stateTerms[states[t]] = termStarts[p] + profileClasses[t];
    if (states.some((state, t) => stateTerms[state] !== termStarts[p] + profileClasses[t])) return undefined;
  }
  return {
    childStarts: new Int32Array([...childStarts, nodeCount]),
    firstLeaf: childStarts.length,
    leafProfiles,
    enteredStates: new Uint16Array(enteredStates),
    strides,
    origins,
    stateParents: new Int32Array(stateParents),
    stateTerms,
  };
}
