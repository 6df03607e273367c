import { mean, sum, variance } from '@itemwise/numerics';
import {
  type Cut,
  formatCount,
  type ReportingRules,
  type Outputs,
  type OutputTable,
  type ReportedScores,
  type ScaleColumns,
  type Scores,
} from '@itemwise/schemas';
import { createReportingScale, type ReportingScale } from './reporting-rules';
import { getIntervalColumns } from './scale-scores';
import { createSubscoresTable } from './subscores';

function createScaleColumns(
  scaled: ScaleColumns,
  { scale, levels }: ReportingScale,
): Record<string, OutputTable[number]['values']> {
  const { scaleLower, scaleUpper } = getIntervalColumns(scaled, scale);
  return {
    scale_score: scaled.scaleScore,
    scale_se: scaled.scaleSe,
    scale_lower: scaleLower,
    scale_upper: scaleUpper,
    level: Array.from(scaled.level, (index) => levels[index] ?? null),
  };
}

/** Creates `scores.csv`. A carried column whose name collides with an output column gets the prefix `input_`. */
export function createScoresTable(
  scores: Scores,
  scaled?: { columns: ScaleColumns; reporting: ReportingScale },
): OutputTable {
  const { marks } = scores;
  const columns = {
    id: scores.ids,
    theta: scores.theta,
    se: scores.se,
    status: scores.status,
    raw_score: scores.rawScore,
    omitted: scores.omitted,
    ...(marks && {
      weighted_hamming: marks.weightedHamming,
      exact_matches: marks.exactMatches,
      options_right: marks.optionsRight,
      plus_minus: marks.plusMinus,
      formula_score: marks.formulaScore,
      elimination_score: marks.eliminationScore,
      hamming_theta: marks.hammingTheta,
      invalid: scores.invalid,
    }),
    ...(scaled && createScaleColumns(scaled.columns, scaled.reporting)),
  };
  return [
    ...Object.entries(columns).map(([name, values]) => ({ name, values })),
    ...[...scores.carried].map(([name, values]) => ({
      name: Object.hasOwn(columns, name.toLowerCase()) ? `input_${name}` : name,
      values,
    })),
  ];
}

export function scoreOutputs(scores: Scores | ReportedScores): Outputs {
  const scaled = 'rules' in scores ? { columns: scores, reporting: createReportingScale(scores.rules) } : undefined;
  return {
    'scores.csv': { table: createScoresTable(scores, scaled) },
    ...(scaled &&
      scores.subscores && { 'subscores.csv': { table: createSubscoresTable(scores, scaled.reporting.scale) } }),
  };
}

/** Returns a plain-text summary of the scores. */
export function describeScores({
  estimator,
  status,
  theta,
  se,
  omitted,
  invalid,
}: Pick<Scores, 'estimator' | 'status' | 'theta' | 'se' | 'omitted' | 'invalid'>): string {
  const statusCounts = { scored: 0, 'at-bound': 0, 'no-answers': 0, 'too-few-answers': 0 };
  const abilities: number[] = [];
  let errorSum = 0;
  let omittingCount = 0;
  for (let i = 0; i < status.length; i++) {
    statusCounts[status[i]]++;
    if (omitted[i] > 0 && status[i] !== 'no-answers') omittingCount++;
    if (status[i] !== 'scored') continue;
    abilities.push(theta[i]);
    errorSum += se[i];
  }
  const lines = [
    `Scored ${formatCount(status.length - statusCounts['no-answers'] - statusCounts['too-few-answers'], 'examinee')} by ${estimator.toUpperCase()}.`,
    abilities.length > 1 &&
      `  Ability has mean ${(Math.round(mean(abilities) * 100) / 100 + 0).toFixed(2)} and SD ${Math.sqrt(variance(abilities)).toFixed(2)}; the mean standard error is ${(errorSum / abilities.length).toFixed(2)}.`,
    omittingCount > 0 && `  ${formatCount(omittingCount, 'examinee')} omitted at least one item.`,
    sum(invalid) > 0 &&
      `  ${formatCount(sum(invalid), 'response')} had marks that the format does not permit, and counted as omitted.`,
    statusCounts['at-bound'] > 0 &&
      `  ${formatCount(statusCounts['at-bound'], 'examinee')} got the end of the scale, for want of a finite estimate.`,
    statusCounts['no-answers'] > 0 &&
      `  ${formatCount(statusCounts['no-answers'], 'examinee')} gave no answers, and got no score.`,
    statusCounts['too-few-answers'] > 0 &&
      `  ${formatCount(statusCounts['too-few-answers'], 'examinee')} gave too few answers, and got no score.`,
  ];
  return lines.filter(Boolean).join('\n');
}

/** Returns a plain-text summary of the scale, its cuts, and what the score table is. */
export function describeReportingRules(rules: ReportingRules): string {
  const { scale, cuts } = createReportingScale(rules);
  const bounds = [
    scale.min !== undefined && `at least ${scale.min}`,
    scale.max !== undefined && `at most ${scale.max}`,
  ];
  const describeCut = ({ level, score }: Cut): string => {
    const rawCut = rules.rawCuts.find((other) => other.level === level);
    const form = rawCut?.baseForm ? `form ${rawCut.baseForm}` : 'the base form';
    return `${level} starts at ${score}${rawCut ? ` (set as raw score ${rawCut.score} on ${form}; a linked form can need another)` : ''}`;
  };
  const lines = [
    `Scale scores are ${[`${scale.mean} + ${scale.sd} × ability`, ...bounds].filter(Boolean).join(', ')}.`,
    cuts.length > 0 && `  ${cuts.map(describeCut).join('; ')}.`,
    rules.scoring === 'summed'
      ? '  The same raw score on a form gets the same result: that of the score table.'
      : '  They rest on the pattern of answers, so the score table is only a guide.',
  ];
  return lines.filter(Boolean).join('\n');
}
