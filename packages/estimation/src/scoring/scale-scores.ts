import { clamp } from '@itemwise/numerics';
import {
  computeSymmetricInterval,
  type IntervalAbilities,
  type ReportingRules,
  roundToDecimals,
  type Scale,
  type ScaleColumns,
} from '@itemwise/schemas';
import { createReportingScale } from './reporting-rules';

export function convertToScale(theta: number, { mean, sd, decimals, min = -Infinity, max = Infinity }: Scale): number {
  return clamp(roundToDecimals(mean + sd * theta, decimals), min, max);
}

/** A standard error is rounded to one more decimal than its score. */
export function convertErrorToScale(se: number, { sd, decimals }: Scale): number {
  return roundToDecimals(se * sd, decimals + 1);
}

/** Scale scores, levels and likelihood intervals. */
export function scaleAbilities({ theta, se, lower, upper }: IntervalAbilities, rules: ReportingRules): ScaleColumns {
  const { scale, cuts } = createReportingScale(rules);
  const convertColumn = (column: Float64Array): Float64Array => column.map((value) => convertToScale(value, scale));
  const scaleScore = convertColumn(theta);
  const hasIntervals = rules.scale.interval === 'likelihood' && lower && upper;
  return {
    scaleScore,
    scaleSe: se.map((value) => convertErrorToScale(value, scale)),
    level: scaleScore.map((value) =>
      Number.isNaN(value) ? NaN : cuts.findLastIndex(({ score }) => value >= score) + 1,
    ),
    ...(hasIntervals && { scaleLower: convertColumn(lower), scaleUpper: convertColumn(upper) }),
  };
}

/** The ends of each interval: those of the likelihood interval if `columns` has them, or else of the symmetric one. */
export function getIntervalColumns(
  { scaleScore, scaleSe, scaleLower, scaleUpper }: ScaleColumns,
  scale: Scale,
): Record<'scaleLower' | 'scaleUpper', Float64Array> {
  const computeEnds = (end: 'low' | 'high'): Float64Array =>
    scaleScore.map((score, i) => computeSymmetricInterval(score, scaleSe[i], scale)[end]);
  return { scaleLower: scaleLower ?? computeEnds('low'), scaleUpper: scaleUpper ?? computeEnds('high') };
}
