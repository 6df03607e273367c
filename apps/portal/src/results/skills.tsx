import { DiagnosisReport, MasteryHeatMap, QMatrixTable } from '@itemwise/reports';
import { formatCount, type ReportedDiagnosis } from '@itemwise/schemas';
import { useQuery } from '@tanstack/react-query';
import type { ReactNode } from 'react';
import { Link } from 'wouter';
import { api, IMMUTABLE_QUERY_OPTIONS } from '../api';
import { ReportView } from '../ui/report-view';
import { QueryBoundary } from '../ui/query-boundary';
import { Card, EmptyState } from '../ui/page';
import type { ResultsContext } from '../windows/context';
import { createItemLinkRenderer } from './item-link';

const MAX_GROUPS = 15;

function Mastery({
  runId,
  href,
  column,
  diagnosis,
}: ResultsContext & { column: string; diagnosis: ReportedDiagnosis }): ReactNode {
  const groups = useQuery(api.results.groups.queryOptions({ runId, column, limit: MAX_GROUPS }));
  return (
    <Card
      title={`Skills by ${column}`}
      description={groups.data?.nextCursor && 'These are the first groups. The group report has them all.'}
      actions={
        <Link className="button" href={href('groups')}>
          See the group report
        </Link>
      }
    >
      <QueryBoundary queries={[groups]}>
        {({ entries }) => (
          <ReportView>
            <MasteryHeatMap groups={entries} attributes={diagnosis.summary.attributes} />
          </ReportView>
        )}
      </QueryBoundary>
    </Card>
  );
}

function QMatrix({ diagnosis: { model }, ...context }: ResultsContext & { diagnosis: ReportedDiagnosis }): ReactNode {
  const { qMatrix, validation } = model;
  const flaggedItems = new Set(validation?.findings.map(({ item }) => item));
  const rows = qMatrix.rows.toSorted(
    (left, right) => Number(flaggedItems.has(right.item)) - Number(flaggedItems.has(left.item)),
  );
  const verdict =
    flaggedItems.size > 0
      ? `The responses cast doubt on ${formatCount(flaggedItems.size, 'item')}, listed first. Ask those who know the subject before changing an entry.`
      : 'The responses cast doubt on no entry.';
  return (
    <Card
      title="Q-matrix"
      description={
        validation ? (
          verdict
        ) : (
          <>
            Its entries were not checked against the responses. To check them, tick "Look for doubtful Q-matrix entries"
            under "Reading and analysis" in the <Link href={context.href('settings')}>settings</Link>.
          </>
        )
      }
    >
      <ReportView scrollable>
        <QMatrixTable
          qMatrix={{ ...qMatrix, rows }}
          validation={validation}
          renderItemLink={createItemLinkRenderer(context)}
        />
      </ReportView>
    </Card>
  );
}

export function SkillsTab(context: ResultsContext): ReactNode {
  const { runId, href } = context;
  const diagnosisQuery = useQuery(api.runs.diagnosis.queryOptions({ runId }, IMMUTABLE_QUERY_OPTIONS));
  const summary = useQuery(api.results.summary.queryOptions({ runId }));
  return (
    <QueryBoundary queries={[diagnosisQuery, summary]}>
      {(diagnosis, { groups: [group] }) =>
        diagnosis ? (
          <>
            <Card title="Skills">
              <ReportView>
                <DiagnosisReport
                  diagnosis={diagnosis}
                  renderItemLink={createItemLinkRenderer(context)}
                  showQMatrix={false}
                />
              </ReportView>
            </Card>
            {group && <Mastery {...context} column={group.column} diagnosis={diagnosis} />}
            <QMatrix {...context} diagnosis={diagnosis} />
          </>
        ) : (
          <EmptyState
            title="This test reports no skills"
            actions={
              <Link className="button" href={href('settings')}>
                Add a Q-matrix
              </Link>
            }
          >
            A Q-matrix says which skills each item needs. With one, every examinee also gets a level in each skill.
          </EmptyState>
        )
      }
    </QueryBoundary>
  );
}
