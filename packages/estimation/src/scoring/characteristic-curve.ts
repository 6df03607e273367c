// Abilities from raw scores alone, through a form's test characteristic curve T(θ): its expected raw score.
import type { FittedItem } from '@itemwise/model';
import { clamp, sum } from '@itemwise/numerics';
import { getRawScores } from '@itemwise/responses';
import type { IntervalAbilities } from '@itemwise/schemas';
import { MIN_BOUND } from './modal';
import { allocateAbilities, type EstimatingFunction, RootFinder } from './root-finder';
import { type ScoringScale, standardizeItems } from './scoring-scale';

/** Fields tabulated at each node: the raw score's mean T and variance V, and the first two derivatives of T. */
const MEAN = 0;
const VARIANCE = 1;
const SLOPE = 2;
const CURVATURE = 3;
const FIELD_COUNT = 4;
/** The minimum of T′ / V, which keeps the estimating function's sign where the curve is flat. */
const MIN_WEIGHT = 1e-12;

/** Returns `[q·FIELD_COUNT + field]`. */
function tabulateScoreMoments({ model, values }: FittedItem, nodes: Float64Array): Float64Array {
  const scores = getRawScores(model.item);
  const table = new Float64Array(nodes.length * FIELD_COUNT);
  const probabilities = new Float64Array(scores.length);
  const first = new Float64Array(scores.length);
  const second = new Float64Array(scores.length);
  nodes.forEach((theta, q) => {
    model.computeProbabilities(values, theta, probabilities);
    model.computeThetaDerivatives(values, theta, first, second);
    const row = q * FIELD_COUNT;
    for (let c = 0; c < scores.length; c++) table[row + MEAN] += probabilities[c] * scores[c];
    for (let c = 0; c < scores.length; c++) {
      const deviation = scores[c] - table[row + MEAN];
      table[row + VARIANCE] += probabilities[c] * deviation ** 2;
      table[row + SLOPE] += probabilities[c] * deviation * first[c];
      table[row + CURVATURE] += probabilities[c] * deviation * (second[c] + first[c] ** 2);
    }
  });
  return table;
}

/**
 * The quasi-score (x − T)·T′ / V of the raw score x (Wedderburn, 1974), whose root is the inverse of T. Under the Rasch
 * model it is the derivative of the log-likelihood, and `isRasch` adds Warm's term T″ / 2T′.
 */
class RawScoreEstimatingFunction implements EstimatingFunction {
  precision = 0;
  rawScore = 0;

  constructor(
    private readonly curve: Float64Array,
    private readonly isRasch: boolean,
  ) {}

  evaluate(q: number): number {
    const { curve } = this;
    const row = q * FIELD_COUNT;
    const slope = curve[row + SLOPE];
    const weight = slope > 0 ? Math.max(MIN_WEIGHT, slope / curve[row + VARIANCE]) : MIN_WEIGHT;
    this.precision = weight * slope;
    const quasiScore = (this.rawScore - curve[row + MEAN]) * weight;
    return this.isRasch && slope > 0 ? quasiScore + curve[row + CURVATURE] / (2 * slope) : quasiScore;
  }
}

/** The smallest difference between two raw scores of one of `items`. */
export function findScoreStep(itemScores: readonly number[][]): number {
  const steps = itemScores.flatMap((scores) =>
    [...new Set(scores)].sort((a, b) => a - b).flatMap((score, c, sorted) => (c > 0 ? score - sorted[c - 1] : [])),
  );
  return steps.reduce((min, step) => Math.min(min, step), Infinity);
}

export class CharacteristicCurves {
  private readonly items: FittedItem[];
  private readonly itemScores: number[][];
  private readonly rootFinder: RootFinder;
  private readonly tables: Float64Array[];

  constructor(scale: ScoringScale) {
    this.items = standardizeItems(scale);
    this.itemScores = this.items.map(({ model }) => getRawScores(model.item));
    this.rootFinder = new RootFinder(this.items, MIN_BOUND.wle, scale.population);
    this.tables = this.items.map((item) => tabulateScoreMoments(item, this.rootFinder.nodes));
  }

  /**
   * Returns the ability of each of `rawScores` on the items at the indices `form`: the WLE under the Rasch model, and
   * otherwise the inverse of T. That has no finite value at or beyond an asymptote of T, so a raw score is kept half a
   * score step inside both.
   */
  invert(form: readonly number[], rawScores: readonly number[]): IntervalAbilities {
    const { rootFinder, items } = this;
    const curve = new Float64Array(rootFinder.nodes.length * FIELD_COUNT);
    for (const j of form) {
      const table = this.tables[j];
      for (let k = 0; k < curve.length; k++) curve[k] += table[k];
    }
    const isRasch = form.every((j) => items[j].model.name === 'pcm');
    const [minScore, maxScore] = isRasch ? this.findScoreRange(form) : this.findInvertibleRange(form, curve);
    const estimating = new RawScoreEstimatingFunction(curve, isRasch);
    const abilities = allocateAbilities(rawScores.length, true);
    rawScores.forEach((rawScore, n) => {
      estimating.rawScore = clamp(rawScore, minScore, maxScore);
      rootFinder.solve(estimating, abilities, n);
    });
    return abilities;
  }

  private findScoreRange(form: readonly number[]): number[] {
    return [Math.min, Math.max].map((select) => sum(form.map((j) => select(...this.itemScores[j]))));
  }

  private findInvertibleRange(form: readonly number[], curve: Float64Array): number[] {
    const low = curve[this.rootFinder.minNode * FIELD_COUNT + MEAN];
    const high = curve[this.rootFinder.maxNode * FIELD_COUNT + MEAN];
    const margin = Math.min(findScoreStep(form.map((j) => this.itemScores[j])) / 2, Math.abs(high - low) / 4);
    return [Math.min(low, high) + margin, Math.max(low, high) - margin];
  }
}
