import type { Answers } from '@itemwise/estimation';
import { hasAnyAnswer, INVALID } from '@itemwise/responses';
import { findUpperBound } from '@itemwise/numerics';
import type { DiagnosticTest } from '../models/diagnostic-test';
import { buildJoinTree, joinClasses, type JoinNode } from './join-tree';
import {
  type BlockJoin,
  computeMarginalLikelihoods,
  computePosteriorCounts,
  createLikelihoodBlock,
  LANE_COUNT,
  type LikelihoodBlock,
  multiplyLikelihoods,
  propagateCounts,
} from './latent-blocks';
import type { LatentValues } from '../latent/latent-values';
import { computeProfilePosterior, createStateCostFunction } from '../latent/likelihood';
import type { CostFunction } from '../classifiers/cost-function';
import { MIN_SEARCH_PROFILES } from '../classifiers/profile-sums';
import { PrunedPass, type Pruning } from './pruned-pass';

// E-step of the latent class model. The IRT table E-step gives every block one column per latent point, which here
// would be up to 65,536. This one gives a block one column per joint class of its items, and multiplies blocks up a
// join tree. Blocks near the leaves are tabulated, with one row per observed joint response. The others are streamed,
// with rows for the current `LANE_COUNT` examinees only. With many profiles, it takes only the examinees that
// `PrunedPass` declines.

/** Maximum entries in a block's table, so that it fits in the CPU cache. */
const MAX_TABLE_ENTRIES = 2 ** 17;
/** Below this likelihood, products may have underflowed, and the examinee is recomputed in log space. */
const MIN_LIKELIHOOD = 1e-250;

function roundUpToLanes(count: number): number {
  return LANE_COUNT * Math.ceil(count / LANE_COUNT);
}

/** Zero-pads `rows` to a multiple of `LANE_COUNT`. */
function padToLanes(rows: Uint16Array): Uint16Array {
  const paddedRows = new Uint16Array(roundUpToLanes(rows.length));
  paddedRows.set(rows);
  return paddedRows;
}

/** Each examinee's score index on `item`, or `blankIndex` if the response is missing. */
function extractScoreColumn(
  { forms, examineeForms, offsets, cells }: Answers,
  item: number,
  blankIndex: number,
): Uint16Array {
  const positions = new Int32Array(forms.length).map((_, f) => {
    const position = findUpperBound(forms[f], item) - 1;
    return forms[f][position] === item ? position : -1;
  });
  const column = new Uint16Array(roundUpToLanes(examineeForms.length));
  for (let i = 0; i < examineeForms.length; i++) {
    const position = positions[examineeForms[i]];
    const cell = position < 0 ? INVALID : cells[offsets[i] + position];
    column[i] = cell < INVALID ? cell : blankIndex;
  }
  return column;
}

export interface LatentPass {
  /** Approximate number of multiplications per examinee. */
  operationsPerExaminee: number;
  /** Number of distinct ideal response patterns. */
  patternCount: number;
  /** `components` are the mixture's. Their proportions sum to 1 in all. */
  start(components: LatentValues[], pruning?: Pruning): void;
  /** Accumulates examinees `first` (a multiple of `LANE_COUNT`) to `end` − 1, and returns their log-likelihood. */
  add(first: number, end: number): number;
  /** Writes each component's expected counts, in the layout of the values. */
  finish(counts: LatentValues[]): void;
}

/** The blocks of one mixture component. The last streamed block is the root. */
interface BlockNetwork {
  leaves: LikelihoodBlock[];
  tabulated: BlockJoin[];
  streamed: BlockJoin[];
}

/** One mixture component's buffers. */
interface ComponentState extends BlockNetwork {
  root: LikelihoodBlock;
  patternProportions: Float64Array;
  patternCounts: Float64Array;
}

function buildNetwork(test: DiagnosticTest, answers: Answers): BlockNetwork & { patternByProfile: Uint16Array } {
  const examinees = answers.examineeForms.length;
  const partitions = test.items.map((item) => item.partition);
  // The root must be a join, so a one-item test gets a second leaf with a single class.
  if (partitions.length === 1)
    partitions.push({ keys: [0], profileClasses: new Uint8Array(test.space.count), support: [] });
  const tree = buildJoinTree(test.space, partitions);
  const leaves: LikelihoodBlock[] = [];
  const tabulated: BlockJoin[] = [];
  const streamed: BlockJoin[] = [];
  const laneByExaminee = new Uint16Array(roundUpToLanes(examinees)).map((_, i) => i % LANE_COUNT);
  const buildBlock = (node: JoinNode): { block: LikelihoodBlock; rowByExaminee: Uint16Array } => {
    if ('leaf' in node) {
      const blankIndex = test.items[node.leaf]?.scores.length ?? 0;
      leaves[node.leaf] = createLikelihoodBlock(blankIndex + 1, node.size);
      leaves[node.leaf].table.fill(1);
      return { block: leaves[node.leaf], rowByExaminee: extractScoreColumn(answers, node.leaf, blankIndex) };
    }
    const left = buildBlock(node.left);
    const right = buildBlock(node.right);
    const parts = { left: left.block, right: right.block, leftClass: node.leftClass, rightClass: node.rightClass };
    const maxRowCount = Math.floor(Math.min(examinees / 3, MAX_TABLE_ENTRIES / node.size, 2 ** 16));
    if (node !== tree.root && left.rowByExaminee !== laneByExaminee && right.rowByExaminee !== laneByExaminee) {
      const rows = joinClasses(left.rowByExaminee, right.rowByExaminee, maxRowCount);
      if (rows.left.length < maxRowCount) {
        const block = createLikelihoodBlock(roundUpToLanes(rows.left.length), node.size);
        tabulated.push({ block, ...parts, leftRow: padToLanes(rows.left), rightRow: padToLanes(rows.right) });
        return { block, rowByExaminee: rows.profileClasses };
      }
    }
    const block = createLikelihoodBlock(LANE_COUNT, node.size);
    streamed.push({ block, ...parts, leftRow: left.rowByExaminee, rightRow: right.rowByExaminee });
    return { block, rowByExaminee: laneByExaminee };
  };
  buildBlock(tree.root);
  return { leaves, tabulated, streamed, patternByProfile: tree.patternByProfile };
}

/** Allocates new blocks for `network`, which share its row and class indices. */
function copyNetwork({ leaves, tabulated, streamed }: BlockNetwork): BlockNetwork {
  const copies = new Map<LikelihoodBlock, LikelihoodBlock>();
  const copyBlock = (block: LikelihoodBlock): LikelihoodBlock =>
    copies.getOrInsertComputed(block, () => ({
      size: block.size,
      table: block.table.slice(),
      counts: new Float64Array(block.counts.length),
    }));
  const copyJoin = (join: BlockJoin): BlockJoin => ({
    ...join,
    block: copyBlock(join.block),
    left: copyBlock(join.left),
    right: copyBlock(join.right),
  });
  return { leaves: leaves.map(copyBlock), tabulated: tabulated.map(copyJoin), streamed: streamed.map(copyJoin) };
}

function createComponentState({ leaves, tabulated, streamed }: BlockNetwork): ComponentState {
  const root = streamed[streamed.length - 1].block;
  const patternProportions = new Float64Array(root.size);
  return { leaves, tabulated, streamed, root, patternProportions, patternCounts: new Float64Array(root.size) };
}

function loadComponent(state: ComponentState, values: LatentValues, patternByProfile: Uint16Array): void {
  const { leaves, tabulated, patternProportions, patternCounts } = state;
  patternProportions.fill(0);
  patternByProfile.forEach((pattern, t) => {
    patternProportions[pattern] += values.proportions[t];
  });
  values.items.forEach((rows, j) =>
    rows.forEach((row, c) => {
      for (let s = 0; s < row.length; s++) leaves[j].table[s * rows.length + c] = row[s];
    }),
  );
  patternCounts.fill(0);
  for (const { counts } of [...leaves, ...tabulated.map(({ block }) => block)]) counts.fill(0);
  for (const join of tabulated) {
    for (let row = 0; row < join.leftRow.length; row += LANE_COUNT) multiplyLikelihoods(join, row, row);
  }
}

export function createLatentPass(test: DiagnosticTest, answers: Answers): LatentPass {
  const { patternByProfile, ...network } = buildNetwork(test, answers);
  const allocatedStates = [createComponentState(network)];
  const weights = new Float64Array(roundUpToLanes(answers.examineeForms.length));
  for (let i = 0; i < answers.examineeForms.length; i++)
    if (hasAnyAnswer(answers, i)) weights[i] = answers.weights?.[i] ?? 1;
  const prunedPass = test.space.count >= MIN_SEARCH_PROFILES ? new PrunedPass(test, answers) : undefined;
  const laneWeights = new Float64Array(LANE_COUNT);
  const scales = new Float64Array(LANE_COUNT);
  const likelihoods = new Float64Array(LANE_COUNT);
  let states: ComponentState[] = [];
  let current: LatentValues[];
  let computeExactCosts: CostFunction | undefined;

  /** Sets the examinee's root rows to posterior / prior, computed in log space, and returns the log-likelihood. */
  const computeLogSpacePosterior = (examinee: number): number => {
    computeExactCosts ??= createStateCostFunction(test, answers, current);
    const posterior = computeExactCosts(examinee);
    const logLikelihood = computeProfilePosterior(posterior, posterior);
    states.forEach(({ root }, h) =>
      patternByProfile.forEach((pattern, t) => {
        root.table[(examinee % LANE_COUNT) * root.size + pattern] =
          posterior[h * test.space.count + t] / current[h].proportions[t];
      }),
    );
    return logLikelihood;
  };

  return {
    operationsPerExaminee: network.streamed.reduce((total, { block }) => total + block.size, 0),
    patternCount: allocatedStates[0].root.size,
    start(components, pruning = { minPosteriorRatio: 0 }) {
      current = components;
      computeExactCosts = undefined;
      prunedPass?.start(components, pruning);
      states = components.map((values, h) => {
        allocatedStates[h] ??= createComponentState(copyNetwork(network));
        loadComponent(allocatedStates[h], values, patternByProfile);
        return allocatedStates[h];
      });
    },
    add(first, end) {
      let logLikelihood = 0;
      for (let i = first; i < end; i += LANE_COUNT) {
        let remainingWeight = 0;
        for (let lane = 0; lane < LANE_COUNT; lane++) {
          const weight = weights[i + lane];
          const prunedLogLikelihood = weight > 0 ? prunedPass?.add(i + lane, weight) : undefined;
          if (prunedLogLikelihood !== undefined) logLikelihood += weight * prunedLogLikelihood;
          laneWeights[lane] = prunedLogLikelihood === undefined ? weight : 0;
          remainingWeight += laneWeights[lane];
        }
        if (remainingWeight === 0) continue;
        for (let h = 0; h < states.length; h++) {
          const { streamed, root, patternProportions } = states[h];
          for (let n = 0; n < streamed.length; n++) multiplyLikelihoods(streamed[n], i, 0);
          computeMarginalLikelihoods(root, patternProportions, h === 0 ? likelihoods : scales);
          if (h > 0) for (let lane = 0; lane < LANE_COUNT; lane++) likelihoods[lane] += scales[lane];
        }
        for (let lane = 0; lane < LANE_COUNT; lane++) {
          const weight = laneWeights[lane];
          const likelihood = likelihoods[lane];
          const isAboveUnderflow = likelihood > MIN_LIKELIHOOD;
          if (weight > 0)
            logLikelihood += weight * (isAboveUnderflow ? Math.log(likelihood) : computeLogSpacePosterior(i + lane));
          scales[lane] = isAboveUnderflow ? weight / likelihood : weight;
        }
        for (let h = 0; h < states.length; h++) {
          const { streamed, root, patternProportions, patternCounts } = states[h];
          computePosteriorCounts(root, patternProportions, scales, patternCounts);
          for (let n = streamed.length - 1; n >= 0; n--) {
            propagateCounts(streamed[n], i, 0);
            if (n < streamed.length - 1) streamed[n].block.counts.fill(0);
          }
        }
      }
      return logLikelihood;
    },
    finish(counts) {
      states.forEach(({ leaves, tabulated, patternProportions, patternCounts }, h) => {
        for (const join of tabulated.toReversed()) {
          for (let row = 0; row < join.leftRow.length; row += LANE_COUNT) propagateCounts(join, row, row);
        }
        patternByProfile.forEach((pattern, t) => {
          counts[h].proportions[t] = (patternCounts[pattern] * current[h].proportions[t]) / patternProportions[pattern];
        });
        counts[h].items.forEach((rows, j) =>
          rows.forEach((row, c) => {
            for (let s = 0; s < row.length; s++) row[s] = leaves[j].counts[s * rows.length + c];
          }),
        );
      });
      prunedPass?.finish(counts);
    },
  };
}
