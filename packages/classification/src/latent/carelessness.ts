// Latent levels of carelessness, independent of the profile. A slip is an outcome other than the class's ideal score. A
// level adds its offset to the log odds of a slip on every item, and its lean to the log odds that a slip is to a
// higher score. Each class's intercepts are set so that the average over the levels equals the item's table, so the tables mean the same with and without carelessness.
import { addInto, clamp, logistic, logit, sum } from '@itemwise/numerics';
import type { CarelessnessLevel } from '@itemwise/schemas';
import type { DiagnosticItem, DiagnosticTest } from '../models/diagnostic-test';
import { createLatentValues, type LatentValues } from './latent-values';

const MAX_OFFSET = 6;
/** The precision of the normal prior on an offset or lean. */
const OFFSET_PRIOR_PRECISION = 0.25;
const LEVEL_PRIOR_COUNT = 1;
const MIN_SLIP_PROBABILITY = 1e-12;

interface SlipDefinition {
  /** The item's score nearest to the class's ideal score. */
  expectedScore: number;
  /** The multiplier of the offsets: 1 if the ideal score is attainable, and 0 if it is midway between two scores. */
  loading: number;
}

function defineSlip({ scores, idealScores }: DiagnosticItem, itemClass: number): SlipDefinition {
  const ideal = idealScores[itemClass];
  let below = -Infinity;
  let above = Infinity;
  for (const score of scores) {
    if (score <= ideal) below = Math.max(below, score);
    if (score >= ideal) above = Math.min(above, score);
  }
  const expectedScore = ideal - below <= above - ideal ? below : above;
  return { expectedScore, loading: above > below ? 1 - (2 * Math.abs(ideal - expectedScore)) / (above - below) : 1 };
}

/** Whether some class of the item can slip to a higher and to a lower score. */
export function canSlipBothWays({ scores }: DiagnosticItem): boolean {
  return new Set(scores).size > 2;
}

/** The totals of `row` over the scores below and above `expectedScore`. */
function sumSlips(row: Float64Array, scores: number[], expectedScore: number): { down: number; up: number } {
  let down = 0;
  let up = 0;
  for (let s = 0; s < row.length; s++) {
    if (scores[s] < expectedScore) down += row[s];
    else if (scores[s] > expectedScore) up += row[s];
  }
  return { down, up };
}

/**
 * Finds x such that the weighted mean of logistic(x + `shifts`) is `probability`, by Newton's method on the logit scale.
 * Returns each level's factors for the event and for its complement, relative to `probability`.
 */
function computeLevelFactors(
  weights: number[],
  shifts: number[],
  probability: number,
): [event: number, complement: number][] {
  const bounded = clamp(probability, MIN_SLIP_PROBABILITY, 1 - MIN_SLIP_PROBABILITY);
  const target = logit(bounded);
  let intercept = target;
  for (let iteration = 0, step = Infinity; iteration < 50 && Math.abs(step) > 1e-7; iteration++) {
    let eventTotal = 0;
    let complementTotal = 0;
    let slope = 0;
    for (let h = 0; h < weights.length; h++) {
      const odds = Math.exp(intercept + shifts[h]);
      eventTotal += (weights[h] * odds) / (1 + odds);
      complementTotal += weights[h] / (1 + odds);
      slope += (weights[h] * odds) / (1 + odds) ** 2;
    }
    step = (target - Math.log(eventTotal / complementTotal)) / (slope / eventTotal + slope / complementTotal);
    intercept += clamp(step, -1, 1);
  }
  return shifts.map((shift) => [logistic(intercept + shift) / bounded, logistic(-intercept - shift) / (1 - bounded)]);
}

/** The mixture components of `values`, one for each level of carelessness. Their proportions sum to 1 in all. */
export function createComponents(test: DiagnosticTest, values: LatentValues): LatentValues[] {
  const { carelessness: levels } = values;
  if (levels.length === 0) return [values];
  const shares = levels.map(({ share }) => share);
  const leans = levels.map(({ lean }) => lean);
  const components = shares.map((share) => {
    const component = createLatentValues(test);
    addInto(component.proportions, values.proportions, share);
    return component;
  });
  test.items.forEach((item, j) =>
    values.items[j].forEach((row, c) => {
      const { expectedScore, loading } = defineSlip(item, c);
      const { down, up } = sumSlips(row, item.scores, expectedScore);
      const offsets = levels.map(({ offset }) => loading * offset);
      const slipFactors = computeLevelFactors(shares, offsets, down + up);
      const directionFactors =
        down > 0 && up > 0 && leans.some(Boolean)
          ? computeLevelFactors(
              shares.map((share, h) => share * slipFactors[h][0]),
              leans,
              up / (down + up),
            )
          : undefined;
      slipFactors.forEach(([slipFactor, idealFactor], h) => {
        const out = components[h].items[j][c];
        for (let s = 0; s < row.length; s++) {
          const directionFactor = directionFactors?.[h][item.scores[s] > expectedScore ? 0 : 1] ?? 1;
          out[s] = row[s] * (item.scores[s] === expectedScore ? idealFactor : slipFactor * directionFactor);
        }
      });
    }),
  );
  return components;
}

/** The derivatives of the log posterior in one parameter of each level. */
class LevelDerivatives {
  readonly precisions: number[];
  private readonly gradients: number[];

  constructor(private readonly values: number[]) {
    this.gradients = values.map((value) => -OFFSET_PRIOR_PRECISION * value);
    this.precisions = values.map(() => OFFSET_PRIOR_PRECISION);
  }

  /** Adds a binomial observation whose log odds include `loading` times the parameter of level `h`. */
  add(h: number, loading: number, eventCount: number, trialCount: number, probability: number): void {
    this.gradients[h] += loading * (eventCount - trialCount * probability);
    this.precisions[h] += loading ** 2 * trialCount * probability * (1 - probability);
  }

  /** The values after a Newton step. The intercepts absorb a common shift, so it is removed from the step. */
  computeUpdate(): number[] {
    const commonStep = sum(this.gradients) / sum(this.precisions);
    return this.values.map((value, h) =>
      clamp(value + clamp(this.gradients[h] / this.precisions[h] - commonStep, -1, 1), -MAX_OFFSET, MAX_OFFSET),
    );
  }
}

/** The M-step for the levels, given each component's probabilities and expected counts. Leans that are all 0 stay 0. */
export function updateCarelessness(
  test: DiagnosticTest,
  levels: CarelessnessLevel[],
  components: LatentValues[],
  counts: LatentValues[],
): { levels: CarelessnessLevel[]; levelCounts: number[]; offsetPrecisions: number[]; leanPrecisions: number[] } {
  const offsetDerivatives = new LevelDerivatives(levels.map(({ offset }) => offset));
  const leanDerivatives = new LevelDerivatives(levels.map(({ lean }) => lean));
  const hasLeans = levels.some(({ lean }) => lean !== 0);
  test.items.forEach((item, j) =>
    item.idealScores.forEach((_, c) => {
      const { expectedScore, loading } = defineSlip(item, c);
      for (let h = 0; h < levels.length; h++) {
        const observed = sumSlips(counts[h].items[j][c], item.scores, expectedScore);
        const { down, up } = sumSlips(components[h].items[j][c], item.scores, expectedScore);
        offsetDerivatives.add(h, loading, observed.down + observed.up, sum(counts[h].items[j][c]), down + up);
        if (hasLeans) leanDerivatives.add(h, 1, observed.up, observed.down + observed.up, up / (down + up));
      }
    }),
  );
  const offsets = offsetDerivatives.computeUpdate();
  const leans = leanDerivatives.computeUpdate();
  const levelCounts = counts.map(({ proportions }) => sum(proportions) + LEVEL_PRIOR_COUNT);
  return {
    levels: levelCounts.map((count, h) => ({ share: count / sum(levelCounts), offset: offsets[h], lean: leans[h] })),
    levelCounts,
    offsetPrecisions: offsetDerivatives.precisions,
    leanPrecisions: leanDerivatives.precisions,
  };
}

export function computeCarelessnessLogPrior(levels: CarelessnessLevel[]): number {
  return sum(
    levels.map(
      ({ share, offset, lean }) =>
        LEVEL_PRIOR_COUNT * Math.log(share) - (OFFSET_PRIOR_PRECISION * (offset ** 2 + lean ** 2)) / 2,
    ),
  );
}

/** Shares, offsets and leans each have one redundant value. */
export function countCarelessnessParameters(levels: CarelessnessLevel[]): number {
  return (levels.some(({ lean }) => lean !== 0) ? 3 : 2) * Math.max(0, levels.length - 1);
}
