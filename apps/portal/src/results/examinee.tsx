import { ExamineeReport, ExamineeReportList } from '@itemwise/reports';
import { type ExamineeResult, formatCount, isSameColumn, type RunSummary } from '@itemwise/schemas';
import { useQuery } from '@tanstack/react-query';
import type { ReactNode } from 'react';
import { Link } from 'wouter';
import { useRole } from '../access/identity';
import { useQueryParameters } from '../query-string';
import { api } from '../api';
import { ReportView } from '../ui/report-view';
import { QueryBoundary } from '../ui/query-boundary';
import { Card, PrintButton } from '../ui/page';
import { Pager, usePaging } from '../ui/paging';
import { sortRows } from '../ui/table';
import { formatReportTitle, type ResultsContext } from '../windows/context';
import { HistoryTable } from './history';
import { getNameSortKey } from './result-columns';
import { ResultFilters, useResultFilter } from './results';
import { useResultSource } from './source';

const REPORTS_PER_PAGE = 100;

/**
 * The nested groups and, for a viewer, whose results have only visible columns, the other columns too. Crossed groups
 * such as a disability stay off a sheet that is handed out.
 */
function listReportColumns({ carried }: ExamineeResult, { groups }: RunSummary, analyst: boolean): string[] {
  return carried
    .map(({ column }) => column)
    .filter((column) => groups.find((group) => isSameColumn(group.column, column))?.nested ?? !analyst);
}

/** Returns to the list that led here, with its class, search and page. Without one, it links to all results. */
function BackButton({ href }: Pick<ResultsContext, 'href'>): ReactNode {
  if (globalThis.navigation?.canGoBack) return <button onClick={() => history.back()}>Back</button>;
  return (
    <Link className="button" href={href('results')}>
      All results
    </Link>
  );
}

export function ExamineeTab(context: ResultsContext): ReactNode {
  const { href, assessment } = context;
  const source = useResultSource(context);
  const { id: examineeId = '' } = useQueryParameters();
  const analyst = useRole('analyst');
  const totals = useQuery(api.results.summary.queryOptions(source));
  const examineeResult = useQuery(api.results.get.queryOptions({ ...source, examineeId }));
  const history = useQuery(api.results.history.queryOptions({ examineeId, assessmentId: assessment.id }));
  const title = formatReportTitle(context);
  return (
    <QueryBoundary queries={[totals, examineeResult]}>
      {(summary, result) => (
        <>
          <div className="buttons">
            <BackButton href={href} />
            <PrintButton />
            {analyst && (
              <Link className="button" href={href('adjudicate', { examinee: examineeId })}>
                {result.status === 'withheld' ? 'Reinstate' : 'Withhold'} this result
              </Link>
            )}
          </div>
          <Card>
            <ReportView>
              <ExamineeReport
                result={result}
                title={title}
                reporting={summary.reporting}
                columns={listReportColumns(result, summary, analyst)}
              />
            </ReportView>
          </Card>
          <div className="on-screen">
            <Card title="History">
              <QueryBoundary queries={[history]}>
                {(entries) => (
                  <HistoryTable entries={entries} empty="None of this examinee's results is released yet." />
                )}
              </QueryBoundary>
            </Card>
          </div>
        </>
      )}
    </QueryBoundary>
  );
}

export function ClassReportsTab(context: ResultsContext): ReactNode {
  const source = useResultSource(context);
  const analyst = useRole('analyst');
  const filter = useResultFilter();
  const paging = usePaging([source, filter]);
  const totals = useQuery(api.results.summary.queryOptions(source));
  // No placeholder data: the previous filter's reports must not be printable while these load.
  const results = useQuery(
    api.results.page.queryOptions({ ...source, ...filter, cursor: paging.cursor, limit: REPORTS_PER_PAGE }),
  );
  const page = results.data ?? { entries: [], nextCursor: null };
  const description =
    page.entries.length === 0
      ? 'Nobody matches. Try a shorter search, or fewer filters.'
      : `${formatCount(page.entries.length, 'report')}, each on a sheet of its own.${page.nextCursor === null ? '' : ' There are more on the next page.'}`;
  return (
    <QueryBoundary queries={[totals]}>
      {(summary) => (
        <>
          <div className="on-screen">
            <Card
              title="Reports to print"
              description={results.data ? description : 'Finding the reports…'}
              actions={page.entries.length > 0 && <PrintButton />}
            >
              <ResultFilters source={source} summary={summary} />
              <Pager paging={paging} page={page} />
            </Card>
          </div>
          <QueryBoundary queries={[results]}>
            {({ entries }) =>
              entries.length > 0 && (
                <Card>
                  <ReportView>
                    <ExamineeReportList
                      results={sortRows(entries, getNameSortKey)}
                      title={formatReportTitle(context)}
                      reporting={summary.reporting}
                      columns={listReportColumns(entries[0], summary, analyst)}
                    />
                  </ReportView>
                </Card>
              )
            }
          </QueryBoundary>
        </>
      )}
    </QueryBoundary>
  );
}
