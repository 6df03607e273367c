import { capitalize, formatGroupLabel, type OwnGroups } from '@itemwise/schemas';
import { useQuery } from '@tanstack/react-query';
import type { ReactNode } from 'react';
import { Link } from 'wouter';
import { useIdentity } from '../access/identity';
import { api } from '../api';
import { buildHref } from '../query-string';
import { Card, EmptyState, Heading } from '../ui/page';
import { QueryBoundary } from '../ui/query-boundary';
import { toGroupPath, toGroupQuery } from './group-path';
import { GroupTable } from './group-table';

function OwnGroupsCard({
  assessmentId,
  assessmentName,
  windowId,
  windowName,
  columns,
  groups,
  reporting,
}: OwnGroups): ReactNode {
  const groupColumns = new Set(groups.map(({ parents = [] }) => columns[parents.length]));
  return (
    <Card
      title={assessmentName}
      description={windowName}
      actions={
        <Link className="button" href={`/assessments/${assessmentId}`}>
          Other windows
        </Link>
      }
    >
      <GroupTable
        label={`Your groups in ${assessmentName}, ${windowName}`}
        heading={groupColumns.size === 1 ? capitalize([...groupColumns][0]) : 'Group'}
        groups={groups}
        reporting={reporting}
        renderName={(group) => (
          <Link href={buildHref(`/windows/${windowId}/group`, toGroupQuery(toGroupPath(columns, group)))}>
            {formatGroupLabel(group)}
          </Link>
        )}
      />
    </Card>
  );
}

/** The home page of a viewer who has a scope. */
export function OwnGroupsPage(): ReactNode {
  const query = useQuery(api.results.ownGroups.queryOptions());
  const hasClassesOnly = useIdentity().scope?.every((path) =>
    Object.keys(path).some((column) => /class/i.test(column)),
  );
  return (
    <>
      <Heading
        title={hasClassesOnly ? 'Your classes' : 'Your groups'}
        description="The latest released results. Open one to see more."
      />
      <QueryBoundary queries={[query]}>
        {(entries) =>
          entries.length === 0 ? (
            <EmptyState title="There are no results for you yet">
              They appear here once they are released. If you expected some, ask an admin to check the groups under{' '}
              <Link href="/account">your account</Link>.
            </EmptyState>
          ) : (
            entries.map((entry) => <OwnGroupsCard key={entry.windowId} {...entry} />)
          )
        }
      </QueryBoundary>
    </>
  );
}
