import { GroupDomains, MasteryHeatMap } from '@itemwise/reports';
import {
  capitalize,
  formatCount,
  formatGroupLabel,
  formatGroupName,
  type GroupDetail,
  type GroupSummary,
} from '@itemwise/schemas';
import { useQuery } from '@tanstack/react-query';
import type { ReactNode } from 'react';
import { Link } from 'wouter';
import { useIdentity } from '../access/identity';
import { api } from '../api';
import { Card, PrintButton } from '../ui/page';
import { Pager, usePaging } from '../ui/paging';
import { QueryBoundary } from '../ui/query-boundary';
import { ReportView } from '../ui/report-view';
import { formatReportTitle, type ResultsContext } from '../windows/context';
import { ExamineeCards, ItemDifferencesCard, MAX_CLASS_SIZE } from './class-cards';
import { toGroupPath, toGroupQuery, useGroupPath } from './group-path';
import { GroupTable } from './group-table';
import { useResultSource } from './source';

const GROUPS_PER_PAGE = 200;

type GroupProps = ResultsContext & { detail: GroupDetail };

function GroupLink({ group, detail, href }: GroupProps & { group: GroupSummary }): ReactNode {
  return (
    <Link href={href('group', toGroupQuery(toGroupPath(detail.columns, group)))}>{formatGroupName(group.value)}</Link>
  );
}

function SkillComparison({
  groups,
  detail: { reporting },
}: {
  groups: GroupSummary[];
  detail: GroupDetail;
}): ReactNode {
  if (reporting.attributes.length === 0 && !reporting.domains) return null;
  const rows = groups.map(({ parents, ...group }) => group);
  return (
    <ReportView>
      <GroupDomains groups={rows} reporting={reporting} />
      {reporting.attributes.length > 0 && (
        <MasteryHeatMap title="Skills" groups={rows} attributes={reporting.attributes} />
      )}
    </ReportView>
  );
}

/** The group beside those that contain it, and the whole window. */
function ComparisonCard(props: GroupProps): ReactNode {
  const { detail, href } = props;
  const { columns, group, enclosing, whole, reporting } = detail;
  const { summaryOnly } = useIdentity();
  const groupQuery = toGroupQuery(toGroupPath(columns, group));
  const groups = [group, ...enclosing.toReversed(), { value: 'Everyone', ...whole }];
  return (
    <Card
      title={formatGroupLabel(group)}
      description={`${formatReportTitle(props)} · ${formatCount(group.examinees, 'examinee')}`}
      actions={
        <>
          {!summaryOnly && (
            <>
              <Link className="button" href={href('results', groupQuery)}>
                Search and export
              </Link>
              <Link className="button" href={href('reports', groupQuery)}>
                Reports to print
              </Link>
            </>
          )}
          <PrintButton label="Print this page" />
        </>
      }
    >
      <GroupTable
        label="Comparison"
        heading="Group"
        groups={groups}
        reporting={reporting}
        renderName={(row) =>
          enclosing.includes(row) ? <GroupLink {...props} group={row} /> : formatGroupName(row.value)
        }
      />
      <SkillComparison groups={groups} detail={detail} />
    </Card>
  );
}

function SubgroupsCard(props: GroupProps & { column: string }): ReactNode {
  const { column, detail } = props;
  const source = useResultSource(props);
  const within = toGroupPath(detail.columns, detail.group);
  const paging = usePaging(within);
  const query = useQuery(
    api.results.groups.queryOptions({ ...source, column, within, cursor: paging.cursor, limit: GROUPS_PER_PAGE }),
  );
  return (
    <Card title={`By ${column}`} description={!detail.inScope && 'Only those that you have access to are listed.'}>
      <QueryBoundary queries={[query]}>
        {(page) => (
          <>
            <GroupTable
              label={`By ${column}`}
              heading={capitalize(column)}
              groups={page.entries}
              reporting={detail.reporting}
              renderName={(group) => <GroupLink {...props} group={group} />}
            />
            <SkillComparison groups={page.entries} detail={detail} />
            <Pager paging={paging} page={page} />
          </>
        )}
      </QueryBoundary>
    </Card>
  );
}

function GroupContent(props: GroupProps): ReactNode {
  const { columns, group, enclosing, reporting } = props.detail;
  const source = useResultSource(props);
  const { summaryOnly } = useIdentity();
  const innerColumn = columns.at(enclosing.length + 1);
  const classProps = { source, within: toGroupPath(columns, group), reporting, href: props.href };
  return (
    <>
      <ComparisonCard {...props} />
      {innerColumn && <SubgroupsCard {...props} column={innerColumn} />}
      {!innerColumn && !summaryOnly && group.examinees <= MAX_CLASS_SIZE && (
        <>
          <ExamineeCards {...classProps} />
          <ItemDifferencesCard {...classProps} name={formatGroupName(group.value)} />
        </>
      )}
    </>
  );
}

/** The page of one nested group, such as a class or a school. */
export function GroupTab(context: ResultsContext): ReactNode {
  const query = useQuery(api.results.group.queryOptions({ ...useResultSource(context), within: useGroupPath() }));
  return <QueryBoundary queries={[query]}>{(detail) => <GroupContent {...context} detail={detail} />}</QueryBoundary>;
}
