import { formatDecimal, type TrendPoint } from '@itemwise/schemas';
import { axisX, dot, line, ruleX, text, type PlotOptions } from '@observablehq/plot';
import type { ReactNode } from 'react';
import { Note } from '../elements';
import { Z_95 } from '../statistics';
import { Figure } from './figure';
import { ACCENT_COLOR, PLOT_WIDTH, TEXT_COLOR } from './theme';
import { wrapLabel } from './wrap-label';

interface TrendPlotProps {
  points: readonly Pick<TrendPoint, 'windowName' | 'mean' | 'meanSe' | 'comparable' | 'reporting'>[];
}

/** The mean scale score in each window, in the order of `points`. */
export function TrendPlot({ points }: TrendPlotProps): ReactNode {
  const means = points.flatMap(({ windowName, mean, meanSe, comparable, reporting }, index) => {
    if (mean === null) return [];
    const margin = Z_95 * (meanSe ?? 0);
    const label = formatDecimal(mean, reporting.scale.decimals);
    return { windowName, index, mean, comparable, low: mean - margin, high: mean + margin, label };
  });
  if (means.length === 0) return <Note>No window has a mean to show yet.</Note>;
  // Padding the y domain by 0.25 SD prevents a negligible change from spanning the whole axis.
  const padding = points[0].reporting.scale.sd / 4;
  const linkedMeans = means.filter(({ comparable }) => comparable);
  const unlinkedMeans = means.filter(({ comparable }) => !comparable);
  const labels = points.map(({ windowName }) => wrapLabel(windowName, points.length > 3 ? 10 : 16));
  const marginBottom = 20 + 13 * Math.max(...labels.map(({ length }) => length));
  const options: PlotOptions = {
    width: Math.max(PLOT_WIDTH, 64 + 66 * points.length),
    marginLeft: 48,
    height: 200 + marginBottom,
    marginBottom,
    x: { type: 'point', domain: [...points.keys()] },
    y: {
      domain: [
        Math.min(...means.map(({ low }) => low)) - padding,
        Math.max(...means.map(({ high }) => high)) + padding,
      ],
      grid: true,
      nice: true,
      ticks: 5,
      tickFormat: '~f',
      label: 'Scale score',
      labelArrow: 'none',
    },
    marks: [
      axisX({ label: null, tickFormat: (index: number) => labels[index].join('\n') }),
      ruleX(means, { x: 'index', y1: 'low', y2: 'high', stroke: TEXT_COLOR }),
      line(means, {
        x: 'index',
        y: ({ mean, comparable }) => (comparable ? mean : NaN),
        stroke: ACCENT_COLOR,
        strokeWidth: 2,
      }),
      dot(linkedMeans, { x: 'index', y: 'mean', fill: ACCENT_COLOR, r: 4 }),
      dot(unlinkedMeans, { x: 'index', y: 'mean', symbol: 'square', fill: 'white', stroke: TEXT_COLOR, r: 4 }),
      text(means, { x: 'index', y: 'high', text: 'label', dy: -12, fill: TEXT_COLOR, stroke: 'white' }),
    ],
  };
  const descriptions = means.map(
    ({ windowName, label, comparable }) => `${windowName}: ${label}${comparable ? '' : ', on another scale'}.`,
  );
  return (
    <Figure
      title="Mean score across windows"
      altText={`The mean scale score in each window. ${descriptions.join(' ')}`}
      options={options}
    >
      Bars are 95% intervals.
      {unlinkedMeans.length > 0 &&
        ' A hollow square is on another scale than the first window, and cannot be compared with it.'}
    </Figure>
  );
}
