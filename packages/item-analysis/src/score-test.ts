import { chiSquareSurvival, dot } from '@itemwise/numerics';
import type { ChiSquareTest, Item } from '@itemwise/schemas';
import { getFitScores, getOptionIndicators } from './indicators';
import type { RestBin } from './rest-bins';

/** The minimum information (roughly an expected count) of a tested direction for its score to be approximately normal. */
const MIN_INFORMATION = 3;

/** The features that score tests use, per category: the score of a scored item, or a marked item's option indicators. */
export function getResponseFeatures(item: Item): number[][] {
  return item.format === 'scored' ? [getFitScores(item)] : getOptionIndicators(item).map(({ values }) => values);
}

/**
 * Rao's score test on binned answers, in Neyman's C(α) form, which holds at any consistent estimate of the nuisance
 * parameters. A direction is the derivative of each category's log probability in one parameter.
 */
export class ScoreTest {
  private readonly scores: Float64Array;
  /** The lower triangle, row-major. */
  private readonly information: Float64Array;

  /** Of the `size` directions, the first `nuisance` belong to nuisance parameters and the rest are tested. */
  constructor(
    private readonly size: number,
    private readonly nuisance: number,
  ) {
    this.scores = new Float64Array(size);
    this.information = new Float64Array(size * size);
  }

  /** Accumulates one bin. If `directions` has fewer than `size` entries, the remaining directions are 0 in this bin. */
  addBin({ weight, observed, expected }: RestBin, directions: readonly ArrayLike<number>[]): void {
    const { scores, information, size } = this;
    const directionCount = directions.length;
    const means = Float64Array.from(directions, (direction) => dot(direction, expected) / weight);
    const centred = new Float64Array(directionCount);
    for (let c = 0; c < expected.length; c++) {
      for (let p = 0; p < directionCount; p++) {
        centred[p] = directions[p][c] - means[p];
        scores[p] += centred[p] * observed[c];
        const weighted = centred[p] * expected[c];
        for (let r = 0, offset = p * size; r <= p; r++, offset++) information[offset] += weighted * centred[r];
      }
    }
  }

  /** Computes χ² by Gaussian elimination, skipping directions with too little information. Returns undefined if df is 0. */
  computeResult(): ChiSquareTest | undefined {
    const { size, nuisance } = this;
    const scores = this.scores.slice();
    const information = this.information.slice();
    let chiSquare = 0;
    let df = 0;
    for (let p = 0; p < size; p++) {
      const pivot = information[p * size + p];
      const tolerance = 1e-9 * (1 + this.information[p * size + p]);
      if (!(pivot > tolerance + (p < nuisance ? 0 : MIN_INFORMATION))) continue;
      if (p >= nuisance) {
        chiSquare += scores[p] ** 2 / pivot;
        df++;
      }
      for (let r = p + 1; r < size; r++) {
        const factor = information[r * size + p] / pivot;
        scores[r] -= factor * scores[p];
        for (let k = p + 1; k <= r; k++) information[r * size + k] -= factor * information[k * size + p];
      }
    }
    return df > 0 ? { chiSquare, df, p: chiSquareSurvival(chiSquare, df) } : undefined;
  }
}
