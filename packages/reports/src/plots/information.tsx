import { formatDecimal, type TestInformation } from '@itemwise/schemas';
import { areaY, line, ruleY, type PlotOptions } from '@observablehq/plot';
import type { PropsWithChildren, ReactNode } from 'react';
import { findMaxIndex } from '../statistics';
import { Figure } from './figure';
import { ABILITY_AXIS, FILL_COLOR, getSeriesStyle } from './theme';

/** With more forms than this, all forms share `UNNAMED_FORM_STYLE` and one legend entry. */
const MAX_NAMED_FORMS = 5;
const UNNAMED_FORM_STYLE = { stroke: '#7b8794', strokeWidth: 0.7 };
/** Standard errors above both this value and twice the minimum are clipped. */
const MAX_PLOTTED_SE = 1.5;

interface ItemInformationProps {
  theta: number[];
  /** The Fisher information at each value of `theta`. */
  information: number[];
}

interface InformationFigureProps extends ItemInformationProps {
  title: string;
  forms?: TestInformation['forms'];
}

interface TestInformationProps {
  theta: number[];
  information: TestInformation;
}

function InformationFigure({
  title,
  theta,
  information,
  forms = [],
  children,
}: PropsWithChildren<InformationFigureProps>): ReactNode {
  const peakIndex = findMaxIndex(information);
  const hasNamedForms = forms.length <= MAX_NAMED_FORMS;
  const formSeries = forms.map(({ form, information: y }, index) => ({
    label: form,
    y,
    style: hasNamedForms ? getSeriesStyle(index + 1) : UNNAMED_FORM_STYLE,
  }));
  const meanSeries = { label: 'Mean over examinees', style: getSeriesStyle(0, true) };
  const formLegend = hasNamedForms ? formSeries : [{ label: 'Each form', style: UNNAMED_FORM_STYLE }];
  const maxY = Math.max(0.1, information[peakIndex], ...forms.map((form) => Math.max(...form.information)));
  const options: PlotOptions = {
    x: ABILITY_AXIS,
    y: { domain: [0, maxY], nice: true, ticks: 4, label: 'Information', labelArrow: 'none' },
    marks: [
      areaY(theta, { x: theta, y: information, fill: FILL_COLOR, fillOpacity: 0.35 }),
      formSeries.map(({ y, style }) => line(theta, { x: theta, y, ...style })),
      line(theta, { x: theta, y: information, ...meanSeries.style }),
      ruleY([0]),
    ],
  };
  return (
    <Figure
      title={title}
      altText={`${title} by ability. It peaks at ${formatDecimal(information[peakIndex])} at ability ${formatDecimal(theta[peakIndex], 1)}, and is ${formatDecimal(information[0])} at the low end and ${formatDecimal(information.at(-1))} at the high end.`}
      legend={forms.length === 0 ? [] : [meanSeries, ...formLegend]}
      options={options}
    >
      {children}
    </Figure>
  );
}

export function ItemInformationPlot(props: ItemInformationProps): ReactNode {
  return <InformationFigure title="Item information" {...props} />;
}

export function TestInformationPlot({ information: { information, forms }, theta }: TestInformationProps): ReactNode {
  return (
    <InformationFigure title="Test information" theta={theta} information={information} forms={forms}>
      The higher the curve, the more precisely the test measures at that ability.
    </InformationFigure>
  );
}

export function StandardErrorPlot({ information: { se }, theta }: TestInformationProps): ReactNode {
  const minSe = Math.min(...se);
  const clipThreshold = Math.max(MAX_PLOTTED_SE, 2 * minSe);
  const options: PlotOptions = {
    x: ABILITY_AXIS,
    y: {
      domain: [0, Math.min(Math.max(...se), clipThreshold)],
      nice: true,
      grid: true,
      ticks: 4,
      label: 'Standard error',
      labelArrow: 'none',
    },
    marks: [
      line(theta, {
        x: theta,
        y: se.map((error) => (error > clipThreshold ? NaN : error)),
        ...getSeriesStyle(0, true),
      }),
      ruleY([0]),
    ],
  };
  return (
    <Figure
      title="Standard error of ability"
      altText={`The standard error by ability. It is least, ${formatDecimal(minSe)}, at ability ${formatDecimal(theta[se.indexOf(minSe)], 1)}, and is ${formatDecimal(se[0])} at the low end and ${formatDecimal(se.at(-1))} at the high end.`}
      options={options}
    >
      A true ability lies within two standard errors of its estimate about 19 times in 20.
    </Figure>
  );
}
