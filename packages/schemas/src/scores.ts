import type { ReportingRules } from './reporting-rules';
import type { Estimator } from './settings';
import type { Subscores } from './subscores';

/** `at-bound`: the likelihood has no maximum, so `ml` gives the end of the scale. */
export const SCORE_STATUSES = ['scored', 'no-answers', 'at-bound', 'too-few-answers'] as const;
export type ScoreStatus = (typeof SCORE_STATUSES)[number];

/** Scores that only marked items have, each summed over those items. */
export interface MarkScores {
  weightedHamming: Float64Array;
  /** The θ estimated from the weighted Hamming distance alone. */
  hammingTheta: Float64Array;
  exactMatches: Float64Array;
  optionsRight: Float64Array;
  plusMinus: Float64Array;
  formulaScore: Float64Array;
  eliminationScore: Float64Array;
}

/** One entry per examinee, in the order of the input. NaN stands where there is no score. */
export interface Scores {
  estimator: Estimator;
  ids: string[];
  status: ScoreStatus[];
  theta: Float64Array;
  se: Float64Array;
  /** Scored items' scores, plus 1 for each marked item that matches its key. */
  rawScore: Float64Array;
  /** Items on the examinee's form that were blank, or marked in a way that the format does not permit. */
  omitted: Float64Array;
  /** How many of the omissions were such marks. */
  invalid: Float64Array;
  marks?: MarkScores;
  /** Present if the calibration has domains. */
  subscores?: Subscores[];
  /** The responses' other columns. */
  carried: Map<string, string[]>;
}

/** An entry per examinee. `lower` and `upper` are the ends of the 95% likelihood interval. */
export interface IntervalAbilities {
  theta: Float64Array;
  se: Float64Array;
  lower?: Float64Array;
  upper?: Float64Array;
}

/** The abilities that reported results rest on, whatever the estimator of `Scores.theta`. */
export interface ReportedAbilities {
  /** What scale scores are computed from: the WLE or, under summed scoring, the ability of the raw score. */
  reported: IntervalAbilities;
  /** The EAP and the posterior SD, which the accuracy of cuts is computed from. */
  posterior: IntervalAbilities;
}

/** Results on a reporting scale, an entry per examinee. NaN stands where there is no score. */
export interface ScaleColumns {
  scaleScore: Float64Array;
  scaleSe: Float64Array;
  /** How many cuts the scale score reaches. */
  level: Float64Array;
  /** The ends of the 95% likelihood interval. Absent if the scale's intervals are symmetric. */
  scaleLower?: Float64Array;
  scaleUpper?: Float64Array;
}

/** Scores with their results on the reporting scale. */
export interface ReportedScores extends Scores, ScaleColumns {
  /** The names of the performance levels, which `level` indexes. Empty without cuts. */
  levels: string[];
  rules: ReportingRules;
  abilities: ReportedAbilities;
}
