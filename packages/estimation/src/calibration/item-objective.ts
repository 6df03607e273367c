import { addDesignRow, type FittedItem, type LogLinearDesign, type SparseDesign } from '@itemwise/model';
import { addOuterProduct, type Derivatives, dot } from '@itemwise/numerics';
import type { ItemExpectations } from '../e-step/expectations';
import type { QuadratureGrid } from '../e-step/quadrature-grid';
import { type ItemTable, tabulateItem } from '../e-step/item-table';

/** Nodes with a smaller expected count are skipped. */
const MIN_EXPECTED_COUNT = 1e-9;

/** Adds the lower triangle of factor·left_c·right_cᵀ to `matrix`. */
function addRowProduct(
  matrix: Float64Array,
  size: number,
  left: SparseDesign,
  right: SparseDesign,
  c: number,
  factor: number,
): void {
  for (let e = left.starts[c]; e < left.starts[c + 1]; e++) {
    const p = left.columns[e];
    const scaled = factor * left.weights[e];
    for (let f = right.starts[c]; f < right.starts[c + 1] && right.columns[f] <= p; f++) {
      matrix[p * size + right.columns[f]] += scaled * right.weights[f];
    }
  }
}

/**
 * With T_c(θ) = θ·slopes_c + intercepts_c as rows of the design, the gradient is Σ (observed − expected) T, and the
 * curvature is Σ_q n_q·Cov[T | θ_q]. Summing over nodes before categories keeps an item with 1,023 responses cheap.
 */
function evaluateLogLinearObjective(
  { slopes, intercepts }: LogLinearDesign,
  table: ItemTable,
  { answered, counts, thetaSums }: ItemExpectations,
  nodes: Float64Array,
  derivatives?: Derivatives,
): number {
  const value = dot(table.slopes, thetaSums) + dot(table.intercepts, counts) - dot(table.logNormalisers, answered);
  if (!derivatives) return value;
  const { gradient, curvature } = derivatives;
  const { probabilities } = table;
  const categories = counts.length;
  const size = gradient.length;
  for (let c = 0; c < categories; c++) {
    let count = 0;
    let firstMoment = 0;
    let secondMoment = 0;
    for (let q = 0, offset = c; q < nodes.length; q++, offset += categories) {
      const expected = answered[q] * probabilities[offset];
      count += expected;
      firstMoment += expected * nodes[q];
      secondMoment += expected * nodes[q] * nodes[q];
    }
    addDesignRow(slopes, c, thetaSums[c] - firstMoment, gradient);
    addDesignRow(intercepts, c, counts[c] - count, gradient);
    if (!curvature) continue;
    addRowProduct(curvature, size, slopes, slopes, c, secondMoment);
    addRowProduct(curvature, size, intercepts, slopes, c, firstMoment);
    addRowProduct(curvature, size, intercepts, intercepts, c, count);
  }
  if (!curvature) return value;
  const mean = new Float64Array(size);
  for (let q = 0; q < nodes.length; q++) {
    if (Math.abs(answered[q]) < MIN_EXPECTED_COUNT) continue;
    mean.fill(0);
    for (let c = 0; c < categories; c++) {
      addDesignRow(slopes, c, probabilities[q * categories + c] * nodes[q], mean);
      addDesignRow(intercepts, c, probabilities[q * categories + c], mean);
    }
    addOuterProduct(curvature, size, mean, 0, -answered[q]);
  }
  return value;
}

/** The curvature is Fisher's information, which is positive definite everywhere. */
function evaluateTableObjective(
  { model, values }: FittedItem,
  { probabilities }: ItemTable,
  table: Float64Array,
  nodes: Float64Array,
  derivatives?: Derivatives,
): number {
  const { categories } = model;
  const size = values.length;
  const gradients = new Float64Array(categories * size);
  let value = 0;
  for (let q = 0; q < nodes.length; q++) {
    let answered = 0;
    for (let c = 0; c < categories; c++) answered += table[q * categories + c];
    if (answered < MIN_EXPECTED_COUNT) continue;
    if (derivatives) model.computeGradients(values, nodes[q], gradients);
    for (let c = 0; c < categories; c++) {
      const count = table[q * categories + c];
      if (count > 0) value += count * Math.log(probabilities[q * categories + c]);
      if (!derivatives) continue;
      for (let p = 0; p < size; p++) derivatives.gradient[p] += count * gradients[c * size + p];
      if (derivatives.curvature)
        addOuterProduct(derivatives.curvature, size, gradients, c * size, answered * probabilities[q * categories + c]);
    }
  }
  return value;
}

/**
 * Evaluates an item's expected complete-data log-likelihood. `derivatives` must be zero-filled. At the parameter values
 * of the E-step, the gradient equals that of the marginal log-likelihood. `table` avoids tabulating the item again.
 */
export function evaluateItemObjective(
  fitted: FittedItem,
  expectations: ItemExpectations,
  grid: QuadratureGrid,
  derivatives?: Derivatives,
  table: ItemTable = tabulateItem(fitted, grid),
): number {
  const { logLinear } = fitted.model;
  const value = logLinear
    ? evaluateLogLinearObjective(logLinear, table, expectations, grid.nodes, derivatives)
    : evaluateTableObjective(fitted, table, expectations.table, grid.nodes, derivatives);
  const curvature = derivatives?.curvature;
  const size = fitted.values.length;
  if (curvature)
    for (let p = 0; p < size; p++) for (let r = 0; r < p; r++) curvature[r * size + p] = curvature[p * size + r];
  return value;
}
