import type { Partition } from '../models/partition';
import type { ProfileSpace } from '../q-matrix/profiles';

/** The common refinement of two partitions, with classes numbered in order of first occurrence. */
export interface JointClasses {
  profileClasses: Uint16Array;
  /** For each joint class, its class in either partition. */
  left: Uint16Array;
  right: Uint16Array;
}

/**
 * Computes the common refinement of two class assignments. Stops at `maxClassCount` classes, leaving `profileClasses`
 * incomplete.
 */
export function joinClasses(left: Uint16Array, right: Uint16Array, maxClassCount: number = Infinity): JointClasses {
  const profileClasses = new Uint16Array(left.length);
  const leftClasses: number[] = [];
  const rightClasses: number[] = [];
  // Open-addressing hash table with a load factor of at most 0.5. A slot holds the joint class index + 1, or 0 if
  // empty.
  const bits = Math.ceil(Math.log2(Math.min(maxClassCount, left.length) + 1)) + 1;
  const slots = new Int32Array(2 ** bits);
  for (let n = 0; n < left.length && leftClasses.length < maxClassCount; n++) {
    const l = left[n];
    const r = right[n];
    let slot = Math.imul((r << 16) | l, 0x9e3779b1) >>> (32 - bits);
    let joint = slots[slot] - 1;
    while (joint >= 0 && (leftClasses[joint] !== l || rightClasses[joint] !== r)) {
      slot = (slot + 1) & (slots.length - 1);
      joint = slots[slot] - 1;
    }
    if (joint < 0) {
      joint = leftClasses.push(l) - 1;
      rightClasses.push(r);
      slots[slot] = joint + 1;
    }
    profileClasses[n] = joint;
  }
  return { profileClasses, left: Uint16Array.from(leftClasses), right: Uint16Array.from(rightClasses) };
}

/**
 * A subset of items induces far fewer classes than there are profiles, so sums and products over items are computed
 * once per joint class, bottom-up in a binary tree. Only the root has one class per ideal response pattern.
 */
export type JoinNode = { size: number } & (
  { leaf: number } | { left: JoinNode; right: JoinNode; leftClass: Uint16Array; rightClass: Uint16Array }
);

export interface JoinTree {
  root: JoinNode;
  /** Each profile's class in the root. */
  patternByProfile: Uint16Array;
}

interface Subtree {
  node: JoinNode;
  profileClasses: Uint8Array | Uint16Array;
  support: number[];
}

/**
 * Builds the tree greedily: joins the smallest subtree with the subtree that minimises the estimated joint class count.
 */
export function buildJoinTree(space: ProfileSpace, partitions: readonly Partition[]): JoinTree {
  const subtrees = partitions.map(({ keys, profileClasses, support }, leaf): Subtree => {
    return { node: { size: keys.length, leaf }, profileClasses, support };
  });
  const levelCounts = space.attributes.map(({ topLevel }) => topLevel + 1);
  const removeCheapest = (computeCost: (subtree: Subtree) => number): Subtree => {
    const costs = subtrees.map(computeCost);
    return subtrees.splice(costs.indexOf(Math.min(...costs)), 1)[0];
  };
  while (subtrees.length > 1) {
    const left = removeCheapest(({ node }) => node.size);
    const leftCombinations = left.support.reduce((product, k) => product * levelCounts[k], 1);
    const right = removeCheapest(({ node, support, profileClasses }) => {
      if (profileClasses === left.profileClasses) return 0;
      const pairs = left.node.size * node.size;
      const combinations = support.reduce(
        (product, k) => product * (left.support.includes(k) ? 1 : levelCounts[k]),
        leftCombinations,
      );
      // Ties are broken by the fewest attributes, and then by the smallest subtree.
      return Math.min(pairs, combinations) + combinations / (combinations + leftCombinations) + 1e-9 * node.size;
    });
    const joined = joinClasses(new Uint16Array(left.profileClasses), new Uint16Array(right.profileClasses));
    const size = joined.left.length;
    subtrees.push({
      node: { size, left: left.node, right: right.node, leftClass: joined.left, rightClass: joined.right },
      profileClasses: joined.profileClasses,
      support: [...new Set([...left.support, ...right.support])],
    });
  }
  return { root: subtrees[0].node, patternByProfile: new Uint16Array(subtrees[0].profileClasses) };
}
