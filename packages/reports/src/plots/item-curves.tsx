import { formatDecimal, formatPercent, type ItemCurve, type ItemCurves } from '@itemwise/schemas';
import { line, ruleY, text, type PlotOptions } from '@observablehq/plot';
import type { ReactNode } from 'react';
import { findMaxIndex } from '../statistics';
import { Figure } from './figure';
import { ABILITY_AXIS, getSeriesStyle, GRID_COLOR } from './theme';

const MAX_CURVES = 11;
/** The distance in θ by which the curves extend beyond the outermost bins. */
const THETA_MARGIN = 1;

function formatCurveName({ kind, label, keyed }: ItemCurve): string {
  if (kind === 'key') return 'Whole key';
  return kind === 'score' ? `Score ${label}` : `${label}${keyed ? ' (key)' : ''}`;
}

/** Selects up to `MAX_CURVES`, in their original order: the keyed curves, then those with the highest maximum. */
function selectCurves(curves: ItemCurve[]): ItemCurve[] {
  const getPriority = ({ keyed, probability }: ItemCurve): number => Number(keyed) + Math.max(...probability);
  const selected = curves.toSorted((left, right) => getPriority(right) - getPriority(left)).slice(0, MAX_CURVES);
  return curves.filter((curve) => selected.includes(curve));
}

function describeCurve(curve: ItemCurve, theta: number[]): string {
  const { probability } = curve;
  return `${formatCurveName(curve)}: from ${formatPercent(probability[0])} to ${formatPercent(probability.at(-1))}, highest at ability ${formatDecimal(theta[findMaxIndex(probability)], 1)}.`;
}

/** Option or category response curves with the observed proportions. `theta` is `TestReview.theta`. */
export function ItemCurvesPlot({ curves: { bins, lines }, theta }: { curves: ItemCurves; theta: number[] }): ReactNode {
  const curves = selectCurves(lines);
  const hasShortLabels = curves.every(({ kind, label }) => kind === 'key' || label.length <= 2);
  const series = curves.map((curve, index) => {
    const symbol = curve.kind === 'key' ? '★' : hasShortLabels ? curve.label : String(index + 1);
    const name = formatCurveName(curve);
    const label = hasShortLabels && curve.kind !== 'key' ? name : `${symbol} ${name}`;
    return { curve, symbol, label, style: getSeriesStyle(index, curve.keyed) };
  });
  // The tails contain few examinees, and plotting them would compress the centre.
  const minTheta = Math.min(...bins.theta) - THETA_MARGIN;
  const maxTheta = Math.max(...bins.theta) + THETA_MARGIN;
  const indices = [...theta.keys()].filter(
    (q) => bins.theta.length < 2 || (theta[q] >= minTheta && theta[q] <= maxTheta),
  );
  const isScored = curves[0]?.kind === 'score';
  const options: PlotOptions = {
    height: 280,
    x: ABILITY_AXIS,
    y: { domain: [0, 1], ticks: [0, 0.5, 1], tickFormat: '%', label: 'Chance', labelArrow: 'none' },
    marginLeft: 44,
    marks: [
      ruleY([0, 0.5, 1], { stroke: GRID_COLOR }),
      series.map(({ curve, style }) => line(indices, { x: (q) => theta[q], y: (q) => curve.probability[q], ...style })),
      series.map(({ curve, symbol, style }) =>
        text(bins.theta, {
          x: bins.theta,
          y: curve.observed,
          text: () => symbol,
          fill: style.stroke,
          stroke: 'white',
          fontWeight: 700,
        }),
      ),
    ],
  };
  return (
    <Figure
      title={isScored ? 'Category curves' : 'Option curves'}
      altText={`The chance of each ${isScored ? 'score' : 'option'} as ability rises. ${curves.map((curve) => describeCurve(curve, theta)).join(' ')}`}
      legend={series}
      options={options}
    >
      Lines are the model. Characters mark the shares seen among examinees of like ability on the other items.
      {lines.length > curves.length && ` The ${lines.length - curves.length} rarest are left out.`}
    </Figure>
  );
}
