import type { FittedItem, ItemModel, Parameter } from '@itemwise/model';
import { type Bounds, type Derivatives, mean } from '@itemwise/numerics';
import type { ModelSettings, Population } from '@itemwise/schemas';
import { BlockDiagonalMatrix } from './priors/block-diagonal';
import { NormalPrior } from './priors/normal-prior';

/** An item to fit. With `fixed` values it is an anchor: they hold on the reporting scale. */
export interface ItemToFit {
  model: ItemModel;
  fixed?: Float64Array;
}

/** One term of an affine map: `values[valueIndex] += weight * point[coordinateIndex]`. */
export interface ParameterMapping {
  valueIndex: number;
  coordinateIndex: number;
  weight: number;
}

/** An item's values on the standard scale, as an affine function of the point: `offsets` plus its mappings. */
export interface ItemCoordinates {
  model: ItemModel;
  offsets: Float64Array;
  /** Mappings from coordinates that belong to this item alone. Each has a weight of 1. */
  specific: ParameterMapping[];
  /** Mappings from the coordinates that are shared between items. */
  shared: ParameterMapping[];
}

/**
 * Maximum likelihood multiplies the prior's precision by this factor. The effect on identified estimates is negligible,
 * and unidentified ones, such as the intercept of an option with no responses, stay finite.
 */
const ML_PRIOR_PRECISION_FACTOR = 1e-7;
const FLAT_PRIOR = { priorMean: 0, priorSd: Infinity, lower: -Infinity, upper: Infinity };

/**
 * Maps all free parameters of a calibration to one vector, the point. Estimation works on the standard scale, where
 * the group's θ is N(0, 1). The shared coordinates come first: the group's mean and SD on the reporting scale, if the
 * calibration is anchored, and the common slope of `pcm` items. The item-specific coordinates follow.
 */
export class ParameterSpace implements Bounds {
  readonly items: ItemCoordinates[];
  readonly size: number;
  /** The number of shared coordinates. */
  readonly sharedCount: number;
  /** Whether coordinates 0 and 1 are the group's mean and SD. */
  readonly linked: boolean;
  /** Whether the point can absorb a change of scale. It cannot if anchors and the population are both fixed. */
  readonly rescalable: boolean;
  /** Whether `pcm` items take their slope from `pcm` anchors. */
  readonly inheritsSlope: boolean;
  readonly lower: Float64Array;
  readonly upper: Float64Array;
  /** Independent priors on the coordinates: the weak ones, or nearly flat ones under `priors: none`. */
  readonly independentPrior: NormalPrior;
  /** The prior in force. Under hierarchical priors, `PriorHierarchy` estimates its replacement from the data. */
  prior: NormalPrior;

  /** If `fixedPopulation` is given, the group's mean and SD are not estimated, even with anchors. */
  constructor(
    readonly itemsToFit: readonly ItemToFit[],
    readonly priors: ModelSettings['priors'],
    private readonly fixedPopulation?: Population,
    readonly hasSeveralPopulations: boolean = false,
  ) {
    const anchored = itemsToFit.some(({ fixed }) => fixed);
    this.linked = anchored && !fixedPopulation;
    this.rescalable = !fixedPopulation;
    const parameters: Omit<Parameter, 'kind' | 'priorClass'>[] = this.linked
      ? [FLAT_PRIOR, { ...FLAT_PRIOR, lower: 1e-3 }]
      : [];

    const findSharedSlope = ({ model }: ItemToFit): Parameter | undefined =>
      model.parameters.find(({ shared }) => shared);
    const sharedAnchor = itemsToFit.find((item) => item.fixed && findSharedSlope(item));
    const sharedSlope = sharedAnchor ? undefined : itemsToFit.map(findSharedSlope).find(Boolean);
    if (sharedSlope) parameters.push(sharedSlope);
    this.sharedCount = parameters.length;
    this.inheritsSlope = sharedAnchor !== undefined;
    const inherited = sharedAnchor?.fixed && this.createAnchorCoordinates(sharedAnchor.model, sharedAnchor.fixed);

    this.items = itemsToFit.map(({ model, fixed }) => {
      if (fixed) return this.createAnchorCoordinates(model, fixed);
      const item: ItemCoordinates = {
        model,
        offsets: new Float64Array(model.parameters.length),
        specific: [],
        shared: [],
      };
      model.parameters.forEach((parameter, valueIndex) => {
        if (!parameter.shared)
          item.specific.push({ valueIndex, coordinateIndex: parameters.push(parameter) - 1, weight: 1 });
        else if (!inherited) item.shared.push({ valueIndex, coordinateIndex: this.sharedCount - 1, weight: 1 });
        else {
          item.offsets[valueIndex] = inherited.offsets[valueIndex];
          item.shared.push(...inherited.shared.filter((mapping) => mapping.valueIndex === valueIndex));
        }
      });
      return item;
    });
    this.size = parameters.length;
    const margins = parameters.map(({ minMagnitude = 0 }) => (priors === 'hierarchical' ? minMagnitude : 0));
    this.lower = Float64Array.from(parameters, ({ lower }, p) => lower + margins[p]);
    this.upper = Float64Array.from(parameters, ({ upper }, p) => upper - margins[p]);
    this.independentPrior = new NormalPrior(
      Float64Array.from(parameters, ({ priorMean }) => priorMean),
      new BlockDiagonalMatrix(
        parameters.map(({ priorSd }, first) => ({
          first,
          size: 1,
          entries: Float64Array.of((priors === 'none' ? ML_PRIOR_PRECISION_FACTOR : 1) / priorSd ** 2),
        })),
      ),
    );
    this.prior = this.independentPrior;
  }

  private createAnchorCoordinates(model: ItemModel, fixed: Float64Array): ItemCoordinates {
    if (this.fixedPopulation)
      return {
        model,
        offsets: model.rescale(fixed, this.fixedPopulation.mean, this.fixedPopulation.sd),
        specific: [],
        shared: [],
      };
    const offsets = model.rescale(fixed, 0, 0);
    const shared = [model.rescale(fixed, 1, 0), model.rescale(fixed, 0, 1)].flatMap((rescaled, coordinateIndex) =>
      Array.from(rescaled, (value, valueIndex) => ({
        valueIndex,
        coordinateIndex,
        weight: value - offsets[valueIndex],
      })),
    );
    return { model, offsets, specific: [], shared: shared.filter(({ weight }) => weight !== 0) };
  }

  /** Each item's values on the standard scale. */
  getItemValues(point: Float64Array): Float64Array[] {
    return this.items.map((item) => computeItemValues(item, point));
  }

  getPopulation(point: Float64Array): Population {
    return this.linked ? { mean: point[0], sd: point[1] } : (this.fixedPopulation ?? { mean: 0, sd: 1 });
  }

  /** Item j on the reporting scale. */
  getReportedItem(point: Float64Array, j: number): FittedItem {
    const { model, fixed } = this.itemsToFit[j];
    const { mean: shift, sd } = this.getPopulation(point);
    return { model, values: fixed ?? model.rescale(computeItemValues(this.items[j], point), -shift / sd, 1 / sd) };
  }

  /** The point nearest to the given values of the items, on the standard scale. */
  createPoint(values: readonly Float64Array[], population: Population = { mean: 0, sd: 1 }): Float64Array {
    const point = new Float64Array(this.size);
    if (this.linked) point.set([population.mean, population.sd]);
    const sharedSlopes: number[] = [];
    this.items.forEach(({ specific, shared }, j) => {
      for (const { valueIndex, coordinateIndex } of specific) point[coordinateIndex] = values[j][valueIndex];
      for (const { valueIndex, coordinateIndex } of shared)
        if (!this.linked || coordinateIndex > 1) sharedSlopes.push(values[j][valueIndex]);
    });
    if (sharedSlopes.length > 0) point[this.sharedCount - 1] = mean(sharedSlopes);
    return point;
  }

  /** Returns the point whose response probabilities at z equal those of `point` at θ = shift + sd·z. */
  rescalePoint(point: Float64Array, shift: number, sd: number): Float64Array {
    const population = this.getPopulation(point);
    const values = this.items.map((item) => item.model.rescale(computeItemValues(item, point), shift, sd));
    return this.createPoint(values, { mean: population.mean + population.sd * shift, sd: population.sd * sd });
  }

  /** Returns vectors such that `rescalePoint(point, shift, sd)` is origin + shift·byMean + sd·bySd. */
  computeRescalingBasis(point: Float64Array): Record<'origin' | 'byMean' | 'bySd', Float64Array> {
    const origin = this.rescalePoint(point, 0, 0);
    const byMean = this.rescalePoint(point, 1, 0).map((value, p) => value - origin[p]);
    const bySd = point.map((value, p) => value - origin[p]);
    return { origin, byMean, bySd };
  }

  isAtBound(point: Float64Array, p: number): boolean {
    return point[p] === this.lower[p] || point[p] === this.upper[p];
  }
}

export function computeItemValues({ offsets, specific, shared }: ItemCoordinates, point: Float64Array): Float64Array {
  const values = offsets.slice();
  for (const { valueIndex, coordinateIndex } of specific) values[valueIndex] = point[coordinateIndex];
  for (const { valueIndex, coordinateIndex, weight } of shared) values[valueIndex] += weight * point[coordinateIndex];
  return values;
}

/** Applies the chain rule: adds derivatives in an item's values to `total`, at index `coordinateIndex − first`. */
export function addMappedDerivatives(
  mappings: readonly ParameterMapping[],
  item: Derivatives,
  total: Derivatives,
  first: number = 0,
): void {
  const itemSize = item.gradient.length;
  const size = total.gradient.length;
  for (const { valueIndex, coordinateIndex, weight } of mappings) {
    total.gradient[coordinateIndex - first] += weight * item.gradient[valueIndex];
    if (!total.curvature || !item.curvature) continue;
    for (const other of mappings) {
      const term = weight * other.weight * item.curvature[valueIndex * itemSize + other.valueIndex];
      total.curvature[(coordinateIndex - first) * size + other.coordinateIndex - first] += term;
    }
  }
}
