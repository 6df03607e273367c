import { MAX_TECHNICAL_REPORT_GROUPS, TechnicalReport } from '@itemwise/reports';
import type { Grouping } from '@itemwise/schemas';
import { useQueries, useQuery } from '@tanstack/react-query';
import type { ReactNode } from 'react';
import { api } from '../api';
import { ReportView } from '../ui/report-view';
import { QueryBoundary, type QueryState } from '../ui/query-boundary';
import { Card, PrintButton } from '../ui/page';
import { formatReportTitle, type ResultsContext } from '../windows/context';
import { useFindings } from './findings';
import { createItemLinkRenderer } from './item-link';

function useGroupings(runId: string, columns: { column: string; values: number }[] = []): QueryState<Grouping[]> {
  const queries = useQueries({
    queries: columns.map(({ column }) =>
      api.results.groups.queryOptions({ runId, column, limit: MAX_TECHNICAL_REPORT_GROUPS }),
    ),
  });
  const groupings = columns.map(({ column, values }, index) => ({
    column,
    groupCount: values,
    groups: queries[index].data?.entries ?? [],
  }));
  return {
    data: queries.every(({ data }) => data) ? groupings : undefined,
    error: queries.find(({ error }) => error)?.error,
    refetch: () => Promise.all(queries.map(({ refetch }) => refetch())),
  };
}

export function TechnicalTab(context: ResultsContext): ReactNode {
  const { runId } = context;
  const findings = useFindings(runId);
  const summary = useQuery(api.results.summary.queryOptions({ runId }));
  const groupingsQuery = useGroupings(runId, summary.data?.groups);
  const title = formatReportTitle(context);
  return (
    <Card title="Technical report" description={title} actions={<PrintButton />}>
      <QueryBoundary queries={[findings, summary, groupingsQuery]}>
        {(loadedFindings, scores, groupings) => (
          <ReportView>
            <TechnicalReport
              data={{ title, ...loadedFindings, scores, groupings }}
              renderItemLink={createItemLinkRenderer(context)}
            />
          </ReportView>
        )}
      </QueryBoundary>
    </Card>
  );
}
