import type { FittedItem } from '@itemwise/model';
import type { Control } from '@itemwise/schemas';
import type { ItemExpectations } from '../e-step/expectations';
import type { EmFit } from '../calibration/fit-by-em';
import type { QuadratureGrid } from '../e-step/quadrature-grid';
import { evaluateItemObjective } from '../calibration/item-objective';
import type { ParameterMapping } from '../calibration/parameter-space';
import { computeValueOffsets, subtractMissingInformation } from './missing-information';

/** Minus the Hessian of an item's expected complete-data log-likelihood. */
function computeItemCurvature(
  { model, values }: FittedItem,
  expectations: ItemExpectations,
  grid: QuadratureGrid,
): Float64Array {
  const size = values.length;
  const curvature = new Float64Array(size * size);
  if (model.logLinear) {
    evaluateItemObjective({ model, values }, expectations, grid, { gradient: new Float64Array(size), curvature });
    return curvature;
  }
  // Here Fisher's information is not the Hessian, so take differences of the exact gradient.
  const computeGradient = (perturbedValues: Float64Array): Float64Array => {
    const gradient = new Float64Array(size);
    evaluateItemObjective({ model, values: perturbedValues }, expectations, grid, { gradient });
    return gradient;
  };
  const baseGradient = computeGradient(values);
  const step = 1e-7;
  for (let p = 0; p < size; p++) {
    const perturbedGradient = computeGradient(values.with(p, values[p] + step));
    for (let r = 0; r < size; r++) {
      curvature[p * size + r] += (baseGradient[r] - perturbedGradient[r]) / (2 * step);
      curvature[r * size + p] += (baseGradient[r] - perturbedGradient[r]) / (2 * step);
    }
  }
  return curvature;
}

/** For each item, the complete-data information matrix of its values. */
export function computeCompleteInformation({ space, point, expectations, grid }: EmFit): Float64Array[] {
  return space
    .getItemValues(point)
    .map((values, j) => computeItemCurvature({ model: space.items[j].model, values }, expectations.items[j], grid));
}

/**
 * Minus the Hessian of the log posterior at the fit's point, row-major and in full. By Louis's identity it is the
 * complete information less the missing information, plus the prior's precision.
 */
export async function computeObservedInformation(fit: EmFit, control: Control = {}): Promise<Float64Array> {
  const { space } = fit;
  const starts = computeValueOffsets(fit);
  const size = starts[space.items.length];
  const valueInformation = new Float64Array(size * size);
  computeCompleteInformation(fit).forEach((block, j) => {
    const count = starts[j + 1] - starts[j];
    for (let p = 0; p < count; p++)
      valueInformation.set(block.subarray(p * count, (p + 1) * count), (starts[j] + p) * size + starts[j]);
  });
  await subtractMissingInformation(valueInformation, fit, control);

  const mappings = space.items.flatMap(({ specific, shared }, j) =>
    [...specific, ...shared].map((mapping): ParameterMapping => ({
      ...mapping,
      valueIndex: starts[j] + mapping.valueIndex,
    })),
  );
  const information = new Float64Array(space.size * space.size);
  for (const row of mappings) {
    for (const column of mappings) {
      const entry =
        valueInformation[
          Math.max(row.valueIndex, column.valueIndex) * size + Math.min(row.valueIndex, column.valueIndex)
        ];
      information[row.coordinateIndex * space.size + column.coordinateIndex] += row.weight * column.weight * entry;
    }
  }
  space.prior.addPrecision(information, 0, space.size);
  return information;
}
