import type { ItemModel, LogLinearDesign, SparseDesign } from '../item-model';

/** A weight on one parameter. */
export type Term = [parameter: number, weight: number];

export interface LogLinearSpecification extends Pick<
  ItemModel,
  | 'name'
  | 'item'
  | 'settings'
  | 'parameters'
  | 'reportedKinds'
  | 'redundant'
  | 'computeStartingValues'
  | 'reportEstimates'
  | 'restoreValues'
> {
  design: LogLinearDesign;
  /** For each slope parameter, the intercept parameters that absorb it when θ is shifted. */
  absorbedBy: Map<number, Term[]>;
}

/** Builds a design from each category's terms. */
export function createSparseDesign(rows: Term[][]): SparseDesign {
  const starts = new Uint32Array(rows.length + 1);
  for (const [c, row] of rows.entries()) starts[c + 1] = starts[c] + row.length;
  const terms = rows.flat();
  return {
    starts,
    columns: Uint16Array.from(terms, ([p]) => p),
    weights: Float64Array.from(terms, ([, weight]) => weight),
  };
}

/** design·values: an entry per category. */
export function applyDesign(
  { starts, columns, weights }: SparseDesign,
  values: Float64Array,
  out: Float64Array = new Float64Array(starts.length - 1),
): Float64Array {
  for (let c = 0; c < starts.length - 1; c++) {
    let total = 0;
    for (let e = starts[c]; e < starts[c + 1]; e++) total += weights[e] * values[columns[e]];
    out[c] = total;
  }
  return out;
}

/** Adds `factor` times the design's row for category c to `out`, from `offset` on. */
export function addDesignRow(
  design: SparseDesign,
  c: number,
  factor: number,
  out: Float64Array,
  offset: number = 0,
): void {
  const { starts, columns, weights } = design;
  for (let e = starts[c]; e < starts[c + 1]; e++) out[offset + columns[e]] += factor * weights[e];
}

/** Fills `out` with softmax(slopes·θ + intercepts), and returns the log normalizing constant. */
export function computeSoftmax(
  slopes: Float64Array,
  intercepts: Float64Array,
  theta: number,
  out: Float64Array,
): number {
  let maxLogit = -Infinity;
  for (let c = 0; c < slopes.length; c++) maxLogit = Math.max(maxLogit, (out[c] = slopes[c] * theta + intercepts[c]));
  let total = 0;
  for (let c = 0; c < slopes.length; c++) total += out[c] = Math.exp(out[c] - maxLogit);
  for (let c = 0; c < slopes.length; c++) out[c] /= total;
  return maxLogit + Math.log(total);
}

/** P(c | θ) ∝ exp(s_c·θ + d_c), with s and d linear in the parameters. */
export function createLogLinearModel(specification: LogLinearSpecification): ItemModel {
  const { design, absorbedBy, ...common } = specification;
  const categories = design.slopes.starts.length - 1;
  const size = common.parameters.length;
  const slopes = new Float64Array(categories);
  const intercepts = new Float64Array(categories);
  const categoryProbabilities = new Float64Array(categories);

  function computeProbabilities(values: Float64Array, theta: number, out: Float64Array): void {
    computeSoftmax(
      applyDesign(design.slopes, values, slopes),
      applyDesign(design.intercepts, values, intercepts),
      theta,
      out,
    );
  }

  return {
    ...common,
    categories,
    logLinear: design,
    logConcave: true,
    computeProbabilities,
    computeGradients(values, theta, out) {
      computeProbabilities(values, theta, categoryProbabilities);
      // The first row holds minus the expected design, from which every row starts.
      out.fill(0, 0, size);
      for (let c = 0; c < categories; c++) {
        addDesignRow(design.slopes, c, -theta * categoryProbabilities[c], out);
        addDesignRow(design.intercepts, c, -categoryProbabilities[c], out);
      }
      for (let c = categories - 1; c >= 0; c--) {
        for (let p = 0; p < size; p++) out[c * size + p] = out[p];
        addDesignRow(design.slopes, c, theta, out, c * size);
        addDesignRow(design.intercepts, c, 1, out, c * size);
      }
    },
    // s_c − E[s | θ] and −Var[s | θ] (Bo, Lewis & Budescu 2015, Appendix 2).
    computeThetaDerivatives(values, theta, first, second) {
      computeProbabilities(values, theta, categoryProbabilities);
      let expected = 0;
      for (let c = 0; c < categories; c++) expected += categoryProbabilities[c] * slopes[c];
      let variance = 0;
      for (let c = 0; c < categories; c++)
        variance += categoryProbabilities[c] * (first[c] = slopes[c] - expected) ** 2;
      second.fill(-variance, 0, categories);
    },
    rescale(values, mean, sd) {
      const rescaled = values.slice();
      for (const [slope, terms] of absorbedBy) {
        rescaled[slope] *= sd;
        for (const [p, weight] of terms) rescaled[p] += weight * values[slope] * mean;
      }
      return rescaled;
    },
  };
}
