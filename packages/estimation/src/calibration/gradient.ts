import type { FittedItem } from '@itemwise/model';
import type { Expectations, ItemExpectations } from '../e-step/expectations';
import type { QuadratureGrid } from '../e-step/quadrature-grid';
import { evaluateItemObjective } from './item-objective';
import { type ItemTable, tabulateItem } from '../e-step/item-table';
import { addMappedDerivatives, type ParameterSpace } from './parameter-space';

function computeItemGradient(
  item: FittedItem,
  expectations: ItemExpectations,
  grid: QuadratureGrid,
  table: ItemTable = tabulateItem(item, grid),
): Float64Array {
  const { model, values } = item;
  if (model.sumGradients) return model.sumGradients(values, grid.nodes, expectations.table, table.probabilities);
  const gradient = new Float64Array(values.length);
  evaluateItemObjective(item, expectations, grid, { gradient }, table);
  return gradient;
}

/** Adds the log-likelihood's gradient to `gradient`, by Fisher's identity. `tables` avoids tabulating the items again. */
export function addLikelihoodGradient(
  gradient: Float64Array,
  space: ParameterSpace,
  values: readonly Float64Array[],
  expectations: Expectations,
  grid: QuadratureGrid,
  tables?: readonly ItemTable[],
): void {
  const total = { gradient };
  space.items.forEach(({ model, specific, shared }, j) => {
    const item = {
      gradient: computeItemGradient({ model, values: values[j] }, expectations.items[j], grid, tables?.[j]),
    };
    addMappedDerivatives(specific, item, total);
    addMappedDerivatives(shared, item, total);
  });
}

/** The gradient of the log posterior, from the E-step at `point`. */
export function computeLogPosteriorGradient(
  space: ParameterSpace,
  point: Float64Array,
  expectations: Expectations,
  grid: QuadratureGrid,
): Float64Array {
  const gradient = new Float64Array(space.size);
  space.prior.computeLogDensity(point, gradient);
  addLikelihoodGradient(gradient, space, space.getItemValues(point), expectations, grid);
  return gradient;
}
