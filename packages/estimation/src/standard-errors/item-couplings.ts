import { computeItemInformation, type FittedItem } from '@itemwise/model';
import { addInto, addOuterProduct, sum } from '@itemwise/numerics';
import type { EmFit } from '../calibration/fit-by-em';

/** The dependence of an item's estimates on the abilities, and through them on the other items. */
export interface ItemCoupling {
  /** The item's diagonal block of the missing information, on its values. Only the lower triangle is filled. */
  missingInformation: Float64Array;
  /** For each Hermite distortion of the ability scale, the change in the gradient of the item's objective. */
  distortionGradients: Float64Array[];
}

/** Grid spacing for the sums below, which are smooth in θ. */
const COARSE_SPACING = 0.4;

/** Hermite's polynomials of degree 2 to 5. */
const HERMITE_POLYNOMIALS: ((theta: number) => number)[] = [
  (x) => x ** 2 - 1,
  (x) => x ** 3 - 3 * x,
  (x) => x ** 4 - 6 * x ** 2 + 3,
  (x) => x ** 5 - 10 * x ** 3 + 15 * x,
];

/** The coarse nodes, and for each item the expected number at each who answered it. */
function coarsenGrid({ grid, expectations, space }: EmFit): { nodes: number[]; answered: Float64Array[] } {
  const nodesPerBin = Math.max(1, Math.floor(COARSE_SPACING / grid.spacing));
  const nodes = Array.from(
    { length: Math.ceil(grid.nodes.length / nodesPerBin) },
    (_, g) => grid.nodes[0] + (g * nodesPerBin + (nodesPerBin - 1) / 2) * grid.spacing,
  );
  const answered = expectations.items.map(({ answered: byNode, table }, j) => {
    const { logLinear, categories } = space.items[j].model;
    const [counts, width] = logLinear ? [byNode, nodesPerBin] : [table, nodesPerBin * categories];
    return Float64Array.from(nodes, (_, g) => sum(counts.subarray(g * width, (g + 1) * width)));
  });
  return { nodes, answered };
}

/** For each item and node, the mean posterior variance of the examinees who were administered the item. */
function computePosteriorVariances(
  { answers }: EmFit,
  items: FittedItem[],
  nodes: number[],
  answered: Float64Array[],
): Float64Array[] {
  const { forms, examineeForms, weights } = answers;
  const weightsByForm = new Float64Array(forms.length);
  for (let i = 0; i < examineeForms.length; i++) weightsByForm[examineeForms[i]] += weights ? weights[i] : 1;
  const weightsByItem = new Float64Array(items.length);
  forms.forEach((form, f) => {
    for (let k = 0; k < form.length; k++) weightsByItem[form[k]] += weightsByForm[f];
  });
  const variances = items.map(() => new Float64Array(nodes.length));
  nodes.forEach((theta, g) => {
    if (answered.every((counts) => counts[g] < 1e-6)) return;
    // An item's information is scaled by its response rate.
    const information = Float64Array.from(
      items,
      (item, j) => (computeItemInformation(item, theta) * sum(answered[j])) / weightsByItem[j] || 0,
    );
    const totals = new Float64Array(items.length);
    for (let f = 0; f < forms.length; f++) {
      const form = forms[f];
      let precision = 1;
      for (let k = 0; k < form.length; k++) precision += information[form[k]];
      for (let k = 0; k < form.length; k++) totals[form[k]] += weightsByForm[f] / precision;
    }
    for (let j = 0; j < totals.length; j++) variances[j][g] = totals[j] / weightsByItem[j] || 0;
  });
  return variances;
}

/** The sum of a matrix's rows, each times its weight. */
function sumWeightedRows(matrix: Float64Array, weights: Float64Array): Float64Array {
  const total = new Float64Array(matrix.length / weights.length);
  for (let c = 0, offset = 0; c < weights.length; c++) {
    for (let p = 0; p < total.length; p++) total[p] += weights[c] * matrix[offset++];
  }
  return total;
}

/**
 * To first order, an item's missing information is the posterior variance times the squared θ-derivative of its score
 * function. On a long test this is small relative to the item's information, so its model expectation suffices.
 */
export function computeItemCouplings(fit: EmFit): ItemCoupling[] {
  const { space, point } = fit;
  const items = space.getItemValues(point).map((values, j) => ({ model: space.items[j].model, values }));
  const { nodes, answered } = coarsenGrid(fit);
  const variances = computePosteriorVariances(fit, items, nodes, answered);
  return items.map(({ model, values }, j) => {
    const { categories } = model;
    const size = values.length;
    // In a log-linear item's score function, only the slope terms have a category-dependent θ-derivative.
    const varyingCount = model.logLinear
      ? 1 + model.logLinear.slopes.columns.reduce((maxColumn, p) => Math.max(maxColumn, p), 0)
      : size;
    const missingInformation = new Float64Array(size * size);
    const distortionGradients = HERMITE_POLYNOMIALS.map(() => new Float64Array(size));
    const probabilities = new Float64Array(categories);
    const firstDerivatives = new Float64Array(categories);
    const secondDerivatives = new Float64Array(categories);
    const gradients = new Float64Array(categories * size);
    const slopes = new Float64Array(categories * size);
    nodes.forEach((theta, g) => {
      const expectedCount = answered[j][g];
      if (expectedCount < 1e-3) return;
      model.computeProbabilities(values, theta, probabilities);
      model.computeThetaDerivatives(values, theta, firstDerivatives, secondDerivatives);
      // A central difference of this half-width, instead of the derivative, is also correct to second order.
      const halfWidth = Math.sqrt(1.5 * variances[j][g]);
      model.computeGradients(values, theta - halfWidth, gradients);
      model.computeGradients(values, theta + halfWidth, slopes);
      for (let k = 0; k < slopes.length; k++) slopes[k] = (slopes[k] - gradients[k]) / (2 * halfWidth);
      model.computeGradients(values, theta, gradients);
      const weight = expectedCount * variances[j][g];
      const meanSlopes = sumWeightedRows(slopes, probabilities);
      addOuterProduct(missingInformation, size, meanSlopes, 0, weight);
      for (let c = 0; c < categories; c++) {
        for (let p = 0; p < varyingCount; p++) slopes[c * size + p] -= meanSlopes[p];
        addOuterProduct(missingInformation, size, slopes, c * size, weight * probabilities[c], varyingCount);
      }
      const thetaCovariance = sumWeightedRows(
        gradients,
        firstDerivatives.map((slope, c) => slope * probabilities[c]),
      );
      HERMITE_POLYNOMIALS.forEach((polynomial, k) =>
        addInto(distortionGradients[k], thetaCovariance, expectedCount * polynomial(theta)),
      );
    });
    return { missingInformation, distortionGradients };
  });
}
