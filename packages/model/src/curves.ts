import { type Estimate, isDichotomousModel, type Item } from '@itemwise/schemas';
import type { FittedItem } from './item-model';

/** The reported estimates of kind `slope`. */
export function listReportedSlopes({ model, values }: FittedItem): number[] {
  return model
    .reportEstimates(values)
    .flatMap(({ estimate }, p) => (model.reportedKinds[p] === 'slope' ? estimate : []));
}

export function computeCategoryProbabilities({ model, values }: FittedItem, theta: number): Float64Array {
  const probabilities = new Float64Array(model.categories);
  model.computeProbabilities(values, theta, probabilities);
  return probabilities;
}

/** ∂ log P(c | θ) / ∂θ for each category. */
export function computeCategorySlopes({ model, values }: FittedItem, theta: number): Float64Array {
  const first = new Float64Array(model.categories);
  model.computeThetaDerivatives(values, theta, first, new Float64Array(model.categories));
  return first;
}

/** Fisher's information about θ. In the option model this is Var[s(r) | θ]. */
export function computeItemInformation(fitted: FittedItem, theta: number): number {
  const slopes = computeCategorySlopes(fitted, theta);
  const probabilities = computeCategoryProbabilities(fitted, theta);
  let information = 0;
  for (let c = 0; c < slopes.length; c++) information += probabilities[c] * slopes[c] * slopes[c];
  return information;
}

/** The ability at which a right/wrong item under a dichotomous model is at its midpoint: b = −d1 / a. */
export function computeDifficulty({ model }: Item, estimates: readonly Estimate[]): number | undefined {
  const [slope, intercept, next] = estimates;
  if (!isDichotomousModel(model) || !slope?.estimate || next?.name === 'd2') return undefined;
  return -intercept.estimate / slope.estimate;
}

/** The category with the lowest ∂ log P(c | θ) / ∂θ at θ = 0, which an omission is scored as. Ties go to the first. */
export function findLowestCategory(fitted: FittedItem): number {
  const slopes = computeCategorySlopes(fitted, 0);
  return slopes.indexOf(Math.min(...slopes));
}
