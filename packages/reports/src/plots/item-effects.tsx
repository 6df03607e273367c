import {
  formatCount,
  formatDecimal,
  formatGroupName,
  type DifGroups,
  type ItemStatistics,
  type Link,
} from '@itemwise/schemas';
import { barX, ruleX, text, type PlotOptions, type Text } from '@observablehq/plot';
import type { PropsWithChildren, ReactNode } from 'react';
import { Note } from '../elements';
import { Figure } from './figure';
import { ACCENT_COLOR, CHARACTER_WIDTH, FILL_COLOR } from './theme';
import { wrapLabel } from './wrap-label';

const MAX_BARS = 12;

interface Effect {
  /** The axis label, one entry per line. */
  labelLines: string[];
  size: number;
  /** The text beside the bar. */
  annotation: string;
  isHighlighted: boolean;
}

interface EffectFigureProps {
  title: string;
  /** The first sentence of the text alternative. */
  description: string;
  effects: Effect[];
  axisLabel: string;
  tickFormat?: string;
}

/** A diverging bar chart with one row per effect. Each annotation is on the opposite side of 0 from its bar. */
function EffectFigure({
  title,
  description,
  effects,
  axisLabel,
  tickFormat,
  children,
}: PropsWithChildren<EffectFigureProps>): ReactNode {
  const rows = effects.toSorted((left, right) => right.size - left.size).map((effect, row) => ({ ...effect, row }));
  const labels = rows.map(({ labelLines }) => labelLines.flatMap((labelLine) => wrapLabel(labelLine, 22)));
  const lineCount = Math.max(...labels.map(({ length }) => length));
  const maxSize = Math.max(0.05, ...rows.map(({ size }) => Math.abs(size)));
  const createAnnotations = (side: 1 | -1): Text =>
    text(
      rows.filter(({ size }) => size < 0 === side > 0),
      { x: 0, y: 'row', text: 'annotation', dx: 6 * side, textAnchor: side > 0 ? 'start' : 'end' },
    );
  const options: PlotOptions = {
    height: 48 + (6 + 14 * lineCount) * rows.length,
    marginTop: 10,
    marginLeft: 14 + CHARACTER_WIDTH * Math.max(...labels.flat().map(({ length }) => length)),
    x: {
      domain: [-maxSize, maxSize],
      nice: true,
      ticks: 4,
      tickFormat,
      label: axisLabel,
      labelAnchor: 'right',
      labelArrow: 'none',
    },
    y: { type: 'band', label: null, tickSize: 0, tickFormat: (row: number) => labels[row].join('\n'), padding: 0.25 },
    color: { type: 'identity' },
    marks: [
      barX(rows, { x: 'size', y: 'row', fill: ({ isHighlighted }) => (isHighlighted ? ACCENT_COLOR : FILL_COLOR) }),
      ruleX([0]),
      createAnnotations(1),
      createAnnotations(-1),
    ],
  };
  const rowDescriptions = rows.map(({ labelLines, annotation }) => `${labelLines.join(', ')}: ${annotation}.`);
  return (
    <Figure title={title} altText={`${description} ${rowDescriptions.join(' ')}`} options={options}>
      {children}
    </Figure>
  );
}

interface DifPlotProps {
  items: readonly Pick<ItemStatistics, 'item' | 'dif'>[];
  difGroups: DifGroups;
}

/** The `MAX_BARS` largest Mantel-Haenszel effect sizes among `items`, with ETS classes B and C first. */
export function DifPlot({ items, difGroups: { column, reference, groups } }: DifPlotProps): ReactNode {
  const effects = items.flatMap(({ item, dif = [] }) =>
    dif.flatMap(({ group, mantelHaenszel: test }): Effect | [] => {
      if (!test) return [];
      const groupName = formatGroupName(group);
      return {
        labelLines: items.length === 1 ? [groupName] : groups.length > 2 ? [item, groupName] : [item],
        size: test.effectSize,
        annotation: `${formatDecimal(test.effectSize)}, class ${test.etsClass}`,
        isHighlighted: test.etsClass !== 'A',
      };
    }),
  );
  if (effects.length === 0) return <Note>Too few examinees in the groups had like scores to compare them.</Note>;
  const largestEffects = effects
    .sort(
      (left, right) =>
        Number(right.isHighlighted) - Number(left.isHighlighted) || Math.abs(right.size) - Math.abs(left.size),
    )
    .slice(0, MAX_BARS);
  const describeGroup = (group: string): string => `${column} “${formatGroupName(group)}”`;
  const focalGroup = groups.length === 2 ? describeGroup(groups[1].group) : 'the group named';
  return (
    <EffectFigure
      title={effects.length > MAX_BARS ? `Differences by group: the ${MAX_BARS} most marked` : 'Differences by group'}
      description="Differential item functioning, in item SDs."
      effects={largestEffects}
      axisLabel="Difference, in item SDs"
    >
      Bars to the right favour {focalGroup}, and bars to the left {describeGroup(reference)}, among examinees with the
      same total. ETS class A is negligible, B moderate and C large.
    </EffectFigure>
  );
}

/** The change in expected score of each anchor item that was released for drift. */
export function DriftPlot({ link: { anchors, released } }: { link: Link }): ReactNode {
  const anchorCount = formatCount(anchors.length, 'anchor');
  if (released.length === 0) return <Note>None of the {anchorCount} has drifted.</Note>;
  const effects = released.map(({ item, shift }) => ({
    labelLines: [item],
    size: shift,
    annotation: `${formatDecimal(100 * Math.abs(shift), 0)}% ${shift > 0 ? 'easier' : 'harder'}`,
    isHighlighted: true,
  }));
  return (
    <EffectFigure
      title="Anchors that drifted"
      description="Anchors that drifted."
      effects={effects}
      axisLabel="Change in expected score"
      tickFormat="%"
    >
      The change in expected score, as a share of the item's range. These were estimated anew, and {anchorCount} held
      the scale.
    </EffectFigure>
  );
}
