import { GroupReport } from '@itemwise/reports';
import {
  capitalize,
  formatCount,
  formatGroupLabel,
  formatInteger,
  type GroupSummary,
  type Page,
  type RunSummary,
} from '@itemwise/schemas';
import { useQuery } from '@tanstack/react-query';
import type { ReactNode } from 'react';
import { Link } from 'wouter';
import { useIdentity, useRole } from '../access/identity';
import { setQuery, useQueryParameters } from '../query-string';
import { api } from '../api';
import { ReportView } from '../ui/report-view';
import { Search, Select } from '../ui/fields';
import { QueryBoundary } from '../ui/query-boundary';
import { Card, EmptyState, PrintButton } from '../ui/page';
import { Pager, usePaging } from '../ui/paging';
import { formatReportTitle, type ResultsContext } from '../windows/context';
import { PopulationEstimates } from './estimates';
import { GroupFilter, listNestedColumnNames } from './group-filter';
import { toGroupPath, toGroupQuery, useGroupPath } from './group-path';
import { useResultSource } from './source';

/** The largest page of the API. */
const GROUPS_PER_PAGE = 1_000;
const MAX_GROUPS_WITHOUT_SEARCH = 15;

function describePage({ entries, nextCursor }: Page<GroupSummary>, pageIndex: number): string {
  if (pageIndex === 0 && nextCursor === null) return formatCount(entries.length, 'group');
  const offset = pageIndex * GROUPS_PER_PAGE;
  return `part ${pageIndex + 1}: groups ${formatInteger(offset + 1)} to ${formatInteger(offset + entries.length)}`;
}

/** The first column that has several values. A viewer with a scope starts on a nested one, even for a single class. */
function getDefaultColumn(columns: RunSummary['groups'], hasScope: boolean): RunSummary['groups'][number] {
  const candidates =
    hasScope && columns.some(({ nested }) => nested) ? columns.filter(({ nested }) => nested) : columns;
  return candidates.find(({ values }) => values > 1) ?? candidates[candidates.length - 1];
}

function GroupReportCard({
  summary: { groups: columns, reporting },
  ...context
}: ResultsContext & { summary: RunSummary }): ReactNode {
  const { by, search } = useQueryParameters();
  const source = useResultSource(context);
  const { scope, summaryOnly } = useIdentity();
  const nestedColumns = listNestedColumnNames(columns);
  const { column, nested, values } =
    columns.find((each) => each.column === by) ?? getDefaultColumn(columns, scope !== null);
  const filterColumns = nested
    ? nestedColumns.slice(0, nestedColumns.indexOf(column))
    : summaryOnly
      ? []
      : nestedColumns;
  const within = Object.fromEntries(Object.entries(useGroupPath()).filter(([name]) => filterColumns.includes(name)));
  const paging = usePaging([column, within, search]);
  const groups = useQuery(
    api.results.groups.queryOptions({
      ...source,
      column,
      within,
      search,
      cursor: paging.cursor,
      limit: GROUPS_PER_PAGE,
    }),
  );
  const facts = [
    formatReportTitle(context),
    ...Object.values(within),
    search && `matching "${search}"`,
    groups.data && describePage(groups.data, paging.cursors.length),
  ];
  const renderGroupLink = (group: GroupSummary): ReactNode => (
    <Link href={context.href('group', toGroupQuery(toGroupPath(nestedColumns, group)))}>{formatGroupLabel(group)}</Link>
  );
  return (
    <Card
      title={`Results by ${column}`}
      description={facts.filter(Boolean).join(' · ')}
      actions={groups.data && <PrintButton />}
    >
      <div className="toolbar">
        {columns.length > 1 && (
          <Select
            label="Group by"
            value={column}
            options={columns.map((each) => [each.column, capitalize(each.column)])}
            onChange={({ target }) => setQuery({ by: target.value })}
          />
        )}
        <GroupFilter source={source} columns={columns.filter((each) => filterColumns.includes(each.column))} />
        {(values > MAX_GROUPS_WITHOUT_SEARCH || search) && (
          <Search label="Find a group" text={search} onSearch={(text) => setQuery({ search: text })} />
        )}
      </div>
      <QueryBoundary queries={[groups]}>
        {(page) =>
          page.entries.length === 0 ? (
            <p className="quiet">No group matches.</p>
          ) : (
            <>
              <ReportView>
                <GroupReport
                  grouping={{ column, groups: page.entries }}
                  reporting={reporting}
                  showTotal={!search && paging.cursors.length === 0 && page.nextCursor === null}
                  renderGroupLink={nested ? renderGroupLink : undefined}
                />
              </ReportView>
              <Pager paging={paging} page={page} />
            </>
          )
        }
      </QueryBoundary>
    </Card>
  );
}

function GroupResults(context: ResultsContext): ReactNode {
  const query = useQuery(api.results.summary.queryOptions(useResultSource(context)));
  const analyst = useRole('analyst');
  return (
    <QueryBoundary queries={[query]}>
      {(summary) =>
        summary.groups.length > 0 ? (
          <GroupReportCard {...context} summary={summary} />
        ) : (
          <EmptyState
            title="These results have no groups"
            actions={
              analyst && (
                <Link className="button" href={context.href('settings')}>
                  Choose groups
                </Link>
              )
            }
          >
            Results can be summarised by any column of the responses, such as a school or a class.
            {!analyst && " Ask your programme's staff to choose one."}
          </EmptyState>
        )
      }
    </QueryBoundary>
  );
}

export function GroupsTab(context: ResultsContext): ReactNode {
  return (
    <>
      <PopulationEstimates {...context} />
      <GroupResults {...context} />
    </>
  );
}
