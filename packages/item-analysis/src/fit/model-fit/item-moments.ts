// One item's terms in the first- and second-order moments that M2 compares.
import { createUniformGrid } from '@itemwise/estimation';
import { computeCategoryProbabilities, computeCategorySlopes, type FittedItem } from '@itemwise/model';
import { addInto, addOuterProduct, dot, factorCholeskyInPlace, solveLower } from '@itemwise/numerics';
import type { Population } from '@itemwise/schemas';

/** In SDs of the population. The moments are smooth in θ, so the test's length does not affect the quadrature error. */
export const MOMENT_GRID = createUniformGrid(0.3, 6);
const MAX_INDICATOR_CATEGORIES = 12;
/** Keeps a variance positive where a category has a probability of 0. */
const VARIANCE_RIDGE = 1e-12;

/** Arrays without an index in their description have an entry for each node of `MOMENT_GRID`. */
export interface ItemMoments {
  /** By category: the score that enters pair products, with a model mean of 0. */
  scores: Float64Array;
  scoreMeans: Float64Array;
  scoreVariances: Float64Array;
  /** `features[a][c]`: the item's univariate statistics, whitened so that their mean covariance given θ is the identity. */
  features: Float64Array[];
  /** By category. */
  marginalProbabilities: Float64Array;
  /** By node, and then by category. */
  probabilities: Float64Array[];
  /** By parameter: the derivatives of `scoreMeans` and of `marginalProbabilities`. */
  derivatives: { scoreMeans: Float64Array; marginalProbabilities: Float64Array }[];
}

/** Whether the item enters through one score, with a free location and scale, instead of through each category. */
export function isSummarizedByScore({ model }: FittedItem): boolean {
  return model.name === 'option' || model.categories > MAX_INDICATOR_CATEGORIES;
}

export function countMomentParameters(item: FittedItem): number {
  return isSummarizedByScore(item) ? 2 : item.model.parameters.length;
}

/** The category index or, under the option model, the sufficient statistic for θ. */
function listCategoryScores(item: FittedItem): Float64Array {
  const slopes = computeCategorySlopes(item, 0);
  const isInformative = item.model.name === 'option' && Math.max(...slopes) - Math.min(...slopes) > 1e-3;
  return isInformative ? slopes : slopes.map((_, c) => c);
}

/** `[c·P + p]` is ∂ log P(c | θ) / ∂ parameter p, with P from `countMomentParameters`. */
function computeLogGradients(item: FittedItem, theta: number): Float64Array {
  const gradients = new Float64Array(item.model.categories * countMomentParameters(item));
  if (!isSummarizedByScore(item)) item.model.computeGradients(item.values, theta, gradients);
  else computeCategorySlopes(item, theta).forEach((slope, c) => gradients.set([slope, slope * theta], 2 * c));
  return gradients;
}

function whitenFeatures(
  features: Float64Array[],
  probabilities: Float64Array[],
  marginal: Float64Array,
): Float64Array[] {
  const size = features.length;
  const covariance = new Float64Array(size * size);
  const valuesByCategory = Array.from(marginal, (_, c) => Float64Array.from(features, (feature) => feature[c]));
  valuesByCategory.forEach((values, c) => addOuterProduct(covariance, size, values, 0, marginal[c]));
  probabilities.forEach((row, q) => {
    const means = Float64Array.from(features, (feature) => dot(feature, row));
    addOuterProduct(covariance, size, means, 0, -MOMENT_GRID.weights[q]);
  });
  for (let a = 0; a < size; a++) covariance[a * size + a] += VARIANCE_RIDGE;
  factorCholeskyInPlace(covariance, size);
  for (const values of valuesByCategory) solveLower(covariance, size, values);
  return features.map((_, a) => Float64Array.from(valuesByCategory, (values) => values[a]));
}

export function computeItemMoments(item: FittedItem, { mean, sd }: Population): ItemMoments {
  const { nodes, weights } = MOMENT_GRID;
  const { categories } = item.model;
  const probabilities = Array.from(nodes, (z) => computeCategoryProbabilities(item, mean + sd * z));
  const marginalProbabilities = new Float64Array(categories);
  probabilities.forEach((row, q) => addInto(marginalProbabilities, row, weights[q]));
  const rawScores = listCategoryScores(item);
  const meanScore = dot(rawScores, marginalProbabilities);
  const scores = rawScores.map((score) => score - meanScore);
  const squaredScores = scores.map((score) => score ** 2);
  const scoreMeans = nodes.map((_, q) => dot(scores, probabilities[q]));
  const scoreVariances = nodes.map(
    (_, q) => dot(squaredScores, probabilities[q]) - scoreMeans[q] ** 2 + VARIANCE_RIDGE,
  );

  const derivatives = Array.from({ length: countMomentParameters(item) }, () => ({
    scoreMeans: new Float64Array(nodes.length),
    marginalProbabilities: new Float64Array(categories),
  }));
  nodes.forEach((z, q) => {
    const gradients = computeLogGradients(item, mean + sd * z);
    derivatives.forEach((derivative, p) => {
      for (let c = 0; c < categories; c++) {
        const change = probabilities[q][c] * gradients[c * derivatives.length + p];
        derivative.scoreMeans[q] += change * scores[c];
        derivative.marginalProbabilities[c] += change * weights[q];
      }
    });
  });
  const rawFeatures = isSummarizedByScore(item)
    ? [scores]
    : Array.from({ length: categories - 1 }, (_, a) => new Float64Array(categories).with(a + 1, 1));
  const features = whitenFeatures(rawFeatures, probabilities, marginalProbabilities);
  return { scores, scoreMeans, scoreVariances, features, marginalProbabilities, probabilities, derivatives };
}
