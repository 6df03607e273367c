import type { Answers } from '@itemwise/estimation';
import { INVALID } from '@itemwise/responses';
import type { DiagnosticItem, DiagnosticTest } from '../models/diagnostic-test';
import type { ProfileCosts } from './profile-search';
import { createProfileSums, MIN_SEARCH_PROFILES, type ProfileSums } from './profile-sums';

export interface CostFunction {
  /** Returns an examinee's cost (distance or −log posterior) for each profile, in a buffer that the next call overwrites. */
  (examinee: number): Float64Array;
  /** Returns the profiles within `margin` of the least cost, or undefined if computing every cost is faster. */
  search?: (examinee: number, margin: number) => ProfileCosts | undefined;
}

/** Returns at least the profiles whose cost is within `margin` of the least. */
export type ProfileFinder = (examinee: number, margin: number) => ProfileCosts;

/** Searches where `computeCosts` can, and otherwise returns every profile. */
export function createProfileFinder(computeCosts: CostFunction): ProfileFinder {
  let allProfiles: Uint32Array | undefined;
  return (examinee, margin) => {
    const found = margin < Infinity && computeCosts.search?.(examinee, margin);
    if (found) return found;
    const costs = computeCosts(examinee);
    allProfiles ??= Uint32Array.from(costs.keys());
    return { profiles: allProfiles, costs };
  };
}

/** The cost function of `sums`, to whose terms `addTerms` adds an examinee's costs. */
export function createSumCostFunction(
  { space }: DiagnosticTest,
  sums: ProfileSums,
  addTerms: (examinee: number) => void,
): CostFunction {
  const computeCosts: CostFunction = (examinee) => {
    addTerms(examinee);
    return sums.finish();
  };
  if (space.count >= MIN_SEARCH_PROFILES) {
    computeCosts.search = (examinee, margin) => {
      addTerms(examinee);
      return sums.search(margin);
    };
  }
  return computeCosts;
}

/** Profiles whose costs are within this of the minimum are tied. */
export const TIE_TOLERANCE = 1e-9;

/** The score index of a cell. An omission gets the lowest score, so omitting never scores above answering. */
export function toScoreIndex(cell: number): number {
  return cell < INVALID ? cell : 0;
}

/** The cost of `profile`, which is Infinity if it is not among `profiles`. */
export function getProfileCost({ profiles, costs }: ProfileCosts, profile: number): number {
  return costs[profiles[profile] === profile ? profile : profiles.indexOf(profile)] ?? Infinity;
}

/** Writes the indices of the minimum-cost profiles to the start of `ties`, and returns their count. */
export function findMinCostProfiles({ profiles, costs }: ProfileCosts, ties: Uint16Array): number {
  let minCost = Infinity;
  let count = 0;
  for (let n = 0; n < costs.length; n++) {
    const cost = costs[n];
    if (cost > minCost + TIE_TOLERANCE) continue;
    if (cost < minCost - TIE_TOLERANCE) count = 0;
    if (cost < minCost) minCost = cost;
    ties[count++] = profiles[n];
  }
  return count;
}

/**
 * Creates a cost function that sums per-item costs, each of which depends only on the outcome and the class. By default,
 * an omission has the cost of the lowest score.
 */
export function createTableCostFunction(
  test: DiagnosticTest,
  { forms, examineeForms, offsets, cells }: Answers,
  computeCost: (item: number, outcome: number, itemClass: number) => number,
  options: { constants?: Float64Array; computeOmissionCost?: (item: number, itemClass: number) => number } = {},
): CostFunction {
  const { constants, computeOmissionCost = (j, c) => computeCost(j, 0, c) } = options;
  const sums = createProfileSums(test, constants);
  const { terms, starts } = sums;
  const sizes = Int32Array.from(test.items, ({ idealScores }) => idealScores.length);
  // Row 0 of a table is the omission, and row s + 1 is outcome s.
  const tables = test.items.map(({ scores }, j) =>
    Float64Array.from({ length: (scores.length + 1) * sizes[j] }, (_, offset) =>
      offset < sizes[j]
        ? computeOmissionCost(j, offset)
        : computeCost(j, Math.floor(offset / sizes[j]) - 1, offset % sizes[j]),
    ),
  );
  return createSumCostFunction(test, sums, (examinee) => {
    const form = forms[examineeForms[examinee]];
    for (let n = 0, offset = offsets[examinee]; n < form.length; n++, offset++) {
      const j = form[n];
      const table = tables[j];
      const size = sizes[j];
      const start = starts[j];
      const rowOffset = cells[offset] < INVALID ? (cells[offset] + 1) * size : 0;
      for (let c = 0; c < size; c++) terms[start + c] += table[rowOffset + c];
    }
  });
}

/** The distance between an outcome's score and a class's ideal score, in units of one level. */
export function computeScoreDistance(
  { scores, idealScores, rule }: DiagnosticItem,
  score: number,
  itemClass: number,
): number {
  return Math.abs(scores[score] - idealScores[itemClass]) / (rule.unit ?? 1);
}

/** Σ_j |observed − ideal|, which on dichotomous items is the Hamming distance. */
export function createHammingCostFunction(test: DiagnosticTest, answers: Answers): CostFunction {
  return createTableCostFunction(test, answers, (j, score, c) => computeScoreDistance(test.items[j], score, c));
}
