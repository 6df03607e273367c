import {
  FLAG_TITLES,
  formatDecimal,
  formatGroupName,
  formatInteger,
  formatPercent,
  formatPValue,
  MISSING_VALUE_TEXT,
  type CalibratedItem,
  type Calibration,
  type ChiSquareTest,
  type Estimate,
  type ItemReview,
  type TestReview,
} from '@itemwise/schemas';
import type { ReactNode } from 'react';
import { Disclosure, ReportColumns, SeverityBadge, Statistic, StatisticList } from './elements';
import { ItemInformationPlot } from './plots/information';
import { ItemCurvesPlot } from './plots/item-curves';
import { DifPlot } from './plots/item-effects';
import { TracePlots } from './plots/trace';
import { findMaxIndex } from './statistics';
import { ReportTable } from './table';

type NamedTest = ChiSquareTest & { name: string };

const CONSTRAINT_LABELS: Record<NonNullable<Estimate['held']>, string> = {
  reference: 'Reference',
  key: 'Held by the key',
  anchor: 'Anchor',
};

function OptionTable({ item: { format, options } }: { item: ItemReview }): ReactNode {
  const isMarked = format !== 'scored';
  return (
    <ReportTable
      caption={isMarked ? 'Options' : 'Scores'}
      rows={options}
      columns={[
        {
          heading: isMarked ? 'Option' : 'Score',
          cell: ({ label, keyed }) => (keyed && isMarked ? <strong>{label} (key)</strong> : label),
        },
        { heading: 'Count', cell: ({ count }) => formatInteger(count) },
        { heading: 'Share', cell: ({ share }) => formatPercent(share) },
        { heading: 'Item-rest', cell: ({ itemRest }) => formatDecimal(itemRest) },
        { heading: 'Mean rest', cell: ({ meanRest }) => formatDecimal(meanRest) },
      ]}
    />
  );
}

function ParameterTable({ item: { parameters } }: { item: CalibratedItem }): ReactNode {
  const hasField = (field: keyof Estimate): boolean => parameters.some((parameter) => parameter[field] !== undefined);
  return (
    <ReportTable
      caption="Parameters"
      rows={parameters}
      columns={[
        { heading: 'Name', cell: ({ name }) => name },
        { heading: 'Estimate', cell: ({ estimate }) => formatDecimal(estimate) },
        hasField('se') && { heading: 'SE', cell: ({ se }) => formatDecimal(se) },
        hasField('lower') && {
          heading: '95% interval',
          cell: ({ lower, upper }) =>
            lower === undefined ? MISSING_VALUE_TEXT : `${formatDecimal(lower)} to ${formatDecimal(upper)}`,
        },
        hasField('rhat') && { heading: 'R-hat', cell: ({ rhat }) => formatDecimal(rhat, 3) },
        hasField('held') && { heading: 'Held', isText: true, cell: ({ held }) => held && CONSTRAINT_LABELS[held] },
      ]}
    />
  );
}

function listChiSquareTests({ fit, dif = [] }: ItemReview): NamedTest[] {
  return [
    { name: 'Shape of the curves', test: fit?.shape },
    { name: 'S-X²', test: fit?.sX2 },
    ...dif.flatMap(({ group, mantelHaenszel, model }) => [
      { name: `${formatGroupName(group)}: Mantel-Haenszel, class ${mantelHaenszel?.etsClass}`, test: mantelHaenszel },
      { name: `${formatGroupName(group)}: by the model`, test: model },
    ]),
  ].flatMap(({ name, test }) => (test ? [{ name, ...test }] : []));
}

function ChiSquareTable({ tests }: { tests: NamedTest[] }): ReactNode {
  return (
    <ReportTable
      caption="Tests of fit and of differences by group"
      rows={tests}
      columns={[
        { heading: 'Test', cell: ({ name }) => name },
        { heading: 'χ²', cell: ({ chiSquare }) => formatDecimal(chiSquare, 1) },
        { heading: 'df', cell: ({ df }) => formatInteger(df) },
        { heading: 'p', cell: ({ p }) => formatPValue(p) },
      ]}
    />
  );
}

function ItemStatisticList({ item, theta }: { item: ItemReview; theta: number[] }): ReactNode {
  const { fit, curves } = item;
  return (
    <StatisticList>
      <Statistic label="Answers" value={formatInteger(item.answers)} />
      <Statistic label="Omitted" value={formatInteger(item.omitted + item.invalid)} />
      <Statistic label={item.format === 'scored' ? 'Points earned' : 'Right'} value={formatPercent(item.difficulty)} />
      <Statistic label="Item-rest" value={formatDecimal(item.itemRest)} />
      {curves && (
        <Statistic
          label="Most information"
          value={`${formatDecimal(Math.max(...curves.information))} at θ ${formatDecimal(theta[findMaxIndex(curves.information)], 1)}`}
        />
      )}
      {fit?.infit !== undefined && (
        <Statistic label="Infit / outfit" value={`${formatDecimal(fit.infit)} / ${formatDecimal(fit.outfit)}`} />
      )}
    </StatisticList>
  );
}

interface ItemReportProps {
  item: ItemReview;
  review: Pick<TestReview, 'theta' | 'dif'>;
  calibration?: Calibration;
  /** Omits every plot except the item's curves, and collapses the parameter and test tables. */
  compact?: boolean;
}

/** The flags, statistics, plots and parameters of one item. The caller supplies the heading. */
export function ItemReport({ item, review, calibration, compact }: ItemReportProps): ReactNode {
  const { flags, curves } = item;
  const calibrated = calibration?.items.find(({ name, parameters }) => name === item.item && parameters.length > 0);
  const tests = listChiSquareTests(item);
  const parameterTable = calibrated && (
    <div>
      <ParameterTable item={calibrated} />
    </div>
  );
  const testTable = tests.length > 0 && (
    <div>
      <ChiSquareTable tests={tests} />
    </div>
  );
  return (
    <div className="iw-item">
      {flags.length > 0 && (
        <ul className="iw-findings">
          {flags.map(({ code, severity, message }, index) => (
            <li key={index}>
              <SeverityBadge severity={severity}>{FLAG_TITLES[code]}</SeverityBadge> {message}
            </li>
          ))}
        </ul>
      )}
      <ItemStatisticList item={item} theta={review.theta} />
      <ReportColumns>
        {curves && <ItemCurvesPlot curves={curves} theta={review.theta} />}
        <div>
          <OptionTable item={item} />
          {!compact && testTable}
          {!compact && review.dif && item.dif && <DifPlot items={[item]} difGroups={review.dif} />}
        </div>
        {!compact && curves && <ItemInformationPlot information={curves.information} theta={review.theta} />}
        {!compact && parameterTable}
      </ReportColumns>
      {compact && (parameterTable || testTable) && (
        <Disclosure summary="Parameters and tests">
          <ReportColumns>
            {parameterTable}
            {testTable}
          </ReportColumns>
        </Disclosure>
      )}
      {!compact && calibration?.posterior && <TracePlots calibration={calibration} item={item.item} />}
    </div>
  );
}
