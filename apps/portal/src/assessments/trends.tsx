import { MasteryHeatMap, ReportColumns, TrendPlot } from '@itemwise/reports';
import {
  type AssessmentView,
  formatDecimal,
  formatGroupName,
  formatInteger,
  formatPercent,
  formatSeries,
  getLevelProportion,
  MIN_GROUP_SIZE,
  type TrendPoint,
} from '@itemwise/schemas';
import { useQuery } from '@tanstack/react-query';
import type { ReactNode } from 'react';
import { Link } from 'wouter';
import { api } from '../api';
import { GroupFilter } from '../results/group-filter';
import { useCrossedGroup, useGroupPath } from '../results/group-path';
import { ReportView } from '../ui/report-view';
import { QueryBoundary } from '../ui/query-boundary';
import { Card, EmptyState } from '../ui/page';
import { PAGED_QUERY_OPTIONS } from '../ui/paging';
import { type Column, Table } from '../ui/table';

function formatLevelProportion(point: TrendPoint, level: string): string {
  return formatPercent(getLevelProportion(point, point.reporting.levels.indexOf(level)));
}

function Trend({ all }: { all: TrendPoint[] }): ReactNode {
  const points = all.map((point) => (point.scored < MIN_GROUP_SIZE ? { ...point, figures: null, mean: null } : point));
  const levels = [...new Set(points.flatMap(({ reporting }) => reporting.levels))];
  const { attributes = [] } = points.at(-1)?.reporting ?? {};
  const sameSkills = points.filter(
    ({ reporting }) => JSON.stringify(reporting.attributes) === JSON.stringify(attributes),
  );
  const rows = sameSkills.map((point) => ({ ...point, value: point.windowName }));
  if (points.length === 0) return <p className="quiet">No released window has this group. Choose another.</p>;
  return (
    <>
      <ReportView>
        <ReportColumns>
          <TrendPlot points={points} />
          {attributes.length > 0 && (
            <MasteryHeatMap
              groups={rows}
              attributes={attributes}
              title="Mastery across windows"
              groupHeading="Window"
            />
          )}
        </ReportColumns>
      </ReportView>
      <Table
        label="Released windows"
        rows={points}
        columns={[
          {
            heading: 'Window',
            cell: ({ windowId, windowName }) => <Link href={`/windows/${windowId}`}>{windowName}</Link>,
          },
          { heading: 'Scored', kind: 'figure', cell: ({ scored }) => formatInteger(scored) },
          {
            heading: 'Mean',
            kind: 'figure',
            cell: ({ mean, reporting }) => formatDecimal(mean, reporting.scale.decimals),
          },
          ...levels.map((level): Column<TrendPoint> => ({
            heading: level,
            kind: 'figure',
            cell: (point) => formatLevelProportion(point, level),
          })),
        ]}
      />
      {points.some(({ sameCuts }) => !sameCuts) && (
        <small>
          The cut scores changed in{' '}
          {formatSeries(points.filter(({ sameCuts }) => !sameCuts).map(({ windowName }) => windowName))}, so the shares
          at each level cannot be compared with earlier ones.
        </small>
      )}
      {points.some(({ figures }) => !figures) && (
        <small>Figures are hidden where they could reveal the results of fewer than {MIN_GROUP_SIZE} examinees.</small>
      )}
    </>
  );
}

/** Offers the groups of every released window, in the columns of the window `windowId`. */
function TrendFilter({ assessmentId, windowId }: Record<'assessmentId' | 'windowId', string>): ReactNode {
  const { data } = useQuery(api.results.summary.queryOptions({ windowId }));
  return <GroupFilter source={{ assessmentId }} columns={data?.groups ?? []} />;
}

export function TrendsTab({ assessment: { id: assessmentId } }: { assessment: AssessmentView }): ReactNode {
  const group = useCrossedGroup();
  const within = useGroupPath();
  const names = [...Object.values(within), ...(group ? [group.value] : [])].map(formatGroupName);
  const everyone = useQuery(api.results.trend.queryOptions({ assessmentId }));
  const selectedTrend = useQuery(api.results.trend.queryOptions({ assessmentId, within, group }, PAGED_QUERY_OPTIONS));
  return (
    <QueryBoundary queries={[everyone, selectedTrend]}>
      {(released, points) => {
        const latest = released.at(-1);
        if (!latest)
          return (
            <EmptyState title="No results are released yet">
              Each window appears here once its results are released.
            </EmptyState>
          );
        return (
          <Card
            title={`Trends for ${names.join(' · ') || 'everyone'}`}
            description={released.length === 1 && 'One window is released so far. A trend shows from the second.'}
          >
            <div className="toolbar">
              <TrendFilter assessmentId={assessmentId} windowId={latest.windowId} />
            </div>
            <Trend all={points} />
          </Card>
        );
      }}
    </QueryBoundary>
  );
}
