import { addInto, chiSquareSurvival, maximizeNewton, type Objective, sum } from '@itemwise/numerics';

/** `[n][k]` is the number of examinees who earned points on k of their n items. */
export type ScoreFrequencies = Map<number, Float64Array>;

/** The bounds of the logarithms of the beta distribution's two shape parameters. */
const LOG_SHAPE_BOUNDS = { lower: Float64Array.of(-4, -4), upper: Float64Array.of(9, 9) };
const MAX_NEWTON_RESTARTS = 10;
/** A spike at zero is significantly more than this multiple of the mean frequency of the next scores. */
const MAX_TAIL_RATIO = 1.3;
const MIN_SPIKE_Z = 2.9;
/** The next scores are either the score 1, or the scores up to this proportion of the items. */
const LOW_SCORE_PROPORTION = 0.2;

interface LogProbabilities {
  /** For each k, the log probability without the binomial coefficient, which is 1 at k = 0. */
  values: number[];
  /** For each k, the gradient in the log shape parameters. */
  gradients: Float64Array[];
}

/** The beta-binomial distribution on `itemCount` trials. */
function tabulateBetaBinomial(logShapes: Float64Array, itemCount: number): LogProbabilities {
  const [alpha, beta] = logShapes.map(Math.exp);
  // The logarithm of the rising factorial of `shape`, and its derivative, for every length.
  const [successes, failures, trials] = [alpha, beta, alpha + beta].map((shape) => {
    const terms = [{ value: 0, derivative: 0 }];
    for (let t = 0; t < itemCount; t++)
      terms.push({ value: terms[t].value + Math.log(shape + t), derivative: terms[t].derivative + 1 / (shape + t) });
    return terms;
  });
  const total = trials[itemCount];
  return {
    values: successes.map(({ value }, k) => value + failures[itemCount - k].value - total.value),
    gradients: successes.map(({ derivative }, k) =>
      Float64Array.of(
        alpha * (derivative - total.derivative),
        beta * (failures[itemCount - k].derivative - total.derivative),
      ),
    ),
  };
}

/** The log-likelihood of `frequencies`. If `isTruncated`, it is that of the positive scores, given that they are positive. */
function createLogLikelihood(frequencies: ScoreFrequencies, isTruncated: boolean): Objective {
  return (logShapes, derivatives) => {
    let logLikelihood = 0;
    for (const [itemCount, counts] of frequencies) {
      const { values, gradients } = tabulateBetaBinomial(logShapes, itemCount);
      const excludedMass = isTruncated ? Math.exp(values[0]) : 0;
      for (let k = Number(isTruncated); k <= itemCount; k++) {
        if (counts[k] === 0) continue;
        logLikelihood += counts[k] * (values[k] - Math.log1p(-excludedMass));
        if (!derivatives?.curvature) continue;
        const gradient = gradients[k].map((value, p) => value + (gradients[0][p] * excludedMass) / (1 - excludedMass));
        addInto(derivatives.gradient, gradient, counts[k]);
        // The outer product of the gradients approximates the information.
        for (let p = 0; p < 2; p++) addInto(derivatives.curvature.subarray(2 * p), gradient, counts[k] * gradient[p]);
      }
    }
    return logLikelihood;
  };
}

function maximizeLikelihood(objective: Objective): { logShapes: Float64Array; logLikelihood: number } {
  let logShapes: Float64Array = Float64Array.of(1, 1);
  for (let restart = 0; restart < MAX_NEWTON_RESTARTS; restart++) {
    const { point, gain } = maximizeNewton(objective, logShapes, LOG_SHAPE_BOUNDS);
    logShapes = point;
    if (gain < 1e-3) break;
  }
  return { logShapes, logLikelihood: objective(logShapes) };
}

/** Whether zero is much more frequent than the next scores. A long lower tail of ability also raises those. */
export function hasSpikeAtZero(frequencies: ScoreFrequencies): boolean {
  const maxItemCount = Math.max(...frequencies.keys());
  const countScores = (start: number, end: number): number =>
    sum([...frequencies.values()].map((counts) => sum(counts.subarray(start, end))));
  const zeroCount = countScores(0, 1);
  return [1, Math.ceil(LOW_SCORE_PROPORTION * maxItemCount)].some((scoreCount) => {
    const total = countScores(0, scoreCount + 1);
    const probability = MAX_TAIL_RATIO / (MAX_TAIL_RATIO + scoreCount);
    return (zeroCount - total * probability) / Math.sqrt(total * probability * (1 - probability)) >= MIN_SPIKE_Z;
  });
}

export interface ZeroInflation {
  zeroCount: number;
  /** The number of zero scores that the distribution of the positive scores predicts. */
  expectedZeroCount: number;
  p: number;
}

/**
 * The likelihood-ratio test of a hurdle beta-binomial distribution against the plain one. The calibration is not used,
 * because a block of zero scores inflates its slopes until it predicts them. Returns undefined if no score, or every
 * score, is zero.
 */
export function testZeroInflation(frequencies: ScoreFrequencies): ZeroInflation | undefined {
  const examineeCount = sum([...frequencies.values()].map(sum));
  const zeroCount = sum([...frequencies.values()].map((counts) => counts[0]));
  const positiveCount = examineeCount - zeroCount;
  if (zeroCount === 0 || positiveCount === 0) return undefined;
  const plain = maximizeLikelihood(createLogLikelihood(frequencies, false));
  const truncated = maximizeLikelihood(createLogLikelihood(frequencies, true));
  const hurdleLogLikelihood =
    zeroCount * Math.log(zeroCount / examineeCount) + positiveCount * Math.log(positiveCount / examineeCount);
  const chiSquare = 2 * (truncated.logLikelihood + hurdleLogLikelihood - plain.logLikelihood);
  const expectedCounts = Array.from(frequencies, ([itemCount, counts]) => {
    const probability = Math.exp(tabulateBetaBinomial(truncated.logShapes, itemCount).values[0]);
    return ((sum(counts) - counts[0]) * probability) / (1 - probability);
  });
  return { zeroCount, expectedZeroCount: sum(expectedCounts), p: chiSquareSurvival(Math.max(0, chiSquare), 1) };
}
