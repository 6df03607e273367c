import type { Estimate, Item, ModelSettings, ScoredModel } from '@itemwise/schemas';

/** The role of a parameter. `threshold-gap` occurs only in the estimation parameterization of the graded model. */
export type ParameterKind = 'slope' | 'intercept' | 'pair' | 'threshold-gap' | 'guess';

/** A parameter's membership of a class in the hierarchical prior. (value − `priorMean`) / `unit` is exchangeable within it. */
export interface PriorClassMembership {
  name: string;
  /** Of a slope: a typical value, with the sign that follows the key. Otherwise 1. */
  unit: number;
  /** Of an intercept: its typical change when the item becomes easier by one unit of θ. */
  easinessLoading?: number;
}

/**
 * A parameter in the estimation parameterization. Any values within the bounds are valid, and the weak prior is an
 * independent normal. `reportEstimates` converts the values to the reported slopes and intercepts.
 */
export interface Parameter {
  kind: ParameterKind;
  priorMean: number;
  priorSd: number;
  /** 0 where the key constrains the sign of a slope; otherwise infinite. */
  lower: number;
  upper: number;
  /** The one slope that all `pcm` items have in common. */
  shared?: boolean;
  priorClass: PriorClassMembership;
  /** Under hierarchical priors, the distance that a keyed slope keeps from 0 on the standard scale. */
  minMagnitude?: number;
}

/**
 * A compressed sparse row matrix with one row per category. Columns ascend within a row, and slope parameters come first.
 * Row c has `weights[e]` in column `columns[e]`, for `starts[c]` ≤ e < `starts[c + 1]`.
 */
export interface SparseDesign {
  starts: Uint32Array;
  columns: Uint16Array;
  weights: Float64Array;
}

/** P(c | θ) ∝ exp(s_c·θ + d_c), with s = `slopes`·values and d = `intercepts`·values. Then s_c is sufficient for θ. */
export interface LogLinearDesign {
  slopes: SparseDesign;
  intercepts: SparseDesign;
}

/** An item's response model. `values` holds one number per entry of `parameters`, and callers own every buffer. */
export interface ItemModel {
  readonly name: ScoredModel | 'option';
  /** `createItemModel(item, settings)` reconstructs this model, for example on another thread. */
  readonly item: Item;
  readonly settings: ModelSettings;
  readonly categories: number;
  readonly parameters: readonly Parameter[];
  /** The kind of each reported parameter, in the order of `reportEstimates`. */
  readonly reportedKinds: readonly ParameterKind[];
  /** The number of unidentified directions in parameter space. The prior resolves them, and `reportEstimates` removes them. */
  readonly redundant?: number;
  readonly logLinear?: LogLinearDesign;
  /** Whether every log P(c | θ) is concave in θ, so that a posterior has one mode. */
  readonly logConcave: boolean;
  /** Starting values for estimation, from the category frequencies `counts`. */
  computeStartingValues(counts: Float64Array): Float64Array;
  /** `out[c]` = P(c | θ). */
  computeProbabilities(values: Float64Array, theta: number, out: Float64Array): void;
  /** `out[c·P + p]` = ∂ log P(c | θ) / ∂ values[p], with P parameters. */
  computeGradients(values: Float64Array, theta: number, out: Float64Array): void;
  /**
   * A faster way to the sum of `computeGradients` over `nodes` and categories, weighted by `counts`. `counts` and
   * `probabilities` are indexed by `[q·C + c]`.
   */
  sumGradients?(
    values: Float64Array,
    nodes: Float64Array,
    counts: Float64Array,
    probabilities: Float64Array,
  ): Float64Array;
  /** `first[c]` and `second[c]` are the derivatives of log P(c | θ) in θ. */
  computeThetaDerivatives(values: Float64Array, theta: number, first: Float64Array, second: Float64Array): void;
  /** The values that give at z the probabilities that `values` give at θ = mean + sd·z. Affine in `mean` and `sd`. */
  rescale(values: Float64Array, mean: number, sd: number): Float64Array;
  /** Converts `values` to the reported parameters, in a fixed order. */
  reportEstimates(values: Float64Array): Estimate[];
  /** The inverse of `reportEstimates`, from the estimates in that order. */
  restoreValues(estimates: readonly number[]): Float64Array;
}

/** An item model with its parameters' values. */
export interface FittedItem {
  model: ItemModel;
  values: Float64Array;
}
