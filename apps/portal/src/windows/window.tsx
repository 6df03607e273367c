import { formatCount, hasRole, type Role, type WindowView } from '@itemwise/schemas';
import { useQuery } from '@tanstack/react-query';
import type { ComponentType, ReactNode } from 'react';
import { Link } from 'wouter';
import { RequireRole, useIdentity, useRole } from '../access/identity';
import { buildHref, setQuery, useQueryParameters } from '../query-string';
import { AdjudicationTab } from '../adjudication/adjudication';
import { api } from '../api';
import { ClassReportsTab, ExamineeTab } from '../results/examinee';
import { GroupTab } from '../results/group';
import { GroupsTab } from '../results/groups';
import { ItemsTab, ItemTab } from '../results/items';
import { ResultsTab } from '../results/results';
import { SkillsTab } from '../results/skills';
import { TechnicalTab } from '../results/technical';
import { formatDateTime } from '../format-time';
import { QueryBoundary } from '../ui/query-boundary';
import { EmptyState, Heading, NotFound, Notice, Tabs } from '../ui/page';
import { WindowBadge } from './badge';
import type { ResultsContext, WindowContext } from './context';
import { OverviewTab } from './overview';
import { ResponsesTab } from './responses';
import { WindowSettingsTab } from './settings';

/** Pages of the same title share a tab, which leads to the first. `Results` renders only if there is a run. */
type WindowPage = { tab?: string; title: string; role: Role } & (
  { Content: ComponentType<WindowContext> } | { Results: ComponentType<ResultsContext> }
);

const PAGES: WindowPage[] = [
  { title: 'Overview', role: 'viewer', Content: OverviewTab },
  { tab: 'responses', title: 'Responses', role: 'analyst', Content: ResponsesTab },
  { tab: 'items', title: 'Items', role: 'analyst', Results: ItemsTab },
  { tab: 'item', title: 'Items', role: 'analyst', Results: ItemTab },
  { tab: 'adjudicate', title: 'Adjudicate', role: 'analyst', Content: AdjudicationTab },
  { tab: 'skills', title: 'Skills', role: 'analyst', Results: SkillsTab },
  { tab: 'results', title: 'Results', role: 'viewer', Results: ResultsTab },
  { tab: 'examinee', title: 'Results', role: 'viewer', Results: ExamineeTab },
  { tab: 'reports', title: 'Results', role: 'viewer', Results: ClassReportsTab },
  { tab: 'groups', title: 'Groups', role: 'viewer', Results: GroupsTab },
  { tab: 'group', title: 'Groups', role: 'viewer', Results: GroupTab },
  { tab: 'technical', title: 'Technical report', role: 'analyst', Results: TechnicalTab },
  { tab: 'settings', title: 'Settings', role: 'analyst', Content: WindowSettingsTab },
];

/** Polls, because windows close and runs start without user action. */
const POLLING_QUERY_OPTIONS = { refetchInterval: 10_000 };

function describeWindow({ state, examinees, opensAt, closesAt, timeZone }: WindowView): string {
  return [
    formatCount(examinees, 'examinee'),
    state === 'upcoming' && opensAt && `opens ${formatDateTime(opensAt, timeZone)}`,
    closesAt && `${state === 'closed' ? 'closed' : 'closes'} ${formatDateTime(closesAt, timeZone)}`,
  ]
    .filter(Boolean)
    .join(' · ');
}

/** A notice, unless the displayed run is both the released and the latest one. */
function ResultSourceNotice({ window, latestRunId: latest, runId }: ResultsContext): ReactNode {
  const { release } = window;
  const official = runId === release?.runId;
  if (official && runId === latest) return null;
  return (
    <div className="on-screen">
      <Notice tone={official ? 'busy' : 'warn'}>
        <div className="buttons">
          <span>
            {official ? (
              'These are the released results. A later run is not released.'
            ) : (
              <>
                These results are not released. They come from{' '}
                <Link href={`/runs/${runId}`}>{runId === latest ? 'the latest run' : 'another run'}</Link>.
              </>
            )}
          </span>
          {release && !official && (
            <button className="plain" onClick={() => setQuery({ run: release.runId })}>
              Show the released results
            </button>
          )}
          {runId !== latest && latest !== release?.runId && (
            <button className="plain" onClick={() => setQuery({ run: undefined })}>
              Show the latest
            </button>
          )}
        </div>
      </Notice>
    </div>
  );
}

function PageContent({ page, context }: { page: WindowPage; context: WindowContext }): ReactNode {
  const analyst = useRole('analyst');
  const { summaryOnly } = useIdentity();
  const { runId, href } = context;
  if ('Content' in page) return <page.Content {...context} />;
  if (summaryOnly && page.title === 'Results')
    return (
      <EmptyState title="This page shows individual results">
        Your role shows the figures of groups, which are under <Link href={href('groups')}>Groups</Link>.
      </EmptyState>
    );
  if (runId)
    return (
      <>
        <ResultSourceNotice {...context} runId={runId} />
        <page.Results {...context} runId={runId} />
      </>
    );
  return analyst ? (
    <EmptyState
      title="There are no results yet"
      actions={
        <Link className="button" href={href()}>
          See the next step
        </Link>
      }
    >
      They appear here once the window has been scored.
    </EmptyState>
  ) : (
    <EmptyState title="Results are not released yet">
      They will appear here once your programme's staff release them.
    </EmptyState>
  );
}

function Window({
  window,
  runs,
  status,
  page,
}: Pick<WindowContext, 'window' | 'runs' | 'status'> & { page: WindowPage }): ReactNode {
  const query = useQuery(api.assessments.get.queryOptions({ assessmentId: window.assessmentId }));
  const { role, scope, summaryOnly } = useIdentity();
  const requested = useQueryParameters().run;
  const run = hasRole(role, 'analyst') ? requested : undefined;
  const latestRunId = status?.resultsRunId ?? window.release?.runId;
  const runId = run ?? latestRunId;
  const href: WindowContext['href'] = (tab, more) =>
    buildHref(['/windows', window.id, tab].filter(Boolean).join('/'), { run, ...more });
  const tabs = PAGES.filter(
    (each) =>
      hasRole(role, each.role) &&
      !(summaryOnly && each.title === 'Results') &&
      each === PAGES.find(({ title }) => title === each.title),
  );
  return (
    <QueryBoundary queries={[query]}>
      {(assessment) => (
        <>
          <Heading
            title={window.name}
            trail={[
              { title: scope ? 'Home' : 'Assessments', href: '/' },
              { title: assessment.name, href: `/assessments/${assessment.id}` },
            ]}
            status={<WindowBadge window={window} />}
            description={describeWindow(window)}
          />
          <Tabs
            label="Window"
            tabs={tabs.map(({ tab, title }) => ({ title, href: href(tab), current: title === page.title }))}
          />
          <RequireRole role={page.role}>
            <PageContent page={page} context={{ assessment, window, runs, status, latestRunId, runId, href }} />
          </RequireRole>
        </>
      )}
    </QueryBoundary>
  );
}

export function WindowPages({ windowId, tab }: { windowId: string; tab?: string }): ReactNode {
  const analyst = useRole('analyst');
  const window = useQuery(api.windows.get.queryOptions({ windowId }, POLLING_QUERY_OPTIONS));
  const runs = useQuery(
    api.runs.list.queryOptions(
      { windowId, limit: 50 },
      analyst ? POLLING_QUERY_OPTIONS : { enabled: false, initialData: { entries: [], nextCursor: null } },
    ),
  );
  const status = useQuery(
    api.windows.status.queryOptions({ windowId }, { ...POLLING_QUERY_OPTIONS, enabled: analyst }),
  );
  const page = PAGES.find((each) => each.tab === tab);
  if (!page) return <NotFound />;
  return (
    <QueryBoundary queries={[window, runs, analyst ? status : { ...status, data: null }]}>
      {(loadedWindow, { entries }, loadedStatus) => (
        <Window window={loadedWindow} runs={entries} status={loadedStatus ?? undefined} page={page} />
      )}
    </QueryBoundary>
  );
}
