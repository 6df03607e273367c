import { computeCategorySlopes, computeItemInformation, type FittedItem } from '@itemwise/model';
import { sum } from '@itemwise/numerics';
import type { Population } from '@itemwise/schemas';

/** Evenly spaced quadrature nodes, symmetric about 0, with standard normal weights. */
export interface QuadratureGrid {
  spacing: number;
  nodes: Float64Array;
  /** Normalised to sum to 1. */
  weights: Float64Array;
}

/** A prior distribution of θ, discretised on the nodes of a grid. */
export type GridPrior = Pick<QuadratureGrid, 'nodes' | 'weights'>;

const MAX_GRID_SPACING = 0.35;
const MAX_NODE_COUNT = 4001;
const MAX_MODE_BOUND = 16;
/** A grid covers each prior to this many SDs from its mean. */
const PRIOR_SUPPORT_SDS = 5.5;
/** The minimum half-width of a grid. It suffices except for near-perfect scores on a long test. */
export const DEFAULT_GRID_HALF_WIDTH = 7;
/** The values of θ at which test information is evaluated. */
const INFORMATION_PROBE_POINTS = Array.from({ length: 13 }, (_, k) => (k - 6) / 2);

export function createUniformGrid(spacing: number, halfWidth: number): QuadratureGrid {
  const centreIndex = Math.ceil(halfWidth / spacing);
  const nodes = Float64Array.from({ length: 2 * centreIndex + 1 }, (_, q) => (q - centreIndex) * spacing);
  const densities = nodes.map((theta) => Math.exp(-(theta * theta) / 2));
  const total = sum(densities);
  return { spacing, nodes, weights: densities.map((density) => density / total) };
}

/** Discretises N(`mean`, `sd`²) on the grid's nodes. */
export function createNormalPrior({ nodes }: QuadratureGrid, { mean, sd }: Population): GridPrior {
  // Bounding the log density at −600 prevents underflow in the tails of a narrow population.
  const densities = nodes.map((node) => Math.exp(Math.max(-600, -(((node - mean) / sd) ** 2) / 2)));
  const total = sum(densities);
  return { nodes, weights: densities.map((density) => density / total) };
}

/** The smallest posterior SD on any of `forms`, approximated from the maximum test information. */
function computeMinPosteriorSd(items: readonly FittedItem[], forms: readonly ArrayLike<number>[]): number {
  let maxInformation = 0;
  for (const theta of INFORMATION_PROBE_POINTS) {
    const information = items.map((item) => computeItemInformation(item, theta));
    for (const form of forms) {
      let total = 0;
      for (let k = 0; k < form.length; k++) total += information[form[k]];
      maxInformation = Math.max(maxInformation, total);
    }
  }
  return 1 / Math.sqrt(1 + maxInformation);
}

/** An integer bound on |θ| at any posterior mode: beyond it, the log prior is steeper than any log-likelihood. */
export function computeModeBound(items: readonly FittedItem[]): number {
  const computeMaxLikelihoodSlope = (theta: number): number =>
    sum(items.map((item) => Math.max(...computeCategorySlopes(item, theta).map((slope) => slope * Math.sign(theta)))));
  let theta = 3;
  while (
    theta < MAX_MODE_BOUND &&
    Math.max(computeMaxLikelihoodSlope(theta), computeMaxLikelihoodSlope(-theta)) > theta
  )
    theta++;
  return theta;
}

/**
 * Creates the grid for items on the standard scale, with `density` nodes per smallest posterior SD. At a density of 1,
 * the relative quadrature error for a normal posterior is 5·10⁻⁹. By default, `forms` is one form with every item.
 */
export function createQuadratureGrid(
  items: readonly FittedItem[],
  forms: readonly ArrayLike<number>[] = [[...items.keys()]],
  density: number = 1,
  halfWidth: number = computeModeBound(items) + 4,
): QuadratureGrid {
  const targetSpacing = Math.max(computeMinPosteriorSd(items, forms), (2 * halfWidth * density) / MAX_NODE_COUNT);
  // The spacing is quantised to a geometric sequence, so that the grid stays constant as the parameters converge.
  const exponent = Math.max(0, Math.ceil(Math.log(targetSpacing / MAX_GRID_SPACING) / Math.log(0.95)));
  return createUniformGrid((MAX_GRID_SPACING * 0.95 ** exponent) / density, halfWidth);
}

/** Returns `grid`, or a finer or wider one if a prior in `populations` is narrow or far from 0. */
export function adaptGridToPriors(grid: QuadratureGrid, populations: readonly Population[]): QuadratureGrid {
  const minSd = Math.min(...populations.map(({ sd }) => sd));
  const requiredHalfWidth = Math.ceil(
    Math.max(...populations.map(({ mean, sd }) => Math.abs(mean) + PRIOR_SUPPORT_SDS * sd)),
  );
  // Up to a prior precision of 3, the grid for N(0, 1) is accurate. Beyond it, the posterior precision is matched.
  const extraPrecision = Math.max(0, 1 / minSd ** 2 - 3);
  const refinement = Math.ceil(8 * Math.sqrt(1 + extraPrecision * grid.spacing ** 2)) / 8;
  if (refinement === 1 && requiredHalfWidth <= -grid.nodes[0]) return grid;
  return createUniformGrid(
    grid.spacing / refinement,
    Math.max(-grid.nodes[0], Math.min(requiredHalfWidth, MAX_MODE_BOUND)),
  );
}

/** Returns the 200 longest forms, which suffice to choose a grid. */
export function selectLongestForms(forms: readonly Uint16Array[]): Uint16Array[] {
  return forms.toSorted((left, right) => right.length - left.length).slice(0, 200);
}
