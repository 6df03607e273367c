import { formatDecimal, type Reporting } from '@itemwise/schemas';
import { Fragment, type ReactNode } from 'react';
import { formatCutScore } from '../cut-scores';
import { ACCENT_COLOR, FILL_COLOR, GRID_COLOR, TEXT_COLOR } from './theme';

export interface ScoreInterval {
  score: number;
  low: number;
  high: number;
}

/** A score and its confidence interval on the scale, with the cuts. X coordinates are percentages of the width. */
export function ScoreBand({ interval, reporting }: { interval: ScoreInterval; reporting: Reporting }): ReactNode {
  const { score, low, high } = interval;
  const { scale, cuts } = reporting;
  const ticks =
    cuts.length > 0 ? cuts.map((cut) => cut.score) : [-2, -1, 0, 1, 2].map((z) => scale.mean + z * scale.sd);
  const start = scale.min ?? Math.min(low, scale.mean - 3 * scale.sd, ...ticks);
  const end = scale.max ?? Math.max(high, scale.mean + 3 * scale.sd, ...ticks);
  const getX = (value: number): string => `${(4 + (92 * (value - start)) / (end - start)).toFixed(1)}%`;
  const formatScore = (value: number): string => formatDecimal(value, scale.decimals);
  return (
    <svg
      className="iw-band"
      width="100%"
      height={46}
      role="img"
      aria-label={`Score ${formatScore(score)}, likely from ${formatScore(low)} to ${formatScore(high)}`}
    >
      <line x1={getX(start)} x2={getX(end)} y1={14} y2={14} stroke={GRID_COLOR} strokeWidth={4} />
      <line x1={getX(low)} x2={getX(high)} y1={14} y2={14} stroke={FILL_COLOR} strokeWidth={16} />
      {ticks
        .filter((tick) => tick >= start && tick <= end)
        .map((tick) => (
          <Fragment key={tick}>
            <line x1={getX(tick)} x2={getX(tick)} y1={cuts.length > 0 ? 0 : 23} y2={28} stroke={TEXT_COLOR} />
            <text x={getX(tick)} y={42} textAnchor="middle" fill={TEXT_COLOR}>
              {cuts.length > 0 ? formatCutScore({ score: tick }, scale) : formatScore(tick)}
            </text>
          </Fragment>
        ))}
      <circle cx={getX(score)} cy={14} r={7} fill={ACCENT_COLOR} stroke="white" strokeWidth={2} />
    </svg>
  );
}
