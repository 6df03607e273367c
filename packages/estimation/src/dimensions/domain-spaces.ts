import { computeCategoryProbabilities, type FittedItem } from '@itemwise/model';
import { clamp, sum } from '@itemwise/numerics';
import type { Population } from '@itemwise/schemas';
import { maximizeItemParameters, rescaleWithinBounds } from '../calibration/m-step';
import { ParameterSpace } from '../calibration/parameter-space';
import { AdaptivePrior } from '../calibration/priors/adaptive-prior';
import { BlockDiagonalMatrix } from '../calibration/priors/block-diagonal';
import { NormalPrior } from '../calibration/priors/normal-prior';
import { createRescaledPrior } from '../calibration/priors/rescaled-prior';
import type { Expectations } from '../e-step/expectations';
import type { QuadratureGrid } from '../e-step/quadrature-grid';
import type { RescalingDerivatives } from './covariance-step';
import { joinVectors } from './matrices';

/** One domain's items, as indices into the test's parameter space. */
interface DomainSpecification {
  items: number[];
  /** For each item, its values on the reporting scale if it is an anchor. */
  anchorValues: (Float64Array | undefined)[];
  /** The mean and SD of the standard scale on the reporting scale, as far as the overall calibration predicts them. */
  expectedScale: Population;
}

/** The prior SDs of an anchored domain's mean and SD about `expectedScale`, in units of its SD. They steady a link through few anchors. */
const LINK_PRIOR_SDS = [0.4, 0.25];
/** The maximum distance, in any coordinate, between an extrapolated point and the EM update. */
const MAX_EXTRAPOLATION_STEP = 2;
/** Below this proportion of the models' default slopes, a domain's overall slopes are not used as starting values. */
const MIN_STARTING_SLOPE_RATIO = 0.5;

/**
 * A domain that is unrelated to the others has overall slopes near 0, or even reversed. EM leaves such values slowly or
 * not at all, so that domain starts from the models' defaults.
 */
function chooseStartingValues(overallItems: readonly FittedItem[]): Float64Array[] {
  let product = 0;
  let squaredNorm = 0;
  const defaults = overallItems.map((item) => {
    const counts = computeCategoryProbabilities(item, 0).map((probability) => 1000 * probability);
    const values = item.model.computeStartingValues(counts);
    item.model.parameters.forEach(({ kind }, p) => {
      if (kind !== 'slope') return;
      product += values[p] * item.values[p];
      squaredNorm += values[p] ** 2;
    });
    return values;
  });
  return product < MIN_STARTING_SLOPE_RATIO * squaredNorm ? defaults : overallItems.map(({ values }) => values);
}

/**
 * A parameter space for each domain, so that each has its own scale, anchors and `pcm` slope. The point is their points
 * in sequence. The hierarchical prior is estimated from all items together, which a short domain could not do alone.
 */
export class DomainSpaces {
  readonly spaces: ParameterSpace[];
  readonly size: number;
  private readonly testPrior: AdaptivePrior;
  /** Keeps the log prior continuous when the prior changes, so that EM can compare consecutive points. */
  private logPriorOffset = 0;

  /** `testSpace` has every item, and no anchors. */
  constructor(
    private readonly testSpace: ParameterSpace,
    private readonly domains: readonly DomainSpecification[],
  ) {
    this.spaces = domains.map(
      ({ items, anchorValues }) =>
        new ParameterSpace(
          items.map((j, k) => ({ model: testSpace.items[j].model, fixed: anchorValues[k] })),
          testSpace.priors,
        ),
    );
    this.size = sum(this.spaces.map(({ size }) => size));
    this.testPrior = new AdaptivePrior(testSpace);
    this.copyPriors();
  }

  /** The starting point, from the items' `values` in the overall calibration, on the standard scale. */
  createStartingPoint(values: readonly Float64Array[]): Float64Array {
    return joinVectors(
      this.spaces.map((space, d) => {
        const { items, expectedScale } = this.domains[d];
        const point = space.createPoint(
          chooseStartingValues(items.map((j) => ({ model: this.testSpace.items[j].model, values: values[j] }))),
          expectedScale,
        );
        return point.map((value, p) => clamp(value, space.lower[p], space.upper[p]));
      }),
    );
  }

  /** Each domain's part of `point`. */
  splitPoint(point: Float64Array): Float64Array[] {
    let offset = 0;
    return this.spaces.map(({ size }) => {
      offset += size;
      return point.slice(offset - size, offset);
    });
  }

  /** Every item on its domain's standard scale, in the order of the test's space. */
  getItems(point: Float64Array): FittedItem[] {
    const fitted = new Array<FittedItem>(this.testSpace.items.length);
    this.splitPoint(point).forEach((domainPoint, d) => {
      const values = this.spaces[d].getItemValues(domainPoint);
      this.domains[d].items.forEach(
        (j, k) => (fitted[j] = { model: this.testSpace.items[j].model, values: values[k] }),
      );
    });
    return fitted;
  }

  /** Updates the hierarchical prior from the E-step at `point`, and returns the log prior there. */
  updatePrior(point: Float64Array, expectations: Expectations, grid: QuadratureGrid): number {
    const points = this.splitPoint(point);
    const computeLogPrior = (): number => sum(this.spaces.map(({ prior }, d) => prior.computeLogDensity(points[d])));
    const logPrior = computeLogPrior() + this.logPriorOffset;
    const testPoint = this.testSpace.createPoint(this.getItems(point).map(({ values }) => values));
    this.testPrior.update(testPoint, expectations, grid);
    this.copyPriors();
    this.logPriorOffset = logPrior - computeLogPrior();
    return logPrior;
  }

  /** Records the gain of the M-step that followed `updatePrior`. */
  recordGain(gain: number): void {
    this.testPrior.recordGain(gain);
  }

  /** The items' M-step, and the derivatives of their log prior in a rescaling of each domain after it. */
  updateItems(
    point: Float64Array,
    expectations: Expectations,
    grid: QuadratureGrid,
  ): Record<'next' | 'scales', Float64Array> & Record<'shiftPrior' | 'scalePrior', RescalingDerivatives> {
    const updates = this.splitPoint(point).map((domainPoint, d) => {
      const items = this.domains[d].items.map((j) => expectations.items[j]);
      const update = maximizeItemParameters(this.spaces[d], domainPoint, { ...expectations, items }, grid);
      const derivatives = { gradient: new Float64Array(2), curvature: new Float64Array(4) };
      createRescaledPrior(this.spaces[d], update.next, update.likelihoodGradient)(Float64Array.of(0, 1), derivatives);
      return { ...update, ...derivatives };
    });
    const [shiftPrior, scalePrior] = [0, 1].map((k) => ({
      gradient: Float64Array.from(updates, ({ gradient }) => gradient[k]),
      curvature: Float64Array.from(updates, ({ curvature }) => curvature[3 * k]),
    }));
    return {
      next: joinVectors(updates.map(({ next }) => next)),
      scales: joinVectors(updates.map(({ scales }) => scales)),
      shiftPrior,
      scalePrior,
    };
  }

  /** The point whose probabilities at z equal those of `point` at θ_d = `shifts[d]` + `sds[d]`·z_d. */
  rescalePoint(point: Float64Array, shifts: Float64Array, sds: Float64Array): Float64Array {
    return joinVectors(
      this.splitPoint(point).map((domainPoint, d) =>
        rescaleWithinBounds(this.spaces[d], domainPoint, shifts[d], sds[d]),
      ),
    );
  }

  /** Returns a feasible point near `extrapolated`. A coordinate that `emUpdate` has at a bound is not extrapolated. */
  projectPoint(extrapolated: Float64Array, emUpdate: Float64Array): Float64Array {
    const points = this.splitPoint(extrapolated);
    return joinVectors(
      this.splitPoint(emUpdate).map((update, d) => {
        const space = this.spaces[d];
        return update.map((value, p) => {
          const maxStep = space.isAtBound(update, p) ? 0 : MAX_EXTRAPOLATION_STEP;
          return clamp(
            points[d][p],
            Math.max(space.lower[p], value - maxStep),
            Math.min(space.upper[p], value + maxStep),
          );
        });
      }),
    );
  }

  /** Gives each domain's space its items' blocks of the test's prior, and the prior on its link. */
  private copyPriors(): void {
    const { testSpace } = this;
    this.spaces.forEach((space, d) => {
      const { items, expectedScale } = this.domains[d];
      const means = space.independentPrior.means.slice();
      const blocks = space.independentPrior.precision.blocks.slice(0, space.sharedCount);
      if (space.linked) {
        means.set([expectedScale.mean, expectedScale.sd]);
        LINK_PRIOR_SDS.forEach((sd, first) => {
          blocks[first] = { first, size: 1, entries: Float64Array.of((sd * expectedScale.sd) ** -2) };
        });
      }
      space.items.forEach(({ specific }, k) => {
        const size = specific.length;
        if (size === 0) return;
        const first = specific[0].coordinateIndex;
        const source = testSpace.items[items[k]].specific[0].coordinateIndex;
        means.set(testSpace.prior.means.subarray(source, source + size), first);
        blocks.push({
          first,
          size,
          entries: testSpace.prior.addPrecision(new Float64Array(size * size), source, size),
        });
      });
      space.prior = new NormalPrior(means, new BlockDiagonalMatrix(blocks));
    });
  }
}
