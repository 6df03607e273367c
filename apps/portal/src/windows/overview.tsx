import { AttentionList, ScoreOverview } from '@itemwise/reports';
import { useQuery } from '@tanstack/react-query';
import type { ReactNode } from 'react';
import { Link } from 'wouter';
import { useIdentity } from '../access/identity';
import { api } from '../api';
import { useFindings } from '../results/findings';
import { useResultSource } from '../results/source';
import { RunTable } from '../runs/table';
import { ReportView } from '../ui/report-view';
import { QueryBoundary } from '../ui/query-boundary';
import { Badge, Card, EmptyState } from '../ui/page';
import { AssessmentChanges, StartRun } from './actions';
import type { ResultsContext, WindowContext } from './context';
import { NextStep } from './next-step';
import { Releases } from './releases';
import { createItemLinkRenderer } from '../results/item-link';

const MAX_RUNS = 10;

function Attention(context: ResultsContext): ReactNode {
  const findings = useFindings(context.runId);
  return (
    <Card
      title="What needs attention"
      actions={
        <Link className="button" href={context.href('items')}>
          Review the items
        </Link>
      }
    >
      <QueryBoundary queries={[findings]}>
        {(loadedFindings) => (
          <ReportView>
            <AttentionList data={loadedFindings} renderItemLink={createItemLinkRenderer(context)} />
          </ReportView>
        )}
      </QueryBoundary>
    </Card>
  );
}

function Scores({ runId, window, href }: ResultsContext): ReactNode {
  const summary = useQuery(api.results.summary.queryOptions(useResultSource({ runId, window })));
  const { scope, summaryOnly } = useIdentity();
  return (
    <Card
      title={scope ? 'Scores of everyone who took this test' : 'Scores'}
      actions={
        <>
          {runId !== window.release?.runId && <Badge tone="warn">Not released</Badge>}
          <Link className="button" href={href(scope || summaryOnly ? 'groups' : 'results')}>
            {scope ? 'See your groups' : summaryOnly ? 'See each group' : 'See each examinee'}
          </Link>
        </>
      }
    >
      <QueryBoundary queries={[summary]}>
        {(scores) => (
          <ReportView>
            <ScoreOverview scores={scores} />
          </ReportView>
        )}
      </QueryBoundary>
    </Card>
  );
}

export function OverviewTab(context: WindowContext): ReactNode {
  const { window, runs, runId, status } = context;
  if (!status) {
    return runId ? (
      <Scores {...context} runId={runId} />
    ) : (
      <EmptyState title="Results are not released yet">
        They will appear here once your programme's staff release them.
      </EmptyState>
    );
  }
  return (
    <>
      <NextStep {...context} status={status} />
      {status.assessmentChanges && <AssessmentChanges window={window} changes={status.assessmentChanges} />}
      {runId && (
        <>
          <Attention {...context} runId={runId} />
          <Scores {...context} runId={runId} />
        </>
      )}
      <Releases window={window} />
      {runs.length > 0 && (
        <Card
          title="Runs"
          actions={
            <>
              {runs.length > MAX_RUNS && <Link href={`/runs?window=${window.id}`}>See all</Link>}
              <StartRun window={window} label="Score again" />
            </>
          }
        >
          <RunTable runs={runs.slice(0, MAX_RUNS)} />
        </Card>
      )}
    </>
  );
}
