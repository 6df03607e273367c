import type { Answers } from '@itemwise/estimation';
import type { DiagnosticItem, DiagnosticTest } from '../models/diagnostic-test';
import { computeScoreDistance, type CostFunction, toScoreIndex } from './cost-function';
import type { ScoreCurve } from './score-curve';

// Rule space and the attribute hierarchy method (AHM) both estimate an ability for each ideal response pattern. Both
// were published for dichotomous items; the polytomous extension is specific to Itemwise.

const NODES = Float64Array.from({ length: 81 }, (_, q) => -5 + q / 8);
const MIN_PROBABILITY = 1e-300;

interface PatternItem extends DiagnosticItem {
  curve: ScoreCurve;
  /** Indexed `[score][node]`. */
  logProbabilities: Float64Array[];
  /** For each class, the index of the score nearest to its ideal score. */
  nearestScoreIndices: number[];
}

function createPatternItem(item: DiagnosticItem, curve: ScoreCurve): PatternItem {
  const logProbabilities = item.scores.map((_, s) => NODES.map((theta) => Math.log(curve(theta)[s] + MIN_PROBABILITY)));
  const nearestScoreIndices = item.idealScores.map((_, c) => {
    const distances = item.scores.map((_, s) => computeScoreDistance(item, s, c));
    return distances.indexOf(Math.min(...distances));
  });
  return { ...item, curve, logProbabilities, nearestScoreIndices };
}

const logPosterior = new Float64Array(NODES.length);

/**
 * Posterior mean and variance of θ given item scores. An ideal pattern has no option marks, so `score` does not apply.
 */
function estimatePatternAbility(items: PatternItem[], pattern: Uint16Array): { theta: number; variance: number } {
  for (let q = 0; q < NODES.length; q++) logPosterior[q] = (-NODES[q] * NODES[q]) / 2;
  for (let n = 0; n < items.length; n++) {
    const logProbabilities = items[n].logProbabilities[pattern[n]];
    for (let q = 0; q < NODES.length; q++) logPosterior[q] += logProbabilities[q];
  }
  const maxLogPosterior = logPosterior.reduce((maximum, value) => Math.max(maximum, value));
  let mass = 0;
  let firstMoment = 0;
  let secondMoment = 0;
  for (let q = 0; q < NODES.length; q++) {
    if (logPosterior[q] < maxLogPosterior - 30) continue;
    const weight = Math.exp(logPosterior[q] - maxLogPosterior);
    mass += weight;
    firstMoment += weight * NODES[q];
    secondMoment += weight * NODES[q] * NODES[q];
  }
  const theta = firstMoment / mass;
  return { theta, variance: Math.max(secondMoment / mass - theta * theta, (NODES[1] - NODES[0]) ** 2 / 12) };
}

/**
 * Tatsuoka's caution index ζ = Σ (E_j − x_j)(E_j − Ē) / √(Σ Var_j·(E_j − Ē)²), where x_j is the score as a proportion
 * of the item's range, and E_j its expectation at `theta`.
 */
function computeZeta(items: PatternItem[], pattern: Uint16Array, theta: number): number {
  let expectations = 0;
  let residuals = 0;
  let weighted = 0;
  let variances = 0;
  let weightedFirstMoment = 0;
  let weightedSecondMoment = 0;
  for (let n = 0; n < items.length; n++) {
    const { scores, curve } = items[n];
    const probabilities = curve(theta);
    const range = scores[scores.length - 1] - scores[0];
    let expected = 0;
    let variance = 0;
    for (let s = 1; s < scores.length; s++) {
      const scaledScore = (scores[s] - scores[0]) / range;
      expected += probabilities[s] * scaledScore;
      variance += probabilities[s] * scaledScore * scaledScore;
    }
    variance -= expected * expected;
    const residual = expected - (scores[pattern[n]] - scores[0]) / range;
    expectations += expected;
    residuals += residual;
    weighted += residual * expected;
    variances += variance;
    weightedFirstMoment += variance * expected;
    weightedSecondMoment += variance * expected * expected;
  }
  const mean = expectations / items.length;
  const zetaVariance = weightedSecondMoment - 2 * mean * weightedFirstMoment + mean * mean * variances;
  return zetaVariance > 1e-12 ? (weighted - mean * residuals) / Math.sqrt(zetaVariance) : 0;
}

/**
 * Given a form's items and each profile's ideal pattern, returns a function that writes the profile costs of an
 * observed pattern.
 */
type PatternMethod = (
  items: PatternItem[],
  ideals: Uint16Array[],
) => (observed: Uint16Array, costs: Float64Array) => void;

/** Builds a cost function factory from `method`. Only the last form's tables are cached, so order examinees by form. */
function definePatternClassifier(method: PatternMethod) {
  return ({ space, items }: DiagnosticTest, answers: Answers, curves: (ScoreCurve | undefined)[]): CostFunction => {
    const fitted = curves.map((curve, j) => curve && createPatternItem(items[j], curve));
    const prepareForm = (f: number): { f: number; positions: number[]; cost: ReturnType<PatternMethod> } => {
      const form = answers.forms[f];
      const formItems = [...form].flatMap((j) => fitted[j] ?? []);
      const ideals = Array.from({ length: space.count }, (_, t) =>
        Uint16Array.from(
          formItems,
          ({ nearestScoreIndices, partition }) => nearestScoreIndices[partition.profileClasses[t]],
        ),
      );
      return { f, positions: [...form.keys()].filter((n) => fitted[form[n]]), cost: method(formItems, ideals) };
    };
    const costs = new Float64Array(space.count);
    const observed = new Uint16Array(items.length);
    let current: ReturnType<typeof prepareForm> | undefined;
    return (examinee) => {
      if (current?.f !== answers.examineeForms[examinee]) current = prepareForm(answers.examineeForms[examinee]);
      current.positions.forEach((position, n) => {
        observed[n] = toScoreIndex(answers.cells[answers.offsets[examinee] + position]);
      });
      current.cost(observed, costs);
      return costs;
    };
  };
}

/** Rule space: the squared Mahalanobis distance in (θ, ζ) from each ideal pattern. ζ has variance 1. */
export const createRuleSpaceCostFunction = definePatternClassifier((items, ideals) => {
  const centroids = ideals.map((ideal) => {
    const { theta, variance } = estimatePatternAbility(items, ideal);
    return { theta, variance, zeta: computeZeta(items, ideal, theta) };
  });
  return (observed, costs) => {
    const { theta } = estimatePatternAbility(items, observed);
    const zeta = computeZeta(items, observed, theta);
    for (let t = 0; t < centroids.length; t++) {
      const centroid = centroids[t];
      const thetaDifference = theta - centroid.theta;
      const zetaDifference = zeta - centroid.zeta;
      costs[t] = (thetaDifference * thetaDifference) / centroid.variance + zetaDifference * zetaDifference;
    }
  };
});

/**
 * The attribute hierarchy method: −log of the probability, at the ideal pattern's θ, of the observed scores that differ
 * from the ideal scores (the slips).
 */
export const createAhmCostFunction = definePatternClassifier((items, ideals) => {
  const thetas = ideals.map((ideal) => estimatePatternAbility(items, ideal).theta);
  const slips = items.map(({ scores, curve }, n) => {
    const byScore = scores.map(() => new Float64Array(ideals.length));
    thetas.forEach((theta, t) => {
      const probabilities = curve(theta);
      for (let s = 0; s < scores.length; s++) {
        if (s !== ideals[t][n]) byScore[s][t] = -Math.log(probabilities[s] + MIN_PROBABILITY);
      }
    });
    return byScore;
  });
  return (observed, costs) => {
    costs.fill(0);
    for (let n = 0; n < slips.length; n++) {
      const slip = slips[n][observed[n]];
      for (let t = 0; t < costs.length; t++) costs[t] += slip[t];
    }
  };
});
