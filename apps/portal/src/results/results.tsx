import { formatCount, type GroupPath, RESULT_STATUSES, type ResultStatus, type RunSummary } from '@itemwise/schemas';
import { useQuery } from '@tanstack/react-query';
import type { ReactNode } from 'react';
import { Link } from 'wouter';
import { useIdentity } from '../access/identity';
import { setQuery, useQueryParameters } from '../query-string';
import { api } from '../api';
import { Search, Select } from '../ui/fields';
import { QueryBoundary } from '../ui/query-boundary';
import { Card } from '../ui/page';
import { PAGED_QUERY_OPTIONS, Pager, usePaging } from '../ui/paging';
import { Table } from '../ui/table';
import type { ResultsContext } from '../windows/context';
import { STATUS_LABELS } from './format';
import { GroupFilter } from './group-filter';
import { toGroupQuery, useCrossedGroup, useGroupPath } from './group-path';
import { createResultColumns } from './result-columns';
import { type ResultSource, useResultSource } from './source';

interface ResultFilter {
  search?: string;
  within: GroupPath;
  group?: { column: string; value: string };
  level?: string;
  status?: ResultStatus;
}

export function useResultFilter(): ResultFilter {
  const { search, level, status } = useQueryParameters();
  return {
    search,
    within: useGroupPath(),
    group: useCrossedGroup(),
    level,
    status: RESULT_STATUSES.find((each) => each === status),
  };
}

export function ResultFilters({
  source,
  summary: { reporting, statuses, groups },
}: {
  source: ResultSource;
  summary: RunSummary;
}): ReactNode {
  const { search, level = '', status = '' } = useResultFilter();
  const occurringStatuses = RESULT_STATUSES.filter((each) => statuses[each] > 0);
  return (
    <div className="toolbar">
      <Search
        label="Find an examinee"
        placeholder="Part of a name or an id"
        text={search}
        onSearch={(text) => setQuery({ search: text })}
      />
      <GroupFilter source={source} columns={groups} />
      {reporting.levels.length > 0 && (
        <Select
          label="Level"
          value={level}
          options={[['', 'All'], ...reporting.levels.map((each) => [each, each] as const)]}
          onChange={({ target }) => setQuery({ level: target.value || undefined })}
        />
      )}
      {occurringStatuses.length > 1 && (
        <Select
          label="Status"
          value={status}
          options={[['', 'All'], ...occurringStatuses.map((each) => [each, STATUS_LABELS[each]] as const)]}
          onChange={({ target }) => setQuery({ status: target.value || undefined })}
        />
      )}
    </div>
  );
}

function Downloads({ source }: { source: ResultSource }): ReactNode {
  const files = useQuery(api.results.files.queryOptions(source));
  const { scope } = useIdentity();
  return (
    <Card
      title="Download"
      description={`A row for each examinee in ${scope ? 'your groups' : 'the window'}, whatever the filters above.`}
    >
      <QueryBoundary queries={[files]}>
        {(all) => {
          const main = all.filter(({ name }) => name.startsWith('results.'));
          const others = all
            .filter((file) => !main.includes(file))
            .sort((left, right) => left.name.localeCompare(right.name));
          return (
            <>
              <div className="buttons">
                {main.map(({ name, path }) => (
                  <a key={name} className="button" href={path} download>
                    {name}
                  </a>
                ))}
              </div>
              {others.length > 0 && (
                <details className="more">
                  <summary>Reports and technical files</summary>
                  <ul className="links">
                    {others.map(({ name, path }) => (
                      <li key={name}>
                        <a href={path} download>
                          {name}
                        </a>
                      </li>
                    ))}
                  </ul>
                </details>
              )}
            </>
          );
        }}
      </QueryBoundary>
    </Card>
  );
}

/** Links to the exact id match, which a substring search can rank many pages down. */
function ExactMatch({
  source,
  href,
  id,
}: Pick<ResultsContext, 'href'> & { source: ResultSource; id: string }): ReactNode {
  const { isSuccess } = useQuery(api.results.get.queryOptions({ ...source, examineeId: id }));
  return (
    isSuccess && (
      <p>
        <Link href={href('examinee', { id })}>Open the report of the examinee whose id is {id}</Link>
      </p>
    )
  );
}

export function ResultsTab(context: ResultsContext): ReactNode {
  const { href } = context;
  const source = useResultSource(context);
  const { scope } = useIdentity();
  const query = useQueryParameters();
  const filter = useResultFilter();
  const paging = usePaging([source, filter]);
  const totals = useQuery(api.results.summary.queryOptions(source));
  const results = useQuery(
    api.results.page.queryOptions({ ...source, ...filter, cursor: paging.cursor, limit: 20 }, PAGED_QUERY_OPTIONS),
  );
  return (
    <QueryBoundary queries={[totals]}>
      {(summary) => (
        <>
          <Card
            title="Results"
            description={`${scope ? 'The examinees of your groups' : formatCount(summary.examinees, 'examinee')}. Open one for their report, or choose a class and print all its reports.`}
            actions={
              <>
                {Object.keys(filter.within).length > 0 && (
                  <Link className="button" href={href('group', toGroupQuery(filter.within))}>
                    Open {Object.values(filter.within).at(-1) || 'this group'}
                  </Link>
                )}
                <Link className="button" href={href('reports', query)}>
                  Reports to print
                </Link>
              </>
            }
          >
            <ResultFilters source={source} summary={summary} />
            {filter.search && !results.isPlaceholderData && typeof results.data?.nextCursor === 'number' && (
              <ExactMatch source={source} href={href} id={filter.search.trim()} />
            )}
            <QueryBoundary queries={[results]}>
              {(page) => (
                <>
                  <Table
                    label="Results"
                    grid
                    rows={page.entries}
                    empty="Nobody matches. Try a shorter search, or fewer filters."
                    columns={createResultColumns(
                      page.entries,
                      summary.reporting,
                      summary.groups.map(({ column }) => column),
                      href,
                    )}
                  />
                  <Pager paging={paging} page={page} />
                </>
              )}
            </QueryBoundary>
          </Card>
          <Downloads source={source} />
        </>
      )}
    </QueryBoundary>
  );
}
