import { sum } from '@itemwise/numerics';
import { formatCount, formatDecimal, formatInteger, truncateText, type ScoreSummary } from '@itemwise/schemas';
import { rectY, ruleX, ruleY, text, type PlotOptions } from '@observablehq/plot';
import type { ReactNode } from 'react';
import { formatCutScore } from '../cut-scores';
import { findMaxIndex } from '../statistics';
import { Figure } from './figure';
import { ACCENT_COLOR, CHARACTER_WIDTH, FILL_COLOR, PLOT_WIDTH, TEXT_COLOR } from './theme';

type Histogram = ScoreSummary['histogram'];

/** A bin is an outlier if it is more than this many scale SDs from the median. */
const OUTLIER_DISTANCE = 4.5;
/** Outliers are excluded only if they make up at most this proportion of the scores. */
const MAX_OUTLIER_PROPORTION = 0.01;
const LABEL_ROW_HEIGHT = 14;

const sumCounts = (bins: Histogram): number => sum(bins.map(({ count }) => count));

function findMedianBinStart(bins: Histogram, scoredCount: number): number {
  let cumulativeCount = 0;
  for (const { from, count } of bins) {
    cumulativeCount += count;
    if (cumulativeCount >= scoredCount / 2) return from;
  }
  return 0;
}

function excludeOutliers(bins: Histogram, scoredCount: number, sd: number): Histogram {
  const median = findMedianBinStart(bins, scoredCount);
  const inliers = bins.filter(({ from, count }) => count > 0 && Math.abs(from - median) <= OUTLIER_DISTANCE * sd);
  return sumCounts(inliers) >= (1 - MAX_OUTLIER_PROPORTION) * scoredCount ? inliers : bins;
}

export function ScoreDistributionPlot({
  scores,
}: {
  scores: Pick<ScoreSummary, 'histogram' | 'scored' | 'reporting'>;
}): ReactNode {
  const { histogram, scored } = scores;
  const { cuts, scale } = scores.reporting;
  const bins = excludeOutliers(histogram, scored, scale.sd);
  const outlierCount = scored - sumCounts(bins);
  const modalBin = bins.at(findMaxIndex(bins.map(({ count }) => count)));
  const formatScore = (value?: number): string => formatDecimal(value, scale.decimals);
  const modalRange = `${formatScore(modalBin?.from)} to ${formatScore(modalBin && modalBin.to - 10 ** -scale.decimals)}`;
  const cutDescription = cuts.map((cut) => ` ${cut.level} starts at ${formatCutScore(cut, scale)}.`).join('');
  const edges = [...bins.flatMap(({ from, to }) => [from, to]), ...cuts.map((cut) => cut.score)];
  const start = Math.min(...edges);
  const end = Math.max(...edges);
  const countFittingCharacters = (from: number, to: number): number =>
    Math.floor((((to - from) / (end - start)) * (PLOT_WIDTH - 70)) / CHARACTER_WIDTH);
  const fitsOneRow = cuts.every(
    ({ level, score }, index) => level.length <= countFittingCharacters(score, cuts[index + 1]?.score ?? end),
  );
  // Otherwise each label has its own row, the lowest cut's on top, so that no later cut's line crosses it.
  const getLabelOffset = (index: number): number => (fitsOneRow ? 0 : LABEL_ROW_HEIGHT * (cuts.length - 1 - index));
  const cutMarks = cuts.flatMap(({ level, score }, index) => {
    const offset = 8 + getLabelOffset(index);
    // A label that overflows on the right goes to the left of its line.
    const rightLength = countFittingCharacters(score, end);
    const leftLength = countFittingCharacters(start, score);
    const isLeft = level.length > rightLength && leftLength > rightLength;
    return [
      ruleX([score], { stroke: TEXT_COLOR, strokeDasharray: '4 3', insetTop: -offset }),
      text([score], {
        x: (value: number) => value,
        text: () => truncateText(level, Math.max(2, isLeft ? leftLength : rightLength)),
        frameAnchor: 'top',
        textAnchor: isLeft ? 'end' : 'start',
        dx: isLeft ? -4 : 4,
        dy: -offset,
      }),
    ];
  });
  const options: PlotOptions = {
    height: 240 + getLabelOffset(0),
    marginTop: cuts.length > 0 ? 34 + getLabelOffset(0) : 26,
    marginLeft: 24 + CHARACTER_WIDTH * formatInteger(modalBin?.count).length,
    x: { label: 'Scale score', labelAnchor: 'center', labelArrow: 'none', ticks: 6, tickFormat: '~f' },
    y: {
      label: 'Examinees',
      labelArrow: 'none',
      grid: true,
      nice: true,
      ticks: Math.min(4, modalBin?.count ?? 1),
      tickFormat: formatInteger,
    },
    marks: [
      rectY(bins, { x1: 'from', x2: 'to', y: 'count', fill: FILL_COLOR, stroke: ACCENT_COLOR, strokeWidth: 0.6 }),
      ruleY([0]),
      ...cutMarks,
    ],
  };
  return (
    <Figure
      title="Score distribution"
      altText={`The scale scores of ${formatCount(scored, 'examinee')}, most often from ${modalRange}.${cutDescription}`}
      options={options}
    >
      {cuts.length > 0 && 'Each dashed line is the least score of a level. '}
      {outlierCount > 0 &&
        `${formatCount(outlierCount, 'score')} beyond the ends ${outlierCount === 1 ? 'is' : 'are'} not drawn.`}
    </Figure>
  );
}
