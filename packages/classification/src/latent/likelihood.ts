import type { Answers } from '@itemwise/estimation';
import { mean } from '@itemwise/numerics';
import type { OmitCredit } from '@itemwise/schemas';
import { type CostFunction, createTableCostFunction } from '../classifiers/cost-function';
import type { DiagnosticTest } from '../models/diagnostic-test';
import { getDiagnosticItemModel } from '../models/registry';
import { createComponents } from './carelessness';
import type { LatentValues } from './latent-values';

/**
 * A profile whose cost exceeds the minimum by this has a posterior probability below 1e-13, which is truncated to 0.
 */
const NEGLIGIBLE_COST = 30;
/** A search for the probable profiles omits those with under 1e-7 of the posterior probability of the most probable. */
export const POSTERIOR_MARGIN = Math.log(1e7);

/** The outcomes of item `j` whose mean cost an omission has. With none, the omission is ignored. */
function listOmissionOutcomes({ items }: DiagnosticTest, j: number, omitCredit?: OmitCredit): number[] {
  const { item, rule, scores, scoreIndexByCategory } = items[j];
  // An omitted item fails its first step, and the later steps are not tried.
  if (omitCredit === undefined || items[j - 1]?.item === item) return [];
  const { isNominal } = getDiagnosticItemModel(rule);
  if (isNominal && omitCredit === 'chance') return scoreIndexByCategory;
  const isAverageWrongAnswer = isNominal || (rule.countsOptions && omitCredit === 'wrong');
  return isAverageWrongAnswer ? scoreIndexByCategory.filter((s) => scores[s] < rule.top) : [0];
}

/** For each of `components`, the costs −log(proportion × likelihood). Without `omitCredit`, omissions are ignored. */
function createComponentCostFunctions(
  test: DiagnosticTest,
  answers: Answers,
  components: LatentValues[],
  omitCredit?: OmitCredit,
): CostFunction[] {
  const omissionOutcomes = test.items.map((_, j) => listOmissionOutcomes(test, j, omitCredit));
  return components.map(({ proportions, items }) => {
    const computeCost = (j: number, outcome: number, c: number): number => -Math.log(items[j][c][outcome]);
    return createTableCostFunction(test, answers, computeCost, {
      constants: proportions.map((proportion) => -Math.log(proportion)),
      computeOmissionCost: (j, c) =>
        omissionOutcomes[j].length > 0 ? mean(omissionOutcomes[j].map((outcome) => computeCost(j, outcome, c))) : 0,
    });
  });
}

/** The cost of each state, at `component·profileCount + profile`. Omissions are ignored. */
export function createStateCostFunction(
  test: DiagnosticTest,
  answers: Answers,
  components: LatentValues[],
): CostFunction {
  const costFunctions = createComponentCostFunctions(test, answers, components);
  if (costFunctions.length === 1) return costFunctions[0];
  const costs = new Float64Array(components.length * test.space.count);
  const states = new Uint32Array(costs.length);
  const computeStateCosts: CostFunction = (examinee) => {
    costFunctions.forEach((computeCosts, h) => costs.set(computeCosts(examinee), h * test.space.count));
    return costs;
  };
  computeStateCosts.search = (examinee, margin) => {
    let length = 0;
    for (let h = 0; h < costFunctions.length; h++) {
      const found = costFunctions[h].search?.(examinee, margin);
      if (!found) return undefined;
      costs.set(found.costs, length);
      for (const profile of found.profiles) states[length++] = h * test.space.count + profile;
    }
    return { profiles: states.subarray(0, length), costs: costs.subarray(0, length) };
  };
  return computeStateCosts;
}

/**
 * The cost of a profile is −log(proportion × likelihood), with carelessness marginalised. Without `omitCredit`,
 * omissions are ignored.
 */
export function createLikelihoodCostFunction(
  test: DiagnosticTest,
  answers: Answers,
  values: LatentValues,
  omitCredit?: OmitCredit,
): CostFunction {
  const costFunctions = createComponentCostFunctions(test, answers, createComponents(test, values), omitCredit);
  if (costFunctions.length === 1) return costFunctions[0];
  const costs = new Float64Array(test.space.count);
  return (examinee) => {
    const componentCosts = costFunctions.map((computeCosts) => computeCosts(examinee));
    for (let t = 0; t < costs.length; t++) {
      let minCost = Infinity;
      for (let h = 0; h < componentCosts.length; h++) minCost = Math.min(minCost, componentCosts[h][t]);
      let total = 0;
      for (let h = 0; h < componentCosts.length; h++) {
        const excess = componentCosts[h][t] - minCost;
        if (excess < NEGLIGIBLE_COST) total += excess === 0 ? 1 : Math.exp(-excess);
      }
      costs[t] = minCost - Math.log(total);
    }
    return costs;
  };
}

/**
 * Writes the softmax of −`costs` / `temperature` to `posterior`, which may alias `costs`. At a `temperature` of 1, the
 * return value is the marginal log-likelihood.
 */
export function computeProfilePosterior(costs: Float64Array, posterior: Float64Array, temperature: number = 1): number {
  let minCost = Infinity;
  for (let t = 0; t < costs.length; t++) if (costs[t] < minCost) minCost = costs[t];
  let total = 0;
  for (let t = 0, sharpness = 1 / temperature; t < costs.length; t++) {
    const excess = (costs[t] - minCost) * sharpness;
    total += posterior[t] = excess < NEGLIGIBLE_COST ? Math.exp(-excess) : 0;
  }
  for (let t = 0, scale = 1 / total; t < costs.length; t++) posterior[t] *= scale;
  return Math.log(total) - minCost;
}
