import type { DiagnosticTest } from '../models/diagnostic-test';
import { buildJoinTree, type JoinNode } from '../e-step/join-tree';
import { type ProfileCosts, ProfileSearch } from './profile-search';
import { buildProfileTrie, type ProfileTrie } from './profile-trie';

/** With fewer profiles, summing the costs of all is faster than a search. */
export const MIN_SEARCH_PROFILES = 4096;

/** Sums one examinee's per-item costs for all profiles. */
export interface ProfileSums {
  /** Add item j's cost for class c to `terms[starts[j] + c]`. Items that share a partition share an offset. */
  terms: Float64Array;
  starts: Int32Array;
  /** Each profile's sum, in a buffer that the next call overwrites. Clears the terms. */
  finish(): Float64Array;
  /** Instead of `finish`: the profiles within `margin` of the least sum, unless there is no quick way to find them. */
  search(margin: number): ProfileCosts | undefined;
}

/** The parts of `ProfileSums` that depend on the test only. */
interface CompiledSums {
  termCount: number;
  starts: Int32Array;
  /** The join tree as operand pairs: instruction s sets `terms[termCount + s]` to the sum of two earlier values. */
  program: Int32Array;
  rootStart: number;
  patternByProfile: Uint16Array;
  /** Classes are numbered by first occurrence, so a joined root with one class per profile is in profile order. */
  isRootInProfileOrder: boolean;
  trie?: ProfileTrie;
}

const compiledSumsByTest = new WeakMap<DiagnosticTest, CompiledSums>();

function compileSums({ space, items }: DiagnosticTest): CompiledSums {
  const partitions = [...new Set(items.map((item) => item.partition))];
  const { root, patternByProfile } = buildJoinTree(space, partitions);
  let termCount = 0;
  const leafStarts = partitions.map(({ keys }) => {
    termCount += keys.length;
    return termCount - keys.length;
  });
  const operands: number[] = [];
  const compileNode = (node: JoinNode): number => {
    if ('leaf' in node) return leafStarts[node.leaf];
    const left = compileNode(node.left);
    const right = compileNode(node.right);
    const start = termCount + operands.length / 2;
    for (let c = 0; c < node.size; c++) operands.push(left + node.leftClass[c], right + node.rightClass[c]);
    return start;
  };
  const rootStart = compileNode(root);
  const startByPartition = new Map(partitions.map((partition, leaf) => [partition, leafStarts[leaf]]));
  return {
    termCount,
    starts: Int32Array.from(items, ({ partition }) => startByPartition.get(partition) ?? 0),
    program: new Int32Array(operands),
    rootStart,
    patternByProfile,
    isRootInProfileOrder: !('leaf' in root) && root.size === space.count,
    trie: space.count < MIN_SEARCH_PROFILES ? undefined : buildProfileTrie(space, partitions, leafStarts, space.count),
  };
}

/** `constants`, one per profile, are added to every sum. They must not change once `search` has been called. */
export function createProfileSums(test: DiagnosticTest, constants?: Float64Array): ProfileSums {
  const { termCount, starts, program, rootStart, patternByProfile, isRootInProfileOrder, trie } =
    compiledSumsByTest.getOrInsertComputed(test, compileSums);
  const terms = new Float64Array(termCount + program.length / 2);
  const isInProfileOrder = !constants && isRootInProfileOrder;
  const sums = isInProfileOrder ? terms.subarray(rootStart) : new Float64Array(test.space.count);
  const offsets = constants ?? new Float64Array(test.space.count);
  let search: ProfileSearch | undefined;
  return {
    terms,
    starts,
    search(margin) {
      search ??= trie && new ProfileSearch(trie, constants);
      const found = search?.findProfiles(terms, margin);
      terms.fill(0, 0, termCount);
      return found;
    },
    finish() {
      runProgram(program, terms, termCount);
      if (!isInProfileOrder)
        for (let t = 0; t < sums.length; t++) sums[t] = terms[rootStart + patternByProfile[t]] + offsets[t];
      terms.fill(0, 0, termCount);
      return sums;
    },
  };
}

/** Executes the additions in `program`, writing from `values[first]`. Unrolled by four to reduce V8's checks. */
function runProgram(program: Int32Array, values: Float64Array, first: number): void {
  let step = 0;
  let outputIndex = first | 0;
  for (const end = program.length & -8; step < end; step = (step + 8) | 0, outputIndex = (outputIndex + 4) | 0) {
    values[outputIndex] = values[program[step]] + values[program[step | 1]];
    values[(outputIndex + 1) | 0] = values[program[step | 2]] + values[program[step | 3]];
    values[(outputIndex + 2) | 0] = values[program[step | 4]] + values[program[step | 5]];
    values[(outputIndex + 3) | 0] = values[program[step | 6]] + values[program[step | 7]];
  }
  for (; step < program.length; step += 2) values[outputIndex++] = values[program[step]] + values[program[step + 1]];
}
