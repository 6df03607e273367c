import { addMappedDerivatives, type ParameterMapping, type ParameterSpace } from '../calibration/parameter-space';
import { estimateSamplingPrior } from '../calibration/priors/prior-hierarchy';
import { EStep, splitIntoChunks } from '../e-step/e-step';
import {
  createQuadratureGrid,
  createUniformGrid,
  type QuadratureGrid,
  selectLongestForms,
} from '../e-step/quadrature-grid';
import { evaluateItemObjective } from '../calibration/item-objective';
import type { Answers } from '../e-step/answers';
import type { Expectations } from '../e-step/expectations';
import type { FittedItem } from '@itemwise/model';
import {
  applyTransforms,
  BlockWhitening,
  createLanczosWhitening,
  createRandom,
  type CurvatureBlock,
  type LogDensity,
  type SamplingTarget,
  type Transform,
} from '@itemwise/numerics';
import { createMarginalPosterior } from './marginal-posterior';

/** A calibration to sample, with a point at or near its posterior mode. */
export interface PosteriorProblem {
  answers: Answers;
  space: ParameterSpace;
  point: Float64Array;
}

/** Grid nodes per smallest posterior SD. The relative quadrature error for a normal posterior is then at most 10⁻⁴. */
const NODES_PER_SD = 0.7;
/** The grid spacing is the smallest that any of this many draws from the approximate posterior requires. */
const GRID_PROBE_COUNT = 4;
/** The grid extends 0.5 beyond the last node with this expected count, and at least to `MIN_GRID_HALF_WIDTH`. */
const MIN_EXPECTED_COUNT = 1e-5;
const MIN_GRID_HALF_WIDTH = 5.5;
/** The step of the central differences for the curvature, in approximate SDs. */
const FINITE_DIFFERENCE_STEP = 0.01;
/** An easy 3PL item's posterior narrows at high guessing rates, where the default step size causes divergences. */
const GUESSING_TARGET_ACCEPTANCE = 0.95;

export function getItemsAtPoint(space: ParameterSpace, point: Float64Array): FittedItem[] {
  return space.getItemValues(point).map((values, j) => ({ model: space.items[j].model, values }));
}

/** The complete-data information plus the prior precision: one block for the common parameters, and one per item. */
function computeCurvatureBlocks(
  { space, point }: PosteriorProblem,
  expectations: Expectations,
  grid: QuadratureGrid,
): CurvatureBlock[] {
  const createPriorBlock = (first: number, size: number): CurvatureBlock => ({
    first,
    size,
    curvature: space.prior.addPrecision(new Float64Array(size * size), first, size),
  });
  const common = createPriorBlock(0, space.sharedCount);
  const itemBlocks = getItemsAtPoint(space, point).map((item, j) => {
    const count = item.values.length;
    const derivatives = { gradient: new Float64Array(count), curvature: new Float64Array(count * count) };
    evaluateItemObjective(item, expectations.items[j], grid, derivatives);
    const addToBlock = ({ first, size, curvature }: CurvatureBlock, mappings: ParameterMapping[]): void =>
      addMappedDerivatives(mappings, derivatives, { gradient: new Float64Array(size), curvature }, first);
    const mappings = space.items[j];
    const block = createPriorBlock(mappings.specific[0]?.coordinateIndex ?? 0, mappings.specific.length);
    addToBlock(block, mappings.specific);
    addToBlock(common, mappings.shared);
    const guess = mappings.specific.find(({ valueIndex }) => item.model.parameters[valueIndex].kind === 'guess');
    return { ...block, guess: guess?.coordinateIndex };
  });
  return [common, ...itemBlocks].filter(({ size }) => size > 0);
}

/** Returns a function that multiplies a vector by the posterior's curvature at `mode`, in whitened coordinates. */
function createWhitenedCurvatureProduct(
  density: LogDensity,
  mode: Float64Array,
  whitening: BlockWhitening,
): (vector: Float64Array) => Float64Array {
  return (vector) => {
    const direction = whitening.applyJacobian(vector, false);
    const [below, above] = [-FINITE_DIFFERENCE_STEP, FINITE_DIFFERENCE_STEP].map((step) => {
      const gradient = new Float64Array(mode.length);
      const perturbed = mode.map((value, p) => value + step * direction[p]);
      density(perturbed, gradient);
      return gradient;
    });
    const product = direction.map(
      (value, p) => (below[p] - above[p]) / (2 * FINITE_DIFFERENCE_STEP) + whitening.addedCurvature[p] * value,
    );
    return whitening.applyJacobian(product, true);
  };
}

/** The fixed grid of all chains, which must be accurate over the whole posterior and not only at its mode. */
function createSamplingGrid(
  { answers, space }: PosteriorProblem,
  whitening: Transform,
  modeGrid: QuadratureGrid,
  expectedCounts: Float64Array,
): QuadratureGrid {
  const random = createRandom(0);
  const forms = selectLongestForms(answers.forms);
  let { spacing } = modeGrid;
  for (let probe = 0; probe < GRID_PROBE_COUNT; probe++) {
    const normal = new Float64Array(space.size).map(() => random.normal());
    spacing = Math.min(
      spacing,
      createQuadratureGrid(getItemsAtPoint(space, applyTransforms(normal, [whitening])), forms).spacing,
    );
  }
  const occupied = modeGrid.nodes.filter((_, q) => expectedCounts[q] > MIN_EXPECTED_COUNT);
  return createUniformGrid(
    spacing / NODES_PER_SD,
    Math.max(MIN_GRID_HALF_WIDTH, ...occupied.map((node) => Math.abs(node) + 0.5)),
  );
}

/** The preconditioned marginal posterior. It is a deterministic function of `problem`, so each chain builds a copy. */
export function createPosteriorTarget(problem: PosteriorProblem): SamplingTarget {
  const { answers, space, point } = problem;
  const items = getItemsAtPoint(space, point);
  const grid = createQuadratureGrid(items, selectLongestForms(answers.forms));
  const models = items.map(({ model }) => model);
  const expectations = new EStep(splitIntoChunks(answers), models).run(space.getItemValues(point), grid);
  if (space.priors === 'hierarchical') space.prior = estimateSamplingPrior(space, point, expectations, grid);
  const gradient = new Float64Array(space.size);
  createMarginalPosterior(answers, space, grid)(point, gradient);

  const blocks = computeCurvatureBlocks(problem, expectations, grid);
  const whitening = new BlockWhitening(blocks, point, gradient, space);
  const density = createMarginalPosterior(
    answers,
    space,
    createSamplingGrid(problem, whitening, grid, expectations.examinees),
  );
  const lanczosWhitening = createLanczosWhitening(
    createWhitenedCurvatureProduct(density, point, whitening),
    space.size,
  );
  const acceptance = models.every(({ logConcave }) => logConcave) ? undefined : GUESSING_TARGET_ACCEPTANCE;
  return { size: space.size, density, transforms: [lanczosWhitening, whitening], blocks, acceptance };
}
