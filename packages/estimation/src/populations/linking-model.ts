// A linear-Gaussian model of the error in the link between populations. Its variables are distortions of θ: population
// g's examinees are shifted by x[2g] and scaled about their mean by x[2g + 1], in the layout of `NormalPopulations`.
// An item follows the distortions of those who answered it, so only items that populations share resist a difference.
import { computeItemInformation } from '@itemwise/model';
import { addInto, addOuterProduct, dot, factorCholeskyInPlace, solveLower, solveUpper, sum } from '@itemwise/numerics';
import { INVALID } from '@itemwise/responses';
import type { ParameterSpace } from '../calibration/parameter-space';
import { type Answers, listPopulations } from '../e-step/answers';
import { createNormalPrior, createUniformGrid } from '../e-step/quadrature-grid';
import { computeCentringVector, computeConstraintGradients } from './normal-populations';
import { measurePopulations } from './sample-sizes';

/** The distortion θ → θ + shift·x + (scale·x)θ that an item's estimates undergo. */
export interface Distortion {
  shift: Float64Array;
  scale: Float64Array;
}

/** For each population, the sums over its responses of the item information times 1, θ and θ². */
type InformationMoments = Float64Array[];

/** One direction in which items' estimates absorb a distortion: its cross-information with x, and its information. */
interface Direction {
  cross: Float64Array;
  information: number;
}

const MOMENT_GRID = createUniformGrid(0.4, 5.5);
/** The precision with which a constraint is imposed, relative to the number of examinees. */
const CONSTRAINT_PRECISION = 1e4;
/** Added to every information, so that an item or population without responses leaves the matrices positive definite. */
const MIN_INFORMATION = 1e-3;

/** `[g][j]` is the weighted number of responses of population g to item j. */
function countResponses(answers: Answers, itemCount: number): Float64Array[] {
  const { forms, examineeForms, offsets, cells, weights, priors } = answers;
  const counts = listPopulations(answers).map(() => new Float64Array(itemCount));
  for (let i = 0; i < examineeForms.length; i++) {
    const form = forms[examineeForms[i]];
    const row = counts[priors?.examineePriors[i] ?? 0];
    const weight = weights ? weights[i] : 1;
    for (let k = 0; k < form.length; k++) if (cells[offsets[i] + k] < INVALID) row[form[k]] += weight;
  }
  return counts;
}

function computeInformationMoments(
  answers: Answers,
  space: ParameterSpace,
  point: Float64Array,
  kishFactors: Float64Array,
): InformationMoments[] {
  const counts = countResponses(answers, space.items.length);
  const kernels = listPopulations(answers).map((population) => {
    const { nodes, weights } = createNormalPrior(MOMENT_GRID, population);
    return [0, 1, 2].map((power) => weights.map((weight, q) => weight * nodes[q] ** power));
  });
  return space.getItemValues(point).map((values, j) => {
    const information = MOMENT_GRID.nodes.map((theta) =>
      computeItemInformation({ model: space.items[j].model, values }, theta),
    );
    return kernels.map((powers, g) =>
      Float64Array.from(powers, (kernel) => (counts[g][j] / kishFactors[g]) * dot(kernel, information)),
    );
  });
}

function sumMoments(items: readonly InformationMoments[], populationCount: number): InformationMoments {
  const totals = Array.from({ length: populationCount }, () => new Float64Array(3));
  for (const moments of items) moments.forEach((values, g) => addInto(totals[g], values));
  return totals;
}

/** Returns the orthogonal directions of an item's location, and of its scale about `centre`. */
function computeDirections(
  moments: InformationMoments,
  means: readonly number[],
): { location: Direction; scale: Direction; centre: number } {
  const [total0, total1, total2] = [0, 1, 2].map((power) => sum(moments.map((values) => values[power])));
  const centre = total1 / (total0 + MIN_INFORMATION);
  const computeCross = (getPair: (values: Float64Array) => number[]): Float64Array =>
    Float64Array.from(
      moments.flatMap((values, g) => {
        const [constant, linear] = getPair(values);
        return [constant, linear - means[g] * constant];
      }),
    );
  return {
    centre,
    location: { cross: computeCross(([m0, m1]) => [m0, m1]), information: total0 + MIN_INFORMATION },
    scale: {
      cross: computeCross(([m0, m1, m2]) => [m1 - centre * m0, m2 - centre * m1]),
      information: total2 - centre * total1 + MIN_INFORMATION,
    },
  };
}

function factorInformation(matrix: Float64Array, size: number): Float64Array {
  if (factorCholeskyInPlace(matrix, size)) return matrix;
  throw new Error(`Expected a positive definite information matrix for ${size / 2} populations.`);
}

/** The information about the parameters of `NormalPopulations` in a fit, with the items' parameters profiled out. */
export class LinkingModel {
  readonly size: number;
  /** See `measurePopulations`. */
  readonly proportions: Float64Array;
  readonly kishFactors: Float64Array;
  /** For each item of the fit, relative to the anchors if there are any. */
  readonly itemDistortions: Distortion[];
  /** The anchors' joint distortion; zero without anchors. */
  readonly anchorDistortion: Distortion;
  /** For each parameter, the information that the population's examinees would give if their θ were observed. */
  private readonly samplingInformation: Float64Array;
  /** The Cholesky factor of the precision of x given the parameters. */
  private readonly conditionalFactor: Float64Array;
  /** The lower triangle of the parameters' information, with the constraints imposed. */
  private readonly information: Float64Array;

  constructor(answers: Answers, space: ParameterSpace, point: Float64Array) {
    const populations = listPopulations(answers);
    const means = populations.map(({ mean }) => mean);
    const size = 2 * populations.length;
    const { totalWeights, kishFactors, proportions } = measurePopulations(answers);
    const moments = computeInformationMoments(answers, space, point, kishFactors);
    this.size = size;
    this.proportions = proportions;
    this.kishFactors = kishFactors;
    this.samplingInformation = Float64Array.from(
      populations.flatMap(({ sd }, g) => {
        const effectiveCount = totalWeights[g] / kishFactors[g] + MIN_INFORMATION;
        return [effectiveCount / sd ** 2, 2 * effectiveCount];
      }),
    );

    const precision = new Float64Array(size * size);
    sumMoments(moments, populations.length).forEach(([m0, m1, m2], g) => {
      const offset = 2 * g * (size + 1);
      precision[offset] = m0 + this.samplingInformation[2 * g];
      precision[offset + size] = m1 - means[g] * m0;
      precision[offset + size + 1] = m2 - 2 * means[g] * m1 + means[g] ** 2 * m0 + this.samplingInformation[2 * g + 1];
    });

    // The anchors move as one item, since the link is estimated. Items with a shared slope have one scale direction.
    const { itemsToFit } = space;
    const anchorMoments = moments.filter((_, j) => itemsToFit[j].fixed);
    const anchors = computeDirections(sumMoments(anchorMoments, populations.length), means);
    const items = itemsToFit.map(({ fixed }, j) => (fixed ? anchors : computeDirections(moments[j], means)));
    const sharedScale = { cross: new Float64Array(size), information: MIN_INFORMATION };
    for (const item of new Set(items.filter((_, j) => itemsToFit[j].model.parameters.some(({ shared }) => shared)))) {
      addInto(sharedScale.cross, item.scale.cross);
      sharedScale.information += item.scale.information;
      item.scale = sharedScale;
    }
    for (const { cross, information } of new Set(items.flatMap(({ location, scale }) => [location, scale])))
      addOuterProduct(precision, size, cross, 0, -1 / information);
    this.conditionalFactor = factorInformation(precision, size);

    const toDistortion = ({ location, scale, centre }: typeof anchors): Distortion => ({
      shift: location.cross.map(
        (value, p) => value / location.information - (centre * scale.cross[p]) / scale.information,
      ),
      scale: scale.cross.map((value) => value / scale.information),
    });
    this.anchorDistortion = toDistortion(anchors);
    this.itemDistortions = items.map((item) => {
      const distortion = toDistortion(item);
      addInto(distortion.shift, this.anchorDistortion.shift, -1);
      addInto(distortion.scale, this.anchorDistortion.scale, -1);
      return distortion;
    });

    this.information = new Float64Array(size * size);
    this.samplingInformation.forEach((value, p) => {
      const row = this.convertToParameters(new Float64Array(size).with(p, -value));
      this.information.set(row.with(p, row[p] + value), p * size);
    });
    for (const gradient of computeConstraintGradients(populations, proportions))
      addOuterProduct(this.information, size, gradient, 0, CONSTRAINT_PRECISION * sum(totalWeights));
  }

  /** Returns the linear function of the parameters that is the conditional expectation of `coefficients`·x. */
  convertToParameters(coefficients: Float64Array): Float64Array {
    const solved = coefficients.slice();
    solveLower(this.conditionalFactor, this.size, solved);
    solveUpper(this.conditionalFactor, this.size, solved);
    return solved.map((value, p) => value * this.samplingInformation[p]);
  }

  /**
   * Returns a function that whitens linear functions of the parameters: the dot product of two of its results is their
   * covariance, under the prior with `priorPrecisions`: see `Shrinkage`.
   */
  createWhitening(priorPrecisions: Float64Array): (coefficients: Float64Array) => Float64Array {
    const { size } = this;
    const matrix = this.information.slice();
    for (let p = 0; p < size; p++) matrix[p * (size + 1)] += priorPrecisions[p];
    addOuterProduct(matrix, size, computeCentringVector(priorPrecisions), 0, -1);
    const factor = factorInformation(matrix, size);
    return (coefficients) => {
      const whitened = coefficients.slice();
      solveLower(factor, size, whitened);
      return whitened;
    };
  }
}
