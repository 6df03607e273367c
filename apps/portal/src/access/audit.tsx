import { AUDIT_CATEGORIES, type AuditEntryView, formatList } from '@itemwise/schemas';
import { useQuery } from '@tanstack/react-query';
import type { ReactNode } from 'react';
import { Link } from 'wouter';
import { setQuery, useQueryParameters } from '../query-string';
import { api } from '../api';
import { formatDateTime } from '../format-time';
import { Search, Select } from '../ui/fields';
import { QueryBoundary } from '../ui/query-boundary';
import { Card, Heading } from '../ui/page';
import { PAGED_QUERY_OPTIONS, Pager, usePaging } from '../ui/paging';
import { Table } from '../ui/table';

function getSubjectPath({ action, subjectId, windowId, assessmentId }: AuditEntryView): string {
  if (action.startsWith('run.')) return `/runs/${subjectId}`;
  return windowId ? `/windows/${windowId}` : `/assessments/${assessmentId}`;
}

const CATEGORY_OPTIONS = [
  ['', 'Everything'],
  ['changes', 'Changes'],
  ['sign-ins', 'Sign-ins'],
  ['reads', 'Reads and exports'],
] as const;

function EntryDescription({ message, examineeIds }: AuditEntryView): ReactNode {
  return (
    <>
      {message} {examineeIds.length > 0 && <small>{formatList(examineeIds, 5)}</small>}
    </>
  );
}

export function AuditPage(): ReactNode {
  const { assessment: assessmentId, user: userId, examinee: examineeId, category } = useQueryParameters();
  const filter = { assessmentId, userId, examineeId, category: AUDIT_CATEGORIES.find((each) => each === category) };
  const paging = usePaging(filter);
  const log = useQuery(api.audit.list.queryOptions({ ...filter, cursor: paging.cursor }, PAGED_QUERY_OPTIONS));
  const assessments = useQuery(api.assessments.list.queryOptions());
  return (
    <>
      <Heading title="Audit log" description="Changes, sign-ins, exports and who read whose results, newest first." />
      <Card>
        <QueryBoundary queries={[log, assessments]}>
          {(page, all) => {
            const names = new Map(all.map(({ id, name }) => [id, name]));
            return (
              <>
                <div className="toolbar">
                  <Select
                    label="Assessment"
                    value={assessmentId ?? ''}
                    options={[['', 'All'], ...names]}
                    onChange={({ target }) => setQuery({ assessment: target.value || undefined })}
                  />
                  <Select
                    label="Show"
                    value={filter.category ?? ''}
                    options={CATEGORY_OPTIONS}
                    onChange={({ target }) => setQuery({ category: target.value || undefined })}
                  />
                  <Search
                    label="Who read this examinee"
                    placeholder="A whole id"
                    text={examineeId}
                    onSearch={(text) => setQuery({ examinee: text })}
                  />
                  {userId && <button onClick={() => setQuery({ user: undefined })}>Show all users</button>}
                </div>
                <Table
                  label="Entries"
                  rows={page.entries}
                  empty="No entry matches."
                  columns={[
                    { heading: 'What', kind: 'prose', cell: (entry) => <EntryDescription {...entry} /> },
                    {
                      heading: 'Who',
                      cell: (entry) =>
                        entry.userId ? (
                          <button
                            className="plain"
                            title="Show only this user's entries"
                            onClick={() => setQuery({ user: entry.userId ?? undefined })}
                          >
                            {entry.actor}
                          </button>
                        ) : (
                          entry.actor
                        ),
                    },
                    { heading: 'When', cell: ({ at }) => formatDateTime(at) },
                    {
                      heading: 'Where',
                      cell: (entry) =>
                        names.has(entry.assessmentId ?? '') && (
                          <Link href={getSubjectPath(entry)}>{names.get(entry.assessmentId ?? '')}</Link>
                        ),
                    },
                  ]}
                />
                <Pager paging={paging} page={page} />
              </>
            );
          }}
        </QueryBoundary>
      </Card>
    </>
  );
}
