import { addDesignRow, type FittedItem } from '@itemwise/model';
import { addInto } from '@itemwise/numerics';
import type { Answers } from '../e-step/answers';
import { computePosteriorMean, computePosteriorSd, type GridPosterior } from '../e-step/grid-posterior';

/** Projections of the complete-data score onto three polynomials of consecutive degrees. */
export type ScoreProjections = readonly [Float64Array, Float64Array, Float64Array];

const MAX_POLYNOMIAL_DEGREE = 12;

export function allocateProjections(length: number): ScoreProjections {
  return [new Float64Array(length), new Float64Array(length), new Float64Array(length)];
}

/** Chooses the degree of the polynomial in θ onto which the score is projected. Wider posteriors need higher degrees. */
function choosePolynomialDegree(sd: number): number {
  return sd < 0.3 ? 3 : sd < 0.45 ? 6 : MAX_POLYNOMIAL_DEGREE;
}

/**
 * `[(c·P + p)·Q + q]` is ∂ log P(c | θ_q) / ∂ value p. Of a log-linear item, only the part that all categories share
 * is kept, as category 0: the rest is linear in θ. Any other item with `omissionWeights` also has an omission category.
 */
function tabulateGradients(
  { model, values }: FittedItem,
  nodes: Float64Array,
  omissionWeights?: Float64Array,
): Float64Array {
  const size = values.length;
  const rowCount = model.logLinear ? size : model.categories * size;
  const omissionOffset = rowCount * nodes.length;
  const table = new Float64Array(omissionOffset + (omissionWeights && !model.logLinear ? size * nodes.length : 0));
  const gradients = new Float64Array(model.categories * size);
  nodes.forEach((theta, q) => {
    model.computeGradients(values, theta, gradients);
    if (model.logLinear) addDesignRow(model.logLinear.slopes, 0, -theta, gradients);
    for (let k = 0; k < rowCount; k++) table[k * nodes.length + q] = gradients[k];
  });
  if (model.logLinear) return table;
  const categoryLength = size * nodes.length;
  omissionWeights?.forEach((weight, c) =>
    addInto(table.subarray(omissionOffset), table.subarray(c * categoryLength, (c + 1) * categoryLength), weight),
  );
  return table;
}

/** Fills `output[k]` with the posterior times its orthonormal polynomial of degree k, by the three-term recurrence. */
function computeOrthonormalPolynomials(
  { weights, first, end, total }: GridPosterior,
  nodes: Float64Array,
  degree: number,
  output: Float64Array[],
): void {
  output[0].fill(1, first, end);
  for (let k = 1, norm = 0; k <= degree; k++) {
    const current = output[k];
    const previous = output[k - 1];
    const secondPrevious = output[Math.max(0, k - 2)];
    let centre = 0;
    for (let q = first; q < end; q++) centre += weights[q] * previous[q] * previous[q] * nodes[q];
    centre /= total;
    let sumOfSquares = 0;
    for (let q = first; q < end; q++) {
      current[q] = (nodes[q] - centre) * previous[q] - norm * secondPrevious[q];
      sumOfSquares += weights[q] * current[q] * current[q];
    }
    norm = Math.sqrt(sumOfSquares / total);
    const inverse = norm > 1e-9 ? 1 / norm : 0;
    for (let q = first; q < end; q++) current[q] *= inverse;
  }
  for (let k = 1; k <= degree; k++) for (let q = first; q < end; q++) output[k][q] *= weights[q] / total;
}

/**
 * Projects items' complete-data scores onto a posterior's orthonormal polynomials. The outer products of the projections
 * sum to the posterior covariance of the score, which is an examinee's missing information.
 */
export class ScoreProjector {
  private readonly gradients: Float64Array[];
  private readonly polynomials: Float64Array[];
  private first = 0;
  private end = 0;
  private sd = 0;

  constructor(
    readonly items: readonly FittedItem[],
    private readonly nodes: Float64Array,
    private readonly omissionWeights: Answers['omissionWeights'],
  ) {
    this.gradients = items.map((item, j) => tabulateGradients(item, nodes, omissionWeights?.[j]));
    this.polynomials = Array.from({ length: MAX_POLYNOMIAL_DEGREE + 1 }, () => new Float64Array(nodes.length));
  }

  /** Selects the posterior. Returns the highest degree that it needs, a multiple of 3. */
  loadPosterior(posterior: GridPosterior): number {
    this.first = posterior.first;
    this.end = posterior.end;
    this.sd = computePosteriorSd(posterior, this.nodes, computePosteriorMean(posterior, this.nodes));
    const maxDegree = choosePolynomialDegree(this.sd);
    computeOrthonormalPolynomials(posterior, this.nodes, maxDegree, this.polynomials);
    return maxDegree;
  }

  /** Writes the projections for category c of item j, from `degree` to `degree + 2`, to `output` from `outputOffset`. */
  projectScore(j: number, c: number, degree: number, output: ScoreProjections, outputOffset: number): void {
    const { first, end, sd, polynomials } = this;
    const { model, values } = this.items[j];
    const slopes = model.logLinear?.slopes;
    const table = this.gradients[j];
    const p1 = polynomials[degree];
    const p2 = polynomials[degree + 1];
    const p3 = polynomials[degree + 2];
    const row = slopes ? 0 : c * values.length;
    for (let p = 0; p < values.length; p++) {
      const offset = (row + p) * p1.length;
      let u1 = 0;
      let u2 = 0;
      let u3 = 0;
      for (let q = first; q < end; q++) {
        const gradient = table[(offset + q) | 0];
        u1 += gradient * p1[q];
        u2 += gradient * p2[q];
        u3 += gradient * p3[q];
      }
      output[0][outputOffset + p] = u1;
      output[1][outputOffset + p] = u2;
      output[2][outputOffset + p] = u3;
    }
    if (!slopes || degree > 1) return;
    if (c < model.categories) addDesignRow(slopes, c, sd, output[0], outputOffset);
    else
      this.omissionWeights?.[j]?.forEach((weight, k) => addDesignRow(slopes, k, weight * sd, output[0], outputOffset));
  }
}
