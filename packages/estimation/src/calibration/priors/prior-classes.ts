import type { Parameter, ParameterKind } from '@itemwise/model';
import { factorCholeskyInPlace, mean, solveInPlace, solveLower } from '@itemwise/numerics';
import { computeItemValues, type ParameterSpace } from '../parameter-space';
import { BlockDiagonalMatrix } from './block-diagonal';
import type { EvidenceDerivatives } from './laplace';
import { NormalPrior } from './normal-prior';
import { RandomEffects } from './random-effects';

/** The hyperparameters of one class, in its parameters' units. */
interface PriorClass {
  kind: ParameterKind;
  memberCount: number;
  mean: number;
  variance: number;
}

/** For each kind of class: the SD of the normal hyperprior on its mean, and the variance of its pseudo-observations. */
const HYPERPRIORS: Record<ParameterKind, { meanSd: number; variance: number }> = {
  slope: { meanSd: 2, variance: 0.03 },
  intercept: { meanSd: 3, variance: 0.5 },
  pair: { meanSd: 3, variance: 0.5 },
  'threshold-gap': { meanSd: 1.5, variance: 0.5 },
  // Laplace's method underestimates this variance, since the likelihood of a guessing rate is very skewed.
  guess: { meanSd: 1, variance: 2 },
};
/** The pseudo-observations' variance for the factor that multiplies all slopes of an item. */
const ITEM_FACTOR_VARIANCE = 0.06;
/** With keyed slopes, neither of their variances exceeds this, relative to the squared mean slope. Noise then fits no factor. */
const MAX_RELATIVE_VARIANCE = 0.25;
const MIN_MEAN_SLOPE = 0.05;
/** The SD of a slope class's mean about the mean slope of the test. It matters for a class with few members. */
const SLOPE_CLASS_SD = 0.35;
/** The prior variance of an item's easiness. It stays weak, more so across grades, or it would draw forms together. */
const EASINESS_VARIANCE = { onePopulation: 4, severalPopulations: 36 };

/**
 * The hyperparameters of the hierarchical prior. In its class's unit, a slope is μ·(1 + u) + e, and any other
 * parameter is μ + e. The class gives μ and the variance of e, and u is common to an item's slopes. An item's
 * intercepts also share its easiness. Shared coordinates belong to no class, and keep their independent priors.
 */
export class PriorClasses {
  readonly classes: PriorClass[] = [];
  private itemFactorVariance = ITEM_FACTOR_VARIANCE;
  /** For each coordinate: its class or −1, its unit or 0, and its loading on the item's easiness. */
  private readonly classIndices: Int32Array;
  private readonly units: Float64Array;
  private readonly easinessLoadings: Float64Array;
  private readonly hasKeyedSlopes: boolean;

  constructor(private readonly space: ParameterSpace) {
    this.classIndices = new Int32Array(space.size).fill(-1);
    this.units = new Float64Array(space.size);
    this.easinessLoadings = new Float64Array(space.size);
    this.hasKeyedSlopes = space.items[0].model.settings.slopes === 'keyed';
    const indexByName = new Map<string, number>();
    const addClass = ({ kind }: Parameter): number =>
      this.classes.push({
        kind,
        memberCount: 0,
        mean: Number(kind === 'slope'),
        variance: HYPERPRIORS[kind].variance,
      }) - 1;
    for (const { model, specific } of space.items) {
      for (const { valueIndex, coordinateIndex } of specific) {
        const parameter = model.parameters[valueIndex];
        const { name, unit, easinessLoading = 0 } = parameter.priorClass;
        const classIndex = indexByName.getOrInsertComputed(name, () => addClass(parameter));
        this.classes[classIndex].memberCount++;
        this.classIndices[coordinateIndex] = classIndex;
        this.units[coordinateIndex] = unit;
        this.easinessLoadings[coordinateIndex] = easinessLoading;
      }
    }
  }

  /** The change in the coordinates' prior means when the class means change by `classValues`. */
  expandClassValues(classValues: ArrayLike<number>): Float64Array {
    return this.units.map((unit, p) => unit && unit * classValues[this.classIndices[p]]);
  }

  /** Replaces each entry of `vector` by the mean of its class, in the class's units. */
  averageWithinClasses(vector: Float64Array): Float64Array {
    const classMeans = new Float64Array(this.classes.length);
    this.classIndices.forEach((c, p) => {
      if (c >= 0) classMeans[c] += vector[p] / this.units[p] / this.classes[c].memberCount;
    });
    return this.expandClassValues(classMeans);
  }

  private getItemFactorLoadings(): Float64Array {
    return this.expandClassValues(this.classes.map(({ kind, mean }) => (kind === 'slope' ? mean : 0)));
  }

  /** The prior given the current hyperparameters, with a block for each shared coordinate and for each item. */
  createPrior(): NormalPrior {
    const { independentPrior, sharedCount, items } = this.space;
    const precisions = this.units.map(
      (unit, p) => unit && 1 / (unit ** 2 * this.classes[this.classIndices[p]].variance),
    );
    const factors = [
      { loadings: this.getItemFactorLoadings(), variance: this.itemFactorVariance },
      {
        loadings: this.easinessLoadings,
        variance: EASINESS_VARIANCE[this.space.hasSeveralPopulations ? 'severalPopulations' : 'onePopulation'],
      },
    ];
    const blocks = independentPrior.precision.blocks.slice(0, sharedCount);
    for (const { specific } of items) {
      if (specific.length === 0) continue;
      const first = specific[0].coordinateIndex;
      const size = specific.length;
      const entries = new Float64Array(size * size);
      for (let p = 0; p < size; p++) entries[p * (size + 1)] = precisions[first + p];
      // The two factors load on disjoint coordinates, so the Sherman–Morrison formula applies to each separately.
      for (const { loadings, variance } of factors) {
        let divisor = 1 / variance;
        for (let p = first; p < first + size; p++) divisor += loadings[p] ** 2 * precisions[p];
        for (let p = 0; p < size; p++) {
          const scaled = (loadings[first + p] * precisions[first + p]) / divisor;
          if (scaled === 0) continue;
          for (let r = 0; r < size; r++) entries[p * size + r] -= scaled * loadings[first + r] * precisions[first + r];
        }
      }
      blocks.push({ first, size, entries });
    }
    const offsets = this.expandClassValues(this.classes.map(({ mean }) => mean));
    return new NormalPrior(
      independentPrior.means.map((priorMean, p) => priorMean + offsets[p]),
      new BlockDiagonalMatrix(blocks),
    );
  }

  /** Xᵀ·`matrix`·X plus the hyperprior's precision, where X maps class means to coordinates. */
  private computeClassMeanPrecision(matrix: BlockDiagonalMatrix): Float64Array {
    const { classes, classIndices, units } = this;
    const count = classes.length;
    const precision = new Float64Array(count * count);
    classes.forEach(({ kind }, c) => {
      precision[c * (count + 1)] = HYPERPRIORS[kind].meanSd ** -2 + (kind === 'slope' ? SLOPE_CLASS_SD ** -2 : 0);
    });
    for (const { first, size, entries } of matrix.blocks.slice(this.space.sharedCount)) {
      for (let p = first, k = 0; p < first + size; p++) {
        for (let r = first; r < first + size; r++)
          precision[classIndices[p] * count + classIndices[r]] += units[p] * units[r] * entries[k++];
      }
    }
    return precision;
  }

  /** The mean of all slopes in their units: the class mean for a slope that has one, and otherwise its value at `point`. */
  private computeMeanSlope(point: Float64Array): number {
    const slopes: number[] = [];
    for (const item of this.space.items) {
      const values = computeItemValues(item, point);
      for (const { valueIndex, coordinateIndex } of item.specific)
        values[valueIndex] = this.units[coordinateIndex] * this.classes[this.classIndices[coordinateIndex]].mean;
      item.model.parameters.forEach(({ kind, priorClass }, p) => {
        if (kind === 'slope') slopes.push(values[p] / priorClass.unit);
      });
    }
    return mean(slopes);
  }

  /** The square of a typical slope, in its unit. Free slopes can have a mean near 0 on a sound test, so theirs is 1. */
  private computeSlopeScale(point: Float64Array): number {
    return this.hasKeyedSlopes ? Math.max(MIN_MEAN_SLOPE, this.computeMeanSlope(point)) ** 2 : 1;
  }

  /** Maximizes the evidence over the class means. Returns the change in the coordinates' prior means. */
  updateMeans({ gradient, curvature }: EvidenceDerivatives, point: Float64Array): Float64Array {
    const { classes, classIndices, units } = this;
    const meanSlope = this.computeMeanSlope(point);
    const step = Float64Array.from(
      classes,
      ({ kind, mean }) =>
        -mean / HYPERPRIORS[kind].meanSd ** 2 + (kind === 'slope' ? (meanSlope - mean) / SLOPE_CLASS_SD ** 2 : 0),
    );
    for (let p = this.space.sharedCount; p < units.length; p++) step[classIndices[p]] += units[p] * gradient[p];
    if (!solveInPlace(this.computeClassMeanPrecision(curvature), classes.length, step)) step.fill(0);
    classes.forEach((priorClass, c) => (priorClass.mean += step[c]));
    return this.expandClassValues(step);
  }

  /** Takes one step towards the variances that maximize the evidence. Returns the effective number of slope effects. */
  updateVariances({ gradient, curvature }: EvidenceDerivatives, point: Float64Array): number {
    const { classes, classIndices, units } = this;
    const loadings = this.getItemFactorLoadings();
    const weightedLoadings = curvature.multiply(loadings);
    const itemEffects = new RandomEffects();
    const classEffects = classes.map(() => new RandomEffects());
    for (const { first, size, entries } of curvature.blocks.slice(this.space.sharedCount)) {
      let itemGradient = 0;
      let itemCurvature = 0;
      for (let k = 0, p = first; k < size; k++, p++) {
        itemGradient += loadings[p] * gradient[p];
        itemCurvature += loadings[p] * weightedLoadings[p];
        classEffects[classIndices[p]].add(units[p] * gradient[p], units[p] ** 2 * entries[k * (size + 1)]);
      }
      itemEffects.add(itemGradient, itemCurvature);
    }
    const slopeScale = this.computeSlopeScale(point);
    const maxVariance = this.hasKeyedSlopes ? MAX_RELATIVE_VARIANCE : Infinity;
    let slopeEffectCount = itemEffects.getEffectiveCount(this.itemFactorVariance);
    this.itemFactorVariance = Math.min(
      maxVariance,
      itemEffects.updateVariance(this.itemFactorVariance, ITEM_FACTOR_VARIANCE),
    );
    classes.forEach((priorClass, c) => {
      const { kind, variance } = priorClass;
      const isSlope = kind === 'slope';
      if (isSlope) slopeEffectCount += classEffects[c].getEffectiveCount(variance);
      const estimate = classEffects[c].updateVariance(
        variance,
        (isSlope ? slopeScale : 1) * HYPERPRIORS[kind].variance,
      );
      priorClass.variance = isSlope ? Math.min(estimate, slopeScale * maxVariance) : estimate;
    });
    return slopeEffectCount;
  }

  /**
   * Returns the prior with the class means integrated out, so that it allows for their uncertainty near `mode`. Its
   * gradient at `center` is unchanged.
   */
  marginalizeMeans({ means, precision }: NormalPrior, mode: Float64Array, center: Float64Array): NormalPrior {
    const count = this.classes.length;
    const factor = this.computeClassMeanPrecision(precision);
    // A rescaling of θ also rescales the variances, which a normal prior cannot express. With more effects than
    // examinees, free means would then leave the information indefinite. This term bounds the curvature that is lacking.
    const deviations = mode.map((value, p) => value - means[p]);
    const products = precision.multiply(deviations);
    const penalties = new Float64Array(count);
    for (let p = this.space.sharedCount; p < center.length; p++)
      penalties[this.classIndices[p]] += deviations[p] * products[p];
    this.classes.forEach(({ kind }, c) => {
      const scale = kind === 'slope' ? this.computeSlopeScale(mode) : 1;
      if (kind === 'slope' || kind === 'intercept') factor[c * (count + 1)] += (3 * Math.max(0, penalties[c])) / scale;
    });
    factorCholeskyInPlace(factor, count);
    const vectors = this.classes.map((_, c) =>
      precision.multiply(this.expandClassValues(new Float64Array(count).with(c, 1))),
    );
    for (let p = 0; p < center.length; p++) {
      const row = Float64Array.from(vectors, (vector) => vector[p]);
      solveLower(factor, count, row);
      vectors.forEach((vector, c) => (vector[p] = row[c]));
    }
    return new NormalPrior(means, precision, { center, vectors });
  }
}
