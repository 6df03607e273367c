import { applyDesign, computeSoftmax, type FittedItem } from '@itemwise/model';
import type { QuadratureGrid } from './quadrature-grid';

/** An item's probabilities on a grid. */
export interface ItemTable {
  /** `probabilities[q·C + c]`, with C categories. */
  probabilities: Float64Array;
  /** Of a log-linear item: log P(c | θ_q) = slopes[c]·θ_q + intercepts[c] − logNormalisers[q]. Otherwise empty. */
  slopes: Float64Array;
  intercepts: Float64Array;
  logNormalisers: Float64Array;
}

/** Fills the table from the central node in `direction`. Between nodes, a category's odds change by a constant factor. */
function tabulateFromCentre(table: ItemTable, grid: QuadratureGrid, direction: 1 | -1, factors: Float64Array): void {
  const { probabilities, slopes, logNormalisers } = table;
  const categories = slopes.length;
  const nodeCount = grid.nodes.length;
  for (let c = 0; c < categories; c++) factors[c] = Math.exp(slopes[c] * grid.spacing * direction);
  for (let q = (nodeCount >> 1) + direction; q >= 0 && q < nodeCount; q += direction) {
    const row = q * categories;
    const previous = row - direction * categories;
    let total = 0;
    for (let c = 0; c < categories; c++) total += probabilities[previous + c] * factors[c];
    const scale = 1 / total;
    for (let c = 0; c < categories; c++) probabilities[row + c] = probabilities[previous + c] * factors[c] * scale;
    logNormalisers[q] = logNormalisers[q - direction] + Math.log(total);
  }
}

/** Tabulates an item's probabilities on `grid`. `reusableTable` is overwritten and returned if its size matches. */
export function tabulateItem(
  { model, values }: FittedItem,
  grid: QuadratureGrid,
  reusableTable?: ItemTable,
): ItemTable {
  const { categories, logLinear } = model;
  const nodeCount = grid.nodes.length;
  const table =
    reusableTable?.probabilities.length === nodeCount * categories
      ? reusableTable
      : {
          probabilities: new Float64Array(nodeCount * categories),
          slopes: new Float64Array(logLinear ? categories : 0),
          intercepts: new Float64Array(logLinear ? categories : 0),
          logNormalisers: new Float64Array(logLinear ? nodeCount : 0),
        };
  const row = new Float64Array(categories);
  if (!logLinear) {
    for (let q = 0; q < nodeCount; q++) {
      model.computeProbabilities(values, grid.nodes[q], row);
      for (let c = 0; c < categories; c++) table.probabilities[q * categories + c] = row[c];
    }
    return table;
  }
  const centreIndex = nodeCount >> 1;
  applyDesign(logLinear.slopes, values, table.slopes);
  applyDesign(logLinear.intercepts, values, table.intercepts);
  table.logNormalisers[centreIndex] = computeSoftmax(table.slopes, table.intercepts, 0, row);
  table.probabilities.set(row, centreIndex * categories);
  tabulateFromCentre(table, grid, 1, row);
  tabulateFromCentre(table, grid, -1, row);
  return table;
}
